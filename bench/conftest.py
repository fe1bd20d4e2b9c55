"""Races between our code and its peers, and the table of their ratios."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

import fwcore
from bench.tables import table

SECONDS = 0.4
FLAGS = {"avx512": ["-march=native"], "avx2": ["-mavx2", "-mfma"]}
rows = []
cv2.setNumThreads(1)


def best_time(work):
    times = []
    while sum(times) < SECONDS or (len(times) < 2 and sum(times) < 3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def in_words(name):
    return name.replace("_", " ").replace("[", ": ").removesuffix("]")


@pytest.fixture
def race(benchmark, request):
    """Time ours and then each peer. ``flops`` or ``moved`` (bytes) give the share of the peak.

    ``title`` names the work in the table, where the test's name would not do.
    """

    def run(ours, flops=0, moved=0, agree=None, title=None, **peers):
        first = best_time(ours)
        result = benchmark.pedantic(ours, rounds=int(np.clip(SECONDS / first, 1, 200)))
        times = {name: best_time(peer) for name, peer in peers.items()}
        for peer in peers.values() if agree else ():
            np.testing.assert_allclose(peer(), result, rtol=agree, atol=1e-5)
        benchmark.extra_info.update(times)
        name = title or in_words(request.node.name.removeprefix("test_")).capitalize()
        rows.append((name, min(first, benchmark.stats["min"]), times, flops, moved))

    return run


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("FWPY_DATA"):
        pytest.skip("FWPY_DATA does not name the folder of real data")
    return Path(os.environ["FWPY_DATA"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def peak_flops():
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("peak.c"), Path(folder, "peak")
        flags = FLAGS.get(fwcore.simd_target(), [])
        subprocess.run(["cc", "-O2", *flags, source, "-o", program], check=True)
        return max(float(subprocess.check_output([program])) for _ in range(3)) * 1e9


def pytest_terminal_summary():
    peak, block = peak_flops(), np.ones(1 << 27, np.float32)
    bandwidth, lines = block.nbytes / best_time(block.max), []
    for name, seconds, peers, flops, moved in rows:
        peer = min(peers, key=peers.get, default="")
        ratio = f"{peers[peer] / seconds:.2f}" if peer else ""
        share = (flops / peak + moved / bandwidth) / seconds
        of_peak = f"{share:.0%}" if share else ""
        lines.append([name, f"{seconds * 1e3:.4g}", in_words(peer), ratio, of_peak])
    machine = f"{fwcore.simd_target()}: {peak / 1e9:.0f} GFLOP/s, {bandwidth / 1e9:.0f} GB/s"
    table(machine, lines, ["Work", "ms", "Fastest peer", "Ratio", "Of peak"])
