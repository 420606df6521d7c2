"""The layer norm of a residual sum.

Rows go through each step a block at a time. One row's steps wait on each other; a block's overlap.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from tgait.nn.kernels import LANES
from tgait.nn.kernels.lanes import full, load, store, total
from tgait.nn.kernels.launch import Kernel, floats, per_worker, share

_BLOCK = 8


def norm_of_sum(
    branch: Tensor, x: Tensor, affine: Sequence[Tensor], eps: float, keep: bool, like: Tensor
) -> tuple[Tensor, Tensor]:
    """Give the layer norm of ``branch + x``, laid out ``like``, and one over each row's deviation.

    ``branch`` is overwritten: with ``keep`` by the rows before the ``affine`` weight and bias,
    which the backward pass needs, and otherwise by the result.
    """
    weight, bias = affine
    channels = len(weight)
    y = torch.empty_like(like) if keep else branch.as_strided(like.shape, like.stride())
    scales = torch.empty(x.numel() // channels, dtype=torch.float32, device="cpu")
    tensors = branch, x, floats(weight), floats(bias), y, scales
    _normalise(*tensors, per_worker(_BLOCK, channels + LANES), keep, len(scales), channels, eps)
    return y, scales


def norm_of_sum_backward(
    grads: list[Tensor], unit: Tensor, scales: Tensor, weight: Tensor
) -> tuple[Tensor, ...]:
    """Give the gradients of the sum, the weight and the bias, from one or two of the result."""
    grad_sum, sums = torch.empty_like(unit), per_worker(3, len(weight))
    tensors = grads[0], grads[-1], unit, scales, floats(weight), grad_sum, sums
    _normalise_backward(*tensors, len(grads) == 2, len(scales), len(weight))
    return grad_sum, *sums.sum(0).unbind()[:2]


@Kernel
def _normalise(worker: int, end: int, call: Any) -> None:
    workers, branch, x, weight, bias, y, scales, scratch, keep, count, channels, eps = call[0]
    room = channels + LANES  # for a row, and then its mean
    for block in share(worker, end, workers, -(-count // _BLOCK)):
        rows = range(block * _BLOCK, min((block + 1) * _BLOCK, count))
        for row in rows:
            own, sums = (worker * _BLOCK + row % _BLOCK) * room, full(0)
            for c in range(0, channels, LANES):
                value = load(branch, row * channels + c) + load(x, row * channels + c)
                store(scratch, own + c, value)
                sums += value
            scratch[own + channels] = total(sums * (1 / channels))
        for row in rows:
            own, squares = (worker * _BLOCK + row % _BLOCK) * room, full(0)
            mean = full(scratch[own + channels])
            for c in range(0, channels, LANES):
                centred = load(scratch, own + c) - mean
                squares += centred * centred
            scales[row] = total(squares * (1 / channels))
        for row in rows:
            scales[row] = 1 / math.sqrt(scales[row] + eps)
        for row in rows:
            own = (worker * _BLOCK + row % _BLOCK) * room
            mean, scale = full(scratch[own + channels]), full(scales[row])
            for c in range(0, channels, LANES):
                unit = (load(scratch, own + c) - mean) * scale
                if keep:
                    store(branch, row * channels + c, unit)
                store(y, row * channels + c, unit * load(weight, c) + load(bias, c))


@Kernel
def _normalise_backward(worker: int, end: int, call: Any) -> None:
    workers, grad, more, unit, scales, weight, grad_sum, sums, both, count, channels = call[0]
    of_weight = 3 * worker * channels
    of_bias, weighted = of_weight + channels, of_weight + 2 * channels  # the last is scratch
    for block in share(worker, end, workers, -(-count // _BLOCK)):
        rows = range(block * _BLOCK, min((block + 1) * _BLOCK, count))
        for row in rows:
            start, plain, along_unit = row * channels, full(0), full(0)
            for c in range(0, channels, LANES):
                g, u = load(grad, start + c), load(unit, start + c)
                if both:
                    g += load(more, start + c)
                store(sums, of_weight + c, load(sums, of_weight + c) + g * u)
                store(sums, of_bias + c, load(sums, of_bias + c) + g)
                g *= load(weight, c)
                store(sums, weighted + c, g)
                plain, along_unit = plain + g, along_unit + g * u
            plain = full(total(plain * (1 / channels)))
            along_unit, scale = full(total(along_unit * (1 / channels))), full(scales[row])
            for c in range(0, channels, LANES):
                g = load(sums, weighted + c) - plain - load(unit, start + c) * along_unit
                store(grad_sum, start + c, g * scale)
