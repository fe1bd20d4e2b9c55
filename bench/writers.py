"""The identification figures of docs/accuracy-writers.md.

python -m bench.writers DATA [identification] [robustness] [photographs]

Set FWPY_CACHE to a folder to keep the peer's descriptors, which take 20 minutes, and the weights
that are fitted without each half of the writers, which take 5.
"""

import os
import zlib
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import fwcore
import fwpy
from bench import sift_vlad
from bench.hands import SETS, figures, folds
from bench.photographs import PAPERS, photograph
from bench.tables import each, run_sections, table
from fwpy import synth
from fwpy.evaluate.writers import score_answers, score_entries
from fwpy.store.contents import Entry
from fwpy.synth.degrade import compress, rule, shade, skew
from fwpy.vectors import unit_rows
from scripts import corpus

WHITENING_POWERS = (0.5, 0.75)
CLEAN = "ahawp", "pohdb", "csafe"


def ours(data, name, change=None):
    return [fold.scores(change) for fold in folds(data, name)]


def vlad_vectors(name, samples):
    cache = os.environ.get("FWPY_CACHE")
    file = Path(cache or "", f"vlad-{name}.npy")
    if cache and file.exists():
        return np.load(file)
    pages = [sift_vlad.root_sift(sample.read().pixels) for sample in samples]
    vectors = sift_vlad.encode(sift_vlad.fit_codebook(pages), pages)
    if cache:
        np.save(file, vectors)
    return vectors


def plain_hinge(sample):
    counts = fwcore.hinge_histograms(sift_vlad.binarized(sample.read().pixels) == 0)
    return np.sqrt(counts / counts.sum((1, 2), keepdims=True)).ravel()


def whitened(known, rows, by_mean, power, split):
    def answers(train, test):
        whiten, codes = sift_vlad.whitener(rows[train], power), known.codes[train]
        gallery, members = whiten(rows[train]), codes == np.arange(len(known.labels))[:, None]
        means = unit_rows(members @ gallery)
        for query in whiten(rows[test]):
            cosines = gallery @ query
            scores = means @ query if by_mean else np.where(members, cosines, -9).max(1)
            yield scores, codes[np.argsort(-cosines)]

    return [score_answers(known, split, answers)]


def identification(data):
    """On each set, each peer gets the whitening and the use of a writer's pages that suit it."""
    rows = []
    for name in SETS:
        fold, paper = folds(data, name)[0], fwpy.WriterIdentifier("gabor-moments")
        known, found = fold.table, {"fwpy": [ours(data, name)]}
        peers = {"RootSIFT-VLAD": vlad_vectors(name, known.samples)}
        peers["Plain hinge"] = np.array(each(plain_hinge, known.samples))
        for peer, vectors in peers.items():
            settings = product((False, True), WHITENING_POWERS)
            found[peer] = [whitened(known, vectors, *own, fold.split) for own in settings]
        blocks = [
            Entry(entry.sample, paper.steps.encoder.encode_sample(page), b"")
            for entry, page in zip(fold.entries, fold.pages, strict=True)
        ]
        found["The paper's method"] = [[score_entries(paper, blocks, known, fold.split)]]
        best = {method: min(map(figures, runs)) for method, runs in found.items()}
        queries = sum(len(part.truth) for part in found["fwpy"][0])
        rows.append({"Set": name, "Queries": queries} | {key: own[1] for key, own in best.items()})
    table("Top-1", rows)


def in_form(pixels, faces):
    """The page pasted into a printed form, with rules and a round stamp across its corner."""
    height, width = pixels.shape
    page = np.full((height + 900, max(width + 300, 2000)), 255, np.uint8)
    for top, seed in ((40, 0), (height + 560, 1)):
        text = [(synth.random_text(45, seed + width), faces[(seed + width) % len(faces)], 50)]
        page[top : top + 330] = synth.render_page(text, (330, page.shape[1]), margin=30).pixels
    page[450 : 450 + height, 150 : 150 + width] = pixels
    image = Image.fromarray(page)
    ImageDraw.Draw(image).rectangle((110, 410, width + 190, height + 490), outline=0, width=3)
    words = [(synth.random_text(7, width), faces[0], 44)]
    stamp = Image.fromarray(synth.render_page(words, (420, 420), margin=85).pixels)
    for inset in (5, 30):
        ImageDraw.Draw(stamp).ellipse((inset, inset, 420 - inset, 420 - inset), outline=0, width=6)
    page = np.array(image)
    area = page[height + 300 : height + 720, 60:480]
    area[:] = np.minimum(area, np.maximum(np.asarray(stamp.rotate(20, fillcolor=255)), 70))
    return page


def photographed(paper, pixels):
    return photograph(pixels, paper, seed=zlib.crc32(np.ascontiguousarray(pixels[::16])))


def robustness(data):
    families = "Nazli", "XB Zar", "Vazirmatn"
    faces = [f for f in synth.load_faces(data / "fonts") if f.family in families and not f.italic]
    changes = {
        "whole": None,
        **{f"{count} line{'s' * (count > 1)}": count for count in (4, 2, 1)},
        "rescaled by ½": partial(corpus.rescaled, factor=0.5),
        "rescaled by 2": partial(corpus.rescaled, factor=2),
        "thickened by 2 px": corpus.thickened,
        "thinned by 1 px": corpus.thinned,
        "skewed 7°": partial(skew, degrees=7),
        "upside down": partial(np.rot90, k=2),
        "shadowed": partial(shade, seed=0),
        "ruled": partial(rule, spacing=110),
        "JPEG at quality 30": partial(compress, quality=30),
        "in a stamped form": partial(in_form, faces=faces),
    }
    rows = [
        [query, *(figures(ours(data, name, change))[1] for name in CLEAN)]
        for query, change in changes.items()
    ]
    table("Top-1 by query", rows, ["Query", *CLEAN])


def photographs(data):
    """Scans are enrolled, and the queries are photographed at 150 dpi on a desk."""
    changes = {"scanned": None} | {paper: partial(photographed, paper) for paper in PAPERS}
    scores = (ours(data, "ahawp", change) for change in changes.values())
    table("Photographed queries", [[figures(parts)[1] for parts in scores]], list(changes))


if __name__ == "__main__":
    run_sections({own.__name__: own for own in (identification, robustness, photographs)})
