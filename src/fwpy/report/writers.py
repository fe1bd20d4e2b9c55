"""The evidence for a comparison, and for each of a query's candidates."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fwpy.encode.handwriting import HandEncoder
from fwpy.errors import InputError
from fwpy.model import Images
from fwpy.read.samples import ImageLike, as_sample, as_samples
from fwpy.report.document import HANDWRITING, page_heading, page_title, short_path, text
from fwpy.report.ratios import percent, ratio_html
from fwpy.report.shapes import INK_KEY, ink_figure, shape_tables
from fwpy.results import Candidate, Identification, Provenance, Verification
from fwpy.segment.page import PreparedPage
from fwpy.writers.attribution import Attribution, Pieces, attribute
from fwpy.writers.calibration import Calibration
from fwpy.writers.verification import Abstention, Comparison, compare, match_score

if TYPE_CHECKING:
    from fwpy.writers.model import WriterModel

HOW_TO_READ = (
    '<p class="note">The number under a shape is what the score loses without that shape. The '
    "score is log<sub>10</sub> LR before it levels off or is cut off. "
    "The shapes for one writer stand with the counterparts that share "
    "most of their terms in the score. The shapes against stand by rank, and are not counterparts. "
    "The ratio rests on all the ink, and is not the probability that the writer is the same. It "
    "takes no account of disguise or forgery, and holds only for writing like the calibration's."
    "</p>"
)


def verification_section(
    writers: "WriterModel",
    questioned: ImageLike,
    known: Images,
    result: Verification,
    *,
    region: Any = None,
    folder: Path | None = None,
) -> str:
    """Write the HTML for a comparison: the ratio, the ink, the weightiest shapes and provenance.

    Parameters
    ----------
    writers : WriterIdentifier
        The model that gave the result.
    questioned : path, bytes, PIL image, array, Page or Sample
        The questioned page, as ``verify`` was given it.
    known : image or sequence of images
        The known pages, in the same order.
    result : Verification
        What it answered.
    region : box, polygon, mask or Zones, optional
        The part of the questioned page, as ``verify`` was given it.
    folder : Path, optional
        An absolute path is shown from this folder on if it lies there, or else as the file's name.

    Returns
    -------
    str
        A section for ``Report.add``. A report that holds it is private.

    Raises
    ------
    InputError
        If the images, their regions or the calibration are not those of the result.

    Examples
    --------
    >>> import fwpy
    >>> writers = fwpy.WriterIdentifier()
    >>> pages = fwpy.examples.path("questioned.png"), fwpy.examples.path("writers/hand-b/1.png")
    >>> section = fwpy.report.verification_section(writers, *pages, writers.verify(*pages))
    >>> "support for one writer" in section
    True
    """
    method = writers.calibrated_method()
    pages = list(map(method.segmenter, [as_sample(questioned, region), *as_samples(known)]))
    record = result.provenance
    calibration = writers.calibration_
    if tuple(page.digest for page in pages) != record.inputs:
        raise InputError("the images or their regions are not those that gave this result")
    if calibration.digest != record.settings.get("weights"):
        raise InputError("the calibration is not the one that gave this result")
    titles = [
        f"<b>{f'Known {place}' if place else 'Questioned'}</b>: {page_title(page.page, folder)}"
        for place, page in enumerate(pages)
    ]
    found = None
    used = list(range(len(pages)))
    if result.log10_lr is None:
        finding = f'<p class="finding"><b>No ratio is given:</b> {text(result.reason)}.</p>'
    else:
        comparison = compare(method.encoder, pages[0], pages[1:])
        used = [0, *(place + 1 for place in comparison.known)]
        found = _attribution(writers, [_pieces(writers, pages[place]) for place in used])
        finding = _finding(comparison, calibration)
        for place, reason in comparison.left_out.items():
            finding += f"<p>{titles[place + 1]} was left out, since {text(reason)}.</p>"
    shown = [pages[place] for place in used]
    figures = [ink_figure(pages[at], titles[at], sample, found) for sample, at in enumerate(used)]
    shapes = shape_tables(found, shown) + HOW_TO_READ if found else ""
    names = ["Questioned", *(f"Known {place}" for place in range(1, len(pages)))]
    return (
        f"{HANDWRITING}{page_heading(pages[0].page, folder)}{finding}"
        f'<h3>The ink</h3>{INK_KEY}<div class="inks">{"".join(figures)}</div>{shapes}'
        f"{_provenance(record, names)}</section>\n"
    )


def writer_section(
    writers: "WriterModel", query: PreparedPage, result: Identification, folder: Path | None = None
) -> str:
    """Write the HTML for a query: its best match, and the evidence for and against each candidate.

    Each candidate's closest enrolled page is compared with the query, as ``verify`` would do it.

    Parameters
    ----------
    writers : WriterIdentifier
        The model that gave the result.
    query : PreparedPage
        The page, from ``writers.prepare``.
    result : Identification
        What ``identify`` answered.
    folder : Path, optional
        An absolute path is shown from this folder on if it lies there, or else as the file's name.

    Returns
    -------
    str
        A section for ``Report.add``. A report that holds it is private.

    Raises
    ------
    InputError
        If a candidate's sample is no longer enrolled.

    Examples
    --------
    >>> import fwpy
    >>> writers, image = fwpy.examples.writers(), fwpy.examples.path("questioned.png")
    >>> result = writers.identify(image, top=1)
    >>> "best match is" in fwpy.report.writer_section(writers, writers.prepare(image), result)
    True
    """
    if result.status == "ok":
        answer = f"The best match is <b>{text(result.label)}</b>."
    else:
        answer = f"<b>No match is given:</b> {text(result.reason)}."
    if result.status in ("ok", "unknown"):
        pieces = _pieces(writers, query)
        ranked = enumerate(result.candidates, 1)
        body = "".join(_candidate(writers, query, pieces, *candidate) for candidate in ranked)
        body = f"{_ranking(result.candidates)}{INK_KEY}{body}{HOW_TO_READ}"
    else:
        body = f'<div class="inks">{ink_figure(query, "<b>Questioned</b>", 0, None)}</div>'
    return (
        f'{HANDWRITING}{page_heading(query.page, folder)}<p class="finding">{answer}</p>{body}'
        f"{_provenance(result.provenance, ['Questioned'])}</section>\n"
    )


def _finding(comparison: Comparison, calibration: Calibration) -> str:
    measures = comparison.measures
    ratio = calibration.log10_lr(measures).item()
    uncut = calibration.log_odds(measures).item() / math.log(10)
    return ratio_html(ratio, uncut, match_score(calibration, measures).item(), calibration)


def _pieces(writers: "WriterModel", page: PreparedPage) -> Pieces | None:
    """A user's own encoder need not add up over shapes."""
    encoder = writers.calibrated_method().encoder
    return Pieces.of(encoder, page) if isinstance(encoder, HandEncoder) else None


