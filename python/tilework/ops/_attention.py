"""Attention's public operators: they test their arguments, and bring them into the kernels' shapes."""

import math

import torch
from torch import Tensor

from . import _family
from ._attention_kernels import _attend, _attend_to_cache

_UNLIMITED = 2**31 - 1

Window = tuple[int | None, int | None]


def _checked(name: str, q: Tensor, k: Tensor, v: Tensor, paged: bool = False) -> None:
    """They are (batch, head, position, feature)."""
    shapes = f"{tuple(q.shape)}, {tuple(k.shape)} and {tuple(v.shape)}"
    if q.dtype not in (torch.float16, torch.bfloat16) or k.dtype != q.dtype or v.dtype != q.dtype:
        raise TypeError(
            f"{name}: the types must be all float16 or all bfloat16, but are {q.dtype}, {k.dtype}, {v.dtype}"
        )
    if k.device != q.device or v.device != q.device:
        raise ValueError(f"{name}: the operands must be on one device, but are on {q.device}, {k.device}, {v.device}")
    if q.dim() != 4 or k.dim() != 4 or k.shape != v.shape or k.shape[3] != q.shape[3]:
        raise ValueError(f"{name}: the shapes {shapes} are not (B, H, L, E), (B, Hk, S, E) and (B, Hk, S, E)")
    if not paged and k.shape[0] != q.shape[0]:
        raise ValueError(f"{name}: the shapes {shapes} differ in their batches")
    if q.shape[3] not in (64, 128, 256):
        raise ValueError(f"{name}: a head must have 64, 128 or 256 features, but has {q.shape[3]}")
    if q.shape[1] > 0 and (k.shape[1] == 0 or q.shape[1] % k.shape[1] != 0):
        raise ValueError(f"{name}: {q.shape[1]} heads are no multiple of the {k.shape[1]} key heads")


def _numbers(
    name: str, scale: float | None, softcap: float | None, causal: bool, window: Window
) -> tuple[float, float, int, int]:
    """The scale, the cap and the window, as the kernels take them."""
    for which, value in (("scale", scale), ("softcap", softcap)):
        if value is not None and not 1e-30 < value < 1e30:
            raise ValueError(f"{name}: `{which}` must be positive and finite, but is {value}")
    is_pair = isinstance(window, tuple | list) and len(window) == 2
    if not is_pair or any(side is not None and side < 0 for side in window):
        raise ValueError(f"{name}: the window must be (before, after), each None or at least 0, but is {window}")
    before, after = (_UNLIMITED if side is None else min(side, _UNLIMITED) for side in window)
    return float(scale or 0), float(softcap or 0), before, 0 if causal else after


def _beside(
    name: str, which: str, x: Tensor | None, q: Tensor, dtype: torch.dtype, *shape: int | None
) -> Tensor | None:
    """An array of numbers that goes with the operands. An extent of None is any."""
    if x is None:
        return None
    _family.require_tensor(name, f"`{which}`", x)
    if x.dtype != dtype:
        raise TypeError(f"{name}: `{which}` must be {dtype}, but is {x.dtype}")
    if x.device != q.device:
        raise ValueError(f"{name}: `{which}` must be on {q.device}, but is on {x.device}")
    if x.dim() != len(shape) or any(want is not None and want != has for want, has in zip(shape, x.shape, strict=True)):
        wanted = ", ".join("any" if extent is None else str(extent) for extent in shape)
        raise ValueError(f"{name}: `{which}` must have the shape ({wanted}), but has {tuple(x.shape)}")
    if x.requires_grad and torch.is_grad_enabled():
        raise NotImplementedError(f"{name}: `{which}` has no gradient; detach it")
    return x if x.stride(-1) == 1 else x.contiguous()


def _cast(q: Tensor, k: Tensor, v: Tensor) -> list[Tensor]:
    return [x for x in _family.autocast(q, k, v) if x is not None]


