"""The host's time for a load and for a call. Run it twice: with an empty cache, and again."""

import importlib.util
import statistics
import time
from collections.abc import Callable

import torch

import tilework

SOURCE = """
using Vector = GlobalTensor<float, Shape<int>>;
__global__ void kernel(Vector x, float factor) {
  if (int const i = blockIdx.x * 128 + threadIdx.x; i < size(x)) x(i) *= factor;
}
void scale(Vector x, float factor) { launch(kernel, ceil_div(size(x), 128), 128, x, factor); }
"""
ROUNDS = 21
CALLS = 500  # few enough that the GPU's queue never fills


def microseconds(call: Callable[[], object]) -> str:
    rounds = []
    for _ in range(ROUNDS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        rounds.append((time.perf_counter() - start) / CALLS)
    return f"{1e6 * statistics.median(rounds):.1f} us"


def main() -> None:
    x = torch.ones(1000, device="cuda")
    for which in ("the process's first load", "the same again"):
        start = time.perf_counter()
        scale = tilework.load(SOURCE, functions=["scale"]).scale
        print(f"{which}: {time.perf_counter() - start:.2f} s")
    print("a loaded function:", microseconds(lambda: scale(x, 1.0)), "Tensor.mul_:", microseconds(lambda: x.mul_(1.0)))
    if importlib.util.find_spec("cupy"):
        array = importlib.import_module("cupy").ones(1000, "float32")
        print("on a CuPy array:", microseconds(lambda: scale(array, 1.0)))

    from tilework import ops  # only now, since it loads too

    a, weight = torch.randn(2, 256, 256, device="cuda", dtype=torch.bfloat16)
    print("ops.linear:", microseconds(lambda: ops.linear(a, weight)), end=" ")
    print("functional.linear:", microseconds(lambda: torch.nn.functional.linear(a, weight)))


if __name__ == "__main__":
    main()
