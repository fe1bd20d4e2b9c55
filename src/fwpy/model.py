"""What the two models share: samples that can be enrolled, changed, saved and loaded."""

import builtins
import copy
import logging
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar, Concatenate, Generic, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from fwpy.errors import InputError, NoInkError, StoreError, naming_file
from fwpy.fitter import Fitter, described
from fwpy.labels import Label, checked_labels, is_unlabelled, label_array, plain_label
from fwpy.method import Classifier, Method
from fwpy.parallel.batch import map_pages
from fwpy.read.samples import ImageLike, Sample, as_samples
from fwpy.results import EnrolledSample, Provenance
from fwpy.segment.page import PreparedPage
from fwpy.store.contents import EXTENDS, Change, Contents, Entry
from fwpy.store.descriptors import OutdatedError
from fwpy.store.gallery import Gallery
from fwpy.store.ink import INK_LEVEL

Images = ImageLike | Iterable[ImageLike]
_log = logging.getLogger(__name__)

Self = TypeVar("Self", bound="Model[Any]")
Asked = ParamSpec("Asked")
Answer = TypeVar("Answer")

ENROLLED_WITH = "enrolled_with"  # the setting that keeps the parameters which the samples fix


class Model(ABC, Generic[Classifier]):
    """What the font model and the writer model share: their samples, and the file that keeps them.

    It does without scikit-learn, which would take most of a command's time to import. The members
    that are marked as private serve the commands and the evaluation, and are not stable.
    """

    _KIND: ClassVar[str]
    _DEFAULTS: ClassVar[dict[str, Any]]  # the parameters that a file keeps, besides the method
    _FIXED_BY_SAMPLES: ClassVar[tuple[str, ...]] = ()
    _UNTAUGHT: ClassVar[type[InputError]] = InputError
    method: str | Method[Classifier]
    n_jobs: int | None

    @abstractmethod
    def _named_method(self, name: str) -> Method[Classifier]:
        """What a name and the other parameters ask for."""

    @abstractmethod
    def _used_parameters(self) -> Sequence[str]:
        """Those of ``_DEFAULTS`` that apply to the method."""

    @abstractmethod
    def predict(self, X: Images) -> NDArray[Any]: ...

    def fit(self: Self, X: Images, y: Any = None) -> Self:
        """Start afresh from these images, and learn from them.

        Parameters
        ----------
        X : sequence of images
            Each is a path, bytes, PIL image, array, Page or Sample.
        y : sequence of str or int, optional
            A label for each image, where None or −1 marks an unlabelled one. Without it, ``Sample``
            objects bring their own.

        Returns
        -------
        self
            The model itself.

        Raises
        ------
        InputError
            If there are no labels, an image has no text, or the model is bound to a file that holds
            samples. The model is then left as it was.
        FileError
            If an image cannot be read.

        Examples
        --------
        >>> import fwpy
        >>> page = fwpy.examples.path("questioned.png")
        >>> fwpy.WriterIdentifier().fit([page], ["Sara"]).classes_.tolist()
        ['Sara']
        """
        bound = self.gallery.path is not None
        if bound and self.gallery.contents().samples:
            raise InputError(f"{self.gallery.path}: fit would discard what is enrolled; use enroll")
        samples = labelled_samples(X, y)
        if samples and y is None and all(sample.label is None for sample in samples):
            raise InputError("fit needs labels, or Sample objects that bring their own")
        # A fit that fails leaves this model as it was.
        model = self if bound else self.emptied()
        model.add(model._entries(samples), as_named=True)
        model.train()
        learned = [name for name in vars(self) if name.endswith("_")]
        vars(self).update(_gallery=model.gallery, _fitter=model._fits)
        for name in learned:
            delattr(self, name)
        return self

    def enroll(self: Self, images: Images, labels: Any = None) -> Self:
        """Add images to what the model knows, all or none. A page counts only once.

        Parameters
        ----------
        images : image or sequence of images
            Each is a path, bytes, PIL image, array, Page or Sample.
        labels : str, int or sequence of them, optional
            One label for all the images, or a label each. Without it, ``Sample`` objects bring
            their own.

        Returns
        -------
        self
            The model itself.

        Raises
        ------
        NoInkError
            If an image has no text.
        FileError
            If an image cannot be read, or the model's file cannot be written.

        Examples
        --------
        >>> import fwpy
        >>> writers = fwpy.examples.writers()
        >>> len(writers.enroll(fwpy.examples.path("questioned.png"), "hand-b").list("hand-b"))
        3
        """
        self.add(self._entries(labelled_samples(images, labels)))
        return self

    def train(self: Self) -> Self:
        """Learn now from the changes so far, which the next question would do otherwise.

        A model that is bound to a file keeps the result there, so other processes answer at once.

        Returns
        -------
        self
            The model itself.

        Examples
        --------
        >>> import fwpy
        >>> writers = fwpy.examples.writers()
        >>> len(writers.enroll(fwpy.examples.path("questioned.png"), "Sara").train().classes_)
        4
        """
        if self._classes(self.gallery.contents()):
            self.fitted()
        return self

    def score(self, X: Images, y: Any = None, sample_weight: Any = None) -> float:
        """Measure how often ``predict`` is right.

        Parameters
        ----------
        X : sequence of images
            The images to test on. Those without a label are passed over.
        y : sequence of str or int, optional
            Their true labels. Without it, ``Sample`` objects bring their own.
        sample_weight : array-like, optional
            How much each image counts.

        Returns
        -------
        float
            The share of right answers, from 0 to 1.

        Raises
        ------
        InputError
            If no image has a label.

        Examples
        --------
        >>> import fwpy
        >>> writers = fwpy.examples.writers()
        >>> writers.score([fwpy.examples.path("questioned.png")], ["hand-b"])
        1.0
        """
        samples = labelled_samples(X, y)
        known = [(index, s.label) for index, s in enumerate(samples) if s.label is not None]
        if not known:
            raise InputError("scoring needs at least one labelled image")
        rows = [index for index, _ in known]
        guesses = self.predict([samples[index] for index in rows]).tolist()
        find = self._label_finder(self.gallery.contents())
        right = [guess == find(label) for (_, label), guess in zip(known, guesses, strict=True)]
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(np.average(right, weights=weights))

    def remove(self: Self, label: Label | None = None, *, sample: int | None = None) -> Self:
        """Erase all the samples that have a label, or one sample.

        A file is rebuilt first, so that no trace stays in it. That needs free space on its disk.

        Parameters
        ----------
        label : str or int, optional
            The writer or font to erase.
        sample : int, optional
            The ``id`` of the one sample to erase, as ``list`` gives it.

        Returns
        -------
        self
            The model itself.

        Raises
        ------
        InputError
            If there is no such label or sample.
        StoreError
            If the file cannot be rebuilt. Nothing is then removed.

        Examples
        --------
        >>> import fwpy
        >>> writers = fwpy.examples.writers()
        >>> writers.remove("hand-a").classes_.tolist()
        ['hand-b', 'hand-c']
        """
        meant = next(
            (found.digest for found in self.gallery.seen.samples if found.id == sample), None
        )

        def plan(contents: Contents) -> Change:
            if sample is None:
                return Change(removed=frozenset(found.id for found in self._named(contents, label)))
            chosen = contents.samples if label is None else self._named(contents, label)
            digest = next((found.digest for found in chosen if found.id == sample), None)
            if digest is None:
                owner = "" if label is None else f" of {label!r}"
                raise InputError(f"there is no sample {sample}{owner}")
            if meant not in (None, digest):
                raise InputError(f"sample {sample} is another page now: the file has been replaced")
            return Change(removed=frozenset([sample]))

        plan(self.gallery.contents())
        try:
            self.gallery.rebuild()
        except StoreError as error:
            raise StoreError(f"{error}, so nothing was removed") from error
        self._change(plan)
        return self

    def rename(self: Self, old: Label, new: Label) -> Self:
        """Change a label. If the new one exists, the two are merged.

        Parameters
        ----------
        old, new : str or int
            The label as it is, and as it shall be.

        Returns
        -------
        self
            The model itself.

        Raises
        ------
        InputError
            If no sample has the old label, or the new one is empty.

        Examples
        --------
        >>> import fwpy
        >>> writers = fwpy.examples.writers()
        >>> writers.rename("hand-c", "hand-a").classes_.tolist()
        ['hand-a', 'hand-b']
        """
        if old is None or is_unlabelled(new):
            raise InputError("rename needs two labels")
        name = plain_label(new)

        def plan(contents: Contents) -> Change:
            samples = self._named(contents, old)
            found = self._label_finder(contents)(name)
            label = (
                name if found is None or self._is_respelling(contents, samples, found) else found
            )
            return Change(relabelled=[replace(sample, label=label) for sample in samples])

        self._change(plan)
        return self

    def list(self, label: Label | None = None) -> builtins.list[EnrolledSample]:
        """List the samples in the order of enrolment.

        Parameters
        ----------
        label : str or int, optional
            List only those with this label.

        Returns
        -------
        list of EnrolledSample
            Their ids, labels and sources.

        Raises
        ------
        InputError
            If no sample has the label.

        Examples
        --------
        >>> import fwpy
        >>> writers = fwpy.examples.writers()
        >>> [sample.id for sample in writers.list("hand-b")]
        [3, 4]
        """
        contents = self.gallery.contents()
        return [*contents.samples] if label is None else self._named(contents, label)

    def ink(self, sample: int, *, grey: bool = False) -> NDArray[np.uint8]:
        """Get the picture that the model keeps of a sample's lines.

        Parameters
        ----------
        sample : int
            The sample's ``id``, as ``list`` gives it.
        grey : bool, default False
            Keep the grey levels. Otherwise each pixel is 0 for ink or 255 for paper.

        Returns
        -------
        ndarray of uint8
            The picture, cropped to its ink.

        Raises
        ------
        InputError
            If there is no such sample.

        Examples
        --------
        >>> import numpy as np
        >>> import fwpy
        >>> np.unique(fwpy.examples.writers().ink(1)).tolist()
        [0, 255]
        """
        if all(found.id != sample for found in self.list()):
            raise InputError(f"there is no sample {sample}")
        pixels = self.gallery.ink(sample).pixels
        paper = pixels >= INK_LEVEL
        rows, columns = (np.flatnonzero(~paper.all(axis)) for axis in (1, 0))
        whole = pixels if grey else paper * np.uint8(255)
        return whole[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] if len(rows) else whole

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels that can be predicted, as a sorted array."""
        if not self.__sklearn_is_fitted__():
            raise self._UNTAUGHT(
                f"this {type(self).__name__} is not fitted yet; call fit or enroll"
            )
        return label_array(self._classes(self.gallery.contents()))

    @property
    def steps(self) -> Method[Classifier]:
        """The ``Method`` that the parameters ask for, with its segmenter, encoder and head."""
        own = self.method
        method = own if isinstance(own, Method) else self._named_method(str(own))
        for name, default in self._DEFAULTS.items():
            if getattr(self, name) != default and name not in self._used_parameters():
                warnings.warn(f"{name} does not apply to the method {method.name}", stacklevel=1)
        return method

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a snapshot that only its owner can read.

        Parameters
        ----------
        path : path
            The file. An earlier one is replaced whole or not at all.

        Raises
        ------
        FileError
            If the file cannot be written, or exists and is not a model of this kind.

        Examples
        --------
        >>> import fwpy
        >>> fwpy.examples.writers().save(fwpy.examples.scratch("gallery.db"))
        """
        target, contents = Path(path), self.gallery.contents()
        self._check_method(contents)
        self.gallery.check_target(target)
        self.train()
        settings = {ENROLLED_WITH: self._enrolled_with(contents), **self._settings()}
        if not self.gallery.is_bound_to(target):
            described(self.gallery, self.steps)
            self.gallery.save(target, self.steps.encoder.version, {**contents.settings, **settings})
        elif not self._settings().items() <= contents.settings.items():
            self._change(lambda _: Change(settings=settings))

    @classmethod
    def load(cls: type[Self], path: str | os.PathLike[str], **parameters: Any) -> Self:
        """Copy a saved model into memory.

        Loading runs no code from the file, and does not change it.

        Parameters
        ----------
        path : path
            A file from ``save``, ``open`` or the command line.
        **parameters : dict
            The constructor's parameters, where they shall differ from those in the file.

        Returns
        -------
        model
            The copy. Changes to it do not reach the file.

        Raises
        ------
        FileError
            If the file is missing, damaged, too new or of the other kind.

        Examples
        --------
        >>> import fwpy
        >>> path = fwpy.examples.scratch("gallery.db")
        >>> fwpy.examples.writers().save(path)
        >>> len(fwpy.WriterIdentifier.load(path).list())
        6
        """
        return copy.deepcopy(cls.open(existing(path), **parameters))

    @classmethod
    def open(cls: type[Self], path: str | os.PathLike[str], **parameters: Any) -> Self:
        """Bind a model to a file. Each change is one transaction, and other processes' are seen.

        Parameters
        ----------
        path : path
            The file. If it does not exist, the first enrolment creates it.
        **parameters : dict
            The constructor's parameters, for a new file or where they shall differ from those in
            it.

        Returns
        -------
        model
            The bound model.

        Raises
        ------
        StoreError
            If the file is damaged, too new or of the other kind.
        InputError
            If it was made with another method than the one that is asked for.

        Examples
        --------
        >>> import fwpy
        >>> bound = fwpy.WriterIdentifier.open(fwpy.examples.scratch("new.db"))
        >>> bound.enroll(fwpy.examples.path("questioned.png"), "Sara").classes_.tolist()
        ['Sara']
        """
        model = cls(**parameters)
        model._use(Gallery(cls._KIND, model._settings(), Path(path).absolute()))
        stored = model.gallery.contents().settings
        for name, given in model._settings().items():
            if type(stored.get(name)) is not type(given):
                raise StoreError(f"{path}: the file is damaged (its {name} is missing)")
            if name not in parameters:
                setattr(model, name, stored[name])
        if (asked := model.steps.name) != stored["method"]:
            raise InputError(f"{path}: was made with method {stored['method']!r}, not {asked!r}")
        return model

    @property
    def gallery(self) -> Gallery:
        """The samples and the settings, in memory or bound to a file.

        :meta private:
        """
        if "_gallery" not in vars(self):
            # Two threads may get here first together, and must end up with one gallery.
            vars(self).setdefault("_gallery", Gallery(self._KIND, self._settings()))
        gallery: Gallery = vars(self)["_gallery"]
        return gallery

    def fitted(self, labelled: bool = True) -> tuple[Contents, Classifier]:
        """The latest samples and their classifier. Unless ``labelled``, none needs a label.

        :meta private:
        """
        return self._fits.fitted(self.gallery, self.steps, self._checker(labelled))

    def add(self, entries: Iterable[Entry], as_named: bool = False) -> Change:
        """Enrol described pages. With ``as_named``, no label is taken for another name of one.

        :meta private:
        """
        given = [*entries]

        def plan(contents: Contents) -> Change:
            self.check_enrolment(contents)
            find = contents.find_label if as_named else self._label_finder(contents)
            change = contents.adding(_under_known_label(entry, find) for entry in given)
            if contents.samples or not change.added:
                return change
            fixed = {name: self._settings()[name] for name in self._FIXED_BY_SAMPLES}
            return replace(change, settings={**self._settings(), ENROLLED_WITH: fixed})

        return self._change(plan)

    def check_enrolment(self, contents: Contents) -> None:
        """Refuse to mix samples that were described in different ways.

        :meta private:
        """
        self._check_method(contents)
        for name, used in self._enrolled_with(contents).items() if contents.samples else ():
            if self._settings()[name] != used:
                owner = self.gallery.path or f"the {self._KIND}"
                raise InputError(
                    f"{owner}: was made with {name}={used}, which all samples must share"
                )

    def emptied(self: Self) -> Self:
        """A new model in memory. It keeps settings such as a calibration, but knows no label.

        :meta private:
        """
        kept = {**self.gallery.contents().settings, **self._settings()}
        kept.pop(EXTENDS, None)
        return copy.copy(self)._use(Gallery(self._KIND, kept))

    def _use(self: Self, gallery: Gallery) -> Self:
        vars(self).update(_gallery=gallery, _fitter=Fitter())
        return self

    @property
    def _fits(self) -> Fitter[Classifier]:
        fitter: Fitter[Classifier] = vars(self).get("_fitter") or vars(self).setdefault(
            "_fitter", Fitter()
        )
        return fitter

    def _change(self, plan: Callable[[Contents], Change]) -> Change:
        method = self.steps
        with self._fits.changing(self.gallery, method, self._checker(labelled=True)):
            return self.gallery.change(plan, method.encoder.version)

    def _entries(self, samples: builtins.list[Sample]) -> builtins.list[Entry]:
        if not samples:
            raise InputError("there are no images to learn from")
        self.check_enrolment(self.gallery.contents())
        method, labelled = self.steps, any(sample.label is not None for sample in samples)

        def entry(sample: Sample) -> Entry | None:
            try:
                return method.entry(sample)
            except NoInkError as error:
                if sample.label is not None or not labelled:
                    raise
                _log.warning("%s, so it is passed over", error)  # as a book's blank pages are
                return None

        return [found for found in map_pages(entry, samples, self.n_jobs) if found]

    def _classes(self, contents: Contents) -> builtins.list[Label]:
        return contents.labels

    def _label_finder(self, contents: Contents) -> Callable[[Label], Label | None]:
        """From any of a label's names to the label."""
        return contents.find_label

    def _named(self, contents: Contents, name: Label | None) -> builtins.list[EnrolledSample]:
        label = None if name is None else self._label_finder(contents)(plain_label(name))
        samples = [s for s in contents.samples if label is not None and s.label == label]
        if not samples:
            raise InputError(f"nothing is enrolled as {name!r}")
        return samples

    def _is_respelling(
        self, contents: Contents, samples: Sequence[EnrolledSample], found: Label
    ) -> bool:
        """Whether a new name is only another name of the samples' own label, and so is meant."""
        return found == samples[0].label

    def _checker(self, labelled: bool) -> Callable[[Contents], None]:
        def check(contents: Contents) -> None:
            self._check_method(contents)
            if not (contents.extends or (contents.labels if labelled else contents.samples)):
                lacking = "no sample with a label" if contents.samples else "no samples"
                raise self._UNTAUGHT(f"the {self._KIND} has {lacking}; fit or enroll some")

        return check

    def _check_method(self, contents: Contents) -> None:
        used = contents.settings.get("method")
        if used != self.steps.name and (contents.samples or contents.extends):
            raise InputError(
                f"the samples were described by method {used!r}; call fit to change it"
            )

    def _enrolled_with(self, contents: Contents) -> dict[str, Any]:
        own = contents.settings.get(ENROLLED_WITH)
        used = own if isinstance(own, dict) else contents.settings
        return {name: used.get(name) for name in self._FIXED_BY_SAMPLES}

    def _settings(self) -> dict[str, Any]:
        name = self.method.name if isinstance(self.method, Method) else self.method
        given = {key: type(value)(getattr(self, key)) for key, value in self._DEFAULTS.items()}
        return {"method": name, **given}

    def _provenance(
        self,
        method: Method[Any],
        contents: Contents,
        pages: Iterable[PreparedPage],
        calibration: str | None,
        **settings: Any,
    ) -> Provenance:
        fitted = bool(contents.revision or contents.extends)
        used = {name: self._settings()[name] for name in self._used_parameters()}
        return Provenance(
            method.version,
            contents.revision if fitted else None,
            tuple(page.digest for page in pages),
            calibration,
            contents.digest if fitted else None,
            {"method": method.name, **used, **settings},
        )

    def __deepcopy__(self: Self, memo: dict[int, Any]) -> Self:
        """A copy in memory, whose changes reach no file."""
        twin = copy.copy(self)
        if "_gallery" not in vars(self):
            return twin
        self.gallery.cached(self.steps.version)
        return twin._use(self.gallery.snapshot(self.steps.encoder.version))

    def __sklearn_is_fitted__(self) -> bool:
        if "_gallery" not in vars(self):
            return False
        gallery = self.gallery
        return bool(gallery.path or gallery.seen.revision or gallery.seen.extends)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]  # the estimators' other bases have it
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.input_tags.string = True
        return tags


def asked_again(
    question: Callable[Concatenate[Self, Asked], Answer],
) -> Callable[Concatenate[Self, Asked], Answer]:
    """Repeat a question if a large gallery's file loses a sample that it needs meanwhile."""

    @wraps(question)
    def ask(model: Self, /, *arguments: Asked.args, **options: Asked.kwargs) -> Answer:
        try:
            return question(model, *arguments, **options)
        except OutdatedError:
            model._fits.hold_descriptors()
            return question(model, *arguments, **options)

    return ask


def existing(path: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """The path, if it is one that ``open`` would not take for a new gallery."""
    with naming_file(path):
        if not Path(path).stat().st_size:
            raise StoreError(f"{path}: the file is empty")
    return path


def check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}")


def labelled_samples(images: Images, labels: Any) -> builtins.list[Sample]:
    samples = as_samples(images)
    given = [sample.label for sample in samples] if labels is None else labels
    names = checked_labels(given, len(samples))
    return [replace(sample, label=name) for sample, name in zip(samples, names, strict=True)]


def _under_known_label(entry: Entry, find: Callable[[Label], Label | None]) -> Entry:
    known = None if entry.sample.label is None else find(entry.sample.label)
    return entry if known is None else entry.with_details(label=known)
