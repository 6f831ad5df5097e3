"""Which arguments are arrays, and the stream of those whose library does not hand it to apache-tvm-ffi."""

import functools
import sys
from collections.abc import Sequence

CPU_TYPES = (1, 3)  # DLPack's: plain and pinned
GPU_TYPES = (2, 13)  # plain and managed


def _is_from(kind: type, library: str, name: str) -> bool:
    return sys.modules.get(library) is not None and issubclass(kind, getattr(sys.modules[library], name))


def is_array(kind: type) -> bool:
    return hasattr(kind, "__dlpack__")


@functools.lru_cache(1024)
def positions(kinds: tuple[type, ...]) -> tuple[list[int], list[int], list[int]]:
    """Those of all arrays, of PyTorch's, and of foreign ones, which apache-tvm-ffi cannot read with their stream."""
    arrays = [i for i, kind in enumerate(kinds) if is_array(kind)]
    tensors = [i for i in arrays if _is_from(kinds[i], "torch", "Tensor")]
    return (
        arrays,
        tensors,
        [i for i in arrays if i not in tensors and not hasattr(kinds[i], "__dlpack_c_exchange_api__")],
    )


def _current_stream(kind: type, device: int) -> int | None:
    """That of the array's library. JAX, for one, shows none."""
    if _is_from(kind, "cupy", "ndarray"):
        return int(sys.modules["cupy"].cuda.get_current_stream(device).ptr)
    if _is_from(kind, "torch", "Tensor"):
        return int(sys.modules["torch"].cuda.current_stream(device).cuda_stream)
    return None


def common_stream(arrays: Sequence[object], device: int) -> tuple[int, bool]:
    """The first current stream that the arrays' libraries show, and whether they all work on it."""
    streams = [_current_stream(kind, device) for kind in dict.fromkeys(map(type, arrays))]
    for stream in streams:
        if stream is not None:
            return stream, streams.count(stream) == len(streams)
    return 0, False
