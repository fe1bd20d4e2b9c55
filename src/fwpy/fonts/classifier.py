"""The default classifier: cosines to each font's prototypes, and what the user's scans teach."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Descriptor, Values
from fwpy.encode.quantized import vectors_of
from fwpy.fonts.calibration import FontCalibration, measure_misfits
from fwpy.fonts.learned import LearnedClassifier
from fwpy.fonts.prototypes import NO_STYLE, Prototypes
from fwpy.fonts.scores import LineScores
from fwpy.fonts.space import Embedded, FontSpace
from fwpy.labels import Label
from fwpy.probabilities import log_softmax


@dataclass(eq=False)
class PrototypeClassifier:
    """The prototypes name the font, unless there is a ``learned`` classifier to do so.

    ``labelled`` are the same prototypes before unlabelled lines joined them. A line that is near
    either is known, so unlabelled lines never cause a refusal.
    """

    space: FontSpace
    calibration: FontCalibration
    prototypes: Prototypes
    learned: LearnedClassifier | None = None
    labelled: Prototypes | None = None

    def __post_init__(self) -> None:
        self.families = self.prototypes.families
        scanned = self.prototypes.labels[self.prototypes.styles == NO_STYLE]
        self.from_scans: Collection[Label] = set(scanned)
        self.population = None if self.learned else self.calibration.population

    def score(self, rows: Descriptor, among: Collection[Label]) -> LineScores:
        return self.score_lines(self.space.embed(rows), among, rows)

    def score_lines(
        self, lines: Embedded, among: Collection[Label], rows: Descriptor | None = None
    ) -> LineScores:
        """Only a learned classifier needs the lines' ``rows``."""
        prototypes = self.prototypes
        chosen = np.array([family in among for family in self.families])[prototypes.family_of]
        cosines = prototypes.cosines(lines)
        misfits = measure_misfits(prototypes, cosines, chosen)
        if not chosen.all():
            prototypes = prototypes[chosen]
            cosines = cosines[:, chosen]
        odds = self.calibration.unknown_odds(misfits, lines)
        if self.learned is None or self.labelled is None or rows is None or not len(rows):
            logs = self.calibration.log_probabilities(prototypes, cosines, lines)
        else:
            scores = self.learned.scores(vectors_of(rows), chosen, cosines)
            logs = log_softmax(prototypes.by_family(scores), 1)
            others = measure_misfits(self.labelled, self.labelled.cosines(lines), chosen)
            lower = self.calibration.unknown_odds(others, lines) < odds
            misfits[lower] = others[lower]
            odds = self.calibration.unknown_odds(misfits, lines)
        in_family = prototypes.in_family(cosines, logs.argmax(1))
        nearest = in_family.argmax(1)
        return LineScores(
            prototypes.families,
            lines,
            logs,
            odds,
            misfits,
            prototypes.styles[nearest],
            prototypes.size_offsets[nearest],
            prototypes.nearest_strokes(in_family),
        )

    def unknown_odds(self, prototypes: Prototypes, lines: Embedded) -> Values:
        misfits = measure_misfits(prototypes, prototypes.cosines(lines))
        return self.calibration.unknown_odds(misfits, lines)
