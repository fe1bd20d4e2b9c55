"""What the two estimators share: samples that can be enrolled, changed, saved and loaded."""

import builtins
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from fwpy.errors import InputError, StoreError, naming_file
from fwpy.io.batch import map_pages
from fwpy.io.labels import Label, checked_labels, label_array
from fwpy.io.samples import ImageLike, Sample, as_samples
from fwpy.page.prepare import PreparedPage
from fwpy.results import EnrolledSample
from fwpy.store.collection import Collection, Describer
from fwpy.store.contents import Change, Contents, Entry

Images = ImageLike | Iterable[ImageLike]
Fitted = TypeVar("Fitted")
Self = TypeVar("Self", bound="StoredModel[Any]")


class EmptyModelError(InputError, NotFittedError):
    """A model was asked before it was taught anything."""


class StoredModel(ClassifierMixin, BaseEstimator, ABC, Generic[Fitted]):
    """Everything fitted is derived from the samples when first needed, and never stored.

    So a change costs only itself, and a removed sample leaves no trace.
    """

    _KIND: ClassVar[str]
    _STORED_PARAMETERS: ClassVar[tuple[str, ...]]
    method: str
    n_jobs: int | None
    _collection: Collection | None = None
    _cache: tuple[Contents, Fitted] | None = None

    @abstractmethod
    def _describer(self) -> Describer:
        """The method that the samples were described by."""

    @abstractmethod
    def _prepare(self, sample: Sample) -> PreparedPage:
        """The ink that this model judges, or an error if there is none."""

    @abstractmethod
    def _derive(self, contents: Contents, descriptors: builtins.list[bytes]) -> Fitted: ...

    def fit(self: Self, images: Images, labels: Any = None) -> Self:
        """Start afresh from these images. A label of ``None`` marks an unlabelled one."""
        bound = self._collection
        if bound is not None and bound.path is not None:
            if bound.contents().samples:
                raise InputError(f"{bound.path}: fit would discard what is enrolled; use enroll")
            return self.enroll(images, labels)
        # A fit that fails leaves this model as it was.
        fresh = copy(self)
        fresh._start(self._fresh_settings())
        self._collection, self._cache = fresh.enroll(images, labels)._collection, None
        return self

    def enroll(self: Self, images: Images, labels: Any = None) -> Self:
        """Add images, all or none, under one label or a label each. A page counts only once.

        Without ``labels``, ``Sample`` objects bring their own.
        """
        samples = labelled_samples(images, labels)
        if not samples:
            raise InputError("there are no images to learn from")
        self._add(map_pages(self._entry, samples, self.n_jobs))
        return self

    def remove(self: Self, label: Label | None = None, *, sample: int | None = None) -> Self:
        """Erase all that has a label, or the one sample whose ``id`` is given."""
        name = checked_labels([label], 1)[0]
        self._samples().change(
            lambda now: now.removing(name, sample), self._describer().version, scrub=True
        )
        self._cache = None
        return self

    def rename(self: Self, old: Label, new: Label) -> Self:
        """Change a label. If the new one exists, the two are merged."""
        first, second = checked_labels([old, new], 2)
        if first is None or second is None:
            raise InputError("rename needs two labels")
        self._samples().change(lambda now: now.renaming(first, second), self._describer().version)
        return self

    def list(self, label: Label | None = None) -> builtins.list[EnrolledSample]:
        """The samples in the order of enrolment: all, or those with one label."""
        contents = self._samples().contents()
        return [*contents.samples] if label is None else contents.labelled(label)

    def ink(self, sample: int) -> NDArray[np.uint8]:
        """The ink kept for the sample with this ``id``, black on white and cropped."""
        if all(found.id != sample for found in self.list()):
            raise InputError(f"there is no sample {sample}")
        ink = self._samples().ink(sample)
        top, left, _ = ink.runs.min(0)
        bottom, _, right = ink.runs.max(0)
        return ink.pixels()[top : bottom + 1, left:right]

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels that can be predicted, sorted."""
        if self._collection is None:
            raise EmptyModelError(
                f"this {type(self).__name__} is not fitted yet; call fit or enroll"
            )
        return label_array(self._labels(self._collection.contents()))

    def score(self, images: Images, labels: Any = None, sample_weight: Any = None) -> float:
        """The share of the labelled images that are predicted rightly."""
        samples = labelled_samples(images, labels)
        known = [index for index, sample in enumerate(samples) if sample.label is not None]
        if not known:
            raise InputError("scoring needs at least one labelled image")
        predicted, contents = (
            self.predict([samples[i] for i in known]).tolist(),
            self._samples().contents(),
        )
        right = [
            guess == contents.spelling(samples[i].label or 0)
            for i, guess in zip(known, predicted, strict=True)
        ]
        return float(
            np.average(
                right, weights=None if sample_weight is None else np.asarray(sample_weight)[known]
            )
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a snapshot that only its owner can read. The file is replaced whole or not at all."""
        self._samples().save(path, self._describer())

    @classmethod
    def load(cls: type[Self], path: str | os.PathLike[str]) -> Self:
        """A copy in memory of a saved file. Loading runs no code from it."""
        model = cls._existing(path)
        model._samples().detach(model._describer())
        return model

    @classmethod
    def open(cls: type[Self], path: str | os.PathLike[str], **parameters: Any) -> Self:
        """A model bound to a file: each change is one transaction, and other processes' are seen.

        The first enrolment creates the file, with these parameters.
        """
        model = cls(**parameters)
        settings = model._start(model._settings(), Path(path).absolute()).contents().settings
        for name in cls._STORED_PARAMETERS:
            if type(settings.get(name)) is not type(model._settings()[name]):
                raise StoreError(f"{path}: the file is damaged (its {name} is missing)")
            if (
                name == "method"
                and model._settings()[name] != settings[name]
                and name in parameters
            ):
                raise InputError(
                    f"{path}: was made with {name} {settings[name]!r}, not {parameters[name]!r}"
                )
            if name not in parameters:
                setattr(model, name, settings[name])
        model._describer()
        return model

    @classmethod
    def _existing(cls: type[Self], path: str | os.PathLike[str], **parameters: Any) -> Self:
        with naming_file(path):
            if not Path(path).stat().st_size:
                raise StoreError(f"{path}: the file is empty")
        return cls.open(path, **parameters)

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._STORED_PARAMETERS}

    def _fresh_settings(self) -> dict[str, Any]:
        return self._settings()

    def _labels(self, contents: Contents) -> builtins.list[Label]:
        return contents.labels

    def _samples(self) -> Collection:
        return self._collection or self._start(self._settings())

    def _start(self, settings: dict[str, Any], path: Path | None = None) -> Collection:
        self._describer()
        self._collection, self._cache = Collection(self._KIND, settings, path), None
        return self._collection

    def _entry(self, sample: Sample) -> Entry:
        page = self._prepare(sample)
        return Entry.of(sample, page, self._describer().describe(page))

    def _add(self, entries: builtins.list[Entry]) -> Change:
        return self._samples().change(
            lambda now: self._checked(now).adding(entries), self._describer().version
        )

    def _checked(self, contents: Contents) -> Contents:
        if contents.settings["method"] != self.method:
            raise InputError(
                f"the samples were described by method {contents.settings['method']!r}; call fit to change it"
            )
        return contents

    def _fitted(self) -> tuple[Contents, Fitted]:
        collection = self._collection
        if collection is None:
            raise EmptyModelError(
                f"this {type(self).__name__} is not fitted yet; call fit or enroll"
            )
        with collection.lock:
            contents = self._checked(collection.contents())
            if self._cache is None or self._cache[0] is not contents:
                contents, descriptors = collection.described(self._describer())
                self._cache = contents, self._derive(contents, descriptors)
            return self._cache

    def set_params(self: Self, **parameters: Any) -> Self:
        """As in scikit-learn. What was derived under the old parameters is derived again."""
        super().set_params(**parameters)
        self._cache = None
        return self

    def __getstate__(self) -> dict[str, Any]:
        """What is derived stays behind, so the pretrained model pickles to a few bytes."""
        return {**self.__dict__, "_cache": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)

    def __sklearn_is_fitted__(self) -> bool:
        return self._collection is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array, tags.input_tags.string = (
            False,
            True,
            True,
        )
        return tags


def labelled_samples(images: Images, labels: Any) -> builtins.list[Sample]:
    samples = as_samples(images)
    names = checked_labels(
        [sample.label for sample in samples] if labels is None else labels, len(samples)
    )
    return [replace(sample, label=name) for sample, name in zip(samples, names, strict=True)]
