"""What the font commands do with each page, and the records that they print."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fwpy.cli.printing import Columns, Record
from fwpy.cli.running import Answer, where
from fwpy.errors import naming_file
from fwpy.fonts.recognizer import FontRecognizer
from fwpy.fonts.space import Embedded
from fwpy.io.samples import Sample
from fwpy.page.normalize import standard_lines
from fwpy.page.prepare import prepare_page
from fwpy.report import font_overlay, font_section

BOX_MARGIN = 2  # pixels


def load_model(path: Path | None) -> FontRecognizer:
    return FontRecognizer._existing(path) if path else FontRecognizer.pretrained()


@dataclass(frozen=True)
class Analyze:
    model: FontRecognizer
    among: list[str] | None
    section: bool
    overlay: bool

    def __call__(self, sample: Sample) -> Answer:
        page = sample.read()
        analysis = self.model.analyze(page, among=self.among)
        family = next(iter(analysis.summary), None)
        unknown = any(line.status == "unknown" for line in analysis.lines)
        record = {
            **where(sample),
            "dpi": analysis.dpi,
            "status": "ok" if family is not None else "unknown" if unknown else "too-little-text",
            "family": family,
            "summary": [
                {"family": name, "share": share} for name, share in analysis.summary.items()
            ],
            "lines": [
                {k: v for k, v in asdict(line).items() if k not in ("words", "amount")}
                for line in analysis.lines
            ],
        }
        return Answer(
            record,
            font_section(page, analysis) if self.section else None,
            font_overlay(page, analysis) if self.overlay else None,
        )


def _line_rows(record: Record) -> list[Record]:
    page = {key: record[key] for key in ("file", "page")}
    return [{**page, "line": n, **line} for n, line in enumerate(record["lines"], 1)] or [
        {**page, "status": record["status"]}
    ]


def _heading(record: Record) -> str:
    shares = ", ".join(
        f"{part['family'] or 'no family'} {part['share']:.0%}" for part in record["summary"]
    )
    hints = "" if record["dpi"] else " (no DPI: give --dpi for sizes in points)"
    if record["status"] == "unknown":
        hints += " (`fwpy font add` teaches fonts that are not shipped, such as Arial, Times New Roman, Tahoma and Mitra)"
    return f"{record['file']}, page {record['page']}: {shares or 'no text'}{hints}"


LINE_COLUMNS = Columns(
    {
        "line": 4,
        "status": 15,
        "family": 20,
        "bold": 4,
        "italic": 6,
        "size_pt": 7,
        "size_px": 7,
        "probability": 11,
        "box": 0,
    },
    ("file", "page"),
    _line_rows,
    _heading,
)


@dataclass(frozen=True)
class EmbedLines:
    model: FontRecognizer

    def __call__(self, sample: Sample) -> tuple[list[Sample], Embedded]:
        page = prepare_page(sample)
        boxes = [
            (max(x0 - BOX_MARGIN, 0), max(y0 - BOX_MARGIN, 0), x1 + BOX_MARGIN, y1 + BOX_MARGIN)
            for x0, y0, x1, y1 in (line.box for line in page.lines)
        ]
        return [replace(sample, region=box) for box in boxes], self.model._base().space.embed_lines(
            standard_lines(page)
        )[1]


@dataclass(frozen=True)
class Annotate:
    """The sample is the image, and its columns name the layout and the output."""

    model: FontRecognizer
    in_place: bool

    def __call__(self, sample: Sample) -> Any:
        from fwpy.ocr import annotate

        layout, output = sample.columns["layout"], Path(sample.columns["output"])
        with naming_file(output.parent):
            output.parent.mkdir(parents=True, exist_ok=True)
        pages = annotate(
            layout, sample.image, output, self.model, dpi=sample.dpi, in_place=self.in_place
        )
        lines = [line for page in pages for line in page.lines]
        return {
            "file": layout,
            "output": str(output),
            "pages": len(pages),
            "lines": len(lines),
            "named": sum(line.status == "ok" for line in lines),
        }
