"""Time and peak memory of long jobs, each in a process of its own.

python -m bench.scale DATA
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pypdfium2

from bench.tables import table

VOTE = """
import numpy, fwpy
from bench.time_learners import clusters
fwpy.MajorityVoteSelfTraining().fit(*clusters(50_000, numpy.random.default_rng(0)))
"""


def measured(*arguments):
    """Seconds, and the megabytes of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def main(data):
    book, rows = data / "pages/scanned_book_100pages_ccitt.pdf", []
    with tempfile.TemporaryDirectory() as folder:
        repeated = pypdfium2.PdfDocument.new()
        for _ in range(10):
            repeated.import_pages(pypdfium2.PdfDocument(book))
        repeated.save(Path(folder, "long.pdf"))
        for pages, path in ((100, book), (1000, Path(folder, "long.pdf"))):
            for jobs in (1, 2):
                seconds, memory = measured(
                    "-m", "fwpy", "font", "identify", path, "--json", "-j", jobs
                )
                rows.append([pages, jobs, f"{pages / seconds:.1f}", memory])
    table("A scanned book", ["Pages", "Cores", "Pages a second", "Peak MB a process"], rows)
    print("The vote on 50,000 × 400: {:.0f} s, {} MB".format(*measured("-c", VOTE)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
