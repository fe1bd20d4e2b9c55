"""A population to calibrate on, from labelled pages."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fwpy.arrays import Descriptor
from fwpy.encode.quantized import stacked
from fwpy.errors import InputError
from fwpy.labels import label_key
from fwpy.method import Method
from fwpy.parallel.batch import page_name, try_pages
from fwpy.read.dataset import named_document
from fwpy.read.folders import name_unused
from fwpy.read.samples import Sample
from fwpy.segment.page import PreparedPage
from fwpy.writers.calibrating import Population, fit_calibration
from fwpy.writers.calibration import Calibration
from fwpy.writers.copies import Strokes, without_copies
from fwpy.writers.roster import Matcher

FEWEST_WRITERS = 5
TRIALS = 80


class Described(NamedTuple):
    """A page, with the descriptors of its excerpts."""

    writer: str
    document: str
    parts: Sequence[Descriptor]


def excerpts(page: PreparedPage) -> list[PreparedPage]:
    """The page, then one of its lines and some of them, since queries come in every length."""
    count = len(page.lines)
    sizes = [size for size in (1, 3) if count > size]
    parts = [page.with_lines(page.lines[(count - size) // 2 :][:size]) for size in sizes]
    return [page, *(part for part in parts if len(part.runs) > len(page.runs) / (3 * count))]


def population_of(pages: Sequence[Described]) -> Population:
    descriptors = [descriptor for page in pages for descriptor in page.parts]
    owners = np.repeat(np.arange(len(pages)), [len(page.parts) for page in pages])
    names = [page.writer for page in pages], [f"{page.writer}\n{page.document}" for page in pages]
    writers, documents = (np.unique(own, return_inverse=True)[1][owners] for own in names)
    return Population(stacked(descriptors), writers, documents, owners)


def calibrate_on(
    method: Method[Matcher], start: Calibration, samples: list[Sample], n_jobs: int | None
) -> Calibration:
    by_writer = defaultdict(list)
    for sample in samples:
        if sample.label is None:
            name_unused([page_name(sample)], "calibration needs its writer")
        else:
            by_writer[label_key(sample.label)].append(sample)
    pages: dict[str, Described] = {}
    for writer, own in by_writer.items():
        for sample, digest, parts in _distinct_pages(method, own, n_jobs):
            page = Described(writer, named_document(sample) or digest, parts)
            if (other := pages.setdefault(digest, page).writer) != writer:
                raise InputError(f"one page is labelled both {other!r} and {writer!r}")
    documents = {(page.writer, page.document) for page in pages.values()}
    counts = np.unique([writer for writer, _ in documents], return_counts=True)[1]
    if (counts > 1).sum() < FEWEST_WRITERS:
        raise InputError(
            f"calibration needs {FEWEST_WRITERS} writers with two or more different pages each "
            f"(from different documents, if a doc column names them), and these have "
            f"{(counts > 1).sum()}"
        )
    mark = hashlib.sha256("".join(sorted(pages)).encode()).hexdigest()[:10]
    name = f"the user's {len(counts)} writers, {len(pages)} pages ({mark})"
    return fit_calibration([population_of(list(pages.values()))], name, TRIALS, start)


def _distinct_pages(
    method: Method[Matcher], samples: list[Sample], n_jobs: int | None
) -> list[tuple[Sample, str, list[Descriptor]]]:
    """One writer's pages, with their digests. A copy would teach that a writer never varies."""

    def describe(sample: Sample) -> tuple[Sample, str, Strokes, list[Descriptor]]:
        page = method.segmenter(sample).require_ink()
        parts = [method.encoder.encode(part) for part in excerpts(page)]
        return sample, page.digest, Strokes.of(page), parts

    found = [page for page in try_pages(describe, samples, n_jobs, all_may_fail=True) if page]
    vectors = np.array([method.encoder.vector(parts[0]) for *_, parts in found])
    kept = without_copies([strokes for _, _, strokes, _ in found], vectors) if found else []
    copies = (page_name(page[0]) for index, page in enumerate(found) if index not in kept)
    name_unused(copies, "it is the same ink as another page")
    return [(*found[index][:2], found[index][3]) for index in kept]
