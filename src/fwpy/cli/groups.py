"""What the ``cluster`` commands print and write."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fwpy.cli.printing import Columns, Printer, note
from fwpy.cli.running import where
from fwpy.read.samples import Sample
from fwpy.write.files import path_from
from fwpy.write.overwriting import check_folder, check_ours, check_output
from fwpy.write.tables import write_csv

_FIELDS = ["path", "page", "label", "region"]


@dataclass(frozen=True)
class Groups:
    """Clusters, printed or written as a manifest. They are called ``prefix``-1 and so on."""

    output: Path | None
    style: str | None
    prefix: str
    private: bool = False

    def check(self, inputs: Iterable[Path | str]) -> None:
        """They may replace an earlier run's manifest, unless someone has worked on it."""
        if self.output:
            check_folder(self.output)
            check_output(self.output, inputs)
            what = "a clustering's manifest, or holds other labels than it was written with"
            check_ours(self.output, what, self._is_untouched)

    def write(self, samples: Sequence[Sample], groups: Sequence[int]) -> None:
        records = [
            {**where(sample), "label": self._label(group), "region": sample.region}
            for sample, group in zip(samples, groups, strict=True)
        ]
        if self.output is not None:
            folder = self.output.resolve().parent
            rows = (
                record | {"path": path_from(folder, record["file"]), "dpi": _dpi_cell(sample)}
                for record, sample in zip(records, samples, strict=True)
            )
            # A PDF's regions hold only at the resolution at which it was read.
            fields = [*_FIELDS, "dpi"] if any(sample.dpi for sample in samples) else _FIELDS
            write_csv(self.output, fields, rows, self.private)
        if self.output is None or self.style:
            printer = Printer(
                self.style, Columns({"label": 12, "page": 4, "region": 20, "file": 0})
            )
            for record in records:
                printer.write(record)
        note(self._summary(samples, groups))

    def by_label(self, samples: Sequence[Sample], groups: Sequence[int]) -> dict[str, list[Sample]]:
        members: dict[str, list[Sample]] = {self._label(group): [] for group in sorted(set(groups))}
        for sample, group in zip(samples, groups, strict=True):
            members[self._label(group)].append(sample)
        return members

    def _summary(self, samples: Sequence[Sample], groups: Sequence[int]) -> str:
        return f"{len(set(groups))} groups among {len(samples)} samples"

    def _label(self, group: int) -> str:
        return f"{self.prefix}-{group + 1}"

    def _is_untouched(self, path: Path) -> bool:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = csv.DictReader(file, restval="")
            try:
                return rows.fieldnames in (_FIELDS, [*_FIELDS, "dpi"]) and all(
                    re.fullmatch(rf"{self.prefix}-\d+", row["label"]) and None not in row
                    for row in rows
                )
            except csv.Error:
                return False


def _dpi_cell(sample: Sample) -> float | None:
    return sample.dpi and round(sample.dpi, 2)
