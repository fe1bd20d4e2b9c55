import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import fwpy
from bench import peers, sift_vlad
from fwpy import synth
from fwpy.synth.degrade import skew

EXAMPLES = Path(__file__).parent.parent / "examples"
BOOK_PAGES = ["arabic_book_grey300.tif", "arabic_book_bw600.tif"]


def program(*words):
    return partial(subprocess.run, list(map(str, words)), check=True, capture_output=True)


@pytest.fixture(scope="module")
def a4(data):
    page = synth.render_page(
        [(synth.random_text(900, 0), data / "fonts/Nazli-Regular.ttf", 58)], margin=280
    )
    return synth.degrade(skew(page.pixels, 1.5)[:3508, :2480], "scanner", 0)


@pytest.fixture(scope="module")
def handwriting(data):
    return fwpy.read_page(data / "handwriting/csafe/w0001/s01_pLND_r02.jpg").pixels


@pytest.mark.parametrize("tiles", [(1, 1), (2, 5)], ids=["A4", "ten times A4"])
def test_preparation(race, a4, tiles):
    pixels = np.tile(a4, tiles)
    race(lambda: fwpy.prepare_page(pixels).lines, OpenCV=partial(peers.opencv_preparation, pixels))


@pytest.mark.parametrize("kind", ["noise", "black", "checkerboard", "one pixel wide"])
def test_hostile_page(race, a4, rng, kind):
    pages = {
        "noise": rng.integers(256, size=a4.shape, dtype=np.uint8),
        "black": a4 * 0,
        "checkerboard": (np.indices(a4.shape).sum(0) % 2 * 255).astype(np.uint8),
        "one pixel wide": a4[:, 900:901],
    }
    race(partial(fwpy.prepare_page, pages[kind]), normal_page=partial(fwpy.prepare_page, a4))


def test_writer_descriptor(race, handwriting):
    race(
        partial(fwpy.WriterIdentifier().transform, handwriting),
        SIFT=partial(sift_vlad.sift().detectAndCompute, sift_vlad.binarized(handwriting), None),
    )


@pytest.mark.parametrize("name", BOOK_PAGES)
def test_page_to_fonts(race, data, name):
    race(partial(fwpy.FontRecognizer.pretrained().analyze, fwpy.read_page(data / "pages" / name)))


@pytest.mark.parametrize("name", BOOK_PAGES)
def test_page_to_fonts_as_a_command(race, data, name):
    """Each side starts a process, loads its model and decodes the file."""
    path = data / "pages" / name
    ours = program(sys.executable, "-m", "fwpy", "font", "identify", path, "--jobs", 1)
    race(ours, Tesseract=program("tesseract", path, "-", "-l", "ara"))


def test_word_to_font(race, data):
    word = synth.render_line("دانشگاه", data / "fonts/Nazli-Regular.ttf")
    race(partial(fwpy.FontRecognizer.pretrained().identify, word))


def test_add_a_face(race, data):
    race(lambda: fwpy.FontRecognizer.pretrained().add_fonts(data / "fonts/Amiri-Regular.ttf"))


@pytest.mark.parametrize(
    "method", ["fit", "identify", "search", "verify", "cluster", "predict", "save"]
)
def test_writer_method(race, method, tmp_path):
    samples = fwpy.read_dataset(EXAMPLES / "writers")
    page = fwpy.read_page(EXAMPLES / "questioned.png")
    others = {
        "fit": [samples],
        "verify": [page, samples[2].read()],
        "cluster": [samples],
        "save": [tmp_path / "g"],
    }
    race(
        partial(getattr(fwpy.WriterIdentifier().fit(samples), method), *others.get(method, [page]))
    )


@pytest.mark.parametrize("method", ["fit", "predict", "cluster", "enroll"])
def test_font_method_on_18_lines(race, method):
    samples = fwpy.read_dataset(EXAMPLES / "fonts")
    race(lambda: getattr(fwpy.FontRecognizer.pretrained(), method)(samples))


COMMANDS = {
    "--help": "",
    "font identify": "{0}/page.png",
    "font annotate": "{0}/page.hocr --image {0}/page.png -o {1}/o",
    "font train": "{0}/fonts -o {1}/m",
    "font cluster": "{0}/fonts",
    "font evaluate": "{0}/fonts",
    "writer enroll": "{1}/g {0}/writers",
    "writer identify": "{1}/g {0}/questioned.png",
    "writer search": "{1}/g {0}/questioned.png",
    "writer list": "{1}/g",
    "writer verify": "{0}/questioned.png {0}/writers/hand-b",
    "writer cluster": "{0}/writers",
    "writer evaluate": "{0}/writers",
}


@pytest.mark.parametrize("name", COMMANDS)
def test_command(race, name, tmp_path):
    fwpy.WriterIdentifier.open(tmp_path / "g").enroll(EXAMPLES / "questioned.png", "someone")
    words = (word.format(EXAMPLES, tmp_path) for word in f"{name} {COMMANDS[name]}".split())
    race(program(sys.executable, "-m", "fwpy", *words))


def first_answers(tmp_path, model, sets, *words):
    """The same command on a model of each set of samples, with {} for the model's file."""
    for number, samples in enumerate(sets):
        model.fit(samples).save(tmp_path / f"{number}.db")
        filled = (str(word).format(tmp_path / f"{number}.db") for word in words)
        yield program(sys.executable, "-m", "fwpy", *filled)


def test_first_answer_from_1400_lines(race, data, tmp_path):
    lines = fwpy.read_dataset(data / "printed/book_lines")
    sets = [line for index, line in enumerate(lines) if index % 5], lines[::100]
    words = "font", "identify", EXAMPLES / "fonts/Zar/1.png", "--model", "{}"
    large, tiny = first_answers(tmp_path, fwpy.FontRecognizer(n_jobs=-1), sets, *words)
    race(large, eighteen_lines=tiny)


def test_import_fwcore(race):
    python = partial(program, sys.executable, "-c")
    race(python("import fwcore"), NumPy_alone=python("import numpy"))
