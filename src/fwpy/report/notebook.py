"""Results as a notebook shows them: a picture and a table, made of the reports' own pieces."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PIL import Image

from fwpy.errors import InputError
from fwpy.read.samples import Sample
from fwpy.read.subject import subject_of
from fwpy.report.document import STYLE, page_heading, picture, text
from fwpy.report.fonts import font_section
from fwpy.report.hands import hands_section
from fwpy.report.writers import verification_section, writer_section
from fwpy.results import FontAnalysis, FontIdentification, Hands, Identification, Verification
from fwpy.segment.pictures import used_ink

SIDE = 900  # pixels
MOST_PAGES = 8  # of a document, that are drawn
NO_PICTURE = '<p class="note">The image is no longer at hand. Ask again to see it.</p>'
# Nested rules apply inside our block alone, and leave the notebook's own tables as they are.
_BLOCK = (
    "<style>.fwpy {{ background: white; color: #1c1c1c; padding: .5em 1em; overflow-x: auto; "
    '{style} h2 {{ border: 0; margin: 0; padding: 0 }} }}</style><div class="fwpy">{content}</div>'
)


def result_html(result: object) -> str:
    subject = subject_of(result)
    model, samples = (subject.model(), subject.samples()) if subject else (None, [])
    if isinstance(result, FontAnalysis):
        content = _analysis(result, samples)
    elif isinstance(result, Hands):
        content = _hands(result, samples)
    elif isinstance(result, Identification):
        content = _identification(result, model, samples)
    else:
        assert isinstance(result, Verification)
        content = _verification(result, model, samples)
    return _BLOCK.format(style=STYLE, content=content)


def _analysis(result: FontAnalysis, samples: list[Sample]) -> str:
    if samples:
        return font_section(samples[0].read(), result)
    return _table(result.records()) + NO_PICTURE


def _hands(result: Hands, samples: list[Sample]) -> str:
    if not samples:
        return _table(result.records()) + NO_PICTURE
    pages = list(dict.fromkeys(line.page for line in result.lines))
    at_hand = replace(result, pages=tuple(samples))
    drawn = "".join(hands_section(at_hand, page) for page in pages[:MOST_PAGES])
    rest = f'<p class="note">Later pages are not drawn: {len(pages) - MOST_PAGES}.</p>'
    return (drawn or _table([])) + (rest if len(pages) > MOST_PAGES else "")


def _identification(result: Identification, model: Any, samples: list[Sample]) -> str:
    table = _table(result.records())
    if not samples:
        return table + NO_PICTURE
    if model is None or isinstance(result, FontIdentification):
        return _figure(samples[0], None) + table
    # A sample that has been removed since must not be shown, nor another that has taken its id.
    if {candidate.sample for candidate in result.candidates} <= {None, *model.list()}:
        return writer_section(model, model.prepare(samples[0]), result) + table
    return _figure(samples[0], model) + table


def _verification(result: Verification, model: Any, samples: list[Sample]) -> str:
    table = _table(result.records())
    if not samples:
        return table + NO_PICTURE
    # The model may have been calibrated anew since.
    with suppress(InputError):
        if model is not None:
            return table + verification_section(model, samples[0], samples[1:], result)
    asked, *known = (_figure(sample, model) for sample in samples)
    return (
        f'{table}<div class="sides"><div><p>Questioned</p>{asked}</div>'
        f"<div><p>Known</p>{''.join(known)}</div></div>"
    )


def _figure(sample: Sample, writers: Any) -> str:
    """The page or, given the writer model, the ink that it used."""
    prepared = None if writers is None else writers.prepare(sample)
    page = prepared.page if prepared else sample.read()
    image = used_ink(prepared) if prepared else Image.fromarray(page.pixels)
    return f"{page_heading(page, None)}<figure>{picture(image, SIDE, 'the page')}</figure>"


def _table(records: Sequence[Mapping[str, object]]) -> str:
    """The records, without the columns that are empty throughout."""
    if not records:
        return "<p>No text was found.</p>"
    names = [name for name in records[0] if any(row[name] is not None for row in records)]
    head = "".join(f"<th>{name}</th>" for name in names)
    rows = ("".join(f"<td>{_cell(row[name])}</td>" for name in names) for row in records)
    return f"<table><tr>{head}</tr>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}"
    return "" if value is None else text(value)
