"""The int4 operators: on a GPU if there is one, and otherwise in the simulator. Each epilogue costs a build."""

from pathlib import Path

import pytest

import tilework

torch = pytest.importorskip("torch")
functional = torch.nn.functional
ops = tilework.ops

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
STORED = Path(__file__).parents[2] / "test/cases/int4_version1.bin"


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def whole(*shape, least=-2, most=2, dtype=torch.float16):
    return torch.randint(least, most + 1, shape, device=DEVICE).to(dtype)


def plain(n, k, group, zero_points=True):
    """Scales of a quarter or so, with which all sums are exact."""
    zeros = whole(n, k // group, least=0, most=15, dtype=torch.uint8) if zero_points else None
    return whole(n, k // 2, least=0, most=255, dtype=torch.uint8), whole(n, k // group) / 4, zeros


def matrix_of(nibbles, scales, zeros):
    values = torch.stack([nibbles % 16, nibbles // 16], -1).flatten(1).double()
    group = values.shape[1] // scales.shape[1]
    centre = 8 if zeros is None else zeros.double().repeat_interleave(group, 1)
    return (values - centre) * scales.double().repeat_interleave(group, 1)


def stored():
    return torch.frombuffer(bytearray(STORED.read_bytes()), dtype=torch.uint8).to(DEVICE)


@pytest.mark.parametrize("sizes", [(70, 128, 32), (3, 192, 64), (64, 256, 256, False), (0, 64, 64)])
def test_unpacking_gives_back_what_was_packed(sizes):
    given = plain(*sizes)
    weights = ops.pack_int4(*given)
    assert (weights.n, weights.k, weights.group) == sizes[:3]
    for found, wanted in zip(ops.unpack_int4(weights), given, strict=True):
        assert found is wanted is None or torch.equal(found, wanted)
    assert torch.equal(ops.dequantize_int4(weights).double(), matrix_of(*given))


def test_the_stored_file_is_read_and_written_again():
    unaligned = torch.cat([stored()[:1], stored()])[1:]
    weights = ops.Int4Weights(unaligned)
    row, k = torch.arange(20, device=DEVICE)[:, None], torch.arange(128, device=DEVICE)
    nibble, zero = (row * row + 3 * k + k // 16 + row * k // 7) % 16, (row + 5 * (k // 32)) % 16
    assert torch.equal(ops.dequantize_int4(weights), ((1 + row + k // 32 * 32) / 64 * (nibble - zero)).half())
    assert torch.equal(ops.pack_int4(*ops.unpack_int4(weights)).data, stored())


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [(0, 0, "do not start with the header"), (8, 2, "version 2"), (12, 7, "damaged"), (28, 0, "describes 4736 bytes")],
)
def test_other_bytes_are_refused(place, value, message):
    data = stored()
    data[place] = value
    with pytest.raises(ValueError, match=message):
        ops.Int4Weights(data)


@pytest.mark.parametrize("zero_points", [False, True])
def test_quantizing_errs_by_half_a_step(zero_points):
    weight = torch.randn(40, 256, device=DEVICE).half()
    weight[0], weight[1] = 0, weight[1].abs()
    weights = ops.quantize_int4(weight, 64, zero_points)
    steps = ops.unpack_int4(weights)[1].float().repeat_interleave(64, 1)
    assert ((ops.dequantize_int4(weights) - weight).abs() <= 0.52 * steps).all()
    assert (steps <= weight.abs().amax(1, keepdim=True) / 6.9).all()


@pytest.mark.parametrize("rows", [(), (0,), (2, 9)])
def test_linear_takes_any_view(rows):
    given = plain(70, 128, 32)
    for x in (whole(*rows, 128), whole(*rows, 131)[..., 3:], whole(*rows, 256)[..., ::2]):
        assert torch.equal(ops.int4_linear(x, ops.pack_int4(*given)), (x.double() @ matrix_of(*given).T).half())


@pytest.mark.skipif(DEVICE == "cpu", reason="its build is slow, and the C++ tests simulate epilogues")
def test_the_epilogue_is_fused():
    given, x, bias, residual = plain(40, 128, 128, False), whole(5, 128), whole(40), whole(40, 5).t()
    wanted = functional.relu(x.double() @ matrix_of(*given).T + bias) + residual
    assert torch.equal(ops.int4_linear(x, ops.pack_int4(*given), bias, "relu", residual), wanted.half())


def test_gradients_pass_through_the_weights():
    given, x, residual = plain(32, 64, 64), (whole(3, 64) / 16).requires_grad_(), whole(3, 16).requires_grad_()
    y = x.double() @ matrix_of(*given).T
    wanted = functional.silu(y[:, 0::2]) * y[:, 1::2] + residual
    found = ops.int4_linear(x, ops.pack_int4(*given), activation="swiglu", residual=residual)
    ours, theirs = ([out.half(), *torch.autograd.grad(out.sum(), [x, residual])] for out in (found, wanted))
    torch.testing.assert_close(ours, theirs, rtol=0.01, atol=0.05)


def test_it_compiles_without_a_break():
    weights, x = ops.pack_int4(*plain(16, 64, 64)), whole(2, 64)
    compiled = torch.compile(lambda x: ops.int4_linear(x, weights), fullgraph=True, backend="aot_eager")
    assert torch.equal(compiled(x), ops.int4_linear(x, weights))


def test_mistakes_are_named():
    nibbles, scales, zeros = plain(8, 192, 64)
    weights, x = ops.pack_int4(nibbles, scales, zeros), whole(2, 192)
    for error, message, call in [
        (ValueError, "32 or a multiple of 64, but is 96", lambda: ops.pack_int4(nibbles, scales[:, :2])),
        (ValueError, "K, 96, is no multiple of 64", lambda: ops.pack_int4(nibbles[:, :48], scales)),
        (ValueError, "does not divide into the scales' 3", lambda: ops.pack_int4(nibbles[:, :64], scales)),
        (ValueError, "at most 15, but one is 16", lambda: ops.pack_int4(nibbles, scales, zeros * 0 + 16)),
        (TypeError, "float16 or bfloat16", lambda: ops.pack_int4(nibbles, scales.float())),
        (ValueError, "K, 192, is no multiple of the group, 128", lambda: ops.quantize_int4(x)),
        (ValueError, "NaN", lambda: ops.quantize_int4(x / 0, 64)),
        (TypeError, "packed for torch.float16", lambda: ops.int4_linear(x.bfloat16(), weights)),
        (TypeError, "must be Int4Weights", lambda: ops.int4_linear(x, weights.data)),
        (ValueError, r"\(\.\.\., 192\)", lambda: ops.int4_linear(x[:, :64], weights)),
        (ValueError, "the bias must have the shape", lambda: ops.int4_linear(x, weights, x[0])),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.skipif(DEVICE == "cpu", reason="needs a GPU")
@pytest.mark.parametrize(("m", "n", "k"), [(1, 4096, 8192), (48, 5000, 2048), (1000, 3072, 1024)])
def test_a_graph_replays_a_layer_of_bfloats(m, n, k):
    weights = ops.quantize_int4(torch.randn(n, k, device=DEVICE, dtype=torch.bfloat16) / k**0.5, zero_points=True)
    x = torch.zeros(m, k, device=DEVICE, dtype=torch.bfloat16)
    ops.int4_linear(x, weights, activation="swiglu")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = ops.int4_linear(x, weights, activation="swiglu")
    x.normal_()
    graph.replay()
    y = x.double() @ ops.dequantize_int4(weights).double().T
    torch.testing.assert_close(out.double(), functional.silu(y[:, 0::2]) * y[:, 1::2], rtol=0.01, atol=0.01)
