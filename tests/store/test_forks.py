"""A child of ``fork`` inherits no lock that another thread held."""

import os
import signal
import threading

import pytest

from fwpy.store.contents import Contents

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]


def test_a_child_can_enroll_while_a_thread_was_working_out_a_cached_value(writers, examples):
    inside, forked = threading.Event(), threading.Event()

    def slow_marks():
        inside.set()
        forked.wait()
        yield b""

    thread = threading.Thread(target=lambda: Contents({}, marks=slow_marks()).digest)
    thread.start()
    inside.wait()
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            writers.enroll(examples / "questioned.png", "Sara").train()
            os._exit(0)
        finally:
            os._exit(1)
    forked.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
