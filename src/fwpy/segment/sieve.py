"""Dark pixels less all that the network does not take for writing.

A connected piece of writing is kept whole, with the page's own edges. Only a piece that is partly
something else, such as a letter on a rule, is cut along the network's edge.
"""

import numpy as np

from fwcore.runs import Runs, label_runs
from fwpy.arrays import Indices, Values
from fwpy.segment import network
from fwpy.segment.components import expand
from fwpy.segment.crops import Crop

# Log odds in the network's map of ink, which is blurred and least sure of thin strokes.
DENIED = -2.5
RULED = -2.0
DOUBTED = -0.5
CLEAN = 0.015  # the share of the dark pixels that are denied
MOST_DENIED = 0.08  # the shares of a piece that may be so, if it is to stay whole
MOST_DOUBTED = 0.7
LENGTHS = 2.5, 5, 18, 36  # of runs, in the maps' pixels: from a stroke's width to surely a rule
CUTS = -1.25, -0.5, -0.5, 1.0  # the log odds at which runs of those lengths are cut
SHADES = 16
RARE = 0.002  # the least share of ink or of clutter that any shade is thought to have
SHADE_ODDS = -2.0, 4.0  # the most that a pixel's shade adds to its log odds


def sift(runs: Runs, crop: Crop) -> tuple[Runs, Indices]:
    """The runs that are writing, and the connected piece that each is in."""
    pieces, count = label_runs(runs)
    lengths = runs[:, 2] - runs[:, 1]
    ink = crop.maps.ink
    rows = crop.indices(runs[:, 0] + 0.5, 1) * ink.shape[1]
    first, second = (
        ink.take(rows + crop.indices(runs[:, 1] + share * lengths.astype(np.float32), 0))
        for share in (np.float32(0.2), np.float32(0.8))
    )
    areas = np.bincount(pieces, lengths, count)

    def share_below(odds: float) -> Values:
        level = round(network.EVEN + network.STEP * odds)
        below = (first < level).view(np.uint8) + (second < level).view(np.uint8)
        return np.bincount(pieces, below * lengths, count) / (2 * areas)

    denied = share_below(DENIED)
    mixed = denied > MOST_DENIED
    # On clean paper, what the network doubts is a dot that was too small for it to see.
    if denied @ areas > CLEAN * areas.sum():
        mixed |= share_below(DOUBTED) > MOST_DOUBTED
    # A stretch of rule can be a small part of a word, so long runs are looked at more closely.
    long = np.flatnonzero(lengths > LENGTHS[2] / crop.scale)
    columns = crop.indices(runs[long, 1:2] + lengths[long, None] * np.linspace(0.04, 0.96, 12), 0)
    ruled = (network.decoded(ink.take(rows[long, None] + columns)) < RULED).sum(1) > 1
    mixed[pieces[long[ruled]]] = True
    if not mixed.any():
        return runs, pieces
    mixed = mixed.take(pieces)
    runs = np.concatenate([runs.compress(~mixed, 0), _cut(runs.compress(mixed, 0), crop)])
    places = runs[:, 0].astype(np.int64) * crop.pixels.shape[1] + runs[:, 1]
    runs = runs.take(np.argsort(places, kind="stable"), 0)
    return runs, label_runs(runs)[0]


def _cut(runs: Runs, crop: Crop) -> Runs:
    """The parts of the runs where the network's odds, interpolated, are those of writing."""
    owners, columns = expand(runs[:, 1], runs[:, 2] - runs[:, 1])
    rows = runs[:, 0].take(owners)
    ink = crop.maps.ink
    x = (crop.mapped(columns + 0.5, 0) - 0.5).clip(0, ink.shape[1] - 1.01)
    y = (crop.mapped(rows + 0.5, 1) - 0.5).clip(0, ink.shape[0] - 1.01)
    corners = y.astype(np.intp) * ink.shape[1] + x.astype(np.intp)
    x -= np.floor(x)
    y -= np.floor(y)
    upper, lower = (
        ink.take(left) * (1 - x) + ink.take(left + 1) * x
        for left in (corners, corners + ink.shape[1])
    )
    lengths = runs[:, 2] - runs[:, 1]
    levels = np.interp(lengths * crop.scale, LENGTHS, CUTS).take(owners)
    odds = (upper + (lower - upper) * y - network.EVEN) / network.STEP
    shades = crop.pixels.take(rows.astype(np.intp) * crop.pixels.shape[1] + columns) // SHADES
    kept = np.flatnonzero(odds + _shade_odds(shades, odds).take(shades) > levels)
    opens = (np.diff(kept, prepend=-2) > 1) | (np.diff(owners[kept], prepend=-1) > 0)
    first = kept[opens]
    last = kept[np.roll(opens, -1)]
    return np.column_stack([rows[first], columns[first], columns[last] + 1]).astype(np.int32)


def _shade_odds(shades: Indices, odds: Values) -> Values:
    """What each shade says for ink, learnt from the pixels that the network is sure of."""
    ink, clutter = (
        np.bincount(shades[sure], minlength=SHADES) / (sure.sum() + 1) + RARE
        for sure in (odds > 0, odds < DENIED)
    )
    return np.asarray(np.log(ink / clutter).clip(*SHADE_ODDS))
