"""`ops.scaled_matmul` and `ops.grouped_matmul`: on a GPU if there is one, and otherwise in the simulator."""

import pytest

import tilework

torch = pytest.importorskip("torch")
ops = tilework.ops

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
E4, E5, BF16 = torch.float8_e4m3fn, torch.float8_e5m2, torch.bfloat16
on_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="needs a GPU")


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def whole(*shape, dtype):
    """Small integers, whose sums of products are exact."""
    return torch.randint(-2, 3, shape, device=DEVICE).to(dtype)


def scales(*shape):
    return torch.randint(1, 7, shape, device=DEVICE) / 4


def numbers(*values):
    return torch.tensor(values, device=DEVICE, dtype=torch.int32)


def in_blocks(x, of_x, rows):
    each = of_x.repeat_interleave(rows, -2).repeat_interleave(128, -1)
    return x.float() * each[..., : x.shape[-2], : x.shape[-1]]


@on_gpu
def test_scales_in_blocks_have_any_strides():
    a, b = whole(2, 3, 260, dtype=E4), whole(130, 260, dtype=E5).T
    of_a, of_b = scales(2, 3, 3), scales(3, 2)
    bias, residual = whole(130, dtype=BF16), whole(2, 3, 130, dtype=BF16)
    wanted = ((in_blocks(a, of_a, 1) @ in_blocks(b, of_b, 128) + bias).relu() + residual).to(BF16)
    by_columns = of_a.permute(2, 0, 1).contiguous().permute(1, 2, 0)
    padded = torch.cat([of_b, scales(1, 2)]).T.contiguous().T
    for operands in [(a, b, of_a, of_b), (a, b.contiguous(), by_columns, padded)]:
        assert torch.equal(ops.scaled_matmul(*operands, bias, "relu", residual), wanted)
    with pytest.raises(ValueError, match="the scales of A are 6x2, but A is 6x260 and so needs 6x3"):
        ops.scaled_matmul(a, b, of_a[..., :2], of_b, bias, "relu", residual)


def test_the_shapes_of_scales_tell_their_kind():
    from tilework.ops._scaled import _scaling

    def kind(columns, of_a, of_b):
        return _scaling(torch.empty(1, 0, columns), torch.empty(1, *of_a), torch.empty(1, *of_b))

    assert kind(300, (5, 1), (1, 300)) == kind(300, (1, 1), (1, 1)) == "tilework::RowScales"
    assert kind(300, (5, 2), (2, 3)) == kind(300, (5, 1), (1, 3)) == kind(9, (1, 1), (2, 1)) == "tilework::BlockScales"


def test_scales_of_rows_and_of_tensors():
    a, b = whole(5, 40, dtype=E4), whole(24, 40, dtype=E4).T
    of_rows, of_columns, one = scales(5, 1), scales(1, 24), scales()
    for of_a, of_b in [(of_rows, of_columns), (one, one), (of_rows, one)]:
        wanted = (a.float() * of_a) @ (b.float() * of_b)
        assert torch.equal(ops.scaled_matmul(a, b, of_a, of_b), wanted.to(BF16))
        assert torch.equal(ops.scaled_matmul(a, b, of_a.squeeze(), of_b.squeeze()), wanted.to(BF16))
    assert ops.scaled_matmul(a[:0], b, of_rows[:0], of_columns).shape == (0, 24)
    with pytest.raises(ValueError, match="the scales of B are 1x23, but B is 40x24 and so needs 1x24"):
        ops.scaled_matmul(a, b, of_rows, of_columns[:, 1:])
    compiled = torch.compile(ops.scaled_matmul, backend="aot_eager", fullgraph=True)
    assert torch.equal(compiled(a, b, of_rows, one), wanted.to(BF16))
    with pytest.raises(NotImplementedError, match="no derivative"):
        ops.scaled_matmul(a, b, one.clone().requires_grad_(), one).sum().backward()


def by_groups(a, b, counts):
    return torch.cat([rows @ matrix for rows, matrix in zip(a.float().split(counts), b.float(), strict=True)])


