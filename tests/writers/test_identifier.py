import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw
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


@pytest.mark.parametrize("distance", ["chi2", "weighted-euclidean"])
@pytest.mark.parametrize("method", ["auto", "gabor-moments:2.8,4.2", *FEATURE_SETS])
def test_every_method_knows_its_own_pages(examples, method, distance):
    samples = fwpy.read_dataset(examples / "writers")[::2]
    model = fwpy.WriterIdentifier(method, distance=distance).fit(
        [s.image for s in samples], [7, 8, 9]
    )
    assert model.predict(samples).tolist() == [7, 8, 9]
    assert (
        model.search(samples[1])[0].sample.source
        == model.identify(samples[1]).candidates[0].sample.source
        == samples[1].path
    )


def test_it_works_in_cross_validation(examples):
    samples = fwpy.read_dataset(examples / "writers")
    assert (
        cross_val_score(
            fwpy.WriterIdentifier(), [s.path for s in samples], [s.label for s in samples], cv=2
        ).min()
        == 1
    )


@pytest.mark.parametrize("factor", [0.5, 2])
def test_resolution_does_not_matter(writers, query, factor):
    assert (
        writers.identify(
            Image.fromarray(query).resize((int(query.shape[1] * factor), int(len(query) * factor)))
        ).label
        == "hand-b"
    )


def test_abstentions(writers, query, examples):
    assert writers.identify(query, region=(1300, 60, 1500, 210)).status == "too-little-text"
    assert "only print" in writers.identify(examples / "page.png").reason
    assert writers.verify(np.ones((50, 50)), query).log10_lr is None
    with pytest.raises(fwpy.NoInkError, match="image 1"):
        writers.predict([query, np.ones((50, 50))])
    assert writers.remove("hand-b").remove("hand-c").identify(query).status == "unknown"


def test_print_and_stamps_are_left_out(writers, query, sans):
    printed = synth.render_page(
        [(synth.random_text(60, 0), sans, 44)], (400, query.shape[1]), margin=40
    ).pixels
    stamp = Image.new("L", (query.shape[1], 440), 255)
    stamp.paste(Image.fromarray(query[70:200, 1200:1440]), (200, 150))
    ImageDraw.Draw(stamp).ellipse((120, 20, 520, 420), outline=0, width=6)
    ink = writers.prepare(np.vstack([printed, query, stamp])).ink()
    assert ink[:400].sum() + ink[-440:].sum() < 0.02 * ink.sum()
    assert ink[400:-440].sum() > 0.9 * writers.prepare(query).ink().sum()


def test_the_gallery_changes_at_any_time(writers, query):
    assert len(writers.enroll([query, query], "علي").enroll(query, "علی").list("علی")) == 1
    with pytest.raises(fwpy.InputError, match="same page"):
        writers.enroll(query, "other")
    assert len(writers.rename("علی", "hand-b").list("hand-b")) == 3
    assert writers.remove(sample=1).remove("hand-c").classes_.tolist() == ["hand-a", "hand-b"]
    assert writers.identify(query).provenance.revision == 5


def test_a_large_gallery_answers_as_a_small_one(writers, query, sans, monkeypatch):
    writers.enroll([synth.scrawl(sans, hand, 2, hand) for hand in range(20, 32)], range(12))
    expected = writers.identify(query).candidates[0]
    for name, value in {
        "COMPARED_IN_FULL": 4,
        "ALWAYS_REFITTED": 10,
        "MOST_FITTED": 12,
        "SHORTLIST": 3,
        "COHORT": 5,
    }.items():
        monkeypatch.setattr(matcher, name, value)
    large = pickle.loads(pickle.dumps(writers))
    assert large.identify(query).candidates[0].label == expected.label
    assert large.enroll(query, "new").search(query)[0].sample.label == "new"


def test_threads_share_a_model(writers, query):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(writers.identify, [query] * 8)) == [writers.identify(query)] * 8


def test_calibration_is_the_users_own_and_is_saved(sans, query, tmp_path):
    pages = [synth.scrawl(sans, index // 2, 3, index) for index in range(12)]
    with pytest.raises(fwpy.InputError, match="5 writers"):
        fwpy.WriterIdentifier().calibrate(pages[:4], list("aabb"))
    fwpy.WriterIdentifier().calibrate(pages, list("aabbccddeeff")).save(tmp_path / "g")
    result = fwpy.WriterIdentifier.load(tmp_path / "g").verify(query, query)
    assert "6 writers" in result.provenance.calibration
    assert result.log10_lr == pytest.approx(np.log10(16))  # 15 pairs of writers support no more


def test_the_papers_method_on_real_scans(ahawp):
    scores = fwpy.evaluate.evaluate_writers(ahawp, ["gabor-moments"], split="sample=p3", n_jobs=2)
    assert scores["gabor-moments"].top(1).value >= 0.45


def test_writers_that_the_prior_never_saw(data):
    from sklearn.metrics import adjusted_rand_score

    samples = fwpy.read_dataset(data / "handwriting/pohdb/manifest.csv")[:120]
    assert fwpy.evaluate.evaluate_writers(samples)["auto"].top(1).value > 0.93
    assert (
        adjusted_rand_score([s.label for s in samples], fwpy.WriterIdentifier().cluster(samples))
        > 0.7
    )


def test_zones_choose_the_ink(data):
    image = data / "handwriting/wills/TestamentsDePoilus_will_AD78_0006-0.jpg"
    whole, main = (
        fwpy.prepare_page(image, region).ink().sum()
        for region in (None, fwpy.Zones(str(image.with_suffix(".xml"))))
    )
    assert 0.5 * whole < main < whole
