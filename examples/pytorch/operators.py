"""The example kernels as PyTorch operators. The first import compiles operators.cu, and PyTorch caches the result."""

import ctypes
from pathlib import Path

import torch
from torch.utils import cpp_extension

import tilework

_library = ctypes.CDLL(
    cpp_extension.load(
        "tilework_examples",
        [str(Path(__file__).with_name("operators.cu"))],
        extra_include_paths=[str(tilework.include_dir())],
        # PyTorch switches the 16-bit types' conversions and operators off.
        extra_cuda_cflags=["-std=c++20", "-O3"]
        + [f"-U__CUDA_NO_{what}__" for what in ("HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_CONVERSIONS")],
        is_python_module=False,
    )
)


class _Array(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("strides", ctypes.c_int64 * 3))


def _call(name: str, tensors: list[torch.Tensor], *arguments: object) -> None:
    """Starts a kernel on the current stream of the tensors' device."""
    if any(size >= 2**31 for tensor in tensors for size in tensor.shape):
        raise ValueError(f"{name}: a size does not fit in 31 bits")
    function = _library[name]
    function.restype = ctypes.c_char_p
    arrays = [_Array(tensor.data_ptr(), tensor.stride()[:-1]) for tensor in tensors]
    with torch.cuda.device(tensors[0].device):
        error = function(*arrays, *arguments, ctypes.c_void_p(torch.cuda.current_stream().cuda_stream))
    if error:
        raise ValueError(error.decode())


def _transposed_like(x: torch.Tensor) -> torch.Tensor:
    if x.dim() != 2:
        raise ValueError(f"transpose: needs a matrix, but the shape is {tuple(x.shape)}")
    return x.new_empty(x.shape[::-1])


def _attended_like(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool = False) -> torch.Tensor:
    if q.dim() != 4 or k.shape != v.shape or k.shape[:2] + k.shape[3:] != q.shape[:2] + q.shape[3:]:
        shapes = ", ".join(str(tuple(x.shape)) for x in (q, k, v))
        raise ValueError(f"attention: the shapes {shapes} are not (batch, head, position, feature) of one problem")
    if q.dtype not in (torch.float16, torch.bfloat16) or len({(x.dtype, x.device) for x in (q, k, v)}) != 1:
        raise ValueError("attention: q, k and v must be on one device, and all float16 or all bfloat16")
    return q.new_empty(q.shape)


@torch.library.custom_op("tilework::transpose", mutates_args=(), device_types="cuda")
def transpose(x: torch.Tensor) -> torch.Tensor:
    """`x.t().contiguous()`"""
    out = _transposed_like(x)
    if x.stride(1) != 1 or x.stride(0) < x.shape[1]:
        x = x.clone(memory_format=torch.contiguous_format)
    _call("transpose_matrix", [x, out], *x.shape, x.element_size())
    return out


@torch.library.custom_op("tilework::attention", mutates_args=(), device_types="cuda")
def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool = False) -> torch.Tensor:
    """`scaled_dot_product_attention(q, k, v, is_causal=causal)`, without a backward pass."""
    out = _attended_like(q, k, v)
    batches, heads, queries, features = q.shape
    tensors = [x if x.stride(3) == 1 else x.contiguous() for x in (q, k, v, out)]
    options = (
        ctypes.c_bool(q.dtype == torch.bfloat16),
        ctypes.c_float(max(features, 1) ** -0.5),
        ctypes.c_bool(causal),
    )
    _call("attention_forward", tensors, batches, heads, queries, k.shape[2], features, *options)
    return out


# With these, torch.compile can trace through the operators.
transpose.register_fake(_transposed_like)
attention.register_fake(_attended_like)
