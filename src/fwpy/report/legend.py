"""A legend under a picture."""

from collections.abc import Sequence
from contextlib import suppress

from PIL import Image, ImageDraw, ImageFont

from fwpy.errors import FwpyError

LEAST_SIZE = 12  # pixels to the em
EMS_ACROSS = 55  # the picture's width, in the legend's ems
LONGEST_NAME = 60  # characters


def with_legend(picture: Image.Image, entries: Sequence[tuple[str, str]]) -> Image.Image:
    """The picture with a strip below it that shows each (colour, name). No pixel of it moves."""
    if not entries:
        return picture
    size = max(LEAST_SIZE, picture.width // EMS_ACROSS)
    keys = [_key(colour, name[:LONGEST_NAME], size) for colour, name in entries]
    width = max(picture.width, size + max(key.width for key in keys))
    places = []
    left = size
    top = picture.height + size // 2
    for key in keys:
        if left + key.width > width:
            left, top = size, top + key.height
        places.append((left, top))
        left += key.width
    sheet = Image.new("RGB", (width, top + keys[-1].height + size // 2), "white")
    sheet.paste(picture)
    sheet.paste("#999999", (0, picture.height, width, picture.height + 1))
    for key, place in zip(keys, places, strict=True):
        sheet.paste(key, place)
    return sheet


def _key(colour: str, name: str, size: int) -> Image.Image:
    """A square of the colour and its name, with some space after them."""
    words = _lettering(name, size)
    key = Image.new("RGB", (words.width + 3 * size, 2 * size), "white")
    key.paste(colour, (0, size // 2, size, size // 2 + size))
    key.paste(words, (size + size // 2, size - words.height // 2))
    return key


def _lettering(name: str, size: int) -> Image.Image:
    """Pillow's own font has only Latin letters, and Pillow does not always join Arabic ones."""
    if not name.isascii():
        with suppress(FwpyError):  # without the extras or the letters, the name is escaped
            from fwpy.synth.faces import plain_font
            from fwpy.synth.render import render_line

            return Image.fromarray(render_line(name, plain_font(), 0.9 * size, margin=0))
    plain = " ".join(name.encode("ascii", "backslashreplace").decode().split())
    font = ImageFont.load_default(size)
    words = Image.new("L", (round(font.getlength(plain)) + 2, 2 * size), 255)
    ImageDraw.Draw(words).text((0, size), plain, fill=0, font=font, anchor="lm")
    return words
