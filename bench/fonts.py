"""The font figures of docs/accuracy.md.

python -m bench.fonts DATA [SECTION...]

DATA holds fonts/, text/, printed/ and handwriting/. Set FWPY_CACHE to the training script's cache,
which the section "unknown" refits from. Pillow must have Raqm, as the second rasteriser.
"""

import os
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import fwpy
from bench.tables import balanced, calibration_error, table
from fwpy import synth
from fwpy.evaluate import font_learning_curves
from fwpy.fonts.judge import Judge
from fwpy.synth.degrade import compress, rule, shade, skew
from scripts import corpus, train_fonts

COUNTS = [1, 3, 10, 30, 80]  # labels a book


def each(work, items):
    return [outcome.result for outcome in fwpy.process_pages(work, items, -1)]


def office_scan(pixels, seed):
    return synth.degrade(pixels, "scanner", seed, scale=2 / 3)


def is_development(sample):
    """Settings were chosen on these documents alone."""
    return zlib.crc32(sample.columns["doc"].encode()) % 2 == 0


def freetype_line(text, face, size):
    font = ImageFont.truetype(face.path, size, face.index, layout_engine=ImageFont.Layout.RAQM)
    text = face.spelled(text.translate(dict.fromkeys(map(ord, face.missing(text)))))
    x0, y0, x1, y1 = font.getbbox(text, direction="rtl", language="fa")
    image = Image.new("L", (x1 - x0 + 20, y1 - y0 + 20), 255)
    ImageDraw.Draw(image).text((10 - x0, 10 - y0), text, 0, font, direction="rtl", language="fa")
    return np.asarray(image)


def rendered(data, words, count, scanned=False):
    """Lines of held-out prose from FreeType, as (face, pixels), at 9 to 18 points and 300 dpi."""
    prose, rng = corpus.Prose(data / "text", held_out=True), np.random.default_rng(words)
    lines = [
        (face, freetype_line(prose.draw(words, rng), face, rng.integers(38, 76)))
        for face in synth.load_faces(data / "fonts")
        for _ in range(count)
    ]
    return [(face, office_scan(pixels, rng) if scanned else pixels) for face, pixels in lines]


def design(face):
    return train_fonts.LABELS.get(face.family, face.family)


def best(results):
    return np.array([result.candidates[0].label if result.candidates else "" for result in results])


def refused(results):
    return np.array([result.status != "ok" for result in results])


def by_design(labels, right):
    return np.mean([right[labels == label].mean() for label in set(labels)])


def paper_models(data):
    """The papers' methods, trained on lines of every shipped face."""
    rng, prose = np.random.default_rng(0), corpus.Prose(data / "text")
    variants = [
        v
        for v in train_fonts.all_variants(corpus.families(data / "fonts"))
        if v.face.bold == v.bold and v.face.italic == v.italic
    ]
    lines = [
        (design(v.face), train_fonts.draw_specimen(prose.draw(10, rng), v, rng).pixels)
        for v in variants
        for _ in range(40)
    ]
    lines = [(label, pixels) for label, pixels in lines if fwpy.prepare_page(pixels).lines]
    return {
        name: fwpy.FontRecognizer(name, n_jobs=-1).fit(
            [p for _, p in lines], [label for label, _ in lines]
        )
        for name in ("wavelet", "sobel-roberts")
    }


