"""What the writer commands do with each page, and the records that they print."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fwpy.cli.outputs import Answer
from fwpy.cli.printing import Columns, Record
from fwpy.cli.running import sample_record, where
from fwpy.errors import InputError
from fwpy.model import existing
from fwpy.read.dataset import dataset_files, read_dataset
from fwpy.read.samples import Sample
from fwpy.report import writer_section
from fwpy.results import Candidate, Match
from fwpy.segment.pictures import used_ink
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
        return Answer(record, section, used_ink(page) if self.overlay else None)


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
MATCH_COLUMNS = Columns(
    {"rank": 4, "label": 20, "distance": 8, "sample": 6, "source": 0},
    ("file", "page"),
    _candidate_rows,
    "{file}, page {page}".format_map,
)
