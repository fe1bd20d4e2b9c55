"""A sample's ink, compressed. Later descriptors are computed from it, so no old code must stay."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

from fwcore.runs import Grey, Runs, label_runs, paint_runs
from fwpy.errors import StoreError
from fwpy.read.pixels import MAX_PIXELS
from fwpy.segment.page import PreparedPage
from fwpy.segment.prepare import prepare_page

_HEADER = struct.Struct("<IIId")  # height, width, runs, angle


@dataclass(frozen=True, eq=False)
class Ink:
    runs: Runs
    shape: tuple[int, int]
    angle: float

    def pixels(self) -> Grey:
        return ~paint_runs(self.runs, self.shape) * np.uint8(255)

    def prepared(self) -> PreparedPage:
        return prepare_page(self.pixels(), angle=self.angle)


def pack_ink(page: PreparedPage) -> bytes:
    """Rows and starts as steps from the run before, then lengths, as deflated uint16."""
    rows, starts, stops = page.runs.T
    columns = np.array([np.diff(rows, prepend=0), np.diff(starts, prepend=0), stops - starts])
    header = _HEADER.pack(*page.page.pixels.shape, len(rows), page.angle)
    return header + zlib.compress(columns.astype("<u2").tobytes(), 1)


def unpack_ink(blob: bytes) -> Ink:
    try:
        height, width, count, angle = _HEADER.unpack_from(blob)
        if not (0 < count <= height * width <= MAX_PIXELS and abs(angle) < 7):
            raise ValueError("impossible sizes")
        data = zlib.decompressobj().decompress(blob[_HEADER.size :], 6 * count + 1)
        columns = np.frombuffer(data, "<u2").reshape(3, count)
        rows, starts = columns[:2].cumsum(1, dtype=np.uint16).astype(np.int32)
        runs = np.column_stack([rows, starts, starts + columns[2]])
        label_runs(runs)
        if runs[-1, 0] >= height or runs[:, 2].max() > width:
            raise ValueError("ink outside the page")
    except (ValueError, TypeError, struct.error, zlib.error) as error:
        raise StoreError(f"a sample's stored ink is damaged ({error})") from error
    return Ink(runs, (height, width), angle)
