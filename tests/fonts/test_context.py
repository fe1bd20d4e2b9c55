"""What the rest of a page does to a line's answer, and what it must not do."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

import fwpy
from fwpy import synth
from fwpy.encode.softness import softness
from fwpy.fonts.default import font_method
from fwpy.fonts.prototypes import Prototypes
from fwpy.weights import load_weights


def column(*texts_and_faces, size=44):
    lines = [synth.render_line(text, face, size) for text, face in texts_and_faces]
    width = max(line.shape[1] for line in lines) + 30
    margins = [((8, 8), (width - line.shape[1], 30)) for line in lines]
    return np.vstack(
        [np.pad(*own, constant_values=255) for own in zip(lines, margins, strict=True)]
    )


def body(face, count=6):
    return [(synth.random_text(9, 10 + seed), face) for seed in range(count)]


def blurred(pixels, radius):
    return np.asarray(Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(radius)).reduce(2))


def test_a_short_line_is_surer_among_its_like(fonts, sans):
    stubs = [(word, sans) for word in ("دارد", "مردم", "کردند", "روزی", "آورده")]

    def chance(line):
        return sum(one.probability for one in line.candidates if one.label == "DejaVu Sans")

    alone = [fonts.analyze(blurred(column(stub), 1.2)).lines[0] for stub in stubs]
    together = [fonts.analyze(blurred(column(*body(sans), s), 1.2)).lines[-1] for s in stubs]

    assert [line.family for line in together] == ["DejaVu Sans"] * 5
    assert np.mean(list(map(chance, together))) > np.mean(list(map(chance, alone))) + 0.05


def test_a_short_line_is_surer_when_only_its_one_font_is_asked_for(fonts, sans):
    lines = [synth.render_line(synth.random_text(4, seed), sans, 44) for seed in range(60)]
    whole = [fonts.identify(line).candidates[0].probability for line in lines]
    parted = [fonts.analyze(line).lines[0].candidates[0].probability for line in lines]
    assert np.sum(whole) > np.sum(parted) + 0.05


def test_one_line_in_another_font_is_not_outvoted(fonts, sans, mono):
    lines = body(sans, 9)
    lines[4] = synth.random_text(5, 20), mono
    found = [line.family for line in fonts.analyze(column(*lines)).lines]
    assert found == ["DejaVu Sans"] * 4 + ["DejaVu Sans Mono"] + ["DejaVu Sans"] * 4


def test_an_untaught_font_is_not_lent_its_neighbours_name(examples):
    weights = load_weights("fonts")
    others = {name: weights[name][weights["labels"] != "Titr"] for name in Prototypes.names()}
    model = fwpy.FontRecognizer.pretrained(font_method(weights | others))
    found = [line.family for line in model.analyze(examples / "page.png").lines]
    assert found[:2] == [None, "Nazanin"]


@pytest.mark.parametrize("bold", [False, True])
def test_blur_does_not_change_a_whole_pages_weight(fonts, sans, bold):
    page = blurred(column(*body(sans.with_name("DejaVuSans-Bold.ttf") if bold else sans)), 1.2)
    assert [line.bold for line in fonts.analyze(page).lines] == [bold] * 6


def test_softness_follows_the_blur(sans):
    pages = [fwpy.prepare_page(blurred(column(*body(sans)), radius)) for radius in (0, 1.2, 2)]
    crisp, soft, softer = (softness(page.page.pixels, page.lines).mean() for page in pages)
    assert crisp < 0.2 < soft < softer - 0.2


def test_page_numbers_take_no_style_of_their_own(fonts, data):
    lines = fonts.analyze(data / "cases/contents-nazanin.png").lines
    assert len(lines) > 5
    assert not any(line.bold or line.italic for line in lines)


@pytest.mark.parametrize("dpi", [96, 150])
def test_a_screenshot_gets_the_answers_of_the_scan(fonts, examples, dpi):
    page = fwpy.read_page(examples / "page.png")
    size = [round(side * dpi / page.dpi) for side in page.pixels.shape[::-1]]
    small = np.asarray(Image.fromarray(page.pixels).resize(size, Image.Resampling.BOX))

    def answers(image):
        return [(line.family, line.bold, line.italic) for line in fonts.analyze(image).lines]

    assert answers(small) == answers(page)


def test_bowed_lines_are_straightened_and_named(fonts, data):
    lines = fonts.analyze(data / "cases/rules-bowed-print.png").lines
    assert [line.family for line in lines] == ["Nazanin"] * 7
