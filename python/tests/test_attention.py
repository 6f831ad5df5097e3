"""The attention operators against PyTorch in float64: on a GPU if there is one, and otherwise in the simulator."""

import pytest

import tilework

torch = pytest.importorskip("torch")
sdpa = torch.nn.functional.scaled_dot_product_attention
ops = tilework.ops

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def normal(*shape):
    return torch.randn(*shape, 64, device=DEVICE, dtype=torch.float16, requires_grad=True)


def numbers(*values):
    return torch.tensor(values, device=DEVICE, dtype=torch.int32)


def assert_near(found, wanted):
    assert found.shape == wanted.shape
    finite = wanted.detach().nan_to_num(neginf=0)
    allowed = 3e-3 * float(finite.abs().max()) + 1e-5 if wanted.numel() else 0
    torch.testing.assert_close(found.double(), wanted, rtol=0, atol=allowed)


def assert_trains_alike(ours, theirs, *operands):
    """Both return a tuple of results."""
    wide = [x.detach().double().requires_grad_() for x in operands]
    found, wanted = ours(*operands), theirs(*wide)
    given = [torch.randn_like(x) for x in found]
    gradients = torch.autograd.grad(found, operands, given)
    exact = torch.autograd.grad(wanted, wide, [x.double() for x in given])
    for pair in zip((*found, *gradients), (*wanted, *exact), strict=True):
        assert_near(*pair)


