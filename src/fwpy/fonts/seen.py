"""What a page shows of its runs of words, besides their shapes."""

from dataclasses import dataclass

from fwcore.runs import Grey
from fwpy.arrays import Descriptor, Flags, Indices, Rows
from fwpy.encode.lines import log_thickness
from fwpy.encode.softness import softness
from fwpy.encode.strokes import stroke_ink
from fwpy.fonts.runs import Runs
from fwpy.fonts.space import Columns

BLACK, CRISP = -0.02, 0.22  # a log of darkness, and a blur


@dataclass(frozen=True, eq=False)
class Seen(Columns):
    """By run."""

    boxes: Indices
    line: Indices
    blur: Rows  # as from softness
    strokes: Rows  # as from stroke_ink
    thickness: Rows  # as from log_thickness: steadier than the strokes, but blur adds to it
    by_hand: Flags  # whether the segmenter takes it for handwriting

    @classmethod
    def of(cls, pixels: Grey, runs: Runs, rows: Descriptor) -> "Seen":
        """``rows`` are the runs' own, from ``LineEncoder.encode_shapes``."""
        blur = softness(pixels, runs.lines)[runs.line]
        strokes = stroke_ink(pixels, runs.owners, runs.boxes)
        thickness = log_thickness(rows["vector"], rows["unit"])
        return cls(runs.boxes, runs.line, blur, strokes, thickness, runs.by_hand)

    @property
    def pristine(self) -> Flags:
        """Whether it looks drawn by a computer: quite black, with edges smoothed but not blurred.

        Such text lies much nearer to its font than a scan's does, so look-alikes can be told.
        """
        return (self.strokes[:, 1] > BLACK) & (self.blur > 0) & (self.blur < CRISP)
