"""The optional libraries behind rendering, and text cut into runs of one direction."""

import unicodedata
from itertools import groupby
from operator import itemgetter
from typing import Any

from fwpy.errors import needs_extra

with needs_extra("synth", "rendering text"):
    import uharfbuzz as harfbuzz
    from bidi import algorithm
    from bidi.mirror import MIRRORED

__all__ = ["harfbuzz", "visual_runs"]

_DROPPED = {"BN", "LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI", "B", ""}
_FOLLOWS_ITS_NEIGHBOUR = "\u0300"
_STRONG = {"L": "L", "R": "R", "EN": "R", "AN": "R"}  # numbers count as right to left


def visual_runs(text: str) -> list[tuple[str, bool]]:
    """The text's runs from left to right, each in logical order and with whether it runs leftwards.

    HarfBuzz shapes one direction at a time, and ``get_display`` gives a string, not runs.
    """
    if text.isascii():
        return [(text, False)] if text else []
    runs = [
        (level, "".join(char for _, char in run))
        for level, run in groupby(zip(_levels(text), text, strict=True), itemgetter(0))
    ]
    for level in range(max(level for level, _ in runs), 0, -1):
        runs = _reversed_from(level, runs)
    return [(run, level % 2 == 1) for level, run in runs]


def _levels(text: str) -> list[int]:
    """Each character's embedding level, by Unicode's bidirectional algorithm."""
    kinds = [unicodedata.bidirectional(char) for char in text]
    # The algorithm drops joiners, but they must reach the shaper.
    plain = "".join(
        _FOLLOWS_ITS_NEIGHBOUR if kind in _DROPPED else char
        for char, kind in zip(text, kinds, strict=True)
    )
    base = int("AL" in kinds or "R" in kinds)
    storage = algorithm.get_empty_storage()
    storage.update(base_level=base, base_dir="LR"[base])
    algorithm.get_embedding_levels(plain, storage)
    algorithm.explicit_embed_and_overrides(storage)
    algorithm.resolve_weak_types(storage)
    _resolve_brackets(storage["chars"], storage["base_dir"])
    algorithm.resolve_neutral_types(storage, False)
    algorithm.resolve_implicit_levels(storage, False)
    return [char["level"] for char in storage["chars"]]


def _resolve_brackets(chars: list[dict[str, Any]], base: str) -> None:
    """Give both brackets of a pair one direction: rule N0, which ``bidi.algorithm`` predates."""
    for start, end in _bracket_pairs("".join(char["ch"] for char in chars)):
        directions = [_STRONG.get(char["type"]) for char in chars[:end]]
        inside = set(filter(None, directions[start:]))
        before = next(filter(None, reversed(directions[:start])), base)
        if inside:
            chars[start]["type"] = chars[end]["type"] = base if base in inside else before


def _bracket_pairs(text: str) -> list[tuple[int, int]]:
    opened: list[tuple[str, int]] = []  # the bracket that would close each, and its place
    pairs = []
    for place, char in enumerate(text):
        if unicodedata.category(char) == "Ps" and char in MIRRORED:
            opened.append((MIRRORED[char], place))
        elif depths := [depth for depth, (closer, _) in enumerate(opened) if closer == char]:
            pairs.append((opened[depths[-1]][1], place))
            del opened[depths[-1] :]
    return sorted(pairs)


def _reversed_from(level: int, runs: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """The runs with each stretch at ``level`` or above turned round."""
    ordered: list[tuple[int, str]] = []
    for raised, group in groupby(runs, lambda run: run[0] >= level):
        stretch = list(group)
        ordered += stretch[::-1] if raised else stretch
    return ordered
