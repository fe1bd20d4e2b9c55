"""The figures of docs/accuracy-collections.md, and the times of large collections.

python -m bench.retrieval DATA [retrieval] [uneven] [search] [clustering] [large] [evaluation]
    [largest]

Set FWPY_CACHE to a folder to keep the peer's descriptors, which take 20 minutes.
"""

import time
import tracemalloc
from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.metrics import adjusted_rand_score

import fwpy
from bench import sift_vlad
from bench.tables import each, picture, run_sections, table
from bench.writers import WHITENING_POWERS, vlad_vectors
from fwpy.encode.quantized import quantize, stacked, vectors_of
from fwpy.evaluate.retrieval import leave_one_out
from fwpy.evaluate.splits import Table
from fwpy.evaluate.writers import score_entries
from fwpy.learn.whitening import principal_axes
from fwpy.plot.canvas import new_figure
from fwpy.vectors import group_means, unit_rows
from fwpy.writers.clustering import cluster_hands
from fwpy.writers.collection import distance_matrix, rerank_pages, rerank_vectors, reranked_matches
from fwpy.writers.matcher import RERANKED

SETS = "icdar2013", "coursework", "pohdb", "ahawp", "csafe", "latin_manuscripts"
DRAWS = 10
EVALUATED = 1600, 4000, 20_000  # pages
MODEL = fwpy.WriterIdentifier()
ENCODER = MODEL.steps.encoder


@cache
def described(data, name):
    """A set's table, and each page as a gallery takes it."""
    samples = fwpy.read_dataset(data / "handwriting" / name)
    return Table.of(samples), each(MODEL.steps.entry, samples)


def descriptors_of(data, name, pages=None):
    entries = described(data, name)[1]
    return [entries[page].descriptor for page in (range(len(entries)) if pages is None else pages)]


def scored(known, distances, pages=None):
    pages = np.arange(len(known.codes)) if pages is None else pages
    return leave_one_out(
        distances, np.arange(len(pages)), known.codes[pages], known.documents[pages]
    )


def by_cosine(rows):
    rows = unit_rows(rows)
    return lambda queries: -rows[queries] @ rows.T


def mean_precision(found):
    return found.precisions.mean()


def retrieval(data):
    precisions, firsts = [], []
    for name in SETS:
        known, descriptors = described(data, name)[0], descriptors_of(data, name)
        ours, vlad = rerank_pages(ENCODER, descriptors), vlad_vectors(name, known.samples)
        whitened = (sift_vlad.whitener(vlad, power)(vlad) for power in WHITENING_POWERS)
        peer = [scored(known, by_cosine(rows)) for rows in (vlad, vlad - vlad.mean(0), *whitened)]
        found = {
            "cosine": scored(known, by_cosine(vectors_of(stacked(descriptors)))),
            "plain": scored(known, ours.plain),
            "re-ranked": scored(known, ours.distances),
            "RootSIFT-VLAD": max(peer, key=mean_precision),
            "RootSIFT-VLAD, re-ranked": scored(known, rerank_vectors(vlad).distances),
        }
        precisions.append({"Set": name} | {key: mean_precision(one) for key, one in found.items()})
        firsts.append({"Set": name} | {key: one.top(1).value for key, one in found.items()})
        if name == "icdar2013":
            contest(found)
            draw_matrices(ours, np.argsort(known.codes, kind="stable")[:60])
    table("mAP", precisions)
    table("Top-1", firsts)


def contest(found):
    rows = []
    for name, one in found.items():
        value, low, high = 100 * np.array(one.mean_average_precision())
        tops = one.top(1).value, one.hard_top(2).value, one.hard_top(3).value
        other_half = one.precisions[one.writers % 2 == 1].mean()
        rows.append([name, *tops, f"{value:.1f} ({low:.1f}–{high:.1f})", other_half])
    header = ["Ranking", "Top-1", "Hard top-2", "Hard top-3", "mAP", "mAP of the other writers"]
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


def uneven(data):
    rows = []
    for name in SETS:
        known, rng, row = described(data, name)[0], np.random.default_rng(1), [name]
        for single_share in (0, 0.5):
            found = [], []
            for pages in (thinned(known.codes, single_share, rng) for _ in range(DRAWS)):
                ours = rerank_pages(ENCODER, descriptors_of(data, name, pages))
                for own, distances in zip(found, (ours.plain, ours.distances), strict=True):
                    own.extend(scored(known, distances, pages).precisions)
            row += map(np.mean, found)
        rows.append(row)
    header = ["Set", "Uneven, plain", "Re-ranked", "Mostly single, plain", "Re-ranked"]
    table("mAP with uneven numbers of pages", rows, header)


