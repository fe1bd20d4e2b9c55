"""What the ``evaluate`` commands read, print and draw."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import fwpy
from fwpy.cli.printing import Columns, Printer, Record
from fwpy.errors import InputError, naming_file
from fwpy.evaluate import Scores, export_scores, font_learning_curves
from fwpy.io.output import make_folder
from fwpy.io.overwriting import check_output
from fwpy.io.samples import Sample

TOPS = (1, 2, 3, 5)
FIGURES = (*(f"top{k}" for k in TOPS), "map")


@dataclass(frozen=True)
class Evaluation:
    dataset: Path
    vectors: Sequence[Path]
    split: str | None
    scores: Path | None
    plots: Path | None
    label: str | None
    dpi: float | None
    jobs: int
    style: str | None
    model: Path | None = None

    @cached_property
    def samples(self) -> list[Sample]:
        return fwpy.read_dataset(self.dataset, self.label, self.dpi)

    def score(self, evaluate: Callable[..., dict[str, Scores]], models: Mapping[str, Any]) -> None:
        self._check_outputs()
        vectors = {path.stem: _read_vectors(path) for path in self.vectors}
        results = evaluate(
            self.samples, models, vectors=vectors, split=self.split, n_jobs=self.jobs
        )
        widths = {"method": 22, "queries": 7, **dict.fromkeys(FIGURES, 17)}
        printer = Printer(self.style, Columns(widths, rows=_with_intervals))
        for name, result in results.items():
            printer.write({"method": name, **_record(result)})
        if self.scores:
            export_scores(results, self.scores)
        if self.plots:
            curves = {name: result.cmc() for name, result in results.items()}
            _save(fwpy.plot.cmc(curves), self.plots, "cmc")
            for name, result in results.items():
                figure = fwpy.plot.confusion(result.confusion(), result.labels)
                _save(figure, self.plots, f"confusion-{name}")

    def draw_learning(self, models: Mapping[str, Any], counts: list[int]) -> None:
        curves = font_learning_curves(
            self.samples, counts, models, split=self.split, n_jobs=self.jobs
        )
        printer = Printer(self.style, Columns({"method": 32, "labels": 6, "top1": 0}))
        for name, shares in curves.items():
            for count, share in zip(counts, shares.mean(0).tolist(), strict=True):
                printer.write({"method": name, "labels": count, "top1": share})
        if self.plots:
            _save(fwpy.plot.learning_curve(counts, curves), self.plots, "learning")

    def _check_outputs(self) -> None:
        """So that a missing extra, for one, fails before the work and not after it."""
        pages = (sample.path for sample in self.samples)
        check_output(self.scores, [self.dataset, self.model, *self.vectors, *pages])
        if self.plots:
            import_module("fwpy.plot")
            make_folder(self.plots)


def _read_vectors(path: Path) -> Any:
    try:
        with naming_file(path):
            return np.load(path, allow_pickle=False)
    except (ValueError, EOFError):
        raise InputError(f"{path}: is not a .npy file of numbers") from None


def _record(result: Scores) -> Record:
    record: Record = {"queries": len(result.truth)}
    estimates = *map(result.top, TOPS), result.mean_average_precision()
    for figure, (value, *interval) in zip(FIGURES, estimates, strict=True):
        record |= {figure: value, f"{figure}_interval": interval}
    table, labels = result.confusion(), result.labels
    record["confusion"] = [
        {"truth": labels[truth], "answer": labels[answer], "count": int(table[truth, answer])}
        for truth, answer in np.argwhere(table)
    ]
    return record


def _with_intervals(record: Record) -> list[Record]:
    cells = {}
    for figure in FIGURES:
        value, low, high = 100 * np.array([record[figure], *record[f"{figure}_interval"]])
        cells[figure] = f"{value:.1f} ({low:.1f}–{high:.1f})"
    return [record | cells]


def _save(figure: Any, folder: Path, name: str) -> None:
    fwpy.plot.canvas.save_figure(figure, folder / f"{re.sub(r'[^0-9A-Za-z.]+', '-', name)}.png")
