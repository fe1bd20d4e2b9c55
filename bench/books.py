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
from fwpy.evaluate.fonts import Trainer
from fwpy.fonts.default import shipped_method
from fwpy.segment.selection import as_one_line
from scripts import corpus

COUNTS = [1, 3, 10, 30, 80]  # labels a book
SEEDS = 4
OTHER_FONTS = "Nazli", "Amiri", "Homa", "XB Zar", "Scheherazade", "Noto Naskh Arabic"
BOOK = "pages/scanned_book_100pages_ccitt.pdf"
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
    rows = shipped_method().encoder.encode(as_one_line(fwpy.prepare_page(sample)))
    return rows["vector"][rows["amount"].argmax()]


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


def foreign_lines(data, rng, count):
    prose, families = corpus.Prose(data / "text"), corpus.families(data / "fonts")
    faces = [face for name in OTHER_FONTS for face in families[name]]
    lines = (freetype_line(prose.draw(10, rng), faces[i % len(faces)], 56) for i in range(count))
    return [fwpy.Sample(synth.degrade(line, "fax", rng)) for line in lines]


def three_labels(samples, split, seed):
    (train, test), rng = split, np.random.default_rng(SEEDS + seed)
    codes = np.unique([sample.label for sample in samples], return_inverse=True)[1]
    given = few_labels(codes, train, 3, rng)
    mixed = [samples[i] if given[i] >= 0 else replace(samples[i], label=None) for i in train]
    group = {sample.label: sample.columns["typeface_group"] for sample in samples}
    truth = [samples[index].label for index in test]
    for model in (
        fwpy.FontRecognizer(n_jobs=-1).fit(mixed),
        fwpy.FontRecognizer.pretrained().enroll([sample for sample in mixed if sample.label]),
    ):
        results = [model.identify(samples[index]) for index in test]
        same_group = [group.get(a) == group[b] for a, b in zip(best(results), truth, strict=True)]
        yield np.mean(best(results) == truth), np.mean(same_group), refused(results).mean()


def other_fonts(data):
    """Three labels a book, and a hundred times as many unlabelled lines that are in other fonts."""
    samples, (train, test) = books(data)
    strangers = {
        "none": [],
        "2,100 lines of six other fonts": foreign_lines(data, np.random.default_rng(0), 2100),
        "a book in a kindred typeface": list(fwpy.find_pages(data / BOOK)),
    }
    everything = samples + [sample for own in strangers.values() for sample in own]
    trainer = Trainer.of(fwpy.FontRecognizer(), everything, -1)
    codes, start, rows = trainer.table.codes[: len(samples)], len(samples), []
    for name, own in strangers.items():
        foreign, shares = np.arange(start, start + len(own)), []
        start += len(own)
        for seed in range(2 * SEEDS):
            given = few_labels(codes, train, 3, np.random.default_rng(100 + seed))
            labelled = np.flatnonzero(given >= 0)
            both = np.append(np.setdiff1d(train, labelled), foreign)
            scores = (trainer.scores(labelled, test, rest) for rest in (foreign, both))
            shares.append([np.mean(own.argmax(1) == codes[test]) for own in scores])
        rows.append([name, *np.mean(shares, 0)])
    table("Unlabelled lines in other fonts", rows, ["Other lines", "Alone", "With the books' own"])


def clustering(data):
    samples, pdf = books(data)[0], fwpy.read_dataset(data / "printed/pdf_lines/manifest.csv")
    names = fwpy.FontRecognizer.pretrained().names()
    designs = [names.find(sample.label) or sample.label for sample in pdf]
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
    names = "fit", "pretrained, then enroll"
    means = np.mean([list(three_labels(samples, split, seed)) for seed in range(3)], 0)
    rows = [[name, *row] for name, row in zip(names, means, strict=True)]
    table("Three labels a book", rows, ["Model", "Book", "Typeface group", "Refused"])
