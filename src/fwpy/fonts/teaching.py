"""From a model's samples to its judge."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fwpy.arrays import Indices
from fwpy.errors import StoreError
from fwpy.fonts.judge import Judge
from fwpy.fonts.prototypes import NO_STYLE, Prototypes
from fwpy.fonts.space import FontSpace
from fwpy.labels import Label
from fwpy.results import EnrolledSample

# The columns of a line drawn from a font file.
FAMILY, VARIANT, STYLE, SIZE = "fwpy:family", "fwpy:variant", "fwpy:style", "fwpy:size"
SCANNED_PRIOR = 8.0  # a typeface taught from scans is in the user's documents, so it is likelier
FOREIGN = 2.0  # log odds past refusal from which an unlabelled line cannot gain a label


def extended(base: Judge, samples: Sequence[EnrolledSample], descriptors: Sequence[bytes]) -> Judge:
    """The base, with a prototype more for each of the samples' fonts."""
    if all(sample.label is None for sample in samples):
        return base
    lesson = _Lesson(base.space, samples, descriptors)
    prototypes = base.prototypes + lesson.prototypes(lesson.groups)
    return replace(base, prototypes=prototypes, aliases={**base.aliases, **lesson.aliases})


def learned(base: Judge, samples: Sequence[EnrolledSample], descriptors: Sequence[bytes]) -> Judge:
    """A judge that knows the samples' fonts alone, and learns from the unlabelled ones too."""
    from fwpy.fonts.learned import LearnedClassifier  # it needs scikit-learn

    lesson = _Lesson(base.space, samples, descriptors)
    strangeness = base.by_prototypes(lesson.lines, lesson.prototypes(lesson.groups)).strangeness
    plausible = strangeness < base.calibration.refusal + FOREIGN
    classifier = LearnedClassifier(lesson.packed, lesson.groups, lesson.lines.weights, plausible)
    prototypes = lesson.prototypes(classifier.classes)
    return replace(base, prototypes=prototypes, aliases=lesson.aliases, classifier=classifier)


class _Lesson:
    """The samples' lines, each in the group of its label and face, or in group −1."""

    def __init__(
        self, space: FontSpace, samples: Sequence[EnrolledSample], descriptors: Sequence[bytes]
    ) -> None:
        self.aliases: dict[str, Label] = {}
        self._labels: list[Label] = []
        self._styles: list[int] = []
        self._numbers: dict[tuple[object, ...], int] = {}
        try:
            groups = np.array([self._group(sample) for sample in samples], np.intp)
            sizes = np.array([float(sample.columns.get(SIZE, "nan")) for sample in samples])
        except (TypeError, ValueError) as error:
            raise StoreError("a font's stored style or size is damaged") from error
        self.packed = space.unpack(descriptors)
        self.lines = space.embed_packed(self.packed)
        self.groups, self._sizes = groups[self.packed.owners], sizes[self.packed.owners]

    def prototypes(self, groups: Indices) -> Prototypes:
        known = groups >= 0
        lines, sizes = self.lines[known], self._sizes[known]
        fitted = Prototypes.fit(lines, groups[known], self._labels, self._styles, sizes)
        return replace(fitted, log_priors=np.log(SCANNED_PRIOR) * (fitted.styles == NO_STYLE))

    def _group(self, sample: EnrolledSample) -> int:
        if sample.label is None:
            return -1
        key = sample.label, sample.columns.get(FAMILY), sample.columns.get(VARIANT)
        if key not in self._numbers:
            self._numbers[key] = len(self._labels)
            self._labels.append(sample.label)
            self._styles.append(int(sample.columns.get(STYLE, NO_STYLE)))
            if FAMILY in sample.columns:
                self.aliases[sample.columns[FAMILY]] = sample.label
        return self._numbers[key]
