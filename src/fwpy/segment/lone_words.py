"""Whether a small image that one doubtful line fills is a cropped word, or a piece of a picture.

The network needs some context to be sure of a word or a page number. But a tight crop of writing
has two plain tones, and the rarer one lies in thin strokes that mostly keep off the image's edge.
"""

from functools import cache

import numpy as np

from fwcore.runs import Grey
from fwpy.arrays import Rows
from fwpy.perceptron import Perceptron
from fwpy.segment.network import zoomed
from fwpy.weights import load_weights

SIDE = 48  # pixels; a crop is reduced until its shorter side is less than twice this


def crop_odds(pixels: Grey) -> float:
    """The log odds that a crop is one of writing."""
    return float(_judge()(crop_features(pixels))[0])


def crop_features(pixels: Grey) -> Rows:
    small = zoomed(pixels, 1 / max(min(pixels.shape) // SIDE, 1)).astype(np.float32)
    low, paper, high = np.quantile(small, [0.01, 0.5, 0.99])
    contrast = high - paper if high - paper > paper - low else low - paper
    darkness = (small - paper) / (contrast + np.copysign(2, contrast))
    ink = darkness > 0.5
    rim = np.concatenate([ink[0], ink[-1], ink[:, 0], ink[:, -1]])
    edges = np.count_nonzero(ink[1:] != ink[:-1]), np.count_nonzero(ink[:, 1:] != ink[:, :-1])
    stroke = 2 * ink.sum() / (sum(edges) + 1)
    # A stroke is an edge from paper to ink and back, where a picture has shades of every kind.
    steps = np.abs(np.diff(darkness, axis=0)).sum() + np.abs(np.diff(darkness, axis=1)).sum()
    shades = np.histogram(darkness, [-np.inf, -0.2, -0.07, 0.07, 0.2, 0.5, 0.8, np.inf])[0]
    shares = [
        *shades / ink.size,
        rim.mean(),
        max(side.mean() for side in (ink[0], ink[-1], ink[:, 0], ink[:, -1])),
        ink.any(0).mean(),
        ink.any(1).mean(),
        ink.mean(0).max(),
        ink.mean(1).max(),
        edges[0] / (sum(edges) + 1),
        sum(edges) / (steps + 1),
        stroke / min(ink.shape),
        abs(contrast) / 255,
    ]
    return np.asarray(np.log(np.array(shares, np.float32) + 0.02))


@cache
def _judge() -> Perceptron:
    return Perceptron.from_arrays(load_weights("segmenter"), "crop")
