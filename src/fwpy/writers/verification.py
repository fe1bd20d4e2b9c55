"""A questioned sample against known ones, of which only independent ink counts."""

from collections.abc import Sequence

import numpy as np

from fwpy.arrays import Values
from fwpy.method import Encoder
from fwpy.read.samples import name_unused
from fwpy.results import Status
from fwpy.segment.page import PreparedPage
from fwpy.writers.copies import Strokes, share_ink, without_copies
from fwpy.writers.default import shortcoming
from fwpy.writers.evidence import HandVectors, pair_measures
from fwpy.writers.mixtures import shipped_divider

SAME_INK = "the writing is the same ink as the questioned sample's, which is no evidence"


class Abstention(Exception):
    """The samples allow no comparison. The message says why."""

    def __init__(self, reason: str, status: Status = "too-little-text") -> None:
        super().__init__(reason)
        self.status = status


def compare(encoder: Encoder, questioned: PreparedPage, known: Sequence[PreparedPage]) -> Values:
    """The measures of the pair that the questioned sample makes with all the known ones."""
    if problem := shortcoming(questioned):
        raise Abstention(f"in the questioned sample, {problem}")
    if mixture := shipped_divider().mixture(questioned):
        raise Abstention(f"in the questioned sample, {mixture}", "mixed")
    asked, usable, problems = Strokes.of(questioned), [], []
    for page in known:
        if not (problem := shortcoming(page)):
            strokes = Strokes.of(page)
            if page.digest != questioned.digest and not share_ink(asked, strokes):
                usable.append((page, strokes))
                continue
        problems.append((page, problem or SAME_INK))
    if not usable:
        reasons = [problem for _, problem in problems]
        raise Abstention(f"in the known sample, {SAME_INK if SAME_INK in reasons else reasons[0]}")
    for page, _ in usable:
        if mixture := shipped_divider().mixture(page):
            raise Abstention(f"in known sample {known.index(page) + 1}, {mixture}", "mixed")
    for page, problem in problems:
        name_unused([page.page.name], problem)
    hands = HandVectors.of([encoder.encode(page) for page, _ in usable])
    kept = np.array(without_copies([strokes for _, strokes in usable], hands.vectors))
    pooled = hands[kept].pooled(np.zeros(len(kept), np.intp))
    return pair_measures(HandVectors.of([encoder.encode(questioned)]), pooled)
