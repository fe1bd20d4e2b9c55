"""What a result is about, kept so that a notebook can draw it later.

A result must stay small, since a program may keep thousands. So it holds a file only by its name,
and reads it again when it is shown. An image that came from memory, and the model, are held for the
latest few results only. None of them goes into a pickle.
"""

import os
import weakref
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from fwpy.read.pages import Page, Source
from fwpy.read.samples import Sample

LATEST = 16  # results that keep their images and their model alive

Result = TypeVar("Result")


@dataclass(frozen=True)
class _File:
    sample: Sample
    version: tuple[int, int] | None

    def __call__(self) -> Sample | None:
        """The sample, unless its file has gone or changed."""
        same = self.version is not None and self.version == _version(self.sample)
        return self.sample if same else None


class Subject:
    """The samples that were judged, and the model that judged them."""

    def __init__(self, model: object, samples: Sequence[Sample], pages: Sequence[Source]) -> None:
        self._held = [model]
        self._model = weakref.ref(model)
        self._sources = [self._source(*pair) for pair in zip(samples, pages, strict=True)]

    def model(self) -> Any:
        """The model, or None if it has gone."""
        return self._model and self._model()

    def samples(self) -> list[Sample]:
        """All of them, or none if one can no longer be had."""
        found = [source and source() for source in self._sources]
        return found if all(found) else []

    def release(self) -> None:
        self._held = []

    def __getstate__(self) -> dict[str, Any]:
        files = [source if isinstance(source, _File) else None for source in self._sources]
        return {"_held": [], "_model": None, "_sources": files}

    def _source(self, sample: Sample, page: Source) -> Any:
        masked = isinstance(sample.region, np.ndarray | Image.Image)
        if isinstance(sample.image, str | os.PathLike) and not masked:
            whole = replace(sample, image=Path(os.fsdecode(sample.image)).absolute())
            return _File(whole, _version(whole))
        decoded = Sample(page, region=sample.region) if isinstance(page, Page) else sample
        self._held.append(decoded)
        return weakref.ref(decoded)


_latest: deque[weakref.ref[Subject]] = deque()


def about(
    result: Result, model: object, samples: Sequence[Sample], pages: Sequence[Source]
) -> Result:
    """The result, which from now on can show its pages. Its fields are as they were."""
    subject = Subject(model, samples, pages)
    vars(result)["_subject"] = subject
    _latest.append(weakref.ref(subject))
    if len(_latest) > LATEST and (oldest := _latest.popleft()()):
        oldest.release()
    return result


def subject_of(result: object) -> Subject | None:
    return vars(result).get("_subject")


def _version(sample: Sample) -> tuple[int, int] | None:
    with suppress(OSError):
        status = Path(sample.path or "").stat()
        return status.st_mtime_ns, status.st_size
    return None
