"""``fwpy writer evaluate`` and ``fwpy font evaluate``"""

import re
from pathlib import Path
from typing import Any

import click

from fwpy.cli import options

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


@click.command("evaluate")
@evaluation
@options.distance
@options.keep_print
def evaluate_writers(
    methods: tuple[str, ...], distance: Any, keep_print: bool, **chosen: Any
) -> None:
    """Score methods side by side on your dataset; by default, auto."""
    from fwpy import evaluate
    from fwpy.cli.scoring import Evaluation
    from fwpy.writers.model import WriterModel

    job = Evaluation(**chosen)
    if not (methods or job.vectors):
        methods = ("gabor-moments" if job.split == "paper" else "auto",)
    settings: dict[str, Any] = {"distance": distance or "chi2", "keep_print": keep_print}
    job.score(evaluate.evaluate_writers, {name: WriterModel(name, **settings) for name in methods})


@click.command("evaluate")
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
        models[model.name] = load_model(model)
    job.score(fonts.evaluate_fonts, models)
    if curve:
        job.draw_learning(models, [int(count) for count in curve.split(",")])
