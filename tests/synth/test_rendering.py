import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.subset import Subsetter
from fontTools.ttLib import TTCollection, TTFont
from scipy import ndimage

import fwpy
from fwpy import synth
from fwpy.fonts.files import read_families
from fwpy.synth.shaper import visual_runs


@pytest.mark.parametrize(("text", "pieces"), [("سلم", 1), ("س\u200cلم", 2), ("دارد", 4)])
def test_letters_join_unless_told_not_to(sans, text, pieces):
    assert ndimage.label(synth.render_line(text, sans, 80) < 128)[1] == pieces


def test_digits_and_latin_keep_their_order():
    assert visual_runs("سال ۱۴۰۲ با ab c") == [
        ("ab c", False),
        (" با ", True),
        ("۱۴۰۲", False),
        ("سال ", True),
    ]


def test_the_first_letter_is_on_the_right(sans):
    ink = synth.render_line("ا ـــــــ", sans, 80, margin=0) < 128
    assert ink[:, -15:].sum(0).max() > 4 * ink[:, :15].sum(0).max()


def test_a_font_without_the_letters_is_refused_by_name(sans):
    with pytest.raises(fwpy.InputError, match="DejaVu Serif lacks"):
        synth.render_line("سلام", sans.with_name("DejaVuSerif.ttf"))


def test_collections(sans, mono, tmp_path):
    collection = TTCollection()
    collection.fonts = [TTFont(sans.with_name("DejaVuSans-Bold.ttf")), TTFont(mono)]
    collection.save(tmp_path / "both.ttc")
    assert [(face.family, face.bold) for face in synth.load_faces(tmp_path)] == [
        ("DejaVu Sans", True),
        ("DejaVu Sans Mono", False),
    ]


def test_a_variable_font_gives_its_regular_and_its_bold(sans, tmp_path):
    font = TTFont(sans)
    FontBuilder(font=font).setupFvar([("wght", 100, 400, 900, "Weight")], [])
    font.save(tmp_path / "variable.ttf")
    faces = synth.load_faces(tmp_path / "variable.ttf")
    assert [(face.bold, face.font().get_var_coords_design()) for face in faces] == [
        (False, [400]),
        (True, [700]),
    ]


@pytest.mark.parametrize(
    "text",
    ["کتاب (Book) 12", "کتاب Book (one) 12", "آن a [b (ج) c] d", "آن a (b] c) ۱۲", "(a) آن b (1)"],
)
def test_brackets_are_paired(text):
    # The reference is the Rust implementation, which has the rule and came with python-bidi 0.5.
    get_display = pytest.importorskip("bidi.wrapper").get_display

    mirror = str.maketrans("()[]", ")(][")  # as the shaper does in a leftward run
    runs = (run[::-1].translate(mirror) if left else run for run, left in visual_runs(text))
    assert "".join(runs) == get_display(text, base_dir="R")


@pytest.mark.parametrize("flavor", ["woff", "woff2"])
def test_web_fonts(mono, tmp_path, flavor):
    font = TTFont(mono)
    subsetter = Subsetter()
    subsetter.populate(unicodes=range(0x600, 0x700))
    subsetter.subset(font)
    font.save(tmp_path / "a.ttf")
    font.flavor = flavor
    font.save(path := tmp_path / f"a.{flavor}")
    assert (synth.render_line("سلام", path) == synth.render_line("سلام", mono)).all()
    assert len(read_families([tmp_path])["DejaVu Sans Mono"]) == 1
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(fwpy.InputError, match="damaged"):
        synth.load_faces(path)


def test_a_collection_gives_its_persian_faces(sans, mono, tmp_path):
    collection = TTCollection()
    collection.fonts = [TTFont(sans.with_name("DejaVuSerif.ttf")), TTFont(mono)]
    collection.save(path := tmp_path / "both.ttc")
    assert list(read_families([path])) == ["DejaVu Sans Mono"]
    assert (synth.render_line("سلام", path) == synth.render_line("سلام", mono)).all()


@pytest.mark.parametrize("language", [0x429, 0x401])
def test_a_family_named_only_in_persian(sans, tmp_path, language):
    for file, style in [("DejaVuSans.ttf", "معمولی"), ("DejaVuSans-Bold.ttf", "ضخیم")]:
        font = TTFont(sans.with_name(file))
        font["OS/2"].usWeightClass = 400
        font["name"].names = []
        font["name"].setName("قلم من", 1, 3, 1, language)
        font["name"].setName(style, 2, 3, 1, language)
        font.save(tmp_path / file)
    ((family, faces),) = read_families([tmp_path]).items()
    assert (family, [face.bold for face in faces]) == ("قلم من", [True, False])
