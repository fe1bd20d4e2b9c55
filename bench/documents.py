"""The fonts of whole pages of real PDFs, for docs/accuracy-fonts.md.

python -m bench.documents DATA [pages] [two-fonts] [left-out] [photos] [groups] [scans] [size]

Each fold of documents is read by a model that was fitted without it. Set FWPY_CACHE to the training
script's cache. Shares are of the Persian letters, unless they are of lines or words.
"""

import os
import zlib
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageFilter

import fwpy
from bench.tables import balanced, run_sections, table
from fwpy.cli.font_pages import embed_lines
from fwpy.fonts.default import font_method
from fwpy.fonts.grouping import NamedImpressions, group_typefaces
from fwpy.synth import load_faces
from fwpy.synth.degrade import compress
from scripts import train_fonts
from scripts.fonts.documents import FOLDS, Capture, drawn, mapped, matching_words, read_documents
from scripts.fonts.gather import gather
from scripts.fonts.space import Statistics
from scripts.fonts.words import fit_words

TEACHING_PAGES = 8


def photographed(document):
    """150 dpi through a lens, in uneven light, by other code than the training's devices."""
    rng = np.random.default_rng(int(document.path.stem))
    tilted = mapped(drawn(document, 300), np.eye(2) + rng.normal(0, 0.015, (2, 2)))
    image = Image.fromarray(tilted.pixels).filter(ImageFilter.GaussianBlur(rng.uniform(1, 1.8)))
    grey = np.asarray(image.reduce(2), np.float32) / 255
    light = Image.fromarray(rng.uniform(150, 235, (3, 3)).astype(np.float32))
    light = np.asarray(light.resize(grey.shape[::-1], Image.Resampling.BICUBIC))
    grey = light * (0.18 + 0.82 * grey) + 4 * rng.standard_normal(grey.shape, np.float32)
    pixels = compress(grey.clip(0, 255).astype(np.uint8), 75)
    return Capture(pixels, tilted.to_points * [[2], [2], [1]])


CAPTURES = {
    "300 dpi": lambda document: drawn(document, 300),
    "96 dpi": lambda document: drawn(document, 96),
    "150 dpi phone photo": photographed,
}


@cache
def documents(data):
    return [page for page in read_documents(data / "printed/pdf_pages") if page.words]


@cache
def training(data):
    patches = train_fonts.codebook(data)
    runs, words = gather(data, patches, os.environ.get("FWPY_CACHE"))
    return patches, Statistics(runs), words


@cache
def weights(data, fold):
    (patches, statistics, words), folds = training(data), frozenset([fold])
    odds = train_fonts.fit_odds(statistics, folds)
    return patches | train_fonts.fit_fonts(statistics, folds) | odds | fit_words(words, folds)


@cache
def segmented(document, name):
    """Several models read each page, so its lines are kept, and its pixels packed."""
    capture = CAPTURES[name](document)
    page = replace(fwpy.prepare_page(capture.pixels), page=fwpy.Page(np.ones((1, 1))))
    return page, replace(
        capture, pixels=(zlib.compress(capture.pixels.copy(), 1), capture.pixels.shape)
    )


def model_of(arrays):
    def segmenter(sample):
        given = sample.image
        return given if hasattr(given, "lines") else fwpy.prepare_page(sample)

    return fwpy.FontRecognizer.pretrained(replace(font_method(arrays), segmenter=segmenter))


def read(model, document, name):
    """A record for each true word, with the answer for the word of ours that covers most of it."""
    page, capture = segmented(document, name)
    packed, shape = capture.pixels
    pixels = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(shape)
    page = replace(page, page=fwpy.Page(pixels))
    found = [(word, line) for line in model.analyze(page).lines for word in line.words]
    boxes = capture.in_points(np.array([word.box for word, _ in found]).reshape(-1, 4))
    low, high = (
        pick(document.boxes[:, None, side], boxes[:, side])
        for pick, side in ((np.maximum, slice(2)), (np.minimum, slice(2, 4)))
    )
    shared = (high - low).clip(0).prod(2)
    records = []
    for truth, overlaps in zip(document.words, shared, strict=True):
        word, line = found[overlaps.argmax()] if overlaps.any() else (None, None)
        records.append(
            {
                "design": truth["design"],
                "arabic": truth["script"] == "arabic",
                "letters": int(truth["letters"]),
                "truly_bold": truth["bold"] == "1",
                "family": (word and word.family) or "",
                "script": word.script if word else "",
                "bold": bool(word and word.bold),
                "line": f"{document.path} {line and line.box}",
                "line_family": (line and line.family) or "",
                "probability": (line and line.probability) or 0.0,
                "size": ((line and line.size_px) or 0)
                * capture.points_a_pixel
                / float(truth["size_pt"]),
            }
        )
    return records


