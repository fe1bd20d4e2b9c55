"""What the commands read, print and write that give a row of numbers for each page."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fwcore._caching import cached_property
from fwpy.arrays import Descriptor, Rows
from fwpy.cli.printing import Columns, Printer, Record, note
from fwpy.cli.running import each_result, where
from fwpy.errors import InputError
from fwpy.method import Method
from fwpy.read.dataset import dataset_files, files_of, read_dataset
from fwpy.read.samples import Sample
from fwpy.write.files import file_mode, replacing
from fwpy.write.overwriting import begins_with, check_folder, check_ours, check_output
from fwpy.write.tables import write_csv

_PAGE_FIELDS = {"row": 5, "page": 4, "file": 40}


@dataclass(frozen=True)
class PageMatrix:
    """A command's options, and the ``name`` of its numbers. A page that fails keeps its row."""

    images: Sequence[Path]
    output: Path | None
    dpi: float | None
    jobs: int
    style: str | None
    name: str
    prefix: str = ""  # of the numbers' columns, by which a CSV file's kind is known

    @cached_property
    def pages(self) -> list[Sample]:
        """In the order in which ``evaluate --vectors`` expects a dataset's rows."""
        datasets = (read_dataset(path, dpi=self.dpi, labelled=False) for path in self.images)
        return [page for pages in datasets for page in pages]

    def described(self, method: Method[Any]) -> list[Descriptor | None]:
        """None stands for a page that failed."""
        self._check_output()
        results = each_result(method.describe, self.pages, self.jobs)
        found = {id(page): descriptor for page, descriptor in results}
        if not found:
            raise InputError("no page could be used")
        return [found.get(id(page)) for page in self.pages]

    def write(self, matrix: Rows) -> None:
        numbers = [f"{self.prefix}{column + 1}" for column in range(matrix.shape[1])]
        if self.output is None:
            self._print(matrix, numbers)
            return
        if self.output.suffix.lower() == ".csv":
            rows = (self._flat(record, numbers) for record in self._records(matrix))
            write_csv(self.output, [*_PAGE_FIELDS, *numbers], rows, private=True)
        else:
            self._save_arrays(matrix, self.output)
        if self.style:
            printer = Printer(self.style, Columns(_PAGE_FIELDS))
            for row, page in enumerate(self.pages, 1):
                printer.write({"row": row, **where(page)})
        note(f"{self.output}: {len(matrix)} rows of {len(numbers)} numbers")

    def _print(self, matrix: Rows, numbers: Sequence[str]) -> None:
        widths = _PAGE_FIELDS | {"file": max(len(str(page.path)) for page in self.pages)}
        widths |= dict.fromkeys(numbers, 5)
        columns = Columns(widths, (), lambda record: [self._flat(record, numbers)])
        printer = Printer(self.style, columns)
        for record in self._records(matrix):
            printer.write(record)

    def _flat(self, record: Record, numbers: Sequence[str]) -> Record:
        """Each number goes into a column of its own."""
        return record | dict(zip(numbers, record[self.name], strict=True))

    def _records(self, matrix: Rows) -> Iterator[Record]:
        for row, (page, values) in enumerate(zip(self.pages, matrix, strict=True), 1):
            cells = [None if cell == "nan" else float(cell) for cell in map(str, values)]
            yield {"row": row, **where(page), self.name: cells}

    def _save_arrays(self, matrix: Rows, output: Path) -> None:
        with replacing(output, file_mode(private=True)) as draft, draft.open("w+b") as file:
            if output.suffix.lower() == ".npy":
                np.save(file, matrix)
                file.write(self._mark)
                return
            files = [str(page.path) for page in self.pages]
            arrays: dict[str, Any] = {self.name: matrix, "files": files}
            np.savez(file, **arrays, pages=[page.page + 1 for page in self.pages])
            with zipfile.ZipFile(file, "a") as archive:
                archive.comment = self._mark

    @property
    def _mark(self) -> bytes:
        """It ends our NumPy files, past their data, so that a later run may replace them."""
        return f"{self.name} by fwpy".encode()

    def _is_marked(self, path: Path) -> bool:
        with path.open("rb") as file:
            file.seek(-min(len(self._mark), path.stat().st_size), os.SEEK_END)
            return file.read() == self._mark

    def _check_output(self) -> None:
        if self.output is None:
            return
        suffix = self.output.suffix.lower()
        if suffix not in (".npy", ".npz", ".csv"):
            raise InputError(f"{self.output}: its name must end in .npy, .npz or .csv")
        check_folder(self.output)
        listings = [file for path in self.images for file in dataset_files(path, ())]
        check_output(self.output, [*listings, *files_of(self.pages)])
        header = ",".join([*_PAGE_FIELDS, f"{self.prefix}1"])
        is_ours = begins_with(header) if suffix == ".csv" else self._is_marked
        check_ours(self.output, f"an earlier file of {self.name}", is_ours)
