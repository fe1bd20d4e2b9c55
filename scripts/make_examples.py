"""Draw the files in examples/, and the README's picture.

python -m scripts.make_examples FONTS
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from fwcore.runs import Grey
from fwpy import synth
from fwpy.synth.degrade import skew
from fwpy.synth.pages import RenderedPage

EXAMPLES = Path(__file__).parent.parent / "examples"
POINT = 300 / 72
PARAGRAPHS = [
    ("این صفحه با چه قلمی چاپ شده است؟", "Titr-Bold.ttf", 20),
    (
        "هر قلم شکل ویژه‌ای به حرف‌ها می‌دهد. دندانه‌ها، نقطه‌ها و کشیدگی‌ها در هر طرح اندکی فرق دارند و همین "
        "فرق‌های کوچک برای شناختن آن بس است. برنامه نخست سطرها را پیدا می‌کند و سپس مرز هر حرف را دنبال "
        "می‌کند تا نام قلم، وزن و اندازه آن را برای هر سطر جداگانه بگوید.",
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
    "hand-c": ("Rubik-Regular.ttf", 9),
}
FONTS = {"Nazanin": "Nazli-Regular.ttf", "Zar": "XBZar-Regular.ttf", "Homa": "Homa-Regular.ttf"}


def save(pixels: Grey, name: str) -> None:
    """Sixteen greys keep the files small."""
    (EXAMPLES / name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels // 16 * 17).save(EXAMPLES / name, dpi=(300, 300), optimize=True)


def hocr(page: RenderedPage, lines: Grey) -> str:
    spans = []
    for number in range(1, len(page.baselines) + 1):
        y, x = np.nonzero(lines == number)
        spans.append(
            f'<span class="ocr_line" id="line_{number}" title="bbox {x.min()} {y.min()} {x.max() + 1} {y.max() + 1}"></span>\n'
        )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<html xmlns="http://www.w3.org/1999/xhtml">\n'
        '<head><title>page</title><meta name="ocr-capabilities" content="ocr_page ocr_line"/></head>\n'
        f'<body><div class="ocr_page" title="bbox 0 0 {lines.shape[1]} {lines.shape[0]}">\n{"".join(spans)}</div></body></html>\n'
    )


def main(fonts: Path) -> None:
    page = synth.render_page(
        [(text, fonts / name, size * POINT) for text, name, size in PARAGRAPHS],
        (1150, 1640),
        margin=90,
    )
    save(skew(synth.degrade(page.pixels, "printer", 0), 0.8), "page.png")
    lines = np.asarray(Image.fromarray(page.lines.astype(np.uint8)).rotate(0.8, expand=True))
    (EXAMPLES / "page.hocr").write_text(hocr(page, lines))
    for name, (font, hand) in HANDS.items():
        for number in (1, 2):
            save(
                synth.scrawl(fonts / font, hand, seed=10 * hand + number),
                f"writers/{name}/{number}.png",
            )
    save(synth.scrawl(fonts / HANDS["hand-b"][0], HANDS["hand-b"][1], seed=0), "questioned.png")
    rng = np.random.default_rng(0)
    for name, font in FONTS.items():
        for number in range(1, 7):
            line = synth.render_line(
                synth.random_text(10, rng), fonts / font, rng.uniform(11, 15) * POINT
            )
            save(synth.degrade(line, "printer", rng), f"fonts/{name}/{number}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
