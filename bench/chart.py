"""Draws what weftfft-rivals printed as an SVG chart: each row's speed against its faster rival.

Usage: python bench/chart.py FORWARD.tsv INVERSE.tsv > chart.svg
"""

import csv
import sys
from html import escape
from pathlib import Path

LEFT, TOP, ROW, WIDTH = 250, 56, 18, 470
COLOURS = {"forward": "#1f6fb2", "inverse": "#e08a1e"}


def speed_ups(path: Path) -> dict[str, float]:
    """By the row's label. A row without a time from weftfft and from a rival is left out."""
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    ratios = {}
    for row in csv.DictReader(lines, delimiter="\t"):
        rivals = [float(row[name]) for name in ("cufft_ms", "vkfft_ms") if row[name] != "-"]
        if rivals and row["weft_ms"] != "-":
            batch = "" if row["batch"] == "1" else f"{row['batch']} of "
            label = f"{row['kind']} {row['precision']} {batch}{row['shape']}"
            ratios[label] = min(rivals) / float(row["weft_ms"])
    return ratios


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def picture(width: int, height: int, parts: list[str]) -> str:
    size = f'width="{width}" height="{height}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *parts, "</svg>"])


def chart(series: dict[str, dict[str, float]]) -> str:
    labels = list(series["forward"])
    halves = int(2 * max(max(ratios.values()) for ratios in series.values())) + 1
    scale = 2 * WIDTH / halves
    bottom = TOP + ROW * len(labels)
    parts = [text(LEFT, 20, "Speed, as a multiple of the faster of cuFFT and VkFFT")]
    for number, (name, ratios) in enumerate(series.items()):
        parts.append(text(LEFT + 80 * number, 40, f"■ {name}", colour=COLOURS[name]))
        for row, label in enumerate(labels):
            y, width = TOP + ROW * row + 2 + 7 * number, scale * ratios.get(label, 0)
            parts.append(f'<rect x="{LEFT}" y="{y}" width="{width:.1f}" height="6" fill="{COLOURS[name]}"/>')
    parts += [text(LEFT - 8, TOP + ROW * row + 13, label, "end") for row, label in enumerate(labels)]
    for half in range(halves + 1):
        x = LEFT + scale * half / 2
        opacity = 1 if half == 2 else 0.15
        parts.append(f'<path d="M{x:.1f} {TOP}V{bottom}" stroke="#222" opacity="{opacity}"/>')
        parts.append(text(x, bottom + 16, f"{half / 2:g}", "middle"))
    return picture(LEFT + WIDTH + 20, bottom + 26, parts)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    series = {name: speed_ups(Path(path)) for name, path in zip(COLOURS, sys.argv[1:], strict=True)}
    if not all(series.values()):
        sys.exit("A table has no row with times from both weftfft and a rival.")
    print(chart(series))


if __name__ == "__main__":
    main()
