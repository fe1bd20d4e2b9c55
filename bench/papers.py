"""Both papers' results, ours beside theirs, for docs/papers.md.

python -m bench.papers DATA
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.preprocessing import StandardScaler

import fwpy
from bench.fonts import books, each
from bench.tables import percent, picture, table
from fwpy import features, plot, synth
from fwpy.evaluate.splits import Table
from fwpy.evaluate.writers import score_entries
from fwpy.page.textures import handwriting_blocks, print_textures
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
TEN_FONTS = (
    "XB Niloofar",
    "Nazli",
    "XB Zar",
    "XM Traffic",
    "XB Yagut",
    "XB Roya",
    "Homa",
    "Titr",
    "Vazirmatn",
    "Noto Naskh Arabic",
)
TEXTURES, HELD_OUT, SEEDS = 500, 50, 5


def blocks_of(sample):
    return handwriting_blocks(fwpy.WriterIdentifier().prepare(sample))


def texture_of(sample):
    return print_textures(fwpy.prepare_page(sample, angle=0))[0]


def writer_tables(data):
    rows = {
        name: [f"`{name}`", " ".join(f"{v:g}" for v in paper)] for name, paper in PUBLISHED.items()
    }
    for source, split in (("ahawp", "sample=p3"), ("pohdb", None)):
        samples = corpus.hands(data / "handwriting", source)
        known, blocks = Table.of(samples), each(blocks_of, samples)
        for name, row in rows.items():
            model = fwpy.WriterIdentifier(name)
            described = (model._describer().features.transform(own).tobytes() for own in blocks)
            entries = [
                Entry(EnrolledSample(0, s.label, None, 0, s.path), d, b"")
                for s, d in zip(samples, described, strict=True)
            ]
            row.append(
                " ".join(
                    f"{100 * v:.0f}" for v in score_entries(model, entries, known, "paper").cmc(5)
                )
            )
            across = [
                score_entries(model.set_params(distance=d), entries, known, split).top(1).value
                for d in ("chi2", "weighted-euclidean")
            ]
            row.append(" / ".join(map(percent, across)))
    header = ["Method", "Paper", "ahawp", "ahawp, other text", "pohdb", "pohdb, other text"]
    table("The writer paper's Tables 1 and 2", header, rows.values())


def vote_curves(title, name, textures, labels, counts, split):
    rows, curves = StandardScaler().fit_transform(features.WaveletEnergy().transform(textures)), {}
    for seed, column in np.ndindex(SEEDS, len(counts)):
        rng = np.random.default_rng(seed)
        train, test = split(rng)
        order, given = rng.permutation(train), np.full(len(labels), -1)
        for label in np.unique(labels):
            given[order[labels[order] == label][: counts[column]]] = label
        for kind, rounds in (("supervised", 0), ("semi-supervised", 10)):
            vote = fwpy.MajorityVoteSelfTraining(max_iter=rounds).fit(rows[train], given[train])
            known = train[vote.labeled_iter_ >= 0]
            network = fwpy.RBFNetworkClassifier().fit(
                rows[known], vote.transduction_[vote.labeled_iter_ >= 0].astype(int)
            )
            for final, model in (("SVM", vote), ("RBF", network)):
                curves.setdefault(f"{final}, {kind}", np.zeros((SEEDS, len(counts))))[
                    seed, column
                ] = model.score(rows[test], labels[test])
    table(
        title,
        ["Labels a class", *counts],
        [[key, *shares.mean(0)] for key, shares in sorted(curves.items(), reverse=True)],
    )
    picture(plot.learning_curve(counts, curves), name)


def font_figure(data):
    grouped, prose, rng = (
        corpus.families(data / "fonts"),
        corpus.Prose(data / "text"),
        np.random.default_rng(0),
    )
    faces = [min(grouped[name], key=lambda face: (face.italic, face.bold)) for name in TEN_FONTS]
    texts = ((face, prose.draw(12, rng)) for face in faces for _ in range(TEXTURES))
    lines = [
        synth.degrade(
            synth.render_line(
                t.translate(dict.fromkeys(map(ord, f.missing(t)))), f, rng.uniform(46, 62)
            ),
            "printer",
            rng,
        )
        for f, t in texts
    ]
    labels = np.repeat(np.arange(len(faces)), TEXTURES)

    def held_out(rng):
        tested = np.concatenate([rng.permutation(TEXTURES) < HELD_OUT for _ in faces])
        return np.flatnonzero(~tested), np.flatnonzero(tested)

    vote_curves(
        "The font paper's Figure 4",
        "vote-fonts.png",
        each(texture_of, lines),
        labels,
        [2, 5, 10, 20, 50, 150, 400],
        held_out,
    )
    samples, (sides,) = books(data)
    labels = np.unique([sample.label for sample in samples], return_inverse=True)[1]
    vote_curves(
        "The same on scanned books",
        "vote-books.png",
        each(texture_of, samples),
        labels,
        [2, 5, 10, 25, 50, 100],
        lambda _: map(np.flatnonzero, sides),
    )


if __name__ == "__main__":
    writer_tables(Path(sys.argv[1]))
    font_figure(Path(sys.argv[1]))
