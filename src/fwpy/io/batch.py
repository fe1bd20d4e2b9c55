"""Work on many pages, in order and in flat memory, on threads, processes or a cluster."""

import pickle
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, Generic, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs, wrap_non_picklable_objects
from numpy.typing import NDArray

from fwpy.errors import FwpyError
from fwpy.io.samples import ImageLike, Sample, as_sample

Result = TypeVar("Result")

# joblib runs ahead of a slow reader without bound, so it gets the pages a window at a time.
_PAGES_A_WORKER = 128


@dataclass(frozen=True)
class Outcome(Generic[Result]):
    """What became of one page of a batch: its ``result``, or the ``error`` that it raised.

    >>> next(process_pages(Sample.read, ["examples/page.png"])).result.dpi
    300.0
    """

    sample: Sample
    result: Result | None
    error: FwpyError | None = None


def process_pages(
    work: Callable[[Sample], Result],
    images: Iterable[ImageLike],
    n_jobs: int | None = None,
    prefer: str = "processes",
) -> Iterator[Outcome[Result]]:
    """Call ``work``, such as a model's ``analyze``, on each image, and yield outcomes in order.

    A bad page gives an outcome with an error, and the rest go on. The work follows joblib's
    ``parallel_config``, so it also runs on Dask or Ray. Each worker gets the model once.

    >>> [type(outcome.error).__name__ for outcome in process_pages(Sample.read, [b"", np.eye(9)])]
    ['ImageError', 'NoneType']
    """
    samples, workers = map(as_sample, images), effective_n_jobs(n_jobs)
    if workers == 1:
        for sample in samples:
            yield Outcome(sample, *_attempt(work, sample))
        return
    # joblib shares a large array among its workers, where it would pickle a model for each task.
    parcel = cache(
        lambda: np.frombuffer(
            pickle.dumps(wrap_non_picklable_objects(work, keep_wrapper=False)), np.uint8
        )
    )
    token = uuid.uuid4().hex
    with Parallel(n_jobs, prefer=prefer, return_as="generator", max_nbytes="64K") as parallel:
        shared = getattr(parallel._backend, "supports_sharedmem", False)
        while window := list(islice(samples, _PAGES_A_WORKER * workers)):
            tasks = (
                delayed(_attempt)(work, sample)
                if shared
                else delayed(_attempt_parcel)(token, parcel(), sample)
                for sample in window
            )
            for answer, sample in zip(parallel(tasks), window, strict=True):
                yield Outcome(sample, *answer)


def map_pages(
    work: Callable[[Sample], Result], samples: list[Sample], n_jobs: int | None
) -> list[Result]:
    """Every result, or the first error, saying which image caused it."""
    results: list[Any] = []
    for index, outcome in enumerate(process_pages(work, samples, n_jobs, "threads")):
        if outcome.error is not None:
            if outcome.sample.path is None:
                outcome.error.args = (str(outcome.error).replace("the image", f"image {index}", 1),)
            raise outcome.error
        results.append(outcome.result)
    return results


def _attempt(
    work: Callable[[Sample], Result], sample: Sample
) -> tuple[Result | None, FwpyError | None]:
    try:
        return work(sample), None
    except FwpyError as error:
        return None, error


_unpacked: dict[str, Callable[[Sample], Any]] = {}


def _attempt_parcel(
    token: str, parcel: NDArray[np.uint8], sample: Sample
) -> tuple[Any, FwpyError | None]:
    work = _unpacked.get(token)
    if work is None:
        work = pickle.loads(parcel.data)
        _unpacked.clear()
        _unpacked[token] = work
    return _attempt(work, sample)
