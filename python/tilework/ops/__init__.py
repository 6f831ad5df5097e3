"""Tilework's kernels as PyTorch operators, also under `torch.ops.tilework`. Each is compiled at its first call.

A family of operators is a module here, beside its C++ source.
"""

from ._attention import attention as attention
from ._attention import decode_attention as decode_attention
from ._attention import scaled_dot_product_attention as scaled_dot_product_attention
from ._gemm import linear as linear
from ._gemm import matmul as matmul
from ._int4 import Int4Weights as Int4Weights
from ._int4 import dequantize_int4 as dequantize_int4
from ._int4 import int4_linear as int4_linear
from ._int4 import pack_int4 as pack_int4
from ._int4 import quantize_int4 as quantize_int4
from ._int4 import unpack_int4 as unpack_int4
from ._rows import add_layer_norm as add_layer_norm
from ._rows import add_rms_norm as add_rms_norm
from ._rows import layer_norm as layer_norm
from ._rows import quantize as quantize
from ._rows import rms_norm as rms_norm
from ._rows import softmax as softmax
from ._scaled import grouped_matmul as grouped_matmul
from ._scaled import scaled_matmul as scaled_matmul
