"""``fwpy writer``"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fwpy.cli import options
from fwpy.cli.printing import Columns, Printer, note
from fwpy.errors import InputError
from fwpy.io.output import refuse_overwrite

if TYPE_CHECKING:
    from fwpy.writers.identifier import WriterIdentifier

gallery = click.argument("gallery", type=options.PATH)
reference = click.option(
    "--reference",
    type=options.PATH,
    help="A dataset of your own writers to calibrate on, or a calibrated gallery.",
)


def _open(path: Path, **parameters: Any) -> "WriterIdentifier":
    from fwpy import WriterIdentifier

    return WriterIdentifier._existing(
        path, **{name: value for name, value in parameters.items() if value}
    )


def _calibrated(source: Path | None, jobs: int, keep_print: bool) -> "WriterIdentifier":
    from fwpy import WriterIdentifier, read_dataset
    from fwpy.store.database import is_database

    if source and is_database(source):
        return _open(source, keep_print=keep_print, n_jobs=jobs)
    writers = WriterIdentifier(keep_print=keep_print, n_jobs=jobs)
    return writers.calibrate(read_dataset(source)) if source else writers


def _named(writers: "WriterIdentifier", name: str) -> Any:
    """A gallery made in Python may have numbers as labels."""
    return next((label for label in writers.classes_.tolist()[::-1] if str(label) == name), name)


@click.group()
def writer() -> None:
    """Who wrote this by hand?"""


@writer.command()
@gallery
@click.argument("datasets", nargs=-1, required=True, type=options.PATH)
@click.option("--name", help="The writer of all the images given, in place of a dataset's labels.")
@click.option(
    "--unlabeled",
    "--unlabelled",
    "unlabeled",
    multiple=True,
    type=options.PATH,
    help="Pages of unknown writers, which improve the metric.",
)
@click.option(
    "--method",
    help="For a new gallery: auto (the default), gabor-moments, or another of the paper's.",
)
@options.label
@options.region
@options.keep_print
@options.dpi
@options.jobs
@options.formats
def enroll(
    gallery: Path,
    datasets: tuple[Path, ...],
    name: str | None,
    unlabeled: tuple[Path, ...],
    method: str | None,
    label: str | None,
    region: str | None,
    keep_print: bool,
    dpi: float | None,
    jobs: int,
    style: str | None,
) -> None:
    """Add pages to a gallery: folders with one subfolder a writer, or manifests."""
    from dataclasses import replace

    from fwpy import WriterIdentifier, read_dataset
    from fwpy.cli.running import enroll_all
    from fwpy.store.model import labelled_samples

    chosen = {
        key: value for key, value in (("method", method), ("keep_print", keep_print)) if value
    }
    writers = WriterIdentifier.open(gallery, **chosen)
    samples = labelled_samples(
        [s for path in datasets for s in read_dataset(path, label, dpi, labelled=not name)], name
    )
    samples += [
        replace(s, label=None)
        for path in unlabeled
        for s in read_dataset(path, dpi=dpi, labelled=False)
    ]
    added = enroll_all(writers, [replace(s, region=region) if region else s for s in samples], jobs)
    record = {
        "gallery": str(gallery),
        "added": added,
        "samples": len(writers.list()),
        "writers": len(writers.classes_),
    }
    Printer(style, Columns({"added": 5, "samples": 7, "writers": 7, "gallery": 0})).write(record)


@writer.command()
@gallery
@options.images
@options.top
@click.option("--method", help="Check that the gallery was made with this method.")
@click.option(
    "--distance", type=click.Choice(["chi2", "weighted-euclidean"]), help="For the paper's methods."
)
@reference
@options.region
@options.keep_print
@options.dpi
@options.jobs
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
    **outputs: Any,
) -> None:
    """Name the writer of each page, or abstain."""
    from fwpy.cli.running import Outputs, pages_of
    from fwpy.cli.writer_pages import CANDIDATE_COLUMNS, SHARED_FROM, Identify

    writers, to = (
        _open(gallery, method=method, distance=distance, keep_print=keep_print),
        Outputs(**outputs),
    )
    if reference:
        other = _calibrated(reference, jobs, keep_print)
        writers._own_calibration = other._calibration(other._samples().contents())
    shared = len(writers._gallery(top)[0].samples) > SHARED_FROM
    work = Identify(writers, top, bool(to.report), bool(to.overlay))
    to.run(
        work,
        pages_of(images, dpi, region),
        jobs,
        CANDIDATE_COLUMNS,
        gallery,
        private=True,
        shared=shared,
    )


@writer.command()
@click.argument("questioned", type=options.PATH)
@click.argument("known", nargs=-1, required=True, type=options.PATH)
@reference
@options.region
@options.keep_print
@options.dpi
@options.jobs
@options.formats
def verify(
    questioned: Path,
    known: tuple[Path, ...],
    reference: Path | None,
    region: str | None,
    keep_print: bool,
    dpi: float | None,
    jobs: int,
    style: str | None,
) -> None:
    """Weigh one writer against two. A log10_lr of 2 is 100 times likelier from one; -2, from two.

    --region applies to the questioned sample.
    """
    from dataclasses import asdict

    from fwpy import find_pages
    from fwpy.cli.running import where

    writers, samples = _calibrated(reference, jobs, keep_print), list(find_pages(known, dpi))
    printer = Printer(
        style, Columns({"status": 15, "log10_lr": 8, "page": 4, "file": 30, "reason": 0})
    )
    for page in find_pages([questioned], dpi):
        printer.write({**where(page), **asdict(writers.verify(page, samples, region=region))})


@writer.command()
@gallery
@click.argument("dataset", type=options.PATH)
@options.label
@options.jobs
def calibrate(gallery: Path, dataset: Path, label: str | None, jobs: int) -> None:
    """Refit a gallery's probabilities on a dataset of your own writers, without enrolling them."""
    from fwpy import WriterIdentifier, read_dataset

    WriterIdentifier.open(gallery, n_jobs=jobs).calibrate(read_dataset(dataset, label))
    note(f"{gallery}: calibrated")


