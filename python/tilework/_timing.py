"""Times calls on a GPU against one another, with PyTorch's events and graphs."""

import functools
import math
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

ROUNDS = 9
_ROUND_SECONDS = 5e-3
_LONGEST_SECONDS = 50e-3  # of a pass through all copies of the operands
_SHORT_SECONDS = 50e-6
_LEAST_CALLS = 40  # of a graph, whose start takes a few microseconds
_MOST_COPIES = 1024


def gpu_of(operands: Sequence[object], caller: str) -> Any:
    """The `torch.device` of the operands."""
    torch = sys.modules.get("torch")
    arrays = [each for each in operands if hasattr(type(each), "__dlpack__")]
    if torch is None or not arrays or not all(isinstance(x, torch.Tensor) and x.is_cuda for x in arrays):
        raise TypeError(f"{caller} times PyTorch's tensors on a GPU; `torch.from_dlpack` makes one of any GPU array")
    return arrays[0].device  # type: ignore[attr-defined]


def in_alternating_rounds(measures: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """The median of each, after a round to warm up. Whichever runs later can read slow, so the order alternates."""
    if rounds < 1:
        raise ValueError(f"there must be at least one round, but `rounds` is {rounds}")
    readings: list[list[float]] = [[] for _ in measures]
    for number in range(rounds + 1):
        for measure, own in list(zip(measures, readings, strict=True))[:: -1 if number % 2 else 1]:
            own.append(measure())
    return [statistics.median(own[1:]) for own in readings]


def copies_of(operands: Sequence[Any]) -> list[Any]:
    """Tensors keep their strides and their alignment."""
    import torch

    def copy(x: Any) -> Any:
        if x.numel() == 0:
            return x
        span = 1 + sum((extent - 1) * stride for extent, stride in zip(x.shape, x.stride(), strict=True))
        lead = x.data_ptr() % 256 // x.element_size()
        memory = x.new_empty(lead + span)
        memory[lead:] = x.detach().as_strided((span,), (1,))
        return memory.as_strided(x.shape, x.stride(), lead)

    copied = {id(x): copy(x) for x in operands if isinstance(x, torch.Tensor)}
    return [copied.get(id(x), x) for x in operands]


def _seconds(run: Callable[[], object], repeats: int) -> float:
    """For one of several runs."""
    import torch

    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    run()  # keeps the GPU busy while the host starts the timed runs
    start.record()
    for _ in range(repeats):
        run()
    stop.record()
    stop.synchronize()
    return max(1e-3 * float(start.elapsed_time(stop)) / repeats, 1e-7)


def _needs_graph(call: Callable[[], object]) -> bool:
    """Whether a call is short, or the host barely keeps ahead of it.

    The others are better timed as they are: in a graph a copy, for one, goes to a slower engine.
    """
    seconds = _seconds(call, 2)
    start = time.perf_counter()
    call()
    return seconds < max(_SHORT_SECONDS, 2 * (time.perf_counter() - start))


def _measure(call: Callable[..., object], sets: Sequence[Sequence[Any]], graphs: bool) -> Callable[[], float]:
    """A function that gives the seconds of one call, from a round of calls on the sets of operands."""
    import torch

    def run() -> None:
        for operands in sets:
            call(*operands)

    if graphs:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            run()
        run = graph.replay
    repeats = math.ceil(_ROUND_SECONDS / _seconds(run, 1))
    return lambda: _seconds(run, repeats) / len(sets)


def seconds_of(
    calls: Sequence[Callable[..., object]], operands: Sequence[Any], device: Any, rounds: int, graphs: bool | None
) -> list[float]:
    """For one call of each, on copies of the operands that together overflow the L2 cache twice."""
    import torch

    size = sum(x.nbytes for x in operands if isinstance(x, torch.Tensor))
    wanted = math.ceil(2 * torch.cuda.get_device_properties(device).L2_cache_size / max(size, 1))
    with torch.cuda.device(device):
        sets = [copies_of(operands)]
        # This also keeps what a first call compiles or allocates out of the graphs.
        shortest = min((_seconds(functools.partial(call, *sets[0]), 1) for call in calls), default=1.0)
        if graphs is None:
            graphs = any(_needs_graph(functools.partial(call, *sets[0])) for call in calls)
        # A long call on small operands does not wait for them.
        sets += [copies_of(operands) for _ in range(min(wanted, _MOST_COPIES, int(_LONGEST_SECONDS / shortest)) - 1)]
        sets *= math.ceil(min(_LEAST_CALLS, _ROUND_SECONDS / shortest) / len(sets))
        return in_alternating_rounds([_measure(call, sets, graphs) for call in calls], rounds)
