"""A linear layer whose weights have four bits, and their packing. docs/int4.md specifies the packed bytes."""

import functools
import math
import struct
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import _family
from ._gemm import _ACTIVATIONS, _NAMES, _lies_by_rows, _readable
from ._scaled import _functor

_kernels = _family.kernels("int4.cu", "operators::int4_product", "operators::repack_int4")

_MAGIC, _VERSION, _HEADER_BYTES = b"TILEINT4", 1, 128
_HEADER = struct.Struct("<8s6i")
_TYPES = (torch.float16, torch.bfloat16)  # in the header's order


def _packed_bytes(name: str, n: int, k: int, group: int, has_zero_points: bool) -> int:
    if n < 0 or k < 0:
        raise ValueError(f"{name}: NxK is {n}x{k}, but no size may be negative")
    if group != 32 and (group <= 0 or group % 64 != 0):
        raise ValueError(f"{name}: the group must be 32 or a multiple of 64, but is {group}")
    if k % group != 0:
        raise ValueError(f"{name}: K, {k}, is no multiple of the group, {group}")
    if k % 64 != 0:
        raise ValueError(f"{name}: K, {k}, is no multiple of 64")
    strips = (n + 63) // 64 * 4
    return _HEADER_BYTES + strips * (8 * k + k // group * (40 if has_zero_points else 32))


class Int4Weights:
    """Packed weights of `n` outputs by `k` inputs, with a scale of `dtype` for each `group` of inputs.

    `data` is a vector of bytes that describes itself. Save just that, and pass it here again when you load it. Bytes of
    another version of the format are refused. Reading the header of a tensor on a GPU waits for the GPU.
    """

    def __init__(self, data: Tensor) -> None:
        if data.dtype != torch.uint8 or data.dim() != 1:
            raise TypeError(f"Int4Weights: the data must be a vector of uint8, but is {data.dtype} {tuple(data.shape)}")
        header = bytes(data[: _HEADER.size].tolist())
        if len(data) < _HEADER_BYTES or not header.startswith(_MAGIC):
            raise ValueError("Int4Weights: these bytes do not start with the header of packed weights")
        _, version, type_number, n, k, group, has_zero_points = _HEADER.unpack(header)
        if version != _VERSION:
            raise ValueError(
                f"Int4Weights: the weights were packed in version {version} of the format, "
                f"but this release reads version {_VERSION}"
            )
        if type_number not in (0, 1) or has_zero_points not in (0, 1):
            raise ValueError("Int4Weights: the header is damaged")
        size = _packed_bytes("Int4Weights", n, k, group, has_zero_points)
        if len(data) != size:
            raise ValueError(f"Int4Weights: the header describes {size} bytes, but there are {len(data)}")
        # A view into a larger file may start anywhere, and the kernels need 16 bytes.
        self.data = data if data.is_contiguous() and data.data_ptr() % 16 == 0 else data.contiguous().clone()
        self.n: int = n
        self.k: int = k
        self.group: int = group
        self.has_zero_points = bool(has_zero_points)
        self.dtype: torch.dtype = _TYPES[type_number]

    def to(self, device: torch.device | str) -> "Int4Weights":
        """The same weights on another device."""
        return Int4Weights(self.data.to(device))

    def __repr__(self) -> str:
        zeros = "with" if self.has_zero_points else "without"
        return f"Int4Weights({self.n}x{self.k}, groups of {self.group} {zeros} zero points, {self.dtype})"


# Packing.


def _in_pairs(values: Tensor) -> Tensor:
    """Two to a byte, along the last axis."""
    return values[..., 0::2] | values[..., 1::2] << 4


def _apart(pairs: Tensor) -> Tensor:
    return torch.stack([pairs & 15, pairs >> 4], -1).flatten(-2)


def pack_int4(nibbles: Tensor, scales: Tensor, zero_points: Tensor | None = None) -> Int4Weights:
    """Packs the weights `scale * (nibble - zero point)`.

    `nibbles` is uint8 (N, K / 2), with the earlier of two nibbles in the low four bits. `scales` is (N, K / group), in
    the activations' type. `zero_points` is uint8 of the same shape, from 0 to 15; without it they are all 8.
    """
    if nibbles.dtype != torch.uint8 or (zero_points is not None and zero_points.dtype != torch.uint8):
        raise TypeError("pack_int4: the nibbles and the zero points must be uint8")
    if scales.dtype not in _TYPES:
        raise TypeError(f"pack_int4: the scales must be float16 or bfloat16, but are {scales.dtype}")
    if nibbles.dim() != 2 or scales.dim() != 2 or len(scales) != len(nibbles):
        raise ValueError(
            f"pack_int4: the shapes {tuple(nibbles.shape)} and {tuple(scales.shape)} "
            "are not (N, K / 2) and (N, K / group)"
        )
    n, k, groups = len(nibbles), 2 * nibbles.shape[1], scales.shape[1]
    if k % groups != 0 if groups > 0 else k > 0:
        raise ValueError(f"pack_int4: K, {k}, does not divide into the scales' {groups} groups")
    group = k // groups if groups > 0 else 128
    data = nibbles.new_empty(_packed_bytes("pack_int4", n, k, group, zero_points is not None))
    if zero_points is not None:
        if zero_points.shape != scales.shape:
            raise ValueError(
                f"pack_int4: the zero points must have the scales' shape, {tuple(scales.shape)}, "
                f"but have {tuple(zero_points.shape)}"
            )
        if bool((zero_points > 15).any()):
            raise ValueError(f"pack_int4: a zero point is at most 15, but one is {int(zero_points.max())}")
        zero_points = _in_pairs(torch.nn.functional.pad(zero_points.flatten(), (0, n * groups % 2)))
    plain = (nibbles.contiguous(), scales.detach().contiguous(), zero_points)
    _kernels.repack_int4[scales.dtype](False, data, len(data), n, k, group, *plain)
    return Int4Weights(data)


def _plain_like(
    data: Tensor, n: int, k: int, group: int, has_zero_points: bool, dtype: torch.dtype
) -> tuple[Tensor, Tensor, Tensor]:
    zero_bytes = (n * (k // group) + 1) // 2 if has_zero_points else 0
    return data.new_empty((n, k // 2)), data.new_empty((n, k // group), dtype=dtype), data.new_empty(zero_bytes)


@_family.primitive
def _unpack_int4(
    data: Tensor, n: int, k: int, group: int, has_zero_points: bool, dtype: torch.dtype
) -> tuple[Tensor, Tensor, Tensor]:
    nibbles, scales, zeros = _plain_like(data, n, k, group, has_zero_points, dtype)
    _kernels.repack_int4[dtype](True, data, len(data), n, k, group, nibbles, scales, zeros if has_zero_points else None)
    return nibbles, scales, zeros


torch.library.register_fake(_unpack_int4, _plain_like, lib=_family.library)


def _unpacked(
    data: Tensor, n: int, k: int, group: int, has_zero_points: bool, dtype: torch.dtype
) -> tuple[Tensor, Tensor, Tensor | None]:
    nibbles, scales, zeros = _unpack_int4(data, n, k, group, has_zero_points, dtype)
    return nibbles, scales, _apart(zeros)[: scales.numel()].view(scales.shape) if has_zero_points else None


def _dequantized(nibbles: Tensor, scales: Tensor, zero_points: Tensor | None) -> Tensor:
    n, groups = scales.shape
    values = _apart(nibbles).to(scales.dtype).view(n, groups, 2 * nibbles.shape[1] // max(groups, 1))
    return ((values - (8 if zero_points is None else zero_points[..., None])) * scales[..., None]).flatten(1)


def unpack_int4(weights: Int4Weights) -> tuple[Tensor, Tensor, Tensor | None]:
    """The arguments that `pack_int4` was given."""
    return _unpacked(weights.data, weights.n, weights.k, weights.group, weights.has_zero_points, weights.dtype)


def dequantize_int4(weights: Int4Weights) -> Tensor:
    """The (N, K) matrix of `scale * (nibble - zero point)`, rounded to the scales' type."""
    return _dequantized(*unpack_int4(weights))


def quantize_int4(weight: Tensor, group: int = 128, zero_points: bool = False) -> Int4Weights:
    """Rounds an (N, K) matrix of float16 or bfloat16 to the nearest of 16 even steps in each group, and packs it."""
    if weight.dtype not in _TYPES:
        raise TypeError(f"quantize_int4: the weight must be float16 or bfloat16, but is {weight.dtype}")
    if weight.dim() != 2:
        raise ValueError(f"quantize_int4: the weight must be (N, K), but is {tuple(weight.shape)}")
    n, k = weight.shape
    _packed_bytes("quantize_int4", n, k, group, zero_points)
    values = weight.detach().float().reshape(n, k // group, group)
    if not bool(values.isfinite().all()):
        raise ValueError("quantize_int4: the weight has an infinity or a NaN")
    least, most = values.amin(-1, keepdim=True).clamp(max=0), values.amax(-1, keepdim=True).clamp(min=0)
    scales = ((most - least) / 15 if zero_points else torch.maximum(most / 7, least / -8)).to(weight.dtype)
    step = scales.float().where(scales > 0, 1)
    zeros = (-least / step).round().clamp(0, 15) if zero_points else 8
    nibbles = _in_pairs(((values / step).round() + zeros).clamp(0, 15).to(torch.uint8).flatten(1))
    return pack_int4(nibbles, scales[..., 0], zeros[..., 0].to(torch.uint8) if isinstance(zeros, Tensor) else None)


# The product.


def _result_like(
    x: Tensor,
    data: Tensor,
    n: int,
    group: int,
    has_zero_points: bool,
    bias: Tensor | None,
    residual: Tensor | None,
    activation: int,
) -> Tensor:
    return x.new_empty((x.shape[0], n // 2 if _NAMES[activation] == "swiglu" else n))


@_family.primitive
def _int4_product(
    x: Tensor,
    data: Tensor,
    n: int,
    group: int,
    has_zero_points: bool,
    bias: Tensor | None,
    residual: Tensor | None,
    activation: int,
) -> Tensor:
    """`activation(x @ W.T + bias) + residual` on matrices."""
    out = _result_like(x, data, n, group, has_zero_points, bias, residual, activation)
    if out.numel() == 0:
        return out
    if residual is not None:
        residual = residual[None] if _lies_by_rows(residual[None]) else residual.contiguous()[None]
    function = _instance(x.dtype, bias is not None, activation, residual is not None)
    bias = None if bias is None else bias.contiguous()
    _family.start(function, *_readable(x[None]), data, n, group, has_zero_points, out[None], bias, residual)
    return out


@functools.cache
def _instance(dtype: torch.dtype, has_bias: bool, activation: int, has_residual: bool) -> Callable[..., int]:
    return _kernels.int4_product[dtype, has_bias, _functor(activation), has_residual]


def _save(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    x, data, n, group, has_zero_points, _, _, ctx.activation = inputs
    ctx.format = n, x.shape[1], group, has_zero_points, x.dtype
    ctx.save_for_backward(data)


def _backward(ctx: Any, of_out: Tensor) -> tuple[Tensor | None, ...]:
    """The weights are constants. They stay packed until their layer's turn in the backward pass."""
    wants_x, _, _, _, _, wants_bias, wants_residual = [*ctx.needs_input_grad, False, False][:7]
    if ctx.activation != 0 and (wants_x or wants_bias):
        raise RuntimeError("int4_linear: a fused activation has no derivative")
    of_x = of_out @ _dequantized(*_unpacked(*ctx.saved_tensors, *ctx.format)) if wants_x else None
    return of_x, None, None, None, None, of_out.sum(0) if wants_bias else None, of_out if wants_residual else None, None


torch.library.register_fake(_int4_product, _result_like, lib=_family.library)
torch.library.register_autograd(_int4_product, _backward, setup_context=_save, lib=_family.library)


def int4_linear(
    x: Tensor,
    weights: Int4Weights,
    bias: Tensor | None = None,
    activation: str | None = None,
    residual: Tensor | None = None,
) -> Tensor:
    """`linear(x, dequantize_int4(weights), bias, activation, residual)`, in one kernel on the packed weights."""
    if not isinstance(weights, Int4Weights):
        raise TypeError(f"int4_linear: the weights must be Int4Weights, but are {type(weights).__name__}")
    if x.dim() == 0 or x.shape[-1] != weights.k:
        raise ValueError(f"int4_linear: x must have the shape (..., {weights.k}), but has {tuple(x.shape)}")
    if activation not in _NAMES:
        raise ValueError(f"int4_linear: the activation must be one of {list(_NAMES)}, but is {activation!r}")
    if activation == "swiglu" and weights.n % 2 != 0:
        raise ValueError(f"int4_linear: swiglu pairs the columns, but there are {weights.n}")
    rows = math.prod(x.shape[:-1])
    shape = (*x.shape[:-1], weights.n // 2 if activation == "swiglu" else weights.n)
    x, bias, residual = _family.autocast(x, bias, residual)
    for name, given, wanted in (("x", x, x.shape), ("the bias", bias, (weights.n,)), ("the residual", residual, shape)):
        if given is not None and given.dtype != weights.dtype:
            raise TypeError(f"int4_linear: the weights were packed for {weights.dtype}, but {name} is {given.dtype}")
        if given is not None and given.device != weights.data.device:
            raise ValueError(f"int4_linear: the weights are on {weights.data.device}, but {name} is on {given.device}")
        if given is not None and given.shape != wanted:
            raise ValueError(f"int4_linear: {name} must have the shape {wanted}, but has {tuple(given.shape)}")

    # An activation's derivative needs its input, and a gate is a kernel's last step.
    learns = torch.is_grad_enabled() and (x.requires_grad or (bias is not None and bias.requires_grad))
    afterwards = activation if learns else None
    adds_later = afterwards is not None or activation == "swiglu"
    out = _int4_product(
        x.reshape(rows, weights.k),
        weights.data,
        weights.n,
        weights.group,
        weights.has_zero_points,
        bias,
        None if residual is None or adds_later else residual.reshape(rows, shape[-1]),
        0 if afterwards else _NAMES.index(activation),
    )
    out = (_ACTIVATIONS[afterwards].forward(out) if afterwards else out).view(shape)
    return out + residual if adds_later and residual is not None else out
