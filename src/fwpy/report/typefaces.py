"""A clustering's groups, each with some of its lines, so that a reader can name them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from fwpy.fonts.model import FontModel
from fwpy.read.samples import Sample
from fwpy.report.document import open_report, picture, short_path, text

MOST_SHOWN = 8  # lines of a group
LINE_SIDE, LINE_HEIGHT = 1100, 56  # pixels
GUIDE = (
    "<p>Each group is one typeface, and the largest comes first. In the manifest that "
    "<code>-o</code> writes, replace a group's label with the typeface's name, and give the "
    "manifest to <code>fwpy font add</code>. Give groups in one typeface the same name.</p>\n"
)


def write_typefaces(path: Path, groups: Mapping[str, Sequence[Sample]], model: FontModel) -> None:
    """The samples' regions are their lines' boxes. ``model`` suggests names."""
    shown = {label: _spread(lines) for label, lines in groups.items()}
    crops = _crops([line for lines in shown.values() for line in lines])
    total = sum(map(len, groups.values()))
    with open_report(path, "Typefaces") as report:
        report.add(GUIDE)
        for label, lines in groups.items():
            own = [crops[line] for line in shown[label]]
            rows = "".join(map(_row, shown[label], own))
            report.add(
                f"<h2>{text(label)}</h2><p>{_extent(lines, total)} {_suggestion(own, model)}</p>"
                f"<table>{rows}</table>\n"
            )


def _spread(lines: Sequence[Sample]) -> list[Sample]:
    """Lines from all through a group, so that a mixed one shows as such."""
    places = np.linspace(0, len(lines) - 1, min(len(lines), MOST_SHOWN)).round().astype(int)
    return [lines[place] for place in places]


def _crops(lines: Sequence[Sample]) -> dict[Sample, Image.Image]:
    """Each page is read once."""
    by_page = defaultdict(list)
    for line in lines:
        by_page[line.path, line.page].append(line)
    crops = {}
    for own in by_page.values():
        pixels = own[0].read().pixels
        for line in own:
            x0, y0, x1, y1 = line.region
            crops[line] = Image.fromarray(pixels[y0:y1, x0:x1].copy())
    return crops


def _extent(lines: Sequence[Sample], total: int) -> str:
    pages = len({(line.path, line.page) for line in lines})
    return f"Lines: {len(lines)} ({len(lines) / total:.0%}). Pages: {pages}."


def _suggestion(crops: Sequence[Image.Image], model: FontModel) -> str:
    names = Counter(model.identify(crop).label for crop in crops)
    name, count = names.most_common(1)[0]
    if name is None or 2 * count <= len(crops):
        return "No shipped font fits most of the lines below."
    return f"The shipped model calls {count} of the {len(crops)} below <b>{text(name)}</b>."


def _row(line: Sample, crop: Image.Image) -> str:
    side = min(LINE_SIDE, max(round(LINE_HEIGHT * crop.width / crop.height), 4 * LINE_HEIGHT))
    where = f"{text(short_path(line.path or ''))}, page {line.page + 1}"
    # The report's style would shrink the line to a thumbnail, from which no typeface can be told.
    shown = picture(crop, side, "a line").replace("<img", '<img style="max-height:none"', 1)
    return f'<tr><td style="white-space:normal">{shown}</td><td class="note">{where}</td></tr>'
