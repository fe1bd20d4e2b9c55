"""Our integer network beside ONNX Runtime on the same weights, on one thread.

With FWCORE_SIMD=avx2, ONNX Runtime is held to AVX2 as well. It looks at the CPU once, so nothing
may have loaded it before.
"""

import ctypes
import subprocess
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import fwcore
import fwpy
from fwcore import _kernels
from fwpy.segment.network import shipped_network

EXAMPLE = Path(__file__).parent.parent / "examples/page.png"
# Sides are multiples of 32, which spares ONNX Runtime any cropping.
PAGES = [(640, 480), (1760, 1248), (2368, 1696)]


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    shim = None
    if fwcore.simd_target() == "avx2":
        if "onnxruntime" in sys.modules:
            pytest.skip("ONNX Runtime has already seen the CPU; run this file by itself")
        source = Path(__file__).with_name("only_avx2.c")
        library = tmp_path_factory.mktemp("shim") / "only_avx2.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
        shim = ctypes.CDLL(str(library))
    try:
        if shim and not shim.hide() and _kernels.has_target("avx512"):
            pytest.skip("this machine cannot hide AVX-512 from ONNX Runtime")
        from bench import onnx_network

        yield {
            "ONNX Runtime float32": onnx_network.FloatGraph,
            "ONNX Runtime int8": onnx_network.IntegerGraph,
            "ONNX Runtime int8, tuned": onnx_network.TunedIntegerGraph,
        }
    finally:
        if shim:
            shim.reveal()


@pytest.fixture
def network():
    return shipped_network()


@pytest.mark.parametrize("shape", PAGES, ids=str)
def test_network(race, rng, graphs, network, shape):
    # Print from edge to edge on grainy paper: no tile is blank, and few activations saturate.
    text = fwcore.shrink(fwpy.read_page(EXAMPLE).pixels, 3, invert=True) // 2
    page = np.pad(text, [(0, side) for side in shape], "wrap")[: shape[0], : shape[1]]
    page = page + rng.integers(0, 16, shape, np.uint8)
    others = {name: graph(network, shape).runner(page) for name, graph in graphs.items()}
    # The graphs round and clamp in other places, so they agree closely but not to the bit.
    for other in others.values():
        for theirs, ours in zip(other(), network(page), strict=True):
            assert np.abs(theirs[0].clip(0, 255) - ours.astype(float)).mean() < 0.25 * ours.std()
    race(partial(network, page), **others)


def test_network_on_two_threads(race, rng, network):
    call = partial(network, rng.integers(0, 256, PAGES[-1], np.uint8))
    race(partial(call, n_jobs=2), one_thread=call)


@pytest.mark.parametrize("factor", [2, 3, 5])
def test_shrink(race, rng, factor):
    photo = rng.integers(0, 256, (3456, 4608), np.uint8)
    race(
        partial(fwcore.shrink, photo, factor),
        Pillow=partial(Image.fromarray(photo).reduce, factor),
        OpenCV=partial(cv2.resize, photo, None, None, 1 / factor, 1 / factor, cv2.INTER_AREA),
    )
