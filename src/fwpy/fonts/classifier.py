"""The default classifier: cosines to each font's prototypes, and what the user's scans teach."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from fwpy.arrays import Descriptor, Values
from fwpy.encode.quantized import vectors_of
from fwpy.fonts.calibration import FontCalibration
from fwpy.fonts.learned import LearnedClassifier
from fwpy.fonts.prototypes import NO_STYLE, Prototypes
from fwpy.fonts.scores import LineScores
from fwpy.fonts.space import Embedded, FontSpace
from fwpy.labels import Label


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
        prototypes = prototypes if chosen.all() else prototypes[chosen]
        cosines = prototypes.cosines(lines)
        odds = self.calibration.unknown_odds(prototypes, cosines, lines)
        if self.learned is None or self.labelled is None or rows is None or not len(rows):
            logs = self.calibration.log_probabilities(prototypes, cosines, lines.amount)
        else:
            scores = self.learned.scores(vectors_of(rows), chosen, cosines)
            logs = log_softmax(prototypes.by_family(scores), 1)
            odds = np.minimum(odds, self.unknown_odds(self.labelled[chosen], lines))
        nearest = prototypes.best_of_family(cosines, logs.argmax(1))
        traits = prototypes.styles[nearest], prototypes.size_offsets[nearest]
        return LineScores(prototypes.families, lines, logs, odds, *traits)

    def unknown_odds(self, prototypes: Prototypes, lines: Embedded) -> Values:
        return self.calibration.unknown_odds(prototypes, prototypes.cosines(lines), lines)