def pdf_lines(data, peers=True):
    model = fwpy.FontRecognizer.pretrained()
    samples = fwpy.read_dataset(data / "printed/pdf_lines/manifest.csv")
    truth = np.array([model._fitted()[1].resolve(sample.label) or "" for sample in samples])
    known, tuned = truth != "", np.array([is_development(sample) for sample in samples])
    bold = np.array([sample.columns["style"] == "Bold" for sample in samples])
    points = np.array([float(sample.columns["size_pt"]) for sample in samples])
    clean = [sample.read().pixels for sample in samples]
    conditions = {
        "as cut": (clean, 300),
        "200 dpi office scan": ([office_scan(p, seed) for seed, p in enumerate(clean)], 200),
        "skewed 4°": ([skew(p, 4) for p in clean], 300),
        "shadowed": ([shade(p, seed) for seed, p in enumerate(clean)], 300),
        "ruled": ([rule(p, int(0.8 * len(p))) for p in clean], 300),
        "JPEG at quality 30": ([compress(p, 30) for p in clean], 300),
    }
    rows, others = [], paper_models(data) if peers else {}
    for name, (images, dpi) in conditions.items():
        results = each(model.identify, [fwpy.Page(pixels, dpi) for pixels in images])
        right, sizes = best(results) == truth, np.array([result.size_pt or 0 for result in results])
        stated = np.array(
            [result.candidates[0].probability if result.candidates else 0 for result in results]
        )
        rows.append(
            [
                name,
                right[known].mean(),
                right[known & ~tuned].mean(),
                balanced(bold, [bool(result.bold) for result in results]),
                (np.abs(sizes / points - 1) <= 0.1)[known].mean(),
                refused(results)[known].mean(),
                refused(results)[~known].mean(),
                calibration_error(stated[~refused(results)], right[~refused(results)]),
                *(
                    (best(map(other.identify, images)) == truth)[known].mean()
                    if len(rows) < 2
                    else ""
                    for other in others.values()
                ),
            ]
        )
    header = [
        "Lines",
        "Top-1",
        "Top-1, untuned documents",
        "Bold",
        "Size",
        "Known refused",
        "Others refused",
        "Calibration error",
        *others,
    ]
    table(
        f"PDF lines ({known.sum()} in shipped designs, {(known & ~tuned).sum()} untuned; {(~known).sum()} others)",
        header,
        rows,
    )
    return others


def other_rasteriser(data, peers=None):
    model, rows = fwpy.FontRecognizer.pretrained(), []
    for words, scanned in ((10, False), (10, True), (4, False), (2, False), (1, False)):
        faces, images = zip(*rendered(data, words, 10, scanned), strict=True)
        truth, results = np.array([design(face) for face in faces]), each(model.identify, images)
        judged = np.array([result.status != "too-little-text" for result in results])
        italic = balanced(
            np.array([face.italic for face in faces])[judged],
            np.array([bool(r.italic) for r in results])[judged],
        )
        others = [
            by_design(truth, best(map(other.identify, images)) == truth) if words == 10 else ""
            for other in (peers or {}).values()
        ]
        rows.append(
            [
                f"{words}{', scanned' * scanned}",
                by_design(truth, best(results) == truth),
                italic,
                refused(results)[judged].mean(),
                1 - judged.mean(),
                *others,
            ]
        )
    table(
        "FreeType renders of unseen text",
        ["Words", "Top-1", "Italic", "Refused", "Too little", *(peers or {})],
        rows,
    )


def known_fonts(data):
    other_rasteriser(data, pdf_lines(data))


def unknown_fonts(data):
    """Each third of the designs is left out of the projection, the prototypes and the calibration."""
    statistics = train_fonts.Statistics(
        train_fonts.cached_lines(data / "fonts", data / "text", os.environ.get("FWPY_CACHE"))
    )
    names, counts, adding = np.unique(statistics.lines.labels), {}, []
    sets = {"clean": rendered(data, 10, 10), "scanned": rendered(data, 10, 10, scanned=True)}
    for fold in range(3):
        model, left_out = fwpy.FontRecognizer.pretrained(), tuple(names[fold::3])
        model._own_base = Judge.from_arrays(train_fonts.fit(statistics, left_out))
        for name, lines in sets.items():
            results, truth = (
                each(model.identify, [pixels for _, pixels in lines]),
                np.array([design(face) for face, _ in lines]),
            )
            out = np.isin(truth, left_out)
            counts.setdefault(name, []).append(
                [by_design(truth[side], refused(results)[side]) for side in (out, ~out)]
            )
        before = by_design(truth[~out], (best(results) == truth)[~out])
        files = {face.path: face.family for face, _ in lines if design(face) in left_out}
        model.add_fonts(files)
        labels = {f.family: f.label for f in model.added_fonts_}
        results = each(model.identify, [pixels for _, pixels in lines])
        right = best(results) == np.array(
            [labels.get(face.family, design(face)) for face, _ in lines]
        )
        print(
            [(f.family, f.duplicate_of) for f in model.added_fonts_ if f.duplicate_of],
            file=sys.stderr,
        )
        adding.append(
            [
                by_design(truth[out], right[out]),
                refused(results)[out].mean(),
                before - by_design(truth[~out], right[~out]),
            ]
        )
    table(
        "Designs left out of training",
        ["Lines", "Theirs refused", "Known refused"],
        [[name, *np.mean(c, 0)] for name, c in counts.items()],
    )
    table(
        "The same designs added from their files",
        ["Top-1", "Refused", "Points that the others lose"],
        [np.mean(adding, 0)],
    )
    model = fwpy.FontRecognizer.pretrained()
    rows = []
    for name in ("ahawp", "pohdb", "csafe"):
        lines = [
            line
            for page in each(model.analyze, corpus.hands(data / "handwriting", name)[::3])
            for line in page.lines
        ]
        rows.append([name, np.mean([line.status != "ok" for line in lines])])
    table("Handwritten lines", ["Set", "Refused"], rows)