def search(data):
    """The gallery holds all the pages without labels, and each is taken out of its own matches."""
    known, entries = described(data, "icdar2013")
    gallery, matrix = MODEL.emptied(), np.full((len(entries),) * 2, np.inf)
    gallery.add([replace(one, sample=replace(one.sample, label=None)) for one in entries])
    matcher = gallery.fitted(labelled=False)[1]
    for row, entry in zip(matrix, entries, strict=True):
        others, plain = (side[1:] for side in matcher.nearest(entry.descriptor, len(entries)))
        nearest = descriptors_of(data, "icdar2013", others[:RERANKED])
        order, distances = reranked_matches(entry.descriptor, nearest, plain)
        row[others[order]] = distances
    result = scored(known, matrix.__getitem__)
    table("Search", [[result.top(1).value, mean_precision(result)]], ["Top-1", "mAP"])


def clustering(data):
    rows = []
    for name in SETS:
        codes = described(data, name)[0].codes
        groups = cluster_hands(descriptors_of(data, name), MODEL.calibration_)
        index = adjusted_rand_score(codes, groups)
        rows.append([name, len(set(codes)), len(set(groups)), f"{index:.2f}"])
    table("Clustering", rows, ["Set", "Writers", "Groups", "Adjusted Rand index"])


def simulated(data, count):
    """So many descriptors, and their writers, made from those of icdar2013.

    A new writer is a real one's four pages, less each text's mean, with random signs: along the
    axes on which hands differ most, and along each coordinate for what those axes leave.
    """
    known, real = described(data, "icdar2013")[0], stacked(descriptors_of(data, "icdar2013"))
    texts = np.array([int(sample.columns["sample"]) - 1 for sample in known.samples])
    means = group_means(vectors_of(real), texts)[texts]
    hands = vectors_of(real) - means
    # More of the set's own axes would take up its writers' means, and leave nothing for the rest.
    others = [vectors_of(stacked(descriptors_of(data, name))) for name in SETS[3:]]
    others = np.vstack([rows - rows.mean(0) for rows in others])
    axes = np.vstack([principal_axes(hands, 12)[1], principal_axes(others, 288)[1]])
    axes = np.linalg.qr(axes.T)[0].T
    along = hands @ axes.T
    rest, rng, descriptors = hands - along @ axes, np.random.default_rng(0), []

    def signs(rows):
        return rng.choice(np.int8([-1, 1]), (len(known.labels), rows.shape[1]))[known.codes]

    while len(descriptors) < count:
        flips, rows = signs(rest), real.copy()
        vectors = means + rest * flips + (along * signs(along)) @ axes
        made = quantize(vectors, vectors)
        rows["vector"], rows["vector_scale"] = made["vector"], made["vector_scale"]
        rows["difference"] *= flips
        descriptors += list(rows[:, None])
    pages = np.arange(count)
    writers = known.codes[pages % len(real)] + pages // len(real) * len(known.labels)
    return descriptors[:count], writers


def measured(work, *arguments):
    """The result, the processor's seconds, and the most megabytes held beyond the arguments."""
    tracemalloc.start()
    start = time.process_time()
    result = work(*arguments)
    seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return result, seconds, peak / 1e6


def describing_seconds(data):
    """For one decoded page of icdar2013, which are the smallest scans at hand."""
    pages = [fwpy.Sample(sample.read()) for sample in described(data, "icdar2013")[0].samples[::8]]
    start = time.process_time()
    for page in pages:
        MODEL.steps.describe(page)
    return (time.process_time() - start) / len(pages)


def large(data, count=10_000):
    descriptors, writers = simulated(data, count)
    describing, held = count * describing_seconds(data), count * ENCODER.dtype.itemsize / 1e6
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
    model, rows = described(data, "icdar2013")[1][0], []
    for count in EVALUATED:
        descriptors, writers = simulated(data, count)
        samples = [fwpy.Sample(f"{page}.png", int(writer)) for page, writer in enumerate(writers)]
        entries = [
            replace(
                model,
                sample=replace(model.sample, label=sample.label, digest=f"{page:064x}"),
                descriptor=descriptor,
                ink=b"",
            )
            for page, (sample, descriptor) in enumerate(zip(samples, descriptors, strict=True))
        ]
        known, seconds = Table.of(samples), []
        train, test = known.folds(None)[0]
        for queries in (test[:101], test[:1]):
            start = time.process_time()
            score_entries(MODEL, entries, known, [(train, queries)])
            seconds.append(time.process_time() - start)
        asking, fitting = (seconds[0] - seconds[1]) / 100, seconds[1] / len(test)
        start = time.process_time()
        ours = rerank_pages(ENCODER, descriptors)
        found = [mean_precision(scored(known, one)) for one in (ours.plain, ours.distances)]
        parts = asking, fitting, (time.process_time() - start) / count
        rows.append([count, *(f"{1000 * part:.1f}" for part in parts), *found])
    header = ["Pages", "Asking", "Fitting", "Leaving one out", "mAP, plain", "Re-ranked"]
    table("Milliseconds a query of writer evaluate", rows, header)


if __name__ == "__main__":
    sections = retrieval, uneven, search, clustering, large, evaluation, largest
    run_sections({section.__name__: section for section in sections})
