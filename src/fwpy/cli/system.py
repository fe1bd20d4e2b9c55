"""``fwpy info``, ``fwpy bench`` and ``fwpy stages``"""

import platform
from importlib.util import find_spec
from pathlib import Path

import click

from fwpy import __version__
from fwpy.cli import options
from fwpy.cli.printing import Columns, Printer, Record

_EXTRAS = {
    "pdf": "pypdfium2",
    "synth": "uharfbuzz",
    "ocr": "lxml",
    "xlsx": "openpyxl",
    "plot": "matplotlib",
    "heic": "pillow_heif",
    "ocrd": "ocrd",
}


@click.command(cls=options.Command)
@click.argument("file", required=False, type=options.PATH)
@options.formats
def info(file: Path | None, style: str | None) -> None:
    """This installation, or a gallery or model file."""
    columns = Columns({"name": 12, "value": 0}, rows=_named_values)
    Printer(style, columns).write(_file_record(file) if file else _installation_record())


def _named_values(record: Record) -> list[Record]:
    return [{"name": name, "value": value} for name, value in record.items()]


def _installation_record() -> Record:
    import fwcore
    from fwpy.weights import load_weights

    return {
        "version": __version__,
        "python": platform.python_version(),
        "simd_target": fwcore.simd_target(),
        "font_model": f"fonts-{load_weights('fonts')['version']}",
        "writer_prior": f"hands-{load_weights('hands')['version']}",
        "extras": [extra for extra, module in _EXTRAS.items() if find_spec(module)],
    }


def _file_record(file: Path) -> Record:
    from fwpy.store.database import transaction

    with transaction(file) as database:
        if (header := database.header()) is None:
            raise database.damaged("it is empty")
    shown = {key: header.get(key) for key in ("kind", "revision", "count", "digest", "settings")}
    return {"file": str(file), "format": database.version, **shown}


@click.command(cls=options.Command)
@click.argument("images", nargs=-1, type=options.PATH)
@click.option("-j", "--jobs", default=1, type=click.IntRange(1), help="Threads for the kernels.")
@options.formats
def bench(images: tuple[Path, ...], jobs: int, style: str | None) -> None:
    """This machine's throughput, on your own images if you name some."""
    from fwpy.cli.running import pages_of
    from fwpy.cli.throughput import measure

    printer = Printer(style, Columns({"work": 44, "per_second": 12, "unit": 0}))
    for record in measure(pages_of(images, None) if images else None, jobs):
        printer.write(record)


@click.command(cls=options.Command)
@click.argument("image", type=options.PATH)
@click.option("-o", "--output", required=True, type=options.OUTPUT, help="The picture to write.")
@click.option("--page", default=1, type=click.IntRange(1), help="The page, from 1.")
@options.region
def stages(image: Path, output: Path, page: int, region: str | None) -> None:
    """Draw each stage of a page's preparation, to see why it failed."""
    from fwpy import Sample, plot
    from fwpy.read.dataset import files_of
    from fwpy.write.overwriting import check_output

    sample = Sample(image, page=page - 1, region=region)
    check_output(output, files_of([sample]), "picture")
    plot.canvas.save_figure(plot.stages(sample), output, private=True)  # it may show handwriting
