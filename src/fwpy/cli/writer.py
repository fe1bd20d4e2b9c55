"""``fwpy writer``"""

from pathlib import Path
from typing import Any

import click

from fwpy.cli import options
from fwpy.cli.printing import Columns, Printer, note
from fwpy.errors import InputError

gallery = click.argument("gallery", type=options.PATH)
reference = click.option(
    "--reference",
    type=options.PATH,
    help="A dataset of your own writers to calibrate on, or a calibrated gallery.",
)
handwriting = options.together(options.region, options.keep_print, options.batch)


@click.group(cls=options.Group)
def writer() -> None:
    """Who wrote this by hand?"""


@writer.command()
@gallery
@click.argument("datasets", nargs=-1, required=True, type=options.PATH)
@click.option("--name", help="The writer of all the images given, in place of a dataset's labels.")
@options.unlabeled("Pages of unknown writers, which improve the metric.")
@click.option("--method", help="For a new gallery: auto, gabor-moments, or another of the paper's.")
@options.label
@handwriting
def enroll(
    gallery: Path,
    datasets: tuple[Path, ...],
    name: str | None,
    unlabeled: tuple[Path, ...],
    label: str | None,
    region: str | None,
    dpi: float | None,
    jobs: int,
    style: str | None,
    **parameters: Any,
) -> None:
    """Add pages to a gallery: folders with one subfolder a writer, or manifests."""
    from fwpy.cli.running import enroll_all, labelled_pages, unlabelled_pages, within
    from fwpy.cli.writer_pages import open_gallery

    writers = open_gallery(gallery, create=True, **parameters)
    samples = labelled_pages(datasets, label, name, dpi) + unlabelled_pages(unlabeled, dpi)
    if region:
        samples = within(samples, region)
    added = enroll_all(writers, samples, jobs)
    counts = {"added": added, "samples": len(writers.list()), "writers": len(writers.classes_)}
    columns = Columns({"added": 5, "samples": 7, "writers": 7, "gallery": 0})
    Printer(style, columns).write({"gallery": str(gallery), **counts})


@writer.command()
@gallery
@options.images
@options.top
@click.option("--method", help="Check that the gallery was made with this method.")
@options.distance
@reference
@handwriting
@options.archive
def identify(
    gallery: Path,
    images: tuple[Path, ...],
    top: int,
    method: str | None,
    distance: str | None,
    reference: Path | None,
    region: str | None,
    keep_print: bool,
    dpi: float | None,
    jobs: int,
    **chosen: Any,
) -> None:
    """Name the writer of each page, or abstain."""
    from fwpy.cli.outputs import Outputs, shared_folder
    from fwpy.cli.running import pages_of
    from fwpy.cli.writer_pages import (
        CANDIDATE_COLUMNS,
        Identify,
        open_gallery,
        reference_files,
        with_reference,
    )

    inputs = [gallery, *reference_files(reference)]
    outputs = Outputs(
        **chosen, columns=CANDIDATE_COLUMNS, title="Writers", inputs=inputs, private=True
    )
    writers = open_gallery(gallery, method=method, distance=distance, keep_print=keep_print)
    _check_applicable(writers.steps.name, distance, reference)
    writers = with_reference(writers, reference, jobs)
    writers.fitted()  # once, before the workers start
    pages = pages_of(images, dpi, region)
    work = Identify(writers, top, bool(outputs.report), bool(outputs.overlay), shared_folder(pages))
    outputs.run(work, pages, jobs)


def _check_applicable(method: str, distance: str | None, reference: Path | None = None) -> None:
    reason = f"does not apply to the gallery's method, {method}"
    if method == "auto":
        options.refuse_unused(reason, distance=distance)
    else:
        options.refuse_unused(reason, reference=reference)


@writer.command()
@click.argument("questioned", type=options.PATH)
@click.argument("known", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--known-region",
    multiple=True,
    help="As --region, for the known samples: once for all, or once for each, with - for none.",
)
@click.option("--report", type=options.OUTPUT, help="Write the evidence as one HTML page.")
@reference
@handwriting
def verify(
    questioned: Path,
    known: tuple[Path, ...],
    known_region: tuple[str, ...],
    report: Path | None,
    region: str | None,
    dpi: float | None,
    style: str | None,
    **calibration: Any,
) -> None:
    """Weigh one writer against two. A log10_lr of 2 is 100 times likelier from one; -2, from two.

    --region applies to the questioned sample.
    """
    from fwpy.cli.outputs import Outputs, shared_folder
    from fwpy.cli.running import pages_of
    from fwpy.cli.writer_pages import (
        RATIO_COLUMNS,
        Verify,
        calibrated,
        known_pages,
        reference_files,
    )
    from fwpy.read.dataset import files_of

    pages, samples = pages_of([questioned], dpi, region), known_pages(known, known_region, dpi)
    outputs = Outputs(
        style,
        output_dir=None,
        skip_existing=False,
        report=report,
        overlay=None,
        columns=RATIO_COLUMNS,
        title="Comparison of handwriting",
        inputs=[*files_of(samples), *reference_files(calibration["reference"])],
        private=True,
    )
    outputs.check(pages)
    folder = shared_folder([*pages, *samples])
    # The model spreads each comparison over the cores.
    outputs.run(Verify(calibrated(**calibration), samples, bool(report), folder), pages, 1)


