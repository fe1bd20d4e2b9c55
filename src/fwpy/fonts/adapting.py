"""What one scanner does to every font, learned from its unlabelled lines.

1. The lines are grouped by typeface. Where the model names much of a group alike, those lines get
   that label, and a group that it refuses gets a label that stands for all other fonts.
2. The font paper's vote labels the lines that are left.
3. The labelled lines lie off their prototypes in a direction that fonts share. That is the
   scanner's shift, and each prototype gains a shifted copy.

A font that the model does not know can pass for its neighbour, and would become it if that
neighbour learned from its lines. So a font's shift is learned from the other fonts' lines, which
share nothing with it but the scanner. Its own count only if they are beyond doubt.
"""

from dataclasses import replace

import numpy as np

from fwpy.arrays import Descriptor, Flags, Indices, Rows
from fwpy.encode.quantized import differences_of
from fwpy.fonts.classifier import PrototypeClassifier
from fwpy.fonts.clustering import Impressions, cluster_lines
from fwpy.fonts.prototypes import Prototypes
from fwpy.fonts.space import Embedded, line_weights
from fwpy.vectors import group_means, unit_rows

MOST_LINES, SHORTEST = 2000, 0.25  # the second is a share of a full line
FEWEST = 4.0  # full lines, of a group or a font that counts
TRUSTED, REFUSED = 0.4, 0.1  # shares of a group that the model names alike
BEYOND_DOUBT = 0.88  # the cosine between a font's mean line and its prototypes
LEAST_COSINE = 0.3
MARGIN = 1.0  # log odds; a known font's near twin only just escapes refusal


def shifted(prototypes: Prototypes, shifts: Rows) -> Prototypes:
    """The prototypes and their copies for a scanner. ``shifts`` has a row for each family."""
    moved = shifts[prototypes.family_of]
    lengths = np.linalg.norm(prototypes.directions, axis=1, keepdims=True)
    copies = replace(prototypes, directions=unit_rows(prototypes.directions + moved) * lengths)
    return prototypes + copies[moved.any(1)]


def scanner_shifts(classifier: PrototypeClassifier, rows: Descriptor) -> Rows:
    """A row for each of the classifier's families, which is zero if the lines teach it nothing."""
    prototypes = classifier.prototypes
    space = classifier.space
    shifts = np.zeros((len(prototypes.families), prototypes.directions.shape[1]), np.float32)
    long = np.flatnonzero(line_weights(rows["amount"]) >= SHORTEST)
    rows = rows[long[:: len(long) // MOST_LINES + 1]]
    if len(rows) < FEWEST:
        return shifts
    lines = space.embed(rows)
    halves = space.step(differences_of(rows))
    sides = np.stack([lines.points + halves, lines.points - halves], 1)
    groups = cluster_lines(Impressions(lines.points, sides, lines.amount))
    known = classifier.unknown_odds(prototypes, lines) + MARGIN < classifier.calibration.refusal
    nearest = prototypes.family_of[prototypes.cosines(lines).argmax(1)]
    labelled = _confirmed(lines, groups, nearest, known)
    return _shifts(prototypes, lines[labelled], nearest[labelled]) if labelled.any() else shifts


def _confirmed(lines: Embedded, groups: Indices, nearest: Indices, known: Flags) -> Flags:
    """Whether each line is in its nearest family, by its group or by the vote."""
    from fwpy.learn.vote import MajorityVoteSelfTraining  # it needs scikit-learn

    foreign = nearest.max() + 1
    votes = np.zeros((groups.max() + 1, foreign))
    np.add.at(votes, (groups, nearest), lines.weights * known)
    totals = np.bincount(groups, lines.weights)
    shares = votes.max(1) / totals
    trusted = ((shares > TRUSTED) & (totals >= FEWEST))[groups]
    labels = np.where(trusted & known & (nearest == votes.argmax(1)[groups]), nearest, -1)
    labels[(shares < REFUSED)[groups]] = foreign
    if len(np.unique(labels[labels >= 0])) > 1 and (labels < 0).any():
        vote = MajorityVoteSelfTraining(max_iter=1).fit(unit_rows(lines.points), labels)
        labels = np.array([-1 if label is None else label for label in vote.transduction_])
    # The vote knows only the fonts that have labels, and hands a stray line to one of them.
    return np.asarray(labels == nearest)


def _shifts(prototypes: Prototypes, lines: Embedded, families: Indices) -> Rows:
    cosines = prototypes.cosines(lines)
    own = prototypes.in_family(cosines, families).argmax(1)
    # A line's text shortens its share of the prototype, which this undoes.
    along = np.maximum(cosines[np.arange(len(lines)), own], LEAST_COSINE)
    offsets = unit_rows(lines.points) / along[:, None] - prototypes.directions[own]
    present, codes = np.unique(families, return_inverse=True)
    means = group_means(offsets.astype(np.float32), codes, lines.weights)
    totals = np.bincount(codes, lines.weights)
    certain = (1 + (means**2).sum(1)) ** -0.5 > BEYOND_DOUBT
    others = np.arange(len(prototypes.families))[:, None] != present
    # Each font has one voice, however much of the text is in it, unless it has few lines.
    voices = (others | certain) * (totals >= FEWEST) * totals / (totals + FEWEST)
    shifts = voices @ means / np.maximum(voices.sum(1, keepdims=True), 1)
    return np.asarray(shifts, np.float32)
