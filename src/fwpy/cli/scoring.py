"""What the ``evaluate`` commands read, print and draw."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import fwpy
from fwcore._caching import cached_property
from fwpy.cli.printing import Columns, Printer, Record
from fwpy.errors import InputError, naming_file
from fwpy.evaluate import Scores, export_scores, font_learning_curves
from fwpy.evaluate.scores import check_export
from fwpy.read.dataset import dataset_files
from fwpy.read.samples import Sample
from fwpy.write.files import make_folder
from fwpy.write.overwriting import check_folder, check_outputs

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
    private: bool = False

    @cached_property
    def samples(self) -> list[Sample]:
        return fwpy.read_dataset(self.dataset, self.label, self.dpi)

    def score(
        self,
        evaluate: Callable[..., dict[str, Scores]],
        models: Mapping[str, Any],
        counts: Sequence[int] = (),
    ) -> None:
        """``counts`` are the numbers of labels at which learning curves are drawn."""
        vectors = self._named_vectors(models)
        plots = self._plot_files([*models, *vectors], bool(counts))
        self._check_outputs(list(plots.values()))
        results = evaluate(
            self.samples, models, vectors=vectors, split=self.split, n_jobs=self.jobs
        )
        widths = {"method": 22, "queries": 7, **dict.fromkeys(FIGURES, 19), "refused": 7}
        printer = Printer(self.style, Columns(widths, ("labels",) if counts else (), _in_per_cent))
        for name, result in results.items():
            printer.write({"method": name, **_record(result)})
        if self.scores:
            export_scores(results, self.scores)
        if plots:
            self._save(fwpy.plot.cmc({name: r.cmc() for name, r in results.items()}), plots["cmc"])
            for name, result in results.items():
                figure = fwpy.plot.confusion(result.confusion(), result.labels)
                self._save(figure, plots[f"confusion-{name}"])
        if counts:
            self._learn(models, counts, printer, plots.get("learning"))

    def _learn(
        self, models: Mapping[str, Any], counts: Sequence[int], printer: Printer, plot: Path | None
    ) -> None:
        curves = font_learning_curves(
            self.samples, counts, models, split=self.split, n_jobs=self.jobs
        )
        if self.style != "csv":  # a CSV file is one table
            printer = Printer(self.style, Columns({"method": 32, "labels": 6, "top1": 0}))
        for name, shares in curves.items():
            for count, share in zip(counts, shares.mean(0).tolist(), strict=True):
                printer.write({"method": name, "labels": count, "top1": share})
        if plot:
            self._save(fwpy.plot.learning_curve(counts, curves), plot)

    def _named_vectors(self, methods: Iterable[str]) -> dict[str, Any]:
        """Each goes by its file's stem or, where that is ambiguous, by its path."""
        names = Counter([*methods, *(path.stem for path in self.vectors)])
        return {
            path.stem if names[path.stem] == 1 else str(path): _read_vectors(path)
            for path in self.vectors
        }

    def _plot_files(self, methods: Iterable[str], learning: bool) -> dict[str, Path]:
        if self.plots is None:
            return {}
        names = ["cmc", *(f"confusion-{name}" for name in methods)] + ["learning"] * learning
        files, stems = {}, Counter[str]()
        for name in names:
            stem = re.sub(r"[^\w.]+|_", "-", name)
            stems[stem.casefold()] += 1
            number = stems[stem.casefold()]
            files[name] = self.plots / (f"{stem}_{number}.png" if number > 1 else f"{stem}.png")
        return files

    def _check_outputs(self, plots: Sequence[Path]) -> None:
        """So that a missing extra, for one, fails before the work and not after it."""
        inputs = [*dataset_files(self.dataset, self.samples), self.model, *self.vectors]
        check_outputs(plots, inputs, "picture")
        if self.scores:
            check_export(self.scores, inputs)
            if self.scores.resolve() in map(Path.resolve, plots):
                raise InputError(f"{self.scores}: is also one of the plots; choose another name")
        if self.plots:
            import_module("fwpy.plot")
            make_folder(self.plots)
        if self.scores:
            check_folder(self.scores)

    def _save(self, figure: Any, path: Path) -> None:
        fwpy.plot.canvas.save_figure(figure, path, self.private)


def _read_vectors(path: Path) -> Any:
    try:
        with naming_file(path):
            return np.load(path, allow_pickle=False)
    except (ValueError, EOFError):
        raise InputError(f"{path}: is not a .npy file of numbers") from None


def _record(result: Scores) -> Record:
    record: Record = {"queries": len(result.truth), "refused": int(result.refused.sum())}
    estimates = *map(result.top, TOPS), result.mean_average_precision()
    for figure, (value, *interval) in zip(FIGURES, estimates, strict=True):
        record |= {figure: value, f"{figure}_interval": interval}
    table, labels = result.confusion(), result.labels
    record["confusion"] = [
        {"truth": labels[truth], "answer": labels[answer], "count": int(table[truth, answer])}
        for truth, answer in np.argwhere(table)
    ]
    return record


def _in_per_cent(record: Record) -> list[Record]:
    if "labels" in record:  # a learning curve's point
        return [record | {"top1": f"{100 * record['top1']:.1f}"}]
    cells = {}
    for figure in FIGURES:
        value, low, high = 100 * np.array([record[figure], *record[f"{figure}_interval"]])
        cells[figure] = f"{value:.1f} ({low:.1f}–{high:.1f})"
    return [record | cells]
