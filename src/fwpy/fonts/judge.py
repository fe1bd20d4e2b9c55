"""What a model makes of lines: each family's probability, and the odds of none of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from fwpy.arrays import Indices, Rows, Values
from fwpy.encode.standard import LineShape
from fwpy.errors import InputError
from fwpy.fonts.calibration import FontCalibration
from fwpy.fonts.prototypes import Prototypes
from fwpy.fonts.space import Embedded, FontSpace
from fwpy.labels import Label, label_key
from fwpy.weights import load_weights

CERTAINLY_KNOWN = -30.0  # log odds


@dataclass(frozen=True, eq=False)
class Verdicts:
    """By line. ``log_probabilities`` are by family, given that the font is one of them."""

    families: list[Label]
    lines: Embedded
    log_probabilities: Values
    strangeness: Values  # the log odds of a font that was not taught
    refusal: float  # the strangeness from which no font is named
    styles: Indices  # by family, as in Prototypes
    size_offsets: Values  # by family


class Classifier(Protocol):
    """One fitted on the user's scans."""

    refuses: bool  # whether the prototypes may still call a line unknown

    def scores(self, lines: Sequence[LineShape], vectors: Rows) -> Values:
        """A log probability, up to a constant, for each prototype."""


@dataclass(frozen=True, eq=False)
class Judge:
    """The prototypes decide, unless there is a classifier."""

    space: FontSpace
    calibration: FontCalibration
    prototypes: Prototypes
    aliases: Mapping[str, Label]
    classifier: Classifier | None = None
    columns: Indices | None = None  # of the classifier's scores, if some prototypes are left out

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Judge":
        return cls(
            FontSpace.from_arrays(arrays),
            FontCalibration.from_arrays(arrays),
            Prototypes.from_arrays(arrays),
            dict(arrays["aliases"].tolist()),
        )

    @property
    def population(self) -> str | None:
        """What the probabilities were calibrated on."""
        return None if self.classifier else self.calibration.population

    def without_fonts(self) -> "Judge":
        return replace(self, prototypes=self.prototypes[:0], aliases={})

    def other_names(self, family: Label) -> tuple[str, ...]:
        return tuple(name for name, label in self.aliases.items() if label == family != name)

    def resolve(self, name: Label) -> Label | None:
        """The label that a font's name stands for."""
        names = [*self.aliases.items(), *((family, family) for family in self.prototypes.families)]
        loosely = {_name_key(known): label for known, label in names}
        return dict(names).get(name, loosely.get(_name_key(name)))

    def among(self, names: Iterable[Label] | None) -> "Judge":
        """One that considers only the fonts that the user expects."""
        if names is None:
            return self
        labels = set()
        for name in ([names] if isinstance(names, str) else list(names)) or [""]:
            if (label := self.resolve(name)) is None:
                raise InputError(f"the model has no font {name!r}; see its list, or add the font")
            labels.add(label)
        columns = np.flatnonzero([label in labels for label in self.prototypes.labels])
        return replace(self, prototypes=self.prototypes[columns], columns=columns)

    def __call__(self, shapes: Sequence[LineShape]) -> Verdicts:
        vectors, lines = self.space.embed_lines(shapes)
        verdicts = self.by_prototypes(lines, self.prototypes)
        if self.classifier is None or not shapes:
            return verdicts
        scores = self.classifier.scores(shapes, vectors)
        scores = self.prototypes.by_family(
            scores if self.columns is None else scores[:, self.columns]
        )
        strangeness = np.where(self.classifier.refuses, verdicts.strangeness, CERTAINLY_KNOWN)
        return replace(verdicts, log_probabilities=log_softmax(scores, 1), strangeness=strangeness)

    def by_prototypes(self, lines: Embedded, prototypes: Prototypes) -> Verdicts:
        cosines = prototypes.cosines(lines)
        nearest = prototypes.best_of_families(cosines)
        return Verdicts(
            prototypes.families,
            lines,
            self.calibration.log_probabilities(prototypes, cosines, lines.amount),
            self.calibration.strangeness(prototypes, cosines, lines),
            self.calibration.refusal,
            prototypes.styles[nearest],
            prototypes.size_offsets[nearest],
        )


@cache
def shipped_judge() -> Judge:
    return Judge.from_arrays(load_weights("fonts"))


def _name_key(name: Label) -> str:
    return "".join(str(label_key(name)).casefold().replace("_", " ").split())
