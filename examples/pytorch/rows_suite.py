"""The benchmark's `rows` suite: the norms, softmax, quantising and the transpose against a copy, on drawn shapes."""

import json
import random
from collections.abc import Callable, Iterator
from typing import Any

import torch
from operators import transpose
from suites import Row, log_uniform, parser_for, print_means
from torch import Tensor
from torch.nn import functional

import tilework
from tilework import ops

ELEMENTS = 1 << 28  # 512 MB of bf16
SHORTEST, LONGEST = 768, 262144
BLOCKS = {"fp8_row": None, "fp8_1x128": (1, 128), "fp8_128x128": (128, 128)}
GROUPS = ["rms_norm", "layer_norm", "softmax", "transpose", *BLOCKS]


def lengths(draw: random.Random, count: int, some_odd: bool) -> Iterator[int]:
    """One from each of `count` equal bands of the logarithm. A third are odd, and the others multiples of 128."""
    bounds = [round(SHORTEST * (LONGEST / SHORTEST) ** (i / count)) for i in range(count + 1)]
    first_odd = draw.randrange(3)
    for i in range(count):
        length = log_uniform(draw, bounds[i], bounds[i + 1] - 1)
        yield length | 1 if some_odd and i % 3 == first_odd else 128 * round(length / 128)


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    total = x + residual
    return functional.rms_norm(total.float(), weight.shape, weight.float(), 1e-5), total


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return functional.layer_norm(x.float(), weight.shape, weight.float(), bias.float())


def quantize(x: Tensor, block: tuple[int, int] | None) -> tuple[Tensor, Tensor]:
    """The values before they are rounded, and the scales."""
    height, width = block or (1, x.shape[1])
    padded = functional.pad(x.abs(), (0, -x.shape[1] % width, 0, -len(x) % height))
    scales = padded.view(len(padded) // height, height, -1, width).amax((1, 3)).float() / 448
    return x / scales.repeat_interleave(height, 0).repeat_interleave(width, 1)[: len(x), : x.shape[1]], scales


def problem(group: str, x: Tensor) -> tuple[Callable[..., Any], Callable[..., Any], list[Tensor], float]:
    """Our call, its reference in float32, their operands, and the bytes that it moves over those of a copy of `x`."""
    weight, bias = torch.randn_like(x[0]), torch.randn_like(x[0])
    if group == "rms_norm":
        return ops.add_rms_norm, add_rms_norm, [x, torch.randn_like(x), weight], 2
    if group == "layer_norm":
        return ops.layer_norm, layer_norm, [x, weight, bias], 1
    if group == "softmax":
        return ops.softmax, lambda x: x.float().softmax(1), [x], 1
    if group == "transpose":
        return transpose, torch.t, [x], 1
    return lambda x: ops.quantize(x, BLOCKS[group]), lambda x: quantize(x, BLOCKS[group]), [x], 0.75


def against_a_copy(group: str, rows: int, columns: int) -> Row:
    x = torch.randn(rows, columns, device="cuda", dtype=torch.bfloat16)
    ours, reference, operands, moved = problem(group, x)
    tolerance = 0 if group == "transpose" else 2**-4 if group in BLOCKS else 2**-7
    found = tilework.bench(ours, lambda x, *_: x.clone(), operands, reference=reference, tolerance=tolerance, rounds=7)
    rate, peer_rate = 2e-9 * moved * x.nbytes / found.seconds, 2e-9 * x.nbytes / found.peer_seconds
    row = {"group": group, "shape": f"{rows}x{columns}", "layout": "t", "type": "bf16", "kernel": group, "peer": "copy"}
    return row | {"rate": rate, "peer_rate": peer_rate, "ratio": rate / peer_rate, "verified": found.verified}


def suite(seed: int, groups: list[str]) -> Iterator[Row]:
    """Rates are in GB/s, read and written. Weights and scales do not count."""
    draw = random.Random(seed)
    torch.manual_seed(seed)
    # A GEMM takes block scales only for multiples of 128.
    drawn = {group: [*lengths(draw, 3 if group in BLOCKS else 12, BLOCKS.get(group) is None)] for group in GROUPS}
    for group in groups:
        for columns in drawn[group]:
            rows = ELEMENTS // columns
            if group == "transpose":  # the target's rows are as aligned as the source's
                rows = rows | 1 if columns % 2 == 1 else rows // 128 * 128
            yield against_a_copy(group, rows, columns)


def main() -> None:
    options = parser_for(__doc__, GROUPS).parse_args()
    line = "{group:11} {shape:14} {rate:7.1f} {peer_rate:7.1f} {ratio:6.3f}"
    rows = []
    for row in suite(options.seed, options.groups):
        print(line.format_map(row) + ("" if row["verified"] else "  OUR RESULT IS WRONG"), flush=True)
        rows.append({"suite": "rows", **row, "device": torch.cuda.get_device_name()})
    print_means(rows)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=2) + "\n")
    raise SystemExit(not all(row["verified"] for row in rows))


if __name__ == "__main__":
    main()
