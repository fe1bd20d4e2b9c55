import os
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import joblib
import numpy as np
import pytest

import fwpy
from fwpy.parallel.batch import CAN_FORK

WORKERS = ["threads", "processes", "forks"]
forks = pytest.mark.skipif(not CAN_FORK, reason="needs fork")
# Earlier tests leave joblib's threads behind.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.mark.parametrize("prefer", WORKERS)
def test_outcomes_come_in_order_past_bad_pages(prefer):
    images = [np.ones((1, n + 1)) if n % 7 else b"" for n in range(300)]
    outcomes = list(fwpy.process_pages(lambda s: s.read().pixels.shape[1], images, 2, prefer))
    assert [outcome.result for outcome in outcomes] == [
        n + 1 if n % 7 else None for n in range(300)
    ]
    assert all(o.sample.image is image for o, image in zip(outcomes, images, strict=True))
    assert {type(outcome.error) for outcome in outcomes[::7]} == {fwpy.ImageError}


@pytest.mark.filterwarnings("ignore:.*tasks:UserWarning")
@pytest.mark.parametrize("prefer", WORKERS)
def test_an_endless_source_is_read_only_a_little_ahead(prefer):
    numbers = count()
    outcomes = fwpy.process_pages(lambda _: 1, (np.ones((1, 1)) for _ in numbers), 2, prefer)
    assert len(list(islice(outcomes, 5))) == 5
    outcomes.close()
    assert next(numbers) < 300


@forks
def test_a_page_that_kills_its_fork_is_the_only_one_lost():
    def work(sample):
        if sample.image in ("3", "4", "39"):
            os.kill(os.getpid(), signal.SIGKILL)
        return int(sample.image)

    outcomes = list(fwpy.process_pages(work, map(str, range(40)), 2, "forks"))
    assert [o.result for o in outcomes] == [None if n in (3, 4, 39) else n for n in range(40)]
    assert "3: its worker process was killed" in str(outcomes[3].error)


@pytest.mark.parametrize("prefer", WORKERS)
def test_a_page_for_which_memory_runs_out_is_the_only_one_lost(prefer):
    def work(sample):
        return len(np.empty(2**60 if sample.image == "huge.tif" else 1, np.uint8))

    outcomes = list(fwpy.process_pages(work, ["a.tif", "huge.tif", "b.tif"], 2, prefer))
    assert [outcome.result for outcome in outcomes] == [1, None, 1]
    assert isinstance(outcomes[1].error, MemoryError)
    assert "huge.tif" in str(outcomes[1].error)


def test_a_kept_error_does_not_keep_its_pages_pixels():
    held = []

    def work(_):
        pixels = np.ones(9)
        held.append(weakref.ref(pixels))
        raise fwpy.NoInkError("blank")

    (outcome,) = fwpy.process_pages(work, [b""], 1)
    assert outcome.error is not None
    assert held[0]() is None


@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "loky", "sequential"])
def test_every_backend_of_joblibs_serves(backend):
    with joblib.parallel_config(backend=backend):
        outcomes = fwpy.process_pages(lambda s: s.read().pixels.size, [np.eye(3), b""] * 150, 2)
        assert [outcome.result for outcome in outcomes] == [9, None] * 150


def test_one_model_serves_many_threads(writers, examples):
    fonts, page = fwpy.FontRecognizer.pretrained(), fwpy.read_page(examples / "page.png")
    together = threading.Barrier(4)

    def ask(_):
        together.wait()
        return fonts.analyze(page), writers.identify(examples / "questioned.png")

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(ask, range(4)))
    assert answers == [(fonts.analyze(page), writers.identify(examples / "questioned.png"))] * 4


def test_each_dask_worker_gets_the_model_once():
    distributed = pytest.importorskip("distributed")
    psutil = pytest.importorskip("psutil")
    model = np.random.default_rng(0).bytes(10**7)

    def work(_):
        return os.getpid(), id(model)

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.Client(**options), joblib.parallel_config(backend="dask"):
        before = psutil.net_io_counters(pernic=True).get("lo")
        copies = {outcome.result for outcome in fwpy.process_pages(work, [b""] * 700, -1)}
        after = psutil.net_io_counters(pernic=True).get("lo")
    assert len(copies) == len({process for process, _ in copies}) == 2
    if before:  # once to the scheduler and once to each worker, with room for the messages
        assert after.bytes_sent - before.bytes_sent < 5 * len(model)


def test_one_path_is_not_a_list_of_letters(examples):
    path = str(examples / "page.png")
    assert [sample.path for sample in fwpy.find_pages(path)] == [path]
    assert [outcome.result.dpi for outcome in fwpy.process_pages(fwpy.Sample.read, path)] == [300]
