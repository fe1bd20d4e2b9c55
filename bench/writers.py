"""The writer figures of docs/accuracy.md.

python -m bench.writers DATA [SECTION...]

No writer is scored by a prior that saw them. Each half of ahawp's and csafe's writers gets a space
fitted on the other half, and a calibration fitted on the other set alone. pohdb gets the shipped
prior. Set FWPY_CACHE to a folder to keep the peer's descriptors, which take 20 minutes.
"""

import os
import sys
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
from joblib import Memory
from PIL import Image, ImageDraw
from sklearn.metrics import adjusted_rand_score, roc_curve

import fwcore
import fwpy
from bench import sift_vlad
from bench.fonts import each
from bench.tables import calibration_error, picture, table
from fwpy import plot, synth
from fwpy.evaluate.splits import Table
from fwpy.evaluate.writers import _scored, score_entries
from fwpy.learn.whitening import unit_rows
from fwpy.store.contents import Entry
from fwpy.synth.degrade import compress, rule, shade, skew
from fwpy.writers.clustering import cluster_hands
from fwpy.writers.evidence import pair_measures
from fwpy.writers.identifier import DOUBTFUL
from fwpy.writers.prior import HandPrior, shipped_prior
from scripts import corpus, train_writers

SETS = {"ahawp": "sample=p3", "pohdb": None, "csafe": None}
WHITENING_POWERS = (0.5, 0.75)
memory = Memory(os.environ.get("FWPY_CACHE"), verbose=0)


@dataclass(frozen=True)
class Fold:
    """A whole set as the gallery, of which only ``asked`` are queries."""

    model: fwpy.WriterIdentifier
    table: Table
    entries: list
    asked: np.ndarray

    def splits(self, split):
        folds = ((train, test[self.asked[test]]) for train, test in self.table.folds(split))
        return [fold for fold in folds if len(fold[1])]


@cache
@memory.cache
def held_out_priors(data):
    sets = {name: corpus.hands(data / "handwriting", name) for name in corpus.TRAINING_HANDS}
    priors = []
    for half in (0, 1):
        taught = {
            name: [s for s in own if sorted({t.label for t in own}).index(s.label) % 2 != half]
            for name, own in sets.items()
        }
        patches = train_writers.fit_patches([s for own in taught.values() for s in own])
        pages = train_writers.describe_sets(sets, patches)
        names = {f"{name}/{s.label}" for name, own in taught.items() for s in own}
        fitting = [page for page in pages if page.writer in names]
        priors.append(
            {
                name: HandPrior.from_arrays(
                    train_writers.fit_prior(
                        fitting, patches, [p for p in pages if p.source != name]
                    )
                )
                for name in sets
            }
        )
    return priors


@cache
def folds(data, name):
    samples = corpus.hands(data / "handwriting", name)
    known, found = Table.of(samples), []
    priors = (
        [own[name] for own in held_out_priors(data)]
        if name in corpus.TRAINING_HANDS
        else [shipped_prior()]
    )
    for half, prior in enumerate(priors):
        model = fwpy.WriterIdentifier()
        model._own_prior = prior
        found.append(
            Fold(model, known, each(model._entry, samples), known.codes % len(priors) == half)
        )
    return found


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
    stamp = Image.fromarray(
        synth.render_page(
            [(synth.random_text(7, width), faces[0], 44)], (420, 420), margin=85
        ).pixels
    )
    for inset in (5, 30):
        ImageDraw.Draw(stamp).ellipse((inset, inset, 420 - inset, 420 - inset), outline=0, width=6)
    page = np.array(image)
    area = page[height + 300 : height + 720, 60:480]
    area[:] = np.minimum(area, np.maximum(np.asarray(stamp.rotate(20, fillcolor=255)), 70))
    return page


def changed_entry(model, change, sample):
    if isinstance(change, int):
        page = model._prepare(sample)
        longest = int(np.argmax([len(line.runs) for line in page.lines]))
        first = max(0, min(longest, len(page.lines) - change))
        page = page.only_lines(slice(first, first + change))
    else:
        page = model.prepare(change(sample.read().pixels))
    return Entry(
        None,
        model._describer().describe(page if len(page.runs) else fwpy.prepare_page(np.eye(64) < 1)),
        b"",
    )


