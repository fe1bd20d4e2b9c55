"""A query beside its best candidates."""

from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from fwpy.report.document import HANDWRITING, page_heading, picture, short_path, text
from fwpy.results import Candidate, Identification, Provenance
from fwpy.segment.page import PreparedPage
from fwpy.segment.pictures import used_ink

if TYPE_CHECKING:
    from fwpy.writers.model import WriterModel


def writer_section(
    writers: "WriterModel", query: PreparedPage, result: Identification, folder: Path | None = None
) -> str:
    """HTML for a query: the ink that was used, and each candidate's closest enrolled page.

    Paths are shortened as in ``font_section``. A report that holds the section is private.

    >>> image = "examples/questioned.png"
    >>> "hand-b" in writer_section(writers, writers.prepare(image), writers.identify(image))
    True
    """
    if result.status == "ok":
        answer = f"Written by <b>{text(result.label)}</b>."
    else:
        answer = f"<b>No answer:</b> {text(result.reason)}."
    ink = picture(used_ink(query), 1200, "the query")
    figures = "".join(_candidate(writers, *ranked) for ranked in enumerate(result.candidates, 1))
    return (
        f'{HANDWRITING}{page_heading(query.page, folder)}<p>{answer}</p><div class="sides">'
        f"<div>{ink}{_note(result.provenance)}</div><div>{figures}</div></div></section>\n"
    )


def _note(record: Provenance) -> str:
    settings = ", ".join(f"{name} {value}" for name, value in record.settings.items())
    return (
        '<p class="note">Used ink in blue; left out in red.<br>'
        f"{text(record.model)}; gallery {record.gallery} at revision {record.revision}; "
        f"{text(settings)}; "
        f"calibrated on {text(record.calibration or 'nothing')}; input {record.inputs[0]}</p>"
    )


def _candidate(writers: "WriterModel", rank: int, candidate: Candidate) -> str:
    caption = f"{rank}. <b>{text(candidate.label)}</b> &emsp; {candidate.probability:.1%}"
    if candidate.sample is None:
        return f"<p>{caption}</p>"
    ink = picture(
        Image.fromarray(writers.ink(candidate.sample.id, grey=True)), 900, "an enrolled page"
    )
    source = f"sample {candidate.sample.id}"
    if candidate.sample.source:
        source += f", {text(short_path(candidate.sample.source))}"
    caption += f' &emsp; <span class="note">{source}</span>'
    return f"<figure><figcaption>{caption}</figcaption>{ink}</figure>"
