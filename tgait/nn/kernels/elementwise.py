"""Sums and ReLUs. PyTorch's own take three times as long in bf16 as in single precision."""

from typing import Any

import torch
from torch import Tensor

from tgait.nn.kernels import LANES
from tgait.nn.kernels.lanes import load, store, where_less
from tgait.nn.kernels.launch import Kernel, first_order, share

_TINY = torch.finfo(torch.float32).tiny


class Add(torch.autograd.Function):
    """:func:`tgait.nn.eager.add`, for features with four dimensions."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, other: Tensor, relu: bool) -> Tensor:
        y = add_into(torch.empty_like(x), x, other, relu)
        ctx.save_for_backward(y if relu else None)
        return y

    @staticmethod
    @first_order
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        if (y := ctx.saved_tensors[0]) is not None:
            grad = where_positive(torch.empty_like(y), grad, y)
        return grad, grad, None


def add_into(out: Tensor, x: Tensor, other: Tensor, relu: bool) -> Tensor:
    """Fill ``out`` with ``x + other`` or its ReLU; ``other`` is broadcast, but for its channels."""
    other = other.contiguous().expand(x.shape)
    _add(out, x, other, relu, *x.shape, *other.stride()[:3])
    return out


def where_positive(out: Tensor, x: Tensor, sign: Tensor) -> Tensor:
    """Fill ``out`` with ``x`` where ``sign`` is positive, else with 0: a ReLU or its gradient."""
    _where_positive(out, x, sign, x.numel())
    return out


@Kernel
def _add(worker: int, end: int, call: Any) -> None:
    workers, out, x, other, relu, walks, joints, frames, channels = call[0][:9]
    walk_step, joint_step, frame_step = call[0][9:]
    for track in share(worker, end, workers, walks * joints):
        for frame in range(frames):
            start = (track * frames + frame) * channels
            source = track // joints * walk_step + track % joints * joint_step + frame * frame_step
            for c in range(0, channels, LANES):
                value = load(x, start + c) + load(other, source + c)
                store(out, start + c, where_less(value, 0, 0, value) if relu else value)


@Kernel
def _where_positive(worker: int, end: int, call: Any) -> None:
    workers, out, x, sign, count = call[0]
    for vector in share(worker, end, workers, count // LANES):
        at = vector * LANES
        store(out, at, where_less(load(sign, at), _TINY, 0, load(x, at)))
