"""``fwpy writer evaluate`` and ``fwpy font evaluate``"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fwpy.cli import options
from fwpy.cli.printing import Columns, Printer, Record
from fwpy.errors import InputError, naming_file
from fwpy.io.output import refuse_overwrite

if TYPE_CHECKING:
    from fwpy.evaluate import Scores
    from fwpy.io.samples import Sample

FIGURES = ("top1", "top2", "top3", "top5", "map")


def shared(command: options.Command) -> options.Command:
    for option in (
        options.formats,
        options.jobs,
        options.dpi,
        options.label,
        click.option(
            "--plots",
            type=options.PATH,
            help="Draw the curves and confusion tables into this folder.",
        ),
        click.option("--scores", type=options.OUTPUT, help="Export every score as CSV."),
        click.option(
            "--split",
            help="COLUMN=VALUE or COLUMN for your own test rows, or `paper` for the paper's protocol.",
        ),
        click.option(
            "--vectors",
            multiple=True,
            type=options.PATH,
            help="Your own features: a .npy file with a row a sample.",
        ),
        click.option(
            "--method",
            "methods",
            multiple=True,
            help="A method to score; give several to compare them.  [default: auto]",
        ),
        click.argument("dataset", type=options.PATH),
    ):
        option(command)
    return command


@click.command("evaluate")
@shared
@click.option(
    "--distance",
    type=click.Choice(["chi2", "weighted-euclidean"]),
    default="chi2",
    help="For the paper's methods.",
)
@options.keep_print
def evaluate_writers(
    methods: tuple[str, ...],
    split: str | None,
    jobs: int,
    distance: Any,
    keep_print: bool,
    **rest: Any,
) -> None:
    """Score methods side by side on your dataset."""
    from fwpy import WriterIdentifier, evaluate

    samples, vectors = _inputs(**rest)
    names = methods or ([] if vectors else ["gabor-moments" if split == "paper" else "auto"])
    models = {
        name: WriterIdentifier(name, distance=distance, keep_print=keep_print) for name in names
    }
    _present(
        evaluate.evaluate_writers(samples, models, vectors=vectors, split=split, n_jobs=jobs),
        **rest,
    )


@click.command("evaluate")
@shared
@options.model
@click.option(
    "--curve", help="Also draw learning curves at these numbers of labels a font, such as 2,5,20."
)
def evaluate_fonts(
    methods: tuple[str, ...],
    split: str | None,
    jobs: int,
    model: Path | None,
    curve: str | None,
    **rest: Any,
) -> None:
    """Score methods side by side on your dataset. The method `pretrained` is the shipped model."""
    from fwpy import FontRecognizer, evaluate
    from fwpy.cli.font_pages import load_model

    if curve and not re.fullmatch(r"\d+(,\d+)*", curve):
        raise click.UsageError("--curve takes numbers separated by commas")
    refuse_overwrite(rest["scores"], [model])
    samples, vectors = _inputs(**rest)
    names = methods or ([] if vectors or model else ["auto"])
    models = {
        name: load_model(None) if name == "pretrained" else FontRecognizer(name) for name in names
    }
    models |= {model.name: load_model(model)} if model else {}
    _present(
        evaluate.evaluate_fonts(samples, models, vectors=vectors, split=split, n_jobs=jobs), **rest
    )
    if curve:
        counts = [int(count) for count in curve.split(",")]
        curves = evaluate.font_learning_curves(samples, counts, models, split=split, n_jobs=jobs)
        printer = Printer(rest["style"], Columns({"method": 32, "labels": 6, "top1": 0}))
        for name, shares in curves.items():
            for count, share in zip(counts, shares.mean(0).tolist(), strict=True):
                printer.write({"method": name, "labels": count, "top1": share})
        if rest["plots"]:
            from fwpy.plot import canvas, learning_curve

            canvas.save_figure(learning_curve(counts, curves), rest["plots"] / "learning.png")


def _inputs(
    dataset: Path,
    label: str | None,
    dpi: float | None,
    vectors: Sequence[Path],
    scores: Path | None,
    plots: Path | None,
    **_: Any,
) -> tuple[list["Sample"], dict[str, Any]]:
    import numpy as np

    from fwpy import read_dataset

    samples, loaded = read_dataset(dataset, label, dpi), {}
    refuse_overwrite(scores, [dataset, *vectors, *(sample.path for sample in samples)])
    for path in vectors:
        try:
            with naming_file(path):
                loaded[path.stem] = np.load(path, allow_pickle=False)
        except (ValueError, EOFError):
            raise InputError(f"{path}: is not a .npy file of numbers") from None
    if plots:
        import fwpy.plot  # noqa: F401 - a missing extra is to fail before the work

        with naming_file(plots):
            plots.mkdir(parents=True, exist_ok=True)
    return samples, loaded


def _present(
    results: Mapping[str, "Scores"],
    style: str | None,
    scores: Path | None,
    plots: Path | None,
    **_: Any,
) -> None:
    from fwpy.evaluate import export_scores

    printer = Printer(
        style,
        Columns({"method": 22, "queries": 7, **dict.fromkeys(FIGURES, 17)}, rows=_with_intervals),
    )
    for name, result in results.items():
        record: Record = {"method": name, "queries": len(result.truth)}
        for figure in FIGURES:
            estimate = (
                result.mean_average_precision() if figure == "map" else result.top(int(figure[3:]))
            )
            record |= {figure: estimate.value, f"{figure}_interval": estimate[1:]}
        table, labels = result.confusion(), result.labels
        record["confusion"] = [
            {"truth": labels[i], "answer": labels[j], "count": int(table[i, j])}
            for i, j in zip(*table.nonzero(), strict=True)
        ]
        printer.write(record)
    if scores:
        export_scores(results, scores)
    if plots:
        from fwpy.plot import canvas, cmc, confusion

        canvas.save_figure(
            cmc({name: result.cmc() for name, result in results.items()}), plots / "cmc.png"
        )
        for name, result in results.items():
            canvas.save_figure(
                confusion(result.confusion(), result.labels),
                plots / f"confusion-{re.sub(r'[^0-9A-Za-z.]+', '-', name)}.png",
            )


def _with_intervals(record: Record) -> list[Record]:
    cells = {
        name: "{:.1f} ({:.1f}–{:.1f})".format(
            *(100 * v for v in (record[name], *record[f"{name}_interval"]))
        )
        for name in FIGURES
    }
    return [record | cells]
