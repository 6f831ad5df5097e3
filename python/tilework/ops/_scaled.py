"""`scaled_matmul` and `grouped_matmul`: the products of a served model's fp8 layers, and of its experts."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import _family
from ._gemm import _ACTIVATIONS, _NAMES, _lies_by_rows, _readable

_FP8 = (torch.float8_e4m3fn, torch.float8_e5m2)
_HALVES = (torch.float16, torch.bfloat16)
_kernels = _family.kernels("scaled.cu", "operators::scaled", "operators::grouped")


@functools.cache
def _instance(name: str, *arguments: Any) -> Callable[..., int]:
    instance: Callable[..., int] = getattr(_kernels, name)[arguments]
    return instance


def _functor(activation: int) -> str:
    name = _NAMES[activation]
    return "tilework::" + (_ACTIVATIONS[name].functor if name else "Identity")


def _scaling(b: Tensor, of_a: Tensor, of_b: Tensor) -> str:
    """The kind of scales that their shapes suggest. The call tests them against it."""
    in_blocks = of_a.shape[2] > 1 or of_b.shape[1] > 1 or 1 < of_b.shape[2] == math.ceil(b.shape[2] / 128)
    return "tilework::BlockScales" if in_blocks else "tilework::RowScales"


def _columns(b: Tensor, activation: int) -> int:
    columns: int = b.shape[2]
    return columns // 2 if _NAMES[activation] == "swiglu" else columns


# The operators on (batch, row, column).


def _scaled_like(a: Tensor, b: Tensor, *others: Any) -> Tensor:
    *_, activation, dtype = others
    return a.new_empty((1, a.shape[1], _columns(b, activation)), dtype=dtype)


@_family.primitive
def _scaled_product(
    a: Tensor,
    b: Tensor,
    of_a: Tensor,
    of_b: Tensor,
    bias: Tensor | None,
    residual: Tensor | None,
    activation: int,
    dtype: torch.dtype,
) -> Tensor:
    out = _scaled_like(a, b, activation, dtype)
    if out.numel() == 0:
        return out
    if residual is not None and not _lies_by_rows(residual):
        residual = residual.contiguous()
    epilogue = bias is not None, _functor(activation), residual is not None
    function = _instance("scaled", a.dtype, b.dtype, dtype, _scaling(b, of_a, of_b), *epilogue)
    _family.start(
        function, *_readable(a), *_readable(b), out, of_a, of_b, None if bias is None else bias.contiguous(), residual
    )
    return out


def _grouped_like(a: Tensor, b: Tensor, gather: Tensor | None, *others: Any) -> Tensor:
    *_, activation, dtype = others
    return a.new_empty((1, a.shape[1] if gather is None else gather.shape[0], _columns(b, activation)), dtype=dtype)


@_family.primitive
def _grouped_product(
    a: Tensor,
    b: Tensor,
    gather: Tensor | None,
    scatter: Tensor | None,
    sizes: Tensor,
    cumulative: bool,
    of_a: Tensor | None,
    of_b: Tensor | None,
    bias: Tensor | None,
    activation: int,
    dtype: torch.dtype,
) -> Tensor:
    out = _grouped_like(a, b, gather, activation, dtype)
    if out.numel() == 0:
        return out
    a, (b, b_by_rows) = a if _lies_by_rows(a) else a.contiguous(), _readable(b)
    scaling = "void" if of_a is None or of_b is None else _scaling(b, of_a, of_b)
    order = "tilework::Order::" + "nt"[b_by_rows and scaling == "void" and a.is_cuda]
    function = _instance("grouped", a.dtype, b.dtype, dtype, scaling, order, bias is not None, _functor(activation))
    gather, scatter, bias = (None if x is None else x.contiguous() for x in (gather, scatter, bias))
    _family.start(function, a, b, b_by_rows, out, sizes.contiguous(), cumulative, gather, scatter, of_a, of_b, bias)
    return out


def _no_derivative(*_: Any) -> None:
    raise NotImplementedError("scaled_matmul and grouped_matmul are for inference, and have no derivative")


for _operator, _like in ((_scaled_product, _scaled_like), (_grouped_product, _grouped_like)):
    torch.library.register_fake(_operator, _like, lib=_family.library)
    torch.library.register_autograd(_operator, _no_derivative, lib=_family.library)


# The public operators.


class _Checks:
    """Refuses an operand by the operator's name and its own."""

    def __init__(self, operator: str, a: Tensor) -> None:
        self.operator, self.device = operator, a.device

    def require(self, holds: bool, cause: str) -> None:
        if not holds:
            raise ValueError(f"{self.operator}: {cause}")

    def of_type(self, name: str, dtype: torch.dtype, allowed: tuple[torch.dtype, ...]) -> None:
        if dtype not in allowed:
            raise TypeError(f"{self.operator}: {name} must be {' or '.join(map(str, allowed))}, but is {dtype}")

    def tensor(
        self, name: str, x: Tensor | None, types: tuple[torch.dtype, ...], shape: tuple[int, ...] | None = None
    ) -> None:
        if x is None:
            return
        _family.require_tensor(self.operator, name, x)
        self.of_type(name, x.dtype, types)
        self.require(x.device == self.device, f"{name} is on {x.device}, but a on {self.device}")
        if shape is not None and x.shape != shape:
            self.require(False, f"{name} must have the shape {shape}, but has {tuple(x.shape)}")

    def activation(self, name: str | None, columns: int) -> int:
        self.require(name in _NAMES, f"the activation must be one of {list(_NAMES)}, but is {name!r}")
        if name == "swiglu" and columns % 2 != 0:
            self.require(False, f"swiglu pairs the columns, but there are {columns}")
        return _NAMES.index(name)

    def scales_of_a(self, scales: Tensor, a: Tensor) -> Tensor:
        """As (1, row, k)."""
        self.tensor("scale_a", scales, (torch.float32,))
        rows = a.shape[:-1]
        if scales.numel() == 1:
            return scales.reshape(1, 1, 1)
        if scales.shape != rows and scales.shape[:-1] != rows:
            self.require(False, f"scale_a has the shape {tuple(scales.shape)}, but the rows of a are {tuple(rows)}")
        return scales.reshape(1, math.prod(rows), 1 if scales.shape == rows else scales.shape[-1])

    def scales_of_b(self, scales: Tensor, b: Tensor) -> Tensor:
        """As (group, k, column)."""
        self.tensor("scale_b", scales, (torch.float32,))
        groups = b.shape[:-2]
        if scales.numel() == 1:
            return scales.reshape(1, 1, 1)
        own = scales.shape[len(groups) :]
        # Blocks have two axes, so one alone is for the columns.
        fits = len(own) in (0, 2) or own in ((1,), b.shape[-1:])
        if scales.shape[: len(groups)] != groups or not fits:
            self.require(False, f"scale_b has the shape {tuple(scales.shape)}, which does not fit b's {tuple(b.shape)}")
        return scales.reshape(math.prod(groups), *(1, 1, *own)[-2:])

    def capability(self, holds: Callable[[tuple[int, int]], bool], needs: str) -> None:
        if self.device.type == "cuda":
            self.require(holds(torch.cuda.get_device_capability(self.device)), f"it needs {needs}")


