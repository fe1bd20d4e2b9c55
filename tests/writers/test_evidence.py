"""Comparing like with like, and what the likelihood ratio does at its limits."""

from dataclasses import replace

import numpy as np
import pytest
from hand_rows import hand_rows
from PIL import Image

import fwpy
from fwpy import synth
from fwpy.encode.hand_ink import StandardInk
from fwpy.store.contents import Change
from fwpy.synth.degrade import warp
from fwpy.writers.calibrating import Population, fit_calibration
from fwpy.writers.evidence import CONDITIONS, SHARING, HandVectors, pair_measures
from scripts.writers.captures import recaptured
from scripts.writers.texts import by_script

MODEL = fwpy.WriterIdentifier()
# What version 0.1 stored after it was calibrated on twelve pages of imitation handwriting.
FIRST_CALIBRATION = {
    "verification": [-7.259, 10.122, 2.074, -3.679, -1.641],
    "identification": [
        -7.565,
        7.311,
        2.039,
        -3.451,
        -0.411,
        -6.468,
        1.9,
        3.111,
        -2.034,
        -2.758,
        0.628,
        -0.127,
        -0.148,
    ],
    "bounds": [-0.845, 1.204],
    "population": "the user's 6 writers, 12 pages (6f06cfd3ce)",
}


def two_scripts(sans, seed=0):
    """Three lines of Persian above two of formulas."""
    page = np.full((880, 1500), 255, np.uint8)
    page[:570] = synth.scrawl(sans, 1 + seed, 3, seed=seed)
    for top, text in ((590, "sum(x) = 2ab + 37 cos(y) - 5"), (730, "P(A) = 0.25 and f(n) = 8n")):
        line = synth.render_line(text, sans, 90, embolden=-0.035)
        page[top : top + len(line), 60 : 60 + line.shape[1]] = warp(line, seed, 30, 2.5)
    return fwpy.find_handwriting(page, keep_print=True)


def persian_shares(page):
    """Of the ink that is taken for Arabic script, and of the rest."""
    ink = StandardInk.of(page)
    sizes = np.diff(ink.outlines.starts)
    is_persian = ink.outlines.points[ink.outlines.starts[:-1], 1] < 570
    parts = map(np.concatenate, MODEL.steps.encoder.shapes.parts(ink))
    return [np.average(is_persian[own], weights=sizes[own]) for own in parts]


def test_words_are_sorted_by_script(sans):
    arabic, other = np.mean([persian_shares(two_scripts(sans, seed)) for seed in range(4)], 0)
    assert arabic > 0.9
    assert other < 0.15


def test_each_script_is_halved_by_itself(sans):
    ink = StandardInk.of(two_scripts(sans))
    sizes = np.diff(ink.standard.starts)
    for left, right in MODEL.steps.encoder.shapes.parts(ink):
        assert sizes[left].sum() == pytest.approx(sizes[right].sum(), rel=0.3)


def mixed(arabic, other, share):
    """A sample whose two scripts have these vectors."""
    share = np.array(share)
    vectors = share[:, None] * arabic + (1 - share[:, None]) * other
    contrasts = (arabic - other) * ((share > 0) & (share < 1))[:, None]
    return HandVectors.of([hand_rows(vectors, 0 * vectors, contrasts, arabic=share, noise=1e-9)])


@pytest.mark.parametrize(
    ("first", "second", "shared"), [(0.2, 1, 1), (0.8, 0, 0), (0.2, 0.6, 1 / 3), (0.5, 0.5, 0.5)]
)
def test_samples_are_compared_in_the_scripts_that_they_share(rng, first, second, shared):
    scripts = rng.normal(size=(2, 2, 1, 200)) / 30 + rng.normal(size=(2, 1, 200)) / 30
    sides = [mixed(*own, [share]) for own, share in zip(scripts, (first, second), strict=True)]
    shares = [share + SHARING * (shared - share) for share in (first, second)]
    moved = [s * own[0, 0] + (1 - s) * own[1, 0] for s, own in zip(shares, scripts, strict=True)]
    lengths = [np.linalg.norm(side.vectors) for side in sides]

    likeness = pair_measures(*sides)[0, 0, 0]

    assert likeness == pytest.approx(moved[0] @ moved[1] / np.prod(lengths), abs=0.005)


def test_a_writers_pages_pool_script_by_script(rng):
    arabic, other = rng.normal(size=(2, 1, 200)) / 30

    pooled = mixed(arabic, other, [1, 0, 0.5]).pooled(np.zeros(3, int))

    assert pooled.arabic == pytest.approx([0.5])
    assert pooled.contrasts == pytest.approx(arabic - other, abs=0.002)


def typical(calibration, likeness, **conditions):
    """The log10 ratio of two pages under middling conditions."""
    usual = dict.fromkeys(CONDITIONS, 0.0) | {"noise": -1, "shape gap": -1} | conditions
    return calibration.log10_lr(np.array([likeness, *usual.values()]))


def test_prose_against_formulas_is_no_evidence_of_two_writers(data):
    """The two parts of each homework page, as verify would weigh them."""
    encoder = MODEL.steps.encoder
    parts = {}
    for text in by_script(data, encoder.shapes):
        row = encoder.finish(encoder.shapes.describe(text.ink))
        parts.setdefault(text.page[:-2], []).append(HandVectors.of([row]))

    pairs = [pair_measures(*both) for both in parts.values() if len(both) == 2]
    ratios = MODEL.calibration_.log10_lr(np.vstack(pairs))

    assert np.median(ratios) > 0
    assert ratios.min() > -1


