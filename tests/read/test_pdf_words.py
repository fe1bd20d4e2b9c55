import numpy as np
import pikepdf
import pytest

from fwpy import synth
from fwpy.read.pdf.typefaces import Typeface
from fwpy.read.pdf.words import EM, TypesetDocument
from fwpy.synth.typeset import HEIGHT, WIDTH, Block, prose, write_pdf

WORDS = ["کتابخانه", "مهندسی", "تحقیق"]
LINE = " ".join(WORDS)
PICTURE = f"q {WIDTH} 0 0 {HEIGHT} 0 0 cm /Picture Do Q"


def words_of(path):
    with path.open("rb") as file:
        found = TypesetDocument(file, str(path)).words(file, 0, lambda _: True)
    return {face: words for face, words in found.items() if words}


def assert_are_the_words(words, font):
    """Against HarfBuzz's own drawing of each."""
    drawn = [synth.render_line(word, font, EM, margin=1) for word in WORDS]
    drawn.sort(key=lambda pixels: pixels.shape[1])
    found = sorted((word.pixels for word in words), key=lambda pixels: pixels.shape[1])
    for ours, theirs in zip(found, drawn, strict=True):
        assert ours.shape == pytest.approx(theirs.shape, abs=3)
        assert int(np.sum(~ours)) == pytest.approx(int(np.sum(~theirs)), rel=0.15)
        assert np.mean(~ours[:20]) == pytest.approx(np.mean(~theirs[:20]), abs=12)


@pytest.mark.parametrize(
    "before",
    [
        "",
        f"0 0 {WIDTH} {HEIGHT} re f 1 g",
        f"{PICTURE} 0 0 1 rg",
        "0 0.8 -0.8 0 350 10 cm",
        "-1 0 0 -1 400 400 cm",
    ],
    ids=["plain", "light on dark", "on a picture", "turned and scaled", "upside down"],
)
def test_words_come_out_upright_and_black_on_white(sans, tmp_path, before):
    (words,) = words_of(write_pdf(tmp_path / "a", [Block(sans, "Mine", [LINE], before)])).values()
    assert_are_the_words(words, sans)


def test_a_turned_and_cropped_page(sans, tmp_path):
    with pikepdf.open(write_pdf(tmp_path / "a", [Block(sans, "Mine", [LINE])])) as pdf:
        pdf.pages[0].Rotate = 90
        pdf.pages[0].CropBox = [10, 200, 300, HEIGHT]
        pdf.save(tmp_path / "b")
    (words,) = words_of(tmp_path / "b").values()
    assert_are_the_words(words, sans)


def test_latin_words_and_formulas_are_left_out(sans, tmp_path):
    lines = [f"{WORDS[0]} network {WORDS[1]} x + y = 2 {WORDS[2]}", "f(x) < 12"]
    (words,) = words_of(write_pdf(tmp_path / "a", [Block(sans, "Mine", lines)])).values()
    assert_are_the_words(words, sans)


@pytest.mark.parametrize(
    "hiding",
    [
        {"before": f"{PICTURE} 3 Tr"},
        {"after": PICTURE},
        {"before": "1 g"},
        {"before": "0 0 5 5 re W n"},
        {"before": "1 0 0 1 900 0 cm"},
    ],
    ids=["invisible", "under a picture", "white", "clipped", "off the page"],
)
def test_text_that_cannot_be_seen_has_no_words(sans, tmp_path, hiding):
    assert not words_of(write_pdf(tmp_path / "a", [Block(sans, "Mine", prose(3), **hiding)]))


@pytest.mark.parametrize(
    ("before", "style"), [("2 Tr 0.3 w", (True, False)), ("1 0 0.3 1 -100 0 cm", (False, True))]
)
def test_faked_styles_are_told(sans, tmp_path, before, style):
    (face,) = words_of(write_pdf(tmp_path / "a", [Block(sans, "Mine", [LINE], before)]))
    assert (face.bold, face.italic) == style


@pytest.mark.parametrize(
    ("name", "weight", "expected"),
    [
        ("ABCDEF+B Nazanin,Bold", 700, ("BNazanin", True, False)),
        ("BNazaninBold", 0, ("BNazanin", True, False)),
        ("TimesNewRomanPS-BoldItalicMT", 415, ("TimesNewRoman", True, True)),
        ("TimesNewRomanPSMT", 400, ("TimesNewRoman", False, False)),
        ("Times New Roman", 400, ("TimesNewRoman", False, False)),
        ("ArialMT", 225, ("Arial", False, False)),
        ("Kamran", 772, ("Kamran", False, False)),
        ("Titr", 700, ("Titr", True, False)),
        ("NotoNaskhArabic-Regular", 700, ("NotoNaskhArabic", False, False)),
        ("IRANYekanX-Medium", 625, ("IRANYekanX", False, False)),
        ("QWERTY+XBZar-Identity-H", 435, ("XBZar", False, False)),
    ],
)
def test_names_as_real_documents_have_them(name, weight, expected):
    face = Typeface.called(name, weight)
    assert (face.family, face.bold, face.italic) == expected
    assert face.is_named


@pytest.mark.parametrize(
    "name", ["", "CIDFont+F1", "F12", "TTE1A2B3C8t00", "T3Font_0", "ABCDEF+font0000000028", "C2_0"]
)
def test_made_up_names(name):
    assert not Typeface.called(name).is_named
