"""A population to calibrate on, from labelled pages."""

from collections.abc import Sequence

import numpy as np

from fwpy.errors import InputError
from fwpy.io.labels import Label, label_key
from fwpy.page.prepare import PreparedPage
from fwpy.writers.calibration import Calibration, Population
from fwpy.writers.prior import HandPrior

FEWEST_WRITERS = 5
TRIALS = 80
Pages = Sequence[
    tuple[Label | None, Sequence[bytes]]
]  # each page's writer, and its excerpts' descriptors


def excerpts(page: PreparedPage) -> list[PreparedPage]:
    """The page, then one of its lines and some of them, since queries come in every length."""
    count = len(page.lines)
    sizes = [size for size in (1, 3) if count > size]
    parts = [page.only_lines(slice((count - size) // 2, (count + size) // 2)) for size in sizes]
    return [page, *(part for part in parts if len(part.runs) > len(page.runs) / (3 * count))]


def population_of(prior: HandPrior, pages: Pages) -> Population:
    descriptors = [descriptor for _, parts in pages for descriptor in parts]
    page = np.repeat(np.arange(len(pages)), [len(parts) for _, parts in pages])
    writer = np.unique([repr(label_key(label or 0)) for label, _ in pages], return_inverse=True)[1]
    return Population(
        prior.hands(descriptors), prior.unpack(descriptors).splits(), writer[page], page
    )


def calibrate_on(prior: HandPrior, pages: Pages, mark: str) -> Calibration:
    counts = np.unique([repr(label_key(label or 0)) for label, _ in pages], return_counts=True)[1]
    if (counts > 1).sum() < FEWEST_WRITERS:
        raise InputError(
            f"calibration needs {FEWEST_WRITERS} writers with two or more different pages each, "
            f"and these have {(counts > 1).sum()}"
        )
    name = f"the user's {len(counts)} writers, {len(pages)} pages ({mark})"
    return Calibration.fit([population_of(prior, pages)], name, TRIALS, prior.calibration)