def test_writers_get_no_credit_for_one_coarse_camera(data):
    """Copiste's writers took no part in any fitting."""
    samples = {s.label: s for s in fwpy.read_dataset(data / "handwriting/copiste")}
    pages = [fwpy.find_handwriting(sample) for sample in list(samples.values())[:12]]
    photos = [recaptured(page.page.pixels, page.mean_height, seed=1) for page in pages]
    hands = HandVectors.of([MODEL.steps.encoder.encode(fwpy.prepare_page(p)) for p in photos])

    ratios = MODEL.calibration_.log10_lr(pair_measures(hands, hands))

    assert np.mean(ratios[np.triu_indices(len(hands), 1)] > 0) < 0.1


@pytest.mark.parametrize("likeness", [0.0, 0.6])
def test_the_ratio_shrinks_for_unmet_material(likeness):
    whole = typical(MODEL.calibration_, likeness)
    assert abs(whole) > 1
    assert abs(typical(MODEL.calibration_, likeness, pixel=4.0)) < abs(whole) / 2


@pytest.mark.parametrize("hand", ["a", "b"])
def test_the_ratio_shrinks_for_little_ink(examples, hand):
    page, known = examples / "questioned.png", examples / f"writers/hand-{hand}/1.png"
    few_words = MODEL.verify(page, known, region=(700, 60, 1500, 210))
    assert abs(few_words.log10_lr) < abs(MODEL.verify(page, known).log10_lr)


def test_a_few_words_are_never_strong_evidence_for_another_writer(examples):
    page = fwpy.read_page(examples / "questioned.png").pixels
    results = [
        MODEL.verify(
            page, examples / f"writers/hand-{hand}/1.png", region=(left, 60, left + 700, 210)
        )
        for hand in "ac"
        for left in (50, 400, 750)
    ]
    assert max(result.log10_lr for result in results if result.status == "ok") < 1


@pytest.mark.parametrize("keep_print", [False, True])
@pytest.mark.parametrize("grain", [1, 4])
def test_noise_is_not_compared(rng, keep_print, grain):
    noises = (rng.integers(0, 256, (600 // grain, 800 // grain), np.uint8) for _ in range(2))
    images = [Image.fromarray(noise).resize((800, 600)) for noise in noises]
    assert fwpy.WriterIdentifier(keep_print=keep_print).verify(*images).log10_lr is None


def test_a_calibration_learns_where_two_writers_of_its_population_lie(rng):
    """All these writers share a large part of their descriptors, as those of one script do."""
    writer = np.arange(240) // 3
    shared, hands, texts, halves = (rng.normal(size=(n, 400)) / 70 for n in (1, 80, 240, 240))
    rows = hand_rows(1.2 * shared + 0.7 * hands[writer] + texts, halves)
    population = Population(rows, writer, np.arange(240), np.arange(240))
    tested = HandVectors.of([rows[120:]])
    same = writer[120:, None] == writer[120:]

    def cost(calibration):
        ratios = calibration.log10_lr(pair_measures(tested, tested))
        wrong = 10 ** -ratios[same & ~np.eye(120, dtype=bool)], 10 ** ratios[~same]
        return np.mean([np.log2(1 + side).mean() for side in wrong])

    fitted = fit_calibration([population[writer < 40]], "made up", 5, MODEL.calibration_)

    assert cost(MODEL.calibration_) > 1
    assert cost(fitted) < 0.3
    assert fitted.same[10] > 0 > fitted.different[90]


def with_calibration(settings):
    model = fwpy.WriterIdentifier()
    model.gallery.change(lambda _: Change(settings={"calibration": settings}), "")
    return model


def test_a_calibration_of_the_first_release_keeps_its_bounds(examples):
    result = with_calibration(FIRST_CALIBRATION).verify(
        examples / "questioned.png", examples / "writers/hand-b/1.png"
    )
    assert result.log10_lr == 1.204
    assert result.provenance.calibration.startswith(FIRST_CALIBRATION["population"])


def test_a_cautious_calibration_of_the_first_release_stays_cautious():
    weights = [weight / 3 for weight in FIRST_CALIBRATION["verification"]]
    converted = with_calibration(FIRST_CALIBRATION | {"verification": weights}).calibration_
    unbounded = replace(converted, bounds=(-9, 9))
    assert 0 < typical(unbounded, 0.45) < typical(MODEL.calibration_, 0.45) / 2


def test_ratios_hold_on_persian_sentences_that_taught_nothing(data):
    samples = fwpy.read_dataset(data / "handwriting/pohdb/manifest.csv")[:120]
    hands = HandVectors.of([MODEL.steps.describe(sample) for sample in samples])
    labels = np.array([sample.label for sample in samples])
    same = labels[:, None] == labels

    ratios = MODEL.calibration_.log10_lr(pair_measures(hands, hands))

    wrong = 10 ** -ratios[same & ~np.eye(120, dtype=bool)], 10 ** ratios[~same]
    assert np.mean([np.log2(1 + side).mean() for side in wrong]) < 0.45  # version 0.1 had 0.57
