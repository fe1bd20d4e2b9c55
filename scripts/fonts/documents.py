"""Real pages whose words have known fonts, as printers, screens, scanners and phones show them."""

import csv
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2
from PIL import Image
from scipy import ndimage

import fwpy
from fwpy.encode.lines import LineEncoder
from fwpy.encode.words import Words, find_words
from fwpy.fonts.prototypes import BOLD, ITALIC, TINY_EM
from fwpy.fonts.runs import Runs
from fwpy.fonts.words import ARABIC, LATIN, OTHER
from fwpy.synth import degrade
from fwpy.synth.degrade import rule
from scripts.fonts.designs import cut
from scripts.fonts.rendered import Tables
from scripts.fonts.tables import TINY, UNLABELLED, Cut, RunTable, WordTable, runs_of_words

FOLDS = 4
POINTS_AN_INCH = 72
FIRST_PAGE = 10**7  # the numbers below are the rendered paragraphs'
_SLANTED = re.compile("italic|oblique|cmmi|cmti", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Document:
    """A page, and the rows of words.csv that are on it."""

    path: Path
    name: str
    fold: int
    words: list[dict[str, str]]

    def column(self, name: str) -> Any:
        return np.array([word[name] for word in self.words])

    @property
    def boxes(self) -> Any:
        return np.column_stack([self.column(name) for name in ("x0", "y0", "x1", "y1")]).astype(
            float
        )


@dataclass(frozen=True, eq=False)
class Capture:
    """``to_points`` is the affine map, as (3, 2), from its pixels to the page's points."""

    pixels: Any
    to_points: Any
    faked: int = 0  # a style that was added to all the text

    def in_points(self, boxes: Any) -> Any:
        """Boxes of the same width and height around their mapped centres."""
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ self.to_points[:2] + self.to_points[2]
        halves = (boxes[:, 2:] - boxes[:, :2]) / 2 * self.points_a_pixel
        return np.hstack([centres - halves, centres + halves])

    @property
    def points_a_pixel(self) -> float:
        return float(abs(np.linalg.det(self.to_points[:2])) ** 0.5)


def read_documents(folder: Path) -> list[Document]:
    with (folder / "words.csv").open(encoding="utf-8-sig") as file:
        words = defaultdict(list)
        for row in csv.DictReader(file):
            words[row["path"]].append(row)
    names = {Path(page.path).name: page.columns["doc"] for page in fwpy.read_dataset(folder)}
    folds = _folds(names, words)
    return [Document(folder / path, name, folds[name], words[path]) for path, name in names.items()]


def _folds(names: dict[str, str], words: dict[str, list[dict[str, str]]]) -> dict[str, int]:
    """Each document goes, largest first, to the fold that has least of its designs so far."""
    letters: dict[str, Counter[str]] = defaultdict(Counter)
    for path, name in names.items():
        for word in words[path]:
            letters[name][word["design"]] += int(word["letters"]) * (word["script"] == "arabic")
    totals = sum(letters.values(), Counter())
    held: list[Counter[str]] = [Counter() for _ in range(FOLDS)]
    folds = {}
    for name, own in sorted(letters.items(), key=lambda item: -item[1].total()):
        clashes = [
            sum(
                n * (fold[label] / (totals[label] + 1) + fold.total() / totals.total())
                for label, n in own.items()
            )
            for fold in held
        ]
        folds[name] = int(np.argmin(clashes))
        held[folds[name]] += own
    return folds


def drawn(document: Document, dpi: float) -> Capture:
    scale = POINTS_AN_INCH / dpi
    pixels = fwpy.read_page(document.path, dpi=dpi).pixels
    return Capture(pixels, np.array([[scale, 0], [0, scale], [0, 0]]))


def mapped(capture: Capture, linear: Any) -> Capture:
    """The capture under a linear map about its centre, given from the new pixels to the old."""
    centre = np.array(capture.pixels.shape[::-1]) / 2
    back = np.vstack([linear, centre - centre @ linear])
    image = Image.fromarray(capture.pixels)
    moved = image.transform(
        image.size,
        Image.Transform.AFFINE,
        back.T.ravel().tolist(),
        Image.Resampling.BILINEAR,
        fillcolor=255,
    )
    to_points = back @ capture.to_points[:2] + np.outer([0, 0, 1], capture.to_points[2])
    return Capture(np.asarray(moved), to_points, capture.faked)


def matching_words(truth: Any, found: Any) -> Any:
    """By true box and found box: how much width they share, if they are on one line."""
    middles = (found[:, 1] + found[:, 3]) / 2
    level = (middles > truth[:, 1, None]) & (middles < truth[:, 3, None])
    shared = np.minimum(found[:, 2], truth[:, 2, None]) - np.maximum(found[:, 0], truth[:, 0, None])
    return shared.clip(0) * level


def document_tables(document: Document, encoder: LineEncoder, number: int) -> Tables:
    rng, signs, runs, words = np.random.default_rng(number), _signs(document.path), [], []
    for index, capture in enumerate(_captures(document, rng)):
        lines = fwpy.prepare_page(capture.pixels, angle=0).lines
        if not (lines and document.words):
            continue
        whole = Runs.whole(lines)
        found, page = find_words(lines, whole.shapes), FIRST_PAGE + 10 * number + index
        scripts, styles, cuts, sizes = _labels(document, capture, found, signs)
        words.append(WordTable.of(found, scripts, styles, cuts, page, document.fold))
        for parted, truths in runs_of_words(whole, found, cuts, sizes, rng):
            runs.append(RunTable.of(encoder, capture.pixels, parted, truths, page, document.fold))
    return runs, words


def _captures(document: Document, rng: np.random.Generator) -> Iterator[Capture]:
    sharp = drawn(document, 300)
    yield sharp
    yield drawn(document, 96 if rng.random() < 0.6 else rng.uniform(85, 170))
    fine = drawn(document, 200)
    turn = rng.normal(0, 0.02)
    turned = mapped(fine, np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]]))
    yield _through(turned, "phone", rng.uniform(0.55, 0.9), rng)
    soft = ndimage.gaussian_filter(fine.pixels, rng.uniform(0.5, 1.5))  # out of focus
    pale = 255 - (~soft * np.float32(rng.uniform(0.5, 1))).astype(np.uint8)
    yield _through(replace(fine, pixels=pale), None, rng.uniform(0.6, 1), rng)
    device = rng.choice(["scanner", "fax"], p=(0.7, 0.3))
    ruled = rule(fine.pixels, rng.integers(35, 70), 1) if rng.random() < 0.25 else fine.pixels
    scale = rng.uniform(0.9 if device == "fax" else 0.5, 1)
    yield _through(replace(fine, pixels=ruled), device, scale, rng)
    # As a word processor fakes them, for the designs whose real bold or italic is not to be had.
    bold = Capture(_thickened(sharp.pixels, rng.choice([1, 2, 2, 3])), sharp.to_points, BOLD)
    yield _through(bold, None, 1 if rng.random() < 0.5 else rng.uniform(0.35, 0.7), rng)
    if rng.random() < 0.5:
        bold = Capture(_thickened(fine.pixels, 1), fine.to_points, BOLD + ITALIC)
        upright = bold if rng.random() < 0.3 else replace(fine, faked=ITALIC)
        slanted = mapped(upright, np.array([[1, 0], [rng.uniform(0.17, 0.36), 1]]))
        yield _through(slanted, rng.choice([None, None, "scanner"]), rng.uniform(0.5, 1), rng)
    small = _through(fine, rng.choice([None, "scanner"]), 0.55, rng)
    yield _through(small, None, rng.uniform(0.4, 0.58), rng, Image.Resampling.LANCZOS)  # 50 dpi
    yield _blurred_bold(sharp, rng)