@_family.composite
def scaled_matmul(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    activation: str | None = None,
    residual: Tensor | None = None,
    out_dtype: torch.dtype = torch.bfloat16,
) -> Tensor:
    """`activation(a @ b + bias) + residual` for fp8 operands (..., K) and (K, N), each element of which has a scale.

    The scales are float32, with any strides: one number; or (..., 1) and (1, N), where the 1 may be left out; or for
    blocks (..., ceil(K / 128)) and (ceil(K / 128), ceil(N / 128)). See `linear` for the activations.
    """
    check = _Checks("scaled_matmul", a)
    if a.dim() == 0 or b.dim() != 2 or a.shape[-1] != b.shape[0]:
        check.require(False, f"the shapes {tuple(a.shape)} and {tuple(b.shape)} are not (..., K) and (K, N)")
    check.tensor("a", a, _FP8)
    check.tensor("b", b, _FP8)
    check.of_type("out_dtype", out_dtype, (*_HALVES, torch.float32))
    check.capability(lambda found: found >= (8, 9), "a GPU of compute capability 8.9 or later")
    of_a, of_b = check.scales_of_a(scale_a, a), check.scales_of_b(scale_b, b)
    number = check.activation(activation, b.shape[1])
    rows, b = math.prod(a.shape[:-1]), b.unsqueeze(0)
    shape = (*a.shape[:-1], _columns(b, number))
    check.tensor("bias", bias, (out_dtype,), (b.shape[2],))
    check.tensor("residual", residual, (out_dtype,), shape)
    # A gate is a kernel's last step.
    fused = None if residual is None or activation == "swiglu" else residual.reshape(1, rows, shape[-1])
    out = _scaled_product(a.reshape(1, rows, b.shape[1]), b, of_a, of_b, bias, fused, number, out_dtype).view(shape)
    return out + residual if residual is not None and fused is None else out


