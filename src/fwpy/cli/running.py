"""A command's pass over its pages: progress, and failures that do not stop it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import click

from fwcore._threads import thread_count
from fwpy.cli.printing import Columns, Printer, Record, fail
from fwpy.errors import FwpyError, InputError, StoreError
from fwpy.model import Model, labelled_samples
from fwpy.parallel.batch import CAN_FORK, Workers, process_pages
from fwpy.read.dataset import read_dataset
from fwpy.read.regions import check_region
from fwpy.read.samples import Sample, find_pages
from fwpy.results import EnrolledSample
from fwpy.store.contents import Entry

Result = TypeVar("Result")
FEW_PAGES = 3 if CAN_FORK else 24  # threads serve these; starting processes would take longer
PAGES_A_TRANSACTION = 128


def pages_of(paths: Iterable[Path], dpi: float | None, region: str | None = None) -> list[Sample]:
    pages: list[Sample] = []
    if region is not None:
        check_region(region)
    for path in paths:
        try:
            pages += [replace(sample, region=region) for sample in find_pages([path], dpi)]
        except FwpyError as error:
            fail(error)
    return pages


def unlabelled_pages(paths: Iterable[Path], dpi: float | None) -> list[Sample]:
    datasets = (read_dataset(path, dpi=dpi, labelled=False) for path in paths)
    return [replace(sample, label=None) for samples in datasets for sample in samples]


def labelled_pages(
    paths: Iterable[Path], column: str | None, name: str | None, dpi: float | None
) -> list[Sample]:
    """The datasets' pages under their own labels, or all under one ``name``."""
    if name is not None and column is not None:
        raise click.UsageError("give either --name or --label")
    datasets = (read_dataset(path, column, dpi, labelled=name is None) for path in paths)
    return labelled_samples([sample for samples in datasets for sample in samples], name)


def within(samples: Sequence[Sample], region: str) -> list[Sample]:
    check_region(region)
    for sample in samples:
        if sample.region is not None:
            raise click.UsageError(f"--region would replace the manifest's for {sample.path}")
    return [replace(sample, region=region) for sample in samples]


def each_result(
    work: Callable[[Sample], Result], samples: Sequence[Sample], jobs: int
) -> Iterator[tuple[Sample, Result]]:
    """The pages that succeed, in order."""
    prefer: Workers = "threads" if len(samples) <= FEW_PAGES else "forks"
    # Counting the cores imports joblib, which one page does without.
    jobs = min(thread_count(jobs), len(samples)) if len(samples) > 1 else 1
    outcomes = process_pages(work, samples, jobs, prefer)
    for outcome in _with_progress(outcomes, len(samples)) if len(samples) > 1 else outcomes:
        if outcome.result is None:
            fail(outcome.error)
        else:
            yield outcome.sample, outcome.result


def _with_progress(pages: Iterable[Result], total: int) -> Iterable[Result]:
    from tqdm import tqdm  # its import takes as long as a page

    tqdm.monitor_interval = 0  # its thread would be running at the fork
    return tqdm(pages, total=total, unit="page", disable=None, leave=False, delay=0.5)


def enroll_all(
    model: Model[Any], samples: Sequence[Sample], jobs: int, as_named: bool = False
) -> int:
    """Add what can be added, a transaction at a time; gives the number of new samples."""
    model.check_enrolment(model.gallery.contents())  # one error, and not one for each page
    added = 0
    entries = (entry for _, entry in each_result(model.steps.entry, samples, jobs))
    while some := list(islice(entries, PAGES_A_TRANSACTION)):
        added += _add(model, some, as_named)
    model.train()
    return added


def _add(model: Model[Any], entries: list[Entry], as_named: bool) -> int:
    try:
        return len(model.add(entries, as_named).added)
    except StoreError:
        raise
    except InputError as conflict:
        if len(entries) > 1:
            return sum(_add(model, [entry], as_named) for entry in entries)
        fail(conflict)
        return 0


def print_samples(samples: Iterable[EnrolledSample], style: str | None) -> None:
    printer = Printer(style, Columns({"id": 6, "label": 20, "page": 4, "source": 0}, ("digest",)))
    for sample in samples:
        printer.write(sample_record(sample))


def sample_record(sample: EnrolledSample) -> Record:
    return {**vars(sample), "page": sample.page + 1, "columns": dict(sample.columns)}


def where(sample: Sample) -> Record:
    return {"file": sample.path, "page": sample.page + 1}
