"""What the font commands do with each page, and the records that they print."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fwpy.cli.outputs import Answer
from fwpy.cli.printing import Columns, Record, fail
from fwpy.cli.running import where
from fwpy.errors import FileError, InputError
from fwpy.fonts.answers import LEAST_AMOUNT
from fwpy.fonts.default import shipped_method
from fwpy.fonts.grouping import NamedImpressions
from fwpy.fonts.model import FontModel
from fwpy.model import existing
from fwpy.read.folders import image_files, name_unread, name_unused
from fwpy.read.samples import Sample
from fwpy.report import font_overlay, font_section
from fwpy.results import FontAnalysis, LineFont
from fwpy.segment.prepare import prepare_page
from fwpy.write.files import drafting, file_mode, make_folder, publish
from fwpy.write.overwriting import check_ours

ADD_TO_IT = "give it as --model too to add to it, or another name"
_TEXT = ".//text() | .//@CONTENT"  # ALTO keeps its words in attributes
BOX_MARGIN = 2  # pixels
LINE_FIELDS = (
    "box", "polygon", "kind", "status", "family", "probability",
    "bold", "italic", "size_px", "size_pt",
)  # fmt: skip
WORD_FIELDS = "box", "script", "family", "bold", "italic"


def load_model(path: Path | None, among: list[str] | None = None) -> FontModel:
    """It is fitted here, so that an error comes once and forked workers share the result."""
    model = FontModel.open(existing(path)) if path else FontModel.pretrained()
    model.fitted()
    model.names().among(among)
    return model


def save_new(model: FontModel, path: Path) -> None:
    """Of two commands that create one file at once, the slower must not replace the other's."""
    with drafting(path, file_mode(private=True)) as draft:
        model.save(draft)
        try:
            publish(draft, path.resolve(), new=True)
        except FileExistsError:
            raise InputError(
                f"{path}: was created meanwhile, so nothing was added; {ADD_TO_IT}"
            ) from None


@dataclass(frozen=True)
class Analyze:
    model: FontModel
    among: list[str] | None
    section: bool
    overlay: bool
    folder: Path | None  # from which a report names the pages

    def __call__(self, sample: Sample) -> Answer:
        page = sample.read()
        analysis = self.model.analyze(replace(sample, image=page, page=0), among=self.among)
        return Answer(
            where(sample) | _page_record(analysis),
            font_section(page, analysis, self.folder) if self.section else None,
            font_overlay(page, analysis) if self.overlay else None,
        )


def _page_record(analysis: FontAnalysis) -> Record:
    family = analysis.family
    judged = any(line.status != "too-little-text" for line in analysis.lines)
    without_family = "unknown" if judged else "too-little-text"
    return {
        "dpi": analysis.dpi,
        "status": without_family if family is None else "ok",
        "family": family,
        "summary": [{"family": name, "share": share} for name, share in analysis.summary.items()],
        "lines": [_line_record(line) for line in analysis.lines],
    }


def _line_record(line: LineFont) -> Record:
    return {
        **{name: getattr(line, name) for name in LINE_FIELDS},
        "candidates": [{"label": c.label, "probability": c.probability} for c in line.candidates],
        "words": [{name: getattr(word, name) for name in WORD_FIELDS} for word in line.words],
    }


def _line_rows(record: Record) -> list[Record]:
    page = {key: record[key] for key in ("file", "page")}
    rows = [{**page, "line": number, **line} for number, line in enumerate(record["lines"], 1)]
    return rows or [{**page, "status": record["status"]}]


def _heading(record: Record) -> str:
    shares = [f"{part['family'] or 'no family'} {part['share']:.0%}" for part in record["summary"]]
    heading = f"{record['file']}, page {record['page']}: {', '.join(shares) or 'no text'}"
    if not record["dpi"]:
        heading += " (no DPI: give --dpi for sizes in points)"
    if record["status"] == "unknown":
        heading += " (`fwpy font add` teaches fonts that are not shipped)"
    return heading


_STYLE_WIDTHS = {"bold": 4, "italic": 6, "size_pt": 7, "size_px": 7}
LINE_COLUMNS = Columns(
    {"line": 4, "status": 15, "family": 20, **_STYLE_WIDTHS, "probability": 11, "box": 0},
    ("file", "page", "kind"),
    _line_rows,
    _heading,
)


def embed_lines(sample: Sample) -> tuple[list[Sample], NamedImpressions]:
    """The page's lines that have text enough: each as a region, and their places."""
    page = prepare_page(sample)
    lines = NamedImpressions.of_page(shipped_method(), page)
    enough = lines.amount >= LEAST_AMOUNT
    boxes = np.array([line.box for line in page.lines], int).reshape(-1, 4)[enough]
    boxes = np.maximum(boxes + BOX_MARGIN * np.array([-1, -1, 1, 1]), 0)
    return [replace(sample, region=tuple(box)) for box in boxes.tolist()], lines[enough]


@dataclass(frozen=True)
class Annotate:
    """A task is an image whose label is its layout's path. Without an output it is in place."""

    model: FontModel
    layouts: Path
    output: Path | None
    dpi: float | None

    def tasks(self, images: Path, skip_existing: bool) -> list[Sample]:
        from fwpy.ocr import pair_files

        pairs = pair_files(self.layouts, images) if images.is_dir() else [(self.layouts, [images])]
        if self.output and self.layouts.resolve() in (inner := self.output.resolve()).parents:
            pairs = [pair for pair in pairs if inner not in pair[0].resolve().parents]
        if not pairs:
            raise InputError(f"{self.layouts}: the folder holds no layout files")
        if images.is_dir():
            name_unread(images)
            paired = {image for _, found in pairs for image in found}
            alone = (image for image in image_files(images) if image not in paired)
            name_unused(alone, f"{self.layouts} has no layout file of that name")
        tasks = []
        for layout, found in pairs:
            if len(found) != 1:
                problem = "several images" if found else "no image"
                fail(f"{layout}: {images} has {problem} of that name")
            elif not (skip_existing and _has_same_lines(self._target(layout), layout)):
                tasks.append(Sample(found[0], str(layout)))
        return tasks

    def __call__(self, task: Sample) -> Record:
        from fwpy.ocr import annotate

        layout = Path(str(task.label))
        target = self._target(layout)
        if self.output:
            self.check_target(layout)
        make_folder(target.parent)
        pages = annotate(
            layout, task.image, target, self.model, dpi=self.dpi, in_place=not self.output
        )
        lines = [line for page in pages for line in page.lines]
        named = sum(line.status == "ok" for line in lines)
        counts = {"pages": len(pages), "lines": len(lines), "named": named}
        return {"file": str(layout), "output": str(target), **counts}

    def check_target(self, layout: Path) -> None:
        target = self._target(layout)
        check_ours(target, f"an annotation of {layout}", lambda _: _has_same_lines(target, layout))

    def _target(self, layout: Path) -> Path:
        return (self.output or self.layouts) / layout.relative_to(self.layouts)


def _has_same_lines(target: Path, layout: Path) -> bool:
    """Annotating changes no line's outline or text, so these show whose annotation a file is."""
    from fwpy.layout import read_layout

    def lines(path: Path) -> list[object]:
        return [
            (line.polygon.tolist(), "".join(line.element.xpath(_TEXT)).split())
            for page in read_layout(path).pages
            for line in page.lines
        ]

    with suppress(InputError, FileError):
        return lines(target) == lines(layout)
    return False
