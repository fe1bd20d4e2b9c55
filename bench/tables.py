"""Figures as Markdown tables, and plots as files in docs/."""

from pathlib import Path

import numpy as np

from fwpy.plot.canvas import save_figure

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(
            "| "
            + " | ".join(percent(c) if isinstance(c, float | np.floating) else str(c) for c in row)
            + " |",
            flush=True,
        )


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
