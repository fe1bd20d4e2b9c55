"""Draw the files in examples/.

python -m scripts.make_examples FONTS
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from fwcore.runs import Grey
from fwpy import synth
from fwpy.synth.degrade import skew

EXAMPLES = Path(__file__).parent.parent / "examples"
POINT = 300 / 72  # pixels
SKEW = 0.8  # degrees
PARAGRAPHS = [
    ("این صفحه با چه قلمی چاپ شده است؟", "Titr-Bold.ttf", 20),
    (
        "هر قلم شکل ویژه‌ای به حرف‌ها می‌دهد. دندانه‌ها، نقطه‌ها و کشیدگی‌ها در هر طرح اندکی فرق دارند "
        "و همین فرق‌های کوچک برای شناختن آن بس است. برنامه نخست سطرها را پیدا می‌کند و سپس مرز هر "
        "حرف را دنبال می‌کند تا نام قلم، وزن و اندازه آن را برای هر سطر جداگانه بگوید.",
        "Nazli-Regular.ttf",
        14,
    ),
    ("چند سطر با قلم‌های دیگر", "Nazli-Bold.ttf", 16),
    ("کتاب‌های درسی و داستان‌های بلند را بیشتر با این قلم چاپ می‌کنند.", "XBNiloofar-Regular.ttf", 13),
    ("روزنامه‌ها برای ستون‌های باریک خود قلمی فشرده و خوانا می‌خواهند.", "XBYagut-Regular.ttf", 12),
    ("و این سطر آخر را کج نوشته‌ایم تا تفاوت آن با سطرهای دیگر دیده شود.", "XBZar-Italic.ttf", 13),
]
HANDS = {
    "hand-a": ("Vazirmatn-Regular.ttf", 3),
    "hand-b": ("DejaVuSans-Regular.ttf", 4),
    "hand-c": ("Cairo-Regular.ttf", 1),
}
FONTS = {"Nazanin": "Nazli-Regular.ttf", "Zar": "XBZar-Regular.ttf", "Homa": "Homa-Regular.ttf"}
HOCR = """<?xml version="1.0" encoding="UTF-8"?>
<html xmlns="http://www.w3.org/1999/xhtml">
<head><title>page</title><meta name="ocr-capabilities" content="ocr_page ocr_line"/></head>
<body><div class="ocr_page" title="bbox 0 0 {width} {height}">
{spans}</div></body></html>
"""


def save(pixels: Grey, name: str) -> None:
    """Sixteen greys keep the files small."""
    (EXAMPLES / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels // 16 * 17).save(EXAMPLES / name, dpi=(300, 300), optimize=True)


def hocr(lines: Grey) -> str:
    """The layout of a map that holds each ink pixel's line, from 1."""
    spans = ""
    for number in range(1, lines.max() + 1):
        y, x = np.nonzero(lines == number)
        box = f"{x.min()} {y.min()} {x.max() + 1} {y.max() + 1}"
        spans += f'<span class="ocr_line" id="line_{number}" title="bbox {box}"></span>\n'
    return HOCR.format(width=lines.shape[1], height=lines.shape[0], spans=spans)


def draw_page(fonts: Path) -> None:
    paragraphs = [(text, fonts / name, size * POINT) for text, name, size in PARAGRAPHS]
    page = synth.render_page(paragraphs, (1150, 1640), margin=90)
    save(skew(synth.degrade(page.pixels, "printer", 0), SKEW), "page.png")
    lines = Image.fromarray(page.lines.astype(np.uint8)).rotate(SKEW, expand=True)
    (EXAMPLES / "page.hocr").write_text(hocr(np.asarray(lines)))


def draw_hands(fonts: Path) -> None:
    for name, (font, hand) in HANDS.items():
        for number in (1, 2):
            pixels = synth.scrawl(fonts / font, hand, seed=10 * hand + number)
            save(pixels, f"writers/{name}/{number}.png")
    font, hand = HANDS["hand-b"]
    save(synth.scrawl(fonts / font, hand, seed=0), "questioned.png")


def draw_two_hands(fonts: Path) -> None:
    """A page that a second writer goes on with, and who also adds a note in the margin."""
    first, second = ((fonts / HANDS[name][0], HANDS[name][1]) for name in ("hand-b", "hand-c"))
    text = np.vstack([synth.scrawl(*first, seed=5)[:-50], synth.scrawl(*second, 3, seed=6)[50:]])
    note = Image.fromarray(synth.scrawl(*second, 2, seed=7)).reduce(2)
    page = Image.new("L", (text.shape[1] + note.width + 40, len(text)), 255)
    page.paste(Image.fromarray(text), (note.width + 40, 0))
    page.paste(note, (0, 200))
    save(np.asarray(page), "two-hands.png")


def draw_font_lines(fonts: Path) -> None:
    rng = np.random.default_rng(0)
    for name, font in FONTS.items():
        for number in range(1, 7):
            text = synth.random_text(10, rng)
            line = synth.render_line(text, fonts / font, rng.uniform(11, 15) * POINT)
            save(synth.degrade(line, "printer", rng), f"fonts/{name}/{number}.png")


def main(fonts: Path) -> None:
    draw_page(fonts)
    draw_hands(fonts)
    draw_two_hands(fonts)
    draw_font_lines(fonts)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