def columns(records):
    return {name: np.array([record[name] for record in records]) for name in records[0]}


def line_figures(words, shipped):
    """The share of lines within 5% in size, and the calibration error by letters."""
    by_line = defaultdict(list)
    for index in np.flatnonzero(words["arabic"]):
        by_line[words["line"][index]].append(index)
    mains = [max(own, key=lambda index: words["letters"][index]) for own in by_line.values()]
    sized = np.abs(words["size"][mains] - 1)[shipped[mains]] <= 0.05
    named = words["arabic"] & (words["line_family"] != "")
    stated, letters = words["probability"][named], words["letters"][named]
    gaps = (stated - (words["line_family"] == words["design"])[named]) * letters
    error = (
        np.abs(np.bincount(np.minimum((stated * 10).astype(int), 9), gaps)).sum() / letters.sum()
    )
    return sized.mean(), error


def pages(data):
    rows, by_design = [], defaultdict(dict)
    models = [model_of(weights(data, fold)) for fold in range(FOLDS)]
    for name in CAPTURES:
        words = columns(
            [r for page in documents(data) for r in read(models[page.fold], page, name)]
        )
        arabic, letters = words["arabic"], words["letters"] * words["arabic"]
        shipped = np.isin(words["design"], models[0].classes_)
        right, named = words["family"] == words["design"], words["family"] != ""
        size, error = line_figures(words, shipped)
        rows.append(
            {
                "Capture": name,
                "Named rightly": np.average(right, weights=letters * shipped),
                "Named wrongly": np.average(named & ~right, weights=letters),
                "Latin words marked": np.mean(words["script"][~arabic] == "latin"),
                "Bold": balanced(words["truly_bold"][arabic], words["bold"][arabic]),
                "Size within 5%": size,
                "Calibration error": error,
            }
        )
        for design in np.unique(words["design"][arabic]):
            own = letters * (words["design"] == design)
            if own.sum() >= 1000:
                shares = (100 * np.average(flags, weights=own) for flags in (right, named & ~right))
                by_design[design] |= {"Design": design, "Letters": own.sum()}
                by_design[design][name] = "{:.0f} / {:.0f}".format(*shares)
    table("Whole pages", rows)
    table("Named rightly / wrongly", sorted(by_design.values(), key=lambda row: -row["Letters"]))


def phrases(document, known, rng):
    """Four words that follow each other in one font, as pixels, with their baseline's row."""
    boxes, fonts = document.boxes * 300 / 72, document.column("font")
    usable = (document.column("script") == "arabic") & np.isin(document.column("design"), known)
    pixels = drawn(document, 300).pixels
    for first in rng.permutation(np.flatnonzero(usable))[:30]:
        level = usable & (fonts == fonts[first]) & (np.abs(boxes[:, 3] - boxes[first, 3]) < 3)
        own = np.flatnonzero(level & (boxes[:, 0] >= boxes[first, 0]))
        own = own[np.argsort(boxes[own, 0])][:4]
        if len(own) == 4 and (boxes[own[1:], 0] - boxes[own[:-1], 2]).max() < 30:
            (x0, y0), (x1, y1) = (
                boxes[own, :2].min(0).astype(int),
                boxes[own, 2:].max(0).astype(int),
            )
            crop = pixels[y0:y1, x0:x1]
            yield (
                document.column("design")[first],
                crop,
                crop.mean(1).argmin(),
                boxes[own][:, [0, 2]] - x0,
            )


