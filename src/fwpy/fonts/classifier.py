"""The default classifier: cosines to each font's prototypes, and what the user's scans teach."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from fwpy.arrays import Descriptor, Flags, Rows, Values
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
    either is known, so unlabelled lines never cause a refusal. ``others`` are fonts that it never
    names. An untaught font shows by leaning towards other fonts, and a model of one font has none.
    """

    space: FontSpace
    calibration: FontCalibration
    prototypes: Prototypes
    learned: LearnedClassifier | None = None
    labelled: Prototypes | None = None
    others: Prototypes | None = None

    def __post_init__(self) -> None:
        self.families = self.prototypes.families
        scanned = self.prototypes.labels[self.prototypes.styles == NO_STYLE]
        self.from_scans: Collection[Label] = set(scanned)
        self.population = None if self.learned else self.calibration.population
        taught = (own for own in (self.prototypes, self.labelled) if own is not None)
        self._among_others = [own + self.others for own in taught] if self.others else []

    def score(self, rows: Descriptor, among: Collection[Label]) -> LineScores:
        return self.score_lines(self.space.embed(rows), among, rows)

    def score_lines(
        self, lines: Embedded, among: Collection[Label], rows: Descriptor | None = None
    ) -> LineScores:
        """Only a learned classifier needs the lines' ``rows``."""
        prototypes = self.prototypes
        chosen = np.array([family in among for family in self.families])[prototypes.family_of]
        cosines = prototypes.cosines(lines)
        misfits = self._misfits(lines, cosines, chosen)
        if not chosen.all():
            prototypes = prototypes[chosen]
            cosines = cosines[:, chosen]
        odds = self.calibration.unknown_odds(misfits, lines)
        if self.learned is None or rows is None or not len(rows):
            logs = self.calibration.log_probabilities(prototypes, cosines, lines)
        else:
            scores = self.learned.scores(vectors_of(rows), chosen, cosines)
            logs = log_softmax(prototypes.by_family(scores), 1)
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
            *prototypes.nearest_weights(in_family),
        )

    def unknown_odds(self, prototypes: Prototypes, lines: Embedded) -> Values:
        misfits = measure_misfits(prototypes, lines, prototypes.cosines(lines))
        return self.calibration.unknown_odds(misfits, lines)

    def _misfits(self, lines: Embedded, cosines: Rows, chosen: Flags) -> Values:
        if self.others is None:
            return measure_misfits(self.prototypes, lines, cosines, chosen)
        chosen = np.pad(chosen, (0, len(self.others.labels)))
        found = [
            measure_misfits(own, lines, own.cosines(lines), chosen) for own in self._among_others
        ]
        best = np.argmin([self.calibration.unknown_odds(own, lines) for own in found], 0)
        return np.asarray(np.array(found)[best, np.arange(len(lines))])
