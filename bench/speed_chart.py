"""Draw the chart of docs/speed.md from that page's own tables, so that the two always agree.

python -m bench.speed_chart
"""

import re

from matplotlib.figure import Figure

from bench.tables import PICTURES, picture

SECTIONS = {"Whole pages": "#1f6f8b", "Kernels and classifiers": "#c77d2e"}
ROW = re.compile(r"^\| ([^|]+) \| [^|]+ \| ([^|]+) \| ([\d.]+)× \|", re.M)


def ratios(page, section):
    """The work, the peer and the ratio of each row in the section's first table."""
    text = page.split(f"\n## {section}\n")[1]
    first = next(block for block in text.strip().split("\n\n") if block.startswith("|"))
    return [(work.replace("`", ""), peer, float(ratio)) for work, peer, ratio in ROW.findall(first)]


def chart(page):
    found = {section: ratios(page, section) for section in SECTIONS}
    figure = Figure((9, 1.1 + 0.32 * sum(map(len, found.values()))), layout="constrained")
    axes = figure.subplots()
    for section, rows in found.items():
        lengths = [ratio - 1 for *_, ratio in rows]
        works = [work for work, *_ in rows]
        bars = axes.barh(works, lengths, left=1, color=SECTIONS[section], label=section)
        axes.bar_label(bars, [f"{ratio:g}× {peer}" for _, peer, ratio in rows], padding=4)
    axes.set(xscale="log", xlim=(1, 3000), xlabel="Times as fast as the other library")
    axes.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000"])
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    return figure


if __name__ == "__main__":
    picture(chart((PICTURES.parent / "speed.md").read_text(encoding="utf-8")), "speed.png")
