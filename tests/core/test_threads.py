import os
import sys

import joblib

from fwcore._threads import thread_count


def test_every_core_means_those_that_a_container_allows(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 97)
    assert [thread_count(n_jobs) for n_jobs in (-1, -2, -200, 3)] == [97, 96, 1, 3]


def test_cores_are_counted_without_joblib(monkeypatch):
    monkeypatch.setitem(sys.modules, "joblib", None)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 2, 5}, raising=False)
    assert thread_count(-1) == 3