def test_groups_gather_and_scatter():
    counts = [2, 0, 9, 1]
    a, b, bias = whole(12, 40, dtype=BF16), whole(4, 24, 40, dtype=BF16).mT, whole(4, 24, dtype=BF16)
    gather, scatter = torch.randint(0, 5, (12,), device=DEVICE).int(), torch.randperm(12, device=DEVICE).int()
    biases = bias.repeat_interleave(numbers(*counts), 0)
    found = ops.grouped_matmul(a, b, ends=numbers(2, 2, 11, 12), bias=bias)
    assert torch.equal(found, (by_groups(a, b, counts) + biases).to(BF16))
    compiled = torch.compile(ops.grouped_matmul, backend="aot_eager", fullgraph=True)
    found = compiled(a[:5], b, numbers(*counts), bias=bias, gather=gather, scatter=scatter)
    assert torch.equal(found[scatter], (by_groups(a[gather], b, counts) + biases).to(BF16))
    if DEVICE == "cpu":
        with pytest.raises(ValueError, match="an index of the gather is no row of A"):
            ops.grouped_matmul(a[:1], b, numbers(*counts), bias=bias, gather=gather)


@on_gpu
def test_scaled_experts_in_a_graph():
    a, b = whole(50, 256, dtype=E4), whole(3, 384, 256, dtype=E4).mT
    of_a, of_b = scales(50, 2) / 8, scales(3, 2, 3)
    counts, gather = numbers(100, 0, 0), torch.randint(0, 50, (100,), device=DEVICE).int()

    def experts():
        return ops.grouped_matmul(a, b, counts, scale_a=of_a, scale_b=of_b, activation="swiglu", gather=gather)

    experts()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        found = experts()
    counts.copy_(numbers(30, 0, 70))
    graph.replay()
    sums = by_groups(in_blocks(a, of_a, 1)[gather], in_blocks(b, of_b, 128), [30, 0, 70])
    torch.testing.assert_close(found, (torch.nn.functional.silu(sums[:, 0::2]) * sums[:, 1::2]).to(BF16))


def test_refusals_name_the_operand():
    a, b, one = whole(4, 32, dtype=E4), whole(32, 16, dtype=E4), scales()
    x, w, counts = whole(4, 32, dtype=BF16), whole(2, 32, 16, dtype=BF16), numbers(1, 3)
    for call, error, cause in [
        (lambda: ops.scaled_matmul(x, b, one, one), TypeError, "a must be torch.float8_e4m3fn or"),
        (lambda: ops.scaled_matmul(a, b.T, one, one), ValueError, r"are not \(..., K\) and \(K, N\)"),
        (lambda: ops.scaled_matmul(a, b, one.double(), one), TypeError, "scale_a must be torch.float32"),
        (lambda: ops.scaled_matmul(a, b, scales(3), one), ValueError, r"scale_a has the shape \(3,\)"),
        (lambda: ops.scaled_matmul(a, b, one, one, x[0]), ValueError, r"bias must have the shape \(16,\)"),
        (lambda: ops.scaled_matmul(a, b, one, one, activation="tanh"), ValueError, "the activation must be one of"),
        (lambda: ops.grouped_matmul(x, w), ValueError, "either `counts` or `ends`"),
        (lambda: ops.grouped_matmul(x, w, [2, 2]), TypeError, "counts must be a tensor"),
        (lambda: ops.scaled_matmul(a, b, one, scales(2)), ValueError, r"scale_b has the shape \(2,\)"),
        (lambda: ops.grouped_matmul(x, w, counts.long()), TypeError, "counts must be torch.int32"),
        (lambda: ops.grouped_matmul(x, w, counts[:1]), ValueError, r"counts must have the shape \(2,\)"),
        (lambda: ops.grouped_matmul(x, w, counts, scatter=counts), ValueError, r"scatter must have the shape \(4,\)"),
        (lambda: ops.grouped_matmul(a, w.to(E4), counts), ValueError, "fp8 operands need both scales"),
        (
            lambda: ops.grouped_matmul(a, w.to(E4), counts, None, one, scales(3, 1, 1)),
            ValueError,
            "scale_b has the shape",
        ),
    ]:
        with pytest.raises(error, match=cause):
            call()
