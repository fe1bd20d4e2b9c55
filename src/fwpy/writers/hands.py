"""The hands of a page or of a whole document.

``changes`` divides each page's lines among its hands. What one hand wrote on one page is then a
sample like any other: the calibration links such parts across pages, and a gallery names them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from fwpy.arrays import Descriptor, Indices
from fwpy.labels import Label, label_key
from fwpy.learn.clusters import link_clusters
from fwpy.method import Encoder
from fwpy.read.samples import Sample
from fwpy.results import Hand, HandLine, Hands, Provenance
from fwpy.segment.enclosures import Corners, enclosure
from fwpy.segment.page import PreparedPage, usual_angle
from fwpy.segment.pens import with_neat_hands
from fwpy.segment.prepare import ONLY_PRINT, prepare_page
from fwpy.writers.calibration import Calibration
from fwpy.writers.default import shortcoming
from fwpy.writers.evidence import HandVectors, pair_measures
from fwpy.writers.mixtures import Chances, HandDivider, Namer, alone, best_name

ONE_HAND = 0.5  # the log₁₀ LR from which two parts are one hand; few pairs by two writers reach it
PARTED = -2.0  # the log₁₀ LR of two parts of one page, which have been found to differ
ROWS_AT_A_TIME = 256


@dataclass(frozen=True, eq=False)
class Part:
    """What one hand wrote on one page."""

    lines: tuple[int, ...]
    amount: float
    region: Corners
    descriptor: Descriptor
    chances: Chances


Placed = tuple[int, Part]  # with its page


@dataclass(frozen=True, eq=False)
class DividedPage:
    """All that is kept of a page while the others are read. Its lines have no hand yet."""

    digest: str
    lines: list[HandLine]
    parts: list[Part]
    problem: str | None  # why it has no parts


@dataclass(frozen=True, eq=False)
class HandFinder:
    """The two steps of ``find_hands``: one for each page, and one for the document."""

    segmenter: Callable[[Sample], PreparedPage]
    divider: HandDivider
    encoder: Encoder
    calibration: Calibration
    namer: Namer | None
    enrolled: Sequence[Label]
    provenance: Provenance

    def divide(self, sample: Sample) -> DividedPage:
        page = self.segmenter(sample)
        parts = []
        for lines, amount in self.divider.divide(page):
            if not shortcoming(part := alone(page, lines)):
                rows = tuple(map(page.lines.index, lines))
                descriptor = self.encoder.encode(part)
                chances = self.namer(part) if self.namer else {}
                parts.append(Part(rows, amount, enclosure(page, lines), descriptor, chances))
        found = [
            HandLine(0, line.box, None, None, tuple(map(tuple, line.polygon.round(1).tolist())))
            for line in page.lines
        ]
        problem = None if parts else shortcoming(page) or "no hand has enough writing"
        return DividedPage(page.digest, found, parts, problem)

    def gather(self, samples: Sequence[Sample], divided: Sequence[DividedPage | None]) -> Hands:
        """The document's hands. A page that could not be read is None, and has no lines."""
        pages = {number: page for number, page in enumerate(divided) if page}
        parts = [(number, part) for number, page in pages.items() for part in page.parts]
        members = _by_name(parts, self._linked(parts).tolist())
        total = sum(part.amount for _, part in parts)
        taken = set(map(label_key, self.enrolled))
        spare = (label for n in count(1) if label_key(label := f"hand-{n}") not in taken)
        hands = []
        owners: dict[tuple[int, int], dict[str, Any]] = {}
        for number, own in enumerate(members):
            name, probability = best_name(_pooled(part for _, part in own))
            share = float(sum(part.amount for _, part in own) / total)
            regions = tuple((page, part.region) for page, part in own)
            hands.append(
                Hand(
                    number, next(spare) if name is None else name, name, probability, share, regions
                )
            )
            fields = {"hand": number, "name": name}
            owners |= {(page, row): fields for page, part in own for row in part.lines}
        lines = [
            replace(line, page=number, **owners.get((number, row), {}))
            for number, page in pages.items()
            for row, line in enumerate(page.lines)
        ]
        record = replace(self.provenance, inputs=tuple(page.digest for page in pages.values()))
        return Hands(tuple(lines), tuple(hands), tuple(samples), record)

    def _linked(self, parts: Sequence[Placed]) -> Indices:
        pages = np.array([page for page, _ in parts])
        if len(set(pages.tolist())) < 2:
            return np.arange(len(parts))
        hands = HandVectors.of([part.descriptor for _, part in parts])
        evidence = np.empty((len(parts), len(parts)), np.float32)
        for start in range(0, len(parts), ROWS_AT_A_TIME):
            rows = slice(start, start + ROWS_AT_A_TIME)
            ratios = self.calibration.log10_lr(pair_measures(hands[rows], hands))
            evidence[rows] = np.where(pages[rows, None] == pages, PARTED, ratios)
        return link_clusters(evidence, ONE_HAND)


def all_handwriting(sample: Sample, keep_print: bool) -> PreparedPage:
    """As ``find_handwriting``, but with the lines that lie across the others, as notes do."""
    page = prepare_page(sample)
    lines = [line for line in with_neat_hands(page.lines) if keep_print or line.kind != "print"]
    problem = ONLY_PRINT if page.lines else page.problem
    return replace(page, lines=lines, angle=usual_angle(lines), problem=problem)


def _by_name(parts: Sequence[Placed], groups: Sequence[int]) -> list[list[Placed]]:
    """Each hand's parts. Groups that the gallery gives one name are one, and two names are two."""
    linked = defaultdict(list)
    for (_, part), group in zip(parts, groups, strict=True):
        linked[group].append(part)
    names = {group: best_name(_pooled(own))[0] for group, own in linked.items()}
    members: dict[object, list[Placed]] = defaultdict(list)
    for (page, part), group in zip(parts, groups, strict=True):
        name = best_name(part.chances)[0]
        name = names[group] if name is None else name
        members[group if name is None else (name,)].append((page, part))
    return list(members.values())


def _pooled(parts: Iterable[Part]) -> Chances:
    """The parts' probabilities, averaged by their amounts of text."""
    sums: dict[Label, float] = defaultdict(float)
    total = 0.0
    for part in parts:
        total += part.amount
        for label, chance in part.chances.items():
            sums[label] += chance * part.amount
    return {label: float(value / total) for label, value in sums.items()}
