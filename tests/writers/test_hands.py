"""Pages are put together from known writers' lines, so each line's hand is known by its place."""

import pickle

import numpy as np
import pytest
from PIL import Image

import fwpy
from fwpy.segment.regions import region_mask
from fwpy.weights import load_weights
from fwpy.writers.default import shipped_method
from fwpy.writers.mixtures import HandDivider

PITCH, MARGIN = 150, 60  # of the example pages' lines


@pytest.fixture(scope="module")
def page_of(examples):
    """A page with a line from an example page for each of the names, such as "a1"."""

    def build(*names):
        strips, used = [], []
        for name in names:
            pixels = fwpy.read_page(examples / "writers" / f"hand-{name[0]}" / f"{name[1]}.png")
            top = MARGIN + PITCH * used.count(name)
            strips.append(pixels.pixels[top : top + PITCH])
            used.append(name)
        return np.pad(np.vstack(strips), ((MARGIN, MARGIN), (0, 0)), constant_values=255)

    return build


def hands_of(images):
    return [line.hand for line in fwpy.WriterIdentifier().find_hands(images)]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a1 a1 a1 a1 a2 a2 a2 a2", [0] * 8),
        ("a1 a1 a1 a1 b1 b1 b1", [0, 0, 0, 0, 1, 1, 1]),
        ("b1 b1 b1 c1 c1 b2 b2 b2", [0, 0, 0, 1, 1, 0, 0, 0]),
        ("c1 c1 c1 a1 a1 a1 b1 b1 b1", [0, 0, 0, 1, 1, 1, 2, 2, 2]),
        ("b1", [0]),
    ],
)
def test_each_line_gets_its_hand(page_of, names, expected):
    assert hands_of(page_of(*names.split())) == expected


@pytest.mark.parametrize("factor", [0.6, 1.8])
def test_the_resolution_does_not_change_the_hands(page_of, factor):
    page = Image.fromarray(page_of("b1", "b1", "b1", "c1", "c1", "b2", "b2", "b2"))
    resized = page.resize([round(side * factor) for side in page.size])
    assert hands_of(resized) == [0, 0, 0, 1, 1, 0, 0, 0]


def test_a_hand_is_followed_through_a_file_of_pages(page_of, tmp_path):
    blank = np.full((400, 400), 255, np.uint8)
    pages = page_of(*["a1"] * 4), blank, page_of(*["a2"] * 3, *["c1"] * 4), page_of(*["c2"] * 4)
    first, *rest = map(Image.fromarray, pages)
    first.save(tmp_path / "book.tif", save_all=True, append_images=rest)
    found = fwpy.WriterIdentifier().find_hands(tmp_path / "book.tif")
    expected = [(0, 0)] * 4 + [(2, 0)] * 3 + [(2, 1)] * 4 + [(3, 1)] * 4
    assert [(line.page, line.hand) for line in found] == expected
    assert [(sample.page, sample.label) for sample in found.samples()] == [
        (0, "hand-1"),
        (2, "hand-1"),
        (2, "hand-2"),
        (3, "hand-2"),
    ]
    assert [len(found.on_page(page)) for page in range(4)] == [4, 0, 7, 4]
    assert pickle.loads(pickle.dumps(found)) == found


def test_a_note_that_runs_up_the_margin_stands_apart(page_of):
    text, note = page_of(*["b1"] * 4, *["b2"] * 4), page_of("c1", "c1")
    note = np.rot90(np.asarray(Image.fromarray(note).resize((1125, 315))))
    page = np.hstack([np.pad(note, ((0, len(text) - 1125), (0, 0)), constant_values=255), text])
    found = fwpy.WriterIdentifier().find_hands(page)
    in_margin = {line.hand for line in found if line.box[2] < 315}
    in_text = {line.hand for line in found if line.box[2] > 315}
    assert len(in_margin) == len(in_text) == 1
    assert in_margin | in_text == {0, 1}


