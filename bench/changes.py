"""The tables of docs/accuracy-hands.md on changes of hand.

python -m bench.changes DATA [joined] [whole] [documents] [time]

Each third of the writers is scored by weights that were fitted on the other two thirds. The sets
that take no part in fitting get the shipped weights.
"""

import time
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

import fwpy
from bench.tables import run_sections, table
from fwpy.writers.mixtures import HandDivider, shipped_divider
from scripts import corpus, train_changes

SETS = "ahawp", "csafe", "icdar2013", "pohdb", "coursework", "copiste"
MANUSCRIPTS = "arabic_manuscripts", "latin_manuscripts"
PAGES = {"ahawp": 150, "icdar2013": 120, "pohdb": 120}  # of each kind; other sets give 60
MOST_LINES, FOLDS = 10, 3
LINE_HEIGHT = 50  # pixels, at most, in a joined page


@cache
def texts(data):
    folder = data / "handwriting"
    return [
        text for name in train_changes.TRIALS for text in train_changes.read_texts(folder, name)
    ]


@cache
def held_out(data):
    """Each fold's writers, and a divider that has seen none of them."""
    return [
        (fold, HandDivider(train_changes.fit([t for t in texts(data) if t.writer not in fold])))
        for fold in train_changes.folds_of(texts(data), FOLDS)
    ]


def folds(data, name):
    samples = corpus.hands(data / "handwriting", name)
    if name not in train_changes.TRIALS:
        return [(samples, shipped_divider())]
    return [
        ([sample for sample in samples if f"{name}/{sample.label}" in writers], divider)
        for writers, divider in held_out(data)
    ]


def find_hands(pages, divider):
    finder = replace(fwpy.WriterIdentifier().hand_finder(len(pages)), divider=divider)
    samples = [page if isinstance(page, fwpy.Sample) else fwpy.Sample(page) for page in pages]
    return finder.gather(samples, [finder.divide(sample) for sample in samples])


@cache
def paragraph(sample):
    """Up to ten lines from the middle of a page, on white paper, and their height."""
    page = fwpy.find_handwriting(sample)
    if not page.lines:
        return None
    lines = sorted(page.lines, key=lambda line: line.box[1] + line.box[3])
    start = max(len(lines) - MOST_LINES, 0) // 2
    boxes = np.array([line.box for line in lines[start : start + MOST_LINES]])
    pixels = page.page.pixels[boxes[:, 1].min() : boxes[:, 3].max()]
    whitened = (pixels * (255 / max(np.median(pixels), 1))).clip(0, 255).astype(np.uint8)
    return whitened, float(np.median([line.height for line in lines]))


def join(first, second):
    """Two paragraphs at one size, so that size tells nothing, and the row that parts them."""
    parts = paragraph(first), paragraph(second)
    height = min(LINE_HEIGHT, *(own for _, own in parts))
    upper, lower = (corpus.rescaled(pixels, height / own) for pixels, own in parts)
    width, gap = max(upper.shape[1], lower.shape[1]), round(height / 2)
    padded = [
        np.pad(part, ((gap, gap), (width - part.shape[1], 0)), constant_values=255)
        for part in (upper, lower)
    ]
    return np.vstack(padded), len(padded[0])


def pairs(name, samples, count, one_writer, rng):
    """Pairs of pages in one script. One writer's two are from two documents, if that is known."""

    def fits(first, second):
        if train_changes.kind_of(name, first) != train_changes.kind_of(name, second):
            return False
        apart = first.columns.get("doc", first.path) != second.columns.get("doc", second.path)
        return apart and (first.label == second.label) == one_writer

    every = [(first, second) for first in samples for second in samples if fits(first, second)]
    chosen = (every[index] for index in rng.permutation(len(every))[:count])
    return [pair for pair in chosen if all(map(paragraph, pair))]


