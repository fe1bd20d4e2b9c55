"""What every kernel promises about dtypes, layouts and bad input."""

import os
import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fwcore

IMAGE_KERNELS = [
    fwcore.gabor_energy,
    fwcore.gabor_moments,
    partial(fwcore.gabor_moments, bank=fwcore.GaborBank((3,), 2, aspect=0.5)),
    partial(fwcore.wavelet_energy, block=8),
    fwcore.hinge_histograms,
    fwcore.ring_patterns,
]
DTYPES = ["?", "u1", "i1", "<u2", ">i4", "i8", "f2", "<f4", ">f4", "f8", ">f8"]


@st.composite
def awkward_arrays(draw, shapes):
    """Read-only, of any dtype and order, perhaps strided, reversed or misaligned."""
    shape = draw(shapes)
    dtype = np.dtype(draw(st.sampled_from(DTYPES)))
    steps = [draw(st.sampled_from([1, 2, -1])) for _ in shape]
    seed = draw(st.integers(0, 99))
    offset = draw(st.integers(0, 1))
    order = draw(st.sampled_from("CF"))

    full = [size * abs(step) for size, step in zip(shape, steps, strict=True)]
    values = np.random.default_rng(seed).random(full) * 3
    decimals = 1 if dtype.kind == "f" else 0
    memory = bytes(offset) + values.round(decimals).astype(dtype).tobytes()
    array = np.frombuffer(memory, dtype, offset=offset).reshape(full, order=order)
    return array[tuple(slice(None, None, step) for step in steps)]


sides = st.sampled_from([8, 16, 24])
batches = st.lists(st.integers(0, 2), max_size=2)
stacks = st.builds(lambda batch, height, width: (*batch, height, width), batches, sides, sides)


@pytest.mark.parametrize("kernel", IMAGE_KERNELS)
@given(images=awkward_arrays(stacks))
def test_any_layout_gives_the_bits_of_plain_float32(kernel, images):
    batch = images.shape[:-2]

    found = kernel(images)

    assert found.dtype == np.float32
    assert found.shape[: len(batch)] == batch
    for index in np.ndindex(batch):
        plain = np.array(images[index], np.float32, order="C")
        assert_array_equal(found[index], kernel(plain))


@given(rows=awkward_arrays(st.tuples(st.integers(1, 70), st.integers(1, 35))))
def test_any_layout_of_rows(rows):
    plain = np.array(rows, np.float32, order="C")
    assert_array_equal(fwcore.chi2_distances(rows, rows), fwcore.chi2_distances(plain, plain))
    assert_array_equal(fwcore.knn(rows, rows, 1), fwcore.KNNIndex(plain).query(plain, 1))


@pytest.mark.parametrize("kernel", IMAGE_KERNELS)
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_values_that_are_not_finite_are_refused(kernel, bad):
    images = np.zeros((2, 8, 24))
    images[1, 7, 23] = bad
    with pytest.raises(ValueError, match="NaN"):
        kernel(images)


@pytest.mark.parametrize("kernel", IMAGE_KERNELS[:4])
@pytest.mark.parametrize("huge", [1e30, 1e300])
def test_values_that_would_overflow_are_refused(kernel, huge):
    with pytest.raises(ValueError, match="too large"):
        kernel(np.eye(8) * huge)


@pytest.mark.parametrize("kernel", IMAGE_KERNELS)
@pytest.mark.parametrize(
    "images", [np.zeros(8), np.zeros((0, 8)), np.zeros((8, 8), complex), [["a"]]]
)
def test_what_is_no_image_is_refused(kernel, images):
    with pytest.raises(ValueError, match="images must"):
        kernel(images)


def test_a_batch_is_converted_a_piece_at_a_time():
    images = np.zeros((600, 128, 128), np.uint8)
    tracemalloc.start()
    fwcore.wavelet_energy(images)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < images.nbytes / 4


def output_under_target(name):
    command = [sys.executable, "-c", "import fwcore; print(fwcore.simd_target())"]
    environment = {**os.environ, "FWCORE_SIMD": name}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_the_environment_forces_a_target(target):
    assert target in output_under_target(target)


def test_an_unknown_target_in_the_environment_is_refused():
    assert "FWCORE_SIMD=mmx is not a target" in output_under_target("mmx")


@pytest.mark.skipif(
    sys.platform != "linux" or "LD_PRELOAD" in os.environ, reason="needs a limit on address space"
)
def test_a_failed_allocation_is_a_memory_error():
    code = """
import resource, numpy, fwcore
image = numpy.zeros((8000, 8000), numpy.float32)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 10**8,) * 2)
fwcore.gabor_moments(image)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "MemoryError: a kernel could not allocate" in done.stderr
