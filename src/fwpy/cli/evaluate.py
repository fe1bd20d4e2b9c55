"""``fwpy writer evaluate`` and ``fwpy font evaluate``"""

import re
from pathlib import Path
from typing import Any

import click

from fwpy.cli import options

READS_NO_PAGE = "does not apply to --vectors alone, for which no page is read"

evaluation = options.together(
    click.argument("dataset", type=options.PATH),
    click.option("--method", "methods", multiple=True, help="Give several to compare them."),
    click.option(
        "--vectors",
        multiple=True,
        type=options.PATH,
        help="Your own features: a .npy file with a row a sample.",
    ),
    click.option(
        "--split",
        help="COLUMN=VALUE or COLUMN for your own test rows, or `paper` for the paper's protocol.",
    ),
    click.option("--scores", type=options.OUTPUT, help="Export every score as CSV."),
    click.option("--plots", type=options.PATH, help="Draw the curves and tables into this folder."),
    options.label,
    options.batch,
)


@click.command("evaluate", cls=options.Command)
@evaluation
@options.distance
@options.keep_print
def evaluate_writers(
    methods: tuple[str, ...], distance: Any, keep_print: bool, **chosen: Any
) -> None:
    """Score methods side by side on your dataset; by default, auto.

    Without --split it also gives the leave-one-out top-1, hard top-k and mAP, with and without
    re-ranking.
    """
    from fwpy import evaluate
    from fwpy.cli.scoring import Evaluation
    from fwpy.writers.model import WriterModel

    job = Evaluation(**chosen, private=True)
    if not (methods or job.vectors):
        methods = ("gabor-moments" if job.split == "paper" else "auto",)
    if not methods:
        options.refuse_unused(READS_NO_PAGE, keep_print=keep_print, dpi=job.dpi)
    if set(methods) <= {"auto"}:
        options.refuse_unused(
            "does not apply without one of the paper's methods", distance=distance
        )
    settings: dict[str, Any] = {"distance": distance or "chi2", "keep_print": keep_print}
    job.score(evaluate.evaluate_writers, {name: WriterModel(name, **settings) for name in methods})


@click.command("evaluate", cls=options.Command)
@evaluation
@options.model
@click.option("--curve", help="Also draw learning curves at so many labels a font, such as 2,5,20.")
def evaluate_fonts(
    methods: tuple[str, ...], model: Path | None, curve: str | None, **chosen: Any
) -> None:
    """Score methods side by side on your dataset; by default, auto.

    The method `pretrained` is the shipped model.
    """
    from fwpy.cli.font_pages import load_model
    from fwpy.cli.scoring import Evaluation
    from fwpy.evaluate import fonts

    if curve and not re.fullmatch(r"\d+(,\d+)*", curve):
        raise click.UsageError("--curve takes numbers separated by commas")
    job = Evaluation(**chosen, model=model)
    models = dict(fonts.named_models(methods or ([] if job.vectors or model else ["auto"])))
    if model:
        models[f"{model.name} (--model)" if model.name in models else model.name] = load_model(
            model
        )
    if not models:
        options.refuse_unused(READS_NO_PAGE, dpi=job.dpi)
    counts = [int(count) for count in curve.split(",")] if curve else []
    if counts:
        fonts.check_curve(counts, models)
    job.score(fonts.evaluate_fonts, models, counts)
