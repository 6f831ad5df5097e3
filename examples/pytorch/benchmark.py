"""Checks the two operators and times them against their peers: the benchmark's `examples` suite."""

import argparse
import json
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from operators import attention, transpose
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

ROUNDS = 15
CALLS = 10
TYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32}
PEERS = {"FlashAttention": SDPBackend.FLASH_ATTENTION, "cuDNN": SDPBackend.CUDNN_ATTENTION}

Call = Callable[[], torch.Tensor]
Row = dict[str, object]


def seconds_of(call: Call) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    call()  # keeps the GPU busy while the host starts the first timed call
    start.record()
    for _ in range(CALLS):
        call()
    stop.record()
    stop.synchronize()
    return 1e-3 * float(start.elapsed_time(stop)) / CALLS


def race(ours: Call, peer: Call, work: float) -> Row:
    """They take turns, so that a drift in the clock hits both alike. The first round is a warm-up."""
    rounds = [(seconds_of(ours), seconds_of(peer)) for _ in range(ROUNDS + 1)][1:]
    rate, peer_rate = (work / statistics.median(times) for times in zip(*rounds, strict=True))
    return {"rate": rate, "peer_rate": peer_rate, "ratio": rate / peer_rate}


def over_nans(call: Call) -> torch.Tensor:
    """PyTorch's allocator gives the second call the memory of the first."""
    call().fill_(float("nan"))
    return call()


def transposes() -> Iterator[Row]:
    """In GB/s, read and written."""
    for rows, columns, name in [(16384, 16384, "f16"), (16384, 16384, "f32"), (16383, 16385, "f16")]:
        x = torch.randn(rows, columns, device="cuda", dtype=TYPES[name])
        ours = partial(transpose, x)
        verified = torch.equal(over_nans(ours), x.t())
        row = {"shape": f"{rows}x{columns}", "layout": "t", "type": name, "kernel": "transpose", "peer": "copy"}
        yield row | {"verified": verified} | race(ours, x.clone, 2e-9 * x.nbytes)


def attend_by(backend: SDPBackend, *operands: torch.Tensor, causal: bool) -> torch.Tensor:
    with sdpa_kernel(backend):
        return scaled_dot_product_attention(*operands, is_causal=causal)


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
        operands = torch.randn(3, batches, heads, length, features, device="cuda", dtype=TYPES[name])
        ours = partial(attention, *operands, causal)
        found = over_nans(ours)
        verified = True
        for batch in range(batches):
            wanted = attend_by(SDPBackend.MATH, *operands[:, batch].double(), causal=causal)
            # Each weight and each result is rounded once. A row's errors go with the size of its values.
            allowed = 2 * torch.finfo(found.dtype).eps * wanted.abs().amax(-1, keepdim=True)
            verified &= bool(((found[batch] - wanted).abs() <= allowed).all())
        work = 4e-12 * batches * heads * length**2 * features / (2 if causal else 1)
        shape = f"{batches}x{heads}x{length}x{features}"
        row = {"shape": shape, "layout": "causal" if causal else "full", "type": name, "kernel": "attention"}
        for peer, backend in PEERS.items():
            theirs = partial(attend_by, backend, *operands, causal=causal)
            yield row | {"peer": peer, "verified": verified} | race(ours, theirs, work)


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
