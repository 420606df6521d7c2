"""Savings that are open only while a model runs op by op."""

import functools
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint
from torch.utils.weak import WeakIdKeyDictionary

from tgait.nn.kernels import LANES

Result = TypeVar("Result")

_kernels_allowed = ContextVar("kernels", default=os.environ.get("NUMBA_DISABLE_JIT", "0") == "0")


def is_eager_cpu(x: Tensor) -> bool:
    """Say whether ``x`` is on a CPU and no graph is being captured, for compiling or export.

    Only then may a layer branch on a tensor's values: reading them stalls no device, and no
    branch is frozen into a graph.
    """
    return x.is_cpu and not torch.compiler.is_compiling() and not torch.jit.is_tracing()


def suits_kernels(x: Tensor, *widths: int) -> bool:
    """Say whether the kernels can take features ``x`` to these widths."""
    if not (is_eager_cpu(x) and _kernels_allowed.get()):
        return False
    computed = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else x.dtype
    return (
        type(x) is Tensor
        and x.ndim == 4
        and x.numel() > 0
        and x.dtype == computed
        and computed in (torch.float32, torch.bfloat16)
        and not any(width % LANES for width in (x.shape[-1], *widths))
    )


@contextmanager
def plain_pytorch() -> Iterator[None]:
    """Within this block, layers use PyTorch's operators alone, in place of tgait's CPU kernels.

    That is slower, but compiles nothing and allows second derivatives; a transformer's also need
    ``sdpa_kernel(SDPBackend.MATH)``. Keep the backward pass inside the block.
    """
    token = _kernels_allowed.set(False)
    try:
        yield
    finally:
        _kernels_allowed.reset(token)


def shared_by_layers(derive: Callable[..., Result]) -> Callable[..., Result]:
    """Keep ``derive(tensor, *sizes)`` as long as the tensor lives, which is one forward pass."""
    results = WeakIdKeyDictionary()

    @functools.wraps(derive)
    def shared(tensor: Tensor, *sizes: Hashable) -> Result:
        known = results.setdefault(tensor, {})
        key = (None if tensor.is_inference() else tensor._version, *sizes)
        if key not in known:
            known[key] = derive(tensor, *sizes)
        return known[key]

    return shared


def recomputed(function: Callable[..., Result], *inputs: Tensor) -> Result:
    """Give ``function(*inputs)``, and work its activations out again for the backward pass.

    The rerun stops short of a final projection, whose gradient needs only what goes into it.
    """
    if not torch.is_grad_enabled() or torch.compiler.is_compiling():
        return function(*inputs)
    return checkpoint(function, *inputs, use_reentrant=False, preserve_rng_state=False)


# Layers give views, and autograd answers a change to a view with a copy of the whole gradient.
# So these two work in place only where no gradient is taken.


def relu(scratch: Tensor) -> Tensor:
    """Give the ReLU of a tensor that nothing else reads."""
    if torch.is_grad_enabled():
        return scratch.relu()
    if suits_kernels(scratch) and scratch.is_contiguous():
        from tgait.nn.kernels.elementwise import where_positive

        return where_positive(scratch, scratch, scratch)
    return scratch.relu_()


def add(scratch: Tensor, other: Tensor, then_relu: bool = False, keep: bool = False) -> Tensor:
    """Add to a tensor that nothing else reads, unless told to ``keep`` it; in its precision."""
    other, keep = other.to(scratch.dtype), keep or torch.is_grad_enabled()
    if suits_kernels(scratch) and scratch.is_contiguous() and other.shape[-1] == scratch.shape[-1]:
        from tgait.nn.kernels.elementwise import Add, add_into

        if keep:
            return Add.apply(scratch, other, then_relu)
        return add_into(scratch, scratch, other, then_relu)
    total = scratch + other if keep else scratch.add_(other)
    return relu(total) if then_relu else total