def joined(data):
    rows, rng = [], np.random.default_rng(0)
    for name in (*SETS, *MANUSCRIPTS):
        scores, own = defaultdict(list), folds(data, name)
        for samples, divider in own:
            count = PAGES.get(name, 60) // len(own)
            for pair in pairs(name, samples, count, False, rng):
                pixels, border = join(*pair)
                page = fwpy.find_handwriting(pixels)
                scores["mixed"].append(divider.mixture(page) is not None)
                found = find_hands([pixels], divider)
                upper = [(line.box[1] + line.box[3]) / 2 < border for line in found]
                right = max(
                    np.mean(
                        [line.hand == (top ^ flip) for line, top in zip(found, upper, strict=True)]
                    )
                    for flip in (0, 1)
                )
                scores["several"].append(len(found.hands) > 1)
                scores["right"].append(len(found.hands) == 2 and right >= 0.9)
            for pair in pairs(name, samples, count, True, rng):
                scores["one"].append(len(find_hands([join(*pair)[0]], divider).hands) <= 1)
        paragraph.cache_clear()
        shares = (
            np.mean(scores[key]) if scores[key] else ""
            for key in ("right", "several", "mixed", "one")
        )
        rows.append([name, f"{len(scores['right'])}, {len(scores['one'])}", *shares])
    header = (
        "Two hands, 90% of lines right",
        "Several hands",
        "Called mixed",
        "One writer: one hand",
    )
    table("Joined pages", rows, ["Set", "Pages", *header])


def whole(data):
    rows = []
    for name in (*SETS, *MANUSCRIPTS):
        mixed = [
            divider.mixture(fwpy.find_handwriting(sample)) is not None
            for samples, divider in folds(data, name)
            for sample in samples
        ]
        rows.append([name, len(mixed), sum(mixed), np.mean(mixed)])
    table("Real pages that are called mixed", rows, ["Set", "Pages", "Mixed", "%"])


def documents(data):
    """Documents of all the pages of one to four writers, from sets that the encoder never saw."""
    rows, rng = [], np.random.default_rng(0)
    for name in ("icdar2013", "pohdb", "coursework"):
        counts, agreement = [], []
        for samples, divider in folds(data, name):
            finder = replace(fwpy.WriterIdentifier().hand_finder(len(samples)), divider=divider)
            divide = cache(finder.divide)
            writers = sorted({sample.label for sample in samples})[:16]
            for size in [1, 2, 3, 4] * 5:
                chosen = rng.choice(writers, size, replace=False)
                pages = [
                    s for s in samples if s.label in chosen and not train_changes.kind_of(name, s)
                ]
                found = finder.gather(pages, [*map(divide, pages)])
                truth = [pages[line.page].label for line in found]
                counts.append(len(found.hands) == size)
                hands = [-1 if line.hand is None else line.hand for line in found]
                agreement.append(_share_right(truth, hands))
        rows.append([name, len(counts), np.mean(counts), np.mean(agreement)])
    table("Documents", rows, ["Set", "Documents", "Number of hands right", "Lines right"])


def _share_right(truth, hands):
    """Under the best matching of hands to writers, one to one."""
    counts = contingency_matrix(truth, hands)[:, np.unique(hands) >= 0]
    return counts[linear_sum_assignment(-counts)].sum() / len(truth)


def timing(data):
    rows = []
    for name in ("ahawp", "coursework"):
        samples = corpus.hands(data / "handwriting", name)[:12]
        writers = fwpy.WriterIdentifier().fit(samples)
        pages = [writers.prepare(sample) for sample in samples]
        check = _seconds(shipped_divider().mixture, pages)
        rows.append([name, check / _seconds(writers.identify, samples)])
    table("The check's share of the time of identify", rows, ["Set", "%"])


def _seconds(work, inputs):
    times = []
    for _ in range(3):
        start = time.process_time()
        for one in inputs:
            work(one)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    run_sections({"joined": joined, "whole": whole, "documents": documents, "time": timing})
