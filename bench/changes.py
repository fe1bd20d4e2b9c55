"""The tables of docs/accuracy-hands.md on changes of hand.

python -m bench.changes DATA [joined] [whole] [documents] [time]

No writer is scored by weights that saw them, and so two writers of a page are of one fold. The sets
that take no part in fitting get the shipped weights.
"""

import time
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

import fwpy
from bench.hands import held_out_methods
from bench.tables import run_sections, table
from fwpy.segment.page import PreparedPage
from fwpy.writers.mixtures import HandDivider, alone, shipped_divider
from scripts import corpus, train_changes
from scripts.writers.texts import halves

SETS = "ahawp", "csafe", "icdar2013", "pohdb", "coursework", "copiste"
MANUSCRIPTS = "arabic_manuscripts", "latin_manuscripts"
PAGES = {"ahawp": 120, "icdar2013": 90, "pohdb": 90}  # of each kind; other sets give 48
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
    """Each third of the writers, and weights that have seen none of them."""
    return [
        (third, train_changes.fit([text for text in texts(data) if text.writer not in third]))
        for third in train_changes.folds_of(texts(data), FOLDS)
    ]


@cache
def folds(data, name):
    """A set's pages in groups, each with a model and a divider that never saw its writers."""
    samples = corpus.hands(data / "handwriting", name)
    if name not in train_changes.TRIALS:
        return [(samples, fwpy.WriterIdentifier(), shipped_divider())]
    found = []
    for half, method in enumerate(held_out_methods(data, name)):
        own = [
            sample for sample, side in zip(samples, halves(samples), strict=True) if side == half
        ]
        for third, arrays in held_out(data):
            unseen = [sample for sample in own if f"{name}/{sample.label}" in third]
            found.append((unseen, fwpy.WriterIdentifier(method), HandDivider(arrays, method)))
    return found


def find_hands(pixels, divider):
    """A page's hands, and whether it is called mixed."""
    sample = fwpy.Sample(pixels)
    finder = fwpy.WriterIdentifier().hand_finder(1)
    page = finder.segmenter(sample)
    finder = replace(finder, divider=divider, segmenter=lambda _: page)
    found = finder.gather([sample], [finder.divide(sample)])
    return found, divider.mixture(alone(page, page.lines)) is not None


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
        two, one, own = [], [], folds(data, name)
        for samples, _, divider in own:
            count = PAGES.get(name, 48) // len(own)
            for pair in pairs(name, samples, count, False, rng):
                pixels, border = join(*pair)
                found, mixed = find_hands(pixels, divider)
                upper = [(line.box[1] + line.box[3]) / 2 < border for line in found]
                right = len(found.hands) == 2 and _share_right(upper, found) >= 0.9
                two.append((right, len(found.hands) > 1, mixed))
            for pair in pairs(name, samples, count, True, rng):
                one.append(len(find_hands(join(*pair)[0], divider)[0].hands) <= 1)
        paragraph.cache_clear()
        rows.append([name, len(two), *np.mean(two, 0), len(one), np.mean(one) if one else ""])
    two_writers = "Pages by two", "Two hands, and 90% of lines right", "Several hands", "Mixed"
    table("Joined pages", rows, ["Set", *two_writers, "Pages by one", "One hand"])


def whole(data):
    rows = []
    for name in (*SETS, *MANUSCRIPTS):
        if name in train_changes.TRIALS:
            own = [text for text in texts(data) if text.source == name]
        else:
            own = train_changes.read_texts(data / "handwriting", name)
        dividers = {
            f"{name}/{sample.label}": divider
            for samples, _, divider in folds(data, name)
            for sample in samples
        }
        mixed = [
            dividers[text.writer].mixture(PreparedPage(None, text.lines, text.angle)) is not None
            for text in own
        ]
        rows.append([name, len(mixed), sum(mixed), np.mean(mixed)])
    table("Real pages that are called mixed", rows, ["Set", "Pages", "Mixed", "%"])


def documents(data):
    """Documents of all the pages, in one script, of one to three writers."""
    rows, rng = [], np.random.default_rng(0)
    for name in SETS[:5]:
        scores = []
        for samples, model, divider in folds(data, name):
            finder = replace(model.hand_finder(len(samples)), divider=divider)
            divide = cache(finder.divide)
            samples = [sample for sample in samples if not train_changes.kind_of(name, sample)]
            counts = Counter(sample.label for sample in samples)
            writers = [label for label, count in counts.items() if count > 1]
            writers = writers[: 24 // len(folds(data, name))]
            for size in [1, 2, 3] * (12 // len(folds(data, name))):
                chosen = rng.permutation(writers)[:size]
                if pages := [sample for sample in samples if sample.label in chosen]:
                    found = finder.gather(pages, [*map(divide, pages)])
                    truth = [pages[line.page].label for line in found]
                    scores.append((len(found.hands) == len(chosen), _share_right(truth, found)))
        rows.append([name, len(scores), *np.mean(scores, 0)])
    table("Documents", rows, ["Set", "Documents", "Number of hands right", "Lines right"])


def _share_right(truth, found):
    """Under the best matching of hands to writers, one to one."""
    hands = [-1 if line.hand is None else line.hand for line in found]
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
