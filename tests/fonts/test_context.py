"""Each way in which the rest of a page changes a line's answer, on evidence that is set by hand."""

import numpy as np
import pytest

from fwpy.fonts.context import line_fonts
from fwpy.fonts.scores import LineScores
from fwpy.fonts.space import FULL_AMOUNT, Embedded

EM = 50
TOUCHING, FAR_APART = 70, 400  # pixels from one line to the next
KNOWN, JUST_REFUSED = -6.0, 0.5  # log odds of an untaught font; a line is refused from 0


def answers(chances_of_a, pitch, unknown=KNOWN, amount=FULL_AMOUNT, boldness=0.0):
    """The answers for a column of lines whose own evidence is given, between fonts A and B."""
    count = len(chances_of_a)

    def each(value):
        return np.broadcast_to(value, count).astype(np.float32)

    size = each(np.log(EM))
    lines = Embedded(
        np.ones((count, 3), np.float32), each(boldness), each(0), size, size, each(amount)
    )
    chances = np.column_stack([chances_of_a, 1 - np.array(chances_of_a)])
    styles, offsets = np.full((count, 2), -1), np.zeros((count, 2))
    scores = LineScores(["A", "B"], lines, np.log(chances), each(unknown) * 1.0, 0, styles, offsets)
    boxes = [(0, pitch * row, 900, pitch * row + EM) for row in range(count)]
    return line_fonts(scores, boxes, None)


def families(*arguments, **options):
    return "".join(line.family or "-" for line in answers(*arguments, **options))


def test_a_doubtful_line_follows_its_paragraph():
    two_paragraphs = [0.99, 0.99, 0.2, 0.99, 0.99, *[0.01] * 4]
    assert families(two_paragraphs, FAR_APART) == "AABAABBBB"
    assert families(two_paragraphs, TOUCHING) == "AAAAABBBB"


def test_strong_evidence_overrules_the_paragraph():
    assert families([0.99, 0.99, 1e-7, 0.99, 0.99], TOUCHING) == "AABAA"


def test_the_pages_font_is_likelier_for_a_doubtful_line():
    assert families([0.3], FAR_APART) == "B"
    assert families([0.99] * 5 + [0.3], FAR_APART) == "AAAAAA"


def test_the_pages_font_needs_less_evidence_on_a_poor_scan():
    assert families([0.99], FAR_APART, [JUST_REFUSED]) == "-"
    assert families([0.99] * 6, FAR_APART, [-1] * 5 + [JUST_REFUSED]) == "AAAAAA"


def test_a_stub_in_a_font_of_its_own_needs_more_evidence():
    assert families([1e-6], FAR_APART, -1, 200) == "B"
    assert families([0.99] * 5 + [1e-6], FAR_APART, -1, [FULL_AMOUNT] * 5 + [200]) == "AAAAA-"


def test_a_short_line_among_refused_ones_needs_more_evidence():
    assert families([0.99], FAR_APART, -1, 600) == "A"
    assert families([0.99] * 6, FAR_APART, [5] * 5 + [-1], [FULL_AMOUNT] * 5 + [600]) == "------"


def test_neighbours_in_a_paragraph_vouch_for_a_line():
    unknown = [KNOWN, KNOWN, 3, KNOWN, KNOWN]
    assert families([0.99] * 5, FAR_APART, unknown) == "AA-AA"
    assert families([0.99] * 5, TOUCHING, unknown) == "AAAAA"


@pytest.mark.parametrize(("count", "expected"), [(3, [True] * 3), (9, [False] * 8 + [True])])
def test_bold_is_judged_beside_the_body_of_a_long_page(count, expected):
    found = answers([0.99] * count, FAR_APART, boldness=[0.6] * (count - 1) + [1.1])
    assert [line.bold for line in found] == expected
