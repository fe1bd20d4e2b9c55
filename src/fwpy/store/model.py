"""What the two models share: samples that can be enrolled, changed, saved and loaded."""

import builtins
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from fwpy import __version__
from fwpy.errors import InputError, StoreError, naming_file
from fwpy.labels import Label, checked_labels, label_array
from fwpy.parallel.batch import map_pages
from fwpy.read.samples import ImageLike, Sample, as_samples
from fwpy.results import EnrolledSample
from fwpy.store.collection import Collection
from fwpy.store.gallery import EXTENDS, Gallery
from fwpy.store.method import Fitted, Method

Images = ImageLike | Iterable[ImageLike]
Self = TypeVar("Self", bound="StoredModel[Any]")


class StoredModel(ABC, Generic[Fitted]):
    """It does without scikit-learn, which would take most of a command's time to import."""

    _KIND: ClassVar[str]
    _STORED_PARAMETERS: ClassVar[tuple[str, ...]]
    _UNTAUGHT: ClassVar[type[InputError]] = InputError
    n_jobs: int | None
    _collection: Collection | None = None
    _gallery: Gallery[Fitted] | None = None

    @abstractmethod
    def _method(self) -> Method[Fitted]:
        """What the parameters ask for."""

    def fit(self: Self, images: Images, labels: Any = None) -> Self:
        """Start afresh from these images. A label of ``None`` marks an unlabelled one.

        >>> writers.fit(["examples/questioned.png"], ["Sara"]).classes_.tolist()
        ['Sara']
        """
        old = self.gallery.collection
        if old.path is not None and old.contents().samples:
            raise InputError(f"{old.path}: fit would discard what is enrolled; use enroll")
        samples = labelled_samples(images, labels)
        if samples and labels is None and all(sample.label is None for sample in samples):
            raise InputError("fit needs labels, or Sample objects that bring their own")
        # A fit that fails leaves this model as it was.
        gallery = self.gallery if old.path else self.gallery.emptied()
        self._enroll(gallery, samples)
        self._collection = gallery.collection
        return self

    def enroll(self: Self, images: Images, labels: Any = None) -> Self:
        """Add images, all or none, under one label or a label each. A page counts only once.

        Without ``labels``, ``Sample`` objects bring their own.

        >>> len(writers.enroll("examples/questioned.png", "hand-b").list("hand-b"))
        3
        """
        self._enroll(self.gallery, labelled_samples(images, labels))
        return self

    def remove(self: Self, label: Label | None = None, *, sample: int | None = None) -> Self:
        """Erase all that has a label, or the one sample whose ``id`` is given.

        >>> writers.remove("hand-a").classes_.tolist()
        ['hand-b', 'hand-c']
        """
        name = checked_labels([label], 1)[0]
        self.gallery.change(lambda contents: contents.removing(name, sample), scrub=True)
        return self

    def rename(self: Self, old: Label, new: Label) -> Self:
        """Change a label. If the new one exists, the two are merged.

        >>> writers.rename("hand-c", "hand-a").classes_.tolist()
        ['hand-a', 'hand-b']
        """
        first, second = checked_labels([old, new], 2)
        if first is None or second is None:
            raise InputError("rename needs two labels")
        self.gallery.change(lambda contents: contents.renaming(first, second))
        return self

    def list(self, label: Label | None = None) -> builtins.list[EnrolledSample]:
        """The samples in the order of enrolment: all, or those with one label.

        >>> [sample.id for sample in writers.list("hand-b")]
        [3, 4]
        """
        contents = self.gallery.collection.contents()
        return [*contents.samples] if label is None else contents.labelled(label)

    def ink(self, sample: int) -> NDArray[np.uint8]:
        """The ink kept for the sample with this ``id``, black on white and cropped.

        >>> np.unique(writers.ink(1)).tolist()
        [0, 255]
        """
        if all(found.id != sample for found in self.list()):
            raise InputError(f"there is no sample {sample}")
        ink = self.gallery.collection.ink(sample)
        top, left, _ = ink.runs.min(0)
        bottom, _, right = ink.runs.max(0)
        return ink.pixels()[top : bottom + 1, left:right]

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels that can be predicted, sorted.

        >>> "Nazanin" in fonts.classes_
        True
        """
        if not self.__sklearn_is_fitted__():
            raise self._UNTAUGHT(
                f"this {type(self).__name__} is not fitted yet; call fit or enroll"
            )
        return label_array(self.gallery.method.labels(self.gallery.collection.contents()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a snapshot that only its owner can read. A file is replaced whole or not at all.

        >>> writers.save(tmp_path / "gallery.db")
        """
        self.gallery.save(path)

    @classmethod
    def load(cls: type[Self], path: str | os.PathLike[str]) -> Self:
        """A copy in memory of a saved file. Loading runs no code from it.

        >>> writers.save(tmp_path / "gallery.db")
        >>> len(fwpy.WriterIdentifier.load(tmp_path / "gallery.db").list())
        6
        """
        model = cls.open(existing(path))
        model.gallery.collection.detach(model.gallery.method)
        return model

    @classmethod
    def open(cls: type[Self], path: str | os.PathLike[str], **parameters: Any) -> Self:
        """A model bound to a file: each change is one transaction, and other processes' are seen.

        The first enrolment creates the file, with these parameters.

        >>> bound = fwpy.WriterIdentifier.open(tmp_path / "new.db")
        >>> bound.enroll("examples/questioned.png", "Sara").classes_.tolist()
        ['Sara']
        """
        model = cls(**parameters)
        model._collection = Collection(cls._KIND, model._settings(), Path(path).absolute())
        stored = model._collection.contents().settings
        for name, given in model._settings().items():
            if type(stored.get(name)) is not type(given):
                raise StoreError(f"{path}: the file is damaged (its {name} is missing)")
            if name not in parameters:
                setattr(model, name, stored[name])
        if (asked := model.gallery.method.name) != stored["method"]:
            raise InputError(f"{path}: was made with method {stored['method']!r}, not {asked!r}")
        return model

    @property
    def gallery(self) -> Gallery[Fitted]:
        """The samples and the method, as the commands and the evaluation use them. Not stable."""
        settings, held = self._settings(), self._gallery
        if held is None or held.parameters != settings or held.collection is not self._collection:
            method = self._method()
            # Two threads may get here first together, and must end up with one collection.
            collection = vars(self).setdefault("_collection", Collection(self._KIND, settings))
            held = self._gallery = Gallery(collection, method, settings, self._UNTAUGHT)
        return held

    def _enroll(self, gallery: Gallery[Fitted], samples: builtins.list[Sample]) -> None:
        if not samples:
            raise InputError("there are no images to learn from")
        gallery.add(map_pages(gallery.method.entry, samples, self.n_jobs))

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._STORED_PARAMETERS}

    def __getstate__(self) -> dict[str, Any]:
        """What is derived stays behind, so the pretrained model pickles to a few bytes."""
        return {**vars(self), "_gallery": None}

    def __sklearn_is_fitted__(self) -> bool:
        if self._collection is None:
            return False
        if self._collection.path is not None:
            return True
        contents = self._collection.contents()
        return bool(contents.revision or contents.settings.get(EXTENDS))


def existing(path: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """The path, if it is one that ``open`` would not take for a new gallery."""
    with naming_file(path):
        if not Path(path).stat().st_size:
            raise StoreError(f"{path}: the file is empty")
    return path


def model_version(method: Method[Any]) -> str:
    return f"fwpy {__version__}, {method.version}"


def check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}")


def labelled_samples(images: Images, labels: Any) -> builtins.list[Sample]:
    samples = as_samples(images)
    given = [sample.label for sample in samples] if labels is None else labels
    names = checked_labels(given, len(samples))
    return [replace(sample, label=name) for sample, name in zip(samples, names, strict=True)]
