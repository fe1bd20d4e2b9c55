"""A likelihood ratio in words, and drawn against those of the calibration's own pairs."""

import math
from collections.abc import Sequence

import numpy as np

from fwpy.arrays import Flags, Values
from fwpy.report.document import text
from fwpy.segment.pictures import PALETTE
from fwpy.writers.calibration import Calibration

# The steps of the ENFSI Guideline for Evaluative Reporting in Forensic Science (2015).
VERBAL_SCALE = (
    (1_000_000, "extremely strong"),
    (10_000, "very strong"),
    (1000, "strong"),
    (100, "moderately strong"),
    (10, "moderate"),
    (2, "weak"),
)
FOR, AGAINST = PALETTE[2], PALETTE[1]
WIDTH, HEIGHT, MARGIN, TOP, AXIS = 720, 200, 24, 44, 156  # of the chart, in its own units
LEVELLED = 0.3  # a gap between the score and log₁₀ LR that the reader is told of
BINS_A_DECADE = 4


def wording(log10_lr: float) -> str:
    """The ratio on ENFSI's verbal scale."""
    odds = 10 ** abs(log10_lr)
    strength = next((words for least, words in VERBAL_SCALE if odds >= least), None)
    if strength is None:
        return "no support for one writer over two, or for two over one"
    favoured, other = ("one writer", "two") if log10_lr > 0 else ("two writers", "one")
    return f"{strength} support for {favoured} rather than {other}"


def ratio_html(log10_lr: float, uncut: float, score: float, calibration: Calibration) -> str:
    """The finding: the ratio, its wording, its bounds, and where it lies among known pairs."""
    lowest, highest = calibration.bounds
    odds = float(f"{10 ** abs(log10_lr):.2g}")
    favoured, other = ("one writer", "two") if log10_lr >= 0 else ("two writers", "one")
    if lowest <= uncut <= highest:
        cut = "This one was <b>not cut off</b>."
    else:
        cut = (
            f"This one <b>was cut off</b> at the {'upper' if uncut > highest else 'lower'} bound, "
            f"from {signed(uncut)}. The calibration has too few pairs to justify more."
        )
    if abs(score - uncut) > LEVELLED:
        cut += (
            f" The score of the match alone is {signed(score)}. The ratio <b>levels off</b> short "
            "of that, since scores so far out can mislead, above all for writing or images unlike "
            "the calibration's."
        )
    return (
        f'<p class="finding">The handwriting gives <b>{wording(log10_lr)}</b>, on ENFSI\'s verbal '
        f"scale. It is about {odds:,g} times as probable from {favoured} as from {other} "
        f"(log<sub>10</sub> LR = <b>{signed(log10_lr)}</b>).</p>"
        f"<p>The bounds of log<sub>10</sub> LR are {signed(lowest)} and {signed(highest)}. "
        f"{cut}</p>{_among_pairs(log10_lr, calibration)}"
    )


def signed(value: float, digits: int = 2) -> str:
    return f"{value:+.{digits}f}".replace("-", "−")


def percent(probability: float) -> str:
    """Rounding must not turn a probability into a certainty."""
    if probability > 0.999:
        return "over 99.9%"
    return "under 0.1%" if probability < 0.001 else f"{probability:.1%}"


def _among_pairs(value: float, calibration: Calibration) -> str:
    population = f"The calibration is on {text(calibration.population)}."
    if not (len(calibration.same) and len(calibration.different)):
        return f"<p>{population} It keeps no record of its pairs' ratios.</p>"
    same, different = (
        np.clip(own, calibration.bounds[0], calibration.bounds[1])
        for own in (calibration.same, calibration.different)
    )
    return (
        f"<figure>{_chart(value, same, different, calibration.bounds)}<figcaption class=note>"
        f"{population} Of its pairs by one writer, {_share(same <= value)} had a ratio this low "
        f"or lower. Of its pairs by two, {_share(different >= value)} had one this high or higher."
        "</figcaption></figure>"
    )


def _share(beyond: Flags) -> str:
    """Percentiles tell a share to the nearest hundredth, and no finer."""
    count = int(beyond.sum())
    if count == len(beyond):
        return "all"
    return "under 1%" if count <= 1 else f"about {(count - 1) / (len(beyond) - 1):.0%}"


def _chart(value: float, same: Values, different: Values, bounds: Sequence[float]) -> str:
    first = math.floor(bounds[0] - 0.2)
    last = math.ceil(bounds[1] + 0.2)

    def across(ratio: float) -> float:
        return round(MARGIN + (ratio - first) / (last - first) * (WIDTH - 2 * MARGIN), 1)

    edges = np.linspace(first, last, (last - first) * BINS_A_DECADE + 1)
    shares = np.array([_shares(quantiles, edges) for quantiles in (different, same)])
    # The pairs that pile up at a bound would flatten all the others on a linear scale.
    heights = np.sqrt(shares / np.max(shares)) * (AXIS - TOP)
    parts = []
    for own, colour, dashes in zip(heights, (AGAINST, FOR), ("4 3", "none"), strict=True):
        steps = "".join(
            f"V{AXIS - height:.1f}H{across(edge)}"
            for height, edge in zip(own, edges[1:], strict=True)
        )
        parts.append(
            f'<path d="M{MARGIN} {AXIS}{steps}V{AXIS}" fill="{colour}" fill-opacity=".25" '
            f'stroke="{colour}" stroke-dasharray="{dashes}"/>'
        )
    parts.append(f'<path d="M{MARGIN} {AXIS}H{WIDTH - MARGIN}" stroke="#666"/>')
    for tick in range(first, last + 1):
        parts.append(f'<path d="M{across(tick)} {AXIS}v5" stroke="#666"/>')
        parts.append(_label(across(tick), AXIS + 19, signed(tick, 0) if tick else "0"))
    for bound in bounds:
        parts.append(
            f'<path d="M{across(bound)} {TOP}V{AXIS}" stroke="#666" stroke-dasharray="2"/>'
        )
    parts += [
        f'<path d="M{across(value)} {TOP - 6}V{AXIS}" stroke="black" stroke-width="2.5"/>',
        _label(min(max(across(value), 60), WIDTH - 60), TOP - 11, "this comparison"),
        _label(MARGIN, 13, "pairs by two writers (dashed)", "start", AGAINST),
        _label(WIDTH - MARGIN, 13, "pairs by one writer", "end", FOR),
        _label(
            WIDTH / 2,
            HEIGHT - 5,
            "log₁₀ LR, with its bounds dotted. Heights are square roots of shares.",
        ),
    ]
    return (
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" font-size="13" role="img" '
        f'aria-label="This ratio among those of the calibration">{"".join(parts)}</svg>'
    )


def _shares(quantiles: Values, edges: Values) -> Values:
    """The share of the pairs in each bin, with the quantiles joined by straight lines."""
    levels = np.linspace(0, 1, len(quantiles))
    spread = np.interp(np.linspace(0, 1, 4000), levels, quantiles)
    return np.asarray(np.histogram(spread, edges)[0] / len(spread))


def _label(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#333") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{words}</text>'
