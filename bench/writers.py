"""The writer figures of docs/accuracy-writers.md.

python -m bench.writers DATA [identification] [open-set] [verification] [clustering] [robustness]
    [photographs]

Set FWPY_CACHE to a folder to keep the peer's descriptors, which take 20 minutes.
"""

import os
import zlib
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from sklearn.metrics import adjusted_rand_score, roc_curve

import fwcore
import fwpy
from bench import sift_vlad
from bench.hands import SETS, figures, folds
from bench.photographs import PAPERS, photograph
from bench.tables import calibration_error, each, picture, run_sections, table
from fwpy import plot, synth
from fwpy.evaluate.writers import score_answers, score_entries
from fwpy.synth.degrade import compress, rule, shade, skew
from fwpy.vectors import unit_rows
from fwpy.writers.clustering import cluster_hands
from fwpy.writers.evidence import HandVectors, pair_measures
from fwpy.writers.model import DOUBTFUL
from scripts import corpus

WHITENING_POWERS = (0.5, 0.75)


def ours(data, name, split, change=None):
    return [fold.scores(split, change) for fold in folds(data, name)]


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


def methods(data, name):
    """For each method, its settings: functions from a split to scores."""
    known, paper = folds(data, name)[0].table, fwpy.WriterIdentifier("gabor-moments")
    vlad = vlad_vectors(name, known.samples)
    blocks = each(paper.steps.entry, known.samples)

    def peer(rows, by_mean=False):
        return [partial(whitened, known, rows, by_mean, power) for power in WHITENING_POWERS]

    return {
        "auto": [partial(ours, data, name)],
        "RootSIFT-VLAD": peer(vlad),
        "RootSIFT-VLAD, by writer's mean": peer(vlad, by_mean=True),
        "plain hinge": peer(np.array(each(plain_hinge, known.samples))),
        "gabor-moments": [lambda split: [score_entries(paper, blocks, known, split)]],
    }


def identification(data):
    rows = {}
    for name, split in SETS.items():
        for method, settings in methods(data, name).items():
            row = rows.setdefault(method, {"Method": method})
            # Each peer gets the whitening that suits it best on each set.
            errors, row[f"{name} top-1"], _ = min(figures(run(split)) for run in settings)
            row[f"{name} mAP"] = max(figures(run(None))[2] for run in settings)
            row["Errors"] = row.pop("Errors", 0) + errors
    table("Identification", list(rows.values()))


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
        [query, *(figures(ours(data, name, split, change))[1] for name, split in SETS.items())]
        for query, change in changes.items()
    ]
    table("Top-1 by query", rows, ["Query", *SETS])


def photographs(data):
    """Scans are enrolled, and the queries are photographed at 150 dpi on a desk."""
    changes = {"scanned": None} | {paper: partial(photographed, paper) for paper in PAPERS}
    scores = (ours(data, "ahawp", SETS["ahawp"], change) for change in changes.values())
    table("Photographed queries", [[figures(parts)[1] for parts in scores]], list(changes))


def open_trials(fold, split, size):
    """For each query: whether it is enrolled, right and refused, and the stated probability."""
    codes, rng = fold.table.codes, np.random.default_rng(0)
    for turn in range(12 if size else 3):
        chosen = size and rng.choice(np.unique(codes[fold.asked]), size, replace=False)
        enrolled = np.isin(codes, chosen) if size else codes // 2 % 3 != turn
        for train, test in fold.splits(split):
            gallery = fold.model.emptied()
            gallery.add([fold.entries[row] for row in train[enrolled[train]]])
            contents, matcher = gallery.fitted()
            strangers = rng.permutation(test[~enrolled[test]])[:size]
            for row in np.append(test[enrolled[test]], strangers):
                ranking = matcher.rank(fold.entries[row].descriptor, 1, fold.model.calibration_)
                right = contents.labels[ranking.writers[0]] == fold.table.samples[row].label
                yield enrolled[row], right, ranking.unknown >= DOUBTFUL, ranking.probabilities[0]


def open_set(data):
    rows, outcomes = [], {}
    for name, split in SETS.items():
        for size in (None, 2):
            found = [
                trial for fold in folds(data, name) for trial in open_trials(fold, split, size)
            ]
            inside, right, refused, stated = map(np.array, zip(*found, strict=True))
            shares = (right & ~refused)[inside].mean(), refused[~inside].mean()
            rows.append([name, size or "two thirds", *shares, calibration_error(stated, right)])
            outcomes.setdefault(name, (stated, right))
    header = ["Set", "Writers enrolled", "Enrolled named", "Strangers refused", "Calibration error"]
    table("Open set", rows, header)
    picture(plot.reliability(outcomes), "reliability.png")


def ratios(data, name, change=None, across=id):
    """Those of one writer's pairs that differ by ``across``, and those of two writers' pairs."""
    same, different = [], []
    for fold in folds(data, name):
        rows = np.flatnonzero(fold.asked)
        sides = fold.queries(rows, change), fold.queries(rows, None)
        hands = (HandVectors.of([entry.descriptor for entry in side]) for side in sides)
        values = fold.model.calibration_.log10_lr(pair_measures(*hands))
        codes = fold.table.codes[rows]
        groups = np.array([across(fold.table.samples[i]) for i in rows])
        same.append(values[(codes[:, None] == codes) & (groups[:, None] != groups)])
        different.append(values[codes[:, None] != codes])
    return np.concatenate(same), np.concatenate(different)


def sitting(sample):
    return sample.columns["sample"][:3]


def verification(data):
    cases = {name: ratios(data, name) for name in SETS}
    cases |= {f"{name}, one line": ratios(data, name, 1) for name in SETS}
    cases["csafe, across sittings"], rows = ratios(data, "csafe", across=sitting), []
    for name, (same, different) in cases.items():
        truth = np.repeat([1, 0], [len(same), len(different)])
        false, true, _ = roc_curve(truth, np.append(same, different), drop_intermediate=False)
        cost = (np.log2(1 + 10**-same).mean() + np.log2(1 + 10**different).mean()) / 2
        pairs = len(same) // (1 if "line" in name else 2)
        rows.append([name, np.interp(0, false - (1 - true), false), f"{cost:.2f}", pairs])
    table("Verification", rows, ["Pairs", "EER", "Cllr", "Same-writer pairs"])
    picture(plot.det({name: cases[name] for name in (*SETS, "ahawp, one line")}), "det.png")


def rand_index(fold):
    descriptors = [entry.descriptor for entry in fold.entries]
    groups = cluster_hands(descriptors, fold.model.calibration_)
    return adjusted_rand_score(fold.table.codes[fold.asked], groups[fold.asked])


def clustering(data):
    rows = [[name, f"{np.mean(list(map(rand_index, folds(data, name)))):.2f}"] for name in SETS]
    table("Clustering", rows, ["Set", "Adjusted Rand index"])


if __name__ == "__main__":
    sections = identification, open_set, verification, clustering, robustness, photographs
    run_sections({section.__name__.replace("_", "-"): section for section in sections})