def two_fonts(data):
    """Each line is four words of one document beside four of another, in another design."""
    rng, right = np.random.default_rng(0), []
    for fold in range(FOLDS):
        model = model_of(weights(data, fold))
        own = [page for page in documents(data) if page.fold == fold][::2]
        found = [
            one
            for page in own
            for _, one in zip(range(4), phrases(page, model.classes_, rng), strict=False)
        ]
        for pair in rng.permutation(len(found))[: len(found) // 2 * 2].reshape(-1, 2):
            if found[pair[0]][0] == found[pair[1]][0]:
                continue
            line, left, boxes, truth = np.full((300, 3000), 255, np.uint8), 30, [], []
            for design, crop, baseline, spans in (found[index] for index in pair):
                line[150 - baseline :, left:][: len(crop), : crop.shape[1]] = crop
                boxes += [(left + x0, 0, left + x1, 300) for x0, x1 in spans]
                truth += [design] * len(spans)
                left += crop.shape[1] + 16
            (answer,) = model.analyze(line[:, : left + 30], [(0, 0, left + 30, 300)], [boxes]).lines
            right += [
                word.family == design for word, design in zip(answer.words, truth, strict=True)
            ]
    table("Lines in two fonts", [[len(right) // 8, np.mean(right)]], ["Lines", "Words right"])


def left_out(data):
    """The design is left out of the space and the prototypes, then taught from the other folds."""
    statistics, shares = training(data)[1], defaultdict(lambda: np.zeros(4))
    for fold in range(FOLDS):
        for design in np.unique(weights(data, fold)["labels"]):

            def letters(page, design=design):
                return sum(
                    int(w["letters"])
                    for w in page.words
                    if (w["design"], w["script"]) == (design, "arabic")
                )

            using = sorted((page for page in documents(data) if letters(page) > 50), key=letters)
            tested = [page for page in using if page.fold == fold]
            if not tested:
                continue
            without = train_fonts.fit_fonts(statistics, frozenset([fold]), (design,))
            model = model_of(weights(data, fold) | without)
            shares[design][:2] += named_as(model, tested, design, [""])
            if others := [page.path for page in using if page.fold != fold][-TEACHING_PAGES:]:
                find = model.add_documents(others).names().find
                names = {w["font"] for p in using for w in p.words if w["design"] == design}
                meant = [str(find(name)) for name in (design, *names)]
                shares[design][2:] += named_as(model, tested, design, meant)
    rows = [
        [design, int(own[1]), own[0] / own[1], own[2] / own[3] if own[3] else ""]
        for design, own in [*shares.items(), ("All", sum(shares.values()))]
    ]
    table("Designs left out", rows, ["Design", "Letters", "Refused", "Named once added"])


def named_as(model, tested, design, wanted):
    """How many of the design's letters get a wanted answer, and how many there are."""
    words = columns([record for page in tested for record in read(model, page, "300 dpi")])
    letters = words["letters"] * words["arabic"] * (words["design"] == design)
    return letters @ np.isin(words["family"], wanted), letters.sum()


def photos(data):
    """The shipped model on four real pages whose body is in Nazanin (model-labelled)."""
    model, rows = fwpy.FontRecognizer.pretrained(), []
    for path in sorted((data / "photos").iterdir()):
        if path.name.startswith(("exam", "syllabus")):
            image, row = Image.fromarray(fwpy.read_page(path).pixels), {"Page": path.name}
            for name, scale in (("As it is", 1), ("Halved", 0.5), ("Tripled", 3)):
                size = [round(side * scale) for side in image.size]
                lines = model.analyze(image.resize(size, Image.Resampling.LANCZOS)).lines
                words = [word for line in lines for word in line.words if word.script == "arabic"]
                named = [word.family == "Nazanin" for word in words]
                row[name] = np.average(named, weights=[w.amount for w in words]) if words else 0.0
            rows.append(row)
    table("Persian text named Nazanin", rows)


def groups(data):
    """The lines of eight documents in Nazanin, which take the three captures in turn."""

    def share(page):
        return np.mean((page.column("design") == "Nazanin") & (page.column("script") == "arabic"))

    best = {page.name: page for page in sorted(documents(data), key=share)}
    chosen, found, inside = sorted(best.values(), key=share)[-8:], [], []
    for page, name in zip(chosen, cycle(CAPTURES)):
        capture = CAPTURES[name](page)
        lines, impressions = embed_lines(fwpy.Sample(capture.pixels))
        boxes = capture.in_points(np.array([line.region for line in lines]))
        shared = matching_words(page.boxes, boxes)
        own = (page.column("design") == "Nazanin") & (page.column("script") == "arabic")
        inside += (own @ shared > shared.sum(0) / 2).tolist()
        found.append(impressions)
    sizes = np.bincount(group_typefaces(NamedImpressions.joined(found))[inside])
    row = [sizes.sum(), np.count_nonzero(sizes), sizes.max() / sizes.sum()]
    table("Eight documents in Nazanin", [row], ["Lines", "Groups", "In the largest"])


def scans(data):
    """What the shipped model says of real scans, whose fonts nobody has recorded."""
    model, rows = fwpy.FontRecognizer.pretrained(), []
    for path in sorted((data / "pages").iterdir()):
        if path.suffix not in (".xml", ".hocr"):
            page = fwpy.read_page(path, page=10 if "100pages" in path.name else 0)
            analysis = model.analyze(page)
            rows.append([path.name, analysis.family, 1.0 - analysis.summary.get(None, 0)])
    table("Real scans", rows, ["Page", "Commonest font", "Text named"])


def size(data):
    """The file of the shipped model with 80 font files added."""
    files = sorted({face.path for face in load_faces(data / "fonts")})[:80]
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.db")
        fwpy.FontRecognizer.pretrained().add_fonts(files).save(path)
        row = [len(files), f"{path.stat().st_size / 1e6:.1f}"]
    table("A model with added fonts", [row], ["Font files", "MB"])


if __name__ == "__main__":
    by_folds = {"pages": pages, "two-fonts": two_fonts, "left-out": left_out}
    shipped = {"photos": photos, "groups": groups, "scans": scans, "size": size}
    run_sections(by_folds | shipped)
