import multiprocessing
import pickle
from itertools import pairwise

import numpy as np
import pytest
from fontTools.ttLib import TTFont

import fwpy
from fwpy import synth

START_METHODS = sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods()))


def scanned_line(font, rng, **style):
    text = synth.random_text(10, rng)
    clean = synth.render_line(text, font, 50, **style)
    return synth.degrade(clean, "scanner", rng)


def lines(font, count, seed=0, **style):
    rng = np.random.default_rng(seed)
    return [scanned_line(font, rng, **style) for _ in range(count)]


@pytest.fixture(scope="module")
def page_lines(fonts, examples):
    return fonts.analyze(examples / "page.png").lines


@pytest.fixture
def own_fonts(mono, tmp_path):
    """A folder that holds DejaVu Sans Mono under the family name Mine."""
    font = TTFont(mono)
    font["name"].removeNames(nameID=16)
    for record in font["name"].names:
        if record.nameID == 1:
            record.string = "Mine"
    font.save(tmp_path / "mine.ttf")
    return tmp_path


def test_the_example_pages_families(page_lines):
    families = [line.family for line in page_lines]
    assert families == ["Titr", *["Nazanin"] * 5, "Lotus", "Yagut", "Zar"]


def test_the_example_pages_styles(page_lines):
    styles = {
        index: (line.bold, line.italic)
        for index, line in enumerate(page_lines)
        if line.bold or line.italic
    }
    assert styles == {0: (True, False), 5: (True, False), 8: (False, True)}


def test_the_example_pages_sizes(page_lines):
    sizes = [line.size_pt for line in page_lines]
    assert sizes == pytest.approx([20, 14, 14, 14, 14, 16, 13, 12, 13], rel=0.08)


def test_given_boxes_get_the_same_families(fonts, examples, page_lines):
    boxes = [line.box for line in page_lines]
    boxed = fonts.analyze(examples / "page.png", boxes).lines
    assert [line.family for line in boxed] == [line.family for line in page_lines]


@pytest.mark.parametrize(
    ("style", "bold", "italic"),
    [({}, False, False), ({"embolden": 0.035}, True, False), ({"slant": 0.25}, False, True)],
)
def test_faked_styles(fonts, sans, style, bold, italic):
    (line,) = lines(sans, 1, **style)

    result = fonts.identify(line)

    assert result.label == "DejaVu Sans"
    assert result.bold == bold
    assert result.italic == italic
    assert result.size_px == pytest.approx(50, rel=0.1)
    assert result.size_pt is None


def test_handwriting_is_in_no_known_font(fonts, examples):
    found = fonts.analyze(examples / "questioned.png").lines
    assert {line.status for line in found} == {"unknown"}


def test_an_unknown_font_is_told_how_to_teach_it(fonts, sans):
    serif = sans.with_name("STIXGeneral.ttf")
    line = synth.render_line("The quick brown fox jumps over it", serif)
    assert "font add" in fonts.identify(line).reason


def test_one_letter_or_none_is_too_little_text(fonts, sans):
    letter = synth.render_line("و", sans)
    blank = np.ones((9, 9))
    assert fonts.identify(letter).status == "too-little-text"
    assert fonts.identify(blank).status == "too-little-text"


def test_narrowing_takes_the_names_that_users_know(fonts, examples):
    result = fonts.identify(examples / "fonts/Zar/1.png", among=["b zar", "IRLotus"])
    assert [candidate.label for candidate in result.candidates] == ["Zar", "Lotus"]


def test_narrowing_to_an_unknown_font_is_refused(fonts, examples):
    with pytest.raises(fwpy.InputError, match="no font 'Tahoma'"):
        fonts.predict([examples / "page.png"], among=["Tahoma"])


def test_a_bold_word_is_marked(fonts, sans):
    height = 90
    words = ["دانشگاه", "کتابخانه", "پژوهش", "مهندسی", "تحقیقات"]
    faces = [sans, sans, sans.with_name("DejaVuSans-Bold.ttf"), sans, sans]
    parts = [
        synth.render_line(f"ل{word}ی", face, 50) for word, face in zip(words, faces, strict=True)
    ]
    padded = [np.pad(p, ((0, height - len(p)), (0, 0)), constant_values=255) for p in parts]
    edges = np.cumsum([0] + [part.shape[1] for part in parts])
    line_box = (0, 0, edges[-1], height)
    word_boxes = [(left, 0, right, height) for left, right in pairwise(edges)]

    (line,) = fonts.analyze(np.hstack(padded), [line_box], [word_boxes]).lines

    assert [word.bold for word in line.words] == [False, False, True, False, False]


