"""What ``fwpy writer hands`` prints, draws and writes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import click

from fwpy.cli.groups import Groups
from fwpy.cli.outputs import Answer, Outputs, shared_folder
from fwpy.cli.printing import Columns, Record, note
from fwpy.cli.running import each_result, where
from fwpy.read.dataset import files_of
from fwpy.read.samples import Sample
from fwpy.report import hands_overlay, hands_section
from fwpy.results import Hands
from fwpy.writers.model import WriterModel


def _line_rows(record: Record) -> list[Record]:
    page = {key: record[key] for key in ("file", "page")}
    return [page | line for line in record["lines"]] or [page]


LINE_COLUMNS = Columns(
    {"line": 4, "box": 21, "hand": 4, "label": 20, "probability": 0},
    ("file", "page"),
    _line_rows,
    "{file}, page {page}".format_map,
)


@dataclass(frozen=True)
class HandManifest(Groups):
    """A row for what each hand wrote on each page, under the hand's own label."""

    labels: Sequence[str] = ()

    def _label(self, group: int) -> str:
        return self.labels[group]

    def _summary(self, samples: Sequence[Sample], groups: Sequence[int]) -> str:
        return f"{self.output}: hands: {len(set(groups))}, regions: {len(samples)}"


def show_hands(
    writers: WriterModel, pages: list[Sample], jobs: int, outputs: Outputs, manifest: HandManifest
) -> None:
    outputs.check(pages)
    manifest.check([*files_of(pages), *filter(None, outputs.inputs)])
    shown = [path.resolve() for path in (outputs.report, outputs.overlay) if path]
    if manifest.output and manifest.output.resolve() in shown:
        raise click.UsageError("--output needs a name of its own")
    finder = writers.hand_finder(len(pages))
    divided = dict(each_result(finder.divide, pages, jobs))
    if not divided:  # the failures have been reported, and earlier outputs are worth more
        return
    found = finder.gather(list(divided), list(divided.values()))
    places, folder = {page: number for number, page in enumerate(divided)}, shared_folder(pages)
    outputs.run(lambda page: _page_answer(found, places[page], outputs, folder), list(divided), 1)
    for page, own in divided.items():
        if own.problem:
            note("{file}, page {page}: {problem}".format(**where(page), problem=own.problem))
    if manifest.output and found.hands:
        _write_manifest(found, manifest)
    elif manifest.output:
        note(f"{manifest.output} was not written, since no hand was found")


def _write_manifest(found: Hands, manifest: HandManifest) -> None:
    samples = [
        replace(sample, region=" ".join(f"{x},{y}" for x, y in sample.region))
        for sample in found.samples()
    ]
    groups = [hand.number for hand in found.hands for _ in hand.regions]
    replace(manifest, labels=[str(hand.label) for hand in found.hands]).write(samples, groups)


def _page_answer(found: Hands, page: int, outputs: Outputs, folder: Path | None) -> Answer:
    lines = []
    for number, line in enumerate(found.on_page(page), 1):
        hand = None if line.hand is None else found.hands[line.hand]
        lines.append(
            {
                "line": number,
                "box": line.box,
                "hand": hand and hand.number + 1,
                "label": hand and hand.label,
                "name": line.name,
                "probability": hand and hand.probability,
                "polygon": line.polygon,
            }
        )
    # Each record gives its own page's hash, or a long document's would all repeat the whole list.
    provenance = replace(found.provenance, inputs=(found.provenance.inputs[page],))
    record = where(found.pages[page]) | {"lines": lines, "provenance": asdict(provenance)}
    return Answer(
        record,
        hands_section(found, page, folder) if outputs.report else None,
        hands_overlay(found, page) if outputs.overlay else None,
    )
