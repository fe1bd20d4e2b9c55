"""The shape descriptor of each printed line."""

from collections.abc import Sequence

import numpy as np

from fwcore.outlines import Outlines
from fwpy.arrays import Arrays, Descriptor, Rows
from fwpy.encode.quantized import quantize, row_type
from fwpy.encode.shapes import DIRECTIONS, ShapeDescriptor, halves, stored_codebooks
from fwpy.encode.standard import LineShape, standard_line
from fwpy.method import Encoder
from fwpy.segment.curves import select_curves
from fwpy.segment.page import PreparedPage
from fwpy.vectors import row_dots

LEGS, RADII, HISTOGRAM_WEIGHT = (2, 4, 8, 16), (2, 4, 8), 2.0


def font_descriptor(arrays: Arrays) -> ShapeDescriptor:
    return ShapeDescriptor(LEGS, RADII, stored_codebooks(arrays), HISTOGRAM_WEIGHT)


def log_thickness(vectors: Rows, units: Rows) -> Rows:
    """The log of the strokes' mean width in pixels, up to a constant.

    The smallest rings have counted the ink, and the paper along its outline.
    """
    rings = vectors[:, len(LEGS) * DIRECTIONS**2 :][:, :512].astype(np.float32).reshape(-1, 2, 256)
    paper, ink = row_dots(rings, rings).T + 1e-3
    return np.asarray(np.log(units * ink / paper))


class LineEncoder(Encoder):
    """A row for each line, with its ``amount`` of outline and the pixels of its ``unit``.

    Only learning needs the difference between a line's halves, which takes as long again. So the
    rows of a page that is asked about lack it, and are not quantized.
    """

    def __init__(self, arrays: Arrays) -> None:
        self._shapes = font_descriptor(arrays)
        self._length = self._shapes.length
        self.version = f"fonts-{arrays['version']}"
        self.dtype = row_type(self._length, ("amount", "unit"))
        numbers = [(name, "f4") for name in ("amount", "unit", "vector_scale")]
        self._query_type = np.dtype([*numbers, ("vector", "f4", self._length)])

    def encode(self, page: PreparedPage) -> Descriptor:
        return self.encode_shapes([standard_line(line) for line in page.lines])

    def encode_shapes(self, shapes: Sequence[LineShape]) -> Descriptor:
        rows = np.empty(len(shapes), self._query_type)
        self._describe([shape.outlines for shape in shapes], rows["vector"])
        rows["vector_scale"] = 1
        rows["amount"] = [shape.amount for shape in shapes]
        rows["unit"] = [shape.unit for shape in shapes]
        return rows

    def encode_sample(self, page: PreparedPage) -> Descriptor:
        shapes = [standard_line(line) for line in page.lines]
        rows = self.encode_shapes(shapes)
        sides = self.encode_halves(shapes)
        differences = (sides[:, 0] - sides[:, 1]) / 2
        return quantize(rows["vector"], differences, amount=rows["amount"], unit=rows["unit"])

    def encode_halves(self, shapes: Sequence[LineShape]) -> Rows:
        """The vectors of each line's left and right half: (lines, 2, length)."""
        texts = (shape.outlines for shape in shapes)
        sides = [select_curves(text, half) for text in texts for half in halves(text)]
        vectors = np.empty((len(sides), self._length), np.float32)
        self._describe(sides, vectors)
        return vectors.reshape(len(shapes), 2, self._length)

    def _describe(self, texts: Sequence[Outlines], out: Rows) -> None:
        for text, row in zip(texts, out, strict=True):
            row[:] = self._shapes.count(text)
        self._shapes.finish(out)
