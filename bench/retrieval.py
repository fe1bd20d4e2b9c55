"""The figures of docs/accuracy-collections.md, and the times of large collections.

python -m bench.retrieval DATA [retrieval] [uneven] [search] [clustering] [large] [evaluation]
    [largest]

Set FWPY_CACHE to a folder to keep the held-out weights and the peer's descriptors, which are slow.
"""

import time
import tracemalloc
from dataclasses import replace
from itertools import repeat

import numpy as np
from sklearn.metrics import adjusted_rand_score

import fwpy
from bench import sift_vlad
from bench.hands import folds, prepared
from bench.tables import picture, run_sections, table
from bench.writers import WHITENING_POWERS, vlad_vectors
from fwpy.encode.quantized import stacked, store_vectors, vectors_of
from fwpy.evaluate.retrieval import Retrieval, leave_one_out
from fwpy.evaluate.splits import Table
from fwpy.evaluate.writers import score_entries
from fwpy.learn.whitening import principal_axes
from fwpy.plot.canvas import new_figure
from fwpy.results import EnrolledSample
from fwpy.store.contents import Entry
from fwpy.vectors import group_means, unit_rows
from fwpy.writers.clustering import cluster_hands
from fwpy.writers.collection import distance_matrix, rerank_pages, rerank_vectors, reranked_matches
from fwpy.writers.matcher import RERANKED

SETS = "icdar2013", "coursework", "pohdb", "ahawp", "csafe", "latin_manuscripts"
DRAWS = 10
EVALUATED = 1600, 4000, 20_000  # pages
MODEL = fwpy.WriterIdentifier()
ENCODER = MODEL.steps.encoder


def descriptors_of(fold, pages=None):
    pages = range(len(fold.entries)) if pages is None else pages
    return [fold.entries[page].descriptor for page in pages]


def scored(fold, distances, pages=None):
    """The pages are all ranked, but only the fold's own writers ask."""
    pages = np.arange(len(fold.entries)) if pages is None else pages
    writers = np.where(fold.asked, fold.table.codes, -1)[pages]
    return leave_one_out(distances, np.arange(len(pages)), writers, fold.table.documents[pages])


def joined(parts):
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Retrieval(*map(np.concatenate, columns))


def by_cosine(rows):
    rows = unit_rows(rows)
    return lambda queries: -rows[queries] @ rows.T


def mean_precision(found):
    return found.precisions.mean()


def rankings(data, name):
    own = folds(data, name)
    collections = [rerank_pages(ENCODER, descriptors_of(fold)) for fold in own]
    vlad = vlad_vectors(name, own[0].table.samples)
    whitened = (sift_vlad.whitener(vlad, power)(vlad) for power in WHITENING_POWERS)

    def asked(distances):
        return joined(map(scored, own, distances))

    peer = [asked(repeat(by_cosine(rows))) for rows in (vlad, vlad - vlad.mean(0), *whitened)]
    return {
        "cosine": asked(by_cosine(vectors_of(stacked(descriptors_of(fold)))) for fold in own),
        "plain": asked(one.plain for one in collections),
        "re-ranked": asked(one.distances for one in collections),
        "RootSIFT-VLAD": max(peer, key=mean_precision),
        "RootSIFT-VLAD, re-ranked": asked(repeat(rerank_vectors(vlad).distances)),
    }


def retrieval(data):
    found = {name: rankings(data, name) for name in SETS}
    contest(found["icdar2013"])
    for title, figure in (("mAP", mean_precision), ("Top-1", lambda one: one.top(1).value)):
        rows = [[name, *map(figure, own.values())] for name, own in found.items()]
        table(title, rows, ["Set", *found["icdar2013"]])
    fold = folds(data, "icdar2013")[0]
    first_writers = np.argsort(fold.table.codes, kind="stable")[:60]
    draw_matrices(rerank_pages(ENCODER, descriptors_of(fold)), first_writers)


def contest(found):
    rows = []
    for name, one in found.items():
        value, low, high = 100 * np.array(one.mean_average_precision())
        tops = one.top(1).value, one.hard_top(2).value, one.hard_top(3).value
        other_half = one.precisions[one.writers % 2 == 1].mean()
        rows.append([name, *tops, f"{value:.1f} ({low:.1f}–{high:.1f})", other_half])
    header = ["Ranking", "Top-1", "Hard top-2", "Hard top-3", "mAP", "mAP, second half"]
    table("icdar2013", rows, header)


