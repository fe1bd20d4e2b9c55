"""What one word tells by itself: its script, its style, and whether its font is its line's."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from fwpy.arrays import Arrays, Flags, Indices, Rows, Values
from fwpy.learn.perceptron import Perceptron
from fwpy.results import Script
from fwpy.vectors import unit_rows

SCRIPTS: tuple[Script, ...] = ("arabic", "latin", "other")
ARABIC, LATIN, OTHER = range(3)
FULL_WORD = 400  # outline points; a shorter word says less about its font


@dataclass(frozen=True, eq=False)
class WordModel:
    """The matrices take a word's features, and their last rows are offsets."""

    script: Perceptron
    neighbours: Rows  # from script_terms to the scripts' logits
    style: Rows  # to how bold and how italic a Latin word is, from 0 to 1
    font_space: (
        Rows  # to a point that moves with the font, and little with the letters; then to weight
    )
    change: float  # how far some words must stand out there to be read apart from the rest
    emphasis: float  # how far one word's weight must be from its run's to count by itself

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "WordModel":
        neighbours, style, space = (
            arrays[f"word_{n}"] for n in ("neighbours", "style", "font_space")
        )
        script, change = Perceptron.from_arrays(arrays, "word"), float(arrays["word_change"])
        return cls(script, neighbours, style, space, change, float(arrays["word_emphasis"]))

    def scripts(self, features: Rows, amounts: Rows, line: Indices) -> Indices:
        terms = script_terms(self.script(features), amounts, line)
        return np.asarray(_affine(terms, self.neighbours).argmax(1))

    def latin_styles(self, features: Rows) -> Flags:
        """Whether each word is bold, and whether it is italic."""
        return _affine(features, self.style) > 0.5

    def places(self, features: Rows) -> Rows:
        return word_places(features, self.font_space)


def script_terms(logits: Rows, amounts: Rows, line: Indices) -> Rows:
    """Each word's own evidence for each script, then its two neighbours' and its whole line's."""
    own = np.maximum(log_softmax(logits, 1), -8)
    chances = np.exp(own)
    joined = (line[1:] == line[:-1])[:, None]
    edge = np.zeros((min(len(own), 1), len(SCRIPTS)))
    left, right = np.vstack([edge, chances[:-1] * joined]), np.vstack([chances[1:] * joined, edge])
    shares = np.column_stack([np.bincount(line, amounts * column) for column in chances.T])[line]
    whole = shares / shares.sum(1, keepdims=True)
    return np.hstack([own, left + right, left * right, whole], dtype=np.float32)


def word_places(features: Rows, font_space: Rows) -> Rows:
    """Only the point's direction counts, so that a bracket or a blot does not stand out."""
    values = _affine(features, font_space)
    return np.hstack([unit_rows(values[:, :-1]), values[:, -1:].clip(-0.2, 1.2)])


def extra_weights(places: Rows, amounts: Rows, run: Indices) -> Values:
    """How much bolder each word is than the rest of its run, and less if either is short."""
    weights = np.minimum(amounts, FULL_WORD) / FULL_WORD
    own = weights * places[:, -1]
    others = np.bincount(run, weights)[run] - weights
    rest = (np.bincount(run, own)[run] - own) / np.maximum(others, 1e-6)
    return np.asarray((places[:, -1] - rest) * np.sqrt(weights * others.clip(0, 2) / 2))


def odd_stretch(places: Rows, amounts: Rows) -> tuple[slice, float]:
    """The consecutive words that differ most from the rest of their line, and by how much."""
    weights = np.minimum(amounts, FULL_WORD) / FULL_WORD
    centred = places - weights @ places / weights.sum()
    sums = np.vstack([0 * centred[:1], (weights[:, None] * centred).cumsum(0)])
    products, totals = sums @ sums.T, np.append(0, weights.cumsum())
    lengths = products.diagonal()
    inside = totals - totals[:, None]
    outside = totals[-1] - inside
    # The variance that parting the words from i up to j would explain.
    gains = (lengths + lengths[:, None] - 2 * products) * totals[-1]
    gains = np.where((inside > 0) & (outside > 1e-3), gains / (np.abs(inside * outside) + 1e-6), 0)
    start, stop = np.unravel_index(gains.argmax(), gains.shape)
    return slice(int(start), int(stop)), float(gains[start, stop])


def _affine(rows: Rows, matrix: Rows) -> Rows:
    return np.asarray(rows @ matrix[:-1] + matrix[-1])
