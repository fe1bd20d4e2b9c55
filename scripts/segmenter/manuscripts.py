"""Real manuscript pages as training pages, and their lines as writing for the composites."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from fwcore.runs import Grey
from fwpy.synth.composites.chance import Field
from fwpy.synth.composites.ribbons import centre_line, straightened
from fwpy.synth.composites.sheet import Placed, Sheet

HELD_OUT_MANUSCRIPTS = 5  # every fifth is never trained on
PAGE_HEIGHTS = 5, 11, 15, 20, 27  # pixels, that a page's writing is brought to


def _points(text: str) -> Field:
    return np.array([pair.split(",") for pair in text.split()], np.float32)


def read_manuscripts(folder: Path) -> tuple[list[tuple[Grey, Sheet]], list[list[Grey]]]:
    """Real pages at several sizes with their lines, and each page's lines as strips."""
    outlines = defaultdict(list)
    with (folder / "lines.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            outlines[row["path"]].append((_points(row["baseline"]), _points(row["polygon"])))
    pages = []
    scribes = []
    for name in sorted(outlines):
        if int(name[1:3]) % HELD_OUT_MANUSCRIPTS == 0:
            continue
        image = Image.open(folder / name).convert("L")
        lines = _annotated(np.asarray(image), outlines[name])
        if len(lines) < 3:
            continue
        usual = float(np.median([line.height for *_, line in lines]))
        pages += [_resized(image, lines, height / usual) for height in PAGE_HEIGHTS]
        long = [(ink, top, line) for ink, top, line in lines if ink.shape[1] > 6 * usual][:14]
        if len(long) > 5 and name.endswith("_1.jpg"):
            scribes.append(
                [straightened(ink, it.centres - top, it.height) for ink, top, it in long]
            )
    return pages, scribes


def _annotated(
    pixels: Grey, outlines: list[tuple[Field, Field]]
) -> list[tuple[Field, int, Placed]]:
    """Each line's ink, which is what is dark inside its polygon, with its top row and its place."""
    paper = ndimage.uniform_filter(ndimage.grey_closing(pixels, 17).astype(np.float32), 17)
    darkness = 1 - pixels / np.maximum(paper, 1)
    lines = []
    for baseline, polygon in outlines:
        left, top = np.maximum(polygon.min(0), 0).astype(int)
        right, bottom = np.minimum(polygon.max(0), pixels.shape[::-1]).astype(int)
        run, rise = np.abs(baseline[-1] - baseline[0])
        if right - left < 8 or bottom - top < 8 or rise > run:
            continue
        mask = Image.new("1", (right - left, bottom - top))
        ImageDraw.Draw(mask).polygon((polygon - (left, top)).ravel().tolist(), 1)
        dark = darkness[top:bottom, left:right] * np.asarray(mask)
        full = max(np.percentile(dark[np.asarray(mask)], 95), 0.1)
        coverage = np.clip((dark / full - 0.3) / 0.6, 0, 1).astype(np.float32)
        inked = np.flatnonzero(coverage.max(0) > 0.5)
        if len(inked) < 6:
            continue
        coverage = coverage[:, inked[0] : inked[-1] + 1]
        centres, height = centre_line(coverage, 2 * (bottom - top))
        lines.append((coverage, top, Placed(left + inked[0], centres + top, max(height, 6), True)))
    return lines


def _resized(
    image: Image.Image, lines: list[tuple[Field, int, Placed]], zoom: float
) -> tuple[Grey, Sheet]:
    size = round(image.width * zoom), round(image.height * zoom)
    sheet = Sheet.blank(size[1], size[0])
    for coverage, top, line in lines:
        room = round(line.height / 2)
        padded = Image.fromarray(np.pad(255 * coverage, ((room, room), (0, 0))).astype(np.uint8))
        width = max(round(padded.width * zoom), 1)
        ink = padded.resize((width, round(padded.height * zoom)), Image.Resampling.BILINEAR)
        centres = zoom * np.interp(np.arange(width) / zoom, range(len(line.centres)), line.centres)
        placed = Placed(
            round(line.left * zoom), centres.astype(np.float32), line.height * zoom, True
        )
        sheet.write(np.asarray(ink), round((top - room) * zoom), placed)
    sheet.distances = np.empty((0, 0), np.float32)
    return np.asarray(image.resize(size, Image.Resampling.LANCZOS)), sheet
