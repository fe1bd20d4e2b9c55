"""Both papers' results, ours beside theirs, for docs/papers.md, and the chart of descriptor.md.

python -m bench.papers DATA
"""

from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import StandardScaler

import fwpy
from bench.books import books, few_labels
from bench.lines import drawable
from bench.tables import PICTURES, each, picture, run_sections, table
from fwpy import features, plot, synth
from fwpy.encode.textures import handwriting_blocks, print_textures
from fwpy.evaluate.splits import Table
from fwpy.evaluate.writers import score_entries
from fwpy.plot.canvas import new_figure
from fwpy.results import EnrolledSample
from fwpy.store.contents import Entry
from scripts import corpus

# Tables 1 and 2 of the writer paper: hit lists of 1 to 5.
PUBLISHED = {
    "gabor-moments": (75, 86.25, 93.75, 95, 96.25),
    "gabor-moments:2.8": (63.75, 81.25, 90, 93.75, 95),
    "gabor-moments:4.2": (62.5, 81.25, 90, 93.75, 95),
    "gabor-moments:5.6": (56.25, 78.75, 81.25, 87.5, 93.75),
    "gabor-moments:2.8,4.2": (72.5, 83.75, 92.5, 95, 97.5),
    "gabor-moments:4.2,5.6": (70, 85, 91.25, 95, 97.5),
    "gabor-energy": (56.25, 71.25, 80, 86.25, 90),
    "fourier-gabor": (48.75, 61.25, 71.25, 72.5, 76.25),
    "symmetric-gabor": (36.25, 48.75, 58.75, 65, 67.5),
    "sigmoidal-gabor": (52.5, 60, 70, 73.75, 78.75),
    "said": (26.25, 33.75, 46.25, 57.5, 62.5),
    "cooccurrence": (31.25, 47.5, 55, 62.5, 66.25),
}
X_FONTS = "XB Niloofar", "XB Zar", "XM Traffic", "XB Yagut", "XB Roya"
TEN_FONTS = *X_FONTS, "Nazli", "Homa", "Titr", "Vazirmatn", "Noto Naskh Arabic"
TEXTURES, HELD_OUT, SEEDS = 500, 50, 5
SOURCES = "paper", "Arabic", "Persian"


class Figures(NamedTuple):
    first: float
    fifth: float
    across_by_chi2: float
    across_by_weights: float


def blocks_of(sample):
    return handwriting_blocks(fwpy.WriterIdentifier().prepare(sample))


def texture_of(sample):
    return print_textures(fwpy.prepare_page(sample, angle=0))[0]


def method_figures(name, known, blocks, split):
    """Hit lists in the paper's protocol, then top-1 across texts by each distance."""
    model, entries = fwpy.WriterIdentifier(name), []
    for sample, own in zip(known.samples, blocks, strict=True):
        descriptor = model.steps.encoder.features.transform(own)
        entries.append(
            Entry(EnrolledSample(0, sample.label, None, 0, sample.path), descriptor, b"")
        )
    hits = score_entries(model, entries, known, "paper").cmc(5)
    models = (fwpy.WriterIdentifier(name, distance=d) for d in ("chi2", "weighted-euclidean"))
    across = [score_entries(model, entries, known, split).top(1).value for model in models]
    return Figures(hits[0], hits[4], *across)


def writer_tables(data):
    arabic, persian = (set_figures(data, *own) for own in (("ahawp", "sample=p3"), ("pohdb", None)))
    same_page, other_page = [], []
    for name, hits in PUBLISHED.items():
        ours = arabic[name], persian[name]
        firsts = [hits[0] / 100, *(own.first for own in ours)]
        same_page.append([f"`{name}`", *firsts, hits[4] / 100, *(own.fifth for own in ours)])
        other_page.append([f"`{name}`", *(share for own in ours for share in own[2:])])
    header = [f"Top-{k}, {source}" for k in (1, 5) for source in SOURCES]
    table("The writer paper's test", same_page, ["Method", *header])
    header = [f"{source}, {distance}" for source in SOURCES[1:] for distance in ("χ²", "weighted")]
    table("Top-1 on another page", other_page, ["Method", *header])
    picture(writer_chart([row[:4] for row in same_page if ":" not in row[0]]), "writer-paper.png")


