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

import numpy as np
import pytest

import fwcore
import fwpy

ROOT = Path(__file__).parent.parent
MODULES = [
    m.name for p in (fwcore, fwpy) for m in pkgutil.walk_packages(p.__path__, f"{p.__name__}.")
]
MODULES.remove("fwpy.ocr.processor")  # it needs OCR-D, and has no examples
FOUND = (doctest.DocTestFinder().find(importlib.import_module(name)) for name in MODULES)
EXAMPLES = [example for own in FOUND for example in own if example.examples]
BLOCKS = [
    pytest.param(kind, code, id=f"{page.stem}-{number}{'-dask' * ('distributed' in code)}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, (kind, code) in enumerate(
        re.findall(r"```(python|bash)\n(.*?)```", page.read_text("utf-8"), re.S)
    )
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_docstring_examples(example, request, monkeypatch, tmp_path, sans):
    if re.search(r">>> (import fw(py|core)|from fwcore)", example.docstring):
        monkeypatch.chdir(tmp_path)
        example.globs = {"__name__": "__main__"}
        assert doctest.DocTestRunner().run(example).failed == 0
        return
    monkeypatch.chdir(ROOT)
    example.globs |= {"np": np, "fwpy": fwpy, "tmp_path": tmp_path, "font_file": sans}
    for model in ("fonts", "writers", "pdf_file"):
        if model in example.docstring:
            example.globs[model] = request.getfixturevalue(model)
    assert doctest.DocTestRunner().run(example).failed == 0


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
