"""`load`, `tune` and `bench` on a GPU, with the arrays of PyTorch, CuPy and JAX."""

import re
from pathlib import Path

import numpy as np
import pytest

import tilework

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def integers(*shape):
    return torch.randint(-9, 10, shape, device="cuda").float()


def test_views_and_misfits(kernels):
    x = integers(40, 300)
    for view in (x, x[1:, 3:], x[::2], x[:0], x[:1].expand(5, -1), torch.nn.Parameter(x)):
        sums = torch.empty(len(view), device="cuda")
        kernels.row_sums(view, sums, 2.0, True)
        assert torch.equal(sums, 2 * view.sum(1))
    with pytest.raises(ValueError, match=r"but got float32 \(300,40\):\(1,300\)"):
        kernels.row_sums(x.t(), sums, 1.0, True)
    for on_cpu in (sums.cpu(), np.empty(40, np.float32)):
        with pytest.raises(ValueError, match="`sums` is on the CPU, but the arrays before it are on GPU 0"):
            kernels.row_sums(x, on_cpu)
    with pytest.raises(ValueError, match="pass arrays on the CPU"):
        kernels.row_sums(x, sums, checks=True)


def test_every_kind_of_launch_is_on_the_current_stream(kernels):
    """A graph holds only what was started on the capturing stream."""
    chevrons = "__global__ void k(int* x) { x[threadIdx.x] += 100; } void add(int* x, int n) { k<<<1, n>>>(x); }"
    add = tilework.load(chevrons, ["add"]).add
    numbers, rotated = torch.zeros(2, 32, device="cuda", dtype=torch.int32)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        kernels.rotate(numbers, rotated, 32)
        add(rotated, 32)
    numbers.copy_(torch.arange(32))
    graph.replay()
    assert torch.equal(rotated, numbers.roll(-2) + 100)
    with pytest.raises(RuntimeError, match="invalid"):
        add(rotated, 2000)


def test_cupy_and_its_stream(kernels):
    cupy = pytest.importorskip("cupy")
    x, sums = cupy.ones((5, 70), "float32"), cupy.zeros(5, "float32")
    kernels.row_sums(x[:, 10:], sums)
    assert sums.tolist() == [60] * 5
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        kernels.row_sums(x, sums)
        graph = stream.end_capture()
        x *= 3
        graph.launch(stream)
        assert sums.tolist() == [210] * 5
        kernels.row_sums(theirs := integers(5, 9), sums)
        assert sums.tolist() == theirs.sum(1).tolist()


def test_jax(kernels, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    numpy = pytest.importorskip("jax.numpy")
    x, sums = 2 * numpy.ones((500, 7000), "float32"), numpy.zeros(500, "float32")
    kernels.row_sums(x, sums)
    assert (sums + 1).tolist() == [14001] * 500


def test_tune_times_what_is_right(kernels):
    x, sums = integers(2048, 4096), torch.zeros(2048, device="cuda")
    table = tilework.tune(kernels.tuned_sums, [32, 96, 256, 2048], [x, sums], {"sums": x.double().sum(1)})
    print(table)
    first, second, wrong, too_large = table.trials
    assert table.best is first and 0 < first.seconds <= second.seconds
    assert (wrong.constants, wrong.failure, wrong.seconds) == (96, "`sums` is wrong", None)
    assert (too_large.constants, "invalid" in too_large.failure) == (2048, True)
    assert not sums.any()


def test_bench_checks_before_it_times(kernels):
    def ours(x, rows=None):
        sums = x.new_empty(len(x))
        kernels.row_sums(x[:rows], sums)
        return sums

    x = torch.randn(512, 1000, device="cuda")[:, 1:]
    comparison = tilework.bench(ours, lambda x: x.sum(1), [x])
    print(comparison)
    assert comparison.verified and 0 < comparison.error < 1e-5
    assert comparison.ratio == comparison.peer_seconds / comparison.seconds
    # Its last sum is whatever the memory held, which after the first call is right.
    rows = iter([None, -1])
    assert not tilework.bench(lambda x: ours(x, next(rows, -1)), lambda x: x.sum(1), [x], graphs=False).verified


def test_an_operator_with_a_workspace_is_captured():
    x, weight = integers(16, 65536).bfloat16().sign(), integers(128, 65536).bfloat16().sign()
    tilework.ops.linear(x, weight)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = tilework.ops.linear(x, weight)
    x.neg_()
    graph.replay()
    assert torch.equal(y, (x.double() @ weight.double().t()).bfloat16())


def test_the_manuals_tuning(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/pytorch.md").read_text()
    (tmp_path / "sums.cu").write_text(re.search(r"```cpp\n(.*?)```", manual, re.S)[1])
    names = {"torch": torch, "tilework": tilework, "module": tilework.load(tmp_path / "sums.cu", ["row_sums"])}
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], names)
    assert [trial.failure for trial in names["table"].trials] == [""] * 3