def test_a_gallery_names_the_hands_that_it_knows(examples, page_of):
    known = [examples / "writers" / name / "1.png" for name in ("hand-a", "hand-b")]
    writers = fwpy.WriterIdentifier().fit(known, ["hand-1", "سارا"])
    found = writers.find_hands(page_of(*["b2"] * 4, *["c2"] * 4))
    # The stranger must not be given a label under which someone else is enrolled.
    assert [(hand.name, hand.label) for hand in found.hands] == [("سارا", "سارا"), (None, "hand-2")]
    assert [line.name for line in found] == ["سارا"] * 4 + [None] * 4


def test_a_region_holds_its_own_lines_and_no_others(page_of):
    page = page_of("b1", "b1", "b1", "c1", "c1", "b2", "b2", "b2")
    outer, inner = fwpy.WriterIdentifier().find_hands(page).samples()
    rows = np.arange(len(page))[:, None]
    middle = (rows >= MARGIN + 3 * PITCH) & (rows < MARGIN + 5 * PITCH)
    for sample, own, lines in ((outer, ~middle, 6), (inner, middle, 2)):
        inside = region_mask(sample.region, sample.read())
        assert inside[(page < 128) & own].mean() > 0.995
        assert inside[(page < 128) & ~own].mean() < 0.005
        assert len(fwpy.find_handwriting(sample).lines) == lines


def test_regions_stay_within_the_region_that_was_given(page_of):
    page = page_of(*["a1"] * 4)
    triangle = [(0, 0), (1500, 0), (1500, 720)]
    [sample] = fwpy.WriterIdentifier().find_hands(fwpy.Sample(page, region=triangle)).samples()
    given, found = (region_mask(region, sample.read()) for region in (triangle, sample.region))
    assert (found & ~given).sum() < 0.03 * found.sum()


def test_little_or_no_handwriting_has_no_hand(examples, page_of):
    assert hands_of(examples / "page.png") == []
    assert set(hands_of(page_of("a1")[:, 1250:])) == {None}


def test_a_page_that_cannot_be_read_keeps_its_place(page_of, caplog):
    found = fwpy.WriterIdentifier().find_hands([b"no image", page_of("a1", "a1")])
    assert [line.page for line in found] == [1, 1]
    assert "image 0" in caplog.text


def test_a_mixed_page_is_given_to_no_writer(writers, page_of):
    page = page_of(*["a1"] * 4, *["a2"] * 2, *["c1"] * 2)
    result = writers.identify(page)
    assert (result.status, result.label) == ("mixed", None)
    assert "2 hands" in result.reason
    assert writers.identify(page, region=(0, 0, 1500, MARGIN + 6 * PITCH)).label == "hand-a"


def test_a_short_note_does_not_change_whose_page_it_is(writers, page_of):
    page = page_of(*["a1"] * 4, *["a2"] * 4, "b1")
    assert hands_of(page) == [0] * 8 + [1]
    assert writers.identify(page).label == "hand-a"


def test_the_close_judge_keeps_together_what_the_quick_one_would_part(page_of):
    weights = dict(load_weights("changes"))
    weights["judge_output"] = np.append(0 * weights["judge_output"][:-1], 1)  # it always splits
    page = fwpy.find_handwriting(page_of(*["b1"] * 4, *["b2"] * 4))
    assert len(HandDivider(weights, shipped_method().encoder).divide(page)) == 1


def test_verify_says_which_sample_is_mixed(page_of):
    mixed, plain = page_of(*["a1"] * 4, *["c1"] * 3), page_of(*["a2"] * 4)
    writers = fwpy.WriterIdentifier()
    asked = writers.verify(mixed, plain)
    assert (asked.status, asked.log10_lr) == ("mixed", None)
    assert asked.reason.startswith("in the questioned sample")
    known = writers.verify(page_of(*["b1"] * 4), [plain, mixed])
    assert (known.status, known.log10_lr) == ("mixed", None)
    assert known.reason.startswith("in known sample 2")


def test_a_notebook_draws_the_hands(page_of):
    shown = fwpy.WriterIdentifier().find_hands(page_of(*["a1"] * 3, *["c1"] * 3))._repr_html_()
    assert "<img" in shown
    assert "hand-2" in shown
