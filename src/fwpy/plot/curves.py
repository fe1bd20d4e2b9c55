"""Curves and tables of an evaluation, from plain numbers."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from fwpy.plot.canvas import Figure, new_figure, plain

MOST_NAMED = 60
BINS = 10
DET_TICKS = (0.1, 0.5, 1, 2, 5, 10, 20, 40)  # per cent


def cmc(curves: Mapping[str, ArrayLike]) -> Figure:
    """For each method, the share of queries whose answer is within the first 1, 2, ... candidates.

    >>> cmc({"auto": [0.9, 0.97, 1.0]}).axes[0].get_xlabel()
    'Size of the hit list'
    """
    figure, axes = new_figure(6, 4)
    for name, shares in curves.items():
        ranks = np.arange(np.size(shares)) + 1
        axes.plot(ranks, 100 * np.asarray(shares), marker=".", label=plain(name))
    axes.xaxis.get_major_locator().set_params(integer=True)
    return _finished(figure, "Size of the hit list", "Found, %")


def confusion(counts: ArrayLike, labels: Sequence[object]) -> Figure:
    """A table of counts by true label (rows) and answer (columns), shaded by each row's shares.

    >>> confusion([[5, 1], [0, 6]], ["Zar", "Lotus"]).axes[0].get_ylabel()
    'Truth'
    """
    table = np.asarray(counts)
    side = min(4 + 0.2 * len(table), 13)
    figure, axes = new_figure(side, side)
    axes.imshow(table / np.maximum(table.sum(1, keepdims=True), 1), cmap="Blues", vmin=0, vmax=1.4)
    if len(table) <= MOST_NAMED:
        names = [plain(label) for label in labels]
        axes.set_xticks(range(len(table)), names, rotation=90)
        axes.set_yticks(range(len(table)), names)
        for row, column in np.argwhere(table):
            axes.text(column, row, table[row, column], ha="center", va="center", size=8)
    axes.set(xlabel="Answer", ylabel="Truth")
    return figure


def learning_curve(counts: Sequence[int], curves: Mapping[str, ArrayLike]) -> Figure:
    """Accuracy by the number of labels a class. A curve may have a row for each seed.

    >>> learning_curve([2, 10], {"supervised": [0.6, 0.8]}).axes[0].get_xscale()
    'log'
    """
    figure, axes = new_figure(6, 4)
    for name, shares in curves.items():
        runs = 100 * np.atleast_2d(np.asarray(shares))
        errors = runs.std(0) / np.sqrt(len(runs))
        axes.errorbar(counts, runs.mean(0), errors, marker=".", label=plain(name))
    axes.set_xscale("log")
    axes.set_xticks(counts, [str(count) for count in counts])
    axes.minorticks_off()
    return _finished(figure, "Labels a class", "Accuracy, %")


def reliability(outcomes: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> Figure:
    """How often an answer was right, by the probability that it was given.

    >>> len(reliability({"test": ([0.1, 0.9], [False, True])}).axes)
    1
    """
    figure, axes = new_figure(5, 4.5)
    axes.plot([0, 1], [0, 1], color="grey", linewidth=1)
    for name, (stated, right) in outcomes.items():
        bins = np.minimum((np.asarray(stated) * BINS).astype(int), BINS - 1)
        counts = np.bincount(bins)
        means = [
            np.bincount(bins, np.asarray(values, float))[counts > 0] / counts[counts > 0]
            for values in (stated, right)
        ]
        axes.plot(*means, marker=".", label=plain(name))
    return _finished(figure, "Stated probability", "Share that was right")


def det(scores: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> Figure:
    """Missed matches against false ones, from the scores of same-writer and different-writer pairs.

    >>> len(det({"test": ([2, 3, 0], [-1, 1, -2])}).axes)
    1
    """
    figure, axes = new_figure(5, 4.5)
    for name, pair in scores.items():
        same, different = (np.sort(np.asarray(values)) for values in pair)
        false = 1 - np.searchsorted(different, same) / len(different)
        missed = np.arange(len(same)) / len(same)
        axes.plot(_deviates(false), _deviates(missed), label=plain(name))
    places = _deviates(np.array(DET_TICKS) / 100)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(places, [f"{tick:g}" for tick in DET_TICKS])
    axes.set(xlim=places[[0, -1]], ylim=places[[0, -1]])
    return _finished(figure, "False matches, %", "Missed matches, %")


def _deviates(rates: ArrayLike) -> NDArray[np.float64]:
    """The scale on which normally distributed scores give a straight line."""
    return np.asarray(ndtri(np.clip(rates, 1e-4, 1 - 1e-4)))


def _finished(figure: Figure, across: str, up: str) -> Figure:
    axes = figure.axes[0]
    axes.set(xlabel=across, ylabel=up)
    axes.grid(alpha=0.3)
    axes.legend()
    return figure
