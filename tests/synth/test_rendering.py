import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.ttLib import TTCollection, TTFont
from scipy import ndimage

import fwpy
from fwpy import synth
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
