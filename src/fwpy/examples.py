"""Small inputs to try the library on. The reference's examples use them.

The pictures were drawn by ``fwpy.synth``, and the handwriting among them is an imitation.
``python -m fwpy.examples`` copies them to a new folder ``examples``, where the guides expect them.
"""

import atexit
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fwpy.errors import MissingFileError

if TYPE_CHECKING:
    from fwpy.writers.identifier import WriterIdentifier

__all__ = ["font_file", "path", "pdf_file", "scratch", "writers"]

# A wheel carries the files inside the package, and a checkout keeps them at its top.
_PACKAGED = Path(__file__).with_name("example-files")
_FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "examples"


def path(name: str = "") -> str:
    """Find an example file or folder.

    Parameters
    ----------
    name : str
        ``"page.png"`` is a printed page and ``"page.hocr"`` is its layout. ``"writers"`` holds two
        pages by each of three writers, such as ``"writers/hand-a/1.png"``, and
        ``"questioned.png"`` is a third page by hand-b. ``"two-hands.png"`` is a page by hand-b and
        hand-c. ``"fonts"`` holds six lines in each of Homa, Nazanin and Zar, such as
        ``"fonts/Zar/1.png"``.

    Returns
    -------
    str
        The full path. Without a name, that of the folder that holds them all.

    Raises
    ------
    FileError
        If no example has that name.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.read_page(fwpy.examples.path("page.png")).dpi
    300.0
    """
    found = _FOLDER / name
    if not found.exists():
        names = ", ".join(sorted(file.name for file in _FOLDER.iterdir()))
        raise MissingFileError(f"{name}: no such example; there are {names}")
    return str(found)


def writers() -> "WriterIdentifier":
    """Make a gallery of the three example writers.

    Returns
    -------
    WriterIdentifier
        A new model in memory, with two pages each by hand-a, hand-b and hand-c.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.examples.writers().classes_.tolist()
    ['hand-a', 'hand-b', 'hand-c']
    """
    from fwpy.read.dataset import read_dataset
    from fwpy.writers.identifier import WriterIdentifier

    return WriterIdentifier().fit(read_dataset(path("writers")))


def font_file() -> str:
    """Find a font file that covers Persian.

    Returns
    -------
    str
        The path of DejaVu Sans, which comes with matplotlib. fwpy ships no font.

    Raises
    ------
    MissingExtraError
        Without the ``plot`` and ``synth`` extras.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.synth.load_faces(fwpy.examples.font_file())[0].family
    'DejaVu Sans'
    """
    from fwpy.synth.faces import plain_font

    return str(plain_font())


def pdf_file() -> str:
    """Write a born-digital PDF of three lines, with DejaVu Sans embedded.

    Returns
    -------
    str
        The path of a temporary ``thesis.pdf``.

    Raises
    ------
    MissingExtraError
        Without the ``pdf``, ``plot`` and ``synth`` extras.

    Examples
    --------
    >>> import fwpy
    >>> len(list(fwpy.read_pages(fwpy.examples.pdf_file())))
    1
    """
    from fwpy.synth.typeset import Block, prose, write_pdf

    block = Block(Path(font_file()), "ABCDEF+DejaVuSans", prose(3))
    return str(write_pdf(Path(scratch("thesis.pdf")), [block]))


def scratch(name: str) -> str:
    """Choose a path for an example's output, so that it overwrites no file of yours.

    Parameters
    ----------
    name : str
        The file's name.

    Returns
    -------
    str
        A path in a new, empty folder, which is removed when Python exits.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.examples.writers().save(fwpy.examples.scratch("gallery.db"))
    """
    return str(Path(tempfile.mkdtemp(dir=_scratch_root()), name))


@cache
def _scratch_root() -> str:
    root = tempfile.mkdtemp(prefix="fwpy-examples-")
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


if __name__ == "__main__":
    if Path("examples").exists():
        sys.exit("examples: already exists, and was left as it is")
    shutil.copytree(_FOLDER, "examples")
