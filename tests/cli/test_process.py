"""The command line as a process: its standard output, and signals."""

import codecs
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("work")
FWPY = [sys.executable, "-m", "fwpy"]


def test_csv_in_a_file_has_one_mark_for_excel_and_in_a_pipe_none(call):
    shutil.copy("fonts/Zar/1.png", "نامه.png")
    command = "font identify نامه.png --csv"
    for _ in range(2):
        with Path("all.csv").open("ab") as file:
            subprocess.run([*FWPY, *command.split()], stdout=file, check=True)
    piped = subprocess.check_output([*FWPY, *command.split()])
    call(command, "--output-dir", "out")

    assert piped.startswith(b"file,") and "نامه".encode() in piped
    assert Path("all.csv").read_bytes() == codecs.BOM_UTF8 + piped + piped
    assert Path("out/نامه.png.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"file,")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(
    "command", ["--help", "font identify page.png --report r.html", "info --csv"]
)
def test_a_full_standard_output_is_one_line(command):
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*FWPY, *command.split()], stdout=full, stderr=subprocess.PIPE)
    (line,) = done.stderr.decode().splitlines()
    assert done.returncode == 1
    assert "No space" in line
    assert "r.html" not in line


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("whole_group", [False, True])
def test_sigterm_leaves_no_draft(work, whole_group):
    command = ["font", "identify", *["fonts"] * 500, "--report", "r.html", "--output-dir", "out"]
    with subprocess.Popen(
        [*FWPY, *command, "-j", "2"], stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        while process.poll() is None and not any(work.glob("out/*/*.jsonl")):
            time.sleep(0.01)
        assert any(work.glob(".r.html*"))
        (os.killpg if whole_group else os.kill)(process.pid, signal.SIGTERM)
        _, errors = process.communicate(timeout=60)
    assert list(work.rglob(".*")) == []
    assert (process.returncode, errors) == (143, b"")


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_sigterm_during_a_finalizer_still_ends_the_process():
    program = """
import signal, time
from fwpy.write import files
class Litter:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
files.SECONDS_TO_UNWIND = 1
signal.signal(signal.SIGTERM, files.unwind)
Litter()
time.sleep(20)
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 143


def test_an_error_among_threads_is_one_line():
    command = "writer verify missing.png writers -j 2"
    done = subprocess.run([*FWPY, *command.split()], capture_output=True)
    assert done.stderr == b"fwpy: missing.png: no such file or folder\n"
