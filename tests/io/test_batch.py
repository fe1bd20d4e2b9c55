import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import joblib
import numpy as np
import pytest

import fwpy
from fwpy.io.batch import CAN_FORK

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
def test_a_killed_fork_is_an_error_and_not_a_hang():
    outcomes = fwpy.process_pages(lambda _: os.kill(os.getpid(), signal.SIGKILL), [b""], 2, "forks")
    with pytest.raises(fwpy.FwpyError, match="killed"):
        list(outcomes)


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
