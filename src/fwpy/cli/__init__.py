"""The command line. Commands import what they need when they run, so that ``--help`` is instant."""

import gc
import io
import logging
import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import Any

import click

from fwpy import __version__
from fwpy.cli.collection import distances, export
from fwpy.cli.evaluate import evaluate_fonts, evaluate_writers
from fwpy.cli.font import font
from fwpy.cli.printing import Notes
from fwpy.cli.system import bench, info, stages
from fwpy.cli.writer import writer
from fwpy.errors import FileError, FwpyError, InputError
from fwpy.write.files import unwind


class _Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        log, notes = logging.getLogger("fwpy"), Notes(ctx)
        log.addHandler(notes)
        try:
            super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(130)
        except FwpyError as error:
            click.echo(f"fwpy: {error}", err=True)
            ctx.exit(2 if isinstance(error, InputError) and not isinstance(error, FileError) else 1)
        except MemoryError:
            click.echo("fwpy: there is not enough memory", err=True)
            ctx.exit(1)
        finally:
            log.removeHandler(notes)
        ctx.exit(1 if ctx.meta.get("failures") else 0)


@click.group(
    cls=_Program, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(__version__, prog_name="fwpy")
def program() -> None:
    """Which font is this printed in, and who wrote this by hand?

    Exits with 0, with 1 when some inputs failed, with 2 on a wrong call, with 130 on Ctrl-C, and
    with 143 on SIGTERM.
    """


font.add_command(evaluate_fonts)
for _subcommand in (evaluate_writers, distances, export):
    writer.add_command(_subcommand)
for _command in (font, writer, stages, info, bench):
    program.add_command(_command)


def main() -> None:
    # The process is ours here. --jobs alone decides how many cores work, and output is UTF-8.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    # When an error stops the work, joblib's advice on the tasks that it cancels is only noise.
    warnings.filterwarnings("ignore", r"\d+ tasks", UserWarning, "joblib")
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup's choice stands
            signal.signal(number, unwind)
    try:
        program(prog_name="fwpy")
    except OSError as error:  # as when the help is printed to a full disk
        sys.exit(f"fwpy: {error}")
    finally:
        _drop_unwritable_output()
        gc.freeze()  # or Python would search every module for garbage as it exits


def _drop_unwritable_output() -> None:
    """Python would try again as it exits, and report a second time what has been reported."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                stream.close()
