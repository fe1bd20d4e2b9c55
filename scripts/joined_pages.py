"""Pages of handwriting that are joined from paragraphs, so that each line's writer is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

import fwpy
from fwcore.runs import Grey
from fwpy.arrays import Indices, Values
from scripts import corpus

MOST_LINES = 10
LINE_HEIGHT = 50  # pixels, at most, in a joined page

Paragraph = tuple[Grey, float]  # with the height of its lines


@dataclass(frozen=True, eq=False)
class Sheet:
    """A page's pixels, and its lines' boxes and heights from the top down."""

    pixels: Grey
    boxes: Indices
    heights: Values

    def paragraph(self, start: int, count: int) -> Paragraph:
        """Some of the lines, on white paper."""
        boxes = self.boxes[start : start + count]
        pixels = self.pixels[boxes[:, 1].min() : boxes[:, 3].max()]
        whitened = (pixels * (255 / max(np.median(pixels), 1))).clip(0, 255).astype(np.uint8)
        return whitened, float(np.median(self.heights))

    def middle(self) -> Paragraph:
        return self.paragraph(max(len(self.boxes) - MOST_LINES, 0) // 2, MOST_LINES)

    def halves(self) -> tuple[Paragraph, Paragraph]:
        """The same lines as two paragraphs. There must be at least two."""
        count = min(len(self.boxes), MOST_LINES)
        start = (len(self.boxes) - count) // 2
        upper = count // 2
        return self.paragraph(start, upper), self.paragraph(start + upper, count - upper)


@cache
def sheet_of(sample: fwpy.Sample) -> Sheet | None:
    page = fwpy.find_handwriting(sample)
    if not page.lines:
        return None
    lines = sorted(page.lines, key=lambda line: line.box[1] + line.box[3])
    boxes = np.array([line.box for line in lines])
    return Sheet(page.page.pixels, boxes, np.array([line.height for line in lines]))


def join(paragraphs: Sequence[Paragraph], most_height: float = LINE_HEIGHT) -> tuple[Grey, Indices]:
    """Paragraphs at one size, so that size tells nothing, and the row at which each one ends."""
    height = min(most_height, *(own for _, own in paragraphs))
    parts = [corpus.rescaled(pixels, height / own) for pixels, own in paragraphs]
    width = max(part.shape[1] for part in parts)
    gap = round(height / 2)
    padded = [
        np.pad(part, ((gap, gap), (width - part.shape[1], 0)), constant_values=255)
        for part in parts
    ]
    return np.vstack(padded), np.cumsum([len(part) for part in padded])
