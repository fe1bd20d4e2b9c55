"""A font's names: its label, the files that it was taught from, and its design's clones."""

import re
from collections.abc import Iterable, Mapping

from fwpy.errors import InputError
from fwpy.labels import Label, distinct_labels, label_key
from fwpy.results import EnrolledSample
from fwpy.store.contents import Contents

FAMILY = "fwpy:family"  # the column that holds a drawn font's own name, from its file or PDF
_SEPARATORS = re.compile(r"[_ \u200c]+|(?<=[^\W\d])-(?=\w)")
_IDLE_SPACE = re.compile(r"(?<!\d) | (?!\d)")

# Publishers mark their cuts of one design: B Mitra, IRMitra, 2 Mitra, IRANSansWeb(FaNum).
_CUT = re.compile(
    r"^(?:B|IR|X[BMP]|A|2|W|Far)[ _.]*(?=[A-Z][a-z])"
    r"|(?:[-_ (]*(?:Web|Mobile|FaNum|FD|WOL|(?<=[a-z])X)\)?)+$"
)


def design_name(family: str) -> str:
    """A family's name without the marks of its cut.

    >>> [design_name(name) for name in ("BMitra", "2 Mitra", "IRANSansWebFaNum", "Badr")]
    ['Mitra', 'Mitra', 'IRANSans', 'Badr']
    """
    return _CUT.sub("", family) or family


class FontNames:
    """The one place where a name is resolved to a model's label."""

    def __init__(
        self, labels: Iterable[Label], aliases: Mapping[str, Label], designs: Mapping[str, Label]
    ) -> None:
        """``aliases`` are other names of the labels, and ``designs`` of the shipped designs."""
        self.labels = distinct_labels(labels)
        self._aliases = aliases
        self._designs = designs
        names = [*aliases.items(), *((label, label) for label in self.labels)]
        self._exact = dict(names)
        self._loose = {_loosely(name): label for name, label in names}
        self._design_of = {_loosely(name): design for name, design in designs.items()}

    @classmethod
    def of(
        cls, contents: Contents, shipped: Iterable[Label], designs: Mapping[str, Label]
    ) -> "FontNames":
        files = {
            str(sample.columns[FAMILY]): sample.label
            for sample in contents.samples
            if FAMILY in sample.columns and sample.label is not None
        }
        if contents.extends:
            return cls([*shipped, *contents.labels], {**designs, **files}, designs)
        return cls(contents.labels, files, designs)

    def with_font(self, name: str, label: Label) -> "FontNames":
        return FontNames([*self.labels, label], {**self._aliases, name: label}, self._designs)

    def find(self, name: Label) -> Label | None:
        """The label that has this name in any spelling, or else is the model's one clone of it."""
        found = self._exact.get(name, self._loose.get(_loosely(name)))
        if found is not None:
            return found
        design = self._design(name)
        clones = [label for label in self.labels if self._design(label) == design]
        return clones[0] if len(clones) == 1 else None

    def among(self, names: Iterable[Label] | None) -> set[Label]:
        """The labels of the fonts that a user expects, or all of them for None."""
        if names is None:
            return set(self.labels)
        labels = set()
        for name in ([names] if isinstance(names, str | int) else list(names)) or [""]:
            if (label := self.find(name)) is None:
                raise InputError(f"the model has no font {name!r}; see its list, or add the font")
            labels.add(label)
        return labels

    def others(self, label: Label) -> tuple[str, ...]:
        return tuple(name for name, own in self._aliases.items() if own == label != name)

    def _design(self, name: Label) -> str:
        return _loosely(self._design_of.get(_loosely(name), name))


def drawn_from(contents: Contents, name: Label) -> list[EnrolledSample]:
    """The lines of the font file with this name in any spelling, unless it is a label's name."""
    key = _loosely(name)
    if key in map(_loosely, contents.labels):
        return []
    drawn = (sample for sample in contents.samples if FAMILY in sample.columns)
    return [sample for sample in drawn if _loosely(sample.columns[FAMILY]) == key]


def _loosely(name: Label) -> str:
    """Without case or separators, except that two numbers do not run together."""
    words = _SEPARATORS.sub(" ", label_key(name).casefold())
    return _IDLE_SPACE.sub("", words)
