"""`matmul` and `linear`: views and broadcasts around one operator on batches of matrices, and its derivative."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from . import _family

_TYPES = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
_product_for = _family.kernels("gemm.cu", "operators::product").product


def _swiglu(x: Tensor) -> Tensor:
    return functional.silu(x[..., 0::2]) * x[..., 1::2]


def _swiglu_backward(gradient: Tensor, x: Tensor) -> Tensor:
    gate, value = x[..., 0::2], x[..., 1::2]
    return torch.stack([_silu_backward(gradient * value, gate), gradient * functional.silu(gate)], -1).flatten(-2)


def _silu_backward(gradient: Tensor, x: Tensor) -> Tensor:
    if not torch.is_grad_enabled():
        return torch.ops.aten.silu_backward(gradient, x)
    logistic = x.sigmoid()  # PyTorch's kernel has no derivative of its own
    return gradient * logistic * (1 + x * (1 - logistic))


class _Activation(NamedTuple):
    functor: str
    forward: Callable[[Tensor], Tensor]
    backward: Callable[[Tensor, Tensor], Tensor]
    """From the result's gradient and the activation's input."""
    is_exact: bool
    """Whether the functor is good for more than 16 bits."""


_ACTIVATIONS = {
    "relu": _Activation("Relu", functional.relu, lambda g, x: torch.ops.aten.threshold_backward(g, x, 0), True),
    "gelu": _Activation("Gelu", functional.gelu, torch.ops.aten.gelu_backward, True),
    "gelu_tanh": _Activation(
        "fuse::GeluTanh",
        functools.partial(functional.gelu, approximate="tanh"),
        functools.partial(torch.ops.aten.gelu_backward, approximate="tanh"),
        False,
    ),
    "silu": _Activation("fuse::Silu", functional.silu, _silu_backward, False),
    "swiglu": _Activation("fuse::SwiGlu", _swiglu, _swiglu_backward, False),
}
# The operator takes an index into these. A DTensor remembers shardings by integer arguments, and would ignore a string.
_NAMES = (None, *_ACTIVATIONS)


# The operator on (batch, row, column).


def _lies_by_rows(x: Tensor) -> bool | None:
    """None if its matrices are neither row-major nor column-major."""
    (_, rows, columns), (_, down, across) = x.shape, x.stride()
    by_rows = (columns <= 1 or across == 1) and (rows <= 1 or down >= columns)
    by_columns = (rows <= 1 or down == 1) and (columns <= 1 or across >= rows)
    if by_rows and by_columns:
        return bool(columns > 1 or rows <= 1)  # a vector is one run, which needs no padding between its elements
    return True if by_rows else False if by_columns else None


def _readable(x: Tensor) -> tuple[Tensor, bool]:
    by_rows = _lies_by_rows(x)
    return (x.contiguous(), True) if by_rows is None else (x, by_rows)


def _results_like(
    a: Tensor, b: Tensor, bias: Tensor | None, residual: Tensor | None, activation: int, keep: bool
) -> tuple[Tensor, Tensor]:
    batches, rows, columns = a.shape[0], a.shape[1], b.shape[2]
    out = a.new_empty((batches, rows, columns // 2 if _NAMES[activation] == "swiglu" else columns))
    return out, a.new_empty((batches, rows, columns if keep else 0))


@_family.primitive
def _product(
    a: Tensor, b: Tensor, bias: Tensor | None, residual: Tensor | None, activation: int, keep: bool
) -> tuple[Tensor, Tensor]:
    """`activation(a @ b + bias) + residual`, and with `keep` what the activation was given."""
    out, before = _results_like(a, b, bias, residual, activation, keep)
    if out.numel() == 0:
        return out, before
    (a, a_by_rows), (b, b_by_rows) = _readable(a), _readable(b)
    if residual is not None and not _lies_by_rows(residual):
        residual = residual.contiguous()
    orders = ("nt"[a_by_rows], "nt"[b_by_rows]) if a.is_cuda else "tn"
    function = _instance(a.dtype, *orders, bias is not None, keep, _NAMES[activation], residual is not None)
    bias = None if bias is None else bias.contiguous()
    arguments = (a, a_by_rows, b, b_by_rows, out, bias, before if keep else None, residual)
    if workspace_bytes := function(*arguments, None):
        function(*arguments, a.new_empty(workspace_bytes, dtype=torch.uint8))
    return out, before


@functools.cache
def _instance(
    dtype: torch.dtype, a: str, b: str, has_bias: bool, keep: bool, activation: str | None, has_residual: bool
) -> Callable[..., int]:
    functor = "tilework::" + (_ACTIVATIONS[activation].functor if activation else "Identity")
    return _product_for[dtype, f"tilework::Order::{a}", f"tilework::Order::{b}", has_bias, keep, functor, has_residual]


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    a, b, _, _, activation, ctx.keep = inputs
    ctx.activation = _NAMES[activation]
    ctx.by_columns = [x.stride(1) == 1 and x.stride(2) != 1 for x in (a, b)]
    ctx.set_materialize_grads(False)
    # Each operand is needed only for the other's gradient.
    ctx.save_for_backward(a if b.requires_grad else None, b if a.requires_grad else None, output[1])
    if not ctx.keep:
        ctx.mark_non_differentiable(output[1])


def _plain_product(a: Tensor, b: Tensor, by_columns: bool) -> Tensor:
    """A gradient lies as its operand does, or autograd would copy it."""
    return _plain_product(b.mT, a.mT, False).mT if by_columns else _product(a, b, None, None, 0, False)[0]


def _backward(ctx: Any, of_out: Tensor | None, of_before: Tensor | None) -> tuple[Tensor | None, ...]:
    a, b, before = ctx.saved_tensors
    wants_a, wants_b, wants_bias, wants_residual = [*ctx.needs_input_grad, False, False][:4]
    of_sums = of_out
    if ctx.activation and of_out is not None and (wants_a or wants_b or wants_bias):
        of_sums = _ACTIVATIONS[ctx.activation].backward(of_out, before)
    if ctx.keep and of_before is not None:
        of_sums = of_before if of_sums is None else of_sums + of_before
    if of_sums is None:
        return (None,) * 6
    return (
        _plain_product(of_sums, b.mT, ctx.by_columns[0]) if wants_a else None,
        _plain_product(a.mT, of_sums, ctx.by_columns[1]) if wants_b else None,
        of_sums.sum((0, 1)) if wants_bias else None,
        of_out if wants_residual else None,
        None,
        None,
    )


def _shardings(a: Any, b: Any, bias: Any, residual: Any, activation: int, keep: bool) -> list[Any]:
    """How DTensors may lie along one axis of their mesh for each rank to compute its own part."""
    from torch.distributed.tensor import Partial, Replicate, Shard

    whole = Replicate()
    # out, before, a, b, bias; the residual lies as `out` does.
    ways = [(whole,) * 5, (Shard(0),) * 4 + (whole,), (Shard(1),) * 3 + (whole,) * 2]
    if _NAMES[activation] != "swiglu" or b.shape[2] % (2 * b.mesh.size()) == 0:
        ways.append((Shard(2), Shard(2) if keep else whole, whole, Shard(2), Shard(0)))
    if _NAMES[activation] is None:
        ways.append((Partial(), whole, Shard(2), Shard(1), Partial()))
    return [
        ([out, before], [of_a, of_b, None if bias is None else of_bias, None if residual is None else out, None, None])
        for out, before, of_a, of_b, of_bias in ways
    ]


if torch.distributed.is_available():
    from torch.distributed.tensor.experimental import register_sharding

    register_sharding(_product)(_shardings)
torch.library.register_fake(_product, _results_like, lib=_family.library)
torch.library.register_autograd(_product, _backward, setup_context=_save, lib=_family.library)


# The public operators.


def _fuses(activation: str, x: Tensor) -> bool:
    if x.dtype.itemsize > 2:
        return _ACTIVATIONS[activation].is_exact
    if activation != "swiglu" or not x.is_cuda:
        return True
    # A gate needs the tensor cores.
    return bool(torch.cuda.get_device_capability(x.device) >= ((7, 5) if x.dtype == torch.float16 else (8, 0)))


def _fused(
    name: str,
    a: Tensor,
    b: Tensor,
    bias: Tensor | None,
    activation: str | None,
    residual: Tensor | None,
    shape: Callable[[int], tuple[int, ...]],
) -> Tensor:
    """`a` and `b` are (batch, row, column), and `shape` gives the result's from the number of its columns."""
    a, b, bias, residual = _family.autocast(a, b, bias, residual)
    if a.dtype not in _TYPES:
        raise TypeError(f"{name}: the type must be float16, bfloat16, float32 or float64, but is {a.dtype}")
    for other in (b, bias, residual):
        if other is not None and other.dtype != a.dtype:
            raise TypeError(f"{name}: all operands must have one type, but there are {a.dtype} and {other.dtype}")
        if other is not None and other.device != a.device:
            raise ValueError(f"{name}: all operands must be on one device, but are on {a.device} and {other.device}")
    if activation is not None and activation not in _ACTIVATIONS:
        raise ValueError(f"{name}: the activation must be None or one of {list(_ACTIVATIONS)}, but is {activation!r}")
    columns = b.shape[2]
    if bias is not None and bias.shape != (columns,):
        raise ValueError(f"{name}: the bias must have the shape ({columns},), but has {tuple(bias.shape)}")
    if activation == "swiglu":
        if columns % 2 != 0:
            raise ValueError(f"{name}: swiglu pairs the columns, but there are {columns}")
        columns //= 2
    result_shape = shape(columns)
    if residual is not None:
        if residual.shape != result_shape:
            raise ValueError(
                f"{name}: the residual must have the shape {result_shape}, but has {tuple(residual.shape)}"
            )
        residual = residual.reshape(a.shape[0], a.shape[1], columns)

    afterwards = None if activation is None or _fuses(activation, a) else activation
    activation = None if afterwards else activation
    adds_later = afterwards is not None or activation == "swiglu"  # a gate is a kernel's last step
    keep = activation is not None and torch.is_grad_enabled()
    keep = keep and (a.requires_grad or b.requires_grad or (bias is not None and bias.requires_grad))
    out = _product(a, b, bias, None if adds_later else residual, _NAMES.index(activation), keep)[0]
    if afterwards:
        out = _ACTIVATIONS[afterwards].forward(out)
    return (out + residual if adds_later and residual is not None else out).view(result_shape)