def _blurred_bold(sharp: Capture, rng: np.random.Generator) -> Capture:
    """Without these, the model would learn that a blurred page is never all bold."""
    bold = Capture(_thickened(sharp.pixels, rng.choice([1, 2, 2])), sharp.to_points, BOLD)
    return _through(_through(bold, None, 2 / 3, rng), "phone", rng.uniform(0.55, 0.9), rng)


def _thickened(pixels: Any, extra: int) -> Any:
    """With strokes ``extra`` pixels wider."""
    return ndimage.minimum_filter(pixels, extra + 1)


def _through(
    capture: Capture,
    device: Any,
    scale: float,
    rng: np.random.Generator,
    resampling: Image.Resampling = Image.Resampling.BOX,
) -> Capture:
    if device:
        pixels = degrade(capture.pixels, device, rng, scale=scale)
    else:
        size = [round(side * scale) for side in capture.pixels.shape[::-1]]
        pixels = np.asarray(Image.fromarray(capture.pixels).resize(size, resampling))
    return Capture(pixels, capture.to_points / [[scale], [scale], [1]], capture.faked)


def _signs(path: Path) -> tuple[Any, Any]:
    """The centre of each character in points, and its script. words.csv has no digits or signs."""
    with pypdfium2.PdfDocument(path) as pdf:
        height, text = pdf[0].get_height(), pdf[0].get_textpage()
        centres, scripts = [], []
        for index in range(text.count_chars()):
            character = chr(pypdfium2.raw.FPDFText_GetUnicode(text, index))
            if not character.isspace():
                x0, y0, x1, y1 = text.get_charbox(index)
                centres.append([(x0 + x1) / 2, height - (y0 + y1) / 2])
                scripts.append(_script(character))
    return np.array(centres).reshape(-1, 2), np.array(scripts, int)


