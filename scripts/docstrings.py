"""List the public names whose docstrings fall short of the convention in CONTRIBUTING.md.

python -m scripts.docstrings [FILE_OR_FOLDER...]
"""

import dataclasses
import doctest
import importlib
import inspect
import re
import sys
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fwpy

MODULES = ("fwcore", "fwpy", *(f"fwpy.{name}" for name in fwpy._PACKAGES))
# Users receive these from public functions, and have no need to import them.
RETURNED = (
    "fwpy.parallel.batch.Outcome",
    "fwpy.segment.page.Line",
    "fwpy.segment.page.PreparedPage",
    "fwpy.synth.pages.RenderedPage",
)
UNSTABLE = ":meta private:"  # Sphinx's mark for a member that the reference leaves out


def exported() -> Iterator[tuple[str, Any]]:
    """Each public function and class, under the name that users know it by."""
    for module in map(importlib.import_module, MODULES):
        defined = [
            name
            for name, value in vars(module).items()
            if getattr(value, "__module__", None) == module.__name__ and name[0] != "_"
        ]
        for name in getattr(module, "__all__", defined):
            yield f"{module.__name__}.{name}", getattr(module, name)
    for name in RETURNED:
        module_name, _, attribute = name.rpartition(".")
        yield name, getattr(importlib.import_module(module_name), attribute)


def members(kind: type) -> Iterator[tuple[str, Any]]:
    """The public methods and properties that we wrote, inherited ones included."""
    for name in dir(kind):
        member = inspect.getattr_static(kind, name)
        for wrapped in ("__func__", "fget", "func"):
            member = getattr(member, wrapped, member)
        member = inspect.unwrap(member)
        ours = inspect.isfunction(member) and member.__module__.startswith(("fwpy", "fwcore"))
        if ours and name[0] != "_" and UNSTABLE not in (member.__doc__ or ""):
            yield name, member


def sections(docstring: str) -> dict[str, str]:
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def described(section: str) -> set[str]:
    """The names that have a ``name : type`` line with an indented description under it."""
    entries = re.findall(r"^([\w*\\, ]+) : .+\n +\S", section, flags=re.M)
    return {name.strip(" *\\") for entry in entries for name in entry.split(",")}


def faults(thing: Any, docstring: str, class_example: bool = False) -> Iterator[str]:
    """What the docstring of a function or a class lacks."""
    found = sections(docstring)
    names = described(found.get("Parameters", "")) | described(found.get("Attributes", ""))
    if missing := [name for name in _arguments(thing) if name not in names]:
        yield f"no 'name : type' entry with a description for {', '.join(missing)}"
    if inspect.isfunction(thing):
        returns = thing.__annotations__.get("return") not in (None, "None")
        if returns and not {"Returns", "Yields"} & found.keys():
            yield "no Returns section"
        if re.search(r"^ +raise \w", inspect.getsource(thing), re.M) and "Raises" not in found:
            yield "no Raises section"
    if ">>>" not in found.get("Examples", "") and (">>>" in docstring or not class_example):
        yield "no Examples section"


def example_faults(docstring: str) -> Iterator[str]:
    code = "".join(example.source for example in doctest.DocTestParser().get_examples(docstring))
    if code and not re.search(r"^(import|from) fw(py|core)", code, re.M):
        yield "the example does not import fwpy or fwcore"
    if re.search(r"[\"']examples[/\"']|tmp_path", code):
        yield "the example needs a checkout or pytest"


def shortfalls() -> Iterator[tuple[Path, int, str, str]]:
    """The file, the line, the name and the fault, for every public name."""
    for name, thing in exported():
        docstring = inspect.cleandoc(thing.__doc__ or "")
        if inspect.isclass(thing) and issubclass(thing, Exception):
            continue
        for fault in (*faults(thing, docstring), *example_faults(docstring)):
            yield *_place(thing), name, fault
        for attribute, member in members(thing) if inspect.isclass(thing) else ():
            text = inspect.getdoc(getattr(thing, attribute)) or ""
            found = [*example_faults(text)] if text else ["no docstring"]
            if text and inspect.isroutine(getattr(thing, attribute)) and not is_property(member):
                found += faults(member, text, class_example=_has_example(thing, attribute))
            for fault in found:
                yield *_place(member), member.__qualname__, fault


def is_property(function: Any) -> bool:
    return bool(re.match(r"\s*@\w*property", inspect.getsource(function)))


def _has_example(kind: type, method: str) -> bool:
    """Whether the class's example calls the method, or scikit-learn's own manual teaches it."""
    estimator = hasattr(kind, "get_params") and not hasattr(kind, "enroll")
    return estimator or f".{method}(" in (kind.__doc__ or "")


def _arguments(thing: Any) -> list[str]:
    if inspect.isclass(thing) and typing.Protocol in thing.__bases__:
        return []
    names = [name for name in inspect.signature(thing).parameters if name not in ("self", "cls")]
    if dataclasses.is_dataclass(thing):
        # A base class describes the fields that it brings.
        return [name for name in names if name in inspect.get_annotations(thing) and name[0] != "_"]
    return names


def _place(thing: Any) -> tuple[Path, int]:
    thing = inspect.unwrap(thing)
    return Path(inspect.getfile(thing)).resolve(), inspect.getsourcelines(thing)[1]


def main(places: list[str]) -> int:
    wanted = [Path(place).resolve() for place in places]
    lines = [
        f"{file}:{line}: {name}: {fault}"
        for file, line, name, fault in sorted(set(shortfalls()))
        if not wanted or any(file.is_relative_to(place) for place in wanted)
    ]
    print("\n".join(lines) or "Every public name there follows the convention.")
    return bool(lines)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
