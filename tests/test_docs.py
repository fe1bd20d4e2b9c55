"""Every example in a docstring or a guide runs."""

import doctest
import importlib
import pkgutil
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fwcore
import fwpy
from scripts.docstrings import example_faults, faults, shortfalls

ROOT = Path(__file__).parent.parent
MODULES = [
    m.name for p in (fwcore, fwpy) for m in pkgutil.walk_packages(p.__path__, f"{p.__name__}.")
]
MODULES.remove("fwpy.ocr.processor")  # it needs OCR-D, and has no examples
FOUND = (doctest.DocTestFinder().find(importlib.import_module(name)) for name in MODULES)
EXAMPLES = [example for own in FOUND for example in own if example.examples]


def blocks_of(page):
    """A block that asks a model from an earlier step of its guide starts with that step."""
    blocks = re.findall(r"```(python|bash)\n(.*?)```", page.read_text("utf-8"), re.S)
    for number, (kind, code) in enumerate(blocks):
        outputs = [f"-o {model}" for model in re.findall(r"--model (\S+)", code)]
        lacking = [output for output in outputs if output not in code]
        steps = [step for _, step in blocks[:number] if any(name in step for name in lacking)]
        name = f"{page.stem}-{number}{'-dask' * ('distributed' in code)}"
        yield pytest.param(kind, "".join([*steps, code]), id=name)


PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = [block for page in PAGES for block in blocks_of(page)]


def test_every_public_name_follows_the_docstring_convention():
    assert [f"{name}: {fault}" for _, _, name, fault in shortfalls()] == []


def test_the_convention_notices_each_omission():
    def bare(size: int) -> int:
        """>>> fonts.analyze("examples/page.png")"""
        raise NotImplementedError

    assert len([*faults(bare, bare.__doc__), *example_faults(bare.__doc__)]) == 6


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_docstring_examples(example, monkeypatch, tmp_path):
    """One that imports the library, as every public one must, starts with no name at all."""
    if re.search(r">>> (import|from) fw(py|core)", example.docstring):
        example.globs = {"__name__": "__main__"}
    monkeypatch.chdir(tmp_path)
    assert doctest.DocTestRunner().run(example).failed == 0
    assert list(tmp_path.iterdir()) == []


def test_the_examples_can_be_copied_for_the_guides(examples, tmp_path):
    command = [sys.executable, "-m", "fwpy.examples"]
    subprocess.run(command, cwd=tmp_path, check=True)
    copy = tmp_path / "examples/page.png"
    assert copy.read_bytes() == (examples / "page.png").read_bytes()
    copy.write_bytes(b"mine")
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 1
    assert copy.read_bytes() == b"mine"


@pytest.mark.parametrize(("kind", "code"), BLOCKS)
def test_guide_examples(kind, code, tmp_path, examples, sans, pdf_file, monkeypatch):
    if "tesseract" in code:
        languages = shutil.which("tesseract") and subprocess.getoutput("tesseract --list-langs")
        if "fas" not in (languages or "").split():
            pytest.skip("needs Tesseract with Persian")
    if "distributed" in code:
        pytest.importorskip("distributed")
    shutil.copytree(examples, tmp_path / "examples")
    shutil.copy(sans, tmp_path / "MyFont.ttf")
    shutil.copy(pdf_file, tmp_path / "thesis.pdf")
    (tmp_path / "example").write_text(code, "utf-8")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    if kind == "python" and "__main__" not in code:
        # A new interpreter would spend most of its time importing scikit-learn.
        monkeypatch.chdir(tmp_path)
        runpy.run_path("example")
        return
    command = [sys.executable, "example"] if kind == "python" else ["sh", "-e", "example"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
