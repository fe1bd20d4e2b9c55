"""Whole pages beside their peers, as ratios in one run: the page rows of docs/speed.md.

python -m bench.page_speed DATA [release] [photos] [detector] [tesseract]

Set OMP_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1. ``release`` needs FWPY_RELEASE, the path of a
Python that has fwpy 0.1.0 installed. ``detector`` needs the package rapidocr-onnxruntime, and
``tesseract`` that program with its Arabic model.
"""

import os
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import fwpy
from bench import page_timer
from bench.segmenter import PEER_SIDES, rapidocr
from bench.tables import run_sections, table

PAGES = {
    "Book, grey, 300 dpi": ("fonts", "pages/arabic_book_grey300.tif"),
    "Book, black and white, 600 dpi": ("fonts", "pages/arabic_book_bw600.tif"),
    "Book, black and white, 200 dpi": ("fonts", "pages/multipage_g4.tif"),
    "Typeset PDF page, 300 dpi": ("fonts", "printed/pdf_pages/032.pdf"),
    "Photo of six lines": ("fonts", "photos/exam_photo_1.jpg"),
    "Form, 100 dpi": ("fonts", "photos/syllabus_scan_1.jpg"),
    "Arabic paragraph": ("writer", "handwriting/ahawp/user001/p1.jpg"),
    "English letter": ("writer", "handwriting/csafe/w0001/s01_pLND_r01.jpg"),
    "Persian homework": ("writer", "handwriting/coursework/w18-b_20.jpg"),
    "Photo of a sheet on a desk": ("writer", "photos/desk_full_page.jpg"),
}
PHOTOS = "Book, grey, 300 dpi", "Persian homework", "Photo of a sheet on a desk"
TURNS = 2


def timer(*python):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([*python, page_timer.__file__], text=True, **pipes)


def asked(process, request):
    print(request, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def row(names, *times):
    """The first time is ours, and the ratio is the last over it."""
    return [*names, *(f"{1e3 * time:.1f}" for time in times), f"{times[-1] / times[0]:.2f}"]


def release(data):
    """The two take turns on each page. ``-I`` keeps this checkout out of the release's sight."""
    rows = []
    with timer(sys.executable) as ours, timer(os.environ["FWPY_RELEASE"], "-I") as theirs:
        for name, (job, path) in PAGES.items():
            times = [asked(side, f"{job} {data / path}") for side in TURNS * [ours, theirs]]
            rows.append(row([name, job], min(times[::2]), min(times[1::2])))
    table("A decoded page", rows, ["Page", "Job", "ms", "Release, ms", "Times as fast"])


def with_area(pixels, area):
    size = np.rint(np.multiply(pixels.shape[::-1], (area / pixels.size) ** 0.5)).astype(int)
    return np.asarray(Image.fromarray(pixels).resize(size.tolist(), Image.Resampling.BICUBIC))


def photos(data):
    works = page_timer.jobs()
    rows = []
    for name in PHOTOS:
        job, path = PAGES[name]
        pixels = fwpy.read_page(data / path).pixels
        times = (page_timer.seconds(works[job], with_area(pixels, area), 5) for area in (4e6, 16e6))
        rows.append(row([name, job], *times))
    table("One page at two sizes", rows, ["Page", "Job", "4 MP, ms", "16 MP, ms", "Times as long"])


def detector(data):
    """The peer runs at its defaults, and on pages shrunk as for its best accuracy."""
    from rapidocr_onnxruntime import RapidOCR

    paths = sorted((data / "handwriting/arabic_manuscripts").glob("*.jpg"))[::4]
    pages = [fwpy.read_page(path).pixels for path in paths]
    peers = {"defaults": partial(RapidOCR(intra_op_num_threads=1), use_cls=False, use_rec=False)}
    peers |= {f"shrunk to {side} pixels": rapidocr(side) for side in PEER_SIDES}

    def mean_time(work):
        return np.mean([page_timer.seconds(work, pixels, 2) for pixels in pages])

    ours = mean_time(fwpy.prepare_page)
    rows = [row([name], ours, mean_time(peer)) for name, peer in peers.items()]
    table("Lines of a manuscript page", rows, ["RapidOCR", "ms", "RapidOCR, ms", "Times as fast"])


def processor_time(*words):
    """The command's seconds, and what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
    printed = subprocess.check_output(list(map(str, words)), env=one_thread, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, printed


def tesseract(data):
    """Tesseract reads no PDF, so both commands get the pages as one G4 TIFF."""
    pages = list(fwpy.read_pages(data / "pages/scanned_book_100pages_ccitt.pdf"))
    first, *rest = (Image.fromarray(page.pixels > 127) for page in pages)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "book.tif")
        dpi = pages[0].dpi, pages[0].dpi
        first.save(path, save_all=True, append_images=rest, compression="group4", dpi=dpi)
        command = sys.executable, "-m", "fwpy", "font", "identify", path, "--jobs", 1
        ours, printed = processor_time(*command)
        theirs, _ = processor_time("tesseract", path, "-", "-l", "ara")
    assert printed.count("\n") > 10 * len(pages), "most pages gave no lines"
    table("100 scanned pages", [row([], ours, theirs)], ["ms", "Tesseract, ms", "Times as fast"])


if __name__ == "__main__":
    run_sections({part.__name__: part for part in (release, photos, detector, tesseract)})