def test_a_copy_of_a_known_font_becomes_its_alias(fonts, mono, own_fonts, tmp_path):
    (line,) = lines(mono, 1)
    model = fwpy.FontRecognizer.pretrained()

    (added,) = model.add_fonts(own_fonts).added_fonts_
    model.save(tmp_path / "model.db")
    loaded = fwpy.FontRecognizer.load(tmp_path / "model.db")

    assert added.duplicate_of == "DejaVu Sans Mono"
    assert loaded.aliases_[added.label] == ("Mine",)
    assert model.identify(line).label == "DejaVu Sans Mono"
    assert "Mine" not in fonts.classes_


def test_a_new_font_becomes_a_class(fonts, without_dejavu, mono, own_fonts, tmp_path):
    (line,) = lines(mono, 1)
    model = fwpy.FontRecognizer.pretrained(without_dejavu)
    assert model.identify(line).status == "unknown"

    (added,) = model.add_fonts(own_fonts).added_fonts_
    model.save(tmp_path / "model.db")
    loaded = fwpy.FontRecognizer.load(tmp_path / "model.db")

    assert added.duplicate_of is None
    assert loaded.aliases_[added.label] == ()
    assert model.identify(line).label == "Mine"
    assert "Mine" not in fonts.classes_


@pytest.mark.parametrize("method", ["auto", "wavelet", "wavelet:db2", "sobel-roberts"])
def test_fitting_with_unlabelled_scans(sans, mono, method, tmp_path):
    # The papers' features depend on where each word falls: they get more labels and an easier pair.
    taught = 6 if method == "auto" else 20
    style = {} if method == "auto" else {"embolden": 0.08, "slant": 0.5}
    scans = lines(sans, 30) + lines(mono, 30, **style)
    labels = [name if index < taught else None for name in ("007", "7") for index in range(30)]
    unseen = lines(sans, 5, seed=1) + lines(mono, 5, seed=1, **style)

    fwpy.FontRecognizer(method).fit(scans, labels).save(tmp_path / "m")
    loaded = fwpy.FontRecognizer.load(tmp_path / "m")

    assert loaded.score(unseen, ["007"] * 5 + ["7"] * 5) >= 0.9


def test_fonts_without_a_label_stay_out_of_self_training(sans, mono, examples):
    foreign = sorted((examples / "fonts").glob("*/*.png"))
    scans = lines(sans, 10) + lines(mono, 10) + foreign
    labels = ["a"] * 3 + [None] * 7 + ["b"] * 3 + [None] * 7 + [None] * len(foreign)

    model = fwpy.FontRecognizer().fit(scans, labels)

    assert {model.identify(image).status for image in foreign} == {"unknown"}


def test_clustering(fonts, examples):
    groups = fonts.cluster(fwpy.read_dataset(examples / "fonts"))
    assert groups.tolist() == [0] * 6 + [1] * 6 + [2] * 6


def test_a_pickle_leaves_the_shipped_weights_behind(fonts, examples):
    fonts.analyze(examples / "page.png")
    assert len(pickle.dumps(fonts)) < 2000


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("start", START_METHODS)
def test_other_processes(fonts, examples, start):
    expected = fonts.analyze(examples / "page.png")
    with multiprocessing.get_context(start).Pool(1) as pool:
        found = pool.apply(fonts.analyze, [examples / "page.png"])
    assert found.summary == expected.summary


def test_real_pdf_lines(data):
    manifest = data / "printed/pdf_lines/manifest.csv"
    scores = fwpy.evaluate.evaluate_fonts(manifest, ["pretrained"], n_jobs=2)
    assert np.mean(scores["pretrained"].ranks == 1) >= 0.97


def test_a_typeface_from_three_scanned_lines(data):
    book = sorted((data / "printed/book_lines/Yacqubi.Tarikh").iterdir())

    model = fwpy.FontRecognizer.pretrained().enroll(book[10:13], "Old")

    recognised = [model.identify(line).label == "Old" for line in book[100:140]]
    assert np.mean(recognised) > 0.7


def test_one_line_is_enough_to_fit(examples):
    model = fwpy.FontRecognizer().fit([examples / "fonts/Homa/1.png"], ["Homa"])
    assert model.identify(examples / "fonts/Homa/2.png").label == "Homa"
    assert model.identify(examples / "fonts/Zar/2.png").status == "unknown"


def test_a_model_of_one_font_refuses_the_others(examples):
    model = fwpy.FontRecognizer().fit(sorted((examples / "fonts/Nazanin").iterdir()), "My book")
    shipped = fwpy.FontRecognizer.pretrained().analyze(examples / "page.png").lines

    lines = model.analyze(examples / "page.png").lines

    answers = {(ours.family, line.family) for ours, line in zip(shipped, lines, strict=True)}
    assert ("Nazanin", "My book") in answers
    assert {family for family, answer in answers if answer} == {"Nazanin"}


def test_an_italic_that_hardly_slants_is_told_by_its_shapes(fonts, data):
    faces = [face for face in synth.load_faces(data / "fonts") if face.italic]
    lines = [synth.render_line(synth.random_text(4, n), face, 56) for n, face in enumerate(faces)]
    assert all(fonts.identify(line).italic for line in lines)