def set_figures(data, source, split):
    samples = corpus.hands(data / "handwriting", source)
    known, blocks = Table.of(samples), each(blocks_of, samples)
    return {name: method_figures(name, known, blocks, split) for name in PUBLISHED}


def writer_chart(rows):
    figure, axes = new_figure(7, 4)
    names, *columns = zip(*rows, strict=True)
    places = np.arange(len(names))
    for number, (source, shares) in enumerate(zip(SOURCES, columns, strict=True)):
        axes.barh(places + (number - 1) / 4, np.multiply(shares, 100), 1 / 4, label=source)
    axes.set_yticks(places, [name.strip("`") for name in names])
    axes.set(xlabel="Top-1 in the paper's test (%)", xlim=(0, 100))
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def descriptor_curves(data):
    """The picture of docs/descriptor.md, whose example is run as it stands there."""
    guide = (PICTURES.parent / "descriptor.md").read_text("utf-8")
    example = {}
    exec(guide.partition("```python")[2].partition("samples =")[0], example)
    samples = corpus.hands(data / "handwriting", "pohdb")
    vectors = {"rings": [example["describe"](sample) for sample in samples]}
    methods = ["auto", "gabor-moments"]
    results = fwpy.evaluate.evaluate_writers(samples, methods, vectors=vectors)
    picture(plot.cmc({name: own.cmc(10) for name, own in results.items()}), "descriptor.png")


def vote_scores(rows, labels, given, train, test):
    for kind, rounds in (("supervised", 0), ("semi-supervised", 10)):
        vote = fwpy.MajorityVoteSelfTraining(max_iter=rounds).fit(rows[train], given[train])
        known = vote.labeled_iter_ >= 0
        network = fwpy.RBFNetworkClassifier()
        network.fit(rows[train[known]], vote.transduction_[known].astype(int))
        yield f"SVM, {kind}", vote.score(rows[test], labels[test])
        yield f"RBF, {kind}", network.score(rows[test], labels[test])


def vote_curves(title, name, images, labels, counts, split):
    energies = features.WaveletEnergy().transform(each(texture_of, images))
    rows, curves = StandardScaler().fit_transform(energies), {}
    for seed, column in np.ndindex(SEEDS, len(counts)):
        rng = np.random.default_rng(seed)
        train, test = split(rng)
        given = few_labels(labels, train, counts[column], rng)
        for method, share in vote_scores(rows, labels, given, train, test):
            curves.setdefault(method, np.zeros((SEEDS, len(counts))))[seed, column] = share
    methods = sorted(curves, reverse=True)
    means = zip(counts, *(curves[method].mean(0) for method in methods), strict=True)
    table(title, means, ["Labels a class", *methods])
    picture(plot.learning_curve(counts, curves), name)


def font_figure(data):
    grouped, prose = corpus.families(data / "fonts"), corpus.Prose(data / "text")
    rng, lines = np.random.default_rng(0), []
    for name in TEN_FONTS:
        face = min(grouped[name], key=lambda face: (face.italic, face.bold))
        for _ in range(TEXTURES):
            line = synth.render_line(drawable(prose.draw(12, rng), face), face, rng.uniform(46, 62))
            lines.append(synth.degrade(line, "printer", rng))

    def held_out(rng):
        tested = np.concatenate([rng.permutation(TEXTURES) < HELD_OUT for _ in TEN_FONTS])
        return np.flatnonzero(~tested), np.flatnonzero(tested)

    labels, counts = np.arange(len(lines)) // TEXTURES, [2, 5, 10, 20, 50, 150, 400]
    vote_curves("The font paper's Figure 4", "vote-fonts.png", lines, labels, counts, held_out)


def book_figure(data):
    (samples, split), counts = books(data), [2, 5, 10, 25, 50, 100]
    labels = np.unique([sample.label for sample in samples], return_inverse=True)[1]
    vote_curves("Scanned books", "vote-books.png", samples, labels, counts, lambda _: split)


if __name__ == "__main__":
    sections = {"writers": writer_tables, "fonts": font_figure, "books": book_figure}
    run_sections(sections | {"descriptor": descriptor_curves})
