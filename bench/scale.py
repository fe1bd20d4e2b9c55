"""Time and peak memory of long jobs, each in a process of its own, and how soon Ctrl-C stops them.

python -m bench.scale DATA [book] [vote] [interrupts]
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pypdfium2

from bench.tables import run_sections, table

BOOK = "pages/scanned_book_100pages_ccitt.pdf"
VOTE = """
import numpy, fwpy
from bench.time_learners import clusters
fwpy.MajorityVoteSelfTraining().fit(*clusters(50_000, numpy.random.default_rng(0)))
"""


KERNELS = "import numpy as np, fwcore; x = np.random.default_rng(0).random((10**8,), np.float32); "
LONG_WORK = {
    "Gabor moments of 8000²": "fwcore.gabor_moments(x[: 8000**2].reshape(8000, -1), n_jobs=2)",
    "χ²": "fwcore.chi2_distances(*x.reshape(2, 10**4, -1), n_jobs=2)",
    "KNN": "fwcore.knn(*x.reshape(2, 10**5, -1), 10, n_jobs=2)",
}


def started(*arguments):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([sys.executable, *map(str, arguments)], **quiet, start_new_session=True)


def measured(*arguments):
    """Seconds, and the megabytes of the largest process."""
    start = time.perf_counter()
    _, status, usage = os.wait4(started(*arguments).pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def book(data):
    with tempfile.TemporaryDirectory() as folder:
        repeated, rows = pypdfium2.PdfDocument.new(), []
        for _ in range(10):
            repeated.import_pages(pypdfium2.PdfDocument(data / BOOK))
        repeated.save(Path(folder, "long.pdf"))
        for pages, path in ((100, data / BOOK), (1000, Path(folder, "long.pdf"))):
            for jobs in (1, 2):
                command = "-m", "fwpy", "font", "identify", path, "--json", "-j", jobs
                seconds, memory = min(measured(*command) for _ in range(3))
                rows.append([pages, jobs, f"{pages / seconds:.1f}", memory])
    table("A scanned book", rows, ["Pages", "Cores", "Pages a second", "Peak MB a process"])


def vote(_):
    print("The vote on 50,000 × 400: {:.0f} s, {} MB".format(*measured("-c", VOTE)))


def stopping_time(arguments, after):
    process = started(*arguments)
    time.sleep(after)
    if process.poll() is not None:
        raise RuntimeError(f"{arguments} ended before it was interrupted")
    start = time.perf_counter()
    os.killpg(process.pid, signal.SIGINT)
    process.wait()
    return time.perf_counter() - start


def interrupts(data):
    jobs = {name: ["-c", f"{KERNELS}\nwhile True: {code}"] for name, code in LONG_WORK.items()}
    jobs["the vote"] = ["-c", VOTE]
    jobs["`font identify`"] = ["-m", "fwpy", "font", "identify", *[data / BOOK] * 5]
    worst = {name: max(stopping_time(job, t) for t in (2, 3.3, 4.7)) for name, job in jobs.items()}
    table("Ctrl-C", [{"Work": name, "Seconds": f"{time:.2f}"} for name, time in worst.items()])


if __name__ == "__main__":
    run_sections({"book": book, "vote": vote, "interrupts": interrupts})
