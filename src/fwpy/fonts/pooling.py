"""From a page's runs of words to their fonts, and to one answer for a whole image."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from fwpy.arrays import Descriptor, Flags, Rows
from fwpy.errors import InputError
from fwpy.fonts.classifier import PrototypeClassifier
from fwpy.fonts.context import PageContext, RunFonts
from fwpy.fonts.default import shape_steps
from fwpy.fonts.runs import Runs, WordRuns
from fwpy.fonts.scores import CERTAINLY_KNOWN, FontClassifier, LineScores
from fwpy.fonts.seen import Seen
from fwpy.fonts.space import FULL_AMOUNT, Embedded
from fwpy.labels import Label
from fwpy.method import Method
from fwpy.probabilities import expit, log_softmax, softmax
from fwpy.results import Candidate
from fwpy.segment.page import PreparedPage
from fwpy.segment.selection import as_one_line
from fwpy.store.contents import Contents
from fwpy.vectors import weighted_quantile


@dataclass(frozen=True, eq=False)
class EncodedRuns:
    """A page's runs by a method's encoder and, if that tells no styles, by the shipped one too."""

    rows: Descriptor
    styles: Embedded | None
    seen: Seen
    foreign: Flags
    context: PageContext

    @classmethod
    def of(cls, method: Method[FontClassifier], page: PreparedPage, runs: Runs) -> "EncodedRuns":
        encoder, head = shape_steps(method)
        rows = encoder.encode_shapes(runs.shapes)
        seen = Seen.of(page.page.pixels, runs, rows)
        styles = None
        if head is not method.head:
            styles = head.space.embed(rows)
            rows = np.asarray(method.encoder.encode(page.with_lines(runs.lines)))
            if len(rows) != len(runs.line):
                raise InputError(f"{method.encoder.version} must give one row for each line")
        return cls(rows, styles, seen, runs.foreign, head.context)

    def fonts(self, classifier: FontClassifier, among: Collection[Label]) -> RunFonts:
        scores = _scores(classifier, among, self.rows, self.styles)

        def rescore(some: slice, shares: Rows, amounts: Rows) -> LineScores:
            lines = scores.lines[some].mixed(shares, amounts)
            if not isinstance(classifier, PrototypeClassifier):
                return _scores(classifier, among, _mixed(self.rows[some], shares, amounts), lines)
            # The projection is linear, so a pool need not go through it again.
            rows = _mixed(self.rows[some], shares, amounts) if classifier.learned else None
            return classifier.score_lines(lines, among, rows)

        fonts = self.context.read(scores, self.seen, rescore)
        # The shipped fonts are known by their Arabic letters. A user's scans may be in any script.
        taught = np.array([family in classifier.from_scans for family in fonts.families])
        unnamed = self.foreign & ~taught[fonts.log_probabilities.argmax(1)]
        return replace(fonts, unknown_odds=np.where(unnamed, -CERTAINLY_KNOWN, fonts.unknown_odds))


def image_font(
    method: Method[FontClassifier],
    contents: Contents,
    page: PreparedPage,
    classifier: FontClassifier,
    among: Collection[Label],
) -> RunFonts:
    """A font that was taught by whole lines of the user's scans is asked about whole lines."""
    lines = as_one_line(page).lines
    head = shape_steps(method)[1]

    def read(runs: Runs) -> RunFonts:
        return as_one(EncodedRuns.of(method, page, runs).fonts(classifier, among), runs.foreign)

    if not (contents.extends and head is method.head):
        return read(Runs.whole(lines))
    if classifier.from_scans:
        fonts = read(Runs.whole(lines))
        if fonts.families[fonts.log_probabilities.argmax()] in classifier.from_scans:
            return fonts
    # Only one font is asked for, and the parts of a short line would each say too little.
    return read(WordRuns.of(lines, head.words, shortest=FULL_AMOUNT).runs)


def as_one(fonts: RunFonts, foreign: Flags) -> RunFonts:
    """The font that most of the text is in, as if of one run. Latin counts only by itself."""
    if len(fonts.amount) == 1:
        return fonts
    amounts = (fonts.amount + 1) * (1 if foreign.all() else ~foreign)
    own = softmax(fonts.log_probabilities, 1)
    chances = amounts @ own / amounts.sum()
    # The runs that agree with the winner give its odds, style and size.
    shares = amounts * (own[:, chances.argmax()] + 1e-9)
    shares /= shares.sum()
    return replace(
        fonts,
        amount=fonts.amount.sum(keepdims=True),
        log_probabilities=log_softmax(np.log(chances + 1e-30))[None],
        unknown_odds=np.array([weighted_quantile(fonts.unknown_odds, shares, 0.5)]),
        bold=np.array([shares @ fonts.bold > 0.5]),
        italic=np.array([shares @ fonts.italic > 0.5]),
        log_size=np.array([weighted_quantile(fonts.log_size, shares, 0.5)]),
    )


def ranked_candidates(fonts: RunFonts, top: int) -> list[tuple[Candidate, ...]]:
    """Each run's likeliest fonts."""
    best = np.argsort(-fonts.log_probabilities, 1, kind="stable")[:, :top]
    logs = np.take_along_axis(fonts.log_probabilities, best, 1)
    chances = np.exp(logs) * expit(-fonts.unknown_odds)[:, None]
    return [
        tuple(
            Candidate(fonts.families[index], -log, chance)
            for index, log, chance in zip(*row, strict=True)
        )
        for row in zip(best.tolist(), logs.tolist(), chances.tolist(), strict=True)
    ]


def _scores(
    classifier: FontClassifier, among: Collection[Label], rows: Descriptor, styles: Embedded | None
) -> LineScores:
    found = classifier.score(rows, among)
    if isinstance(found, LineScores):
        return found
    if styles is None:
        raise InputError("a head for the default encoder must give LineScores")
    families = [family for family in classifier.families if family in among]
    return LineScores.bare(families, styles, found)


def _mixed(rows: Descriptor, shares: Rows, amounts: Rows) -> Descriptor:
    """A row for each pool of rows."""
    if rows.dtype.names is None:
        return np.asarray(shares @ rows)
    pools = rows.copy()
    pools["vector"] = shares @ rows["vector"]
    pools["unit"] = np.exp(shares @ np.log(rows["unit"]))
    pools["amount"] = amounts
    return pools
