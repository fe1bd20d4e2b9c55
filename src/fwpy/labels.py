"""Labels as people type them."""

import math
import unicodedata
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fwpy.errors import InputError

Label: TypeAlias = str | int

_NUMBER = (int, float, np.number)
# Arabic keyboards give the first two; the rest are direction marks that editors slip in unseen.
_PERSIAN = str.maketrans(
    "يكى", "یکی", "\u200e\u200f\u061c\u202a\u202b\u202c\u202d\u202e\ufeff\u200b"
)


def tidy_text(text: str) -> str:
    """One spelling for text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_PERSIAN).split())


def label_key(label: Label) -> Label:
    return tidy_text(label) if isinstance(label, str) else label


def is_unlabelled(label: object) -> bool:
    """None, NaN and the number −1 mark a sample without a label; the text "-1" does not."""
    if label is None or isinstance(label, str):
        return label is None
    return isinstance(label, _NUMBER) and bool(label == -1 or math.isnan(label))


def checked_labels(labels: Iterable[object], count: int) -> list[Label | None]:
    """Plain text or whole numbers, one for each of ``count`` images. One may stand for all."""
    alone = labels is None or isinstance(labels, str | int | np.integer)
    given = [labels] * count if alone else list(labels)
    if len(given) != count:
        raise InputError(f"{count} images need as many labels, not {len(given)}")
    return [_plain(label) for label in given]


def label_array(labels: Iterable[Label]) -> NDArray[Any]:
    """Labels as an array that turns no number into text."""
    values = list(labels)
    return np.array(values, dtype=object if len(set(map(type, values))) > 1 else None)


def distinct_labels(labels: Iterable[Label | None]) -> list[Label]:
    """Each label once, sorted, with numbers before text."""
    known = {label for label in labels if label is not None}
    return sorted(known, key=lambda label: (isinstance(label, str), label))


def label_codes(labels: Iterable[Label | None], known: Iterable[Label]) -> NDArray[np.intp]:
    """Each label's place among the known ones, or −1."""
    numbers: dict[Label | None, int] = {label: number for number, label in enumerate(known)}
    return np.array([numbers.get(label, -1) for label in labels], np.intp)


def _plain(label: object) -> Label | None:
    if is_unlabelled(label):
        return None
    if isinstance(label, str) and tidy_text(label):
        return str(label)
    if isinstance(label, _NUMBER) and abs(float(label)) < 2**63 and label == int(label):
        return int(label)
    raise InputError(
        f"a label must be some text or a whole number, or None for none, not {label!r}"
    )
