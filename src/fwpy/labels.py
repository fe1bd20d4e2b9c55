"""Labels as people type them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fwpy.arrays import Indices
from fwpy.errors import InputError

Label: TypeAlias = str | int

_NUMBER = (int, float, np.number)
# Arabic keyboards give the first two; the rest are direction marks that editors slip in unseen.
_PERSIAN = str.maketrans(
    "يكى", "یکی", "\u200e\u200f\u061c\u202a\u202b\u202c\u202d\u202e\ufeff\u200b"
)
_OTHER_DIGIT = re.compile(r"[^\D0-9]")


def tidy_text(text: str) -> str:
    """One spelling for text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_PERSIAN).split())


def label_key(label: Label) -> str:
    """What all the ways to type one label share: 12, "12" and "۱۲" are one."""
    return _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), tidy_text(str(label)))


def is_unlabelled(label: object) -> bool:
    """None, −1 and the missing values of NumPy and pandas mark a sample without a label.

    An array or a manifest that also holds names turns the −1 into text, so that counts too.
    """
    if isinstance(label, str):
        return label_key(label) in ("-1", "−1") or (isinstance(label, np.str_) and label == "nan")
    if isinstance(label, _NUMBER):
        return bool(label == -1 or math.isnan(label))
    return label is None or str(label) == "<NA>"


def checked_labels(labels: Iterable[object], count: int) -> list[Label | None]:
    """Text, whole numbers or booleans, for each of ``count`` images. One may stand for all."""
    alone = labels is None or isinstance(labels, str | int | np.generic)
    given = [labels] * count if alone else list(labels)
    if len(given) != count:
        raise InputError(f"{count} images need as many labels, not {len(given)}")
    return [None if is_unlabelled(label) else plain_label(label) for label in given]


def plain_label(label: object) -> Label:
    if isinstance(label, str) and tidy_text(label):
        return str(label)
    if isinstance(label, bool | np.bool_):
        return bool(label)
    if isinstance(label, _NUMBER) and abs(float(label)) < 2**63 and label == int(label):
        return int(label)
    raise InputError(
        f"a label must be some text or a whole number, or None for none, not {label!r}"
    )


def spelled_alike(labels: Iterable[Any]) -> list[Any]:
    """The labels, with each in the spelling in which it first appears."""
    spellings: dict[str, Label] = {}
    return [
        None if label is None else spellings.setdefault(label_key(label), label) for label in labels
    ]


def label_array(labels: Iterable[Label]) -> NDArray[Any]:
    """Labels as an array that turns no number into text."""
    values = list(labels)
    return np.array(values, dtype=object if len(set(map(type, values))) > 1 else None)


def distinct_labels(labels: Iterable[Label | None]) -> list[Label]:
    """Each label once, sorted, with numbers before text."""
    known = {label for label in labels if label is not None}
    return sorted(known, key=lambda label: (isinstance(label, str), label))


def label_codes(labels: Iterable[Label | None], known: Iterable[Label]) -> Indices:
    """Each label's place among the known ones, or −1."""
    numbers: dict[Label | None, int] = {label: number for number, label in enumerate(known)}
    return np.array([numbers.get(label, -1) for label in labels], np.intp)
