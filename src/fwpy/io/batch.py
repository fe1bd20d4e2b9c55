"""Work on many pages, in order and in flat memory, on threads, processes or a cluster."""

import pickle
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, tee
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from fwpy.errors import FwpyError
from fwpy.io.forks import forked_map
from fwpy.io.samples import ImageLike, Sample, each_sample

Result = TypeVar("Result")
Workers = Literal["processes", "threads", "forks"]

# Windows has no fork, and the system libraries of macOS do not survive one.
CAN_FORK = sys.platform == "linux"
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
    images: ImageLike | Iterable[ImageLike],
    n_jobs: int | None = None,
    prefer: Workers = "processes",
) -> Iterator[Outcome[Result]]:
    """Call ``work``, such as a model's ``analyze``, on each image, and yield outcomes in order.

    A bad page gives an outcome with an error, and the rest go on. The work follows joblib's
    ``parallel_config``, so it also runs on Dask or Ray. Each worker gets the model once.

    ``prefer="forks"`` bypasses joblib on Linux. Forks start at once and share the model's memory,
    but are safe only in a process that runs no other threads. Elsewhere they are "processes".

    >>> [type(outcome.error).__name__ for outcome in process_pages(Sample.read, [b"", np.eye(9)])]
    ['ImageError', 'NoneType']
    """
    samples, tasks = tee(each_sample(images))
    attempt = partial(_attempt, work)
    if n_jobs == 1:
        answers: Iterator[Any] = map(attempt, tasks)
    elif prefer == "forks" and CAN_FORK:
        answers = forked_map(attempt, tasks, n_jobs)
    else:
        answers = _joblib_map(attempt, tasks, n_jobs, "processes" if prefer == "forks" else prefer)
    for answer in answers:
        yield Outcome(next(samples), *answer)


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


def _joblib_map(
    work: Callable[[Sample], Result], samples: Iterator[Sample], n_jobs: int | None, prefer: str
) -> Iterator[Result]:
    from joblib import Parallel, delayed, effective_n_jobs, wrap_non_picklable_objects

    if (workers := effective_n_jobs(n_jobs)) == 1:
        yield from map(work, samples)
        return
    with Parallel(n_jobs, prefer=prefer, return_as="generator", max_nbytes="64K") as parallel:
        task, backend = delayed(work), parallel._backend
        if not getattr(backend, "supports_sharedmem", False):
            # joblib sends a large array to each worker once, and a model with every task.
            pickled = pickle.dumps(wrap_non_picklable_objects(work, keep_wrapper=False))
            parcel = np.frombuffer(pickled, np.uint8)
            if hasattr(backend, "client"):  # Dask would send it again for each window
                parcel = backend.client.scatter(parcel, broadcast=True, hash=False)
            task = partial(delayed(_run_parcel), uuid.uuid4().hex, parcel)
        while window := list(islice(samples, _PAGES_A_WORKER * workers)):
            yield from parallel(map(task, window))


_unpacked: dict[str, Callable[[Sample], Any]] = {}


def _run_parcel(token: str, parcel: NDArray[np.uint8], sample: Sample) -> Any:
    work = _unpacked.get(token)
    if work is None:
        work = pickle.loads(parcel.data)
        _unpacked.clear()
        _unpacked[token] = work
    return work(sample)
