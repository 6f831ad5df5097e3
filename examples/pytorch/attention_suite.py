"""The benchmark's `attention` suite: `tilework.ops` against the faster of cuDNN and FlashAttention, on drawn shapes."""

import json
import math
import random
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from suites import Row, log_uniform, parser_for, print_means
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

import tilework
from tilework import ops

PEERS = {"cuDNN": SDPBackend.CUDNN_ATTENTION, "FlashAttention": SDPBackend.FLASH_ATTENTION}
MASKED_PEERS = {"cuDNN": SDPBackend.CUDNN_ATTENTION, "memory-efficient": SDPBackend.EFFICIENT_ATTENTION}
GROUPS = ["forward", "backward", "decode", "masked"]
TOKENS = 16384
PAGE = 16
LARGEST_CACHE = 2 << 30

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class Case:
    batches: int
    heads: int
    group: int
    queries: int
    keys: int
    features: int
    causal: bool
    mask: Tensor | None = None

    def operands(self) -> list[Tensor]:
        """Q, K, V and the output's gradient, with their heads interleaved as a model's projections leave them."""
        of_q, of_k = (self.queries, self.heads), (self.keys, self.heads // self.group)
        return [
            torch.randn(self.batches, *shape, self.features, device="cuda", dtype=torch.bfloat16).transpose(1, 2)
            for shape in (of_q, of_k, of_k, of_q)
        ]

    def ours(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return ops.scaled_dot_product_attention(q, k, v, self.mask, is_causal=self.causal, enable_gqa=True)

    def theirs(self, backend: SDPBackend, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        with sdpa_kernel(backend):
            mask = self.mask if self.mask is None or self.mask.dtype == torch.bool else self.mask.to(q.dtype)
            grouped = q.shape[1] > k.shape[1]
            return scaled_dot_product_attention(q, k, v, mask, is_causal=self.causal, enable_gqa=grouped)

    def row(self, group: str) -> Row:
        shape = f"{self.batches}x{self.heads}/{self.heads // self.group}x{self.keys}x{self.features}"
        return {"group": group, "shape": shape, "layout": "causal" if self.causal else "full", "type": "bf16"}


def prompts(draw: random.Random, count: int) -> Iterator[Case]:
    for i in range(count):
        features = (64, 128, 256)[i % 3]
        length = 128 * log_uniform(draw, 4, 128) if i % 2 == 0 else log_uniform(draw, 512, TOKENS)
        group, causal = draw.choice((1, 2, 4, 8)), draw.random() < 0.5
        yield Case(round(TOKENS / length), 2048 // features, group, length, length, features, causal)


def caches(draw: random.Random, count: int) -> Iterator[Case]:
    while count > 0:
        features, group = (64, 128, 256)[count % 3], draw.choice((1, 2, 4, 8))
        keys = PAGE * log_uniform(draw, 1024 // PAGE, 65536 // PAGE)
        case = Case(log_uniform(draw, 1, 128), 4096 // features, group, 1, keys, features, False)
        if 4 * case.batches * 4096 // group * keys <= LARGEST_CACHE:
            count -= 1
            yield case


def masked(draw: random.Random, count: int) -> Iterator[Case]:
    """All heads and batches share a mask, which is of bools and of numbers in turn."""
    for i, case in enumerate(prompts(draw, count)):
        numbers = torch.randn(case.queries, case.keys, device="cuda", dtype=torch.bfloat16)
        yield replace(case, group=1, causal=False, mask=numbers if i % 4 < 2 else numbers < 1)


def results(attend: Attend, operands: list[Tensor], with_gradients: bool) -> list[Tensor]:
    inputs = [x.detach().requires_grad_(with_gradients) for x in operands[:3]]
    out = attend(*inputs)
    return [out.detach(), *(torch.autograd.grad(out, inputs, operands[3]) if with_gradients else ())]


def exact_results(case: Case, operands: list[Tensor], with_gradients: bool) -> list[Tensor]:
    """In float64, for the last batch and key head. A head at a time, since that stores its scores."""
    q, k, v, given = (
        x[-1:, -heads:].double() for x, heads in zip(operands, (case.group, 1, 1, case.group), strict=True)
    )
    math_of = partial(case.theirs, SDPBackend.MATH)
    heads = [results(math_of, [q[:, [h]], k, v, given[:, [h]]], with_gradients) for h in range(case.group)]
    joined = [torch.cat(each, 1) for each in zip(*heads, strict=True)]
    return joined[:2] + [x.sum(1, keepdim=True) for x in joined[2:]]


def peers_of(case: Case, operands: list[Tensor], with_gradients: bool) -> tuple[dict[str, Attend], float]:
    """Those that take the case, and the most by which a result's error of ours exceeds the best of theirs."""
    exact = exact_results(case, operands, with_gradients)

    def errors(attend: Attend) -> list[float]:
        pairs = zip(results(attend, operands, with_gradients), exact, strict=True)
        return [float((found[-1:, -wanted.shape[1] :] - wanted).norm()) for found, wanted in pairs]

    peers: dict[str, Attend] = {}
    theirs = []
    for name, backend in (PEERS if case.mask is None else MASKED_PEERS).items():
        try:
            theirs.append(errors(partial(case.theirs, backend)))
            peers[name] = partial(case.theirs, backend)
        except RuntimeError as error:
            if "No available kernel" not in str(error):
                raise
    ratios = [ours / min(others) for ours, *others in zip(errors(case.ours), *theirs, strict=True)]
    return peers, math.inf if any(map(math.isnan, ratios)) else max(ratios)


def only_backward(attend: Attend) -> Callable[..., Any]:
    """The forward pass runs once for each set of operands.

    Its stream is the backward pass's too, and a CUDA graph cannot capture the default one.
    """
    stream = torch.cuda.Stream()
    graphs: dict[int, tuple[Tensor, Tensor, list[Tensor]]] = {}

    def backward(q: Tensor, k: Tensor, v: Tensor, given: Tensor) -> Any:
        if id(q) not in graphs:
            assert not torch.cuda.is_current_stream_capturing(), "the graph would time the forward pass too"
            inputs = [x.detach().requires_grad_() for x in (q, k, v)]
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                graphs[id(q)] = q, attend(*inputs), inputs
        return torch.autograd.grad(*graphs[id(q)][1:], given, retain_graph=True)

    return backward


def race(ours: Callable[..., Any], peer: Callable[..., Any], operands: list[Tensor], work: float) -> Row:
    # This check of every element finds what is missing or misplaced. The precision is judged in `peers_of`.
    found = tilework.bench(ours, peer, operands, reference=peer, tolerance=0.5, rounds=7)
    rates = {"rate": work / found.seconds, "peer_rate": work / found.peer_seconds}
    return rates | {"ratio": found.ratio, "verified": found.verified}


def against_the_faster(group: str, case: Case, work: float) -> Row:
    operands, backward = case.operands(), group == "backward"
    peers, error_ratio = peers_of(case, operands, backward)
    races = {
        name: race(only_backward(case.ours), only_backward(peer), operands, work)
        if backward
        else race(case.ours, peer, operands[:3], work)
        for name, peer in peers.items()
    }
    name = min(races, key=lambda name: races[name]["ratio"])
    return case.row(group) | races[name] | {"peer": name, "error_ratio": error_ratio}


def with_pages(case: Case, work: float) -> Row:
    """Against the same call with one run of keys for each batch. The pages are in a random order."""
    q, k, v, _ = case.operands()
    table = torch.randperm(case.batches * case.keys // PAGE, device="cuda", dtype=torch.int32)
    pages = [x.transpose(1, 2).reshape(-1, PAGE, *x.shape[1::2])[table.argsort()].transpose(1, 2) for x in (k, v)]
    lengths = torch.full((case.batches,), case.keys, device="cuda", dtype=torch.int32)
    found = race(
        lambda q, _k, _v, k, v, lengths, table: ops.decode_attention(q, k, v, lengths, table)[0],
        lambda q, k, v, _k, _v, lengths, _table: ops.decode_attention(q, k, v, lengths)[0],
        [q, k, v, *pages, lengths, table.view(case.batches, -1)],
        work,
    )
    return case.row("pages") | found | {"peer": "unpaged"}


def suite(seed: int, groups: list[str]) -> Iterator[Row]:
    """Rates are in TFLOP/s, where a causal mask halves the count, and for decoding in GB/s."""
    draw = random.Random(seed)
    torch.manual_seed(seed)
    drawn = {"forward": [*prompts(draw, 24)], "backward": [*prompts(draw, 12)], "decode": [*caches(draw, 12)]}
    for group in groups:
        for case in masked(draw, 12) if group == "masked" else drawn[group]:
            if group == "decode":
                gigabytes = 4e-9 * case.batches * case.heads / case.group * case.keys * case.features
                yield against_the_faster(group, case, gigabytes)
                yield with_pages(case, gigabytes)
            else:
                scores = case.batches * case.heads * case.queries * case.keys / (2 if case.causal else 1)
                products = 5 if group == "backward" else 2
                yield against_the_faster(group, case, 2e-12 * products * scores * case.features)


def large_scores() -> Iterator[float]:
    """The ratio of the errors, where scores spread by 3 to 100 and not by 1."""
    for features in (64, 128, 256):
        case = Case(1, 2, 2, 2000, 2000, features, True)
        for spread in (3, 10, 100):
            q, *others = case.operands()
            yield peers_of(case, [q * spread, *others], True)[1]


def main() -> None:
    options = parser_for(__doc__, GROUPS).parse_args()
    warnings.filterwarnings("ignore", category=UserWarning)  # why a peer lacks a kernel
    of_large = list(large_scores()) if "backward" in options.groups else []
    if of_large:
        print("error over the peers', with large scores:", *(f"{ratio:.2f}" for ratio in of_large), flush=True)
    line = "{group:9} {shape:20} {layout:6} {rate:7.1f} {peer_rate:7.1f} {ratio:6.3f}  {peer:16}"
    rows = []
    for row in suite(options.seed, options.groups):
        error = f" error {row['error_ratio']:.2f}" if "error_ratio" in row else ""
        print(line.format_map(row) + error + ("" if row["verified"] else "  OUR RESULT IS WRONG"), flush=True)
        rows.append({"suite": "attention", "kernel": "attention", **row, "device": torch.cuda.get_device_name()})
    print_means(rows)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=2) + "\n")
    worst = max(of_large + [row.get("error_ratio", 0) for row in rows])
    raise SystemExit(worst > 2 or not all(row["verified"] for row in rows))


if __name__ == "__main__":
    main()
