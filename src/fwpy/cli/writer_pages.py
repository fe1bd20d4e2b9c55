"""What the writer commands do with each page, and the records that they print."""

from dataclasses import asdict, dataclass

from fwpy.cli.printing import Columns, Record
from fwpy.cli.running import Answer, where
from fwpy.io.samples import Sample
from fwpy.page.pictures import used_ink
from fwpy.report import writer_section
from fwpy.results import EnrolledSample
from fwpy.writers.identifier import WriterIdentifier

SHARED_FROM = 2000  # samples; a larger gallery is shared by threads and not copied to processes


def sample_record(sample: EnrolledSample) -> Record:
    return {
        "id": sample.id,
        "label": sample.label,
        "source": sample.source,
        "page": sample.page + 1,
        "digest": sample.digest,
        "columns": dict(sample.columns),
    }


@dataclass(frozen=True)
class Identify:
    model: WriterIdentifier
    top: int
    section: bool
    overlay: bool

    def __call__(self, sample: Sample) -> Answer:
        result = self.model.identify(sample, self.top)
        record = {
            **where(sample),
            "status": result.status,
            "label": result.label,
            "reason": result.reason,
            "candidates": [
                {**asdict(c), "sample": c.sample and sample_record(c.sample)}
                for c in result.candidates
            ],
            "provenance": asdict(result.provenance),
        }
        if not (self.section or self.overlay):
            return Answer(record, None, None)
        page = self.model.prepare(sample)
        return Answer(
            record,
            writer_section(self.model, page, result) if self.section else None,
            used_ink(page) if self.overlay else None,
        )


@dataclass(frozen=True)
class Search:
    model: WriterIdentifier
    top: int

    def __call__(self, sample: Sample) -> Record:
        matches = self.model.search(sample, self.top)
        return {
            **where(sample),
            "candidates": [
                {"label": m.sample.label, "distance": m.distance, "sample": sample_record(m.sample)}
                for m in matches
            ],
        }


@dataclass(frozen=True)
class Describe:
    model: WriterIdentifier

    def __call__(self, sample: Sample) -> bytes:
        return self.model._descriptors([sample], self.model._prior())[0]


def _candidate_rows(record: Record) -> list[Record]:
    page = {key: record.get(key) for key in ("file", "page", "status")}
    candidates = enumerate(record["candidates"], 1)
    return [
        {**page, **c, "rank": n, "sample": c["sample"]["id"], "source": c["sample"]["source"]}
        for n, c in candidates
    ] or [page]


def _heading(record: Record) -> str:
    answer = (
        record["label"] if record["status"] == "ok" else f"{record['status']} ({record['reason']})"
    )
    return f"{record['file']}, page {record['page']}: {answer}"


CANDIDATE_COLUMNS = Columns(
    {"rank": 4, "label": 20, "probability": 11, "distance": 8, "sample": 6, "source": 0},
    ("file", "page", "status"),
    _candidate_rows,
    _heading,
)
MATCH_COLUMNS = Columns(
    {"rank": 4, "label": 20, "distance": 8, "sample": 6, "source": 0},
    ("file", "page"),
    _candidate_rows,
    "{file}, page {page}".format_map,
)
