"""The tables of docs/accuracy-hands.md on changes of hand.

python -m bench.changes DATA [joined] [interrupted] [whole] [documents] [time]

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
from bench.hands import held_out_methods, held_out_weights
from bench.tables import run_sections, table
from fwpy.segment.page import PreparedPage
from fwpy.writers.mixtures import HandDivider, alone, shipped_divider
from scripts import corpus, train_changes
from scripts.joined_pages import join, sheet_of
from scripts.writers.texts import halves

SETS = "ahawp", "csafe", "icdar2013", "pohdb", "coursework", "copiste"
MANUSCRIPTS = "arabic_manuscripts", "latin_manuscripts"
PAGES = {"ahawp": 120, "icdar2013": 90, "pohdb": 90}  # of each kind; other sets give 48


@cache
def texts(data):
    folder = data / "handwriting"
    return [
        text for name in train_changes.TRIALS for text in train_changes.read_texts(folder, name)
    ]


@cache
def held_out(data):
    """Each third of the writers, and weights that have seen none of them."""
    encoders = held_out_weights(data)[0]
    thirds = train_changes.held_out_folds(data / "handwriting", texts(data), encoders)
    judges = [
        train_changes.close_judge([own for own in thirds if own is not one]) for one in thirds
    ]
    return [(one.writers, one.arrays | judge) for one, judge in zip(thirds, judges, strict=True)]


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
            divider = HandDivider(arrays, method.encoder)
            found.append((unseen, fwpy.WriterIdentifier(method), divider))
    return found


def find_hands(pixels, divider):
    """A page's hands, and whether it is called mixed."""
    sample = fwpy.Sample(pixels)
    finder = fwpy.WriterIdentifier().hand_finder(1)
    page = finder.segmenter(sample)
    finder = replace(finder, divider=divider, segmenter=lambda _: page)
    found = finder.gather([sample], [finder.divide(sample)])
    return found, divider.mixture(alone(page, page.lines)) is not None


def one_below_another(first, second):
    return join([first.middle(), second.middle()])


def one_within_another(first, second):
    """Neither this layout nor this resolution is among the close judge's joined pages."""
    if len(first.boxes) < 2:
        return join([first.middle(), second.middle()], np.inf)
    upper, lower = first.halves()
    return join([upper, second.middle(), lower], np.inf)


def pairs(name, samples, count, one_writer, rng):
    """Pairs of pages in one script. One writer's two are from two documents, if that is known."""

    def fits(first, second):
        if train_changes.kind_of(name, first) != train_changes.kind_of(name, second):
            return False
        apart = first.columns.get("doc", first.path) != second.columns.get("doc", second.path)
        return apart and (first.label == second.label) == one_writer

    every = [(first, second) for first in samples for second in samples if fits(first, second)]
    chosen = (every[index] for index in rng.permutation(len(every))[:count])
    return [pair for pair in chosen if all(map(sheet_of, pair))]


def joined(data):
    page_tests(data, "Joined pages", one_below_another, 1)


def interrupted(data):
    page_tests(data, "Interrupted pages at full resolution", one_within_another, 2)


def page_tests(data, title, layout, thinning):
    rows, rng = [], np.random.default_rng(0)
    for name in (*SETS, *MANUSCRIPTS):
        two, one, own = [], [], folds(data, name)
        for samples, _, divider in own:
            count = PAGES.get(name, 48) // len(own) // thinning
            for pair in pairs(name, samples, count, False, rng):
                pixels, ends = layout(*map(sheet_of, pair))
                found, mixed = find_hands(pixels, divider)
                truth = ends.searchsorted([(line.box[1] + line.box[3]) / 2 for line in found]) % 2
                right = len(found.hands) == 2 and _share_right(truth, found) >= 0.9
                two.append((right, mixed))
            for pair in pairs(name, samples, count, True, rng):
                one.append(len(find_hands(layout(*map(sheet_of, pair))[0], divider)[0].hands) <= 1)
        sheet_of.cache_clear()
        rows.append([name, len(two), *np.mean(two, 0), len(one), np.mean(one) if one else ""])
    two_writers = "Pages by two", "Two hands, and 90% of lines right", "Mixed"
    table(title, rows, ["Set", *two_writers, "Pages by one", "One hand"])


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
    sections = joined, interrupted, whole, documents
    run_sections({section.__name__: section for section in sections} | {"time": timing})
