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
FOUND = (doctest.DocTestFinder().find(importlib.import_module(name)) for name in MODULES)
EXAMPLES = [example for own in FOUND for example in own if example.examples]
BLOCKS = [
    pytest.param(kind, code, id=f"{page.stem}-{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, (kind, code) in enumerate(
        re.findall(r"```(python|bash)\n(.*?)```", page.read_text("utf-8"), re.S)
    )
]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_docstring_examples(example, request, monkeypatch, tmp_path, sans):
    if re.search(r">>> (import|from) fw(py|core)", example.docstring):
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


@pytest.mark.parametrize("model", [fwpy.FontRecognizer, fwpy.WriterIdentifier])
def test_every_method_of_the_models_has_an_example(model):
    ours = [kind for kind in model.__mro__ if kind.__module__.startswith("fwpy")]
    members = {name: getattr(model, name) for kind in ours for name in vars(kind) if name[0] != "_"}
    written = {name: member for name, member in members.items() if not name.endswith("_request")}
    without = {name for name, member in written.items() if ">>>" not in (member.__doc__ or "")}
    assert without == {"gallery", "fitted", "add", "check_enrolment", "emptied"}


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
    command = [sys.executable, "example"] if kind == "python" else ["sh", "-e", "example"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
