"""The int4 group of the `quantised` suite: `ops.int4_linear` against cuBLAS in bf16 and PyTorch's own int4."""

import copy
import itertools
import json
import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import torch
from suites import Row, log_uniform, parser_for, print_means
from torch import Tensor

import tilework
from tilework import ops

GROUP = 128
LARGE = 128e6  # bytes of bf16 weights
# For each group: its bands of M, the draws in each, and the least size of the weights.
GROUPS = {
    "layers": ([(1, 64), (65, 1023), (1024, 16384)], 4, 0),
    "large 1-16": ([(1, 16)], 12, LARGE),
    "large 17-64": ([(17, 64)], 12, LARGE),
}


def layer(draw: random.Random, band: tuple[int, int], least_bytes: float) -> tuple[int, int, int]:
    """As tools/bench/layers.hpp draws one."""
    while True:
        m, n, k = log_uniform(draw, *band), 128 * log_uniform(draw, 6, 256), 128 * log_uniform(draw, 6, 256)
        if m * n * k <= 2**40 and 2 * n * k >= least_bytes:
            return m, n, k


def packed_by_pytorch(weights: ops.Int4Weights) -> list[Tensor]:
    """Its earlier nibble is the high one, and its weight is `scale * (nibble - 8) + offset`."""
    nibbles, scales, zero_points = ops.unpack_int4(weights)
    offsets = torch.zeros_like(scales) if zero_points is None else scales * (8 - zero_points.to(scales.dtype))
    pairs = torch.stack([scales, offsets], -1).transpose(0, 1).contiguous()
    return [torch._convert_weight_to_int4pack(nibbles << 4 | nibbles >> 4, 8), pairs]


def race(m: int, n: int, k: int, zero_points: bool) -> Row:
    x = torch.randn(m, k, device="cuda", dtype=torch.bfloat16)
    weights = ops.quantize_int4(torch.randn(n, k, device="cuda", dtype=torch.bfloat16) / k**0.5, GROUP, zero_points)
    wide = ops.dequantize_int4(weights)
    wanted = x.float() @ wide.float().T

    def ours(x: Tensor, data: Tensor) -> Tensor:
        own = copy.copy(weights)
        own.data = data
        return ops.int4_linear(x, own)

    def against(peer: Callable[..., Tensor], *theirs: Tensor) -> Any:
        """`bench` rotates our weights through more memory than the L2 has, and this does so for the peer's."""
        count = math.ceil(2 * torch.cuda.get_device_properties().L2_cache_size / theirs[0].nbytes)
        copies = itertools.cycle([[each.clone() for each in theirs] for _ in range(count)])
        return tilework.bench(
            ours, lambda x, _: peer(x, *next(copies)), [x, weights.data], reference=lambda *_: wanted, rounds=7
        )

    races = {"cuBLAS bf16": against(torch.nn.functional.linear, wide)}
    if m <= 64:  # beyond that it takes many times as long as bf16
        theirs = packed_by_pytorch(weights)
        races["PyTorch int4"] = against(lambda x, w, pairs: torch._weight_int4pack_mm(x, w, GROUP, pairs), *theirs)
    peer = min(races, key=lambda name: races[name].ratio)
    found = races[peer]
    return {
        "shape": f"{m}x{n}x{k}",
        "layout": "zero points" if zero_points else "symmetric",
        "type": "bf16",
        "microseconds": 1e6 * found.seconds,
        "rate": 2e-12 * m * n * k / found.seconds,
        "peer": peer,
        "peer_rate": 2e-12 * m * n * k / found.peer_seconds,
        "ratio": found.ratio,
        "bf16_ratio": races["cuBLAS bf16"].ratio,
        "verified": all(each.verified for each in races.values()),
    }


def suite(seed: int, groups: list[str], repeats: int) -> Iterator[Row]:
    """Rates are in TFLOP/s. Every other case has zero points."""
    torch.manual_seed(seed)
    for group in groups:
        draw = random.Random(f"{seed} {group}")
        bands, draws, least_bytes = GROUPS[group]
        for band in bands:
            for i in range(draws * repeats):
                yield {"group": group} | race(*layer(draw, band, least_bytes), i % 2 == 1)


def main() -> None:
    parser = parser_for(__doc__, GROUPS)
    parser.add_argument("--repeats", type=int, default=1, help="draw so many times as many shapes")
    options = parser.parse_args()
    line = "{group:11} {shape:18} {layout:11} {microseconds:8.1f} us {bf16_ratio:6.3f} of bf16 {ratio:6.3f} of {peer}"
    rows = []
    for row in suite(options.seed, options.groups, options.repeats):
        print(line.format_map(row) + ("" if row["verified"] else "  OUR RESULT IS WRONG"), flush=True)
        rows.append({"suite": "quantised", "kernel": "int4", **row, "device": torch.cuda.get_device_name()})
    print_means(rows, "bf16_ratio", ", of bf16")
    print_means(rows, "ratio", ", of the faster peer")
    if options.json:
        options.json.write_text(json.dumps(rows, indent=2) + "\n")
    raise SystemExit(not all(row["verified"] for row in rows))


if __name__ == "__main__":
    main()
