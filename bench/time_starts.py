"""The first answer of a new process: beside the imports that it cannot avoid, and at any size."""

import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest

import fwpy

PAGE, QUESTIONED = map(fwpy.examples.path, ("page.png", "questioned.png"))
# A child's peak memory counts its parent's, so the parent has to be small.
PEAK_MEGABYTES = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def python(*words):
    command = [sys.executable, *map(str, words)]
    return partial(subprocess.run, command, check=True, capture_output=True)


@pytest.fixture(scope="module")
def tiny_gallery(tmp_path_factory):
    path = tmp_path_factory.mktemp("galleries") / "tiny.db"
    fwpy.examples.writers().save(path)
    return path


def large_gallery(path, count, pages_a_writer, rng):
    """Real descriptors with their signs scrambled. No ink is stored, as a question reads none."""
    model = fwpy.WriterIdentifier.open(path)
    real = [model.steps.entry(page) for page in fwpy.read_dataset(fwpy.examples.path("writers"))]

    def entry(number):
        values = real[number % len(real)].descriptor.copy()
        values["vector"][0, rng.integers(values["vector"].size, size=1000)] *= -1
        return replace(real[0], descriptor=values, ink=b"").with_details(
            label=f"writer {number // pages_a_writer}",
            source=f"/archive/collection/box {number // 100}/page {number}.png",
            digest=f"{number:064x}",
        )

    model.add(map(entry, range(count)))
    return model.train()


@pytest.mark.parametrize("job", ["font", "writer"])
def test_cold_start(race, tiny_gallery, job):
    inputs = [PAGE] if job == "font" else [tiny_gallery, QUESTIONED]
    race(
        python("-m", "fwpy", job, "identify", *inputs),
        title=f"`{job} identify` on one page",
        importing_NumPy_and_Pillow=python("-c", "import numpy, PIL.Image"),
    )


@pytest.mark.parametrize("pages_a_writer", [4, 100])
def test_cold_start_on_a_large_gallery(race, tiny_gallery, tmp_path, rng, pages_a_writer):
    path = tmp_path / "large.db"
    large_gallery(path, 100_000, pages_a_writer, rng)
    large, tiny = (
        python("-m", "fwpy", "writer", "identify", gallery, QUESTIONED)
        for gallery in (path, tiny_gallery)
    )
    megabytes = int(python("-c", PEAK_MEGABYTES, *large.args[0])().stdout)
    title = f"`writer identify` among 100,000 pages, {pages_a_writer} a writer ({megabytes} MB)"
    race(large, title=title, six_pages=tiny)
    path.unlink()


def test_matching_a_large_gallery(race, tmp_path, rng):
    """Once the process has started, beside the rest of the work on a page."""
    large_gallery(tmp_path / "large.db", 100_000, 4, rng)
    model, page = fwpy.WriterIdentifier.open(tmp_path / "large.db"), fwpy.read_page(QUESTIONED)
    race(
        partial(model.identify, page),
        title="`identify` among 100,000 pages",
        six_pages=partial(fwpy.examples.writers().identify, page),
    )
    (tmp_path / "large.db").unlink()
