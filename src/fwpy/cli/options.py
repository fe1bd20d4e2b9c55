"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path, readable=False)
OUTPUT = click.Path(path_type=Path, dir_okay=False, readable=False)


class Command(click.Command):
    """It refuses what click would drop without a word: all but the last of rival options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        values, _, given = self.make_parser(ctx).parse_args(list(args))
        firsts: dict[str | None, click.Parameter] = {}
        for option in () if ctx.resilient_parsing else given:
            if not isinstance(option, click.Option):
                continue
            first = firsts.get(option.name)
            spelling = option.opts[-1]
            if first is not None and first is not option:
                raise click.UsageError(f"give either {first.opts[-1]} or {spelling}", ctx)
            if first is option and not (option.multiple or option.is_flag):
                raise click.UsageError(f"{spelling} can be given only once", ctx)
            value = values.get(str(option.name))
            if "" in (value if isinstance(value, list) else [value]):
                raise click.UsageError(f"{spelling} needs a value, and was given an empty one", ctx)
            firsts[option.name] = option
        return super().parse_args(ctx, args)


class Group(click.Group):
    command_class = Command


def refuse_unused(reason: str, **given: object) -> None:
    """Refuse any of these options that has a value, since it would have no effect."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise click.UsageError(f"--{name.replace('_', '-')} {reason}")


def together(*options: Decorator) -> Decorator:
    """One decorator for several, in the order in which they are to be listed."""
    return lambda command: reduce(lambda inner, option: option(inner), options[::-1], command)


def unlabeled(help: str) -> Decorator:
    names = "--unlabeled", "--unlabelled", "unlabeled"
    return click.option(*names, multiple=True, type=PATH, help=help)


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
    help="Judge only x0,y0,x1,y1, a polygon 'x,y x,y ...', a mask image, or zones as "
    "layout.xml#MainZone.",
)
keep_print = click.option("--keep-print", is_flag=True, help="Judge printed text and stamps too.")
distance = click.option(
    "--distance", type=click.Choice(["chi2", "weighted-euclidean"]), help="For the paper's methods."
)
model = click.option(
    "--model",
    type=PATH,
    help="A model from `font train` or `font add`, in place of the shipped one.",
)
skip_existing = click.option(
    "--skip-existing", is_flag=True, help="Pass over inputs whose output exists."
)
formats = together(
    click.option("--json", "style", flag_value="json", help="Print JSON Lines."),
    click.option("--csv", "style", flag_value="csv", help="Print CSV."),
)
batch = together(dpi, jobs, formats)
archive = together(
    click.option("--output-dir", type=PATH, help="Write each input's records to a file here."),
    click.option("--report", type=OUTPUT, help="Write one self-contained HTML page."),
    click.option("--overlay", type=OUTPUT, help="Draw on the page; later ones get -2, -3, ..."),
    skip_existing,
)
