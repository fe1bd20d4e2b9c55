"""Every example in a docstring or a guide runs."""

import doctest
import importlib
import pkgutil
import re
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
WITH_EXAMPLES = [
    n
    for n in MODULES
    if any(t.examples for t in doctest.DocTestFinder().find(importlib.import_module(n)))
]
BLOCKS = [
    pytest.param(kind, code, id=f"{page.stem}-{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, (kind, code) in enumerate(
        re.findall(r"```(python|bash)\n(.*?)```", page.read_text("utf-8"), re.S)
    )
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_docstring_examples(name, monkeypatch, tmp_path, sans, fonts, writers):
    monkeypatch.chdir(ROOT)
    names = {
        "np": np,
        "fwpy": fwpy,
        "tmp_path": tmp_path,
        "font_file": sans,
        "fonts": fonts,
        "writers": writers,
    }
    assert doctest.testmod(importlib.import_module(name), extraglobs=names).failed == 0


@pytest.mark.parametrize(
    "module",
    [fwcore, fwpy, fwpy.features, fwpy.synth, fwpy.plot, fwpy.evaluate, fwpy.ocr, fwpy.report],
)
def test_every_public_name_has_an_example(module):
    public = [getattr(module, name) for name in module.__all__]
    assert [
        p
        for p in public
        if ">>>" not in p.__doc__ and not (isinstance(p, type) and issubclass(p, Exception))
    ] == []


@pytest.mark.parametrize(("kind", "code"), BLOCKS)
def test_guide_examples(kind, code, tmp_path, examples, sans, monkeypatch):
    if "tesseract" in code:
        languages = shutil.which("tesseract") and subprocess.getoutput("tesseract --list-langs")
        if "fas" not in (languages or "").split():
            pytest.skip("needs Tesseract with Persian")
    if "distributed" in code:
        pytest.importorskip("distributed")
    shutil.copytree(examples, tmp_path / "examples")
    shutil.copy(sans, tmp_path / "MyFont.ttf")
    (tmp_path / "example").write_text(code, "utf-8")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    command = [sys.executable, "example"] if kind == "python" else ["sh", "-e", "example"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
