"""Draws when two warpgroups have the tensor cores, and who waits for whom."""

from IPython.display import SVG

SCALE, LEFT, HEIGHT = 14, 130, 24
LANES = {"warpgroup 0": 10, "tensor cores": 70, "warpgroup 1": 130}
COLOURS = ("#9ecae9", "#f7cf8a")


def box(lane: str, start: float, length: float, words: str, colour: str) -> str:
    x, y = LEFT + SCALE * start, LANES[lane]
    return (
        f'<rect x="{x}" y="{y}" width="{SCALE * length}" height="{HEIGHT}" fill="{colour}" stroke="white"/>'
        f'<text x="{x + SCALE * length / 2}" y="{y + 16}" text-anchor="middle">{words}</text>'
    )


def arrow(source: str, ended: float, target: str, started: float) -> str:
    down = LANES[source] < LANES[target]
    start = f"{LEFT + SCALE * ended} {LANES[source] + HEIGHT * down}"
    end = f"{LEFT + SCALE * started} {LANES[target] + HEIGHT * (not down)}"
    return f'<path d="M{start}L{end}" stroke="#444" marker-end="url(#tip)"/>'


def turns(product: float, softmax: float, tiles: int = 3) -> SVG:
    parts = [f'<text x="8" y="{y + 16}">{lane}</text>' for lane, y in LANES.items()]
    free = 0.0  # when the tensor cores are
    weighed = [0.0, 0.0]  # when each warpgroup's latest softmax ends
    for tile in range(tiles):
        for group, colour in enumerate(COLOURS):
            lane, start = f"warpgroup {group}", max(free, weighed[group])
            parts.append(box("tensor cores", start, product, f"Q·K{tile}", colour))
            free = start + product
            parts += [box(lane, free, softmax, f"softmax {tile}", colour), arrow("tensor cores", free, lane, free)]
            if tile > 0:
                parts.append(arrow(lane, weighed[group], "tensor cores", start))
                parts.append(box("tensor cores", free, product, f"P{tile - 1}·V{tile - 1}", colour))
            weighed[group] = free + softmax
            free += product * (tile > 0)
    width = LEFT + SCALE * max(free, *weighed) + 10
    return SVG(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="164" font-family="sans-serif" font-size="12">'
        '<marker id="tip" markerWidth="7" markerHeight="6" refX="7" refY="3" orient="auto"><path d="M0 0L7 3L0 6z"/>'
        f'</marker><rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )
