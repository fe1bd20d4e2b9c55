"""What the accuracy benchmarks share: figures as Markdown tables, and plots as files in docs/."""

import sys
from pathlib import Path

import numpy as np

import fwpy
from fwpy.plot.canvas import save_figure

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"


def run_sections(sections):
    """The command line is the data folder, then any of the sections."""
    for name in sys.argv[2:] or sections:
        sections[name](Path(sys.argv[1]))


def each(work, images):
    return [outcome.result for outcome in fwpy.process_pages(work, images, -1)]


def table(title, rows, header=None):
    """Without a header the rows are dicts, and the first has every column."""
    if header is None:
        header = list(rows[0])
        rows = [[row.get(name, "") for name in header] for row in rows]
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = (percent(cell) if isinstance(cell, float | np.floating) else cell for cell in row)
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def percent(share):
    return f"{100 * share:.1f}"


def picture(figure, name):
    PICTURES.mkdir(parents=True, exist_ok=True)
    save_figure(figure, PICTURES / name)


def balanced(truth, answers):
    truth, answers = np.asarray(truth, bool), np.asarray(answers, bool)
    return (answers[truth].mean() + (~answers[~truth]).mean()) / 2


def calibration_error(stated, right):
    """The mean gap between stated probability and accuracy, over ten bins."""
    bins = np.minimum((np.asarray(stated) * 10).astype(int), 9)
    return np.abs(np.bincount(bins, np.subtract(stated, right))).sum() / len(bins)
