"""Checks the two operators and times them against their peers: the benchmark's `examples` suite."""

import argparse
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import torch
from operators import attention, transpose
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

import tilework

ROUNDS = 15
TYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}
PEERS = {"FlashAttention": SDPBackend.FLASH_ATTENTION, "cuDNN": SDPBackend.CUDNN_ATTENTION}

Row = dict[str, object]


def rates(comparison: tilework.Comparison, work: float) -> Row:
    rate, peer_rate = work / comparison.seconds, work / comparison.peer_seconds
    return {"verified": comparison.verified, "rate": rate, "peer_rate": peer_rate, "ratio": comparison.ratio}


def transposes() -> Iterator[Row]:
    """In GB/s, read and written."""
    for rows, columns, name in [(16384, 16384, "f16"), (16384, 16384, "f32"), (16383, 16385, "f16")]:
        x = torch.randn(rows, columns, device="cuda", dtype=TYPES[name])
        comparison = tilework.bench(transpose, torch.clone, [x], reference=torch.t, tolerance=0, rounds=ROUNDS)
        row = {"shape": f"{rows}x{columns}", "layout": "t", "type": name, "kernel": "transpose", "peer": "copy"}
        yield row | rates(comparison, 2e-9 * x.nbytes)


def attend_by(backend: SDPBackend, *operands: torch.Tensor, causal: bool) -> torch.Tensor:
    with sdpa_kernel(backend):
        return scaled_dot_product_attention(*operands, is_causal=causal)


def attend_exactly(*operands: torch.Tensor, causal: bool) -> torch.Tensor:
    """A batch at a time, since it stores the scores."""
    batches = zip(*(x.double() for x in operands), strict=True)
    return torch.stack([attend_by(SDPBackend.MATH, *batch, causal=causal) for batch in batches])


def attentions() -> Iterator[Row]:
    """In TFLOP/s. A causal mask halves the count."""
    batches, heads, length = 4, 16, 4096
    for features, name, causal in [
        (128, "f16", False),
        (128, "bf16", False),
        (128, "f16", True),
        (64, "f16", False),
        (64, "f16", True),
    ]:
        operands = list(torch.randn(3, batches, heads, length, features, device="cuda", dtype=TYPES[name]))
        ours, exact = partial(attention, causal=causal), partial(attend_exactly, causal=causal)
        # Each weight is rounded once. The first queries of a causal head average few values, so their errors are
        # large beside a typical result.
        tolerance = (32 if causal else 4) * torch.finfo(TYPES[name]).eps
        work = 4e-12 * batches * heads * length**2 * features / (2 if causal else 1)
        shape = f"{batches}x{heads}x{length}x{features}"
        row = {"shape": shape, "layout": "causal" if causal else "full", "type": name, "kernel": "attention"}
        for peer, backend in PEERS.items():
            theirs = partial(attend_by, backend, causal=causal)
            comparison = tilework.bench(ours, theirs, operands, reference=exact, tolerance=tolerance, rounds=ROUNDS)
            yield row | {"peer": peer} | rates(comparison, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, help="write the rows here, as tilework-bench does")
    path = parser.parse_args().json
    line = "{kernel:10} {shape:14} {layout:6} {type:4} {rate:7.1f} {peer_rate:7.1f} {ratio:6.3f}  {peer}"
    rows = []
    for suite in (transposes, attentions):
        for row in suite():
            print(line.format_map(row) + ("" if row["verified"] else "  OUR RESULT IS WRONG"), flush=True)
            rows.append({"suite": "examples", **row, "device": torch.cuda.get_device_name()})
    if path:
        path.write_text(json.dumps(rows, indent=2) + "\n")
    raise SystemExit(not all(row["verified"] for row in rows))


if __name__ == "__main__":
    main()
