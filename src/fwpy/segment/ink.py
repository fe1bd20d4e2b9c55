"""The ink of lines: what is darker than the paper, where the network sees writing."""

from dataclasses import dataclass

import numpy as np

from fwcore.outlines import Outlines, trace_runs
from fwcore.runs import CELL, Grey, Runs, threshold_runs
from fwpy.arrays import Flags, Indices
from fwpy.segment import network
from fwpy.segment.components import run_area
from fwpy.segment.crops import Crop, tracing_zoom
from fwpy.segment.owners import PATCH, Owners
from fwpy.segment.sieve import sift
from fwpy.segment.survey import Sight
from fwpy.segment.thresholds import find_thresholds, smoothed, spread
from fwpy.vectors import weighted_quantile

ALIKE = 1.7  # the ratio of heights within which lines are traced together
# Where an edge lies, as a share of the way from the paper's grey to the ink's.
OUTER = 0.39  # keeps a font's hairlines
MIDDLE = 0.5  # loses paler rules, and undoes the widening of strokes by a smoothing
CLUTTERED = 0.06  # the share of the dark pixels near writing that are something else
SPECKLED = 0.15  # the share of the dark runs that are, on a halftone or on grained paper
SHARED = 0.22  # the share of a piece that another line must own for the piece to be divided
VOWEL = 0.42  # heights from a line's core, within which a mark is its own


@dataclass(frozen=True, eq=False)
class Ink:
    """A line's ink in the page's pixels."""

    runs: Runs
    outlines: Outlines


def trace_ink(pixels: Grey, sight: Sight, owners: Owners) -> dict[int, Ink]:
    """The ink of each spine that has any. Those of one size and polarity are traced together."""
    spines = sight.spines
    heights = spines.height / sight.maps.zoom
    light = spines.traits[network.LIGHT] > 0
    left = sight.kept.copy()
    inks: dict[int, Ink] = {}
    while left.any():
        height = weighted_quantile(heights[left], spines.length[left], 0.5)
        polarity = light[left & (heights == height)][0]
        chosen = left & (light == polarity) & (np.abs(np.log(heights / height)) < np.log(ALIKE))
        left &= ~chosen
        written = np.append(chosen, False).take(owners)
        if written.any():
            by_hand = bool(spines.traits[network.HANDWRITING, chosen] @ spines.length[chosen] > 0)
            zoom = tracing_zoom(height, by_hand, pixels.size)
            crop = Crop.around(pixels, sight.maps, written, zoom, polarity)
            grey, runs, pieces = _writing(crop, written, height, by_hand)
            lines = _lines_of(runs, pieces, crop, owners)
            lines[_cut_off(runs, pieces, crop, height)] = -1
            inks |= _traced(runs, lines, chosen, grey, crop)
    return inks


def _writing(
    crop: Crop, written: Flags, height: float, by_hand: bool
) -> tuple[tuple[Grey, Grey], Runs, Indices]:
    """The crop with its thresholds, the runs of its writing, and the piece that each is in."""
    rows, columns = (np.arange(0, side, CELL) + CELL / 2 for side in crop.pixels.shape)
    reach = int(np.ceil(CELL / 2 * crop.scale / PATCH))
    near = spread(written.view(np.uint8), reach, np.maximum)
    cells = near[crop.indices(rows, 1) // PATCH][:, crop.indices(columns, 0) // PATCH] > 0

    def sifted(pixels: Grey, edge: float) -> tuple[tuple[Grey, Grey], Runs, Runs, Indices]:
        grey = pixels, find_thresholds(pixels, cells, height * crop.zoom, edge)
        dark = threshold_runs(*grey)
        return grey, dark, *sift(dark, crop)

    grey, dark, runs, pieces = sifted(crop.pixels, OUTER)
    if by_hand and run_area(runs) < (1 - CLUTTERED) * run_area(dark):
        grey, _, runs, pieces = sifted(crop.pixels, MIDDLE)
    elif len(runs) < (1 - SPECKLED) * len(dark):
        grey, _, runs, pieces = sifted(smoothed(crop.pixels), MIDDLE)
    return grey, runs, pieces


def _traced(
    runs: Runs, lines: Indices, chosen: Flags, grey: tuple[Grey, Grey], crop: Crop
) -> dict[int, Ink]:
    # NumPy sorts 16-bit numbers by radix, which is faster.
    order = np.argsort(lines.astype(np.int16 if len(chosen) < 2**15 else np.int32), kind="stable")
    bounds = np.searchsorted(lines.take(order), np.arange(len(chosen) + 1))
    runs = runs.take(order, 0)
    inks = {}
    for line in np.flatnonzero(chosen & (np.diff(bounds) > 0)).tolist():
        own = runs[bounds[line] : bounds[line + 1]]
        if len(on_page := crop.page_runs(own)):
            inks[line] = Ink(on_page, crop.page_outlines(trace_runs(own, grey)[0]))
    return inks


def _lines_of(runs: Runs, pieces: Indices, crop: Crop, owners: Owners) -> Indices:
    """Each run's line, or −1. A piece goes whole to one line, unless it is the ink of two."""
    rows = crop.indices(runs[:, 0] + 0.5, 1) // PATCH
    columns = crop.indices((runs[:, 1] + runs[:, 2]) / 2, 0) // PATCH
    votes = owners.take(rows * owners.shape[1] + columns)
    count = int(pieces.max(initial=-1)) + 1
    # Nearly every piece has votes for one line or two, which are its least and its greatest.
    greatest = np.full(count, -1, np.int32)
    np.maximum.at(greatest, pieces, votes)
    upper = greatest.take(pieces)
    dissent = np.flatnonzero((votes != upper) & (votes >= 0))
    least = greatest.copy()
    np.minimum.at(least, pieces[dissent], votes[dissent])
    sizes = np.bincount(pieces, minlength=count)
    shares = np.bincount(pieces[dissent], minlength=count) / sizes
    lines = np.where(shares > 0.5, least, greatest).take(pieces)
    divided = (np.abs(shares - 0.5) < 0.5 - SHARED).take(pieces) & (votes >= 0)
    return np.where(divided, votes, lines)


def _cut_off(runs: Runs, pieces: Indices, crop: Crop, height: float) -> Indices:
    """The runs of the tips of letters whose own line is above the image or below it."""
    last = np.ceil((crop.page_shape[0] - crop.corner[1]) * crop.zoom) - 1
    found = [np.empty(0, np.intp)]
    for edge, inwards in ((-crop.corner[1] * crop.zoom, 1), (last, -1)):
        touching = np.unique(pieces[slice(*np.searchsorted(runs[:, 0], [edge, edge + 1]))])
        if len(touching) < 2:
            continue
        own = np.flatnonzero(np.isin(pieces, touching))
        steps = np.linspace(0, inwards * VOWEL * height * crop.zoom, 3)[:, None]
        y = crop.indices(runs[own, 0] + 0.5 + steps, 1) // 2
        x = crop.indices((runs[own, 1] + runs[own, 2]) / 2, 0) // 2
        tips = np.setdiff1d(touching, pieces[own[(crop.maps.cores[y, x] > network.EVEN).any(0)]])
        # One alone is more likely the dot that a tight crop ends at.
        if len(tips) > 1:
            found.append(own[np.isin(pieces[own], tips)])
    return np.concatenate(found)
