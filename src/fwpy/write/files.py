"""Writing a file whole or not at all."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NoReturn

from fwpy.errors import InputError, naming_file

_OWNER_ONLY, _ANYONE = 0o600, 0o666

SECONDS_TO_UNWIND = 5


def file_mode(private: bool) -> int:
    """Whatever shows or names handwriting is private: only its owner may read it."""
    return _OWNER_ONLY if private else _ANYONE


@contextmanager
def replacing(path: str | os.PathLike[str], mode: int = _ANYONE) -> Iterator[Path]:
    """Yield a new file that takes ``path``'s place once it is whole and on disk."""
    with drafting(path, mode) as draft:
        yield draft
        publish(draft, Path(path).resolve())


@contextmanager
def drafting(path: str | os.PathLike[str], mode: int) -> Iterator[Path]:
    """Yield a new hidden file beside ``path``. It is removed unless it has been published."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}{target.suffix}")
    with naming_file(path):
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: is a folder or a device; give the name of a file")
        try:
            os.close(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode))
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def publish(draft: Path, target: Path, new: bool = False) -> None:
    """Give a whole draft its name. With ``new``, a name that is taken is a FileExistsError."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    if new:
        target.touch(_OWNER_ONLY, exist_ok=False)  # of several processes, only one succeeds
    elif target.exists():
        private = not draft.stat().st_mode & ~_OWNER_ONLY & _ANYONE
        draft.chmod(target.stat().st_mode & file_mode(private))
    draft.replace(target)
    # Windows cannot open a folder, and some file systems cannot sync one.
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def unwind(number: int, _frame: object) -> NoReturn:
    """A signal's handler that ends the process as Ctrl-C does, so that drafts are removed."""

    def again(_alarm: int, frame: object) -> None:
        if threading.main_thread().is_alive():  # or else Python is already shutting down
            unwind(number, frame)

    signal.signal(number, signal.SIG_IGN)  # a second one would cut that short
    if sys.platform != "win32":  # an exception is lost if a finalizer happens to be running
        signal.signal(signal.SIGALRM, again)
        signal.alarm(SECONDS_TO_UNWIND)
    raise SystemExit(128 + number)


def path_from(folder: Path, file: str | os.PathLike[str]) -> str:
    """The way from a folder to a file. To another drive there is only the absolute one."""
    try:
        return Path(os.path.relpath(file, folder.resolve())).as_posix()
    except ValueError:
        return Path(file).absolute().as_posix()


def open_text(path: Path) -> IO[str]:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


def make_folder(path: Path) -> None:
    with naming_file(path):
        path.mkdir(parents=True, exist_ok=True)
