"""A population to calibrate on, from labelled pages."""

import hashlib
from collections.abc import Sequence

import numpy as np

from fwpy.arrays import Indices
from fwpy.errors import InputError
from fwpy.labels import Label, label_key
from fwpy.parallel.batch import map_pages
from fwpy.read.samples import Sample
from fwpy.segment.page import PreparedPage
from fwpy.writers.calibration import Calibration, Population
from fwpy.writers.default import HandMethod
from fwpy.writers.prior import HandPrior

FEWEST_WRITERS = 5
TRIALS = 80
Described = tuple[Label | None, Sequence[bytes]]  # a page's writer, and its excerpts' descriptors


def excerpts(page: PreparedPage) -> list[PreparedPage]:
    """The page, then one of its lines and some of them, since queries come in every length."""
    count = len(page.lines)
    sizes = [size for size in (1, 3) if count > size]
    parts = [page.with_lines(page.lines[(count - size) // 2 :][:size]) for size in sizes]
    return [page, *(part for part in parts if len(part.runs) > len(page.runs) / (3 * count))]


def population_of(prior: HandPrior, pages: Sequence[Described]) -> Population:
    descriptors = [descriptor for _, parts in pages for descriptor in parts]
    page = np.repeat(np.arange(len(pages)), [len(parts) for _, parts in pages])
    splits = prior.unpack(descriptors).splits()
    return Population(prior.hands(descriptors), splits, _writers(pages)[page], page)


def calibrate_on(method: HandMethod, samples: list[Sample], n_jobs: int | None) -> Calibration:
    def describe(sample: Sample) -> tuple[str, Described]:
        page = method.prepare(sample)
        return page.digest, (sample.label, [method.describe(part) for part in excerpts(page)])

    by_digest = dict(map_pages(describe, samples, n_jobs))
    pages = list(by_digest.values())
    counts = np.bincount(_writers(pages))
    if (counts > 1).sum() < FEWEST_WRITERS:
        raise InputError(
            f"calibration needs {FEWEST_WRITERS} writers with two or more different pages each, "
            f"and these have {(counts > 1).sum()}"
        )
    mark = hashlib.sha256("".join(sorted(by_digest)).encode()).hexdigest()[:10]
    name = f"the user's {len(counts)} writers, {len(pages)} pages ({mark})"
    population = population_of(method.prior, pages)
    return Calibration.fit([population], name, TRIALS, method.prior.calibration)


def _writers(pages: Sequence[Described]) -> Indices:
    return np.unique([repr(label_key(label or 0)) for label, _ in pages], return_inverse=True)[1]
