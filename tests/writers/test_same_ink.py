"""The same strokes are no evidence for themselves, in whatever file they come."""

import io

import numpy as np
import pytest
from PIL import Image

import fwpy
from fwpy import synth


def resaved(image):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=30)
    return Image.open(file)


def scaled(image, factor):
    return image.resize((round(image.width * factor), round(image.height * factor)))


COPIES = {
    "itself": lambda image: image,
    "resaved": resaved,
    "halved": lambda image: scaled(image, 0.5),
    "enlarged": lambda image: scaled(image, 1.37),
    "turned": lambda image: image.rotate(4, Image.Resampling.BICUBIC, fillcolor=255),
    "its top": lambda image: image.crop((0, 0, image.width, image.height // 2)),
    "a reduced corner": lambda image: resaved(scaled(image.crop((700, 200, *image.size)), 0.7)),
}


@pytest.fixture(scope="module")
def page(examples):
    return Image.open(examples / "questioned.png").convert("L")


@pytest.fixture(scope="module")
def stranger(examples):
    return examples / "writers/hand-a/1.png"


@pytest.fixture(scope="module")
def verify():
    return fwpy.WriterIdentifier().verify


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_alone_gives_no_ratio(verify, page, kind):
    copy = COPIES[kind](page)
    for result in (verify(page, copy), verify(copy, page)):
        assert (result.status, result.log10_lr) == ("too-little-text", None)
        assert "same ink" in result.reason


@pytest.mark.parametrize("kind", ["itself", "resaved", "halved"])
def test_a_copy_among_the_known_pages_is_left_out(verify, page, stranger, kind, caplog):
    region = (0, 0, page.width, page.height // 2)
    alone = verify(page, stranger, region=region).log10_lr

    beside_a_copy = verify(page, [stranger, COPIES[kind](page)], region=region).log10_lr

    assert beside_a_copy == alone < 0
    assert "same ink" in caplog.text


def test_two_parts_of_one_page_are_compared(verify, page):
    lines = fwpy.find_handwriting(page).lines
    middle = (lines[1].box[3] + lines[2].box[1]) // 2
    lower = fwpy.Sample(page, region=(0, middle, *page.size))
    assert verify(page, lower, region=(0, 0, page.width, middle)).log10_lr > 0.5


def test_a_known_page_counts_once(verify, stranger, examples):
    known, asked = Image.open(stranger), examples / "writers/hand-a/2.png"
    few_words = (900, 0, 1500, 230)
    once = verify(asked, known, region=few_words).log10_lr
    copies = [known.crop((0, 0, known.width, 400)), known, resaved(known.crop((500, 0, 1500, 500)))]
    assert verify(asked, copies, region=few_words).log10_lr == once


def test_copies_are_no_second_pages_for_a_calibration(sans):
    pages = [Image.fromarray(synth.scrawl(sans, hand, 3, hand)) for hand in range(5)]
    with pytest.raises(fwpy.InputError, match="these have 0"):
        fwpy.WriterIdentifier().calibrate(pages + list(map(resaved, pages)), [*range(5)] * 2)


def test_a_calibration_goes_on_past_a_blank_page(sans, caplog):
    pages = [synth.scrawl(sans, index // 2, 3, index) for index in range(10)]
    model = fwpy.WriterIdentifier().calibrate([*pages, np.ones((50, 50))], list("aabbccddeef"))
    assert "5 writers, 10 pages" in model.calibration_.population
    assert "no text" in caplog.text


def test_an_evaluation_keeps_a_page_and_its_copy_on_one_side(examples):
    pages = fwpy.read_dataset(examples / "writers")
    copy = fwpy.Sample(resaved(Image.open(pages[0].image)), pages[0].label)

    scores = fwpy.evaluate.evaluate_writers([pages[0], copy, *pages[2:]], ["said", "auto"])

    assert list(scores) == ["said", "auto"]
    for own in scores.values():
        assert {query.label for query in own.queries} == {"hand-b", "hand-c"}


def test_one_writers_two_copies_of_a_text_are_different_ink(verify, data):
    folder = data / "handwriting/csafe/w0001"
    first, second = sorted(folder.glob("*pLND*"))[:2]
    assert verify(first, second).log10_lr > 1
    assert verify(first, scaled(Image.open(first), 0.6)).log10_lr is None