@_family.composite
def grouped_matmul(
    a: Tensor,
    b: Tensor,
    counts: Tensor | None = None,
    ends: Tensor | None = None,
    scale_a: Tensor | None = None,
    scale_b: Tensor | None = None,
    bias: Tensor | None = None,
    activation: str | None = None,
    gather: Tensor | None = None,
    scatter: Tensor | None = None,
    out_dtype: torch.dtype | None = None,
) -> Tensor:
    """`activation(a[rows] @ b[g] + bias[g])` for each group g and its rows, where `a` is (M, K) and `b` (G, K, N).

    The groups take the rows in order, by their `counts` or by the running totals `ends`. Rows after the last group are
    not written. Row i of the product is made of `a[gather[i]]`, and goes to row `scatter[i]` of the result. fp8
    operands have scales as in `scaled_matmul`, where `scale_b` starts with the group.
    """
    check = _Checks("grouped_matmul", a)
    if a.dim() != 2 or b.dim() != 3 or a.shape[1] != b.shape[1]:
        check.require(False, f"the shapes {tuple(a.shape)} and {tuple(b.shape)} are not (M, K) and (G, K, N)")
    is_scaled = a.dtype in _FP8
    dtype = out_dtype or (torch.bfloat16 if is_scaled else a.dtype)
    check.tensor("a", a, (*_HALVES, *_FP8))
    check.tensor("b", b, _FP8 if is_scaled else (a.dtype,))
    check.of_type("out_dtype", dtype, _HALVES)
    check.capability(lambda found: found == (9, 0), "a Hopper GPU")
    check.require((counts is None) != (ends is None), "give either `counts` or `ends`")
    check.require(
        (scale_a is not None) == (scale_b is not None) == is_scaled,
        "fp8 operands need both scales, and others take none",
    )
    groups, _, columns = b.shape
    check.tensor("gather", gather, (torch.int32,))
    rows = a.shape[0] if gather is None else gather.numel()
    for name, x, length in (
        ("counts", counts, groups),
        ("ends", ends, groups),
        ("gather", gather, rows),
        ("scatter", scatter, rows),
    ):
        check.tensor(name, x, (torch.int32,), (length,))
    check.tensor("bias", bias, (dtype,), (groups, columns))
    of_a = None if scale_a is None else check.scales_of_a(scale_a, a)
    of_b = None if scale_b is None else check.scales_of_b(scale_b, b)
    sizes, number = ends if counts is None else counts, check.activation(activation, columns)
    assert sizes is not None
    out = _grouped_product(a.unsqueeze(0), b, gather, scatter, sizes, counts is None, of_a, of_b, bias, number, dtype)
    return out[0]
