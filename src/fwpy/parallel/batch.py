"""Work on many pages, in order and in flat memory, on threads, processes or a cluster."""

import logging
import pickle
import sys
import traceback
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, tee
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Indices
from fwpy.errors import FwpyError, OutOfMemoryError
from fwpy.read.samples import ImageLike, Sample, each_sample

_log = logging.getLogger(__name__)

Result = TypeVar("Result")
Workers = Literal["processes", "threads", "forks"]

# Windows has no fork, and the system libraries of macOS do not survive one.
CAN_FORK = sys.platform == "linux"
# joblib runs ahead of a slow reader without bound, so it gets the pages a window at a time.
_PAGES_A_WORKER = 128


@dataclass(frozen=True)
class Outcome(Generic[Result]):
    """What became of one page of a batch.

    Attributes
    ----------
    sample : Sample
        The page.
    result : object or None
        What the work returned, or None if it failed.
    error : FwpyError or None
        Why it failed, if it did.

    Examples
    --------
    >>> import fwpy
    >>> pages = [fwpy.examples.path("page.png")]
    >>> next(fwpy.process_pages(fwpy.Sample.read, pages)).result.dpi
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
    """Do the same work on many pages, in parallel and in flat memory.

    A bad page, or one for which memory runs out, gives an outcome with an error, and the rest go
    on. The work follows joblib's ``parallel_config``, so it also runs on Dask or Ray.

    Parameters
    ----------
    work : callable
        Takes a ``Sample``, as a model's ``analyze`` or ``identify`` does. Each worker gets it once.
    images : image or iterable of images
        The pages, which may come from a generator such as ``find_pages``.
    n_jobs : int, optional
        The number of workers, where −1 is one for each core. By default joblib decides.
    prefer : {"processes", "threads", "forks"}, default "processes"
        Forks bypass joblib. They start at once and share the model's memory, but are safe only in a
        program that runs no other threads. Outside Linux they are "processes".

    Yields
    ------
    Outcome
        One for each page, in the order given.

    Examples
    --------
    >>> import fwpy
    >>> pages = [b"not an image", fwpy.examples.path("page.png")]
    >>> [outcome.error is None for outcome in fwpy.process_pages(fwpy.Sample.read, pages)]
    [False, True]
    """
    samples, tasks = tee(each_sample(images))
    attempt = partial(_attempt, work)
    if n_jobs == 1:
        answers: Iterator[Any] = map(attempt, tasks)
    elif prefer == "forks" and CAN_FORK:
        from fwpy.parallel.forks import forked_map  # one page does without multiprocessing

        answers = forked_map(attempt, tasks, n_jobs, _killed)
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
            raise _numbered(outcome.error, outcome.sample, index)
        results.append(outcome.result)
    return results


def try_pages(
    work: Callable[[Sample], Result],
    samples: Sequence[Sample],
    n_jobs: int | None,
    all_may_fail: bool = False,
) -> list[Result | None]:
    """Every result, with None for a page that is refused. Each refusal is logged as an error.

    If all the pages are refused, the first one's error is raised, unless ``all_may_fail``.
    """
    outcomes = list(process_pages(work, samples, n_jobs, "threads"))
    errors = [outcome.error for outcome in outcomes if outcome.error is not None]
    if errors and len(errors) == len(outcomes) and not all_may_fail:
        raise errors[0]
    for index, outcome in enumerate(outcomes):
        if outcome.error is not None:
            _log.error("%s", _numbered(outcome.error, outcome.sample, index))
    return [outcome.result for outcome in outcomes]


def grouped(
    described: Sequence[Result | None], cluster: Callable[[list[Result]], Indices]
) -> NDArray[np.intp]:
    """The group of each result of ``try_pages``, or −1 for a page that was refused."""
    groups = np.full(len(described), -1, np.intp)
    if found := [result for result in described if result is not None]:
        groups[[result is not None for result in described]] = cluster(found)
    return groups


def page_name(sample: Sample) -> str:
    """How messages refer to a page that has not been read."""
    return (sample.path or "the image") + (f", page {sample.page + 1}" if sample.page else "")


def _numbered(error: FwpyError, sample: Sample, index: int) -> FwpyError:
    """An image without a file is known by its place."""
    if sample.path is None:
        error.args = (str(error).replace("the image", f"image {index}", 1),)
    return error


def _attempt(
    work: Callable[[Sample], Result], sample: Sample
) -> tuple[Result | None, FwpyError | None]:
    try:
        return work(sample), None
    except FwpyError as error:
        return None, _without_frames(error)
    except MemoryError:
        return None, OutOfMemoryError(f"{page_name(sample)}: there is not enough memory for it")


def _without_frames(error: FwpyError) -> FwpyError:
    """A traceback's variables hold the page's pixels, which would pile up with the errors."""
    cause: BaseException | None = error
    while cause is not None:
        traceback.clear_frames(cause.__traceback__)
        cause = cause.__context__
    return error


def _killed(sample: Sample) -> tuple[None, FwpyError]:
    cause = "its worker process was killed, perhaps for lack of memory"
    return None, FwpyError(f"{page_name(sample)}: {cause}")


def _joblib_map(
    work: Callable[[Sample], Result], samples: Iterator[Sample], n_jobs: int | None, prefer: str
) -> Iterator[Result]:
    from joblib import Parallel, delayed, effective_n_jobs, wrap_non_picklable_objects
    from joblib.parallel import get_active_backend

    if (workers := effective_n_jobs(n_jobs)) == 1:
        yield from map(work, samples)
        return
    backend, _ = get_active_backend(prefer=prefer)
    # The multiprocessing backend, and Ray's, give a window's results only when it is done.
    return_as = "generator" if backend.supports_return_generator else "list"
    with Parallel(n_jobs, prefer=prefer, return_as=return_as, max_nbytes="64K") as parallel:
        task = delayed(work)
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
