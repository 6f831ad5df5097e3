"""The operators against PyTorch's own. Needs a GPU: `pytest examples/pytorch`."""

import pytest
import torch
from operators import attention, transpose
from torch.nn.functional import scaled_dot_product_attention


@pytest.mark.parametrize("dtype", [torch.int8, torch.float16, torch.float32, torch.float64])
def test_transposes_any_view(dtype):
    x = (100 * torch.rand(272, 400, device="cuda")).to(dtype)
    for view in (x, x[1:, 3:], x[::2, ::3], x.t(), x[:0], x[:1].expand(5, -1), x[:, :1], x[:1], x[0][:, None].t()):
        assert torch.equal(transpose(view), view.t())


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("features", [64, 128])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_attends_over_interleaved_heads(dtype, features, causal):
    q, k, v = (torch.randn(2, n, 3, features, device="cuda", dtype=dtype).transpose(1, 2) for n in (333, 517, 517))
    wanted = scaled_dot_product_attention(q.double(), k.double(), v.double(), is_causal=causal)
    torch.testing.assert_close(attention(q, k, v, causal).double(), wanted, rtol=0, atol=4 * torch.finfo(dtype).eps)


def test_runs_on_the_current_stream():
    """A graph holds only what was started on the capturing stream."""
    x = torch.zeros(64, 128, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = transpose(x)
    x.normal_()
    graph.replay()
    assert torch.equal(y, x.t())


def test_keeps_the_rules_of_operators():
    q = torch.randn(1, 2, 40, 64, device="cuda", dtype=torch.float16)
    checks = ("test_schema", "test_faketensor")
    assert set(torch.library.opcheck(attention, (q, q, q), test_utils=checks).values()) == {"SUCCESS"}
    assert set(torch.library.opcheck(transpose, (q[0, 0],), test_utils=checks).values()) == {"SUCCESS"}


def test_names_what_is_wrong():
    q = torch.zeros(1, 1, 8, 64, device="cuda", dtype=torch.float16)
    for arguments, cause in [
        ((q[..., :32],) * 3, "64 or 128 features"),
        ((q, q, q.bfloat16()), "all float16 or all bfloat16"),
        ((q, q, q[:, :, :4]), "of one problem"),
        ((q, q[:, :, :0], q[:, :, :0]), "at least one key"),
    ]:
        with pytest.raises(ValueError, match=cause):
            attention(*arguments)
    with pytest.raises(ValueError, match="needs a matrix"):
        transpose(q)
