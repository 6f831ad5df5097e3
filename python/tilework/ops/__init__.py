"""Tilework's kernels as PyTorch operators, also under `torch.ops.tilework`. Each is compiled at its first call.

A family of operators is a module here, beside its C++ source.
"""

from ._attention import attention as attention
from ._attention import decode_attention as decode_attention
from ._attention import scaled_dot_product_attention as scaled_dot_product_attention
from ._gemm import linear as linear
from ._gemm import matmul as matmul
from ._rows import add_layer_norm as add_layer_norm
from ._rows import add_rms_norm as add_rms_norm
from ._rows import layer_norm as layer_norm
from ._rows import quantize as quantize
from ._rows import rms_norm as rms_norm
from ._rows import softmax as softmax
