"""A command's pass over its pages: progress, failures, and where the results go."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import click
from PIL import Image
from tqdm import tqdm

from fwpy.cli.printing import Columns, Printer, Record, fail, note
from fwpy.errors import FwpyError, InputError, naming_file
from fwpy.io.batch import process_pages
from fwpy.io.output import refuse_overwrite, replacing
from fwpy.io.samples import Sample, find_pages, is_image
from fwpy.store.model import StoredModel

Result = TypeVar("Result")
FEW_PAGES = 24  # threads serve these; starting processes would take longer
PAGES_A_TRANSACTION = 128


def pages_of(paths: Iterable[Path], dpi: float | None, region: str | None = None) -> list[Sample]:
    pages: list[Sample] = []
    for path in paths:
        try:
            pages += [replace(sample, region=region) for sample in find_pages([path], dpi)]
        except FwpyError as error:
            fail(error)
    return pages


def each_result(
    work: Callable[[Sample], Result], samples: Sequence[Sample], jobs: int, shared: bool = False
) -> Iterator[tuple[Sample, Result]]:
    """The pages that succeed, in order. ``shared`` is for a model too large to copy to each process."""
    prefer = "threads" if shared or len(samples) <= FEW_PAGES else "processes"
    outcomes = process_pages(work, samples, jobs if len(samples) > 1 else 1, prefer)
    for outcome in tqdm(
        outcomes, total=len(samples), unit="page", disable=None, leave=False, delay=0.5
    ):
        if outcome.result is None:
            fail(outcome.error)
        else:
            yield outcome.sample, outcome.result


def enroll_all(model: StoredModel[Any], samples: Sequence[Sample], jobs: int) -> int:
    """Add what can be added, a transaction at a time; gives the number of new samples."""
    added, results = 0, enumerate(each_result(model._entry, samples, jobs))
    for _, group in groupby(results, lambda item: item[0] // PAGES_A_TRANSACTION):
        entries = [entry for _, (_, entry) in group]
        try:
            added += len(model._add(entries).added)
        except InputError as error:
            if isinstance(error, OSError):
                raise
            for entry in entries:
                try:
                    added += len(model._add([entry]).added)
                except InputError as conflict:
                    fail(conflict)
    return added


def where(sample: Sample) -> Record:
    return {"file": sample.path, "page": sample.page + 1}


@dataclass(frozen=True)
class Answer:
    record: Record
    section: str | None
    overlay: Image.Image | None


@dataclass(frozen=True)
class Outputs:
    style: str | None
    output_dir: Path | None
    skip_existing: bool
    report: Path | None
    overlay: Path | None

    def run(
        self,
        work: Callable[[Sample], Answer],
        samples: list[Sample],
        jobs: int,
        columns: Columns,
        model: Path | None,
        private: bool = False,
        shared: bool = False,
    ) -> None:
        if self.skip_existing and not self.output_dir:
            raise click.UsageError("--skip-existing needs --output-dir")
        if self.overlay and self.overlay.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp"):
            raise click.UsageError("--overlay needs a name that ends in .png, .jpg or .webp")
        files = dict.fromkeys(sample.path for sample in samples if sample.path)
        overlays = [self._overlay_path(n) for n in range(len(samples))] if self.overlay else []
        for output in (self.report, *overlays):
            refuse_overwrite(output, [model, *files])
        if self.report and self.report.is_file() and is_image(self.report):
            raise InputError(f"{self.report}: is an image; give --report a name of its own")
        targets = self._record_files(list(files))
        samples = [s for s in samples if not (self.skip_existing and targets[s.path].exists())]
        with ExitStack() as stack:
            report = None
            if self.report:
                from fwpy.report import open_report

                report = stack.enter_context(
                    open_report(self.report, "Writers" if private else "Fonts", private=private)
                )
            printer = None if self.output_dir else Printer(self.style, columns)
            results = enumerate(each_result(work, samples, jobs, shared))
            for path, group in groupby(results, lambda item: item[1][0].path):
                with ExitStack() as own:
                    destination = printer or self._file_printer(own, targets[path], columns)
                    for number, (_, answer) in group:
                        destination.write(answer.record)
                        if report and answer.section:
                            report.add(answer.section)
                        if answer.overlay:
                            with replacing(overlays[number]) as draft:
                                answer.overlay.save(draft)
        if not samples and files:
            note("every output exists already")

    def _overlay_path(self, number: int) -> Path:
        first = self.overlay or Path()
        return first.with_stem(f"{first.stem}-{number + 1}") if number else first

    def _record_files(self, files: list[str]) -> dict[str | None, Path]:
        """The folder mirrors the inputs' own, so that equal names do not collide."""
        if not (self.output_dir and files):
            return {}
        whole = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 - links are not to be followed
        root, suffix = (
            os.path.commonpath([path.parent for path in whole]),
            ".csv" if self.style == "csv" else ".jsonl",
        )
        return {
            file: self.output_dir / f"{path.relative_to(root)}{suffix}"
            for file, path in zip(files, whole, strict=True)
        }

    def _file_printer(self, stack: ExitStack, path: Path, columns: Columns) -> Printer:
        with naming_file(path.parent):
            path.parent.mkdir(parents=True, exist_ok=True)
        draft = stack.enter_context(replacing(path))
        file = stack.enter_context(
            draft.open("w", encoding="utf-8", errors="backslashreplace", newline="")
        )
        return Printer(self.style or "json", columns, file)


def write_groups(
    output: Path | None, style: str | None, samples: Sequence[Sample], names: Sequence[str]
) -> None:
    """Print clusters, or write them as a manifest that can be enrolled."""
    from fwpy.io.output import write_csv

    records = [
        {**where(s), "label": name, "region": s.region}
        for s, name in zip(samples, names, strict=True)
    ]
    if output is None or style:
        printer = Printer(style, Columns({"label": 12, "page": 4, "region": 20, "file": 0}))
        for record in records:
            printer.write(record)
    if output is not None:
        rows = (
            {**r, "path": Path(os.path.relpath(r["file"], output.resolve().parent)).as_posix()}
            for r in records
        )
        write_csv(output, ["path", "page", "label", "region"], rows)
    note(f"{len(set(names))} groups among {len(samples)} samples")