def plain(q, k, v, before=1 << 30, after=1 << 30, softcap=None, alibi=None):
    k, v = (x.repeat_interleave(q.shape[1] // k.shape[1], 1) for x in (k, v))
    scores = q @ k.mT / 8
    positions = torch.arange(k.shape[2], device=DEVICE)
    distance = positions - positions[k.shape[2] - q.shape[2] :, None]
    if softcap:
        scores = softcap * (scores / softcap).tanh() - alibi[:, None, None] * distance.abs()
    scores = scores.masked_fill((distance < -before) | (distance > after), -torch.inf)
    return scores.softmax(3) @ v, scores.logsumexp(3)


@pytest.mark.parametrize(
    ("of_q", "of_k", "options"),
    [
        ((2, 4, 70), (2, 2, 90), {"is_causal": True, "enable_gqa": True}),
        ((2, 2, 2, 9), (2, 1, 1, 30), {"scale": 0.3}),
        ((2, 3), (2, 200), {}),
        ((20,), (30,), {}),
        ((1, 2, 0), (1, 2, 5), {}),
        ((1, 2, 12), (1, 2, 0), {}),
        ((0, 2, 4), (0, 2, 4), {}),
    ],
)
def test_it_takes_the_shapes_that_pytorch_does(of_q, of_k, options):
    assert_trains_alike(
        lambda *x: (ops.scaled_dot_product_attention(*x, **options),),
        lambda *x: (sdpa(*x, **options),),
        *(normal(*shape) for shape in (of_q, of_k, of_k)),
    )


def test_it_takes_any_view():
    def on_views(function):
        def run(packed, flat):
            q, k = packed.permute(2, 0, 3, 1, 4)
            return (function(q, k, flat.flatten()[3:][: 2 * 20 * 64].view(1, 2, 64, 20).mT)[..., ::2],)

        return run

    assert_trains_alike(on_views(ops.scaled_dot_product_attention), on_views(sdpa), normal(1, 20, 2, 2), normal(41))


@pytest.mark.parametrize(("kind", "adjacent"), [(torch.bool, False), (torch.bool, True), (torch.float16, True)])
def test_a_mask_broadcasts_and_a_row_without_keys_gives_zeros(kind, adjacent):
    seen = torch.rand(2, 1, 140, 130, device=DEVICE).mT < 0.7
    seen = seen.contiguous() if adjacent else seen
    seen[0, 0, 3] = False
    mask = seen if kind == torch.bool else torch.randn_like(seen, dtype=kind).masked_fill(~seen, -torch.inf)
    assert_trains_alike(
        lambda *x: (ops.scaled_dot_product_attention(*x, mask),),
        lambda *x: (sdpa(*x, mask if kind == torch.bool else mask.double()),),
        normal(2, 2, 130),
        normal(2, 2, 140),
        normal(2, 2, 140),
    )


def test_a_window_a_cap_and_alibi_with_a_gradient_through_the_log_sum_exp():
    variant = {"softcap": 2.0, "alibi": torch.tensor([0.5, 0.03], device=DEVICE)}
    assert_trains_alike(
        lambda *x: ops.attention(*x, window=(17, 4), **variant),
        lambda *x: plain(*x, 17, 4, **variant),
        normal(1, 2, 30),
        normal(1, 1, 50),
        normal(1, 1, 50),
    )


def test_packed_sequences():
    def one_by_one(*operands):
        parts = [plain(*(x[:, :, first:end] for x in operands), after=0) for first, end in [(0, 70), (70, 100)]]
        return tuple(torch.cat(each, 2) for each in zip(*parts, strict=True))

    assert_trains_alike(
        lambda *x: ops.attention(*x, causal=True, query_starts=numbers(0, 70, 70, 100)),
        one_by_one,
        *(normal(1, 2, 100) for _ in "qkv"),
    )


@torch.no_grad()
def test_a_paged_cache_is_read_only_up_to_its_lengths():
    q, k, v = normal(2, 4, 2), normal(2, 2, 160), normal(2, 2, 160)
    lengths, table = numbers(150, 7), torch.randperm(20, device=DEVICE).int().view(2, 10)
    for cache in (k, v):
        cache[0, :, 150:] = cache[1, :, 7:] = torch.nan
    pages = [x.unflatten(2, (10, 16)).transpose(1, 2).flatten(0, 1)[table.flatten().argsort()] for x in (k, v)]
    for found in (ops.decode_attention(q, k, v, lengths), ops.decode_attention(q, *pages, lengths, table)):
        for batch, length in enumerate((150, 7)):
            wanted = plain(*(x[batch, None, :, :length].double() for x in (q, k, v)), after=0)
            assert_near(found[0][batch], wanted[0][0])
            assert_near(found[1][batch], wanted[1][0])


def test_opcheck():
    q, k, v = normal(1, 20, 2).transpose(1, 2), normal(1, 1, 30), normal(1, 1, 30)
    for operator, arguments in [
        (torch.ops.tilework.scaled_dot_product_attention, (q.detach().requires_grad_(), k, v, None, 0.0, True)),
        (
            torch.ops.tilework._attend_to_cache,
            (q.detach(), k.detach(), v.detach(), None, numbers(25), None, 0, 0, 9, 0),
        ),
    ]:
        assert set(torch.library.opcheck(operator, arguments).values()) == {"SUCCESS"}


def test_it_compiles_as_one_graph():
    def both(q, k, v):
        out, logarithms = ops.attention(q, k, v, causal=True)
        return (ops.scaled_dot_product_attention(out, k, v) * logarithms[..., None],)

    def exactly(q, k, v):
        out, logarithms = plain(q, k, v, after=0)
        return (sdpa(out, k, v) * logarithms[..., None],)

    compiled = torch.compile(both, fullgraph=True, dynamic=True, backend="aot_eager")
    assert_trains_alike(compiled, exactly, normal(2, 2, 20), normal(2, 2, 30), normal(2, 2, 30))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: ops.scaled_dot_product_attention(x, x, x, dropout_p=0.1), "no dropout"),
        (lambda x: ops.scaled_dot_product_attention(x, x[:, :2], x[:, :2]), "need `enable_gqa`"),
        (lambda x: ops.scaled_dot_product_attention(x, x, x, x[0, 0]), "does not broadcast"),
        (lambda x: ops.scaled_dot_product_attention(x, x, x, x[..., :5]), "`attn_mask` has no gradient"),
        (lambda x: ops.attention(x, x[:, :3], x[:, :3]), "4 heads are no multiple of the 3 key heads"),
        (lambda x: ops.attention(x.float(), x, x), "all float16 or all bfloat16"),
        (lambda x: ops.attention(*[x[..., :32]] * 3), "64, 128 or 256 features, but has 32"),
        (lambda x: ops.attention(x, x, x, scale=0.0), "`scale` must be positive"),
        (lambda x: ops.attention(x, x, x, window=(-1, -1)), "each None or at least 0"),
        (lambda x: ops.attention(x, x, x, window=16), r"must be \(before, after\)"),
        (lambda x: ops.attention(*[x.expand(2, -1, -1, -1)] * 3, query_starts=numbers(0, 5)), r"`q` is \(2, 4,"),
        (lambda x: ops.attention(x, x, x, query_starts=numbers(0, 5).long()), "must be torch.int32"),
        (lambda x: ops.decode_attention(x, x, x), "has no gradient"),
        (lambda x: ops.decode_attention(*[x.detach()] * 3, numbers(1, 2)), r"`lengths` must have the shape \(1\)"),
        (lambda x: ops.decode_attention(*[x.detach()] * 3, None, numbers([0])), "`page_size` is 5"),
        (lambda x: torch.autograd.grad(gradient_of(x).sum(), x), "no second derivative"),
    ],
)
def test_a_bad_argument_is_refused_by_name(call, cause):
    with pytest.raises((TypeError, ValueError, NotImplementedError), match=cause):
        call(normal(1, 4, 5))


def gradient_of(x):
    return torch.autograd.grad(ops.attention(x, x, x)[0].sum(), x, create_graph=True)[0]