def changed_queries(fold, split, change):
    rows = np.concatenate([test for _, test in fold.splits(split)])
    queries = dict(
        zip(
            rows.tolist(),
            each(partial(changed_entry, fold.model, change), [fold.table.samples[i] for i in rows]),
            strict=True,
        )
    )
    return [queries.get(index) for index in range(len(fold.entries))]


def ours(data, name, split, change=None):
    return [
        score_entries(
            f.model,
            f.entries,
            f.table,
            f.splits(split),
            change and changed_queries(f, split, change),
        )
        for f in folds(data, name)
    ]


def figures(parts):
    """Errors, top-1 and mAP, the last two averaged by writer."""
    truth, ranks, precisions = (
        np.concatenate([getattr(p, key) for p in parts]) for key in ("truth", "ranks", "precisions")
    )
    weights = 1 / np.bincount(truth)[truth]
    return (
        int((ranks > 1).sum()),
        np.average(ranks == 1, weights=weights),
        np.average(precisions, weights=weights),
    )


@memory.cache
def vlad_vectors(folder, name):
    pages = [sift_vlad.root_sift(sample.read().pixels) for sample in corpus.hands(folder, name)]
    return sift_vlad.encode(sift_vlad.fit_codebook(pages), pages)


def plain_hinge(sample):
    counts = fwcore.hinge_histograms(sift_vlad.binarized(sample.read().pixels) == 0)
    return np.sqrt(counts / counts.sum((1, 2), keepdims=True)).ravel()


def whitened(known, rows, power, split, by_mean=False):
    def answers(train, test):
        whiten, codes = sift_vlad.whitener(rows[train], power), known.codes[train]
        gallery, members = whiten(rows[train]), codes == np.arange(len(known.labels))[:, None]
        for query in whiten(rows[test]):
            cosines = gallery @ query
            yield (
                unit_rows(members @ gallery) @ query
                if by_mean
                else np.where(members, cosines, -9).max(1),
                codes[np.argsort(-cosines)],
            )

    return [_scored(known, split, answers)]


def by_paper(model, entries, known, split):
    return [score_entries(model, entries, known, split)]


def identification(data):
    rows = {}
    for name, split in SETS.items():
        known = folds(data, name)[0].table
        paper, hinges, vlad = (
            fwpy.WriterIdentifier("gabor-moments"),
            np.array(each(plain_hinge, known.samples)),
            vlad_vectors(data / "handwriting", name),
        )
        methods = {
            "auto": [partial(ours, data, name)],
            "RootSIFT-VLAD": [partial(whitened, known, vlad, power) for power in WHITENING_POWERS],
            "RootSIFT-VLAD, by writer's mean": [
                partial(whitened, known, vlad, power, by_mean=True) for power in WHITENING_POWERS
            ],
            "plain hinge": [partial(whitened, known, hinges, power) for power in WHITENING_POWERS],
            "gabor-moments": [partial(by_paper, paper, each(paper._entry, known.samples), known)],
        }
        for method, settings in methods.items():
            # Each peer gets the whitening that suits it best on each set.
            errors, top = min(
                (figures(run(split))[:2] for run in settings), key=lambda pair: pair[0]
            )
            rows.setdefault(method, []).append(
                (errors, top, max(figures(run(None))[2] for run in settings))
            )
    header = [
        "Method",
        *(f"{name} {figure}" for name in SETS for figure in ("top-1", "mAP")),
        "Errors",
    ]
    table(
        "Identification",
        header,
        [
            [m, *(v for _, *pair in own for v in pair), sum(e for e, *_ in own)]
            for m, own in rows.items()
        ],
    )


def robustness(data):
    faces = [
        face
        for face in synth.load_faces(data / "fonts")
        if face.family in ("Nazli", "XB Zar", "Vazirmatn") and not face.italic
    ]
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
    table(
        "Top-1 by query",
        ["Query", *SETS],
        (
            [label, *(figures(ours(data, n, s, change))[1] for n, s in SETS.items())]
            for label, change in changes.items()
        ),
    )


