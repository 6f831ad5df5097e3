"""The operators on rows against PyTorch in float64: on a GPU if there is one, and otherwise in the simulator."""

import pytest

import tilework

torch = pytest.importorskip("torch")
functional = torch.nn.functional
ops = tilework.ops

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def normal(*shape, dtype=torch.float32):
    return torch.randn(*shape, device=DEVICE, dtype=dtype, requires_grad=True)


def assert_trains_alike(ours, theirs, *operands, tolerance=2e-5):
    """The results, their gradients, and the gradients of those. Both functions return a tuple."""

    def derivatives(function, inputs):
        results = function(*inputs)
        first = torch.autograd.grad(sum(x.sin().sum() for x in results), inputs, create_graph=True)
        return *results, *first, *torch.autograd.grad(first[0].square().sum(), inputs)

    wide = [x.detach().double().requires_grad_() for x in operands]
    for found, wanted in zip(derivatives(ours, operands), derivatives(theirs, wide), strict=True):
        torch.testing.assert_close(found.double(), wanted, rtol=0, atol=tolerance * float(wanted.detach().abs().max()))


def test_layer_norm():
    def plain(x, weight=None, bias=None):
        return functional.layer_norm(x, x.shape[-1:], weight, bias, 0.1)

    operands = normal(2, 3, 77), normal(2, 3, 77), normal(77), normal(154)[::2]
    assert_trains_alike(
        lambda *each: ops.add_layer_norm(*each, 0.1), lambda x, r, w, b: (plain(x + r, w, b), x + r), *operands
    )
    for x in normal(5, 90)[:, 3:80], normal(77, 5).T, normal(77).expand(3, 77), normal(77):
        assert_trains_alike(lambda x: (ops.layer_norm(x, eps=0.1),), lambda x: (plain(x),), x)
    assert ops.layer_norm(normal(0, 5)).shape == (0, 5)
    torch.library.opcheck(torch.ops.tilework.add_layer_norm.default, operands)


def test_rms_norm():
    def plain(x, weight):
        return functional.rms_norm(x, x.shape[-1:], weight, 1e-5)

    x, residual, weight = (normal(*shape, dtype=torch.float16) for shape in ((4, 99), (4, 99), (99,)))
    assert_trains_alike(ops.add_rms_norm, lambda x, r, w: (plain(x + r, w), x + r), x, residual, weight, tolerance=0.01)
    assert_trains_alike(lambda *a: (ops.rms_norm(*a),), lambda *a: (plain(*a),), x, weight, tolerance=0.01)


@pytest.mark.parametrize("dim", [-1, 1])
def test_softmax(dim):
    x = normal(3, 5, 41)
    assert_trains_alike(lambda x: (ops.softmax(x, dim, 2.0),), lambda x: ((2 * x).softmax(dim),), x)
    torch.library.opcheck(torch.ops.tilework.softmax.default, (x, dim))


@pytest.mark.parametrize("block", [None, (1, 128), (128, 128)])
def test_quantize(block):
    x = normal(2, 130, 131, dtype=torch.bfloat16)
    height, width = block or (1, 131)
    out, scales = ops.quantize(x, block)
    greatest = functional.max_pool2d(x.detach().float().abs(), (height, width), ceil_mode=True)
    torch.testing.assert_close(scales, greatest / 448, rtol=1e-6, atol=0)
    spread = scales.repeat_interleave(height, 1).repeat_interleave(width, 2)[:, :130, :131]
    assert torch.equal(out.float(), (x.float() * (1 / spread)).to(torch.float8_e4m3fn).float())
    assert scales.stride(1 if block == (1, 128) else 2) == 1
    assert not out.requires_grad
    torch.library.opcheck(torch.ops.tilework.quantize.default, (x[0, :3].detach(), block), test_utils="test_faketensor")


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda x: ops.rms_norm(x.double()), TypeError, "rms_norm: x is torch.float64"),
        (lambda x: ops.layer_norm(x[0, 0]), ValueError, "x has 0 axes"),
        (lambda x: ops.layer_norm(x, x[0].half()), TypeError, "weight is torch.float16"),
        (lambda x: ops.layer_norm(x, None, x[0, 1:]), ValueError, r"bias has the shape \(7,\), but needs \(8,\)"),
        (lambda x: ops.add_rms_norm(x, x[0]), ValueError, "add_rms_norm: residual has the shape"),
        (lambda x: ops.layer_norm(x, eps=-1.0), ValueError, "epsilon is -1"),
        (lambda x: ops.softmax(x, scale=0.0), ValueError, "the scale is 0"),
        (lambda x: ops.quantize(x, (1, 64)), ValueError, r"the block is \(1, 64\)"),
        (lambda x: ops.quantize(x, 128), ValueError, "the block is 128"),
        (lambda x: ops.add_rms_norm(x, x, x[0], 1e-6), TypeError, "bias must be a tensor, but is of type float"),
        (lambda x: ops.quantize(x[0], (128, 128)), ValueError, "needs at least 2"),
        (lambda x: ops.quantize(x, dtype=torch.int8), TypeError, "dtype is torch.int8"),
        (lambda x: ops.quantize(x[:, :0]), ValueError, "no columns"),
    ],
)
def test_misfits_are_named(call, error, text):
    with pytest.raises(error, match=text):
        call(normal(2, 8))
