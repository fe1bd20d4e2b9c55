"""Where the results of a pass over pages go: the terminal, files of records, reports, pictures."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import click
from PIL import Image

from fwpy.cli.archive import Archive, shared_depth
from fwpy.cli.printing import Columns, Printer, Record, note
from fwpy.cli.running import each_result
from fwpy.errors import InputError
from fwpy.read.dataset import files_of
from fwpy.read.samples import Sample
from fwpy.report import Report, open_report
from fwpy.report.document import check_report
from fwpy.write.overwriting import check_outputs, save_picture


@dataclass(frozen=True)
class Answer:
    record: Record
    section: str | None = None
    overlay: Image.Image | None = None


@dataclass(frozen=True)
class Outputs:
    """The options of an ``identify`` command. ``inputs`` are what it reads besides its pages."""

    style: str | None
    output_dir: Path | None
    skip_existing: bool
    report: Path | None
    overlay: Path | None
    columns: Columns
    title: str
    inputs: Sequence[Path | str | None] = ()
    private: bool = False

    def run(self, work: Callable[[Sample], Answer], samples: list[Sample], jobs: int) -> None:
        self.check(samples)
        if not samples:  # the failures have been reported, and an earlier report is worth more
            return
        archive = self.output_dir and Archive(
            self.output_dir, samples, self.style, self.columns, self.title, self.private
        )
        if archive and self.skip_existing and not (samples := self._left(archive, samples)):
            return
        writing = archive.writing if archive else self._terminal()
        with self._opened_report() as report:
            results = enumerate(each_result(work, samples, jobs))
            for path, answers in groupby(results, lambda result: str(result[1][0].path)):
                with writing(path) as write:
                    for number, (_, answer) in answers:
                        write(answer.record)
                        self._show(answer, number, report)

    def check(self, samples: Sequence[Sample]) -> None:
        """Refuse outputs that would replace something else."""
        if self.skip_existing and not self.output_dir:
            raise click.UsageError("--skip-existing needs --output-dir")
        inputs = {*files_of(samples), *self.inputs}
        overlays = [_numbered(self.overlay, n) for n in range(len(samples))] if self.overlay else []
        check_outputs(overlays, inputs, "picture")
        if self.report:
            check_report(self.report, inputs)
            if self.report.resolve() in map(Path.resolve, overlays):
                raise click.UsageError("--report and --overlay need different names")

    def _left(self, archive: Archive, samples: Sequence[Sample]) -> list[Sample]:
        done = set(filter(archive.is_done, {str(sample.path) for sample in samples}))
        left = [sample for sample in samples if sample.path not in done]
        for shown in filter(None, (self.report, self.overlay) if done else ()):
            if left and shown.exists():
                raise InputError(f"{shown}: would lose the skipped pages; choose another name")
            if not left and not shown.exists():
                raise InputError(f"{shown}: would show no page; leave out --skip-existing")
            if left:
                note(f"{shown}: leaves out the {len(done)} inputs that were skipped")
        if not left:
            note("every output exists already")
        return left

    def _terminal(self) -> Callable[[str], AbstractContextManager[Callable[[Record], None]]]:
        printer = Printer(self.style, self.columns)
        return lambda _: nullcontext(printer.write)

    def _opened_report(self) -> AbstractContextManager[Report | None]:
        if self.report is None:
            return nullcontext()
        return open_report(self.report, self.title, private=self.private)

    def _show(self, answer: Answer, number: int, report: Report | None) -> None:
        if report and answer.section:
            report.add(answer.section)
        if self.overlay and answer.overlay:
            save_picture(answer.overlay, _numbered(self.overlay, number), self.private)


def shared_folder(samples: Sequence[Sample]) -> Path | None:
    """The innermost folder that holds all the pages, from which a report names them."""
    # Path.resolve would follow links.
    folders = [Path(os.path.abspath(str(s.path))).parent.parts for s in samples]  # noqa: PTH100
    depth = shared_depth(folders)
    return Path(*folders[0][:depth]) if depth > 1 else None


def _numbered(first: Path, number: int) -> Path:
    return first.with_stem(f"{first.stem}-{number + 1}") if number else first