@_family.composite
def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, activation: str | None = None, residual: Tensor | None = None
) -> Tensor:
    """`activation(torch.nn.functional.linear(x, weight, bias)) + residual`, in one kernel.

    The activation is "relu", "gelu", "gelu_tanh", "silu" or "swiglu". The last halves the width: feature j of its
    result is `silu(y[2 * j]) * y[2 * j + 1]`.
    """
    if x.dim() == 0 or weight.dim() != 2 or x.shape[-1] != weight.shape[1]:
        raise ValueError(f"linear: the shapes {tuple(x.shape)} and {tuple(weight.shape)} are not (..., K) and (N, K)")
    rows = x.shape[:-1]
    a = x.reshape(1, math.prod(rows), x.shape[-1])
    return _fused("linear", a, weight.t().unsqueeze(0), bias, activation, residual, lambda n: (*rows, n))


@_family.composite
def matmul(
    a: Tensor, b: Tensor, bias: Tensor | None = None, activation: str | None = None, residual: Tensor | None = None
) -> Tensor:
    """`activation(torch.matmul(a, b) + bias) + residual`, in one kernel. See `linear` for the activations."""
    if a.dim() == 0 or b.dim() == 0 or a.shape[-1] != b.shape[max(b.dim() - 2, 0)]:
        raise ValueError(f"matmul: the shapes {tuple(a.shape)} and {tuple(b.shape)} are not (..., K) and (..., K, N)")
    depth, has_columns = a.shape[-1], b.dim() > 1
    if b.dim() <= 2:
        rows = tuple(a.shape[:-1])
        a, b = a.reshape(1, math.prod(rows), depth), b.reshape(1, depth, b.shape[1] if has_columns else 1)
    else:
        pairs = zip(reversed(a.shape[:-2]), reversed(b.shape[:-2]), strict=False)
        if any(one != other and one != 1 and other != 1 for one, other in pairs):
            raise ValueError(
                f"matmul: the batches of the shapes {tuple(a.shape)} and {tuple(b.shape)} do not broadcast"
            )
        batches = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        rows = (*batches, *a.shape[-2:-1])
        a = a if a.dim() > 1 else a.unsqueeze(0)
        a, b = (x.expand(*batches, *x.shape[-2:]).reshape(math.prod(batches), *x.shape[-2:]) for x in (a, b))
    return _fused("matmul", a, b, bias, activation, residual, lambda n: (*rows, n) if has_columns else rows)
