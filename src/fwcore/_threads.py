"""Spreading a kernel over threads.

Work is cut into pieces of bounded size even for one thread, so that Ctrl-C is heard between them
and converted input stays small. Threads last for one call: nothing is left to break a ``fork``.
"""

import operator
import os
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

Task = TypeVar("Task")


def thread_count(n_jobs: int | None) -> int:
    """Read ``n_jobs`` as joblib does: -1 is every core, -2 all but one, and None is 1."""
    count = 1 if n_jobs is None else operator.index(n_jobs)
    if count == 0:
        raise ValueError("n_jobs must not be 0; use 1 for one thread or -1 for every core")
    if count > 0:
        return count
    return max(1, _usable_cores() + 1 + count)


def _usable_cores() -> int:
    """joblib knows a container's limit. It is slow to import, and fwcore also works without it."""
    try:
        from joblib import cpu_count
    except ImportError:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    return int(cpu_count())


def spans(total: int, most: int, threads: int = 1) -> list[tuple[int, int]]:
    """Cut ``range(total)`` into even spans of at most ``most``, as many for each thread."""
    if threads == 1 and total <= most:
        return [(0, total)] if total else []
    count = min(total, -(-total // (max(most, 1) * threads)) * threads)
    return [(total * i // count, total * (i + 1) // count) for i in range(count)]


def run(work: Callable[[Task], None], tasks: Sequence[Task], threads: int) -> None:
    """Do every task, and raise the first failure once the threads have stopped."""
    if threads == 1 or len(tasks) <= 1:
        for task in tasks:
            work(task)
        return
    pending = iter(range(len(tasks)))
    lock = threading.Lock()
    failures: list[BaseException] = []

    def drain() -> None:
        try:
            while not failures:
                with lock:
                    index = next(pending, None)
                if index is None:
                    return
                work(tasks[index])
        except BaseException as error:
            failures.append(error)

    helpers = [threading.Thread(target=drain) for _ in range(min(threads, len(tasks)) - 1)]
    for helper in helpers:
        helper.start()
    drain()
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[0]
