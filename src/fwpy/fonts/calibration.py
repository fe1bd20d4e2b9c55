"""How the cosines between lines and prototypes become probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from fwpy.arrays import Rows, Values
from fwpy.fonts.prototypes import USUAL_LOOSENESS, Prototypes
from fwpy.fonts.space import FULL_AMOUNT, Embedded

SHARP_EM = 50.0  # pixels; smaller type strays further from its font


@dataclass(frozen=True, eq=False)
class FontCalibration:
    sharpness: Values  # weighs the log of the inverse temperature
    doubt: Values  # weighs the log odds of a font that was not taught
    refusal: float  # a line is refused when those odds pass this
    population: str

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "FontCalibration":
        refusal, population = arrays["refusal"].item(), arrays["population"].item()
        return cls(arrays["sharpness"], arrays["doubt"], refusal, population)

    def log_probabilities(self, prototypes: Prototypes, cosines: Rows, amounts: Rows) -> Values:
        """Of each family, given that it is one of them."""
        terms = np.column_stack(
            [np.ones(len(cosines)), _log_amounts(amounts), _log_distance(cosines)]
        )
        scores = np.exp(terms @ self.sharpness)[:, None] * cosines + prototypes.log_priors
        return np.asarray(log_softmax(prototypes.by_family(scores), 1))

    def unknown_odds(self, prototypes: Prototypes, cosines: Rows, lines: Embedded) -> Values:
        """The log odds of a font that was not taught, which are lower beside a common font."""
        priors = prototypes.family_log_priors[prototypes.family_of[cosines.argmax(1)]]
        return np.asarray(doubt_terms(prototypes, cosines, lines) @ self.doubt - priors)


def doubt_terms(prototypes: Prototypes, cosines: Rows, lines: Embedded) -> Values:
    distance, amount = _log_distance(cosines), _log_amounts(lines.amount)
    # However loose a font is, it does not reach to what looks like no type at all.
    looseness = np.log(np.minimum(prototypes.looseness[cosines.argmax(1)], 3 * USUAL_LOOSENESS))
    coarse = coarseness(lines)
    terms = (
        distance,
        looseness,
        amount,
        distance * amount,
        looseness * amount,
        coarse,
        coarse * distance,
    )
    return np.column_stack([np.ones_like(distance), *terms]).astype(float)


def coarseness(lines: Embedded) -> Rows:
    return np.asarray(np.clip(np.log(SHARP_EM) - lines.log_size, 0, 1.4))


def _log_distance(cosines: Rows) -> Rows:
    return np.asarray(np.log(1.001 - cosines.max(1)))


def _log_amounts(amounts: Rows) -> Rows:
    return np.asarray(np.log(np.clip(amounts, 100, 1.5 * FULL_AMOUNT) / FULL_AMOUNT))
