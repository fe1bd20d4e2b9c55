"""Curves and tables of an evaluation, from plain numbers."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from fwpy.plot.canvas import Figure, new_figure, plain

MOST_NAMED = 60
BINS = 10
DET_TICKS = (0.1, 0.5, 1, 2, 5, 10, 20, 40)  # per cent
_HYPOTHESES = "one writer", "two writers"


def cmc(curves: Mapping[str, ArrayLike]) -> Figure:
    """Plot the share of queries whose answer is within the first 1, 2, ... candidates.

    Parameters
    ----------
    curves : mapping of str to array
        For each method, the shares from 0 to 1, by the length of the list.

    Returns
    -------
    matplotlib.figure.Figure
        The plot.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.plot.cmc({"auto": [0.9, 0.97, 1.0]}).axes[0].get_xlabel()
    'Size of the hit list'
    """
    figure, axes = new_figure(6, 4)
    for name, shares in curves.items():
        ranks = np.arange(np.size(shares)) + 1
        axes.plot(ranks, 100 * np.asarray(shares), marker=".", label=plain(name))
    axes.xaxis.get_major_locator().set_params(integer=True)
    return _finished(figure, "Size of the hit list", "Found, %")


def confusion(counts: ArrayLike, labels: Sequence[object]) -> Figure:
    """Draw a table of true labels against answers, shaded by each row's shares.

    Parameters
    ----------
    counts : array of shape (labels, labels)
        How often each true label (row) got each answer (column).
    labels : sequence
        The names of the rows and the columns.

    Returns
    -------
    matplotlib.figure.Figure
        The plot.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.plot.confusion([[5, 1], [0, 6]], ["Zar", "Lotus"]).axes[0].get_ylabel()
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
    """Plot accuracy by the number of labelled samples in each class.

    Parameters
    ----------
    counts : sequence of int
        The numbers of labelled samples.
    curves : mapping of str to array
        For each method, its accuracy from 0 to 1 at each count. With a row for each seed, the
        standard error is drawn too.

    Returns
    -------
    matplotlib.figure.Figure
        The plot.

    Examples
    --------
    >>> import fwpy
    >>> fwpy.plot.learning_curve([2, 10], {"supervised": [0.6, 0.8]}).axes[0].get_xscale()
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
    """Plot how often an answer was right, by the probability that it was given.

    Parameters
    ----------
    outcomes : mapping of str to (array, array)
        For each set, the stated probabilities, and whether each answer was right.

    Returns
    -------
    matplotlib.figure.Figure
        The plot.

    Examples
    --------
    >>> import fwpy
    >>> len(fwpy.plot.reliability({"test": ([0.1, 0.9], [False, True])}).axes)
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
    """Plot missed matches against false ones, for every threshold.

    Parameters
    ----------
    scores : mapping of str to (array, array)
        For each set, the scores of one writer's pairs and those of two writers' pairs.

    Returns
    -------
    matplotlib.figure.Figure
        The plot.

    Examples
    --------
    >>> import fwpy
    >>> len(fwpy.plot.det({"test": ([2, 3, 0], [-1, 1, -2])}).axes)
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


def tippett(ratios: Mapping[str, Mapping[str, tuple[ArrayLike, ArrayLike]]]) -> Figure:
    """Plot the share of pairs whose likelihood ratio is at least each value: a Tippett plot.

    Evidence misleads where one writer's curve falls left of 0, or two writers' reaches right of it.

    Parameters
    ----------
    ratios : mapping of str to mapping of str to (array, array)
        For each panel and each curve in it, the log10 ratios of one writer's pairs and those of two
        writers' pairs.

    Returns
    -------
    matplotlib.figure.Figure
        The plot.

    Examples
    --------
    >>> import fwpy
    >>> figure = fwpy.plot.tippett({"homework": {"pages": ([2, 3, 0], [-1, 1, -2])}})
    >>> figure.axes[0].get_title()
    'homework'
    """
    columns = min(len(ratios), 3)
    rows = -(-len(ratios) // columns)
    figure = new_figure(3.6 * columns + 0.6, 3 * rows + 0.6)[0]
    figure.clear()
    for place, (title, curves) in enumerate(ratios.items(), 1):
        axes = figure.add_subplot(rows, columns, place, title=plain(title))
        for (name, pair), style in zip(curves.items(), cycle(("-", "--", ":"))):
            for side, (words, values) in enumerate(zip(_HYPOTHESES, pair, strict=True)):
                ordered = np.sort(np.asarray(values))
                shares = np.linspace(100, 0, len(ordered))
                axes.plot(ordered, shares, f"C{side}{style}", label=f"{words}, {plain(name)}")
        axes.axvline(0, color="grey", linewidth=1)
        axes.grid(alpha=0.3)
    for axes in figure.axes[1:]:
        axes.sharex(figure.axes[0])
    figure.axes[0].autoscale()
    figure.supxlabel("Log10 likelihood ratio")
    figure.supylabel("Pairs at or above it, %")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure


def _deviates(rates: ArrayLike) -> NDArray[np.float64]:
    """The scale on which normally distributed scores give a straight line."""
    return np.asarray(ndtri(np.clip(rates, 1e-4, 1 - 1e-4)))


def _finished(figure: Figure, across: str, up: str) -> Figure:
    axes = figure.axes[0]
    axes.set(xlabel=across, ylabel=up)
    axes.grid(alpha=0.3)
    axes.legend()
    return figure
