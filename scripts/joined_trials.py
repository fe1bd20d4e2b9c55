"""Splits of joined pages, as the close judge of ``fwpy.writers.mixtures`` will meet them."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

import fwpy
from fwcore.runs import Grey
from fwpy.arrays import Flags, Indices, Values
from fwpy.segment.page import PreparedPage
from fwpy.writers.changes import SHORTEST_LINE, best_split
from fwpy.writers.hands import all_handwriting
from fwpy.writers.mixtures import HandDivider
from scripts import corpus
from scripts.joined_pages import MOST_LINES, Paragraph, Sheet, join, sheet_of

WHOLE, FEW_LINES, NARROW, OTHER_PEN = 0.15, 0.3, 0.35, 0.2  # shares of the pages or paragraphs

Page = tuple[PreparedPage, Flags]  # with the lines that are by a second writer
Trial = tuple[Values, bool]  # a split's measures, and whether it parts two hands


def fit_close_judge(trials: Sequence[Trial]) -> dict[str, Values]:
    """A weight for each measure, and the offset at which one hand and two are equally likely."""
    measures, changed = map(np.array, zip(*trials, strict=True))
    mean = measures.mean(0)
    spread = measures.std(0)
    model = LogisticRegression(class_weight="balanced", max_iter=1000)
    model.fit((measures - mean) / spread, changed)
    weights = model.coef_[0] / spread
    return {"close_judge": np.append(weights, model.intercept_ - mean @ weights)}


def trial_of(page: PreparedPage, second: Flags, divider: HandDivider) -> Trial | None:
    if not page.lines:
        return None
    lines = divider.lines.encode(page.lines, page.angle)
    rows = np.flatnonzero(lines.amounts >= SHORTEST_LINE)
    if (side := best_split(lines[rows])) is None:
        return None
    changed = len(set(second[rows].tolist())) > 1
    if changed and not follows(side, second[rows].astype(np.intp), lines.amounts[rows]):
        return None
    measures = divider.measures(page, lines, rows, side, -np.inf)
    return None if measures is None else (measures, changed)


def follows(side: Flags, writers: Indices, amounts: Values) -> bool:
    """Whether a split parts the lines by writer. One that does not teaches nothing."""
    table = np.array([np.bincount(writers[own], amounts[own], 3) for own in (side, ~side)])
    return bool(table.max(0).sum() > 0.9 * table.sum() and np.ptp(table.argmax(1)) > 0)


def made_up_pages(
    samples: Sequence[fwpy.Sample], count: int, one_hand_each: bool, rng: np.random.Generator
) -> Iterator[Page]:
    """Pages by one writer or two. Without ``one_hand_each``, a label may cover several."""
    sheets = [(sample.label, sheet) for sample in samples if (sheet := sheet_of(sample))]
    for _ in range(count):
        writer, first = sheets[rng.integers(len(sheets))]
        if rng.random() < WHOLE:
            yield _segmented(first.pixels, 0)
            continue
        one_writer = rng.random() < 0.5
        pool = [
            own for label, own in sheets if (label == writer) == one_writer and own is not first
        ]
        narrow = rng.random() < NARROW
        upper = _excerpt(first, narrow, rng)
        if not pool or (one_writer and not one_hand_each):
            yield _segmented(upper[0], 0)
            continue
        lower, height = _excerpt(pool[rng.integers(len(pool))], narrow, rng)
        if rng.random() < OTHER_PEN:
            lower = corpus.thickened(lower)
        pixels, ends = join([upper, (lower, height)])
        yield _segmented(pixels, 0 if one_writer else ends[0])
    sheet_of.cache_clear()


def _excerpt(sheet: Sheet, narrow: bool, rng: np.random.Generator) -> Paragraph:
    count = rng.integers(1, 5) if rng.random() < FEW_LINES else rng.integers(5, MOST_LINES + 3)
    pixels, height = sheet.paragraph(rng.integers(max(len(sheet.boxes) - count, 0) + 1), count)
    if narrow:
        width = int(pixels.shape[1] * rng.uniform(0.3, 0.6))
        left = rng.integers(pixels.shape[1] - width)
        pixels = pixels[:, left : left + width]
    return pixels, height


def _segmented(pixels: Grey, border: int) -> Page:
    page = all_handwriting(fwpy.Sample(pixels), keep_print=False)
    return page, np.array([line.box[1] + line.box[3] < 2 * border for line in page.lines], bool)
