"""Where the results of a pass over pages go: the terminal, files of records, reports, pictures."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import click
from PIL import Image

from fwpy.cli.printing import Columns, Printer, Record, note
from fwpy.cli.running import each_result, where
from fwpy.errors import InputError, naming_file
from fwpy.io.output import make_folder, replacing, write_csv
from fwpy.io.overwriting import check_output, save_picture
from fwpy.io.samples import Sample
from fwpy.report import Report, open_report


@dataclass(frozen=True)
class Answer:
    record: Record
    section: str | None = None
    overlay: Image.Image | None = None


@dataclass(frozen=True)
class Outputs:
    """The options of an ``identify`` command."""

    style: str | None
    output_dir: Path | None
    skip_existing: bool
    report: Path | None
    overlay: Path | None
    columns: Columns
    title: str
    private: bool = False

    def run(self, work: Callable[[Sample], Answer], samples: list[Sample], jobs: int) -> None:
        files = list(dict.fromkeys(sample.path for sample in samples if sample.path))
        self._check(files, len(samples))
        targets = self._record_files(files)
        left = [s for s in samples if not (self.skip_existing and targets[s.path].exists())]
        if samples and not left:
            note("every output exists already")
            return
        for shown in (self.report, self.overlay):
            if len(left) < len(samples) and shown and shown.exists():
                raise InputError(f"{shown}: would lose the skipped pages; choose another name")
        terminal = None if self.output_dir else nullcontext(Printer(self.style, self.columns))
        with self._opened_report() as report:
            results = enumerate(each_result(work, left, jobs))
            for path, answers in groupby(results, lambda result: result[1][0].path):
                with terminal or self._file_printer(targets[path]) as printer:
                    for number, (_, answer) in answers:
                        printer.write(answer.record)
                        self._show(answer, number, report)

    def _check(self, files: list[str], pages: int) -> None:
        if self.skip_existing and not self.output_dir:
            raise click.UsageError("--skip-existing needs --output-dir")
        check_output(self.report, files)
        for number in range(pages if self.overlay else 0):
            check_output(self.overlay and _numbered(self.overlay, number), files, "picture")

    def _opened_report(self) -> AbstractContextManager[Report | None]:
        if self.report is None:
            return nullcontext()
        return open_report(self.report, self.title, private=self.private)

    def _show(self, answer: Answer, number: int, report: Report | None) -> None:
        if report and answer.section:
            report.add(answer.section)
        if self.overlay and answer.overlay:
            save_picture(answer.overlay, _numbered(self.overlay, number))

    def _record_files(self, files: list[str]) -> dict[str | None, Path]:
        """The folder mirrors the inputs' own, so that equal names do not collide."""
        if not (self.output_dir and files):
            return {}
        # Path.resolve would follow links.
        whole = {file: Path(os.path.abspath(file)) for file in files}  # noqa: PTH100
        root = os.path.commonpath([path.parent for path in whole.values()])
        suffix = ".csv" if self.style == "csv" else ".jsonl"
        return {
            file: self.output_dir / f"{path.relative_to(root)}{suffix}"
            for file, path in whole.items()
        }

    @contextmanager
    def _file_printer(self, path: Path) -> Iterator[Printer]:
        make_folder(path.parent)
        with (
            replacing(path) as draft,
            draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
        ):
            yield Printer(self.style or "json", self.columns, file)


def check_manifest(output: Path | None) -> None:
    """Clusters may replace an earlier run's, but not a manifest whose groups have been named."""
    check_output(output)
    if output and output.is_file():
        with naming_file(output):
            rows = output.read_text("utf-8", "replace").splitlines()[1:]
        if not all(re.search(r",(typeface|hand)-\d+,", row) for row in rows):
            raise InputError(
                f"{output}: holds other labels than a clustering's; choose another name"
            )


def write_groups(
    output: Path | None, style: str | None, samples: Sequence[Sample], names: Sequence[str]
) -> None:
    """Print clusters, or write them as a manifest that can be enrolled."""
    records = [
        {**where(sample), "label": name, "region": sample.region}
        for sample, name in zip(samples, names, strict=True)
    ]
    if output is None or style:
        printer = Printer(style, Columns({"label": 12, "page": 4, "region": 20, "file": 0}))
        for record in records:
            printer.write(record)
    if output is not None:
        for record in records:
            record["path"] = Path(
                os.path.relpath(record["file"], output.resolve().parent)
            ).as_posix()
        write_csv(output, ["path", "page", "label", "region"], records)
    note(f"{len(set(names))} groups among {len(samples)} samples")


def _numbered(first: Path, number: int) -> Path:
    return first.with_stem(f"{first.stem}-{number + 1}") if number else first
