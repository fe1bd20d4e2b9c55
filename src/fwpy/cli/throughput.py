"""The work that ``fwpy bench`` times."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

import fwcore
from fwpy.cli.printing import Record, note
from fwpy.cli.running import each_result
from fwpy.errors import NoInkError
from fwpy.fonts.model import FontModel
from fwpy.read.pages import Page
from fwpy.read.samples import Sample
from fwpy.segment.prepare import prepare_page
from fwpy.writers.model import WriterModel

SECONDS = 0.25
MOST_PAGES = 20


def measure(samples: Sequence[Sample] | None, jobs: int) -> Iterator[Record]:
    rng = np.random.default_rng(0)
    if samples and len(samples) > MOST_PAGES:
        note(f"only the first {MOST_PAGES} of the {len(samples)} pages are timed")
    yield from _kernels(rng, jobs)
    if samples is None:
        yield from _pages([Page(_scribbles(rng))], "a drawn A4 page at 300 dpi")
    elif pages := dict(each_result(Sample.read, samples[:MOST_PAGES], 1)):
        yield _timed("decode your pages", len(pages), "pages", _each, Sample.read, pages)
        yield from _pages(list(pages.values()), "your pages")


def _kernels(rng: np.random.Generator, jobs: int) -> Iterator[Record]:
    textures = (rng.random((64, 128, 128)) > 0.8).astype(np.float32)
    rows = rng.random((20_000, 120), np.float32)
    timed = partial(_timed, n_jobs=jobs)
    yield timed("Gabor moments, 128 × 128", 64, "textures", fwcore.gabor_moments, textures)
    yield timed("wavelet energy, 128 × 128", 64, "textures", fwcore.wavelet_energy, textures)
    yield timed("χ², 120 features", 4, "million pairs", fwcore.chi2_distances, rows[:200], rows)
    yield timed("10 nearest of 20,000 × 120", 500, "queries", fwcore.knn, rows[:500], rows, 10)


def _pages(pages: list[Page], kind: str) -> Iterator[Record]:
    fonts = FontModel.pretrained()
    writers = WriterModel(keep_print=True)

    def describe(page: Page) -> None:
        with suppress(NoInkError):
            writers.transform(page)

    steps = {"prepare": prepare_page, "fonts of": fonts.analyze, "writer of": describe}
    for name, step in steps.items():
        yield _timed(f"{name} {kind}", len(pages), "pages", _each, step, pages)


def _each(step: Callable[[Any], object], pages: Iterable[Any]) -> None:
    for page in pages:
        step(page)


def _timed(
    name: str, count: int, unit: str, work: Callable[..., object], *args: Any, **options: Any
) -> Record:
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS:
        start = time.perf_counter()
        work(*args, **options)
        times.append(time.perf_counter() - start)
    return {"work": name, "per_second": round(count / min(times), 1), "unit": unit}


def _scribbles(rng: np.random.Generator) -> np.ndarray:
    """Lines of looping strokes, about as much ink as a page of text."""
    page = Image.new("L", (2480, 3508), 250)
    for y in range(300, 3200, 90):
        for x in range(200, 2200, 110):
            steps = np.arange(12) * 7
            points = np.column_stack([x + steps + rng.normal(0, 5, 12), y + rng.normal(0, 11, 12)])
            ImageDraw.Draw(page).line(points.ravel().tolist(), 20, 4, "curve")
    return np.asarray(page)
