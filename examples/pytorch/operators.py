"""The example kernels as PyTorch operators. Each is compiled from operators.cu when a call first needs it."""

from pathlib import Path

import torch

import tilework

_kernels = tilework.load(Path(__file__).with_name("operators.cu"), functions=["transpose_matrix", "attention_forward"])
_WORDS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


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


@torch.library.custom_op("tilework::transpose", mutates_args=())
def transpose(x: torch.Tensor) -> torch.Tensor:
    """`x.t().contiguous()`"""
    out = _transposed_like(x)
    if (word := _WORDS.get(x.element_size())) is None:
        raise ValueError("transpose: an element must have 1, 2, 4 or 8 bytes")
    if x.stride(1) != 1 or x.stride(0) < x.shape[1]:
        x = x.clone(memory_format=torch.contiguous_format)
    _kernels.transpose_matrix[word](x.view(word), out.view(word))
    return out


@torch.library.custom_op("tilework::attention", mutates_args=())
def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool = False) -> torch.Tensor:
    """`scaled_dot_product_attention(q, k, v, is_causal=causal)`, without a backward pass."""
    out = _attended_like(q, k, v)
    if (features := q.shape[3]) not in (64, 128):
        raise ValueError("attention: a head must have 64 or 128 features")
    q, k, v = (x if x.stride(3) == 1 else x.contiguous() for x in (q, k, v))
    _kernels.attention_forward[q.dtype, features](q, k, v, out, features**-0.5, causal)
    return out


# With these, torch.compile can trace through the operators.
transpose.register_fake(_transposed_like)
attention.register_fake(_attended_like)
