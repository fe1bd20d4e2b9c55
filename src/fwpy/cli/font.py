"""``fwpy font``"""

from pathlib import Path
from typing import Any

import click

from fwpy.cli import options
from fwpy.cli.printing import Columns, Printer, fail, note
from fwpy.errors import InputError
from fwpy.io.output import refuse_overwrite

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
@options.dpi
@options.jobs
@options.archive
def identify(
    images: tuple[Path, ...],
    model: Path | None,
    among: str | None,
    region: str | None,
    dpi: float | None,
    jobs: int,
    **outputs: Any,
) -> None:
    """Name each line's font in images, PDFs or folders of them."""
    from fwpy.cli.font_pages import LINE_COLUMNS, Analyze, load_model
    from fwpy.cli.running import Outputs, pages_of

    fonts, to = load_model(model), Outputs(**outputs)
    names = among.replace("،", ",").split(",") if among else None
    fonts._fitted()[1].allowed(names)
    to.run(
        Analyze(fonts, names, bool(to.report), bool(to.overlay)),
        pages_of(images, dpi, region),
        jobs,
        LINE_COLUMNS,
        model,
    )


@font.command()
@click.argument("dataset", type=options.PATH)
@model_output
@click.option(
    "--unlabeled",
    "--unlabelled",
    "unlabeled",
    multiple=True,
    type=options.PATH,
    help="A folder or manifest of images without labels.",
)
@click.option("--method", default="auto", help="auto, wavelet, wavelet:NAME or sobel-roberts.")
@click.option(
    "--final",
    type=click.Choice(["svm", "rbf"]),
    default="svm",
    help="The last classifier of the paper's methods.",
)
@options.label
@options.dpi
@options.jobs
@options.formats
def train(
    dataset: Path,
    output: Path,
    unlabeled: tuple[Path, ...],
    method: str,
    final: Any,
    label: str | None,
    dpi: float | None,
    jobs: int,
    style: str | None,
) -> None:
    """Learn fonts from scans alone: a folder with one subfolder a font, or a manifest."""
    from dataclasses import replace

    from fwpy import FontRecognizer, read_dataset
    from fwpy.cli.running import enroll_all

    samples = read_dataset(dataset, label, dpi)
    samples += [
        replace(s, label=None)
        for path in unlabeled
        for s in read_dataset(path, dpi=dpi, labelled=False)
    ]
    refuse_overwrite(output, [dataset, *unlabeled, *(sample.path for sample in samples)])
    fonts = FontRecognizer(method, final_estimator=final)
    fonts._samples().check_target(output)
    enroll_all(fonts, samples, jobs)
    if not len(fonts.classes_):
        raise InputError(f"{dataset}: no image with a label could be used")
    fonts.save(output)
    blank = sum(sample.label is None for sample in fonts.list())
    record = {
        "model": str(output),
        "fonts": len(fonts.classes_),
        "labelled": len(fonts.list()) - blank,
        "unlabelled": blank,
    }
    Printer(style, Columns({"fonts": 5, "labelled": 8, "unlabelled": 10, "model": 0})).write(record)


@font.command()
@click.argument("sources", nargs=-1, required=True, type=options.PATH)
@model_output
@options.model
@click.option("--name", help="The typeface of the images given singly.")
@options.label
@options.dpi
@options.jobs
@options.formats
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
    from dataclasses import asdict, replace

    from fwpy import FontRecognizer, read_dataset
    from fwpy.cli.running import enroll_all
    from fwpy.io.samples import is_font_source

    if output.exists() and not model:
        raise InputError(
            f"{output}: exists; give it as --model too to add to it, or choose another name"
        )
    files = [path for path in sources if is_font_source(path)]
    samples = [
        s
        for path in sources
        if path not in files
        for s in read_dataset(path, label, dpi, labelled=not name)
    ]
    samples = [replace(sample, label=name or sample.label) for sample in samples]
    refuse_overwrite(output, [*sources, *(sample.path for sample in samples)])
    fonts = (FontRecognizer.load(model) if model else FontRecognizer.pretrained()).set_params(
        n_jobs=jobs
    )
    fonts._samples().check_target(output)
    printer, before = (
        Printer(style, Columns({"family": 28, "label": 28, "duplicate_of": 0})),
        len(fonts.list()),
    )
    if files:
        from fwpy.fonts.adding import usable_files

        for added in fonts.add_fonts(usable_files(files, fail)).added_fonts_:
            printer.write(asdict(added))
    enroll_all(fonts, samples, jobs)
    for taught in dict.fromkeys(s.label for s in samples if s.label in fonts.classes_.tolist()):
        printer.write({"family": taught, "label": taught, "duplicate_of": None})
    if len(fonts.list()) == before and not model:
        fail(f"nothing could be added, so {output} was not written")
        return
    fonts.save(output)
    note(f"{output}: {len(fonts.classes_)} fonts")


