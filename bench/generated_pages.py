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


def generate(faces, seed):
    """A degraded A4 page at 150 to 300 dpi, the map of its lines, and what was done to it."""
    rng = np.random.default_rng(seed)
    scale = rng.uniform(0.5, 1)
    face, heading = (faces[i] for i in rng.integers(len(faces), size=2))
    size, columns = rng.uniform(46, 62) * scale, int(rng.integers(1, 3))
    paragraphs = []
    for _ in range(30):
        if rng.random() < 0.3:
            paragraphs.append((synth.random_text(3, rng), heading, size * rng.uniform(1.2, 2.2)))
        paragraphs.append((synth.random_text(rng.integers(15, 70), rng), face, size))
    shape, margin = (int(3508 * scale), int(2480 * scale)), int(200 * scale)
    leading, gutter = rng.uniform(1.5, 2), int(size * rng.uniform(1.3, 3))
    page = synth.render_page(
        paragraphs, shape, columns=columns, leading=leading, margin=margin, gutter=gutter
    )
    pixels, lines = page.pixels.copy(), page.lines.copy()
    extra = rng.choice(["plain", "ruled", "framed", "picture", "border"])
    if extra == "ruled":
        pixels = rule(pixels, int(size * rng.uniform(1.6, 2.4)), int(rng.integers(1, 4)))
    if extra == "framed":
        for edge in (margin - 20, -margin + 20):
            pixels[edge : edge + 3, margin - 20 : -margin + 23] = 0
            pixels[margin - 20 : -margin + 23, edge : edge + 3] = 0
        if columns == 2:
            pixels[margin - 20 : -margin + 20, shape[1] // 2 : shape[1] // 2 + 2] = 0
    if extra == "picture":
        top, bottom = shape[0] // 3, shape[0] // 2
        covered = np.isin(lines, np.unique(lines[top - 20 : bottom + 20])) & (lines > 0)
        pixels[ndimage.maximum_filter(covered, 7)], lines[covered] = 255, 0
        tones = Image.fromarray(rng.integers(220, size=(12, 30), dtype=np.uint8))
        size = shape[1] - 2 * margin, bottom - top
        pixels[top:bottom, margin:-margin] = tones.resize(size, Image.Resampling.BICUBIC)
    degrees = rng.uniform(-15, 15) if rng.random() < 0.7 else 0
    pixels = skew(pixels, degrees).copy()
    lines = np.asarray(Image.fromarray(lines.astype(np.int32)).rotate(degrees, expand=True))
    if extra == "border":
        pixels[: margin // 3], pixels[:, -margin // 2 :] = 10, 10
    pixels = synth.degrade(pixels, "scanner", rng)
    if rng.random() < 0.5:
        pixels = shade(pixels, rng)
    return pixels, lines, f"{face.family}, {columns} columns, {extra}, {degrees:.0f}°"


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
    good = (
        (most >= 0.97 * shared.sum(0))
        & (most >= 0.75 * total)
        & (most >= 0.97 * shared.sum(1)[best])
    )
    return np.where(good, best, -1)[1:][total[1:] > 0]


def main(data, pages=120):
    """Seeds from 3000 took no part in choosing the preparation's settings."""
    faces = [
        f
        for f in synth.load_faces(data / "fonts")
        if not any(style in f.family for style in ("Nastaliq", "Ruqaa"))
    ]

    def score(seed):
        pixels, truth, _ = generate(faces, seed)
        prepared = prepare_page(pixels)
        found = found_lines(prepared, truth)
        return (
            len(found),
            (found >= 0).sum(),
            max(len(prepared.lines) - len(found), 0),
            (np.diff(found[found >= 0]) > 0).all(),
        )

    lines, whole, extra, ordered = np.sum(
        Parallel(-1)(delayed(score)(3000 + seed) for seed in range(pages)), 0
    )
    print(
        f"{whole / lines:.2%} of {lines} lines whole and unmerged; {extra} extra lines; {ordered} of {pages} pages in order"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
