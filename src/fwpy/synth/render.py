"""One line of text, shaped and rasterised by HarfBuzz."""

import os
from typing import Any

import numpy as np

from fwcore.runs import Grey
from fwpy.errors import InputError
from fwpy.read.pixels import check_size
from fwpy.synth.faces import PERSIAN_LETTERS, Face, load_faces
from fwpy.synth.shaper import harfbuzz, visual_runs

FontLike = Face | str | os.PathLike[str]
Glyph = tuple[int, float, float]  # its id, and its origin in font units with y upwards


def as_face(font: FontLike) -> Face:
    """The face itself, or a file's first face that has Persian, or else its first."""
    if isinstance(font, Face):
        return font
    faces = load_faces(font)
    return next((face for face in faces if not face.missing(PERSIAN_LETTERS)), faces[0])


def render_line(
    text: str,
    font: FontLike,
    size: float = 48.0,
    *,
    embolden: float = 0.0,
    slant: float = 0.0,
    stretch: float = 1.0,
    margin: int = 8,
) -> Grey:
    """Draw a line of text: joined, from right to left, with digits and Latin in their own order.

    Parameters
    ----------
    text : str
        The line, in the order of typing. Punctuation that the font lacks is left out.
    font : path or Face
        The font.
    size : float, default 48.0
        The em, in pixels. At 300 dpi, 12 points are 50 pixels.
    embolden : float, default 0.0
        What is added to each stroke's width, in ems. A word processor's false bold is about 0.03.
    slant : float, default 0.0
        The lean to the right, as run over rise.
    stretch : float, default 1.0
        Multiplies the widths.
    margin : int, default 8
        The paper around the ink, in pixels.

    Returns
    -------
    ndarray of uint8
        The line in black on white.

    Raises
    ------
    InputError
        If the font lacks a letter of the text, or a number is out of range.

    Examples
    --------
    >>> import fwpy
    >>> font = fwpy.examples.font_file()
    >>> line = fwpy.synth.render_line("سلام دنیا", font, size=40)
    >>> line.dtype, int(line.min()), line.shape[1] > 2 * line.shape[0]
    (dtype('uint8'), 0, True)
    """
    coverage, _ = rasterize(text, as_face(font), size, embolden, slant, stretch)
    return np.pad(~coverage, margin, constant_values=255)


def shape(text: str, face: Face, font: Any) -> tuple[list[Glyph], float]:
    """The glyphs from left to right, and the line's advance."""
    glyphs = []
    pen = 0.0
    for run, leftwards in visual_runs(face.spelled(text)):
        buffer = harfbuzz.Buffer()
        buffer.add_str(run)
        buffer.guess_segment_properties()
        buffer.direction = "rtl" if leftwards else "ltr"
        buffer.language = "fa"
        harfbuzz.shape(font, buffer)
        for glyph, place in zip(buffer.glyph_infos, buffer.glyph_positions or (), strict=True):
            glyphs.append((glyph.codepoint, pen + place.x_offset, float(place.y_offset)))
            pen += place.x_advance
    return glyphs, pen


def rasterize(
    text: str,
    face: Face,
    size: float,
    embolden: float = 0.0,
    slant: float = 0.0,
    stretch: float = 1.0,
) -> tuple[Grey, int]:
    """The ink's coverage of each pixel, cropped tight, and the row that the baseline lies above."""
    face.require(text)
    if not (0 < size < 1e4 and 0 < stretch < 100 and abs(slant) < 10 and abs(embolden) < 1):
        raise InputError(
            f"cannot draw text of size {size}, stretch {stretch}, "
            f"slant {slant} and weight {embolden}"
        )
    font = face.font()
    glyphs, advance = shape(text, face, font)
    scale = size / font.face.upem
    check_size(max(advance * scale * stretch, 1), 3 * size + 1, "the line")
    font.synthetic_bold = embolden, embolden, True
    canvas = harfbuzz.RasterDraw()
    # Rows are stored from the bottom, so drawing upside down gives an upright array.
    matrix = scale * stretch, 0, scale * slant, -scale
    for glyph, x, y in glyphs:
        canvas.transform = (*matrix, scale * (x * stretch + y * slant), -scale * y)
        canvas.draw_glyph(font, glyph)
    image = canvas.render()
    if image is None or not image.extents.width * image.extents.height:
        return np.zeros((1, 1), np.uint8), 0
    extents = image.extents
    rows = np.frombuffer(image.buffer, np.uint8).reshape(extents.height, extents.stride)
    return rows[:, : extents.width], -extents.y_origin
