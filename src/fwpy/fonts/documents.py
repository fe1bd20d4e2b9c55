"""The families that born-digital PDFs embed, with as many of their words as teaching needs."""

import logging
import os
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from fwpy.errors import FwpyError, InputError, naming_file
from fwpy.fonts.adding import Cut, Family
from fwpy.fonts.names import design_name
from fwpy.fonts.prototypes import BOLD, ITALIC
from fwpy.fonts.resetting import LINE_LENGTH, Restyling, length_of, reset_lines
from fwpy.read.folders import visible_files
from fwpy.read.pages import file_format, file_head
from fwpy.read.pdf.typefaces import Typeface
from fwpy.read.pdf.words import TypesetDocument, Word

_log = logging.getLogger(__name__)

FEWEST_LINES, MOST_LINES = 2, 30  # of a typeface's words
FAKED_SHARE = 0.4  # of those words, for a style that the documents do not show
MOST_FRUITLESS = 12  # pages in a row on which a typeface is hidden or only repeated
HIDDEN_NAME = "its name is hidden; `fwpy font cluster` finds its lines for you to name"
NOT_EMBEDDED = "the document does not embed it"
TOO_LITTLE = f"it has under {FEWEST_LINES} lines of text"


@dataclass(frozen=True)
class SkippedFont:
    """A font that could not be taught, and a page (from 0) that shows it."""

    family: str
    source: str
    page: int
    reason: str


@dataclass(eq=False)
class _Stock:
    """The words of one typeface, and where the first were found."""

    source: str
    page: int
    words: list[Word] = field(default_factory=list)
    places: set[tuple[float, ...]] = field(default_factory=set)
    lines: float = 0.0

    def take(self, words: Iterable[Word]) -> bool:
        """Whether any was new. A running head is the same words in the same place on every page."""
        before = len(self.words)
        for word in words:
            if self.lines < MOST_LINES and word.place not in self.places:
                self.words.append(word)
                self.places.add(word.place)
                self.lines += length_of(word) / LINE_LENGTH
        return len(self.words) > before


def read_documents(
    paths: Iterable[str | os.PathLike[str]], report: Callable[[FwpyError], None] | None = None
) -> tuple[list[Family], list[SkippedFont]]:
    """The families, the most used first, and the fonts that cannot be taught, which are logged.

    A file that cannot be used is an error or, among others in a folder, a warning. With ``report``,
    either goes there.
    """
    stocks: dict[Typeface, _Stock] = {}
    skipped: list[SkippedFont] = []
    for path in dict.fromkeys(map(Path, paths)):
        files = list(filter(_is_pdf, visible_files(path))) if path.is_dir() else [path]
        errors: list[FwpyError] = [] if files else [InputError(f"{path}: the folder holds no PDF")]
        for file in files:
            try:
                skipped += _gather(file, stocks)
            except FwpyError as error:
                errors.append(error)
        if report is None and len(errors) >= len(files):
            raise errors[0]
        for unused in errors:
            (report or _log.warning)(unused)
    by_name: dict[str, dict[Typeface, _Stock]] = defaultdict(dict)
    for face, stock in sorted(stocks.items(), key=lambda item: (-len(item[1].words), item[0])):
        by_name[face.family][face] = stock
    families = []
    for name, faces in by_name.items():
        if usable := {face: own for face, own in faces.items() if own.lines >= FEWEST_LINES}:
            families.append(Family(name, design_name(name), _cuts(usable)))
        else:
            first = next(iter(faces.values()))
            skipped.append(SkippedFont(name, first.source, first.page, TOO_LITTLE))
    for font in skipped:
        where = f"{font.source}, page {font.page + 1}"
        _log.warning("%s: the font %r is not taught, since %s", where, font.family, font.reason)
    return families, skipped


def _is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"


def _gather(path: Path, stocks: dict[Typeface, _Stock]) -> list[SkippedFont]:
    """Add a document's words to the stocks that are not full. Gives the fonts that it withholds."""
    skipped: dict[str, SkippedFont] = {}
    fruitless: Counter[Typeface] = Counter()
    seen: set[Typeface] = set()

    def wanted(face: Typeface) -> bool:
        if face in stocks and stocks[face].lines >= MOST_LINES:
            seen.add(face)
            return False
        reported = _obstacle(face) and face.family in skipped
        return not reported and fruitless[face] < MOST_FRUITLESS

    with naming_file(path):
        if file_format(file_head(path)) != "PDF":
            raise InputError(f"{path}: is not a PDF, so it embeds no fonts")
        file = path.open("rb")
    with file:
        document = TypesetDocument(file, str(path))
        # Pages from all over a long document show more of a font than its front matter does.
        for page in np.random.default_rng(0).permutation(len(document)).tolist():
            for face, words in document.words(file, page, wanted).items():
                if face.embedded and not words:
                    fruitless[face] += 1
                    continue
                seen.add(face)
                if reason := _obstacle(face):
                    skipped.setdefault(
                        face.family, SkippedFont(face.family, str(path), page, reason)
                    )
                elif stocks.setdefault(face, _Stock(str(path), page)).take(words):
                    fruitless[face] = 0
                else:
                    fruitless[face] += 1
        document.close()
    if not seen:
        _log.warning("%s: draws no Arabic-script text; give a scan as unlabelled instead", path)
    return list(skipped.values())


def _obstacle(face: Typeface) -> str | None:
    if not face.is_named:
        return HIDDEN_NAME
    return None if face.embedded else NOT_EMBEDDED


def _cuts(stocks: dict[Typeface, _Stock]) -> list[Cut]:
    """Each typeface as it is, the plainest first, and then the styles that none of them has."""
    faces = sorted(stocks, key=lambda face: (face.italic, face.bold))
    plans = {(face, face.bold, face.italic): 1.0 for face in faces}
    for bold, italic in ((True, False), (False, True), (True, True)):
        able = [face for face in faces if face.bold <= bold and face.italic <= italic]
        if able and all((face.bold, face.italic) != (bold, italic) for face in able):
            plans[max(able, key=lambda face: face.bold), bold, italic] = FAKED_SHARE
    cuts = []
    for (face, bold, italic), share in plans.items():
        stock = stocks[face]
        enough = max(share, FEWEST_LINES * 3 / stock.lines)
        words = stock.words[: round(enough * len(stock.words))]
        text = zlib.crc32(b"".join(word.pixels.tobytes() for word in words))
        for coarse in (False, True):
            restyling = Restyling(bold > face.bold, italic > face.italic, coarse)
            name = f"{face.family} {face.weight} {text:08x} {bold} {italic} {coarse}"
            draw = partial(reset_lines, words, restyling)
            cuts.append(Cut(name, BOLD * bold + ITALIC * italic, stock.source, draw, in_use=True))
    return cuts
