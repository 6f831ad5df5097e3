"""The int4 group of the `quantised` suite: `ops.int4_linear` against cuBLAS in bf16 and PyTorch's own int4."""

import argparse
import copy
import itertools
import json
import math
import random
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from attention_suite import log_uniform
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
Row = dict[str, Any]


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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=[*GROUPS])
    parser.add_argument("--repeats", type=int, default=1, help="draw so many times as many shapes")
    parser.add_argument("--json", type=Path, help="write the rows here, as tilework-bench does")
    options = parser.parse_args()
    line = "{group:11} {shape:18} {layout:11} {microseconds:8.1f} us {bf16_ratio:6.3f} of bf16 {ratio:6.3f} of {peer}"
    rows = []
    for row in suite(options.seed, options.groups, options.repeats):
        print(line.format_map(row) + ("" if row["verified"] else "  OUR RESULT IS WRONG"), flush=True)
        rows.append({"suite": "quantised", "kernel": "int4", **row, "device": torch.cuda.get_device_name()})
    for group in options.groups:
        for key, name in (("bf16_ratio", "bf16"), ("ratio", "the faster peer")):
            ratios = [row[key] for row in rows if row["group"] == group]
            print(
                f"{group}, of {name}: geometric mean {statistics.geometric_mean(ratios):.3f}, least {min(ratios):.3f}"
            )
    if options.json:
        options.json.write_text(json.dumps(rows, indent=2) + "\n")
    raise SystemExit(not all(row["verified"] for row in rows))


if __name__ == "__main__":
    main()
