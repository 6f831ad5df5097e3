"""`tilework.ops` against PyTorch's own operators: on a GPU if there is one, and otherwise in the simulator."""

import copy
from functools import partial

import pytest

import tilework

torch = pytest.importorskip("torch")
functional = torch.nn.functional
ops = tilework.ops

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
ACTIVATIONS = {
    None: lambda y: y,
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
    "swiglu": lambda y: functional.silu(y[..., 0::2]) * y[..., 1::2],
}


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def normal(*shape, dtype=torch.float64, grad=False):
    return torch.randn(shape, device=DEVICE, dtype=dtype, requires_grad=grad)


def whole(*shape, dtype):
    """Small integers, whose sums of products are exact."""
    return torch.randint(-2, 3, shape, device=DEVICE).to(dtype)


def plain_linear(x, weight, bias=None, activation=None, residual=None):
    y = ACTIVATIONS[activation](functional.linear(x, weight, bias))
    return y if residual is None else y + residual


def assert_near(found, wanted):
    """Within a few roundings of the greatest value."""
    allowed = 4 * torch.finfo(found.dtype).eps * float(wanted.detach().abs().max())
    torch.testing.assert_close(found.double(), wanted, rtol=0, atol=allowed)


def views(rows, columns, dtype):
    yield whole(rows, columns, dtype=dtype)
    yield whole(columns, rows, dtype=dtype).t()
    yield whole(rows + 2, columns + 3, dtype=dtype)[2:, 1:-2]
    yield whole(2 * rows, 3 * columns, dtype=dtype)[::2, ::3]
    yield whole(1, columns, dtype=dtype).expand(rows, -1)
    yield whole(rows + columns, dtype=dtype).as_strided((rows, columns), (1, 1))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64])
@pytest.mark.parametrize(
    ("m", "n", "k"), [(24, 16, 32), (5, 7, 9), (1, 8, 8), (8, 1, 3), (3, 4, 1), (0, 4, 4), (3, 4, 0)]
)
def test_matmul_takes_any_view(m, n, k, dtype):
    for a in views(m, k, dtype):
        for b in views(k, n, dtype):
            assert torch.equal(ops.matmul(a, b).double(), a.double() @ b.double())


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((4,), (4,)),
        ((4,), (4, 3)),
        ((2, 3, 4), (4,)),
        ((4,), (2, 4, 3)),
        ((2, 3, 4), (4, 5)),
        ((3, 4), (2, 4, 5)),
        ((2, 1, 3, 4), (3, 4, 2)),
        ((0, 3, 4), (1, 4, 2)),
        ((2, 0, 4), (4, 2)),
        ((2, 3, 0), (2, 0, 2)),
    ],
)
def test_matmul_broadcasts_and_has_gradients(left, right):
    a, b = normal(*left, grad=True), normal(*right, grad=True)
    torch.testing.assert_close(ops.matmul(a, b), a @ b)
    assert torch.autograd.gradcheck(ops.matmul, (a, b))


@pytest.mark.parametrize("activation", ["gelu", "silu", "swiglu"])
def test_linear_has_first_and_second_derivatives(activation):
    x, weight, bias = normal(2, 3, 6)[..., 1:], normal(8, 5)[::2], normal(8)[::2]
    residual = normal(2 if activation == "swiglu" else 4, 3, 2).permute(2, 1, 0)
    inputs = [each.requires_grad_() for each in (x, weight, bias, residual)]

    def ours(x, weight, bias, residual):
        return ops.linear(x, weight, bias, activation, residual)

    torch.testing.assert_close(ours(*inputs), plain_linear(x, weight, bias, activation, residual))
    assert torch.autograd.gradcheck(ours, inputs)
    assert torch.autograd.gradgradcheck(ours, inputs, fast_mode=True)


@pytest.mark.parametrize("activation", ["relu", "gelu_tanh", "silu", "swiglu"])
def test_a_fused_layer_trains_as_a_plain_one(activation):
    shapes = [(3, 11, 40), (48, 40), (48,), (3, 11, 24 if activation == "swiglu" else 48)]
    narrow = [normal(*shape, dtype=torch.bfloat16, grad=True) for shape in shapes]
    wide = [each.detach().double().requires_grad_() for each in narrow]
    found, wanted = (f(*given[:3], activation, given[3]) for f, given in [(ops.linear, narrow), (plain_linear, wide)])
    assert_near(found, wanted)
    gradient = torch.randn_like(found)
    found.backward(gradient)
    wanted.backward(gradient.double())
    for ours, theirs in zip(narrow, wide, strict=True):
        assert_near(ours.grad, theirs.grad)


def test_a_residual_alone_has_its_gradient():
    residual = normal(3, 4, grad=True)
    ops.linear(normal(3, 5), normal(4, 5), normal(4), "gelu", residual).sum().backward()
    assert (residual.grad == 1).all()


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_a_long_sum_with_few_results(dtype):
    x, weight = whole(8, 8192, dtype=dtype), whole(16, 8192, dtype=dtype)
    assert torch.equal(ops.linear(x, weight).double(), x.double() @ weight.double().t())