@writer.command()
@gallery
@click.argument("dataset", type=options.PATH)
@options.label
@options.jobs
def calibrate(gallery: Path, dataset: Path, label: str | None, jobs: int) -> None:
    """Refit a gallery's probabilities on a dataset of your own writers, without enrolling them."""
    from fwpy import read_dataset
    from fwpy.cli.writer_pages import open_gallery

    new = not gallery.exists()
    writers = open_gallery(gallery, create=True, n_jobs=jobs).calibrate(
        read_dataset(dataset, label)
    )
    done = "created, with no samples, and calibrated" if new else "calibrated"
    scope = (
        "" if writers.method == "auto" else f", for --reference only: {writers.method} uses none"
    )
    note(f"{gallery}: {done}{scope}")


@writer.command("list")
@gallery
@click.argument("name", required=False)
@options.formats
def list_samples(gallery: Path, name: str | None, style: str | None) -> None:
    """The enrolled samples: all, or one writer's."""
    from fwpy.cli.running import print_samples
    from fwpy.cli.writer_pages import open_gallery

    print_samples(open_gallery(gallery).list(name), style)


@writer.command()
@gallery
@click.argument("name", required=False)
@click.option("--sample", type=int, help="Remove only the sample with this id.")
def remove(gallery: Path, name: str | None, sample: int | None) -> None:
    """Erase a writer, or one sample, from the file."""
    from fwpy.cli.writer_pages import open_gallery

    if name is None and sample is None:
        raise click.UsageError("give a writer's name or --sample")
    writers = open_gallery(gallery)
    writers.remove(name, sample=sample).train()
    note(f"{gallery}: {len(writers.list())} samples are left")


@writer.command()
@gallery
@click.argument("old")
@click.argument("new")
def rename(gallery: Path, old: str, new: str) -> None:
    """Rename a writer. If the new name is enrolled, the two are merged."""
    from fwpy.cli.writer_pages import open_gallery

    writers = open_gallery(gallery)
    writers.rename(old, new).train()
    note(f"{gallery}: {new} has {len(writers.list(new))} samples")


@writer.command()
@gallery
@options.images
@options.top
@options.distance
@handwriting
def search(
    gallery: Path,
    images: tuple[Path, ...],
    top: int,
    distance: str | None,
    region: str | None,
    keep_print: bool,
    dpi: float | None,
    jobs: int,
    style: str | None,
) -> None:
    """The enrolled pages most like each page."""
    from fwpy.cli.running import each_result, pages_of
    from fwpy.cli.writer_pages import MATCH_COLUMNS, Search, open_gallery

    writers = open_gallery(gallery, distance=distance, keep_print=keep_print)
    _check_applicable(writers.steps.name, distance)
    writers.fitted(labelled=False)  # once, before the workers start
    printer = Printer(style, MATCH_COLUMNS)
    for _, record in each_result(Search(writers, top), pages_of(images, dpi, region), jobs):
        printer.write(record)


@writer.command()
@options.images
@click.option(
    "-o", "--output", type=options.OUTPUT, help="A manifest to write, for `writer enroll`."
)
@reference
@options.keep_print
@options.batch
def cluster(
    images: tuple[Path, ...],
    output: Path | None,
    reference: Path | None,
    keep_print: bool,
    dpi: float | None,
    jobs: int,
    style: str | None,
) -> None:
    """Group pages by hand, without being told how many hands there are."""
    from fwpy.cli.groups import Groups
    from fwpy.cli.running import each_result, pages_of
    from fwpy.cli.writer_pages import calibrated, reference_files
    from fwpy.read.dataset import files_of
    from fwpy.writers.clustering import check_page_count, cluster_hands

    pages = pages_of(images, dpi)
    check_page_count(len(pages))
    groups = Groups(output, style, "hand", private=True)
    groups.check([*files_of(pages), *reference_files(reference)])
    writers = calibrated(reference, jobs, keep_print)
    found = dict(each_result(writers.steps.describe, pages, jobs))
    if not found:
        raise InputError("no page could be used")
    hands = cluster_hands(list(found.values()), writers.calibration_)
    groups.write(list(found), hands.tolist())


@writer.command()
@options.images
@click.option("--gallery", type=options.PATH, help="Name the hands that match its writers.")
@click.option(
    "-o", "--output", type=options.OUTPUT, help="A manifest of regions, for `writer enroll`."
)
@click.option("--report", type=options.OUTPUT, help="Write one self-contained HTML page.")
@click.option(
    "--overlay", type=options.OUTPUT, help="Colour the page by hand; later ones get -2, -3, ..."
)
@reference
@handwriting
def hands(
    images: tuple[Path, ...],
    gallery: Path | None,
    output: Path | None,
    reference: Path | None,
    region: str | None,
    keep_print: bool,
    dpi: float | None,
    jobs: int,
    **chosen: Any,
) -> None:
    """Give each line of a page, or of a whole document, its hand."""
    from fwpy.cli.outputs import Outputs
    from fwpy.cli.running import pages_of
    from fwpy.cli.writer_hands import LINE_COLUMNS, HandManifest, show_hands
    from fwpy.cli.writer_pages import calibrated, open_gallery, reference_files, with_reference

    inputs = [gallery, *reference_files(reference)]
    outputs = Outputs(
        **chosen,
        output_dir=None,
        skip_existing=False,
        columns=LINE_COLUMNS,
        title="Hands",
        inputs=inputs,
        private=True,
    )
    if gallery is None:
        writers = calibrated(reference, jobs, keep_print)
    else:
        writers = with_reference(open_gallery(gallery, keep_print=keep_print), reference, jobs)
    manifest = HandManifest(output, None, "hand", private=True)
    show_hands(writers, pages_of(images, dpi, region), jobs, outputs, manifest)
