"""A questioned sample against known ones, of which only independent ink by one hand counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Descriptor, Values
from fwpy.method import Encoder
from fwpy.results import Status
from fwpy.segment.page import PreparedPage
from fwpy.writers.calibration import Calibration, Odds
from fwpy.writers.copies import Strokes, share_ink, without_copies
from fwpy.writers.default import shortcoming
from fwpy.writers.evidence import HandVectors, pair_measures
from fwpy.writers.mixtures import shipped_divider

SAME_INK = "the writing is the same ink as the questioned sample's, which is no evidence"
COPY = "the writing is the same ink as another known sample's, which counts once"


class Abstention(Exception):
    """The samples allow no comparison. The message says why."""

    def __init__(self, reason: str, status: Status = "too-little-text") -> None:
        super().__init__(reason)
        self.status = status


@dataclass(frozen=True, eq=False)
class Comparison:
    """The descriptors that are compared. Known samples go by their places among those given."""

    questioned: Descriptor
    known: dict[int, Descriptor]
    left_out: dict[int, str]  # with the reason

    @property
    def measures(self) -> Values:
        """Of the pair that the questioned sample makes with all the known ones."""
        return pair_measures(HandVectors.of([self.questioned]), as_one([*self.known.values()]))


def match_score(calibration: Calibration, measures: Values) -> Values:
    """What log₁₀ LR would be if it never levelled off, so that it still tells shapes apart."""
    weights = np.array(calibration.verification)
    return Odds.of(measures[..., 0], calibration.terms(measures), weights).plain / math.log(10)


def compare(
    encoder: Encoder, questioned: PreparedPage, known: Sequence[PreparedPage]
) -> Comparison:
    if problem := shortcoming(questioned):
        raise Abstention(f"in the questioned sample, {problem}")
    if mixture := shipped_divider().mixture(questioned):
        raise Abstention(f"in the questioned sample, {mixture}", "mixed")
    asked = Strokes.of(questioned)
    usable = {}
    problems = {}
    for place, page in enumerate(known):
        if not (problem := shortcoming(page)):
            strokes = Strokes.of(page)
            if page.digest != questioned.digest and not share_ink(asked, strokes):
                usable[place] = strokes
                continue
        problems[place] = problem or SAME_INK
    if not usable:
        reason = SAME_INK if SAME_INK in problems.values() else problems[0]
        raise Abstention(f"in the known sample, {reason}")
    for place in usable:
        if mixture := shipped_divider().mixture(known[place]):
            raise Abstention(f"in known sample {place + 1}, {mixture}", "mixed")
    described = [(place, encoder.encode(known[place])) for place in usable]
    vectors = HandVectors.of([rows for _, rows in described]).vectors
    kept = dict(described[index] for index in without_copies([*usable.values()], vectors))
    copies = {place: COPY for place in usable if place not in kept}
    return Comparison(encoder.encode(questioned), kept, problems | copies)


def as_one(descriptors: Sequence[Descriptor]) -> HandVectors:
    """One writer's samples, pooled."""
    return HandVectors.of(descriptors).pooled(np.zeros(len(descriptors), np.intp))
