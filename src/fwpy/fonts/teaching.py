"""From a model's samples to its judge."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fwpy.errors import StoreError
from fwpy.fonts.judge import Judge, blank_prototypes
from fwpy.fonts.learned import LearnedClassifier
from fwpy.fonts.paper import TextureClassifier, TextureMethod
from fwpy.fonts.prototypes import NO_STYLE, Indices, Prototypes
from fwpy.io.labels import Label
from fwpy.results import EnrolledSample
from fwpy.store.contents import Contents

# The columns of a line drawn from a font file.
FAMILY, VARIANT, STYLE, SIZE = "fwpy:family", "fwpy:variant", "fwpy:style", "fwpy:size"
SCANNED_PRIOR = (
    8.0  # a typeface taught from scans is in the user's documents, so it is this much likelier
)
FOREIGN = 2.0  # log odds past refusal from which an unlabelled line cannot gain a label


def teach(
    base: Judge, samples: Sequence[EnrolledSample], descriptors: Sequence[bytes], extend: bool
) -> Judge:
    """Add the samples' prototypes to the base's, or else learn from the samples alone."""
    keys = [(s.label, s.columns.get(FAMILY), s.columns.get(VARIANT)) for s in samples]
    firsts = {
        key: sample
        for key, sample in zip(keys[::-1], samples[::-1], strict=True)
        if sample.label is not None
    }
    if not firsts:
        return base
    numbers = {key: number for number, key in enumerate(firsts)}
    labels: list[Label] = [sample.label for sample in firsts.values() if sample.label is not None]
    try:
        styles = [int(sample.columns.get(STYLE, NO_STYLE)) for sample in firsts.values()]
        sizes = np.array([float(sample.columns.get(SIZE, "nan")) for sample in samples])
    except (TypeError, ValueError) as error:
        raise StoreError("a font's stored style or size is damaged") from error
    aliases = {
        sample.columns[FAMILY]: label
        for sample, label in zip(firsts.values(), labels, strict=True)
        if FAMILY in sample.columns
    }

    packed = base.space.unpack(descriptors)
    lines, sizes = base.space.embed_packed(packed), sizes[packed.owners]
    groups = np.array([numbers.get(key, -1) for key in keys], np.intp)[packed.owners]

    def prototypes(groups: Indices) -> Prototypes:
        known = groups >= 0
        fitted = Prototypes.fit(lines[known], groups[known], labels, styles, sizes[known])
        return replace(fitted, log_priors=np.log(SCANNED_PRIOR) * (fitted.styles == NO_STYLE))

    own = prototypes(groups)
    if extend:
        return replace(base, prototypes=base.prototypes + own, aliases={**base.aliases, **aliases})
    plausible = base.by_prototypes(lines, own).strangeness < base.calibration.refusal + FOREIGN
    classifier = LearnedClassifier(packed, groups, lines.weights, plausible)
    return replace(
        base, prototypes=prototypes(classifier.classes), aliases=aliases, classifier=classifier
    )


def teach_textures(
    base: Judge, method: TextureMethod, contents: Contents, descriptors: Sequence[bytes], final: str
) -> Judge:
    numbers: dict[Label | None, int] = {
        label: number for number, label in enumerate(contents.labels)
    }
    classifier = TextureClassifier(
        method, descriptors, [numbers.get(s.label, -1) for s in contents.samples], final
    )
    prototypes = blank_prototypes(contents.labels, base.prototypes.directions.shape[1])
    return replace(base, prototypes=prototypes, aliases={}, classifier=classifier)