@font.command()
@click.argument("layout", type=options.PATH)
@click.option(
    "--image",
    required=True,
    type=options.PATH,
    help="The layout's image or PDF, or a folder of them.",
)
@click.option(
    "-o", "--output", type=options.PATH, help="The file, or for a folder the folder, to write."
)
@click.option("--in-place", is_flag=True, help="Rewrite the layout files themselves.")
@options.skip_existing
@options.model
@options.dpi
@options.jobs
@options.formats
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
    from fwpy.io.samples import Sample
    from fwpy.ocr import pair_files

    if in_place == (output is not None):
        raise click.UsageError("give either -o or --in-place")
    if layout.is_dir() != image.is_dir():
        raise click.UsageError("the layout and --image must both be files or both be folders")
    target, tasks = output or layout, []
    refuse_overwrite(output, [layout, model])
    pairs = pair_files(layout, image) if layout.is_dir() else [(layout, [image])]
    pairs = [
        pair for pair in pairs if in_place or not pair[0].resolve().is_relative_to(target.resolve())
    ]
    if not pairs:
        raise InputError(f"{layout}: the folder holds no layout files")
    for source, found in pairs:
        written = target / source.relative_to(layout)
        if len(found) != 1:
            fail(f"{source}: {image} has {'several images' if found else 'no image'} of that name")
        elif not (skip_existing and output and written.exists()):
            tasks.append(
                Sample(found[0], dpi=dpi, columns={"layout": str(source), "output": str(written)})
            )
    printer = Printer(style, Columns({"pages": 5, "lines": 5, "named": 5, "output": 0}, ("file",)))
    for _, record in each_result(Annotate(load_model(model), in_place), tasks, jobs):
        printer.write(record)


@font.command()
@options.images
@click.option(
    "-o",
    "--output",
    type=options.OUTPUT,
    help="Write a manifest, to name the groups in and give to `font add`.",
)
@options.dpi
@options.jobs
@options.formats
def cluster(
    images: tuple[Path, ...], output: Path | None, dpi: float | None, jobs: int, style: str | None
) -> None:
    """Group the lines of a book by typeface."""
    from fwpy.cli.font_pages import EmbedLines, load_model
    from fwpy.cli.running import each_result, pages_of, write_groups
    from fwpy.fonts.clustering import cluster_lines
    from fwpy.fonts.context import LEAST_AMOUNT
    from fwpy.fonts.space import Embedded

    pages = pages_of(images, dpi)
    refuse_overwrite(output, [page.path for page in pages])
    found = [result for _, result in each_result(EmbedLines(load_model(None)), pages, jobs)]
    if found:
        lines, samples = (
            Embedded.joined([lines for _, lines in found]),
            [s for own, _ in found for s in own],
        )
        enough = lines.amount >= LEAST_AMOUNT
        names = [f"typeface-{group + 1}" for group in cluster_lines(lines[enough])]
        write_groups(
            output, style, [s for s, kept in zip(samples, enough, strict=True) if kept], names
        )


@font.command("list")
@options.model
@options.formats
def list_fonts(model: Path | None, style: str | None) -> None:
    """The fonts that a model knows, and their other names."""
    from fwpy.cli.font_pages import load_model

    printer = Printer(style, Columns({"family": 24, "also_known_as": 0}))
    for family, names in load_model(model).aliases_.items():
        printer.write(
            {"family": family, "also_known_as": names if style == "json" else ", ".join(names)}
        )
