"""What a model makes of lines: each family's probability, and the odds of none of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from fwpy.errors import InputError
from fwpy.fonts.learned import LearnedClassifier
from fwpy.fonts.paper import TextureClassifier
from fwpy.fonts.prototypes import NO_STYLE, FontCalibration, Indices, Prototypes, Values
from fwpy.fonts.space import Embedded, FontSpace
from fwpy.io.labels import Label, label_key
from fwpy.io.weights import load_weights
from fwpy.page.normalize import LineShape


@dataclass(frozen=True, eq=False)
class Verdicts:
    """By line. ``log_probabilities`` are by family, given that the font is one of them."""

    families: list[Label]
    lines: Embedded
    log_probabilities: Values
    strangeness: Values  # the log odds of a font that was not taught
    styles: Indices  # by family, as in Prototypes
    size_offsets: Values  # by family


@dataclass(frozen=True, eq=False)
class Judge:
    """The prototypes decide, unless a classifier was fitted on the user's scans."""

    space: FontSpace
    calibration: FontCalibration
    prototypes: Prototypes
    aliases: Mapping[str, Label]
    classifier: LearnedClassifier | TextureClassifier | None = None

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Judge":
        aliases = dict(arrays["aliases"].tolist())
        return cls(
            FontSpace.from_arrays(arrays),
            FontCalibration.from_arrays(arrays),
            Prototypes.from_arrays(arrays),
            aliases,
        )

    def without_fonts(self) -> "Judge":
        return replace(self, prototypes=self.prototypes[:0], aliases={})

    def resolve(self, name: Label) -> Label | None:
        """The label that a font's name stands for."""
        names: dict[Label, Label] = {
            **dict(self.aliases.items()),
            **{f: f for f in self.prototypes.families},
        }
        return names.get(
            name, {_name_key(known): label for known, label in names.items()}.get(_name_key(name))
        )

    def allowed(self, among: Iterable[Label] | None) -> NDArray[np.bool_]:
        """Which prototypes belong to the fonts that the user expects."""
        if among is None:
            return np.ones(len(self.prototypes.labels), bool)
        names = [among] if isinstance(among, str) else list(among)
        labels = [self.resolve(name) for name in names]
        if None in labels or not labels:
            raise InputError(
                f"the model has no font {names[labels.index(None)] if labels else ''!r}; see its classes_, or add the font"
            )
        return np.array([label in labels for label in self.prototypes.labels])

    def __call__(
        self, shapes: Sequence[LineShape], among: Iterable[Label] | None = None
    ) -> Verdicts:
        vectors, lines = self.space.embed_lines(shapes)
        allowed = self.allowed(among)
        prototypes = self.prototypes if allowed.all() else self.prototypes[allowed]
        verdicts = self.by_prototypes(lines, prototypes)
        if self.classifier is None or not shapes:
            return verdicts
        if isinstance(self.classifier, LearnedClassifier):
            logs = log_softmax(prototypes.by_family(self.classifier.scores(vectors)[:, allowed]), 1)
            return replace(verdicts, log_probabilities=logs)
        logs = log_softmax(self.classifier.log_probabilities(shapes)[:, allowed], 1)
        return replace(verdicts, log_probabilities=logs, strangeness=np.full(len(lines), -30.0))

    def by_prototypes(self, lines: Embedded, prototypes: Prototypes) -> Verdicts:
        cosines = prototypes.cosines(lines)
        best = prototypes.by_family(cosines)
        nearest = prototypes.by_family(
            np.where(cosines >= best[:, prototypes.family_of], np.arange(cosines.shape[1]), 0.0)
        ).astype(int)
        return Verdicts(
            prototypes.families,
            lines,
            self.calibration.log_probabilities(prototypes, cosines, lines.amount),
            self.calibration.strangeness(prototypes, cosines, lines),
            prototypes.styles[nearest],
            prototypes.size_offsets[nearest],
        )


def blank_prototypes(labels: Sequence[Label], dimensions: int) -> Prototypes:
    """For a classifier that has no use for the space: names, and nothing known of style or size."""
    zeros = np.zeros(len(labels))
    return Prototypes(
        np.array(labels, object),
        np.zeros((len(labels), dimensions), np.float32),
        zeros + 1,
        np.full(len(labels), NO_STYLE),
        zeros,
        zeros,
    )


@cache
def shipped_judge() -> Judge:
    return Judge.from_arrays(load_weights("fonts"))


def _name_key(name: Label) -> str:
    return "".join(str(label_key(name)).casefold().replace("_", " ").split())