def _script(character: str) -> int:
    if unicodedata.category(character)[0] in "NPS" and character != "\ufffd":
        return OTHER
    name = unicodedata.name(character, "")
    return LATIN if name.startswith(("LATIN", "MATHEMATICAL", "GREEK")) else UNLABELLED


def _labels(
    document: Document, capture: Capture, found: Words, signs: tuple[Any, Any]
) -> tuple[Any, Any, list[Cut | None], Any]:
    """Each found word's script, style, cut and em in pixels. A style of −1 is not known."""
    boxes = capture.in_points(found.boxes)
    shared = matching_words(document.boxes, boxes)
    best, widths = shared.argmax(0), boxes[:, 2] - boxes[:, 0]
    fonts, arabic = document.column("font"), document.column("script") == "arabic"
    known = (shared * (fonts[:, None] == fonts[best]) * (arabic[:, None] == arabic[best])).sum(
        0
    ) > 0.55 * widths
    scripts = np.where(known, np.where(arabic[best], ARABIC, LATIN), UNLABELLED)
    inside = ((signs[0][:, None] > boxes[:, :2] - 1) & (signs[0][:, None] < boxes[:, 2:] + 1)).all(
        2
    )
    for word in np.flatnonzero(~known & (shared[arabic].sum(0) == 0) & inside.any(0)):
        own = signs[1][inside[:, word]]
        if UNLABELLED not in own:
            scripts[word] = LATIN if LATIN in own else OTHER
    styles = BOLD * (document.column("bold") == "1") + ITALIC * np.array(
        [bool(_SLANTED.search(name)) for name in fonts]
    )
    styles = np.where(known, styles[best] | capture.faked, -1)
    labels = document.column("design")[best]
    sizes = document.column("size_pt").astype(float)[best] / capture.points_a_pixel
    cuts = [
        Cut(str(label), cut(font) + TINY * bool(size < TINY_EM), int(style)) if own else None
        for label, font, style, size, own in zip(
            labels, fonts[best], styles, sizes, scripts == ARABIC, strict=True
        )
    ]
    return scripts, styles, cuts, sizes