def draw_matrices(collection, pages):
    figure, panels = new_figure(8, 3.6, 2)
    titles = "Without re-ranking", "Re-ranked"
    for axes, title, distances in zip(
        panels, titles, (collection.plain, collection.distances), strict=True
    ):
        matrix = distances(pages)[:, pages]
        shown = axes.imshow(matrix, cmap="Blues_r", vmin=0, vmax=matrix.max())
        axes.set(title=title, xlabel="page", ylabel="page")
        figure.colorbar(shown, ax=axes, label="distance")
    picture(figure, "distances.png")


def thinned(codes, single_share, rng):
    """Some writers keep one page, and each of the others a random number of theirs."""
    kept = []
    for writer in np.unique(codes):
        own = rng.permutation(np.flatnonzero(codes == writer))
        kept += own[: 1 if rng.random() < single_share else rng.integers(len(own)) + 1].tolist()
    return np.sort(kept)


def thinned_precisions(own, single_share):
    rng = np.random.default_rng(1)
    plain = []
    reranked = []
    for fold in own * (DRAWS // len(own)):
        pages = thinned(fold.table.codes, single_share, rng)
        ours = rerank_pages(ENCODER, descriptors_of(fold, pages))
        plain.append(scored(fold, ours.plain, pages))
        reranked.append(scored(fold, ours.distances, pages))
    return mean_precision(joined(plain)), mean_precision(joined(reranked))


def uneven(data):
    rows = [
        [
            name,
            *thinned_precisions(folds(data, name), 0),
            *thinned_precisions(folds(data, name), 0.5),
        ]
        for name in SETS
    ]
    header = ["Set", "Uneven, plain", "Re-ranked", "Mostly single, plain", "Re-ranked"]
    table("mAP with uneven numbers of pages", rows, header)


def search(data):
    """The gallery holds all the pages without labels, and each is taken out of its own matches."""
    fold = folds(data, "icdar2013")[0]
    fold, entries = replace(fold, asked=np.ones_like(fold.asked)), fold.entries
    gallery = MODEL.emptied()
    matrix = np.full((len(entries),) * 2, np.inf)
    gallery.add([replace(one, sample=replace(one.sample, label=None)) for one in entries])
    matcher = gallery.fitted(labelled=False)[1]
    for row, entry in zip(matrix, entries, strict=True):
        others, plain = (side[1:] for side in matcher.nearest(entry.descriptor, len(entries)))
        nearest = descriptors_of(fold, others[:RERANKED])
        order, distances = reranked_matches(entry.descriptor, nearest, plain)
        row[others[order]] = distances
    result = scored(fold, matrix.__getitem__)
    table("Search", [[result.top(1).value, mean_precision(result)]], ["Top-1", "mAP"])


def clustering(data):
    rows = []
    for name in SETS:
        own, whole = [], []
        for fold in folds(data, name):
            codes = fold.table.codes
            groups = cluster_hands(descriptors_of(fold), fold.model.calibration_)
            own.append(adjusted_rand_score(codes[fold.asked], groups[fold.asked]))
            whole.append(adjusted_rand_score(codes, groups))
        rows.append([name, f"{np.mean(own):.2f}", f"{np.mean(whole):.2f}"])
    table("Adjusted Rand index", rows, ["Set", "Held-out writers", "All writers"])


def simulated(data, count):
    """So many descriptors, and their writers, made from those of icdar2013.

    A new writer is a real one's four pages, less each text's mean, with random signs: along the
    axes on which hands differ most, and along each coordinate for what those axes leave.
    """
    fold = folds(data, "icdar2013")[0]
    known = fold.table
    real = stacked(descriptors_of(fold))
    texts = np.array([int(sample.columns["sample"]) - 1 for sample in known.samples])
    means = group_means(vectors_of(real), texts)[texts]
    hands = vectors_of(real) - means
    # More of the set's own axes would take up its writers' means, and leave nothing for the rest.
    pages = [prepared(data, name)[1] for name in ("ahawp", "csafe", "latin_manuscripts")]
    others = [vectors_of(stacked(list(map(ENCODER.encode, own)))) for own in pages]
    others = np.vstack([rows - rows.mean(0) for rows in others])
    axes = np.vstack([principal_axes(hands, 12)[1], principal_axes(others, 288)[1]])
    axes = np.linalg.qr(axes.T)[0].T
    along = hands @ axes.T
    rest = hands - along @ axes
    rng = np.random.default_rng(0)
    descriptors = []

    def signs(rows):
        return rng.choice(np.int8([-1, 1]), (len(known.labels), rows.shape[1]))[known.codes]

    while len(descriptors) < count:
        flips, rows = signs(rest), real.copy()
        vectors = means + rest * flips + (along * signs(along)) @ axes
        store_vectors(rows, "vector", vectors)
        rows["difference"] *= flips
        rows["contrast"] *= flips
        descriptors += list(rows[:, None])
    pages = np.arange(count)
    writers = known.codes[pages % len(real)] + pages // len(real) * len(known.labels)
    return descriptors[:count], writers


def measured(work, *arguments):
    """The result, the processor's seconds, and the most megabytes held beyond the arguments."""
    tracemalloc.start()
    start = time.process_time()
    result = work(*arguments)
    seconds = time.process_time() - start
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return result, seconds, peak / 1e6


def describing_seconds(data):
    """For one decoded page of icdar2013, which are the smallest scans at hand."""
    pages = [fwpy.Sample(sample.read()) for sample in prepared(data, "icdar2013")[0][::8]]
    start = time.process_time()
    for page in pages:
        MODEL.steps.describe(page)
    return (time.process_time() - start) / len(pages)


def large(data, count=10_000):
    descriptors, writers = simulated(data, count)
    describing = count * describing_seconds(data)
    held = count * ENCODER.dtype.itemsize / 1e6
    groups, *cost = measured(cluster_hands, descriptors, MODEL.calibration_)
    costs = {"cluster": (*cost, f"Rand index {adjusted_rand_score(writers, groups):.2f}")}
    if count <= 10_000:
        matrix, *cost = measured(distance_matrix, ENCODER, descriptors, True)
        found = leave_one_out(matrix.__getitem__, np.arange(count), writers, np.arange(count))
        costs["distances"] = *cost, f"mAP {100 * mean_precision(found):.1f}"
    rows = [
        [name, f"{seconds:.0f}", f"{seconds / describing:.2f}", f"{held + peak:.0f}", accuracy]
        for name, (seconds, peak, accuracy) in costs.items()
    ]
    header = ["Work", "Seconds", "Of describing", "MB of arrays", "Accuracy"]
    table(f"{count} simulated pages, which take {describing:.0f} s to describe", rows, header)


def largest(data):
    large(data, 100_000)


def evaluation(data):
    """One of the default split's folds, with a hundred of its queries and then with one."""
    rows = []
    for count in EVALUATED:
        descriptors, writers = simulated(data, count)
        samples = [fwpy.Sample(f"{page}.png", int(writer)) for page, writer in enumerate(writers)]
        entries = [
            Entry(EnrolledSample(0, sample.label, None, 0, sample.path), descriptor, b"")
            for sample, descriptor in zip(samples, descriptors, strict=True)
        ]
        known, seconds = Table.of(samples), []
        train, test = known.folds(None)[0]
        for queries in (test[:101], test[:1]):
            start = time.process_time()
            score_entries(MODEL, entries, known, [(train, queries)])
            seconds.append(time.process_time() - start)
        asking = (seconds[0] - seconds[1]) / 100
        fitting = seconds[1] / len(test)
        start = time.process_time()
        ours = rerank_pages(ENCODER, descriptors)
        pages = np.arange(count)
        found = [
            mean_precision(leave_one_out(distances, pages, writers, pages))
            for distances in (ours.plain, ours.distances)
        ]
        parts = asking, fitting, (time.process_time() - start) / count
        rows.append([count, *(f"{1000 * part:.1f}" for part in parts), *found])
    header = ["Pages", "Asking", "Fitting", "Leaving one out", "mAP, plain", "Re-ranked"]
    table("Milliseconds a query of writer evaluate", rows, header)


if __name__ == "__main__":
    sections = retrieval, uneven, search, clustering, large, evaluation, largest
    run_sections({section.__name__: section for section in sections})
