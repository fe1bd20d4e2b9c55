"""The likelihood ratio figures of docs/accuracy-writers.md.

python -m bench.ratios DATA [verification] [strangers] [notebook] [unmet]

FWPY_CACHE is as for bench.writers.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

import fwpy
from bench import sift_vlad
from bench.hands import SETS, describe, folds, prepared, some_lines
from bench.photographs import PAPERS, photograph
from bench.tables import calibration_error, picture, run_sections, table
from bench.writers import WHITENING_POWERS, vlad_vectors
from fwpy import plot
from fwpy.vectors import unit_rows
from fwpy.writers.default import shortcoming
from fwpy.writers.evidence import HandVectors, pair_measures
from fwpy.writers.mixtures import DOUBTFUL, shipped_divider
from scripts.writers.texts import halves

MISLEADING = -1.5, 2
NOTEBOOK_PAGES = 120


def cllr(same, different):
    return (np.log2(1 + 10.0**-same).mean() + np.log2(1 + 10.0**different).mean()) / 2


def equal_error_rate(same, different):
    truth = np.repeat([1, 0], [len(same), len(different)])
    false, true, _ = roc_curve(truth, np.append(same, different), drop_intermediate=False)
    return np.interp(0, false - (1 - true), false)


def sorted_pairs(values, known, rows):
    """The values of one writer's pairs across documents, and of two writers' pairs."""
    codes, documents = known.codes[rows], known.documents[rows]
    same = codes[:, None] == codes
    return values[same & (documents[:, None] != documents)], values[~same]


def is_refused(page):
    return bool(shortcoming(page) or shipped_divider().mixture(page))


def log10_ratios(model, first, second):
    """Every page against every page. Where ``verify`` would abstain, that counts as 0."""
    sides = [HandVectors.of([describe(model, page) for page in side]) for side in (first, second)]
    rows, columns = (np.array(list(map(is_refused, side))) for side in (first, second))
    refused = rows[:, None] | columns
    return np.where(refused, 0, model.calibration_.log10_lr(pair_measures(*sides))), refused


def our_ratios(data, name, change):
    found, refusals = [], []
    for fold in folds(data, name):
        rows = np.flatnonzero(fold.asked)
        sides = fold.changed(rows, change), fold.changed(rows, None)
        values, refused = log10_ratios(fold.model, *sides)
        found.append(sorted_pairs(values, fold.table, rows))
        refusals.append(refused.mean())
    return *map(np.concatenate, zip(*found, strict=True)), np.mean(refusals)


def fitted_ratios(same, different):
    """Scores as log10 ratios, by the straight line that suits these very pairs best."""
    scores, truth = np.append(same, different), np.repeat([1, 0], [len(same), len(different)])
    scores = scores[:, None] / scores.std()
    fitted = LogisticRegression(C=1e4, class_weight="balanced").fit(scores, truth)
    return np.split(fitted.decision_function(scores) / np.log(10), [len(same)])


def peer_ratios(data, name, power):
    """The peer is whitened on the set's other writers and calibrated on the scored ones."""
    known, found = folds(data, name)[0].table, []
    vectors, half = vlad_vectors(name, known.samples), np.array(halves(known.samples))
    for own in (0, 1):
        taught, asked = vectors[half != own], np.flatnonzero(half == own)
        rows = sift_vlad.whitener(taught, power)(vectors) if power else vectors - taught.mean(0)
        rows = unit_rows(rows[asked])
        found.append(sorted_pairs(rows @ rows.T, known, asked))
    return fitted_ratios(*map(np.concatenate, zip(*found, strict=True)))


def verification(data):
    cases = {}
    for title, change in (("Whole pages", None), ("One line against a page", 1)):
        rows = []
        for name in SETS:
            same, different, refused = our_ratios(data, name, change)
            cases.setdefault(name, {})[title.lower()] = same, different
            row = {"Set": name, "Cllr": f"{cllr(same, different):.2f}"}
            row["EER"], row["Abstained"] = equal_error_rate(same, different), refused
            row["One writer, under −1.5"] = np.mean(same < MISLEADING[0])
            row["Two writers, over 2"] = np.mean(different > MISLEADING[1])
            row["Pairs of one writer"] = len(same) // (1 if change else 2)
            if change is None:
                peers = [peer_ratios(data, name, power) for power in (0, *WHITENING_POWERS)]
                row["Cllr, fitted likewise"] = f"{cllr(*fitted_ratios(same, different)):.2f}"
                row["Peer's Cllr"] = f"{min(cllr(*ratios) for ratios in peers):.2f}"
            rows.append(row)
        table(title, rows)
    picture(plot.tippett(cases), "tippett.png")


