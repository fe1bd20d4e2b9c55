"""``fwpy font add`` and ``fwpy font cluster``, which teach a model more fonts."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fwpy.cli import options
from fwpy.cli.printing import Columns, Printer, fail, note
from fwpy.errors import InputError

if TYPE_CHECKING:
    from fwpy.fonts.adding import Family

model_output = click.option(
    "-o", "--output", required=True, type=options.OUTPUT, help="The model file to write."
)


@click.command(cls=options.Command)
@click.argument("sources", nargs=-1, type=options.PATH)
@model_output
@options.model
@click.option("--embedded", is_flag=True, help="Teach the fonts that the given PDFs embed.")
@options.unlabeled("Scans without labels, which adapt the model to their scanner.")
@click.option("--name", help="The typeface of all the images given, in place of their labels.")
@options.label
@options.batch
def add(
    sources: tuple[Path, ...],
    output: Path,
    model: Path | None,
    embedded: bool,
    unlabeled: tuple[Path, ...],
    name: str | None,
    label: str | None,
    dpi: float | None,
    jobs: int,
    style: str | None,
) -> None:
    """Extend a model with font files, born-digital PDFs, scanned lines, or folders of them."""
    from fwpy.cli.font_pages import ADD_TO_IT, save_new
    from fwpy.cli.running import enroll_all, labelled_pages, unlabelled_pages
    from fwpy.fonts.model import FontModel
    from fwpy.model import existing
    from fwpy.read.dataset import files_of
    from fwpy.read.folders import image_files, is_font_source, name_unused
    from fwpy.write.overwriting import check_output

    if not sources and (embedded or not unlabeled):
        raise click.UsageError("give font files, PDFs or labelled images, or else --unlabeled")
    in_place = bool(model and model.exists() and output.exists() and model.samefile(output))
    if output.exists() and not in_place:
        raise InputError(f"{output}: exists; {ADD_TO_IT}")
    files = [path for path in sources if is_font_source(path) and not (embedded and path.is_dir())]
    others = [path for path in sources if path not in files]
    documents, datasets = (others, []) if embedded else ([], others)
    if name is None and (pdfs := [path for path in datasets if path.suffix.lower() == ".pdf"]):
        raise InputError(f"{pdfs[0]}: give --embedded to teach its fonts, or --name for a scan")
    if not datasets:
        reason = "is for images; a font file goes by its own family name and has no resolution"
        if embedded or not sources:
            reason = "is for labelled images, and none are given"
        options.refuse_unused(reason, name=name, label=label, dpi=None if unlabeled else dpi)
    for folder in filter(Path.is_dir, files):
        name_unused(image_files(folder), f"{folder} is taken for a folder of font files")
    samples = labelled_pages(datasets, label, name, dpi) + unlabelled_pages(unlabeled, dpi)
    check_output(output, [*sources, *unlabeled, *files_of(samples)], "model")
    if in_place:  # each change is then a transaction, beside those of other processes
        fonts = FontModel.open(existing(output))
    else:
        fonts = FontModel.load(model) if model else FontModel.pretrained()
    fonts.n_jobs = jobs
    fonts.gallery.check_target(output)
    printer = Printer(style, Columns({"family": 28, "label": 28, "duplicate_of": 0}))
    if files or documents:
        from fwpy.fonts.adding import teach  # it needs an extra

        for added in teach(fonts, _drawn_families(files, documents)):
            printer.write(asdict(added))
    enroll_all(fonts, samples, jobs)
    names, known = fonts.names(), {sample.label for sample in fonts.list()}
    for given in dict.fromkeys(sample.label for sample in samples if sample.label is not None):
        if (taught := names.find(given)) is not None and taught in known:
            twin = None if taught == given else taught
            printer.write({"family": given, "label": taught, "duplicate_of": twin})
    if not (model or fonts.list()):
        fail(f"nothing could be added, so {output} was not written")
        return
    if not in_place:
        save_new(fonts, output)
    unlabelled = sum(sample.label is None for sample in fonts.list())
    note(f"{output}: {len(fonts.classes_)} fonts" + f", {unlabelled} unlabelled" * bool(unlabeled))


def _drawn_families(files: Sequence[Path], documents: Sequence[Path]) -> "list[Family]":
    """A file that cannot be used is reported, and the others are still taught."""
    from fwpy.fonts.files import drawn_families, read_families

    families = drawn_families(read_families(files, fail))
    if documents:
        from fwpy.fonts.documents import read_documents  # it needs another extra

        families += read_documents(documents, fail)[0]
    return families


@click.command(cls=options.Command)
@options.images
@click.option("-o", "--output", type=options.OUTPUT, help="A manifest to write, for `font add`.")
@click.option("--report", type=options.OUTPUT, help="Write an HTML page of each group's lines.")
@options.batch
def cluster(
    images: tuple[Path, ...],
    output: Path | None,
    report: Path | None,
    dpi: float | None,
    jobs: int,
    style: str | None,
) -> None:
    """Group the lines of a book by typeface."""
    from fwpy.cli.font_pages import embed_lines
    from fwpy.cli.groups import Groups
    from fwpy.cli.running import each_result, pages_of
    from fwpy.fonts.grouping import NamedImpressions, group_typefaces
    from fwpy.fonts.model import FontModel
    from fwpy.parallel.batch import page_name
    from fwpy.read.dataset import files_of
    from fwpy.read.folders import name_unused
    from fwpy.report.document import check_report
    from fwpy.report.typefaces import write_typefaces
    from fwpy.write.overwriting import check_folder

    pages = pages_of(images, dpi)
    groups = Groups(output, style, "typeface")
    groups.check(files_of(pages))
    if report:
        if output and output.resolve() == report.resolve():
            raise click.UsageError("-o and --report must be different files")
        check_folder(report)
        check_report(report, files_of(pages))
    found = dict(each_result(embed_lines, pages, jobs))
    empty = (page_name(page) for page, (own, _) in found.items() if not own)
    name_unused(empty, "it has no line with enough text")
    samples = [sample for own, _ in found.values() for sample in own]
    if not samples:
        fail("no line could be used")
        return
    lines = NamedImpressions.joined([lines for _, lines in found.values()])
    numbers = group_typefaces(lines).tolist()
    groups.write(samples, numbers)
    if report:
        write_typefaces(report, groups.by_label(samples, numbers), FontModel.pretrained())
