"""The figures of docs/accuracy-lines.md on finding lines.

python -m bench.segmenter DATA [lines] [kinds] [cases] [nothing]

A true line is found when one polygon covers 70% of its baseline, and 70% of no other's. Precision
is the share of polygons that find a line. The peer comes from the package rapidocr-onnxruntime.
"""

import csv
import re
from collections import Counter, defaultdict

import numpy as np
from matplotlib.path import Path as Polygon
from PIL import Image

import fwpy
from bench.photographs import without_writing
from bench.tables import run_sections, table

SETS = "arabic_manuscripts", "copiste"
PEER_SIDES = 480, 640, 960  # the peer gets the best of these; on larger pages it finds words
COVERED = 0.7
SAMPLES = 50  # points along a baseline


def baselines(folder):
    """Each page's baselines, as evenly spaced points."""
    pages = defaultdict(list)
    with (folder / "lines.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            points = np.array([pair.split(",") for pair in row["baseline"].split()], float)
            reached = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
            places = np.linspace(0, reached[-1], SAMPLES)
            pages[row["path"]].append([np.interp(places, reached, axis) for axis in points.T])
    return {folder / name: np.transpose(pages[name], (0, 2, 1)) for name in sorted(pages)}


def matches(polygons, truth):
    """For each polygon, the true line that it alone covers, or −1."""
    found = []
    for polygon in polygons:
        inside = Polygon(polygon).contains_points(truth.reshape(-1, 2)).reshape(len(truth), -1)
        covered = np.flatnonzero(inside.mean(1) >= COVERED)
        found.append(covered[0] if len(covered) == 1 else -1)
    return np.array(found, int)


def counts(detect, path, truth):
    """A page's lines that were found, its polygons and its true lines."""
    found = matches(detect(fwpy.read_page(path).pixels), truth)
    return len(set(found) - {-1}), len(found), len(truth)


def f1(pages):
    right, given, true = np.sum(pages, 0)
    return 2 * right / (given + true)


def ours(pixels):
    return [line.polygon for line in fwpy.prepare_page(pixels).lines]


def rapidocr(side):
    from rapidocr_onnxruntime import RapidOCR

    engine = RapidOCR(intra_op_num_threads=1, det_limit_side_len=32)

    def detect(pixels):
        image = Image.fromarray(pixels)
        image.thumbnail((side, side), Image.Resampling.LANCZOS)
        boxes = engine(np.asarray(image), use_cls=False, use_rec=False)[0] or []
        return np.array(boxes) * pixels.shape[1] / image.width

    return detect


def lines(data):
    rows = []
    for name in SETS:
        truths = baselines(data / "handwriting" / name)
        for method, settings in (("fwpy", [ours]), ("RapidOCR", map(rapidocr, PEER_SIDES))):
            runs = ([counts(detect, *page) for page in truths.items()] for detect in settings)
            pages = max(runs, key=f1)
            right, given, true = np.sum(pages, 0)
            rows.append([name, method, right / given, right / true, f1(pages)])
    table("Lines", rows, ["Set", "Detector", "Precision", "Recall", "F1"])


def kinds(data):
    """How much of each page's ink is taken for handwriting."""
    hands = "arabic_manuscripts", "coursework", "copiste", "wills"
    sets = {name: sorted((data / "handwriting" / name).glob("*.jpg")) for name in hands}
    scans = [
        path for path in (data / "pages").iterdir() if path.suffix in (".jpg", ".tif", ".webp")
    ]
    sets["printed scans and photos"] = sorted([*scans, *(data / "photos").glob("[es]*.jpg")])
    rows = []
    for name, paths in sets.items():
        shares = []
        for path in paths:
            found = fwpy.prepare_page(path).lines
            by_hand = [line.kind == "handwriting" for line in found]
            shares.append(np.average(by_hand, weights=[len(line.runs) for line in found]))
        rows.append([name, len(paths), min(shares), np.mean(shares), max(shares)])
    table("Ink taken for handwriting", rows, ["Set", "Pages", "Least", "Mean", "Most"])


def cases(data):
    """The small faulty pages whose right answer is a verification or a count of lines."""
    fonts = fwpy.FontRecognizer.pretrained()
    rows = []
    with (data / "cases/cases.csv").open(encoding="utf-8") as file:
        for case in csv.DictReader(file):
            path = data / "cases" / case["files"]
            if known := re.match(r"verify against (\S+):", case["right"]):
                ratio = fwpy.WriterIdentifier().verify(known[1], path).log10_lr
                rows.append([path.name, case["right"], f"log10_lr {ratio:.1f}"])
            elif re.match(r"\d+ lines|no line is", case["right"]):
                found = fonts.analyze(path).lines
                families = Counter(line.family for line in found)
                styled = sum(bool(line.bold or line.italic) for line in found)
                answer = f"{len(found)} lines; {dict(families)}; {styled} bold or italic"
                rows.append([path.name, case["right"], answer])
    table("Cases", rows, ["File", "Right", "Found"])


def nothing(_):
    rows = [[name, len(ours(pixels))] for name, pixels in without_writing().items()]
    table("Images without writing", rows, ["Image", "Lines"])


if __name__ == "__main__":
    run_sections({"lines": lines, "kinds": kinds, "cases": cases, "nothing": nothing})
