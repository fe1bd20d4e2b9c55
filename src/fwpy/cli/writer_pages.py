"""What the writer commands do with each page, and the records that they print."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import cycle
from pathlib import Path
from typing import Any

import click

from fwpy.cli.outputs import Answer
from fwpy.cli.printing import Columns, Record
from fwpy.cli.running import sample_record, where
from fwpy.errors import InputError
from fwpy.model import existing
from fwpy.read.dataset import dataset_files, read_dataset
from fwpy.read.regions import check_region
from fwpy.read.samples import Sample, find_pages
from fwpy.report import verification_section, writer_section
from fwpy.report.legend import with_legend
from fwpy.results import Candidate, Match
from fwpy.segment.pictures import LEFT_OUT, PALETTE, used_ink
from fwpy.write.overwriting import is_database
from fwpy.writers.model import WriterModel


def open_gallery(path: Path, create: bool = False, **options: Any) -> WriterModel:
    """An option that was not given leaves the gallery's own setting."""
    given = {name: value for name, value in options.items() if value}
    return WriterModel.open(path if create else existing(path), **given)


def calibrated(reference: Path | None, jobs: int, keep_print: bool) -> WriterModel:
    """A model without samples, calibrated like a gallery or on a dataset, or else as shipped."""
    writers = WriterModel(keep_print=keep_print, n_jobs=jobs)
    if reference is None:
        return writers
    if not is_database(reference):
        return writers.calibrate(read_dataset(reference))
    other = open_gallery(reference)
    if other.calibration_ == writers.calibration_:
        raise InputError(f"{reference}: was never calibrated; run `fwpy writer calibrate` on it")
    return writers.calibrated_like(other)


def with_reference(writers: WriterModel, reference: Path | None, jobs: int) -> WriterModel:
    """A gallery, calibrated as ``--reference`` asks for this one command."""
    if reference is None:
        return writers
    return writers.calibrated_like(calibrated(reference, jobs, writers.keep_print))


def reference_files(reference: Path | None) -> list[Path | str]:
    """What ``--reference`` reads, which no output may replace."""
    if reference is None:
        return []
    if is_database(reference):
        return [reference]
    return dataset_files(reference, read_dataset(reference))


@dataclass(frozen=True)
class Identify:
    model: WriterModel
    top: int
    section: bool
    overlay: bool
    folder: Path | None  # from which a report names the pages

    def __call__(self, sample: Sample) -> Answer:
        result = self.model.identify(sample, self.top)
        record = where(sample) | {
            "status": result.status,
            "label": result.label,
            "reason": result.reason,
            "candidates": _candidate_records(result.candidates),
            "provenance": asdict(result.provenance),
        }
        if not (self.section or self.overlay):
            return Answer(record)
        page = self.model.prepare(sample)
        section = writer_section(self.model, page, result, self.folder) if self.section else None
        keys = [(PALETTE[0], "ink that was used"), (LEFT_OUT, "left out")]
        return Answer(record, section, with_legend(used_ink(page), keys) if self.overlay else None)


@dataclass(frozen=True)
class Verify:
    model: WriterModel
    known: list[Sample]
    section: bool
    folder: Path | None  # from which a report names the pages

    def __call__(self, sample: Sample) -> Answer:
        result = self.model.verify(sample, self.known)
        record = where(sample) | asdict(result)
        if not self.section:
            return Answer(record)
        return Answer(
            record, verification_section(self.model, sample, self.known, result, folder=self.folder)
        )


def known_pages(paths: Sequence[Path], regions: Sequence[str], dpi: float | None) -> list[Sample]:
    """The pages of each path, with its region. A region of "-" is the whole page."""
    if len(regions) not in (0, 1, len(paths)):
        raise click.UsageError(
            f"give --known-region once, or once for each of {len(paths)} samples"
        )
    chosen = [None if region == "-" else region for region in regions or ["-"]]
    for region in filter(None, chosen):
        check_region(region)
    return [
        replace(sample, region=region)
        for path, region in zip(paths, cycle(chosen))
        for sample in find_pages([path], dpi)
    ]


@dataclass(frozen=True)
class Search:
    model: WriterModel
    top: int

    def __call__(self, sample: Sample) -> Record:
        matches = self.model.search(sample, self.top)
        return where(sample) | {"candidates": _candidate_records(matches)}


def _candidate_records(found: Iterable[Candidate | Match]) -> list[Record]:
    return [
        {"label": one.sample.label, **vars(one), "sample": sample_record(one.sample)}
        for one in found
        if one.sample
    ]


def _candidate_rows(record: Record) -> list[Record]:
    page = {key: record.get(key) for key in ("file", "page", "status", "reason")}
    rows = [
        page
        | one
        | {"rank": rank, "sample": one["sample"]["id"], "source": one["sample"]["source"]}
        for rank, one in enumerate(record["candidates"], 1)
    ]
    return rows or [page]


def _heading(record: Record) -> str:
    answer = "{label}" if record["status"] == "ok" else "{status} ({reason})"
    return ("{file}, page {page}: " + answer).format_map(record)


CANDIDATE_COLUMNS = Columns(
    {"rank": 4, "label": 20, "probability": 11, "distance": 8, "sample": 6, "source": 0},
    ("file", "page", "status", "reason"),
    _candidate_rows,
    _heading,
)
RATIO_COLUMNS = Columns({"status": 15, "log10_lr": 8, "page": 4, "file": 30, "reason": 0})
MATCH_COLUMNS = Columns(
    {"rank": 4, "label": 20, "distance": 8, "sample": 6, "source": 0},
    ("file", "page"),
    _candidate_rows,
    "{file}, page {page}".format_map,
)
