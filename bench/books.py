"""Self-training and clustering on scanned books, which ``bench.fonts`` runs."""

from dataclasses import replace

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.cluster import adjusted_rand_score, contingency_matrix
from sklearn.preprocessing import normalize
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

import fwpy
from bench.lines import best, freetype_line, refused
from bench.tables import each, table
from fwpy import synth
from fwpy.evaluate import font_learning_curves
from fwpy.fonts.judge import shipped_judge
from fwpy.fonts.pooling import image_shapes
from scripts import corpus

COUNTS = [1, 3, 10, 30, 80]  # labels a book
SEEDS = 4
STOCK = {
    "SelfTrainingClassifier": SelfTrainingClassifier(LogisticRegression(C=30), threshold=0.6),
    "LabelSpreading": LabelSpreading("knn", n_neighbors=10, alpha=0.9, max_iter=300),
}


def books(data):
    """The lines, and a split: the first half of each book to train on, and the rest to test."""
    samples = fwpy.read_dataset(data / "printed/book_lines/manifest.csv")
    samples.sort(key=lambda sample: (sample.label, sample.path))
    counts = np.unique([sample.label for sample in samples], return_counts=True)[1]
    early = np.concatenate([np.arange(count) < count / 2 for count in counts])
    return samples, (np.flatnonzero(early), np.flatnonzero(~early))


def few_labels(codes, train, count, rng):
    """The codes, with −1 for all but ``count`` training rows of each class."""
    order, given = rng.permutation(train), np.full(len(codes), -1)
    for code in np.unique(codes):
        given[order[codes[order] == code][:count]] = code
    return given


def shape_descriptor(sample):
    line = max(image_shapes(fwpy.prepare_page(sample)), key=lambda line: line.amount)
    return shipped_judge().space.embed_lines([line])[0][0]


def stock_curves(samples, train, test):
    """scikit-learn's semi-supervised learners, on the main axes of our own descriptor."""
    vectors = np.array(each(shape_descriptor, samples))
    rows = normalize(PCA(40, whiten=True, random_state=0).fit(vectors[train]).transform(vectors))
    codes = np.unique([sample.label for sample in samples], return_inverse=True)[1]
    curves = {name: np.empty((SEEDS, len(COUNTS))) for name in STOCK}
    for seed, column in np.ndindex(SEEDS, len(COUNTS)):
        given = few_labels(codes, train, COUNTS[column], np.random.default_rng(seed))
        for name, learner in STOCK.items():
            learner.fit(rows[train], given[train])
            curves[name][seed, column] = learner.score(rows[test], codes[test])
    return curves


def learning_table(samples, split):
    ours = font_learning_curves(samples, COUNTS, split=[split], seeds=SEEDS)
    curves = ours | stock_curves(samples, *split)
    rows = [
        {"Method": name, **dict(zip(COUNTS, v.mean(0), strict=True))} for name, v in curves.items()
    ]
    papers = font_learning_curves(
        samples, [3], ["wavelet", "sobel-roberts"], split=[split], seeds=2
    )
    rows += [{"Method": name, 3: shares.mean()} for name, shares in papers.items()]
    table("Scanned books, by labels a book", rows)


def foreign_lines(data, rng):
    prose, families = corpus.Prose(data / "text"), corpus.families(data / "fonts")
    faces = [face for name in ("Nazli", "Amiri", "Homa") for face in families[name]]
    lines = (freetype_line(prose.draw(10, rng), faces[i % len(faces)], 56) for i in range(400))
    return [fwpy.Sample(synth.degrade(line, "fax", rng)) for line in lines]


def three_labels(data, samples, split, seed):
    (train, test), rng = split, np.random.default_rng(SEEDS + seed)
    codes = np.unique([sample.label for sample in samples], return_inverse=True)[1]
    given = few_labels(codes, train, 3, rng)
    mixed = [samples[i] if given[i] >= 0 else replace(samples[i], label=None) for i in train]
    group = {sample.label: sample.columns["typeface_group"] for sample in samples}
    truth = [samples[index].label for index in test]
    for model in (
        fwpy.FontRecognizer(n_jobs=-1).fit(mixed),
        fwpy.FontRecognizer(n_jobs=-1).fit(mixed + foreign_lines(data, rng)),
        fwpy.FontRecognizer.pretrained().enroll([sample for sample in mixed if sample.label]),
    ):
        results = [model.identify(samples[index]) for index in test]
        same_group = [group.get(a) == group[b] for a, b in zip(best(results), truth, strict=True)]
        yield np.mean(best(results) == truth), np.mean(same_group), refused(results).mean()


def clustering(data):
    samples, pdf = books(data)[0], fwpy.read_dataset(data / "printed/pdf_lines/manifest.csv")
    designs = [shipped_judge().resolve(sample.label) or sample.label for sample in pdf]
    sets = {"seven books": (samples, [sample.columns["typeface_group"] for sample in samples])}
    rows = []
    for name, (lines, truth) in (sets | {"PDF lines": (pdf, designs)}).items():
        groups = fwpy.FontRecognizer(n_jobs=-1).cluster(lines)
        purity = contingency_matrix(truth, groups).max(0).sum() / len(lines)
        rand = f"{adjusted_rand_score(truth, groups):.2f}"
        rows.append([name, len(set(truth)), groups.max() + 1, purity, rand])
    table("Clustering", rows, ["Lines", "Typefaces", "Groups", "Purity", "Adjusted Rand index"])


def self_training(data):
    samples, split = books(data)
    learning_table(samples, split)
    names = "fit", "fit, with 400 unlabelled lines of other fonts", "pretrained, then enroll"
    means = np.mean([list(three_labels(data, samples, split, seed)) for seed in range(3)], 0)
    rows = [[name, *row] for name, row in zip(names, means, strict=True)]
    table("Three labels a book", rows, ["Model", "Book", "Typeface group", "Refused"])
