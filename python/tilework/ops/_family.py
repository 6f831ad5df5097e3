"""What every family of operators uses."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import torch

from .._module import Module, load

Operator = TypeVar("Operator", bound=Callable[..., object])

library = torch.library.Library("tilework", "FRAGMENT")


def kernels(file: str, *functions: str) -> Module:
    """Those of a source in this folder. Templates cost nothing until they are called."""
    return load(Path(__file__).with_name(file), functions)


def composite(function: Operator) -> Operator:
    """Also registers a function that is made of other operators, whose derivatives and shapes it inherits."""
    library.define(function.__name__ + torch.library.infer_schema(function, mutates_args=()))
    library.impl(function.__name__, function, "CompositeImplicitAutograd")
    return function


def primitive(function: Operator) -> Operator:
    """Registers a function that starts kernels, and returns the operator. That needs a `register_fake`.

    It is `torch.library.custom_op` without the tests that that makes on every call.
    """
    schema = function.__name__ + torch.library.infer_schema(function, mutates_args=())
    library.define(schema, tags=[torch.Tag.pt2_compliant_tag])
    for device in ("CPU", "CUDA"):
        library.impl(function.__name__, torch.compiler.disable(function), device)
    operator: Operator = getattr(torch.ops.tilework, function.__name__).default
    return operator


def autocast(*tensors: torch.Tensor | None) -> list[torch.Tensor | None]:
    """As `torch.autocast` would pass them to a matrix product. The first is no None."""
    device = tensors[0].device.type if tensors[0] is not None else ""
    if device not in ("cpu", "cuda") or not torch.is_autocast_enabled(device):
        return list(tensors)
    dtype = torch.get_autocast_dtype(device)
    return [x.to(dtype) if x is not None and x.is_floating_point() and x.dtype != torch.float64 else x for x in tensors]


def require_tensor(operator: str, name: str, x: object) -> None:
    """An optional argument may be None."""
    if x is not None and not isinstance(x, torch.Tensor):
        raise TypeError(f"{operator}: {name} must be a tensor, but is of type {type(x).__name__}")


def start(function: Callable[..., int], first: torch.Tensor, *others: object) -> None:
    """Calls a function whose last argument is its workspace, and which returns its size if it needs one."""
    if workspace_bytes := function(first, *others, None):
        function(first, *others, first.new_empty(workspace_bytes, dtype=torch.uint8))
