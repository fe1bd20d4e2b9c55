"""``fwpy font``"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from fwpy.cli import options
from fwpy.cli.printing import Columns, Printer, fail, note
from fwpy.errors import InputError

model_output = click.option(
    "-o", "--output", required=True, type=options.OUTPUT, help="The model file to write."
)


@click.group()
def font() -> None:
    """Which font is this printed in?"""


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
    from fwpy.cli.outputs import Outputs
    from fwpy.cli.running import pages_of

    outputs = Outputs(**chosen, columns=LINE_COLUMNS, title="Fonts")
    names = among.replace("،", ",").split(",") if among else None
    work = Analyze(load_model(model, names), names, bool(outputs.report), bool(outputs.overlay))
    outputs.run(work, pages_of(images, dpi, region), jobs)


@font.command()
@click.argument("dataset", type=options.PATH)
@model_output
@options.unlabeled("A folder or manifest of images without labels.")
@click.option("--method", default="auto", help="auto, wavelet, wavelet:NAME or sobel-roberts.")
@click.option(
    "--final",
    "final_estimator",
    type=click.Choice(["svm", "rbf"]),
    default="svm",
    help="The last classifier of the paper's methods.",
)
@options.label
@options.batch
def train(
    dataset: Path,
    output: Path,
    unlabeled: tuple[Path, ...],
    label: str | None,
    dpi: float | None,
    jobs: int,
    style: str | None,
    **parameters: Any,
) -> None:
    """Learn fonts from scans alone: a folder with one subfolder a font, or a manifest."""
    from fwpy.cli.running import enroll_all, labelled_pages, unlabelled_pages
    from fwpy.fonts.model import FontModel
    from fwpy.io.overwriting import check_output

    samples = labelled_pages([dataset], label, None, dpi) + unlabelled_pages(unlabeled, dpi)
    check_output(output, [dataset, *unlabeled, *(sample.path for sample in samples)], "model")
    fonts = FontModel(**parameters)
    fonts.gallery.collection.check_target(output)
    count = enroll_all(fonts.gallery, samples, jobs)
    labelled = sum(sample.label is not None for sample in fonts.list())
    if not labelled:
        raise InputError(f"{dataset}: no image with a label could be used")
    fonts.save(output)
    counts = {"fonts": len(fonts.classes_), "labelled": labelled, "unlabelled": count - labelled}
    columns = Columns({"fonts": 5, "labelled": 8, "unlabelled": 10, "model": 0})
    Printer(style, columns).write({"model": str(output), **counts})


@font.command()
@click.argument("sources", nargs=-1, required=True, type=options.PATH)
@model_output
@options.model
@click.option("--name", help="The typeface of the images given singly.")
@options.label
@options.batch
def add(
    sources: tuple[Path, ...],
    output: Path,
    model: Path | None,
    name: str | None,
    label: str | None,
    dpi: float | None,
    jobs: int,
    style: str | None,
) -> None:
    """Extend a model with font files, folders of them, or datasets of scanned lines."""
    from fwpy.cli.running import enroll_all, labelled_pages
    from fwpy.fonts.model import FontModel
    from fwpy.io.overwriting import check_output
    from fwpy.io.samples import is_font_source

    if output.exists() and not (model and model.exists() and model.samefile(output)):
        raise InputError(f"{output}: exists; give it as --model too to add to it, or another name")
    files = [path for path in sources if is_font_source(path)]
    if name is not None and len(files) == len(sources):
        raise click.UsageError("--name is for images; a font file goes by its own family name")
    samples = labelled_pages([path for path in sources if path not in files], label, name, dpi)
    check_output(output, [*sources, *(sample.path for sample in samples)], "model")
    fonts = FontModel.load(model) if model else FontModel.pretrained()
    fonts.n_jobs = jobs
    fonts.gallery.collection.check_target(output)
    printer = Printer(style, Columns({"family": 28, "label": 28, "duplicate_of": 0}))
    if files:
        from fwpy.fonts.files import read_families

        usable = {
            face.path: None for faces in read_families(files, fail).values() for face in faces
        }
        for added in fonts.add_fonts(usable).added_fonts_:
            printer.write(asdict(added))
    enroll_all(fonts.gallery, samples, jobs)
    known = {sample.label for sample in fonts.list()} - {None}
    for taught in dict.fromkeys(sample.label for sample in samples if sample.label in known):
        printer.write({"family": taught, "label": taught, "duplicate_of": None})
    if not (model or fonts.list()):
        fail(f"nothing could be added, so {output} was not written")
        return
    fonts.save(output)
    note(f"{output}: {len(fonts.classes_)} fonts")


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
    from fwpy.io.overwriting import check_output

    if in_place and skip_existing:
        raise click.UsageError("--skip-existing needs -o")
    if in_place == (output is not None):
        raise click.UsageError("give either -o or --in-place")
    if layout.is_dir() != image.is_dir():
        raise click.UsageError("the layout and --image must both be files or both be folders")
    check_output(output, [layout, image, model])
    work = Annotate(load_model(model), layout, output, dpi)
    tasks = work.tasks(image, skip_existing)
    printer = Printer(style, Columns({"pages": 5, "lines": 5, "named": 5, "output": 0}, ("file",)))
    for _, record in each_result(work, tasks, jobs):
        printer.write(record)


@font.command()
@options.images
@click.option("-o", "--output", type=options.OUTPUT, help="A manifest to write, for `font add`.")
@options.batch
def cluster(
    images: tuple[Path, ...], output: Path | None, dpi: float | None, jobs: int, style: str | None
) -> None:
    """Group the lines of a book by typeface."""
    from fwpy.cli.font_pages import embed_lines
    from fwpy.cli.outputs import check_manifest, write_groups
    from fwpy.cli.running import each_result, pages_of
    from fwpy.fonts.clustering import Impressions, cluster_lines

    pages = pages_of(images, dpi)
    check_manifest(output)
    if found := [result for _, result in each_result(embed_lines, pages, jobs)]:
        groups = cluster_lines(Impressions.joined([lines for _, lines in found]))
        samples = [sample for own, _ in found for sample in own]
        write_groups(output, style, samples, [f"typeface-{group + 1}" for group in groups])


@font.command("list")
@options.model
@options.formats
def list_fonts(model: Path | None, style: str | None) -> None:
    """The fonts that a model knows, and their other names."""
    from fwpy.cli.font_pages import load_model

    printer = Printer(style, Columns({"family": 24, "also_known_as": 0}))
    for family, names in load_model(model).aliases_.items():
        shown = names if style == "json" else ", ".join(names)
        printer.write({"family": family, "also_known_as": shown})
