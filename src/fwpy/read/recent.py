"""What was learned from opening a long file, kept so that its next page does not open it again."""

import os
import time
from collections.abc import Callable, Sized
from typing import IO, Generic, TypeVar

Document = TypeVar("Document", bound=Sized)

_FILES, _LEAST_PAGES = 8, 8
# How long a file's times may stand still while it changes, in nanoseconds.
_TICK, _COARSE_TICK = 30 * 10**6, 2 * 10**9


class RecentDocuments(Generic[Document]):
    """Documents hold no open file, so forks share no position and Windows can replace the file.

    There is no lock for a fork to inherit: at worst two threads each open the same file.
    """

    def __init__(self) -> None:
        self._kept: dict[tuple[object, ...], Document] = {}

    def get(self, path: str, file: IO[bytes], open_document: Callable[[], Document]) -> Document:
        state = file_state(file.fileno())
        if (document := self._kept.get((path, state))) is not None:
            return document
        document = open_document()
        if state and len(document) >= _LEAST_PAGES:
            self._kept[path, state] = document
            for oldest in list(self._kept)[:-_FILES]:
                self._kept.pop(oldest, None)
        return document


def file_state(file: int | str | os.PathLike[str]) -> tuple[int, ...] | None:
    """What will differ once the file changes, or None if a change might not show."""
    try:
        status = os.stat(file)  # noqa: PTH116 - it may be a descriptor
    except (OSError, ValueError):
        return None
    times = status.st_mtime_ns, status.st_ctime_ns
    return (
        (status.st_dev, status.st_ino, status.st_size, *times)
        if all(map(_is_past, times))
        else None
    )


def _is_past(moment: int) -> bool:
    """Whether a change from now on must show as another time. FAT counts in two seconds."""
    return abs(time.time_ns() - moment) > (_TICK if moment % 10**9 else _COARSE_TICK)
