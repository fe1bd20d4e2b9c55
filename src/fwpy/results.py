"""What the models answer."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

if TYPE_CHECKING:
    from fwpy.read.samples import Sample

Box = tuple[int, int, int, int]
Status = Literal["ok", "unknown", "too-little-text", "mixed"]
Script = Literal["arabic", "latin", "other"]
Kind = Literal["print", "handwriting"]
Record = dict[str, Any]


class _Shown:
    """A result that a notebook shows as its picture and its table."""

    def _repr_html_(self) -> str:
        from fwpy.report.notebook import result_html

        return result_html(self)


def _named(source: object, *names: str) -> Record:
    """Some attributes by name. Each is None if the source is."""
    return {name: None if source is None else getattr(source, name) for name in names}


def _corners(box: Box) -> Record:
    return dict(zip(("x0", "y0", "x1", "y1"), box, strict=True))


@dataclass(frozen=True)
class EnrolledSample:
    """A page in a gallery or in a font model.

    Attributes
    ----------
    id : int
        Its number there, which ``remove`` and ``ink`` take.
    label : str, int or None
        Its writer or font, or None if it has none.
    source : str or None
        The file that it was read from, if any.
    page : int
        Its place in that file, from 0.
    digest : str
        The SHA-256 of its pixels and region.
    columns : mapping of str to str
        Your own fields from the manifest.

    Examples
    --------
    >>> import fwpy
    >>> writers = fwpy.examples.writers()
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
    """What is needed to repeat a result. Equal provenances give equal results.

    Attributes
    ----------
    model : str
        The versions of the library, the encoder and the head.
    revision : int or None
        The number of changes that the gallery has had, or None without a gallery.
    inputs : tuple of str
        The hash of each page that was judged, with its region.
    calibration : str or None
        The population behind the probabilities, if there is one.
    gallery : str or None
        The hash of all the gallery's samples, labels and descriptors, or None without a gallery.
    settings : mapping
        The method's name, and each other setting that changes the answer.

    Examples
    --------
    >>> import fwpy
    >>> writers = fwpy.examples.writers()
    >>> writers.identify(fwpy.examples.path("questioned.png")).provenance.revision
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
    """A possible writer or font.

    Attributes
    ----------
    label : str or int
        Its name.
    distance : float
        Lower is closer. The scale depends on the method, so compare distances within one result.
    probability : float
        The chance that this is the answer, from 0 to 1.
    sample : EnrolledSample or None
        Its enrolled page that matched best, where the method has one.

    Examples
    --------
    >>> import fwpy
    >>> writers = fwpy.examples.writers()
    >>> best = writers.identify(fwpy.examples.path("questioned.png")).candidates[0]
    >>> best.label, best.sample.label
    ('hand-b', 'hand-b')
    """

    label: str | int
    distance: float
    probability: float
    sample: EnrolledSample | None = None


@dataclass(frozen=True)
class Identification(_Shown):
    """The likeliest writers or fonts of an image. A notebook shows it as a picture and a table.

    Attributes
    ----------
    status : {"ok", "unknown", "too-little-text", "mixed"}
        Whether the first candidate is named, none matches well enough, nothing could be judged, or
        a handwritten page is by several hands.
    candidates : tuple of Candidate
        The best first. They are listed even when the status is "unknown" or "mixed".
    provenance : Provenance
        What is needed to repeat the result.
    reason : str or None
        Why no candidate is named, in words.

    Examples
    --------
    >>> import numpy as np
    >>> import fwpy
    >>> writers = fwpy.examples.writers()
    >>> result = writers.identify(np.full((99, 99), 255, np.uint8))
    >>> result.status, result.label, result.reason
    ('too-little-text', None, 'no text was found')
    """

    status: Status
    candidates: tuple[Candidate, ...]
    provenance: Provenance
    reason: str | None = None

    _IN_EVERY_RECORD: ClassVar[tuple[str, ...]] = ("status", "reason")

    @property
    def label(self) -> str | int | None:
        """The answer, or None on abstention."""
        return self.candidates[0].label if self.status == "ok" else None

    def records(self) -> list[Record]:
        """List the candidates as flat rows, which ``pandas.DataFrame`` takes directly.

        Returns
        -------
        list of dict
            A row for each candidate, with its ``rank`` from 1, ``label``, ``probability``,
            ``distance`` and closest ``sample``'s id, and the result's ``status`` and ``reason``. A
            font's rows also have the style and the size. With no candidate there is still one row,
            so that a table of many results loses no page.

        Examples
        --------
        >>> import fwpy
        >>> writers = fwpy.examples.writers()
        >>> best = writers.identify(fwpy.examples.path("questioned.png")).records()[0]
        >>> best["rank"], best["label"], best["status"]
        (1, 'hand-b', 'ok')
        """
        return [
            {
                "rank": rank if candidate else None,
                **_named(candidate, "label", "probability", "distance"),
                "sample": candidate.sample.id if candidate and candidate.sample else None,
                **_named(self, *self._IN_EVERY_RECORD),
            }
            for rank, candidate in enumerate(self.candidates or [None], 1)
        ]


@dataclass(frozen=True)
class FontIdentification(Identification):
    """An ``Identification`` of a font, with the style and the size of most of the text.

    Attributes
    ----------
    bold, italic : bool or None
        The style, or None if there is too little text.
    size_px : float or None
        The em, in pixels.
    size_pt : float or None
        The em in points, or None if the resolution is not known.

    Examples
    --------
    >>> import fwpy
    >>> fonts = fwpy.FontRecognizer.pretrained()
    >>> result = fonts.identify(fwpy.examples.path("page.png"))
    >>> result.label, result.bold
    ('Nazanin', False)
    """

    bold: bool | None = None
    italic: bool | None = None
    size_px: float | None = None
    size_pt: float | None = None

    _IN_EVERY_RECORD = ("status", "reason", "bold", "italic", "size_px", "size_pt")


@dataclass(frozen=True)
class Verification(_Shown):
    """The weight of the evidence that two samples have one writer. A notebook shows their ink.

    Attributes
    ----------
    status : {"ok", "too-little-text", "mixed"}
        Whether the samples could be compared, one side had too little handwriting, or a page on
        either side is by several hands.
    log10_lr : float or None
        The base-10 logarithm of the likelihood ratio. At 2 such a likeness is 100 times as probable
        from one writer as from two, at −2 it is the other way round, and 0 says nothing.
    provenance : Provenance
        What is needed to repeat the result.
    reason : str or None
        Why there is no ratio, in words.

    Examples
    --------
    >>> import fwpy
    >>> writers = fwpy.examples.writers()
    >>> known = fwpy.examples.path("writers/hand-a/1.png")
    >>> writers.verify(fwpy.examples.path("questioned.png"), known).log10_lr < 0
    True
    """

    status: Status
    log10_lr: float | None
    provenance: Provenance
    reason: str | None = None

    def records(self) -> list[Record]:
        """Give the result as a flat row, which ``pandas.DataFrame`` takes directly.

        Returns
        -------
        list of dict
            One row, with ``status``, ``log10_lr`` and ``reason``.

        Examples
        --------
        >>> import fwpy
        >>> known = fwpy.examples.path("writers/hand-b/1.png")
        >>> result = fwpy.WriterIdentifier().verify(fwpy.examples.path("questioned.png"), known)
        >>> result.records()[0]["status"]
        'ok'
        """
        return [_named(self, "status", "log10_lr", "reason")]


@dataclass(frozen=True)
class HandLine:
    """A handwritten line and its hand.

    Attributes
    ----------
    page : int
        The place of its page among those that were given, from 0.
    box : tuple of int
        (x0, y0, x1, y1) in the page's pixels.
    hand : int or None
        The number of its hand, from 0, or None where there is too little ink to tell.
    name : str, int or None
        The enrolled writer whom that hand matches, if there is one.
    polygon : tuple of (float, float)
        The corners of the area that it covers, in pixels.

    Examples
    --------
    >>> import fwpy
    >>> line = fwpy.examples.writers().find_hands(fwpy.examples.path("two-hands.png"))[0]
    >>> line.page, line.hand, line.name
    (0, 0, 'hand-b')
    """

    page: int
    box: Box
    hand: int | None
    name: str | int | None = None
    polygon: tuple[tuple[float, float], ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Hand:
    """One of a document's hands.

    Attributes
    ----------
    number : int
        From 0, in the order in which the hands appear.
    label : str or int
        Its ``name`` or, without one, "hand-1", "hand-2" and so on, passing over enrolled labels.
    name : str, int or None
        The enrolled writer whom it matches, if there is one.
    probability : float or None
        The probability of that writer, as ``identify`` would give it.
    share : float
        Its share of the document's handwriting, from 0 to 1.
    regions : tuple of (int, polygon)
        Each page that it wrote on, with (x, y) corners in pixels around its lines and no others.

    Examples
    --------
    >>> import fwpy
    >>> found = fwpy.WriterIdentifier().find_hands(fwpy.examples.path("two-hands.png"))
    >>> [(hand.label, hand.name) for hand in found.hands]
    [('hand-1', None), ('hand-2', None)]
    """

    number: int
    label: str | int
    name: str | int | None
    probability: float | None
    share: float
    regions: tuple[tuple[int, tuple[tuple[int, int], ...]], ...] = field(repr=False)


@dataclass(frozen=True)
class Hands(_Shown, Sequence[HandLine]):
    """What ``find_hands`` found. It is a sequence of its lines, which a notebook shows in colour.

    Attributes
    ----------
    lines : tuple of HandLine
        The handwritten lines, page by page in reading order.
    hands : tuple of Hand
        The hands, by their numbers.
    pages : tuple of Sample
        The pages that were given.
    provenance : Provenance
        What is needed to repeat the result.

    Examples
    --------
    >>> import fwpy
    >>> found = fwpy.WriterIdentifier().find_hands(fwpy.examples.path("two-hands.png"))
    >>> len(found.hands), found.on_page(0) == found.lines, found.records()[0]["hand"]
    (2, True, 0)
    >>> fwpy.WriterIdentifier().enroll(found.samples()).classes_.tolist()
    ['hand-1', 'hand-2']
    """

    lines: tuple[HandLine, ...]
    hands: tuple[Hand, ...]
    pages: "tuple[Sample, ...]" = field(repr=False, compare=False)
    provenance: Provenance = field(repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, index: Any) -> Any:
        return self.lines[index]

    def on_page(self, page: int) -> tuple[HandLine, ...]:
        """Pick the lines of one page.

        Parameters
        ----------
        page : int
            Its place among ``pages``, from 0.

        Returns
        -------
        tuple of HandLine
            In reading order.
        """
        number = range(len(self.pages))[page]
        start, stop = (
            bisect_left(self.lines, place, key=lambda line: line.page)
            for place in (number, number + 1)
        )
        return self.lines[start:stop]

    def samples(self) -> "list[Sample]":
        """Cut the document into samples that ``enroll`` takes.

        Returns
        -------
        list of Sample
            What each hand wrote on each page, as a region of that page with the hand's label.
        """
        return [
            replace(self.pages[page], label=hand.label, region=region)
            for hand in self.hands
            for page, region in hand.regions
        ]

    def records(self) -> list[Record]:
        """List the lines as flat rows, which ``pandas.DataFrame`` takes directly.

        Returns
        -------
        list of dict
            A row for each line, with its ``page``, ``hand``, ``name`` and the corners of its box.
        """
        return [_named(line, "page", "hand", "name") | _corners(line.box) for line in self.lines]


@dataclass(frozen=True)
class Match:
    """An enrolled page that ``search`` found.

    Attributes
    ----------
    sample : EnrolledSample
        The page.
    distance : float
        How far it is from the query. Lower is closer.

    Examples
    --------
    >>> import fwpy
    >>> writers = fwpy.examples.writers()
    >>> writers.search(fwpy.examples.path("questioned.png"))[0].sample.label
    'hand-b'
    """

    sample: EnrolledSample
    distance: float


@dataclass(frozen=True)
class WordStyle:
    """A word's font.

    Attributes
    ----------
    bold, italic : bool
        Its style.
    box : tuple of int
        (x0, y0, x1, y1) in the page's pixels.
    script : {"arabic", "latin", "other"}
        "other" stands for numbers, signs and a box with no ink.
    family : str, int or None
        None for a word in another script than Arabic, and where the model abstains.
    amount : float
        About its number of letters.

    Examples
    --------
    >>> import fwpy
    >>> fonts = fwpy.FontRecognizer.pretrained()
    >>> word = fonts.analyze(fwpy.examples.path("page.png")).lines[1].words[0]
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
    """A line's font. A line in two fonts has the one that most of it is in.

    Attributes
    ----------
    box : tuple of int
        (x0, y0, x1, y1) in the page's pixels.
    status : {"ok", "unknown", "too-little-text"}
        Whether a font is named, none matches well enough, or nothing could be judged.
    family : str, int or None
        The font's name, or None unless the status is "ok".
    probability : float or None
        The chance that the name is right, from 0 to 1, or None without a name.
    bold, italic : bool or None
        The style, which is None only for too little text.
    size_px : float or None
        The em in pixels, which is None only for too little text.
    size_pt : float or None
        The em in points, which is also None if the resolution is not known.
    amount : float
        About the number of letters.
    words : tuple of WordStyle
        In reading order, each with its own font.
    polygon : tuple of (float, float)
        The line's outline, as (x, y) corners in the page's pixels.
    kind : {"print", "handwriting"}
        How the line was made.
    candidates : tuple of Candidate
        The likeliest fonts, whether or not one is named.

    Examples
    --------
    >>> import fwpy
    >>> fonts = fwpy.FontRecognizer.pretrained()
    >>> heading = fonts.analyze(fwpy.examples.path("page.png")).lines[0]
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
class FontAnalysis(_Shown):
    """The fonts of a page. A notebook shows it as the coloured page and a table of its lines.

    Attributes
    ----------
    lines : tuple of LineFont
        In reading order, or in the order of the boxes that were given.
    dpi : float or None
        The pixels to an inch on which the sizes in points rest, if known.

    Examples
    --------
    >>> import fwpy
    >>> fonts = fwpy.FontRecognizer.pretrained()
    >>> next(iter(fonts.analyze(fwpy.examples.path("page.png")).summary))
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

    def records(self, *, words: bool = False) -> list[Record]:
        """List the lines or the words as flat rows, which ``pandas.DataFrame`` takes directly.

        Parameters
        ----------
        words : bool, default False
            Give a row for each word, and not for each line.

        Returns
        -------
        list of dict
            Each row has its ``line`` and perhaps its ``word``, counted from 1, its box as ``x0``,
            ``y0``, ``x1`` and ``y1``, and the other single values of its ``LineFont`` or
            ``WordStyle``.

        Examples
        --------
        >>> import fwpy
        >>> fonts = fwpy.FontRecognizer.pretrained()
        >>> heading = fonts.analyze(fwpy.examples.path("page.png")).records()[0]
        >>> heading["line"], heading["family"], heading["bold"]
        (1, 'Titr', True)
        """
        if words:
            names = "script", "family", "bold", "italic", "amount"
            return [
                {"line": number, "word": place, **_corners(word.box), **_named(word, *names)}
                for number, line in enumerate(self.lines, 1)
                for place, word in enumerate(line.words, 1)
            ]
        font = "status", "family", "probability", "bold", "italic", "size_px", "size_pt"
        return [
            {"line": number, **_corners(line.box), **_named(line, *font, "kind", "amount")}
            for number, line in enumerate(self.lines, 1)
        ]


@dataclass(frozen=True)
class AddedFont:
    """A family that ``add_fonts`` or ``add_documents`` took.

    Attributes
    ----------
    family : str
        The name that the font file or the document gives it.
    label : str or int
        The name that the model answers with, which differs for a duplicate.
    duplicate_of : str, int or None
        The known font that it cannot be told from, if there is one.

    Examples
    --------
    >>> import fwpy
    >>> model = fwpy.FontRecognizer.pretrained().add_fonts([fwpy.examples.font_file()])
    >>> model.added_fonts_[0].duplicate_of
    'DejaVu Sans'
    """

    family: str
    label: str | int
    duplicate_of: str | int | None