def _attribution(writers: "WriterModel", pieces: Sequence[Pieces | None]) -> Attribution | None:
    found = [own for own in pieces if own]
    return attribute(found[0], found[1:], writers.calibration_) if found else None


def _ranking(candidates: Sequence[Candidate]) -> str:
    rows = "".join(
        f"<tr><td>{rank}</td><td>{text(candidate.label)}</td>"
        f"<td>{percent(candidate.probability)}</td><td>{_source(candidate)}</td></tr>"
        for rank, candidate in enumerate(candidates, 1)
    )
    return (
        '<table class="facts"><tr><th>Rank</th><th>Candidate</th><th>Probability</th>'
        f"<th>Closest enrolled page</th></tr>{rows}</table>"
        '<p class="note">The probabilities weigh all the enrolled writers, and assume that the '
        "writer is as likely to be enrolled as not. Each ratio below weighs one enrolled page "
        "against the questioned one, and nothing else.</p>"
    )


def _source(candidate: Candidate) -> str:
    if candidate.sample is None:
        return ""
    source = candidate.sample.source
    return f"sample {candidate.sample.id}" + (f", {text(short_path(source))}" if source else "")


def _candidate(
    writers: "WriterModel",
    query: PreparedPage,
    pieces: Pieces | None,
    rank: int,
    candidate: Candidate,
) -> str:
    if candidate.sample is None:
        return ""
    if candidate.sample not in writers.list():
        raise InputError(f"there is no sample {candidate.sample.id}")
    enrolled = writers.gallery.ink(candidate.sample.id).prepared()
    found = None
    try:
        comparison = compare(writers.calibrated_method().encoder, query, [enrolled])
    except Abstention as reason:
        finding = f"<p><b>No ratio is given:</b> {text(reason)}.</p>"
    else:
        found = _attribution(writers, [pieces, _pieces(writers, enrolled)])
        finding = _finding(comparison, writers.calibration_)
    inks = ink_figure(query, "<b>Questioned</b>", 0, found)
    inks += ink_figure(enrolled, f"<b>Enrolled</b>: {_source(candidate)}", 1, found)
    shapes = shape_tables(found, [query, enrolled], "Enrolled") if found else ""
    return (
        f'<div class="candidate"><h3>Candidate {rank}: {text(candidate.label)}</h3>{finding}'
        f'<div class="inks">{inks}</div>{shapes}</div>'
    )


def _provenance(record: Provenance, names: Sequence[str]) -> str:
    facts = {
        "Program": record.model,
        "Settings": ", ".join(f"{name} {value}" for name, value in record.settings.items()),
        "Calibration": record.calibration or "none",
    }
    if record.gallery:
        facts["Gallery"] = f"{record.gallery}, at revision {record.revision}"
    facts |= {f"{name}, SHA-256": digest for name, digest in zip(names, record.inputs, strict=True)}
    rows = "".join(f"<tr><th>{name}</th><td>{text(fact)}</td></tr>" for name, fact in facts.items())
    return (
        f'<div class="whole"><h3>Provenance</h3><table class="facts note">{rows}</table>'
        '<p class="note">A hash is of the page\'s pixels and its region, not of its file.</p></div>'
    )