@writer.command("list")
@gallery
@click.argument("name", required=False)
@options.formats
def list_samples(gallery: Path, name: str | None, style: str | None) -> None:
    """The enrolled samples: all, or one writer's."""
    from fwpy.cli.writer_pages import sample_record

    writers, printer = (
        _open(gallery),
        Printer(style, Columns({"id": 6, "label": 20, "page": 4, "source": 0}, ("digest",))),
    )
    for sample in writers.list(name and _named(writers, name)):
        printer.write(sample_record(sample))


@writer.command()
@gallery
@click.argument("name", required=False)
@click.option("--sample", type=int, help="Remove only the sample with this id.")
def remove(gallery: Path, name: str | None, sample: int | None) -> None:
    """Erase a writer, or one sample, from the file."""
    if name is None and sample is None:
        raise click.UsageError("give a writer's name or --sample")
    writers = _open(gallery)
    note(
        f"{gallery}: {len(writers.remove(name and _named(writers, name), sample=sample).list())} samples are left"
    )


@writer.command()
@gallery
@click.argument("old")
@click.argument("new")
def rename(gallery: Path, old: str, new: str) -> None:
    """Rename a writer. If the new name is enrolled, the two are merged."""
    writers = _open(gallery)
    writers.rename(_named(writers, old), _named(writers, new))


@writer.command()
@gallery
@options.images
@options.top
@options.region
@options.keep_print
@options.dpi
@options.jobs
@options.formats
def search(
    gallery: Path,
    images: tuple[Path, ...],
    top: int,
    region: str | None,
    keep_print: bool,
    dpi: float | None,
    jobs: int,
    style: str | None,
) -> None:
    """The enrolled pages most like each page."""
    from fwpy.cli.running import each_result, pages_of
    from fwpy.cli.writer_pages import MATCH_COLUMNS, SHARED_FROM, Search

    writers, printer = _open(gallery, keep_print=keep_print), Printer(style, MATCH_COLUMNS)
    shared = len(writers._gallery(top, labelled=False)[0].samples) > SHARED_FROM
    for _, record in each_result(Search(writers, top), pages_of(images, dpi, region), jobs, shared):
        printer.write(record)


@writer.command()
@options.images
@click.option(
    "-o", "--output", type=options.OUTPUT, help="Write a manifest that `writer enroll` takes."
)
@reference
@options.keep_print
@options.dpi
@options.jobs
@options.formats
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
    from fwpy.cli.running import each_result, pages_of, write_groups
    from fwpy.cli.writer_pages import Describe
    from fwpy.writers.clustering import check_page_count, cluster_hands

    pages = pages_of(images, dpi)
    check_page_count(len(pages))
    refuse_overwrite(output, [reference, *(page.path for page in pages)])
    writers = _calibrated(reference, jobs, keep_print)
    found = list(each_result(Describe(writers), pages, jobs))
    if not found:
        raise InputError("no page could be used")
    groups = cluster_hands(
        writers._prior(),
        [descriptor for _, descriptor in found],
        writers._calibration(writers._samples().contents()),
    )
    write_groups(
        output, style, [sample for sample, _ in found], [f"hand-{group + 1}" for group in groups]
    )
