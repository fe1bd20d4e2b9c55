"""The HTML page around a report's sections."""

import base64
import html
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import IO

from PIL import Image

from fwpy.read.pages import Page
from fwpy.segment.pictures import reduced
from fwpy.write.files import file_mode, replacing
from fwpy.write.overwriting import begins_with, check_ours, check_output

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c1c1c;
       max-width: 1400px; margin: 2em auto; padding: 0 1em }
h2 { font-size: 1.1em; border-top: 1px solid #ccc; padding-top: 1em; overflow-wrap: anywhere }
img { max-width: 100%; border: 1px solid #ddd; vertical-align: middle }
.fonts { display: flex; flex-wrap: wrap; gap: 1.2em; align-items: flex-start }
.fonts > div { flex: 1 1 380px }
.fonts > table { flex: 1 1 auto; width: auto }
.fonts td img { width: 260px; max-width: none; object-fit: contain; object-position: right }
.sides { display: grid; grid-template-columns: repeat(auto-fit, minmax(380px, 1fr));
         gap: 1.5em; align-items: start }
table { border-collapse: collapse; width: 100% }
td, th { white-space: nowrap; text-align: start;
         padding: .3em .5em; border-bottom: 1px solid #e4e4e4 }
td img { max-height: 2.2em; border: 0; float: right }
figure { margin: 0 0 1.2em }
figure img { max-height: 20em }
.key { display: inline-block; width: .9em; height: .9em;
       margin-inline-end: .4em; border-radius: 2px }
.doubtful { background: #fff4dc }
.note { color: #666; font-size: .88em; overflow-wrap: anywhere }
.handwriting { max-width: 62em; overflow-wrap: anywhere }
.handwriting h3 { font-size: 1.05em; margin: 1.4em 0 .4em }
.handwriting h4 { margin: .8em 0 .2em }
.handwriting svg { width: 100%; max-width: 48em }
.finding { font-size: 1.1em }
.candidate { border-top: 1px solid #e4e4e4; margin-top: 1.2em }
.inks { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 0 1.2em }
.inks img { max-height: 32em; box-sizing: border-box }
.page img { max-height: 60em }
.facts td { white-space: normal }
.shapes { width: auto; font-size: .88em }
.shapes td, .shapes th { text-align: center; padding: .15em .2em; border: 0 }
.shapes td img { float: none; width: 10.3em; max-height: none; border: 1px solid #ddd }
@page { margin: 14mm }
@media print {
  body { font-size: 9.5pt; margin: 0; padding: 0; print-color-adjust: exact }
  h1, h2, h3, h4, h3 + .note { break-after: avoid }
  figure, tr, .whole { break-inside: avoid }
  .handwriting + .handwriting, .candidate + .candidate { break-before: page }
  .handwriting svg { max-width: 38em }
  .inks img { max-height: 32em }
  .shapes td img { width: 8.6em }
}
"""
_HEAD = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width"><title>{title}</title>
<style>{style}</style></head><body><h1>{title}</h1>
"""
_START = _HEAD.partition('<meta name="viewport"')[0].format(policy=_POLICY)
HANDWRITING = '<section class="handwriting">'  # opens a section that makes its report private


class Report:
    """An open report, from ``open_report``.

    Sections are written as they come, so a long report takes no more memory than a short one.

    Parameters
    ----------
    file : text file
        The draft that the sections are written to.

    Examples
    --------
    >>> import fwpy
    >>> with fwpy.report.open_report(fwpy.examples.scratch("notes.html"), "Notes") as report:
    ...     report.add("<p>Box 12</p>")
    """

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def add(self, section: str) -> None:
        """Append a section.

        Parameters
        ----------
        section : str
            The result of one of the ``..._section`` functions, or any HTML. It is not escaped.
        """
        if HANDWRITING in section:
            Path(self._file.name).chmod(file_mode(private=True))
        self._file.write(section)


@contextmanager
def open_report(
    path: str | os.PathLike[str], title: str, *, private: bool = False
) -> Iterator[Report]:
    """Write one HTML file that needs no other. It replaces no file but an earlier report.

    Parameters
    ----------
    path : str or path
        Where to write it. The file appears only when it is whole.
    title : str
        Its heading, as plain text.
    private : bool, default False
        Let only its owner read it. A section that shows handwriting does so too.

    Yields
    ------
    Report
        The open report, to which sections are added.

    Raises
    ------
    InputError
        If the path holds some other file.

    Examples
    --------
    >>> import fwpy
    >>> found = fwpy.WriterIdentifier().find_hands(fwpy.examples.path("two-hands.png"))
    >>> with fwpy.report.open_report(fwpy.examples.scratch("hands.html"), "Hands") as report:
    ...     report.add(fwpy.report.hands_section(found))
    """
    check_report(path)
    with (
        replacing(path, file_mode(private)) as draft,
        draft.open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.write(_HEAD.format(title=html.escape(title), policy=_POLICY, style=STYLE))
        yield Report(file)
        file.write("</body></html>\n")


def check_report(
    path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str] | None] = ()
) -> None:
    check_output(path, inputs)
    check_ours(path, "a report of fwpy's", begins_with(_START))


def short_path(path: str, folder: Path | None = None) -> str:
    """A path that says nothing of the machine: from the folder that holds it, or else its name."""
    written = PureWindowsPath(path)  # it reads either system's paths, and a gallery may hold both
    if not written.anchor and ".." not in written.parts:
        return path
    whole = Path(os.path.abspath(path))  # noqa: PTH100 - Path.resolve would follow links
    return (
        whole.relative_to(folder).as_posix() if folder and folder in whole.parents else written.name
    )


def page_heading(page: Page, folder: Path | None) -> str:
    return f"<h2>{page_title(page, folder)}</h2>"


def page_title(page: Page, folder: Path | None) -> str:
    return text(replace(page, source=page.source and short_path(page.source, folder)).name)


def text(value: object) -> str:
    """A user's text, escaped and in its own direction."""
    return f'<bdi dir="auto">{html.escape(str(value))}</bdi>'


def picture(image: Image.Image, side: int, description: str) -> str:
    file = io.BytesIO()
    reduced(image, side).save(file, "JPEG", quality=80)
    encoded = base64.b64encode(file.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/jpeg;base64,{encoded}">'