@_family.composite
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """`torch.nn.functional.scaled_dot_product_attention`, without dropout."""
    name = "scaled_dot_product_attention"
    if dropout_p != 0:
        raise NotImplementedError(f"{name}: there is no dropout, but `dropout_p` is {dropout_p}")
    operands = _cast(query, key, value)
    rank = max(x.dim() for x in operands)
    if min(x.dim() for x in operands) < 2:
        raise ValueError(f"{name}: each operand needs an axis of positions and one of features")
    q, k, v = (x[(None,) * (4 - x.dim())] for x in operands)
    if not enable_gqa and k.shape[-3] not in (1, q.shape[-3]):
        raise ValueError(f"{name}: {q.shape[-3]} heads and {k.shape[-3]} key heads need `enable_gqa`")
    batches = torch.broadcast_shapes(*(x.shape[:-3] for x in (q, k, v)))

    def batched(x: Tensor, *own: int) -> Tensor:
        return x.expand(*batches, *own).reshape(math.prod(batches), *own)

    q, k, v = (batched(x, *x.shape[-3:]) for x in (q, k, v))
    _checked(name, q, k, v)
    if attn_mask is not None:
        scores = (*batches, q.shape[1], q.shape[2], k.shape[2])
        if attn_mask.dtype not in (torch.bool, torch.float32, q.dtype):
            raise TypeError(f"{name}: `attn_mask` must be bool, float32 or {q.dtype}, but is {attn_mask.dtype}")
        pairs = zip(reversed(attn_mask.shape), reversed(scores), strict=False)
        if attn_mask.dim() > len(scores) or any(has not in (1, want) for has, want in pairs):
            raise ValueError(f"{name}: `attn_mask` of {tuple(attn_mask.shape)} does not broadcast to {scores}")
        _beside(name, "attn_mask", attn_mask[..., None], q, attn_mask.dtype, *attn_mask.shape, 1)
        attn_mask = batched(attn_mask, *scores[-3:])
    out = _attend(q, k, v, attn_mask, None, None, None, *_numbers(name, scale, None, is_causal, (None, None)), True)[0]
    return out.view((*batches, *out.shape[1:])[-rank:])


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    *,
    causal: bool = False,
    window: Window = (None, None),
    scale: float | None = None,
    softcap: float | None = None,
    alibi: Tensor | None = None,
    query_starts: Tensor | None = None,
    key_starts: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The output and each query's log-sum-exp, for operands of (batch, head, position, feature).

    A query sees its own key and the `window` of so many before and after it. The last query's own key is the last one.
    With `query_starts`, the one batch is sequences that start there, and the last number is where the last one ends.
    """
    name = "attention"
    q, k, v = _cast(q, k, v)
    _checked(name, q, k, v)
    alibi = _beside(name, "alibi", alibi, q, torch.float32, q.shape[1])
    query_starts = _beside(name, "query_starts", query_starts, q, torch.int32, None)
    if query_starts is not None:
        if q.shape[0] != 1:
            raise ValueError(f"{name}: packed sequences must be (1, H, total, E), but `q` is {tuple(q.shape)}")
        if query_starts.shape[0] == 0:
            raise ValueError(f"{name}: `query_starts` is empty, but needs a number more than there are sequences")
        if key_starts is None and q.shape[2] != k.shape[2]:
            raise ValueError(f"{name}: {q.shape[2]} queries and {k.shape[2]} keys need `key_starts` too")
        key_starts = query_starts if key_starts is None else key_starts
        key_starts = _beside(name, "key_starts", key_starts, q, torch.int32, query_starts.shape[0])
    elif key_starts is not None:
        raise ValueError(f"{name}: `key_starts` needs `query_starts`")
    return _attend(
        q, k, v, None, alibi, query_starts, key_starts, *_numbers(name, scale, softcap, causal, window), False
    )


def decode_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    lengths: Tensor | None = None,
    page_table: Tensor | None = None,
    *,
    causal: bool = True,
    window: Window = (None, None),
    scale: float | None = None,
    softcap: float | None = None,
    alibi: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """`attention` for the last few queries of a cache that holds `lengths` keys. It has no gradient.

    With a `page_table` of (batch, page of the sequence), `k` and `v` are (page, head, position, feature).
    """
    name = "decode_attention"
    _checked(name, q, k, v, paged=page_table is not None)
    if torch.is_grad_enabled() and any(x.requires_grad for x in (q, k, v)):
        raise NotImplementedError(f"{name}: it has no gradient; use `attention`, or `torch.no_grad()`")
    if k.stride(3) != 1 or v.stride(3) != 1:
        raise ValueError(f"{name}: a cache's features must be adjacent, but the strides are {k.stride()}, {v.stride()}")
    alibi = _beside(name, "alibi", alibi, q, torch.float32, q.shape[1])
    lengths = _beside(name, "lengths", lengths, q, torch.int32, q.shape[0])
    page_table = _beside(name, "page_table", page_table, q, torch.int32, q.shape[0], None)
    if page_table is not None and page_table.stride(0) < page_table.shape[1]:
        page_table = page_table.contiguous()
    return _attend_to_cache(q, k, v, alibi, lengths, page_table, *_numbers(name, scale, softcap, causal, window))
