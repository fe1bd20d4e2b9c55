from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score

import fwpy
from fwpy import synth
from fwpy.writers import matcher
from fwpy.writers.paper import FEATURE_SETS


@pytest.fixture(scope="module")
def query(examples):
    return fwpy.read_page(examples / "questioned.png").pixels


@pytest.fixture(scope="module")
def ahawp(data):
    return fwpy.read_dataset(data / "handwriting/ahawp/manifest.csv")


@pytest.mark.filterwarnings("ignore:distance does not apply")
@pytest.mark.parametrize("distance", ["chi2", "weighted-euclidean"])
@pytest.mark.parametrize("method", ["auto", "gabor-moments:2.8,4.2", *FEATURE_SETS])
def test_every_method_knows_its_own_pages(examples, method, distance):
    samples = fwpy.read_dataset(examples / "writers")[::2]
    images = [sample.image for sample in samples]
    model = fwpy.WriterIdentifier(method, distance=distance).fit(images, [7, 8, 9])

    predicted = model.predict(samples)
    match = model.search(samples[1])[0]
    candidate = model.identify(samples[1]).candidates[0]

    assert predicted.tolist() == [7, 8, 9]
    assert match.sample.source == samples[1].path
    assert candidate.sample.source == samples[1].path


def test_it_works_in_cross_validation(examples):
    samples = fwpy.read_dataset(examples / "writers")
    paths = [sample.path for sample in samples]
    labels = [sample.label for sample in samples]

    scores = cross_val_score(fwpy.WriterIdentifier(), paths, labels, cv=2)

    assert scores.min() == 1


@pytest.mark.parametrize("factor", [0.5, 2])
def test_resolution_does_not_matter(writers, query, factor):
    height, width = query.shape
    resized = Image.fromarray(query).resize((int(width * factor), int(height * factor)))
    assert writers.identify(resized).label == "hand-b"


def test_a_small_region_is_too_little_text(writers, query):
    result = writers.identify(query, region=(1300, 60, 1500, 210))
    assert result.status == "too-little-text"


def test_a_printed_page_is_not_judged(writers, examples):
    assert "only print" in writers.identify(examples / "page.png").reason


def test_a_blank_page_gets_no_likelihood_ratio(writers, query):
    assert writers.verify(np.ones((50, 50)), query).log10_lr is None


def test_predict_says_which_image_is_blank(writers, query):
    with pytest.raises(fwpy.NoInkError, match="image 1"):
        writers.predict([query, np.ones((50, 50))])


def test_a_stranger_is_unknown(writers, query):
    writers.remove("hand-b").remove("hand-c")
    assert writers.identify(query).status == "unknown"


def test_print_and_stamps_are_left_out(writers, query, sans):
    width = query.shape[1]
    paragraph = (synth.random_text(60, 0), sans, 44)
    printed = synth.render_page([paragraph], (400, width), margin=40).pixels
    stamp = Image.new("L", (width, 440), 255)
    stamp.paste(Image.fromarray(query[70:200, 1200:1440]), (200, 150))
    ImageDraw.Draw(stamp).ellipse((120, 20, 520, 420), outline=0, width=6)
    handwriting_alone = writers.prepare(query).ink()

    ink = writers.prepare(np.vstack([printed, query, stamp])).ink()

    of_print, of_handwriting, of_stamp = np.split(ink, [400, -440])
    assert of_print.sum() + of_stamp.sum() < 0.02 * ink.sum()
    assert of_handwriting.sum() > 0.9 * handwriting_alone.sum()


def test_a_page_counts_once_however_its_name_is_spelt(writers, query):
    writers.enroll([query, query], "علي")
    writers.enroll(query, "علی")
    assert len(writers.list("علی")) == 1


def test_a_page_cannot_have_two_writers(writers, query):
    writers.enroll(query, "علي")
    with pytest.raises(fwpy.InputError, match="same page"):
        writers.enroll(query, "other")


def test_renaming_to_an_enrolled_name_merges(writers, query):
    writers.enroll(query, "علي")
    writers.rename("علی", "hand-b")
    assert len(writers.list("hand-b")) == 3


def test_a_writer_stays_until_the_last_sample_is_removed(writers):
    writers.remove(sample=1).remove("hand-c")
    assert writers.classes_.tolist() == ["hand-a", "hand-b"]


