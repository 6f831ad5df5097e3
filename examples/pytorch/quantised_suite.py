"""The benchmark's `quantised` suite: scaled fp8 and grouped products against PyTorch's, on drawn shapes."""

import json
import random
from collections.abc import Callable, Iterator

import torch
from quantised_shapes import Experts, Layer, experts, layers
from suites import Row, parser_for, print_means
from torch import Tensor
from torch.nn import functional

import tilework
from tilework import ops

GROUPS = ["rows", "blocks", "grouped", "grouped-fp8", "gathered"]
FP8, BF16 = torch.float8_e4m3fn, torch.bfloat16


def normal(*shape: int, dtype: torch.dtype) -> Tensor:
    return torch.randn(shape, device="cuda", dtype=BF16).to(dtype)


def scales(*shape: int) -> Tensor:
    return torch.rand(shape, device="cuda") + 0.5


def widened(x: Tensor, of_x: Tensor, rows: int, columns: int) -> Tensor:
    """In float64, where so many rows and columns share a scale."""
    each = of_x.double().repeat_interleave(rows, 0).repeat_interleave(columns, 1)
    return x.double() * each[: x.shape[0], : x.shape[1]]


def race(
    ours: Callable[..., Tensor], peer: Callable[..., Tensor], operands: list[Tensor], exact: Tensor, depth: int
) -> Row:
    found = tilework.bench(ours, peer, operands, reference=lambda *_: exact, rounds=7)
    work = 2e-12 * exact.numel() * depth
    rates = {"microseconds": 1e6 * found.seconds, "rate": work / found.seconds, "peer_rate": work / found.peer_seconds}
    return rates | {"ratio": found.ratio, "verified": found.verified}


def scaled(layer: Layer, in_blocks: bool) -> Row:
    """The peer's blocks need an M that is a multiple of 4, and a multiple of 4 scales along K. It gets them ready."""
    m, n, k = layer
    rows = -(-m // 4) * 4 if in_blocks else m
    a, b = normal(rows, k, dtype=FP8), normal(n, k, dtype=FP8).T
    if in_blocks:
        operands = [a, b, scales(k // 128, rows).T, scales(n // 128, -(-k // 512) * 4).T]
        exact = widened(a, operands[2], 1, 128)[:m] @ widened(b, operands[3], 128, 128)
    else:
        operands = [a, b, scales(m, 1), scales(1, n)]
        exact = widened(a, operands[2], 1, 1) @ widened(b, operands[3], 1, 1)

    def ours(a: Tensor, b: Tensor, of_a: Tensor, of_b: Tensor) -> Tensor:
        return ops.scaled_matmul(a[:m], b, of_a[:m], of_b)

    def peer(a: Tensor, b: Tensor, of_a: Tensor, of_b: Tensor) -> Tensor:
        if not in_blocks or k % 512 == 0:
            return torch._scaled_mm(a, b, of_a, of_b, out_dtype=BF16, use_fast_accum=False)
        kinds = functional.ScalingType  # only this form of the call takes the padded scales
        return functional.scaled_mm(a, b, of_a, kinds.BlockWise1x128, of_b, kinds.BlockWise128x128)

    error, theirs = (float((call(*operands)[:m] - exact).norm()) for call in (ours, peer))
    row = {"shape": f"{m}x{n}x{k}", "type": "e4m3", "peer": "_scaled_mm", "error_ratio": error / theirs}
    return row | race(ours, peer, operands, exact, k)


def grouped(case: Experts, group: str) -> Row:
    """In fp8 the peer has scales for rows, since it takes no blocks. It gathers and scatters in further kernels."""
    counts, n, k = case
    m, dtype = sum(counts), FP8 if group == "grouped-fp8" else BF16
    a, b = normal(m, k, dtype=dtype), normal(len(counts), n, k, dtype=dtype).mT
    ends = torch.tensor(counts, device="cuda").cumsum(0).int()
    order = torch.randperm(m, device="cuda") if group == "gathered" else torch.arange(m, device="cuda")
    indices, back = order.int(), order.argsort()
    of_a, of_b = scales(k // 128, m).T, scales(len(counts), n // 128, k // 128).mT
    of_rows, of_columns = scales(m), scales(len(counts), n)
    wide = widened(a, of_a, 1, 128) if dtype == FP8 else a.double()
    parts = [
        rows @ (widened(b[g], of_b[g], 128, 128) if dtype == FP8 else b[g].double())
        for g, rows in enumerate(wide[order].split(counts))
    ]

    def ours(a: Tensor, b: Tensor) -> Tensor:
        if group == "gathered":
            return ops.grouped_matmul(a, b, ends=ends, gather=indices, scatter=indices)
        if dtype == FP8:
            return ops.grouped_matmul(a, b, ends=ends, scale_a=of_a, scale_b=of_b)
        return ops.grouped_matmul(a, b, ends=ends)

    def peer(a: Tensor, b: Tensor) -> Tensor:
        if group == "gathered":
            return torch._grouped_mm(a.index_select(0, order), b, ends).index_select(0, back)
        if dtype == FP8:
            return torch._scaled_grouped_mm(a, b, of_rows, of_columns, ends, out_dtype=BF16)
        return torch._grouped_mm(a, b, ends)

    name, of_peer = ("e4m3", "_scaled_grouped_mm") if dtype == FP8 else ("bf16", "_grouped_mm")
    row = {"shape": f"{len(counts)}:{m}x{n}x{k}", "type": name, "peer": of_peer}
    return row | race(ours, peer, [a, b], torch.cat(parts)[back], k)


def suite(seed: int, groups: list[str]) -> Iterator[Row]:
    """Rates are in TFLOP/s. The three grouped kinds have the same shapes."""
    draw = random.Random(seed)
    torch.manual_seed(seed)
    dense, sparse = {"rows": [*layers(draw, 4)], "blocks": [*layers(draw, 4)]}, [*experts(draw, 4)]
    for group in groups:
        if group in dense:
            yield from ({"group": group} | scaled(layer, group == "blocks") for layer in dense[group])
        else:
            yield from ({"group": group} | grouped(case, group) for case in sparse)


def main() -> None:
    options = parser_for(__doc__, GROUPS).parse_args()
    common = {"suite": "quantised", "layout": "tn", "device": torch.cuda.get_device_name()}
    rows = []
    for row in suite(options.seed, options.groups):
        remarks = (f" error {row['error_ratio']:.4f}" if "error_ratio" in row else "") + (
            "" if row["verified"] else "  OUR RESULT IS WRONG"
        )
        print(
            "{group:11} {shape:22} {microseconds:8.1f} us {rate:7.1f} {peer_rate:7.1f} {ratio:6.3f}".format_map(row)
            + remarks,
            flush=True,
        )
        rows.append(common | {"kernel": row["group"]} | row)
    print_means(rows)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=2) + "\n")
    raise SystemExit(not all(row["verified"] and row.get("error_ratio", 1) < 1.01 for row in rows))


if __name__ == "__main__":
    main()
