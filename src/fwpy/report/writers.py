"""A query beside its best candidates."""

from PIL import Image

from fwpy.page.pictures import used_ink
from fwpy.page.prepare import PreparedPage
from fwpy.report.document import picture, text
from fwpy.results import Candidate, Identification
from fwpy.writers.identifier import WriterIdentifier


def writer_section(writers: WriterIdentifier, query: PreparedPage, result: Identification) -> str:
    """HTML for a query: the ink that was used, and each candidate's closest enrolled page.

    >>> image = "examples/questioned.png"
    >>> "hand-b" in writer_section(writers, writers.prepare(image), writers.identify(image))
    True
    """
    record = result.provenance
    answer = (
        f"Written by <b>{text(result.label)}</b>."
        if result.status == "ok"
        else f"<b>No answer:</b> {text(result.reason)}."
    )
    return (
        f'<h2>{text(query.page.name)}</h2><p>{answer}</p><div class="sides">'
        f'<div>{picture(used_ink(query), 1200, "the query")}<p class="note">Used ink in blue; left out in red.<br>'
        f"{text(record.model)}; gallery revision {record.revision}; calibrated on {text(record.calibration or 'nothing')}; "
        f"input {record.inputs[0]}</p></div>"
        f"<div>{''.join(_candidate(writers, rank, c) for rank, c in enumerate(result.candidates, 1))}</div></div>\n"
    )


def _candidate(writers: WriterIdentifier, rank: int, candidate: Candidate) -> str:
    caption = f"{rank}. <b>{text(candidate.label)}</b> &emsp; {candidate.probability:.1%}"
    if candidate.sample is None:
        return f"<p>{caption}</p>"
    ink = Image.fromarray(writers.ink(candidate.sample.id))
    source = text(candidate.sample.source or f"sample {candidate.sample.id}")
    return f'<figure><figcaption>{caption} &emsp; <span class="note">{source}</span></figcaption>{picture(ink, 900, "an enrolled page")}</figure>'