def open_trials(fold, change, size):
    """For each query: whether it is enrolled, right and refused, and the stated probability.

    The gallery has all the writers if ``size`` is 1, two thirds of them, or else so many.
    """
    codes, rng, splits = fold.table.codes, np.random.default_rng(0), fold.splits()
    tested = np.concatenate([test for _, test in splits])
    pages = dict(zip(tested, fold.changed(tested, change), strict=True))
    queries = dict(zip(tested, fold.queries(tested, change), strict=True))
    doubted = {row for row in tested if is_refused(pages[row])}
    for turn in range({1: 1, 2 / 3: 3}.get(size, 12)):
        if size > 1:
            enrolled = np.isin(codes, rng.choice(np.unique(codes[tested]), size, replace=False))
        else:
            enrolled = (codes // 2 % 3 != turn) | (size == 1)
        for train, test in splits:
            gallery = fold.model.emptied()
            gallery.add([fold.entries[row] for row in train[enrolled[train]]])
            contents, matcher = gallery.fitted()
            strangers = rng.permutation(test[~enrolled[test]])[: 4 * size if size > 1 else None]
            for row in np.append(test[enrolled[test]], strangers):
                ranking = matcher.rank(queries[row].descriptor, 1, fold.model.calibration_)
                right = contents.labels[ranking.writers[0]] == fold.table.samples[row].label
                refused = ranking.unknown >= DOUBTFUL
                if row in doubted:  # the gallery has a say in whether a page is mixed
                    refused = change or gallery.identify(fold.table.samples[row]).status != "ok"
                yield enrolled[row], right, bool(refused), ranking.probabilities[0]


def strangers(data):
    outcomes = {}
    for title, change in (("Whole pages", None), ("Single lines", 1)):
        rows = []
        for name in SETS:
            row = {"Set": name}
            for words, size in (("all", 1), ("two thirds", 2 / 3), ("two", 2)):
                found = [
                    one for fold in folds(data, name) for one in open_trials(fold, change, size)
                ]
                inside, right, refused, stated = map(np.array, zip(*found, strict=True))
                row[f"Named, {words}"] = (right & ~refused)[inside].mean()
                if size != 1:
                    row[f"Refused, {words}"] = refused[~inside].mean()
                if size < 1:
                    row["Calibration error"] = calibration_error(stated, right)
                    outcomes.setdefault(title.lower(), []).append((stated, right))
            rows.append(row)
        table(title, rows)
    pooled = {title: np.hstack(sets) for title, sets in outcomes.items()}
    picture(
        plot.reliability({t: (own[0], own[1] > 0) for t, own in pooled.items()}), "reliability.png"
    )


def pasted(samples, page):
    """Two scans as the top and the bottom of one photographed page, and the ink found in each."""
    scans = [sample.read().pixels for sample in samples]
    width, height = max(scan.shape[1] for scan in scans), max(map(len, scans)) + 150
    spare = [((75, height - 75 - len(scan)), (0, width - scan.shape[1])) for scan in scans]
    sheet = np.vstack([np.pad(*own, constant_values=255) for own in zip(scans, spare, strict=True)])
    photo = photograph(sheet, PAPERS[page % len(PAPERS)], seed=page)
    middle, (bottom, right) = len(photo) // 2, photo.shape
    regions = (0, 0, right, middle), (0, middle, right, bottom)
    return [fwpy.find_handwriting(fwpy.Sample(photo, region=region)) for region in regions]


def notebook(data):
    """Two ahawp paragraphs on one page. The same text is the harder case, and half are so."""
    rng, ratios = np.random.default_rng(0), {True: [], False: []}
    for page in range(NOTEBOOK_PAGES):
        fold, same = folds(data, "ahawp")[page % 2], page % 6 < 1
        samples = [s for s, asked in zip(fold.table.samples, fold.asked, strict=True) if asked]
        first = rng.choice([s for s in samples if s.columns["sample"] == "p1"])
        text = "p2" if same or page % 4 < 2 else "p1"
        others = [s for s in samples if s.columns["sample"] == text]
        if others := [s for s in others if (s.label == first.label) == same]:
            top, bottom = pasted([first, rng.choice(others)], page)
            ratios[same].append(log10_ratios(fold.model, [top], [bottom])[0].item())
    rows = [
        [words, len(ratios[same]), np.mean(np.array(ratios[same]) > 0)]
        for words, same in (("two writers", False), ("one writer", True))
    ]
    table("On one photographed notebook page", rows, ["Pairs", "Pages", "Above 0"])


def unmet(data):
    """Sets that took no part in any fitting or choice, with one page a writer."""
    rows, model = [], fwpy.WriterIdentifier()
    for name in ("arabic_manuscripts", "copiste"):
        samples, pages = prepared(data, name)
        labels = np.array([sample.label for sample in samples])
        for title, asked in (("page", pages), ("line", [some_lines(page, 1) for page in pages])):
            different = log10_ratios(model, asked, pages)[0][labels[:, None] != labels]
            rows.append([name, title, np.mean(different > 0), np.mean(different > MISLEADING[1])])
    table("Two writers", rows, ["Set", "Questioned", "Above 0", "Over 2"])


if __name__ == "__main__":
    run_sections({own.__name__: own for own in (verification, strangers, notebook, unmet)})
