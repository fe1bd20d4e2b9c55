"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)
OUTPUT = click.Path(path_type=Path, dir_okay=False, readable=False)


def _not_zero(_context: click.Context, _option: click.Parameter, value: int) -> int:
    if value == 0:
        raise click.BadParameter("use 1 or more, or -1 for every core")
    return value


images = click.argument("images", nargs=-1, required=True, type=PATH)
dpi = click.option(
    "--dpi",
    type=click.FloatRange(1, 100_000),
    help="The resolution, where files state none or a wrong one.",
)
jobs = click.option("-j", "--jobs", default=-1, callback=_not_zero, help="Cores to use; -1 is all.")
label = click.option("--label", "--label-column", "label", help="The manifest's column of labels.")
top = click.option("--top", default=5, type=click.IntRange(1), help="How many candidates to give.")
region = click.option(
    "--region",
    help="Judge only x0,y0,x1,y1, a polygon 'x,y x,y ...', a mask image, or zones as layout.xml#MainZone.",
)
keep_print = click.option("--keep-print", is_flag=True, help="Judge printed text and stamps too.")
model = click.option(
    "--model",
    type=PATH,
    help="A model from `font train` or `font add`, in place of the shipped one.",
)
skip_existing = click.option(
    "--skip-existing", is_flag=True, help="Pass over inputs whose output exists."
)


def formats(command: Command) -> Command:
    click.option("--csv", "style", flag_value="csv", help="Print CSV.")(command)
    return click.option("--json", "style", flag_value="json", help="Print JSON Lines.")(command)


def archive(command: Command) -> Command:
    """What the two identify commands can write."""
    skip_existing(command)
    click.option(
        "--overlay", type=OUTPUT, help="Draw the result on the page; later pages get -2, -3, ..."
    )(command)
    click.option("--report", type=OUTPUT, help="Write one self-contained HTML page.")(command)
    click.option(
        "--output-dir", type=PATH, help="Write each input file's records to a file in this folder."
    )(command)
    return formats(command)
