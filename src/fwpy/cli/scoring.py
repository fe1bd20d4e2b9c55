"""What the ``evaluate`` commands read, print and draw."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import click
import numpy as np

import fwpy
from fwcore._caching import cached_property
from fwpy.cli.printing import Columns, Printer, Record
from fwpy.errors import InputError, naming_file
from fwpy.evaluate import Estimate, Retrieval, Scores, export_scores, font_learning_curves
from fwpy.evaluate.scores import check_export
from fwpy.read.dataset import dataset_files
from fwpy.read.samples import Sample
from fwpy.write.files import make_folder
from fwpy.write.overwriting import check_folder, check_outputs

TOPS = (1, 2, 3, 5)
FIGURES = (*(f"top{k}" for k in TOPS), "map")
HARD_TOPS = (2, 3, 4)
RETRIEVAL_FIGURES = ("top1", *(f"hard{k}" for k in HARD_TOPS), "map")
_RETRIEVAL_FIELDS = tuple(
    f"{ranking}_{figure}" for ranking in ("plain", "reranked") for figure in RETRIEVAL_FIGURES
)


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
        records = [{"method": name, **_record(result)} for name, result in results.items()]
        retrieved = any(result.retrieval for result in results.values())
        more = ("labels",) if counts else _RETRIEVAL_FIELDS if retrieved else ()
        printer = Printer(self.style, Columns(widths, more, _in_per_cent))
        for record in records:
            printer.write(record)
        if retrieved and self.style is None:
            _print_retrieval(records)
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
    record |= _figures(FIGURES, estimates)
    if result.retrieval:
        record["retrieval"] = {
            name: _retrieval_record(one) for name, one in result.retrieval.items()
        }
    table = result.confusion()
    labels = result.labels
    record["confusion"] = [
        {"truth": labels[truth], "answer": labels[answer], "count": int(table[truth, answer])}
        for truth, answer in np.argwhere(table)
    ]
    return record


def _retrieval_record(result: Retrieval) -> Record:
    estimates = result.top(1), *map(result.hard_top, HARD_TOPS), result.mean_average_precision()
    return {"queries": len(result.queries), **_figures(RETRIEVAL_FIGURES, estimates)}


def _figures(names: Sequence[str], estimates: Sequence[Estimate | None]) -> Record:
    record: Record = {}
    for name, one in zip(names, estimates, strict=True):
        record |= {name: one and one.value, f"{name}_interval": one and [one.low, one.high]}
    return record


def _print_retrieval(records: Sequence[Record]) -> None:
    widths = {"method": 22, "ranking": 8, "queries": 7, **dict.fromkeys(RETRIEVAL_FIGURES, 19)}
    rows = [
        {"method": record["method"], "ranking": ranking, **one, **_cells(one, RETRIEVAL_FIGURES)}
        for record in records
        for ranking, one in record["retrieval"].items()
    ]
    title = "Leave one out, each page against all the others:"
    click.echo()
    Printer(None, Columns(widths, (), lambda _: rows, lambda _: title)).write({})


def _in_per_cent(record: Record) -> list[Record]:
    if "labels" in record:  # a learning curve's point
        return [record | {"top1": f"{100 * record['top1']:.1f}"}]
    cells = _cells(record, FIGURES)
    for ranking, one in record.get("retrieval", {}).items():
        cells |= {f"{ranking}_{key}": cell for key, cell in _cells(one, RETRIEVAL_FIGURES).items()}
    return [record | cells]


def _cells(record: Record, figures: Sequence[str]) -> Record:
    cells = {}
    for figure in (figure for figure in figures if record[figure] is not None):
        value, low, high = 100 * np.array([record[figure], *record[f"{figure}_interval"]])
        cells[figure] = f"{value:.1f} ({low:.1f}–{high:.1f})"
    return cells
