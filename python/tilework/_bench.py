"""`bench`: a function against its peer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _timing, _verify


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `bench` measured. The seconds are for one call."""

    seconds: float
    peer_seconds: float
    verified: bool
    error: float
    device: str

    @property
    def ratio(self) -> float:
        """Our speed over the peer's: higher is better."""
        return self.peer_seconds / self.seconds

    def __repr__(self) -> str:
        times = f"{1e6 * self.seconds:.2f} us against {1e6 * self.peer_seconds:.2f} us on {self.device}"
        return f"{self.ratio:.3f} times the peer's speed: {times}" + (
            "" if self.verified else f". OUR RESULT IS WRONG: its error is {self.error:.2g}"
        )


def _results(returned: Any, whose: str) -> list[Any]:
    results = list(returned) if isinstance(returned, tuple | list) else [returned]
    if not results or not all(hasattr(type(each), "__dlpack__") for each in results):
        raise TypeError(f"bench: {whose} must return its result, a tensor or a tuple of them, but gave {returned!r}")
    return [each.detach() for each in results]


def bench(
    ours: Callable[..., Any],
    peer: Callable[..., Any],
    operands: Sequence[Any],
    *,
    reference: Callable[..., Any] | None = None,
    tolerance: float | None = None,
    poison: bool = True,
    rounds: int = _timing.ROUNDS,
    graphs: bool | None = None,
) -> Comparison:
    """Checks `ours(*operands)`, and times it against `peer(*operands)`. Both return their results.

    The check is against `reference(*operands)`, or else the peer in float64. A function that updates an operand needs
    `poison=False`. Short calls are timed in CUDA graphs, unless `graphs` decides. The operands stay as they are.
    """
    device = _timing.gpu_of(operands, "bench")
    import torch

    def widened(x: Any) -> Any:
        return x.double() if isinstance(x, torch.Tensor) and x.is_floating_point() else x

    own = _timing.copies_of(operands)
    wanted = _results(reference(*own) if reference else peer(*map(widened, own)), "the reference")
    own = _timing.copies_of(operands)
    if poison:
        # If it allocates its result, PyTorch gives the next call the same memory.
        results = _results(ours(*own), "`ours`")
        while results:
            _verify.poison(results.pop())
    found = _results(ours(*own), "`ours`")
    if len(found) != len(wanted):
        raise ValueError(f"bench: `ours` gave {len(found)} results, but the reference {len(wanted)}")
    errors = list(map(_verify.error_of, found, wanted))
    allowed = [_verify.default_tolerance(each) if tolerance is None else tolerance for each in found]
    del own, found, wanted
    seconds, peer_seconds = _timing.seconds_of([ours, peer], operands, device, rounds, graphs)
    verified = all(error <= most for error, most in zip(errors, allowed, strict=True))
    return Comparison(seconds, peer_seconds, verified, max(errors), torch.cuda.get_device_name(device))