@pytest.mark.parametrize("rows", [6, 0])
def test_opcheck(rows):
    x, weight = normal(2, rows, 10, grad=True), normal(4, 5, grad=True)
    bias, residual = normal(4, grad=True), normal(2, rows, 4, grad=True)
    for operator, arguments in [
        (torch.ops.tilework.linear, (x[..., ::2].detach().requires_grad_(), weight, bias, "gelu", residual)),
        (torch.ops.tilework.matmul, (x, normal(2, 3, 10).mT.requires_grad_())),
        (torch.ops.tilework._product, (x, normal(2, 4, 10).mT.requires_grad_(), bias, residual, 2, True)),
    ]:
        assert set(torch.library.opcheck(operator, arguments).values()) == {"SUCCESS"}


def test_it_compiles_as_one_graph_for_any_number_of_rows():
    def block(x, up, bias, down):
        return ops.matmul(ops.linear(x, up, bias, "swiglu").cos(), down.t())

    compiled = torch.compile(block, fullgraph=True, dynamic=True)
    weights = normal(12, 8, grad=True), normal(12, grad=True), normal(8, 6, grad=True)
    for rows in (3, 17):
        x = normal(2, rows, 8, grad=True)
        with torch.compiler.set_stance("default" if rows == 3 else "fail_on_recompile"):
            found = compiled(x, *weights)
        wanted = plain_linear(x, *weights[:2], "swiglu").cos() @ weights[2].t()
        torch.testing.assert_close(found, wanted)
        torch.testing.assert_close(*(torch.autograd.grad(y.sum(), (x, *weights)) for y in (found, wanted)))


def test_autocast_narrows_the_operands():
    x, weight = whole(4, 8, dtype=torch.float32), whole(8, 8, dtype=torch.float32)
    with torch.autocast(DEVICE, torch.bfloat16):
        torch.testing.assert_close(ops.linear(x, weight), functional.linear(x, weight), rtol=0, atol=0)


def test_bad_operands_are_named():
    x, weight = normal(3, 4), normal(5, 4)
    for call, error, message in [
        (lambda: ops.linear(x, weight.t()), ValueError, r"\(3, 4\) and \(4, 5\) are not \(..., K\) and \(N, K\)"),
        (lambda: ops.matmul(x, weight), ValueError, r"\(3, 4\) and \(5, 4\) are not"),
        (lambda: ops.matmul(normal(2, 3, 4), normal(3, 4, 1)), ValueError, "do not broadcast"),
        (lambda: ops.linear(x, weight.float()), TypeError, "torch.float64 and torch.float32"),
        (lambda: ops.linear(x.int(), weight.int()), TypeError, "but is torch.int32"),
        (lambda: ops.linear(x, weight.to("meta")), ValueError, "on one device"),
        (lambda: ops.linear(x, weight, normal(4)), ValueError, r"the bias must have the shape \(5,\)"),
        (lambda: ops.linear(x, weight, residual=x), ValueError, r"the residual must have the shape \(3, 5\)"),
        (lambda: ops.linear(x, weight, activation="tanh"), ValueError, "but is 'tanh'"),
        (lambda: ops.linear(x, weight, activation="swiglu"), ValueError, "there are 5"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_a_negated_view_keeps_its_sign(kernels):
    x, weight = torch.complex(normal(3, 1), normal(3, 1)).conj().imag, normal(2, 1)
    torch.testing.assert_close(ops.linear(x, weight), x @ weight.t())
    x, sums = torch.ones(3, 1, dtype=torch.complex64, device=DEVICE), torch.empty(3, device=DEVICE)
    kernels.row_sums(x.imag, sums, 1, True)
    with pytest.raises(ValueError, match="`x` is a lazily negated view"):
        kernels.row_sums(x.conj().imag, sums, 1, True)


class Layer(torch.nn.Linear):
    def forward(self, x):
        return ops.linear(x, self.weight, self.bias)


def train_as_one_of_two(rank, store):
    from torch.distributed.tensor import init_device_mesh
    from torch.distributed.tensor.debug import CommDebugMode
    from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

    torch.distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    torch.manual_seed(0)
    ours = torch.nn.Sequential(Layer(6, 8), torch.nn.Tanh(), Layer(8, 4)).to(DEVICE, torch.float64)
    plain = copy.deepcopy(ours)
    plain[0].__class__ = plain[2].__class__ = torch.nn.Linear
    x = normal(2, 5, 6)
    wanted = plain(x)
    wanted.square().sum().backward()
    gradients = [weight.grad for weight in plain.parameters()]

    replicated = torch.nn.parallel.DistributedDataParallel(copy.deepcopy(ours))
    (2 * replicated(x[rank]).square().sum()).backward()
    torch.testing.assert_close([weight.grad for weight in replicated.parameters()], gradients)

    if DEVICE == "cpu":  # on GPUs this needs one for each rank
        plan = {"0": ColwiseParallel(), "2": RowwiseParallel()}
        sharded = parallelize_module(ours, init_device_mesh("cpu", (2,)), plan)
        with CommDebugMode() as collectives:
            found = sharded(x)
        assert collectives.get_total_counts() == 1
        torch.testing.assert_close(found, wanted)
        found.square().sum().backward()
        torch.testing.assert_close([weight.grad.full_tensor() for weight in sharded.parameters()], gradients)
    torch.distributed.destroy_process_group()


def test_data_and_tensor_parallel_training(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(train_as_one_of_two, (tmp_path / "store",), nprocs=2)
