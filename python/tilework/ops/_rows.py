"""The norms, `softmax` and `quantize`, on the last axis. Their derivatives are made of PyTorch's operators."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import _family

_TYPES = (torch.float16, torch.bfloat16, torch.float32)
_FP8_TYPES = (torch.float8_e4m3fn, torch.float8_e5m2)
_BLOCKS: tuple[object, ...] = (None, (1, 128), (128, 128))  # in the order of `QuantizeBy`
_BY_ROW, _BY_1X128, _BY_128X128 = range(3)
_kernels = _family.kernels("rows.cu", "operators::norm", "operators::softmax", "operators::quantize")


def _as_rows(x: Tensor) -> Tensor:
    """A matrix whose rows are contiguous: a view, if there is one."""
    matrix = x.reshape(-1, x.shape[-1])
    return matrix if matrix.stride(1) == 1 else matrix.contiguous()


def _require_rows(name: str, x: Tensor, axes: int = 1) -> None:
    if x.dtype not in _TYPES:
        raise TypeError(f"{name}: x is {x.dtype}, but must be float16, bfloat16 or float32")
    if x.dim() < axes:
        raise ValueError(f"{name}: x has {x.dim()} axes, but needs at least {axes}")


# The norms.


def _normed_like(
    x: Tensor, residual: Tensor | None, weight: Tensor | None, bias: Tensor | None, eps: float, centered: bool
) -> tuple[Tensor, Tensor]:
    return x.new_empty(x.shape), x.new_empty(0 if residual is None else x.shape)


@_family.primitive
def _norm(
    x: Tensor, residual: Tensor | None, weight: Tensor | None, bias: Tensor | None, eps: float, centered: bool
) -> tuple[Tensor, Tensor]:
    """The norm of `x + residual`, and that sum if there is a residual."""
    out, total = _normed_like(x, residual, weight, bias, eps, centered)
    if x.numel() > 0:
        weight, bias = (None if vector is None else vector.contiguous() for vector in (weight, bias))
        added, written = (None, None) if residual is None else (_as_rows(residual), _as_rows(total))
        _kernels.norm[x.dtype, centered](_as_rows(x), added, weight, bias, eps, _as_rows(out), written)
    return out, total


def _save_norm(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    x, residual, weight, _, ctx.eps, ctx.centered = inputs
    ctx.adds = residual is not None
    ctx.save_for_backward(output[1] if ctx.adds else x, weight)
    if not ctx.adds:
        ctx.mark_non_differentiable(output[1])


def _norm_backward(ctx: Any, of_out: Tensor, of_total: Tensor) -> tuple[Tensor | None, ...]:
    given, weight = ctx.saved_tensors
    x, gradient = given.float(), of_out.float()
    if ctx.centered:
        x = x - x.mean(-1, keepdim=True)
    scale = (x.square().mean(-1, keepdim=True) + ctx.eps).rsqrt()
    normal = x * scale
    of_normal = gradient if weight is None else gradient * weight
    of_x = scale * (of_normal - normal * (of_normal * normal).mean(-1, keepdim=True))
    if ctx.centered:
        of_x = of_x - of_x.mean(-1, keepdim=True)
    of_x = (of_x + of_total if ctx.adds else of_x).to(given.dtype)
    of_weight = (gradient * normal).sum_to_size(x.shape[-1]).to(given.dtype) if ctx.needs_input_grad[2] else None
    of_bias = gradient.sum_to_size(x.shape[-1]).to(given.dtype) if ctx.needs_input_grad[3] else None
    return of_x, of_x if ctx.adds else None, of_weight, of_bias, None, None


torch.library.register_fake(_norm, _normed_like, lib=_family.library)
torch.library.register_autograd(_norm, _norm_backward, setup_context=_save_norm, lib=_family.library)


def _checked_norm(
    name: str, x: Tensor, residual: Tensor | None, weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor]:
    _require_rows(name, x)
    others = {"residual": (residual, x.shape), "weight": (weight, x.shape[-1:]), "bias": (bias, x.shape[-1:])}
    for what, (other, shape) in others.items():
        _family.require_tensor(name, what, other)
        if other is not None and (other.dtype, other.device) != (x.dtype, x.device):
            raise TypeError(f"{name}: {what} is {other.dtype} on {other.device}, but x is {x.dtype} on {x.device}")
        if other is not None and other.shape != shape:
            raise ValueError(f"{name}: {what} has the shape {tuple(other.shape)}, but needs {tuple(shape)}")
    return _norm(x, residual, weight, bias, eps, name.endswith("layer_norm"))


@_family.composite
def rms_norm(x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5) -> Tensor:
    """`x / sqrt(mean(x²) + eps) * weight + bias` along the last axis."""
    return _checked_norm("rms_norm", x, None, weight, bias, eps)[0]


@_family.composite
def layer_norm(x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5) -> Tensor:
    """`(x - mean(x)) / sqrt(variance(x) + eps) * weight + bias` along the last axis."""
    return _checked_norm("layer_norm", x, None, weight, bias, eps)[0]


@_family.composite
def add_rms_norm(
    x: Tensor, residual: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> tuple[Tensor, Tensor]:
    """`rms_norm` of `x + residual`, and that sum."""
    return _checked_norm("add_rms_norm", x, residual, weight, bias, eps)


@_family.composite
def add_layer_norm(
    x: Tensor, residual: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, eps: float = 1e-5
) -> tuple[Tensor, Tensor]:
    """`layer_norm` of `x + residual`, and that sum."""
    return _checked_norm("add_layer_norm", x, residual, weight, bias, eps)


# Softmax.


def _softmax_like(x: Tensor, scale: float) -> Tensor:
    return x.new_empty(x.shape)


@_family.primitive
def _row_softmax(x: Tensor, scale: float) -> Tensor:
    out = _softmax_like(x, scale)
    if x.numel() > 0:
        _kernels.softmax[x.dtype](_as_rows(x), scale, _as_rows(out))
    return out


def _save_softmax(ctx: Any, inputs: tuple[Tensor, float], output: Tensor) -> None:
    ctx.scale = inputs[1]
    ctx.save_for_backward(output)


def _softmax_backward(ctx: Any, of_out: Tensor) -> tuple[Tensor, None]:
    (out,) = ctx.saved_tensors
    of_scaled = torch.ops.aten._softmax_backward_data(of_out, out, -1, out.dtype)
    return of_scaled if ctx.scale == 1 else of_scaled * ctx.scale, None


torch.library.register_fake(_row_softmax, _softmax_like, lib=_family.library)
torch.library.register_autograd(_row_softmax, _softmax_backward, setup_context=_save_softmax, lib=_family.library)


@_family.composite
def softmax(x: Tensor, dim: int = -1, scale: float = 1.0) -> Tensor:
    """`torch.softmax(scale * x, dim)`, for a positive `scale`. Unless that axis is contiguous, `x` is copied first."""
    _require_rows("softmax", x)
    return _row_softmax(x.movedim(dim, -1), scale).movedim(-1, dim)


# Quantising.


def _quantized_like(x: Tensor, by: int, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    *outer, columns = x.shape
    across = 1 if by == _BY_ROW else (columns + 127) // 128
    if by == _BY_128X128:
        outer[-1] = (outer[-1] + 127) // 128
    if by == _BY_1X128:  # a GEMM reads the scales of many rows for one block of columns
        scales = x.new_empty((across, *outer), dtype=torch.float32).movedim(0, -1)
    else:
        scales = x.new_empty((*outer, across), dtype=torch.float32)
    return x.new_empty(x.shape, dtype=dtype), scales


@_family.primitive
def _quantize(x: Tensor, by: int, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    out, scales = _quantized_like(x, by, dtype)
    if x.numel() > 0:
        # No block may hold rows of two matrices.
        parts = math.prod(x.shape[:-2]) if by == _BY_128X128 and x.shape[-2] % 128 != 0 else 1
        matrices = (each.chunk(parts) for each in (_as_rows(x), _as_rows(out), scales.view(-1, scales.shape[-1])))
        for of_x, of_out, of_scales in zip(*matrices, strict=True):
            _kernels.quantize[x.dtype, dtype](of_x, by, of_out, of_scales)
    return out, scales


torch.library.register_fake(_quantize, _quantized_like, lib=_family.library)


@_family.composite
def quantize(
    x: Tensor, block: Sequence[int] | None = None, dtype: torch.dtype = torch.float8_e4m3fn
) -> tuple[Tensor, Tensor]:
    """`x` in fp8, and float32 scales that it is to be multiplied by. It has no derivative.

    There is a scale for each row, or for each `block` of the last two axes: `(1, 128)` or `(128, 128)`.
    """
    if (shape := tuple(block) if isinstance(block, tuple | list) else block) not in _BLOCKS:
        raise ValueError(f"quantize: the block is {shape}, but must be None, (1, 128) or (128, 128)")
    by = _BLOCKS.index(shape)
    _require_rows("quantize", x, 2 if by == _BY_128X128 else 1)
    if dtype not in _FP8_TYPES:
        raise TypeError(f"quantize: dtype is {dtype}, but must be float8_e4m3fn or float8_e5m2")
    if by == _BY_ROW and x.shape[-1] == 0:
        raise ValueError("quantize: a row of no columns has no scale")
    return _quantize(x.detach(), by, dtype)
