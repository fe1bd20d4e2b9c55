"""How the cosines between lines and prototypes become probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Flags, Rows, Values
from fwpy.fonts.prototypes import USUAL_LOOSENESS, Prototypes
from fwpy.fonts.space import FULL_AMOUNT, Embedded
from fwpy.probabilities import log_softmax

SHARP_EM = 50.0  # pixels; smaller type strays further from its font
MISFITS = "distance", "pull", "looseness", "shortfall", "prior"
PRIOR = MISFITS.index("prior")


@dataclass(frozen=True, eq=False)
class FontCalibration:
    sharpness: Values  # weighs the log of the inverse temperature
    doubt: Values  # weighs the log odds of a font that was not taught
    refusal: float  # a line is refused when those odds pass this
    population: str

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "FontCalibration":
        refusal = arrays["refusal"].item()
        population = arrays["population"].item()
        return cls(arrays["sharpness"], arrays["doubt"], refusal, population)

    def log_probabilities(self, prototypes: Prototypes, cosines: Rows, lines: Embedded) -> Values:
        """Of each family, given that it is one of them."""
        # Tiny type is near its prototype, but also near every other font's.
        tiny = (coarseness(lines) - 1.2).clip(0)
        terms = np.column_stack(
            [np.ones(len(cosines)), _log_amounts(lines.amount), _log_distance(cosines), tiny]
        )
        scores = np.exp(terms @ self.sharpness)[:, None] * cosines + prototypes.log_priors
        return np.asarray(log_softmax(prototypes.by_family(scores), 1))

    def unknown_odds(self, misfits: Values, lines: Embedded) -> Values:
        """The log odds of a font that was not taught, which are lower beside a common font."""
        return np.asarray(doubt_terms(misfits, lines) @ self.doubt - misfits[:, PRIOR])


def measure_misfits(
    prototypes: Prototypes, lines: Embedded, cosines: Rows, chosen: Flags | None = None
) -> Values:
    """How ill each line fits the nearest chosen prototype, and what to expect of that one."""
    allowed = cosines if chosen is None else np.where(chosen, cosines, np.float32(-1))
    nearest = allowed.argmax(1)
    along = allowed.max(1) * np.linalg.norm(lines.points, axis=1)
    measures = (
        _log_distance(allowed),
        4 * prototypes.pulls(cosines, nearest),
        # However loose a font is, it does not reach to what looks like no type at all.
        np.log(np.minimum(prototypes.looseness[nearest], 3 * USUAL_LOOSENESS)),
        # The space stresses what marks out the taught fonts, so any other lies nearer its centre.
        4 * (1 - along / prototypes.lengths[nearest].clip(1e-6)).clip(-0.5, 1),
        prototypes.family_log_priors[prototypes.family_of[nearest]],
    )
    return np.column_stack(measures).astype(float)


def doubt_terms(misfits: Values, lines: Embedded) -> Values:
    measures = np.column_stack([np.ones(len(lines)), misfits[:, :PRIOR]])
    amount = _log_amounts(lines.amount)[:, None]
    return np.hstack([measures, amount * measures, coarseness(lines)[:, None] * measures])


def coarseness(lines: Embedded) -> Rows:
    return np.asarray(np.clip(np.log(SHARP_EM) - lines.log_size, 0, 2))


def _log_distance(cosines: Rows) -> Rows:
    return np.asarray(np.log(1.001 - cosines.max(1)))


def _log_amounts(amounts: Rows) -> Rows:
    return np.asarray(np.log(np.clip(amounts, 100, 1.5 * FULL_AMOUNT) / FULL_AMOUNT))
