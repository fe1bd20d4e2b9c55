"""The default head: from a model's samples to prototypes, and to a classifier of the user's own."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fwpy.arrays import Arrays, Descriptor, Indices
from fwpy.encode.quantized import stacked
from fwpy.errors import StoreError
from fwpy.fonts.adapting import scanner_shifts, shifted
from fwpy.fonts.calibration import FontCalibration
from fwpy.fonts.classifier import PrototypeClassifier
from fwpy.fonts.context import PageContext
from fwpy.fonts.learned import LearnedClassifier
from fwpy.fonts.names import FAMILY
from fwpy.fonts.prototypes import NO_STYLE, Prototypes
from fwpy.fonts.scores import FontClassifier
from fwpy.fonts.space import FontSpace
from fwpy.fonts.words import WordModel
from fwpy.labels import Label, label_codes
from fwpy.method import Head
from fwpy.results import EnrolledSample
from fwpy.store.contents import Contents

# The other columns of a line drawn from a font file.
VARIANT, STYLE, SIZE = "fwpy:variant", "fwpy:style", "fwpy:size"
STROKES = "fwpy:strokes"  # the log of its strokes' ink over the em
# What a sheet's one row cannot tell of its lines: their prototype's length and looseness.
SCATTER = "fwpy:scatter"
IN_USE = "fwpy:in-use"  # marks a sample that was drawn from one of the user's PDFs
# A typeface from the user's scans or PDFs is likelier than others. PDFs teach more lines and
# styles, so their fonts need less help, and more would make them claim untaught fonts.
SCANNED_PRIOR, IN_USE_PRIOR = 24.0, 3.0
FOREIGN = 2.0  # log odds past refusal from which an unlabelled line cannot gain a label


class PrototypeHead(Head[FontClassifier]):
    """A model that extends the shipped one gains prototypes. Any other learns from scratch."""

    reads_samples = False

    def __init__(self, weights: Arrays) -> None:
        self.space = FontSpace(
            weights["projection"].astype(np.float32, copy=False), weights["offsets"]
        )
        calibration = FontCalibration.from_arrays(weights)
        self.shipped = PrototypeClassifier(self.space, calibration, Prototypes.from_arrays(weights))
        self.words = WordModel.from_arrays(weights)
        self.context = PageContext.from_arrays(weights)
        self.aliases: dict[str, Label] = dict(weights["aliases"].tolist())
        parts = ("directions", "looseness", "size_offsets", "log_priors", "doubt", "doubt_hidden")
        checksum = zlib.crc32(b"".join(weights[name].tobytes() for name in parts))
        self.version = f"prototypes-3-{checksum:08x}"

    def fit(self, contents: Contents, descriptors: Sequence[Descriptor], earlier: Arrays) -> Arrays:
        if not (contents.labels or (contents.extends and contents.samples)):
            return {}
        taught = TaughtLines(self.space, contents.samples, descriptors)
        if contents.extends:
            return self._extension(contents, taught)
        labelled = taught.prototypes(taught.groups)
        from fwpy.fonts.training import fit_classifier  # it needs scikit-learn

        odds = self.shipped.unknown_odds(labelled, taught.lines)
        plausible = odds < self.shipped.calibration.refusal + FOREIGN
        learned, groups = fit_classifier(
            self.space, taught.rows, taught.owners, taught.groups, plausible
        )
        return {
            **learned.arrays(),
            **_stored(labelled, "labelled", contents),
            **_stored(taught.prototypes(groups), "own", contents),
        }

    def classifier(
        self, contents: Contents, descriptors: Sequence[Descriptor], fitted: Arrays
    ) -> PrototypeClassifier:
        if not fitted:
            return self.shipped
        if contents.extends:
            return self._extended(contents, fitted)
        own = _restored(fitted, "own", contents)
        learned = LearnedClassifier.from_arrays(fitted)
        labelled = _restored(fitted, "labelled", contents)
        shipped = self.shipped
        return PrototypeClassifier(
            self.space, shipped.calibration, own, learned, labelled, shipped.prototypes
        )

    def _extension(self, contents: Contents, taught: "TaughtLines") -> Arrays:
        """Labelled lines give prototypes, and unlabelled ones the shift of their scanner."""
        fitted: Arrays = {}
        if contents.labels:
            fitted = _stored(taught.prototypes(taught.groups), "own", contents)
        if (unlabelled := taught.groups < 0).any():
            shifts = scanner_shifts(self._extended(contents, fitted), taught.rows[unlabelled])
            fitted = {**fitted, "shifts": shifts}
        return fitted

    def _extended(self, contents: Contents, fitted: Arrays) -> PrototypeClassifier:
        prototypes = self.shipped.prototypes
        if contents.labels:
            prototypes += _restored(fitted, "own", contents)
        if "shifts" in fitted:
            prototypes = shifted(prototypes, fitted["shifts"])
        return replace(self.shipped, prototypes=prototypes)


class TaughtLines:
    """The samples' lines, each in the group of its label and face, or in group −1."""

    def __init__(
        self, space: FontSpace, samples: Sequence[EnrolledSample], descriptors: Sequence[Descriptor]
    ) -> None:
        self._labels: list[Label] = []
        self._styles: list[int] = []
        self._priors: list[float] = []
        self._numbers: dict[tuple[object, ...], int] = {}
        try:
            groups = np.array([self._group(sample) for sample in samples], np.intp)
            sizes = np.array([float(sample.columns.get(SIZE, "nan")) for sample in samples])
            strokes = np.array([float(sample.columns.get(STROKES, "nan")) for sample in samples])
            # A sheet that a later encoder has read has a row for each line again.
            self._scatters = {
                group: np.array(sample.columns[SCATTER].split(), float).reshape(2)
                for sample, group, rows in zip(samples, groups, descriptors, strict=True)
                if SCATTER in sample.columns and len(rows) == 1 and group >= 0
            }
        except (TypeError, ValueError) as error:
            raise StoreError("a font's stored style or size is damaged") from error
        self.rows = stacked(descriptors)
        self.lines = space.embed(self.rows)
        self.owners = np.repeat(np.arange(len(samples)), list(map(len, descriptors)))
        self.groups = groups[self.owners]
        self._sizes = sizes[self.owners]
        self._strokes = strokes[self.owners]

    def prototypes(self, groups: Indices) -> Prototypes:
        known = groups >= 0
        lines = self.lines[known]
        sizes = self._sizes[known]
        strokes = self._strokes[known]
        fitted = Prototypes.fit(lines, groups[known], self._labels, self._styles, sizes, strokes)
        for group, (length, looseness) in self._scatters.items():
            factor = length / np.linalg.norm(fitted.directions[group])
            fitted.directions[group] *= factor
            fitted.lengths[group] /= factor
            fitted.looseness[group] = looseness
        return replace(fitted, log_priors=np.log(self._priors))

    def _group(self, sample: EnrolledSample) -> int:
        if sample.label is None:
            return -1
        key = sample.label, sample.columns.get(FAMILY), sample.columns.get(VARIANT)
        if key not in self._numbers:
            self._numbers[key] = len(self._labels)
            self._labels.append(sample.label)
            self._styles.append(int(sample.columns.get(STYLE, NO_STYLE)))
            drawn = IN_USE_PRIOR if IN_USE in sample.columns else 1.0
            self._priors.append(SCANNED_PRIOR if self._styles[-1] == NO_STYLE else drawn)
        return self._numbers[key]


def _stored(prototypes: Prototypes, prefix: str, contents: Contents) -> Arrays:
    """Labels go by their numbers, since an array of any labels would need a pickle."""
    columns = {name: getattr(prototypes, name) for name in prototypes.names()}
    columns["labels"] = label_codes(prototypes.labels, contents.labels)
    return {f"{prefix}_{name}": values for name, values in columns.items()}


def _restored(fitted: Arrays, prefix: str, contents: Contents) -> Prototypes:
    codes, *columns = (fitted[f"{prefix}_{name}"] for name in Prototypes.names())
    return Prototypes(np.array(contents.labels, object)[codes], *columns)