def test_the_revision_counts_only_real_changes(writers, query):
    writers.enroll([query, query], "علي")
    writers.enroll(query, "علی")  # already there
    with pytest.raises(fwpy.InputError):
        writers.enroll(query, "other")
    writers.rename("علی", "hand-b")
    writers.remove(sample=1)
    writers.remove("hand-c")

    assert writers.identify(query).provenance.revision == 5


def test_a_large_gallery_answers_as_a_small_one(writers, query, sans, monkeypatch):
    strangers = [synth.scrawl(sans, hand, 2, hand) for hand in range(20, 32)]
    writers.enroll(strangers, range(12))
    expected = writers.identify(query).candidates[0]
    monkeypatch.setattr(matcher, "COMPARED_IN_FULL", 4)
    monkeypatch.setattr(matcher, "ALWAYS_REFITTED", 10)
    monkeypatch.setattr(matcher, "MOST_FITTED", 12)
    monkeypatch.setattr(matcher, "SHORTLIST", 3)
    monkeypatch.setattr(matcher, "COHORT", 5)
    large = writers.remove(11)  # which learns again, under these limits

    candidate = large.identify(query).candidates[0]
    match = large.enroll(query, "new").search(query)[0]

    assert candidate.label == expected.label
    assert match.sample.label == "new"


def test_threads_share_a_model(writers, query):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(writers.identify, [query] * 8))
    assert results == [writers.identify(query)] * 8


def test_calibration_needs_five_writers(sans):
    pages = [synth.scrawl(sans, index // 2, 3, index) for index in range(4)]
    with pytest.raises(fwpy.InputError, match="5 writers"):
        fwpy.WriterIdentifier().calibrate(pages, list("aabb"))


def test_calibration_compares_only_different_documents(sans):
    def pages(documents):
        return [
            fwpy.Sample(synth.scrawl(sans, page // 3, 2, page), page // 3, columns={"Doc": doc})
            for page, doc in enumerate(documents * 5)
        ]

    calibration = fwpy.WriterIdentifier().calibrate(pages("aab")).calibration_

    assert calibration.bounds[0] == pytest.approx(-np.log10(5 + 1))  # one pair of each writer's
    with pytest.raises(fwpy.InputError, match="different documents"):
        fwpy.WriterIdentifier().calibrate(pages("aaa"))


def test_calibration_is_the_users_own_and_is_saved(sans, query, examples, tmp_path):
    pages = [synth.scrawl(sans, index // 2, 3, index) for index in range(12)]

    fwpy.WriterIdentifier().calibrate(pages, list("aabbccddeeff")).save(tmp_path / "g")
    result = fwpy.WriterIdentifier.load(tmp_path / "g").verify(
        query, examples / "writers/hand-b/1.png"
    )

    assert "6 writers" in result.provenance.calibration
    assert result.log10_lr == pytest.approx(np.log10(16))  # 15 pairs of writers support no more


def test_the_papers_method_on_real_scans(ahawp):
    scores = fwpy.evaluate.evaluate_writers(ahawp, ["gabor-moments"], split="sample=p3", n_jobs=2)
    assert scores["gabor-moments"].top(1).value >= 0.45


@pytest.fixture(scope="module")
def unseen_writers(data):
    """Pages of writers that the prior never saw."""
    return fwpy.read_dataset(data / "handwriting/pohdb/manifest.csv")[:120]


def test_unseen_writers_are_identified(unseen_writers):
    scores = fwpy.evaluate.evaluate_writers(unseen_writers)
    assert scores["auto"].top(1).value > 0.93


def test_unseen_writers_are_clustered(unseen_writers):
    labels = [sample.label for sample in unseen_writers]
    groups = fwpy.WriterIdentifier().cluster(unseen_writers)
    assert adjusted_rand_score(labels, groups) > 0.7


def test_zones_choose_the_ink(data):
    image = data / "handwriting/wills/TestamentsDePoilus_will_AD78_0006-0.jpg"
    zones = fwpy.Zones(str(image.with_suffix(".xml")))

    whole = fwpy.prepare_page(image)
    main = fwpy.prepare_page(image, zones)

    assert (whole.ink() & ~main.inside).any()
    assert (main.ink() & ~main.inside).sum() < 0.002 * main.ink().sum()
    assert main.ink().sum() > 0.8 * (whole.ink() & main.inside).sum()
