"""``fwpy font``"""

from pathlib import Path
from typing import Any, Literal

import click

from fwpy.cli import options
from fwpy.cli.font_teaching import add, cluster, model_output
from fwpy.cli.printing import Columns, Printer, note
from fwpy.errors import InputError


@click.group(cls=options.Group)
def font() -> None:
    """Which font is this printed in?"""


font.add_command(add)
font.add_command(cluster)


@font.command()
@options.images
@options.model
@click.option("--among", help="Consider only these fonts, separated by commas.")
@options.region
@options.batch
@options.archive
def identify(
    images: tuple[Path, ...],
    model: Path | None,
    among: str | None,
    region: str | None,
    dpi: float | None,
    jobs: int,
    **chosen: Any,
) -> None:
    """Name each line's font in images, PDFs or folders of them."""
    from fwpy.cli.font_pages import LINE_COLUMNS, Analyze, load_model
    from fwpy.cli.outputs import Outputs, shared_folder
    from fwpy.cli.running import pages_of

    outputs = Outputs(**chosen, columns=LINE_COLUMNS, title="Fonts", inputs=[model])
    names = among.replace("،", ",").split(",") if among else None
    fonts = load_model(model, names)
    pages = pages_of(images, dpi, region)
    work = Analyze(fonts, names, bool(outputs.report), bool(outputs.overlay), shared_folder(pages))
    outputs.run(work, pages, jobs)


@font.command()
@click.argument("dataset", type=options.PATH)
@model_output
@options.unlabeled("A folder or manifest of images without labels.")
@click.option("--method", default="auto", help="auto, wavelet, wavelet:NAME or sobel-roberts.")
@click.option(
    "--final",
    "final_estimator",
    type=click.Choice(["svm", "rbf"]),
    help="The last classifier of the paper's methods; by default, svm.",
)
@options.label
@options.batch
def train(
    dataset: Path,
    output: Path,
    unlabeled: tuple[Path, ...],
    method: str,
    final_estimator: Literal["svm", "rbf"] | None,
    label: str | None,
    dpi: float | None,
    jobs: int,
    style: str | None,
) -> None:
    """Learn fonts from scans alone: a folder with one subfolder a font, or a manifest."""
    from fwpy.cli.running import enroll_all, labelled_pages, unlabelled_pages
    from fwpy.fonts.model import FontModel
    from fwpy.read.dataset import files_of
    from fwpy.write.overwriting import check_output

    if method == "auto":
        options.refuse_unused("does not apply to the method auto", final=final_estimator)
    samples = labelled_pages([dataset], label, None, dpi) + unlabelled_pages(unlabeled, dpi)
    check_output(output, [dataset, *unlabeled, *files_of(samples)], "model")
    fonts = FontModel(method, final_estimator=final_estimator or "svm")
    fonts.gallery.check_target(output)
    count = enroll_all(fonts, samples, jobs, as_named=True)
    labelled = sum(sample.label is not None for sample in fonts.list())
    if not labelled:
        raise InputError(f"{dataset}: no image with a label could be used")
    fonts.save(output)
    counts = {"fonts": len(fonts.classes_), "labelled": labelled, "unlabelled": count - labelled}
    columns = Columns({"fonts": 5, "labelled": 8, "unlabelled": 10, "model": 0})
    Printer(style, columns).write({"model": str(output), **counts})


@font.command()
@click.argument("layout", type=options.PATH)
@click.option("--image", required=True, type=options.PATH, help="Its image or PDF, or a folder.")
@click.option("-o", "--output", type=options.PATH, help="The file or the folder to write.")
@click.option("--in-place", is_flag=True, help="Rewrite the layout files themselves.")
@options.skip_existing
@options.model
@options.batch
def annotate(
    layout: Path,
    image: Path,
    output: Path | None,
    in_place: bool,
    skip_existing: bool,
    model: Path | None,
    dpi: float | None,
    jobs: int,
    style: str | None,
) -> None:
    """Write fonts into hOCR, ALTO or PAGE: one file, or a folder paired by name with its images."""
    from fwpy.cli.font_pages import Annotate, load_model
    from fwpy.cli.running import each_result
    from fwpy.write.overwriting import check_output

    if in_place and skip_existing:
        raise click.UsageError("--skip-existing needs -o")
    if in_place == (output is not None):
        raise click.UsageError("give either -o or --in-place")
    if layout.is_dir() != image.is_dir():
        raise click.UsageError("the layout and --image must both be files or both be folders")
    check_output(output, [layout, image, model])
    work = Annotate(load_model(model), layout, output, dpi)
    if output and layout.is_file():
        work.check_target(layout)
    tasks = work.tasks(image, skip_existing)
    printer = Printer(style, Columns({"pages": 5, "lines": 5, "named": 5, "output": 0}, ("file",)))
    for _, record in each_result(work, tasks, jobs):
        printer.write(record)


@font.command()
@click.argument("model", type=options.PATH)
@click.argument("name", required=False)
@click.option("--sample", type=int, help="Remove only the sample with this id.")
def remove(model: Path, name: str | None, sample: int | None) -> None:
    """Erase a font that was taught, or one sample, from a model."""
    from fwpy.fonts.model import FontModel
    from fwpy.model import existing

    if name is None and sample is None:
        raise click.UsageError("give a font's name or --sample")
    fonts = FontModel.open(existing(model)).remove(name, sample=sample).train()
    note(f"{model}: {len(fonts.list())} samples are left")


@font.command()
@click.argument("model", type=options.PATH)
@click.argument("old")
@click.argument("new")
def rename(model: Path, old: str, new: str) -> None:
    """Rename a font that was taught. If the model knows the new name, the two are merged."""
    from fwpy.fonts.model import FontModel
    from fwpy.model import existing

    fonts = FontModel.open(existing(model)).rename(old, new).train()
    note(f"{model}: {fonts.names().find(new)} has {len(fonts.list(new))} samples")


@font.command("list")
@options.model
@click.option("--samples", is_flag=True, help="List the samples that it was taught from instead.")
@options.formats
def list_fonts(model: Path | None, samples: bool, style: str | None) -> None:
    """The fonts that a model knows, and their other names."""
    from fwpy.cli.font_pages import load_model
    from fwpy.cli.running import print_samples

    if samples:
        print_samples(load_model(model).list(), style)
        return
    printer = Printer(style, Columns({"family": 24, "also_known_as": 0}))
    for family, names in load_model(model).aliases_.items():
        shown = names if style == "json" else ", ".join(names)
        printer.write({"family": family, "also_known_as": shown})
