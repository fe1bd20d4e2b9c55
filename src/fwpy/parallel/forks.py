"""An ordered map on forks of this process, which inherit its imports and its models."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent import futures
from itertools import islice
from typing import Any, TypeVar

from fwcore._threads import thread_count
from fwpy.write.files import unwind

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 8  # items a worker, so that one slow item does not leave the others idle
_work: Callable[[Any], Any]


def forked_map(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    n_jobs: int | None,
    killed: Callable[[Item], Result],
) -> Iterator[Result]:
    """``killed`` gives the result for an item on which a worker dies, as when memory runs out."""
    if (workers := thread_count(n_jobs)) == 1:
        yield from map(work, items)
        return
    source = iter(items)
    while unfinished := (yield from _until_broken(work, source, workers)):
        # Any of these may have been the cause. One at a time, each has all the memory.
        suspects = iter(unfinished)
        while fatal := (yield from _until_broken(work, suspects, 1, ahead=1)):
            yield killed(fatal[0])


def _until_broken(
    work: Callable[[Item], Result], items: Iterator[Item], workers: int, ahead: int = _AHEAD
) -> Generator[Result, None, list[Item]]:
    """Yield results until a worker dies, and return the items that were taken and not answered."""
    pool = futures.ProcessPoolExecutor(
        workers, multiprocessing.get_context("fork"), _start, (work,)
    )
    taken: deque[Item] = deque()
    pending: deque[futures.Future[Result]] = deque()
    try:
        while True:
            for item in islice(items, ahead * workers - len(taken)):
                taken.append(item)
                pending.append(pool.submit(_run, item))
            if not pending:
                return []
            yield pending.popleft().result()
            taken.popleft()
    except futures.BrokenExecutor:
        return list(taken)
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[Any], Any]) -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive it."""
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, unwind)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(item: Any) -> Any:
    try:
        return _work(item)
    except SystemExit:  # the pool would take it for the item's error, and go on
        os._exit(1)
