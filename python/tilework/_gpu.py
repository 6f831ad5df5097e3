"""The GPUs of this machine, and arrays whose library does not hand its stream to apache-tvm-ffi."""

import ctypes
import functools
import sys
from typing import Any

CPU_TYPES = (1, 3)  # DLPack's: plain and pinned
GPU_TYPES = (2, 13)  # plain and managed
_MAJOR, _MINOR = 75, 76  # the driver's attributes for the compute capability


@functools.cache
def architectures() -> str:
    """Those of the visible GPUs, as nvcc names them, with commas between."""
    driver = ctypes.CDLL("libcuda.so.1")

    def ask(function: Any, *arguments: int) -> int:
        value = ctypes.c_int()
        if status := driver.cuInit(0) or function(ctypes.byref(value), *arguments):
            raise RuntimeError(f"the CUDA driver cannot describe the GPUs: its error is {status}")
        return value.value

    devices = [ask(driver.cuDeviceGet, number) for number in range(ask(driver.cuDeviceGetCount))]
    found = {
        10 * ask(driver.cuDeviceGetAttribute, _MAJOR, d) + ask(driver.cuDeviceGetAttribute, _MINOR, d) for d in devices
    }
    return ",".join(f"sm_{number}{'a' if number == 90 else ''}" for number in sorted(found))


def _is_from(array: object, library: str, name: str) -> bool:
    return library in sys.modules and isinstance(array, getattr(sys.modules[library], name))


def passes_directly(array: object) -> bool:
    """Whether apache-tvm-ffi reads such an array, and its current stream, by itself."""
    return hasattr(type(array), "__dlpack_c_exchange_api__") or _is_from(array, "torch", "Tensor")


def current_stream(array: object, device: int) -> int | None:
    """That of the array's library. JAX, for one, shows none."""
    if _is_from(array, "cupy", "ndarray"):
        return int(sys.modules["cupy"].cuda.get_current_stream(device).ptr)
    if _is_from(array, "torch", "Tensor"):
        return int(sys.modules["torch"].cuda.current_stream(device).cuda_stream)
    return None
