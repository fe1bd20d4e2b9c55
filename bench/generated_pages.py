"""Pages with known lines: columns, headings, rules, pictures, skew and shadow.

python -m bench.generated_pages DATA
"""

import sys
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from PIL import Image
from scipy import ndimage

from fwcore.runs import paint_runs
from fwpy import prepare_page, synth
from fwpy.synth.degrade import rule, shade, skew

FIRST_SEED = 3000  # seeds from here took no part in choosing the preparation's settings
CALLIGRAPHIC = ("Nastaliq", "Ruqaa")


def generate(faces, seed):
    """A degraded A4 page at 150 to 300 dpi, the map of its lines, and what was done to it."""
    rng = np.random.default_rng(seed)
    scale = rng.uniform(0.5, 1)
    face, heading = (faces[i] for i in rng.integers(len(faces), size=2))
    size = rng.uniform(46, 62) * scale
    columns = int(rng.integers(1, 3))
    paragraphs = random_paragraphs(face, heading, size, rng)
    shape = int(3508 * scale), int(2480 * scale)
    margin = int(200 * scale)
    leading = rng.uniform(1.5, 2)
    gutter = int(size * rng.uniform(1.3, 3))
    page = synth.render_page(
        paragraphs, shape, columns=columns, leading=leading, margin=margin, gutter=gutter
    )
    pixels, lines = page.pixels.copy(), page.lines.copy()
    extra = rng.choice(["plain", "ruled", "framed", "picture", "border"])
    if extra == "ruled":
        pixels = rule(pixels, int(size * rng.uniform(1.6, 2.4)), int(rng.integers(1, 4)))
    if extra == "framed":
        draw_frame(pixels, margin - 20, columns)
    if extra == "picture":
        draw_picture(pixels, lines, margin, rng)
    degrees = rng.uniform(-15, 15) if rng.random() < 0.7 else 0
    pixels = skew(pixels, degrees).copy()
    lines = np.asarray(Image.fromarray(lines.astype(np.int32)).rotate(degrees, expand=True))
    if extra == "border":
        pixels[: margin // 3] = pixels[:, -margin // 2 :] = 10
    pixels = synth.degrade(pixels, "scanner", rng)
    if rng.random() < 0.5:
        pixels = shade(pixels, rng)
    return pixels, lines, f"{face.family}, {columns} columns, {extra}, {degrees:.0f}°"


def random_paragraphs(face, heading, size, rng):
    paragraphs = []
    for _ in range(30):
        if rng.random() < 0.3:
            paragraphs.append((synth.random_text(3, rng), heading, size * rng.uniform(1.2, 2.2)))
        paragraphs.append((synth.random_text(rng.integers(15, 70), rng), face, size))
    return paragraphs


def draw_frame(pixels, inset, columns):
    for edge in (inset, -inset):
        pixels[edge : edge + 3, inset : -inset + 3] = 0
        pixels[inset : -inset + 3, edge : edge + 3] = 0
    if columns == 2:
        middle = pixels.shape[1] // 2
        pixels[inset:-inset, middle : middle + 2] = 0


def draw_picture(pixels, lines, margin, rng):
    """Put a band of smooth tones in the place of the lines that it would touch."""
    height, width = pixels.shape
    top, bottom = height // 3, height // 2
    covered = np.isin(lines, np.unique(lines[top - 20 : bottom + 20])) & (lines > 0)
    pixels[ndimage.maximum_filter(covered, 7)] = 255
    lines[covered] = 0
    tones = Image.fromarray(rng.integers(220, size=(12, 30), dtype=np.uint8))
    size = width - 2 * margin, bottom - top
    pixels[top:bottom, margin:-margin] = tones.resize(size, Image.Resampling.BICUBIC)


def found_lines(prepared, truth):
    """For each true line, the index of the line that holds it whole and unmerged, or −1.

    Whole is 97% of its detected ink and 75% of all its ink; unmerged is 97% of that line's text.
    """
    count = truth.max() + 1
    shared = np.zeros((len(prepared.lines) + 1, count))
    for row, line in zip(shared, prepared.lines, strict=False):
        x0, y0, x1, y1 = line.box
        ink = paint_runs(line.runs - np.int32([y0, x0, x0]), (y1 - y0, x1 - x0))
        row += np.bincount(truth[y0:y1, x0:x1][ink], minlength=count)
    shared[:, 0] = 0
    total = np.bincount(truth.ravel(), minlength=count)
    best, most = shared.argmax(0), shared.max(0)
    whole = (most >= 0.97 * shared.sum(0)) & (most >= 0.75 * total)
    unmerged = most >= 0.97 * shared.sum(1)[best]
    return np.where(whole & unmerged, best, -1)[1:][total[1:] > 0]


def score(faces, seed):
    """A page's true lines, those found, any extra ones, and whether they came in order."""
    pixels, truth, _ = generate(faces, seed)
    prepared = prepare_page(pixels)
    matches = found_lines(prepared, truth)
    found = matches[matches >= 0]
    extra = max(len(prepared.lines) - len(matches), 0)
    return len(matches), len(found), extra, (np.diff(found) > 0).all()


def main(data, pages=120):
    faces = synth.load_faces(data / "fonts")
    faces = [face for face in faces if not any(style in face.family for style in CALLIGRAPHIC)]
    scores = Parallel(-1)(delayed(score)(faces, FIRST_SEED + page) for page in range(pages))
    lines, whole, extra, ordered = np.sum(scores, 0)
    print(
        f"{whole / lines:.2%} of {lines} lines whole and unmerged; {extra} extra lines; "
        f"{ordered} of {pages} pages in order"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