def open_set(data):
    rows, outcomes = [], {}
    for name, split in SETS.items():
        for size in (None, 2):
            found = []
            for fold in folds(data, name):
                codes, rng = fold.table.codes, np.random.default_rng(0)
                for turn in range(3 if size is None else 12):
                    enrolled = (
                        codes // 2 % 3 != turn
                        if size is None
                        else np.isin(
                            codes, rng.choice(np.unique(codes[fold.asked]), size, replace=False)
                        )
                    )
                    for train, test in fold.splits(split):
                        gallery = fwpy.WriterIdentifier()
                        gallery._own_prior = fold.model._own_prior
                        gallery._add([fold.entries[i] for i in train[enrolled[train]]])
                        contents, matcher = gallery._fitted()
                        for i in (
                            test
                            if size is None
                            else np.append(
                                test[enrolled[test]], rng.permutation(test[~enrolled[test]])[:size]
                            )
                        ):
                            ranking = gallery._rank(
                                contents, matcher, fold.entries[i].descriptor, 1
                            )
                            right = (
                                contents.labels[ranking.writers[0]] == fold.table.samples[i].label
                            )
                            found.append(
                                (
                                    enrolled[i],
                                    right,
                                    ranking.unknown >= DOUBTFUL,
                                    ranking.probabilities[0],
                                )
                            )
            inside, right, refused, stated = map(np.array, zip(*found, strict=True))
            rows.append(
                [
                    name,
                    size or "two thirds",
                    (right & ~refused)[inside].mean(),
                    refused[~inside].mean(),
                    calibration_error(stated, right),
                ]
            )
            outcomes.setdefault(name, (stated, right))
    table(
        "Open set",
        ["Set", "Writers enrolled", "Enrolled named", "Strangers refused", "Calibration error"],
        rows,
    )
    picture(plot.reliability(outcomes), "reliability.png")


def ratios(data, name, change=None, across=None):
    same, different = [], []
    for fold in folds(data, name):
        prior, rows = fold.model._prior(), np.flatnonzero(fold.asked)
        known = [fold.entries[i] for i in rows]
        asked = (
            known
            if change is None
            else each(
                partial(changed_entry, fold.model, change), [fold.table.samples[i] for i in rows]
            )
        )
        values = prior.calibration.log10_lr(
            pair_measures(*(prior.hands([e.descriptor for e in side]) for side in (asked, known)))
        )
        codes, groups = (
            fold.table.codes[rows],
            np.array([across(fold.table.samples[i]) if across else i for i in rows]),
        )
        same.append(values[(codes[:, None] == codes) & (groups[:, None] != groups)])
        different.append(values[codes[:, None] != codes])
    return np.concatenate(same), np.concatenate(different)


def verification(data):
    cases = {name: ratios(data, name) for name in SETS} | {
        f"{name}, one line": ratios(data, name, 1) for name in SETS
    }
    cases["csafe, across sittings"] = ratios(
        data, "csafe", across=lambda sample: sample.columns["sample"][:3]
    )
    rows = []
    for name, (same, different) in cases.items():
        false, true, _ = roc_curve(
            np.repeat([1, 0], [len(same), len(different)]),
            np.append(same, different),
            drop_intermediate=False,
        )
        cost = (np.log2(1 + 10**-same).mean() + np.log2(1 + 10**different).mean()) / 2
        rows.append(
            [
                name,
                np.interp(0, false - (1 - true), false),
                f"{cost:.2f}",
                len(same) // (1 if "line" in name else 2),
            ]
        )
    table("Verification", ["Pairs", "EER", "Cllr", "Same-writer pairs"], rows)
    picture(plot.det({name: cases[name] for name in (*SETS, "ahawp, one line")}), "det.png")


def clustering(data):
    rows = []
    for name in SETS:
        scores = []
        for fold in folds(data, name):
            groups = cluster_hands(
                fold.model._prior(),
                [entry.descriptor for entry in fold.entries],
                fold.model._prior().calibration,
            )
            scores.append(adjusted_rand_score(fold.table.codes[fold.asked], groups[fold.asked]))
        rows.append([name, f"{np.mean(scores):.2f}"])
    table("Clustering", ["Set", "Adjusted Rand index"], rows)


SECTIONS = {
    "identification": identification,
    "open-set": open_set,
    "verification": verification,
    "clustering": clustering,
    "robustness": robustness,
}

if __name__ == "__main__":
    from bench.writers import SECTIONS as IMPORTABLE  # so that workers and the cache can find them

    for section in sys.argv[2:] or SECTIONS:
        IMPORTABLE[section](Path(sys.argv[1]))
