#!/usr/bin/env python3
"""Draws one suite of tilework-bench's JSON as an SVG bar chart: `scripts/chart.py rows.json sm90 > chart.svg`."""

import json
import sys
from html import escape
from pathlib import Path

OURS, PEER = "#0072b2", "#e69f00"
TIMES = "\N{MULTIPLICATION SIGN}"
LEFT, TOP, LONGEST, PITCH = 230, 52, 420, 24


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, length: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{length:.1f}" height="9" fill="{colour}"/>'


def chart(path: Path, suite: str) -> str:
    rows = [row for row in json.loads(path.read_text()) if row["suite"] == suite and row["peer"]]
    if not rows:
        sys.exit(f"error: {path} has no comparison of the suite {suite}")
    scale = LONGEST / max(max(row["rate"], row["peer_rate"]) for row in rows)
    width, height = LEFT + LONGEST + 110, TOP + PITCH * len(rows) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"',
        '  font-family="sans-serif" font-size="12">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        text(LEFT, 18, f"Tera-operations a second on {rows[0]['device']}, and the ratio"),
        bar(LEFT, 29, 20, OURS) + text(LEFT + 26, 38, "Tilework"),
        bar(LEFT + 110, 29, 20, PEER) + text(LEFT + 136, 38, rows[0]["peer"].split()[0]),
    ]
    for number, row in enumerate(rows):
        y = TOP + PITCH * number
        end = LEFT + scale * max(row["rate"], row["peer_rate"])
        parts += [
            text(LEFT - 8, y + 14, f"{row['type']} {row['layout']} {row['shape'].replace('x', TIMES)}", "end"),
            bar(LEFT, y, scale * row["rate"], OURS) + bar(LEFT, y + 10, scale * row["peer_rate"], PEER),
            text(end + 6, y + 14, f"{row['rate']:.0f}, {row['ratio']:.2f}{TIMES}"),
        ]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(chart(Path(sys.argv[1]), sys.argv[2]))
