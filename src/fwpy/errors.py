"""The errors that fwpy raises. Each is also the built-in that fits."""

from collections.abc import Iterator
from contextlib import contextmanager


class FwpyError(Exception):
    """The base of every error that bad input causes."""


class InputError(FwpyError, ValueError):
    """An argument, a label, a manifest or a layout file cannot be used."""


class NoInkError(InputError):
    """An image holds nothing to describe."""


class FileError(FwpyError, OSError):
    """A file cannot be opened or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file does not exist."""


class ImageError(FileError, InputError):
    """An image is empty, damaged, encrypted, too large or of an unknown format."""


class StoreError(FileError, InputError):
    """A gallery or model file is damaged, too new, of the other kind or not writable."""


class OutOfMemoryError(FwpyError, MemoryError):
    """One page of a batch needed more memory than there was."""


class MissingExtraError(FwpyError, ImportError):
    """A feature needs an optional dependency."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import into an error that says what to install."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(
            f'{purpose} needs {error.name}: pip install "fwpy[{extra}]"'
        ) from error


@contextmanager
def naming_file(name: object) -> Iterator[None]:
    """Turn the system's errors into ours, in one line that names the file."""
    try:
        yield
    except (FwpyError, BrokenPipeError):  # a broken pipe is standard output's, not the file's
        raise
    except FileNotFoundError:
        raise MissingFileError(f"{name}: no such file or folder") from None
    except OSError as error:
        raise FileError(f"{name}: {error.strerror or error}") from error
