"""What the models answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Box = tuple[int, int, int, int]
Status = Literal["ok", "unknown", "too-little-text"]
Script = Literal["arabic", "latin", "other"]
Kind = Literal["print", "handwriting"]


@dataclass(frozen=True)
class EnrolledSample:
    """A page in a gallery or a font model.

    ``page`` counts from 0, ``digest`` is the SHA-256 of its pixels and region, and ``columns`` are
    the user's own fields from the manifest.

    >>> [sample.label for sample in writers.list()][:2]
    ['hand-a', 'hand-a']
    """

    id: int
    label: str | int | None
    source: str | None
    page: int
    digest: str
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Provenance:
    """What is needed to repeat a result.

    Equal provenances give equal results.

    Attributes
    ----------
    model : the versions of the library, the encoder and the head.
    revision : counts the gallery's changes, or is None without a gallery.
    inputs : the hash of each page that was judged, with its region.
    calibration : the population behind the probabilities, if there is one.
    gallery : the hash of all the gallery's samples, labels and descriptors, or None without one.
    settings : the method's name, and each other setting that changes the answer.

    >>> writers.identify("examples/questioned.png").provenance.revision
    1
    """

    model: str
    revision: int | None
    inputs: tuple[str, ...]
    calibration: str | None
    gallery: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Candidate:
    """A possible writer or font. A lower ``distance`` is closer; ``sample`` matched best.

    >>> best = writers.identify("examples/questioned.png").candidates[0]
    >>> best.label, best.sample.label
    ('hand-b', 'hand-b')
    """

    label: str | int
    distance: float
    probability: float
    sample: EnrolledSample | None = None


@dataclass(frozen=True)
class Identification:
    """The best candidates in order. Unless ``status`` is "ok", ``reason`` says why none is named.

    >>> result = writers.identify(np.full((99, 99), 255, np.uint8))
    >>> result.status, result.label, result.reason
    ('too-little-text', None, 'no text was found')
    """

    status: Status
    candidates: tuple[Candidate, ...]
    provenance: Provenance
    reason: str | None = None

    @property
    def label(self) -> str | int | None:
        """The answer, or None on abstention."""
        return self.candidates[0].label if self.status == "ok" else None


@dataclass(frozen=True)
class FontIdentification(Identification):
    """An identification with the style, and the em in pixels and, given a DPI, in points.

    >>> result = fonts.identify("examples/page.png")
    >>> result.label, result.bold
    ('Nazanin', False)
    """

    bold: bool | None = None
    italic: bool | None = None
    size_px: float | None = None
    size_pt: float | None = None


@dataclass(frozen=True)
class Verification:
    """``log10_lr`` is above 0 where the ink is likelier from one writer than from two.

    >>> writers.verify("examples/questioned.png", "examples/writers/hand-a/1.png").log10_lr < 0
    True
    """

    status: Status
    log10_lr: float | None
    provenance: Provenance
    reason: str | None = None


@dataclass(frozen=True)
class Match:
    """An enrolled page and its distance from the query.

    >>> writers.search("examples/questioned.png")[0].sample.label
    'hand-b'
    """

    sample: EnrolledSample
    distance: float


@dataclass(frozen=True)
class WordStyle:
    """A word's font.

    Attributes
    ----------
    box : (x0, y0, x1, y1) in the page's pixels.
    script : "arabic", "latin", or "other" for numbers, signs and a box with no ink.
    family : None for a word in another script than Arabic, and where the model abstains.
    amount : about its number of letters.

    >>> word = fonts.analyze("examples/page.png").lines[1].words[0]
    >>> word.script, word.family, word.bold
    ('arabic', 'Nazanin', False)
    """

    bold: bool
    italic: bool
    box: Box = (0, 0, 0, 0)
    script: Script = "other"
    family: str | int | None = None
    amount: float = 0.0


@dataclass(frozen=True)
class LineFont:
    """A line's font. ``box`` is (x0, y0, x1, y1) in the page's pixels.

    ``family`` and ``probability`` are None unless ``status`` is "ok"; the style and the size (the
    em) are None only for too little text, and ``size_pt`` also without a DPI. ``amount`` is about
    the number of letters. A line in two fonts has the one that most of it is in, and its ``words``,
    in reading order, have their own. ``candidates`` are the likeliest fonts, named or not.

    >>> heading = fonts.analyze("examples/page.png").lines[0]
    >>> heading.family, heading.bold
    ('Titr', True)
    """

    box: Box
    status: Status
    family: str | int | None = None
    probability: float | None = None
    bold: bool | None = None
    italic: bool | None = None
    size_px: float | None = None
    size_pt: float | None = None
    amount: float = 0.0
    words: tuple[WordStyle, ...] = field(default=(), repr=False)
    polygon: tuple[tuple[float, float], ...] = field(default=(), repr=False)
    kind: Kind = "print"
    candidates: tuple[Candidate, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class FontAnalysis:
    """A page's ``lines`` in reading order, or in the order of the boxes given.

    >>> next(iter(fonts.analyze("examples/page.png").summary))
    'Nazanin'
    """

    lines: tuple[LineFont, ...]
    dpi: float | None

    @property
    def family(self) -> str | int | None:
        """The commonest family that was named, if any was."""
        return next((family for family in self.summary if family is not None), None)

    @property
    def summary(self) -> dict[str | int | None, float]:
        """Each family's share of the text, largest first; None is the share that got no family."""
        amounts: dict[str | int | None, float] = {}
        for line in self.lines:
            rest = round(line.amount - sum(word.amount for word in line.words), 3)
            parts = [(word.family, word.amount) for word in line.words]
            for family, amount in (*parts, (line.family, max(rest, 0))):
                amounts[family] = amounts.get(family, 0) + amount
        total = sum(amounts.values())
        return {
            family: n / total
            for family, n in sorted(amounts.items(), key=lambda item: -item[1])
            if n
        }


@dataclass(frozen=True)
class AddedFont:
    """A family that ``add_fonts`` took. It answers to ``label``, which differs for a duplicate.

    >>> model = fwpy.FontRecognizer.pretrained().add_fonts([font_file])
    >>> model.added_fonts_[0].duplicate_of
    'DejaVu Sans'
    """

    family: str
    label: str | int
    duplicate_of: str | int | None
