"""Draws the dissipation that the Taylor-Green example wrote as an SVG chart.

Usage: python bench/dissipation_chart.py dissipation.tsv > dissipation.svg
"""

import csv
import math
import sys
from pathlib import Path

from chart import COLOURS, picture, text

LEFT, TOP, WIDTH, HEIGHT = 60, 30, 500, 240
# Between two lines of the grid.
STEP = 0.002
MOST_POINTS = 300


def chart(curve: list[tuple[float, float]]) -> str:
    seconds = math.ceil(curve[-1][0] - 1e-3)
    steps = math.ceil(max(value for _, value in curve) / STEP)
    bottom = TOP + HEIGHT
    parts = [text(LEFT, 18, "Dissipation"), text(LEFT + WIDTH / 2, bottom + 34, "Time", "middle")]
    parts += [
        text(LEFT + WIDTH * time / seconds, bottom + 16, str(time), "middle") for time in range(seconds + 1)
    ]
    for step in range(steps + 1):
        y = bottom - HEIGHT * step // steps
        parts.append(f'<path d="M{LEFT} {y}h{WIDTH}" stroke="#222" opacity="0.15"/>')
        parts.append(text(LEFT - 8, y + 4, f"{step * STEP:g}", "end"))
    points = " ".join(
        f"{LEFT + WIDTH * time / seconds:.1f},{bottom - HEIGHT * value / STEP / steps:.1f}"
        for time, value in curve[:: math.ceil(len(curve) / MOST_POINTS)]
    )
    parts.append(f'<polyline points="{points}" fill="none" stroke="{COLOURS["forward"]}" stroke-width="2"/>')
    return picture(LEFT + WIDTH + 20, bottom + 44, parts)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    rows = csv.DictReader(Path(sys.argv[1]).read_text().splitlines(), delimiter="\t")
    print(chart([(float(row["time"]), float(row["dissipation"])) for row in rows]))


if __name__ == "__main__":
    main()
