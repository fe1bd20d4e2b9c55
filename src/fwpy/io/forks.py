"""An ordered map on forks of this process, which inherit its imports and its models."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any, TypeVar

from fwcore._threads import thread_count
from fwpy.errors import FwpyError

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 8  # items a worker, so that one slow item does not leave the others idle
_work: Callable[[Any], Any]


def forked_map(
    work: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> Iterator[Result]:
    if (workers := thread_count(n_jobs)) == 1:
        yield from map(work, items)
        return
    pool = futures.ProcessPoolExecutor(
        workers, multiprocessing.get_context("fork"), _start, (work,)
    )
    pending: deque[futures.Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(_run, item))
            if len(pending) > _AHEAD * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except futures.BrokenExecutor:
        raise FwpyError("a worker process was killed; if memory ran out, use fewer jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[Any], Any]) -> None:
    """Ctrl-C is the parent's to handle, and a worker must not outlive it."""
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(item: Any) -> Any:
    return _work(item)
