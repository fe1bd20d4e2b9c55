"""A Sphinx extension that derives the reference's pages from the code."""

import inspect
import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

from scripts.docstrings import exported, is_property, members

HEADER = Path(__file__).parent.parent / "src" / "fwcore" / "c" / "fwcore.h"
FEW = 5  # a class with more members than this opens with a table of them
DOXYFILE = """
INPUT = fwcore.h
GENERATE_XML = YES
GENERATE_HTML = NO
GENERATE_LATEX = NO
OPTIMIZE_OUTPUT_FOR_C = YES
EXTRACT_ALL = YES
MARKDOWN_SUPPORT = NO
DISTRIBUTE_GROUP_DOC = YES
QUIET = YES
WARN_AS_ERROR = YES
"""


def setup(app: Any) -> dict[str, bool]:
    app.setup_extension("sphinx.ext.autodoc")
    app.connect("config-inited", describe_header)
    app.connect("builder-inited", write_python_pages)
    app.connect("autodoc-process-docstring", keep_first_sentence, priority=400)  # before Napoleon
    return {"parallel_read_safe": True}


def keep_first_sentence(
    app: Any, kind: str, name: str, thing: Any, options: Any, lines: list[str]
) -> None:
    """Napoleon takes all before a property's first colon for its type, so give it an empty one."""
    if kind in ("attribute", "property") and lines and ":" in lines[0]:
        lines[0] = f": {lines[0]}"


def write_python_pages(app: Any) -> None:
    """A page for each public name, and a table of them for each module."""
    folder = Path(app.srcdir, "reference", "generated")
    folder.mkdir(exist_ok=True)
    pages, modules = {}, defaultdict(list)
    for name, thing in exported():
        pages[name] = _page(name, thing)
        module = name.rpartition(".")[0]
        modules[module if module.count(".") < 2 else "fwpy.results"].append(name)
    for module, names in modules.items():
        pages[module] = _module_page(module, names)
    for stale in {path.stem for path in folder.glob("*.rst")} - pages.keys():
        (folder / f"{stale}.rst").unlink()
    for name, text in pages.items():
        path = folder / f"{name}.rst"
        if not path.exists() or path.read_text("utf-8") != text:
            path.write_text(text, "utf-8")


def _title(text: str) -> str:
    return f"{text}\n{'=' * len(text)}\n\n"


def _module_page(module: str, names: list[str]) -> str:
    # Sphinx 9 warns of a summary's name that repeats the current module or class.
    rows = "".join(f"   ~{name.removeprefix(f'{module}.')}\n" for name in names)
    entries = "".join(f"   {name}\n" for name in names)
    return (
        f"{_title(module)}.. automodule:: {module}\n\n"
        f".. autosummary::\n   :nosignatures:\n\n{rows}\n.. toctree::\n   :hidden:\n\n{entries}"
    )


def _page(name: str, thing: Any) -> str:
    title = _title(name.rpartition(".")[2])
    if not inspect.isclass(thing):
        return f"{title}.. autofunction:: {name}\n"
    if issubclass(thing, Exception):
        return f"{title}.. autoexception:: {name}\n   :show-inheritance:\n"
    listed = "".join(
        f"\n   .. auto{'property' if is_property(member) else 'method'}:: {attribute}\n"
        for attribute, member in members(thing)
    )
    names = [attribute for attribute, _ in members(thing)]
    rows = "".join(f"      {attribute}\n" for attribute in names)
    table = f"\n   .. autosummary::\n      :nosignatures:\n\n{rows}" if len(names) > FEW else ""
    return f"{title}.. autoclass:: {name}\n{table}{listed}"


def describe_header(app: Any, config: Any) -> None:
    """Run Doxygen on a copy of the header in which the plain comments are marked as its own."""
    folder = Path(app.doctreedir, "doxygen")
    folder.mkdir(parents=True, exist_ok=True)
    source = HEADER.read_text("utf-8").replace("FW_API ", "")
    source = re.sub(r"(?m)^#.*|^extern \"C\" \{|^\}$", "", source)
    # A comment above a constant and a struct is about the struct.
    source = re.sub(r"(/\*(?:(?!\*/).)*\*/\n)(enum \{.*?\};\n)", r"\2\1", source, flags=re.S)
    opening, _, declarations = source.partition("*/")
    text = _marked(f"{opening}*/").replace("/**", "/** @file\n", 1)
    text += re.sub(r"(?ms)(^ *)?/\*.*?\*/", _comment, declarations)
    (folder / "fwcore.h").write_text(text, "utf-8")
    subprocess.run(["doxygen", "-"], input=DOXYFILE, text=True, cwd=folder, check=True)
    config.breathe_projects = {"fwcore": str(folder / "xml")}


def _comment(match: re.Match[str]) -> str:
    """One that follows code on its line describes that code."""
    text = _marked(match[0])
    return text if match[1] is not None else text.replace("/**", "/**<", 1)


def _marked(comment: str) -> str:
    """Doxygen's signs are escaped, except in indented lines, which are shown as they are."""
    parts = re.split(r"((?:^ *\* {5}.*\n)+)", comment, flags=re.M)
    parts[::2] = [re.sub(r"[<>&#%@]", r"\\\g<0>", part) for part in parts[::2]]
    parts[::2] = [re.sub(r"`(.*?)`", r"<tt>\1</tt>", part) for part in parts[::2]]
    blocks = (re.sub(r"(?m)^ *\* {5}", "", part) for part in parts[1::2])
    parts[1::2] = [f"@verbatim\n{block}@endverbatim\n" for block in blocks]
    return "".join(parts).replace("/*", "/**", 1)