def books(data):
    """The first half of each book's lines to train on, and the second half to test."""
    samples = fwpy.read_dataset(data / "printed/book_lines/manifest.csv")
    place = np.concatenate(
        [
            np.arange(count) / count
            for count in np.unique([s.label for s in samples], return_counts=True)[1]
        ]
    )
    return sorted(samples, key=lambda sample: (sample.label, sample.path)), [
        (place < 0.5, place >= 0.5)
    ]


def self_training(data):
    (samples, split), rows = books(data), []
    for methods, counts, seeds in ((["auto"], COUNTS, 4), (["wavelet", "sobel-roberts"], [3], 2)):
        for name, shares in font_learning_curves(
            samples, counts, methods, split=split, seeds=seeds
        ).items():
            found = dict(zip(counts, shares.mean(0), strict=True))
            rows.append([name, *(found.get(count, "") for count in COUNTS)])
    table("Scanned books, by labels a book", ["Method", *COUNTS], rows)
    train, test = (
        [s for s, chosen in zip(samples, side, strict=True) if chosen] for side in split[0]
    )
    group, rows = {s.label: s.columns["typeface_group"] for s in samples}, []
    prose, faces = (
        corpus.Prose(data / "text"),
        [
            face
            for face in synth.load_faces(data / "fonts")
            if face.family in ("Nazli", "Amiri", "Homa")
        ],
    )
    for seed in range(3):
        rng = np.random.default_rng(seed)
        chosen = {
            id(s)
            for book in group
            for s in rng.choice([s for s in train if s.label == book], 3, replace=False)
        }
        mixed = [s if id(s) in chosen else replace(s, label=None) for s in train]
        foreign = [
            fwpy.Sample(
                synth.degrade(
                    freetype_line(prose.draw(10, rng), faces[i % len(faces)], 56), "fax", rng
                )
            )
            for i in range(400)
        ]
        labelled = [s for s in mixed if s.label]
        models = [fwpy.FontRecognizer(n_jobs=-1).fit(part) for part in (mixed, mixed + foreign)] + [
            fwpy.FontRecognizer.pretrained().enroll(labelled)
        ]
        rows.append([])
        for model in models:
            results = [model.identify(sample) for sample in test]
            answers = best(results)
            rows[-1].append(
                [
                    np.mean(answers == [s.label for s in test]),
                    np.mean(
                        [group.get(a) == group[s.label] for a, s in zip(answers, test, strict=True)]
                    ),
                    refused(results).mean(),
                ]
            )
    names = "fit", "fit, with 400 unlabelled lines of other fonts", "pretrained, then enroll"
    table(
        "Three labels a book",
        ["Model", "Book", "Typeface group", "Refused"],
        [[name, *row] for name, row in zip(names, np.mean(rows, 0), strict=True)],
    )


SECTIONS = {"known": known_fonts, "unknown": unknown_fonts, "self-training": self_training}

if __name__ == "__main__":
    for section in sys.argv[2:] or SECTIONS:
        SECTIONS[section](Path(sys.argv[1]))
