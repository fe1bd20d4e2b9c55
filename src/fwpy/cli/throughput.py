"""The work that ``fwpy bench`` times."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

import fwcore
from fwpy.cli.printing import Record, fail
from fwpy.errors import FwpyError, NoInkError
from fwpy.fonts.recognizer import FontRecognizer
from fwpy.io.pages import Page
from fwpy.io.samples import Sample
from fwpy.page.prepare import prepare_page
from fwpy.writers.identifier import WriterIdentifier

SECONDS = 0.25
MOST_PAGES = 20


def measure(samples: Sequence[Sample] | None, jobs: int) -> Iterator[Record]:
    rng = np.random.default_rng(0)
    textures, rows = (
        (rng.random((64, 128, 128)) > 0.8).astype(np.float32),
        rng.random((20_000, 120), np.float32),
    )
    yield _timed(
        "Gabor moments, 128 × 128",
        partial(fwcore.gabor_moments, textures, n_jobs=jobs),
        64,
        "textures",
    )
    yield _timed(
        "wavelet energy, 128 × 128",
        partial(fwcore.wavelet_energy, textures, n_jobs=jobs),
        64,
        "textures",
    )
    yield _timed(
        "χ², 120 features",
        partial(fwcore.chi2_distances, rows[:200], rows, n_jobs=jobs),
        4,
        "million pairs",
    )
    yield _timed(
        "10 nearest of 20,000 × 120",
        partial(fwcore.knn, rows[:500], rows, 10, n_jobs=jobs),
        500,
        "queries",
    )
    pages, readable = [], []
    for sample in [Sample(_scribbles(rng))] if samples is None else samples[:MOST_PAGES]:
        try:
            pages.append(sample.read())
            readable.append(sample)
        except FwpyError as error:
            fail(error)
    if not pages:
        return
    fonts, writers = FontRecognizer.pretrained(), WriterIdentifier(keep_print=True)

    def describe(page: Page) -> None:
        with suppress(NoInkError):
            writers.transform(page)

    kind = "a drawn A4 page at 300 dpi" if samples is None else "your pages"
    if samples:
        yield _timed(
            f"decode {kind}", lambda: [sample.read() for sample in readable], len(pages), "pages"
        )
    steps: dict[str, Callable[[Page], object]] = {
        "prepare": prepare_page,
        "fonts of": fonts.analyze,
        "writer of": describe,
    }
    for name, step in steps.items():
        yield _timed(f"{name} {kind}", partial(_each, step, pages), len(pages), "pages")


def _each(step: Callable[[Page], object], pages: Sequence[Page]) -> None:
    for page in pages:
        step(page)


def _timed(name: str, work: Callable[[], object], count: float, unit: str) -> Record:
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return {"work": name, "per_second": round(count / min(times), 1), "unit": unit}


def _scribbles(rng: np.random.Generator) -> np.ndarray:
    """Lines of looping strokes, about as much ink as a page of text."""
    from PIL import Image, ImageDraw

    page = Image.new("L", (2480, 3508), 250)
    for y in range(300, 3200, 90):
        for x in range(200, 2200, 110):
            steps = np.arange(12) * 7
            points = np.column_stack([x + steps + rng.normal(0, 5, 12), y + rng.normal(0, 11, 12)])
            ImageDraw.Draw(page).line(points.ravel().tolist(), 20, 4, "curve")
    return np.asarray(page)
