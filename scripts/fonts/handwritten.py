"""Handwriting, from which the model learns what to give no font."""

from typing import Any

import numpy as np
from PIL import Image

import fwpy
from fwpy.encode.lines import LineEncoder
from fwpy.encode.words import find_words
from fwpy.fonts.runs import Runs
from scripts.fonts.rendered import Tables
from scripts.fonts.tables import HANDWRITING, LEAST_AMOUNT, RENDERED, Cut, RunTable, runs_of_words

FIRST_HAND = 5 * 10**6  # the page numbers below are the rendered paragraphs'
WORDS = 4


def handwriting_tables(sample: Any, encoder: LineEncoder, number: int) -> Tables:
    """A paragraph at some resolution, and a few of its words cut out, as a form would hold them."""
    rng, image = np.random.default_rng(number), Image.fromarray(sample.read().pixels)
    scale = rng.uniform(0.3, 0.8)
    image = image.resize([round(side * scale) for side in image.size], Image.Resampling.BOX)
    page = FIRST_HAND + (WORDS + 1) * number
    tables, boxes = _tables(np.asarray(image), encoder, page, rng)
    for index, box in enumerate(rng.permutation(boxes)[:WORDS], 1):
        word = np.asarray(image.crop(tuple(box.tolist())))
        word = np.pad(word, 10, constant_values=word.max())
        tables += _tables(word, encoder, page + index, rng)[0]
    return tables, []


def _tables(
    pixels: Any, encoder: LineEncoder, page: int, rng: np.random.Generator
) -> tuple[list[RunTable], Any]:
    """The image's runs, and the boxes of its words."""
    whole = Runs.whole(fwpy.prepare_page(pixels, angle=0).lines)
    found = find_words(whole.lines, whole.shapes)
    cuts: list[Cut | None] = [Cut(HANDWRITING, "", 0)] * len(found.line)
    sizes = np.array([line.height for line in whole.lines])[found.line]
    parts = runs_of_words(whole, found, cuts, sizes, rng)
    tables = [RunTable.of(encoder, pixels, *part, page, RENDERED) for part in parts]
    return tables, found.boxes[found.amount > LEAST_AMOUNT]
