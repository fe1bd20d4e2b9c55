"""The optional libraries behind rendering, and text cut into runs of one direction."""

import unicodedata
from itertools import groupby

from fwpy.errors import needs_extra

with needs_extra("synth", "rendering text"):
    import uharfbuzz as harfbuzz
    from bidi import algorithm

__all__ = ["harfbuzz", "visual_runs"]

_DROPPED = {"BN", "LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI", "B", ""}
_FOLLOWS_ITS_NEIGHBOUR = "\u0300"


def visual_runs(text: str) -> list[tuple[str, bool]]:
    """The text's runs from left to right, each in logical order and with whether it runs leftwards.

    HarfBuzz shapes one direction at a time, and ``get_display`` gives a string where runs are needed.
    """
    if text.isascii():
        return [(text, False)] if text else []
    # The algorithm drops joiners, but they must reach the shaper.
    plain = "".join(
        _FOLLOWS_ITS_NEIGHBOUR if unicodedata.bidirectional(c) in _DROPPED else c for c in text
    )
    storage = algorithm.get_empty_storage()
    base = int(any(unicodedata.bidirectional(c) in ("AL", "R") for c in text))
    storage.update(base_level=base, base_dir="LR"[base])
    algorithm.get_embedding_levels(plain, storage)
    algorithm.explicit_embed_and_overrides(storage)
    algorithm.resolve_weak_types(storage)
    algorithm.resolve_neutral_types(storage, False)
    algorithm.resolve_implicit_levels(storage, False)
    levelled = zip((char["level"] for char in storage["chars"]), text, strict=True)
    runs = [
        (level, "".join(c for _, c in run))
        for level, run in groupby(levelled, lambda pair: pair[0])
    ]
    for level in range(max(level for level, _ in runs), 0, -1):
        groups = groupby(runs, lambda run: run[0] >= level)  # noqa: B023 - consumed on the next line
        runs = [run for raised, group in groups for run in (list(group)[::-1] if raised else group)]
    return [(run, level % 2 == 1) for level, run in runs]
