import re
from dataclasses import replace
from html.parser import HTMLParser
from itertools import chain

import numpy as np
import pytest
from scipy import ndimage

import fwpy
from fwcore.outlines import trace_runs
from fwcore.runs import mask_runs
from fwpy.report import verification_section, writer_section
from fwpy.report.ratios import ratio_html, signed, wording
from fwpy.segment.curves import select_curves
from fwpy.writers.attribution import Pieces, attribute, shapes_of
from fwpy.writers.verification import compare, match_score

HOSTILE = '<img src=x onerror="alert(1)"> & <b>'


class Parsed(HTMLParser):
    """A section's words, and the sources of its pictures."""

    def __init__(self, section):
        super().__init__()
        self.words, self.sources = "", []
        self.feed(section)

    def handle_data(self, data):
        self.words += data

    def handle_starttag(self, tag, attributes):
        self.sources += [value for name, value in attributes if name in ("src", "href")]


@pytest.mark.parametrize(
    ("ratio", "words"),
    [
        (1.9, "no support"),
        (1 / 1.9, "no support"),
        (2.1, "weak support for one"),
        (1 / 11, "moderate support for two"),
        (101, "moderately strong support for one"),
        (9000, "strong support for one"),
        (11_000, "very strong support for one"),
        (1 / 2e6, "extremely strong support for two"),
    ],
)
def test_the_wording_follows_the_verbal_scale(ratio, words):
    assert wording(np.log10(ratio)).startswith(words)


def test_a_ratio_is_set_among_the_calibrations_pairs():
    same, different = tuple(np.linspace(0, 4, 101)), tuple(np.linspace(-3, 2, 101))
    shipped = fwpy.WriterIdentifier().calibration_
    calibration = replace(shipped, same=same, different=different, bounds=(-2.0, 3.0))
    words = Parsed(ratio_html(1.001, 1.001, 1.1, calibration)).words
    assert "one writer, about 25% had" in words
    assert "by two, about 19% had" in words
    assert "not cut off" in words
    assert "levels off" not in words
    words = Parsed(ratio_html(3.0, 5.5, 9.0, calibration)).words
    assert "was cut off at the upper bound, from +5.50" in words
    assert "alone is +9.00. The ratio levels off" in words
    assert "by two, under 1% had" in words
    assert "lower bound" in ratio_html(-2.0, -2.5, -2.5, calibration)


def test_a_shape_is_a_connected_piece_with_its_holes():
    mask = np.zeros((40, 90), bool)
    mask[2:38, 2:38] = mask[5:30, 50:80] = True
    mask[6:34, 6:34] = mask[10:14, 55:60] = mask[20:24, 65:70] = False
    mask[12:28, 12:28] = True  # a ring within a ring
    mask[18:22, 18:22] = False
    outlines = trace_runs(mask_runs(mask))[0]
    pieces, count = ndimage.label(mask)
    found = [select_curves(outlines, curves).fill(mask.shape) for curves in shapes_of(outlines)]
    assert {own.tobytes() for own in found} == {(pieces == n + 1).tobytes() for n in range(count)}


@pytest.mark.parametrize("known", [["hand-b/1.png"], ["hand-a/1.png", "hand-a/2.png"]])
def test_painting_out_the_shapes_moves_the_ratio_as_they_say(examples, known):
    writers = fwpy.WriterIdentifier()
    encoder, calibration = writers.steps.encoder, writers.calibration_
    files = [examples / "questioned.png", *(examples / "writers" / name for name in known)]
    pages = [writers.prepare(file) for file in files]
    asked, *others = (Pieces.of(encoder, page) for page in pages)
    found = attribute(asked, others, calibration)

    def without(sides):
        pixels = [page.page.pixels.copy() for page in pages]
        for shape in chain(*sides):
            mask = shape.outlines.fill(pixels[shape.sample].shape)
            pixels[shape.sample][ndimage.maximum_filter(mask, 5)] = 255
        first, *rest = map(writers.prepare, pixels)
        return match_score(calibration, compare(encoder, first, rest).measures).item()

    assert [[shape.sample > 0 for shape in side] for side in found.support] == [[0] * 6, [1] * 6]
    lowered, whole, raised = map(without, (found.support, [], found.against))
    assert lowered + 0.1 < whole < raised - 0.1
    # Reading a page afresh moves both scores alike, so the weights are held to their difference.
    stated = sum(abs(shape.weight) for shape in chain(*found.support, *found.against))
    assert 0.6 * stated < raised - lowered < 1.6 * stated


def test_a_comparison_shows_its_evidence_and_keeps_names_as_text(examples):
    writers, questioned = fwpy.WriterIdentifier(), examples / "questioned.png"
    page = replace(fwpy.read_page(examples / "writers/hand-b/1.png"), source=HOSTILE)
    known = [questioned, fwpy.Sample(page, region=(0, 0, 1500, 510))]
    result = writers.verify(questioned, known)
    shown = Parsed(verification_section(writers, questioned, known, result))
    for fact in (signed(result.log10_lr), wording(result.log10_lr), *result.provenance.inputs):
        assert fact in shown.words
    assert "Known 1: questioned.png was left out, since the writing is the same ink" in shown.words
    assert f"Known 2: {HOSTILE}Lines: 3." in shown.words
    assert "within (0, 0, 1500, 510)" in shown.words
    assert len(shown.sources) > 2 + 12
    assert all(source.startswith("data:image/") for source in shown.sources)
    with pytest.raises(fwpy.InputError, match="not those that gave this result"):
        verification_section(writers, questioned, [questioned, page], result)


def test_an_abstention_is_reported_with_its_ink(examples):
    writers, blank = fwpy.WriterIdentifier(), np.full((99, 99), 255, np.uint8)
    for known, reason in ((examples / "two-hands.png", "2 hands"), (blank, "no text")):
        result = writers.verify(examples / "questioned.png", known)
        shown = Parsed(verification_section(writers, examples / "questioned.png", known, result))
        assert re.search(f"No ratio is given.*{reason}", shown.words)
        assert len(shown.sources) == 2


def test_each_candidate_has_its_own_evidence(writers, examples):
    writers.rename("hand-b", HOSTILE)
    result = writers.identify(examples / "questioned.png", top=2)
    shown = Parsed(writer_section(writers, writers.prepare(examples / "questioned.png"), result))
    assert f"The best match is {HOSTILE}." in shown.words
    assert "written by" not in shown.words.lower()
    assert re.findall(r"gives [a-z ]+ support for (one|two)", shown.words) == ["one", "two"]
    assert all(source.startswith("data:image/") for source in shown.sources)
