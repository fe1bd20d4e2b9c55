import multiprocessing
import pickle
from dataclasses import replace

import numpy as np
import pytest
from fontTools.ttLib import TTFont

import fwpy
from fwpy import synth
from fwpy.fonts.judge import shipped_judge


def lines(font, count, seed=0, **style):
    rng = np.random.default_rng(seed)
    return [
        synth.degrade(
            synth.render_line(synth.random_text(10, rng), font, 50, **style), "scanner", rng
        )
        for _ in range(count)
    ]


def test_the_example_page(fonts, examples):
    found = fonts.analyze(examples / "page.png").lines
    assert [line.family for line in found] == ["Titr", *["Nazanin"] * 5, "Lotus", "Yagut", "Zar"]
    assert [
        (i, line.bold, line.italic) for i, line in enumerate(found) if line.bold or line.italic
    ] == [(0, True, False), (5, True, False), (8, False, True)]
    assert [line.size_pt for line in found] == pytest.approx(
        [20, 14, 14, 14, 14, 16, 13, 12, 13], rel=0.08
    )
    assert [
        line.family
        for line in fonts.analyze(examples / "page.png", [line.box for line in found]).lines
    ] == [line.family for line in found]


@pytest.mark.parametrize(
    ("style", "expected"),
    [({}, (False, False)), ({"embolden": 0.035}, (True, False)), ({"slant": 0.25}, (False, True))],
)
def test_faked_styles(fonts, sans, style, expected):
    result = fonts.identify(lines(sans, 1, **style)[0])
    assert (result.label, result.bold, result.italic, result.size_pt) == (
        "DejaVu Sans",
        *expected,
        None,
    )
    assert result.size_px == pytest.approx(50, rel=0.1)


def test_abstentions(fonts, sans, examples):
    assert {line.status for line in fonts.analyze(examples / "questioned.png").lines} == {"unknown"}
    assert (
        "Arial"
        in fonts.identify(
            synth.render_line(
                "The quick brown fox jumps over it", sans.with_name("STIXGeneral.ttf")
            )
        ).reason
    )
    assert (
        fonts.identify(synth.render_line("و", sans)).status
        == fonts.identify(np.ones((9, 9))).status
        == "too-little-text"
    )


def test_narrowing_takes_the_names_that_users_know(fonts, examples):
    assert [
        c.label
        for c in fonts.identify(examples / "fonts/Zar/1.png", among=["b zar", "IRLotus"]).candidates
    ] == ["Zar", "Lotus"]
    with pytest.raises(fwpy.InputError, match="no font 'Arial'"):
        fonts.predict([examples / "page.png"], among=["Arial"])


def test_a_bold_word_is_marked(fonts, sans):
    words = ["دانشگاه", "کتابخانه", "پژوهش", "مهندسی", "تحقیقات"]
    parts = [
        synth.render_line(
            f"ل{word}ی", sans.with_name("DejaVuSans-Bold.ttf") if i == 2 else sans, 50
        )
        for i, word in enumerate(words)
    ]
    pixels = np.hstack(
        [np.pad(part, ((0, 90 - len(part)), (0, 0)), constant_values=255) for part in parts]
    )
    edges = np.cumsum([0] + [part.shape[1] for part in parts])
    line = fonts.analyze(
        pixels, [(0, 0, edges[-1], 90)], [[(edges[i], 0, edges[i + 1], 90) for i in range(5)]]
    ).lines[0]
    assert [word.bold for word in line.words] == [False, False, True, False, False]


@pytest.mark.parametrize("known", [True, False])
def test_adding_a_font(fonts, mono, tmp_path, known):
    font = TTFont(mono)
    font["name"].removeNames(nameID=16)
    for record in font["name"].names:
        record.string = "Mine" if record.nameID == 1 else record.string
    font.save(tmp_path / "mine.ttf")
    model = fwpy.FontRecognizer.pretrained()
    if not known:
        base = shipped_judge()
        model._base = replace(
            base, prototypes=base.prototypes[base.prototypes.labels != "DejaVu Sans Mono"]
        )
        assert model.identify(lines(mono, 1)[0]).status == "unknown"
    assert model.add_fonts(tmp_path).added_fonts_[0].duplicate_of == (
        "DejaVu Sans Mono" if known else None
    )
    model.save(tmp_path / "model.db")
    assert fwpy.FontRecognizer.load(tmp_path / "model.db").aliases_[
        model.added_fonts_[0].label
    ] == (("Mine",) if known else ())
    assert model.identify(lines(mono, 1)[0]).label == ("DejaVu Sans Mono" if known else "Mine")
    assert "Mine" not in fonts.classes_


@pytest.mark.parametrize("method", ["auto", "wavelet", "wavelet:db2", "sobel-roberts"])
def test_fitting_with_unlabelled_scans(sans, mono, method, tmp_path):
    # The papers' features depend on where each word falls, so they get more labels and an easier pair.
    taught, style = (3, {}) if method == "auto" else (20, {"embolden": 0.08, "slant": 0.5})
    labels = [name if index < taught else None for name in ("007", "7") for index in range(30)]
    fwpy.FontRecognizer(method).fit(lines(sans, 30) + lines(mono, 30, **style), labels).save(
        tmp_path / "m"
    )
    unseen = lines(sans, 5, 1) + lines(mono, 5, 1, **style)
    assert fwpy.FontRecognizer.load(tmp_path / "m").score(unseen, ["007"] * 5 + ["7"] * 5) >= 0.9


def test_fonts_without_a_label_stay_out_of_self_training(sans, mono, examples):
    foreign = sorted((examples / "fonts").glob("*/*.png"))
    model = fwpy.FontRecognizer().fit(
        lines(sans, 10) + lines(mono, 10) + foreign, [*"aaa", *[None] * 7, *"bbb", *[None] * 25]
    )
    assert {model.identify(image).status for image in foreign} == {"unknown"}


def test_clustering(fonts, examples):
    assert (
        fonts.cluster(fwpy.read_dataset(examples / "fonts")).tolist() == [0] * 6 + [1] * 6 + [2] * 6
    )


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods()))
)
def test_other_processes(fonts, examples, start):
    expected = fonts.analyze(examples / "page.png").summary
    assert len(pickle.dumps(fonts)) < 2000
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.apply(fonts.analyze, [examples / "page.png"]).summary == expected


def test_real_pdf_lines(data):
    scores = fwpy.evaluate.evaluate_fonts(
        data / "printed/pdf_lines/manifest.csv", ["pretrained"], n_jobs=2
    )
    assert np.mean(scores["pretrained"].ranks == 1) >= 0.97


def test_a_typeface_from_three_scanned_lines(data):
    book = sorted((data / "printed/book_lines/Yacqubi.Tarikh").iterdir())
    model = fwpy.FontRecognizer.pretrained().enroll(book[10:13], "Old")
    assert np.mean([model.identify(line).label == "Old" for line in book[100:140]]) > 0.7
