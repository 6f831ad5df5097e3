"""The operators that start attention's kernels, on arrays of (batch, head, position, feature), and their derivative."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import _family

_kernels = _family.kernels("attention.cu", "operators::forward", "operators::decode", "operators::backward")


def _readable(x: Tensor) -> Tensor:
    """The kernels read rows in vectors of 16 bytes."""
    steps = (stride for extent, stride in zip(x.shape[:3], x.stride()[:3], strict=True) if extent > 1)
    aligned = x.stride(3) == 1 and x.data_ptr() % 16 == 0 and all(stride % 8 == 0 for stride in steps)
    return x if aligned else x.clone(memory_format=torch.contiguous_format)


def _new_like(x: Tensor) -> Tensor:
    """Heads that are interleaved stay so."""
    batches, heads, positions, features = x.shape
    if x.stride(1) < x.stride(2):
        return x.new_empty((batches, positions, heads, features)).transpose(1, 2)
    return x.new_empty(x.shape)


@functools.cache
def _instance(name: str, dtype: torch.dtype, features: int, mask: torch.dtype | None, kind: int) -> Callable[..., int]:
    instance: Callable[..., int] = getattr(_kernels, name)[(dtype, features, mask or "void", kind)]
    return instance


def _start(
    name: str, arrays: tuple[Any, ...], mask: Tensor | None, alibi: Tensor | None, cap: float, *others: Any
) -> None:
    if mask is not None and mask.dtype == torch.bool:
        mask = mask.view(torch.uint8)
    q = arrays[0]
    # As `variant_of` numbers them.
    kind = (cap > 0) + 2 * (alibi is not None) if mask is None else 4 + (mask.stride(3) != 1 and mask.shape[3] > 1)
    function = _instance(name, q.dtype, q.shape[3], None if mask is None else mask.dtype, kind)
    _family.start(function, *arrays, mask, alibi, *others)


def _results_like(q: Tensor, *_: Any) -> tuple[Tensor, Tensor]:
    return _new_like(q), q.new_empty(q.shape[:3], dtype=torch.float32)


def _is_decoding(q: Tensor, k: Tensor) -> bool:
    """Whether the heads that share a key head have few queries between them, on a card that has the kernel for that."""
    few = q.shape[2] == 1 or q.shape[2] * q.shape[1] <= 32 * k.shape[1]
    return bool(few and (not q.is_cuda or torch.cuda.get_device_capability(q.device) == (9, 0)))


@_family.primitive
def _attend(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    alibi: Tensor | None,
    query_starts: Tensor | None,
    key_starts: Tensor | None,
    scale: float,
    cap: float,
    before: int,
    after: int,
    from_start: bool,
) -> tuple[Tensor, Tensor]:
    """The output and the log-sum-exp."""
    out, logarithms = _results_like(q)
    if query_starts is not None:  # rows may lie outside all sequences
        out.zero_()
        logarithms.fill_(-torch.inf)
    if out.numel() > 0:
        name = "decode" if query_starts is None and _is_decoding(q, k) else "forward"
        arrays = (*map(_readable, (q, k, v)), out, logarithms.unsqueeze(3))
        _start(name, arrays, mask, alibi, cap, query_starts, key_starts, scale, cap, before, after, from_start)
    return out, logarithms


@_family.primitive
def _attend_to_cache(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    alibi: Tensor | None,
    lengths: Tensor | None,
    page_table: Tensor | None,
    scale: float,
    cap: float,
    before: int,
    after: int,
) -> tuple[Tensor, Tensor]:
    out, logarithms = _results_like(q)
    if out.numel() > 0:
        # A cache is too large to copy in silence, so one that is not aligned is refused.
        arrays = (_readable(q), k, v, out, logarithms.unsqueeze(3))
        _start("decode", arrays, None, alibi, cap, lengths, page_table, scale, cap, before, after, False)
    return out, logarithms


def _gradients_like(q: Tensor, k: Tensor, v: Tensor, *_: Any) -> tuple[Tensor, Tensor, Tensor]:
    return _new_like(q), _new_like(k), _new_like(v)


@_family.primitive
def _attend_backward(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    logarithms: Tensor,
    of_out: Tensor,
    of_logarithms: Tensor | None,
    mask: Tensor | None,
    alibi: Tensor | None,
    query_starts: Tensor | None,
    key_starts: Tensor | None,
    scale: float,
    cap: float,
    before: int,
    after: int,
    from_start: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    gradients = _gradients_like(q, k, v)
    if query_starts is not None or q.numel() == 0:
        for gradient in gradients:
            gradient.zero_()
    if q.numel() > 0:
        given = (_readable(of_out), None if of_logarithms is None else of_logarithms.unsqueeze(3))
        arrays = (*map(_readable, (q, k, v, out)), logarithms.unsqueeze(3), *given, *gradients)
        rest = (scale, cap, before, after, from_start, torch.are_deterministic_algorithms_enabled())
        _start("backward", arrays, mask, alibi, cap, query_starts, key_starts, *rest)
    return gradients


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*inputs[:3], *output, *inputs[3:7])
    ctx.numbers = inputs[7:]


def _backward(ctx: Any, of_out: Tensor | None, of_logarithms: Tensor | None) -> tuple[Tensor | None, ...]:
    q, k, v, out, logarithms, *others = ctx.saved_tensors
    of_out = torch.zeros_like(out) if of_out is None else of_out
    return (*_attend_backward(q, k, v, out, logarithms, of_out, of_logarithms, *others, *ctx.numbers), *[None] * 9)


def _no_second_derivative(*_: Any) -> None:
    raise NotImplementedError("attention has no second derivative")


torch.library.register_fake(_attend, _results_like, lib=_family.library)
torch.library.register_fake(_attend_to_cache, _results_like, lib=_family.library)
torch.library.register_fake(_attend_backward, _gradients_like, lib=_family.library)
torch.library.register_autograd(_attend, _backward, setup_context=_save, lib=_family.library)
torch.library.register_autograd(_attend_backward, _no_second_derivative, lib=_family.library)
