"""Batch normalisation in training, over real frames only, with an optional ReLU."""

from typing import Any

import torch
from torch import Tensor, nn

from tgait.nn.kernels import LANES
from tgait.nn.kernels.lanes import full, load, store, where_less
from tgait.nn.kernels.launch import Kernel, first_order, floats, inner, per_worker, share

_BLOCK = 16
"""Rows that are summed in registers before they join the total."""


class BatchNorm(torch.autograd.Function):
    """:class:`tgait.nn.MaskedBatchNorm`; ``real`` has a flag for each row of ``x``."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor,
        real: Tensor,
        norm: nn.BatchNorm1d,
        relu: bool,
    ) -> Tensor:
        x, weight, bias = x.contiguous(), floats(weight), floats(bias)
        sizes = len(real), len(weight)
        y, moments = torch.empty_like(x), per_worker(3, len(weight))
        statistics = x.new_empty(3, len(weight), dtype=torch.float32)
        _moments(x, real, moments, *sizes)
        running = norm.running_mean, norm.running_var, norm.momentum
        _merge(moments, weight, statistics, *running, norm.eps, len(weight))
        _normalise(x, real, statistics, bias, y, relu, *sizes)
        ctx.relu = relu
        ctx.save_for_backward(x, real, statistics, bias)
        return y

    @staticmethod
    @first_order
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, real, statistics, bias = ctx.saved_tensors
        grad_x, sums = torch.empty_like(x), per_worker(3, len(bias))
        arguments = grad, x, real, statistics, bias, ctx.relu, len(real), len(bias)
        _gradient_sums(sums, *arguments)
        sums = sums.sum(0)
        _gradient(grad_x, sums, *arguments)
        return grad_x, *sums.unbind()[:2], None, None, None


@inner
def _pool(into: Any, at: int, channels: int, count: Any, mean: Any, squares: Any) -> None:
    """Add a sample to a running count, mean and sum of squared deviations (Chan et al., 1979)."""
    before, apart = load(into, at), mean - load(into, at + channels)
    pull = apart * count / where_less(before + count, 1, 1, before + count)
    store(into, at, before + count)
    store(into, at + channels, load(into, at + channels) + pull)
    store(into, at + 2 * channels, load(into, at + 2 * channels) + squares + apart * pull * before)


@Kernel
def _moments(worker: int, end: int, call: Any) -> None:
    workers, x, real, moments, count, channels = call[0]
    for block in share(worker, end, workers, -(-count // _BLOCK)):
        rows = range(block * _BLOCK, min((block + 1) * _BLOCK, count))
        for c in range(0, channels, LANES):
            # Measured from one of them, the values' squares lose nothing to a large mean.
            size, origin, sums, squares = 0, full(0), full(0), full(0)
            for row in rows:
                if real[row]:
                    value = load(x, row * channels + c)
                    origin = origin if size else value
                    value -= origin
                    size, sums, squares = size + 1, sums + value, squares + value * value
            if size:
                mean = sums * (1 / size)
                at = 3 * worker * channels + c
                _pool(moments, at, channels, full(size), origin + mean, squares - sums * mean)


@Kernel
def _merge(worker: int, end: int, call: Any) -> None:
    """Fill ``statistics`` with the mean, one over the deviation, and that times the weight."""
    workers, moments, weight, statistics, running_mean, running_var = call[0][:6]
    momentum, eps, channels = call[0][6:]
    for vector in share(worker, end, workers, channels // LANES):
        for other in range(1, workers):
            at = 3 * other * channels + vector * LANES
            mean, squares = load(moments, at + channels), load(moments, at + 2 * channels)
            _pool(moments, vector * LANES, channels, load(moments, at), mean, squares)
        for c in range(vector * LANES, (vector + 1) * LANES):
            size, average, spread = moments[c], moments[channels + c], moments[2 * channels + c]
            scale = (spread / size + eps) ** -0.5
            statistics[c], statistics[channels + c] = average, scale
            statistics[2 * channels + c] = scale * weight[c]
            if size > 1:
                running_mean[c] += momentum * (average - running_mean[c])
                running_var[c] += momentum * (spread / (size - 1) - running_var[c])


@Kernel
def _normalise(worker: int, end: int, call: Any) -> None:
    workers, x, real, statistics, bias, y, relu, count, channels = call[0]
    for row in share(worker, end, workers, count):
        for c in range(0, channels, LANES):
            centred = load(x, row * channels + c) - load(statistics, c)
            value = centred * load(statistics, 2 * channels + c) + load(bias, c)
            value = where_less(value, 0, 0, value) if relu else value
            store(y, row * channels + c, value if real[row] else full(0))


@inner
def _before_relu(arguments: Any, row: int, c: int) -> tuple[Any, Any]:
    """Give the gradient at the norm's own output, and the features before weight and bias."""
    grad, x, _, statistics, bias, relu, _, channels = arguments
    g, centred = load(grad, row * channels + c), load(x, row * channels + c) - load(statistics, c)
    if relu:
        g = where_less(0, centred * load(statistics, 2 * channels + c) + load(bias, c), g, 0)
    return g, centred * load(statistics, channels + c)


@Kernel
def _gradient_sums(worker: int, end: int, call: Any) -> None:
    """Sum the weight's gradient, the bias's, and the rows."""
    workers, sums, _, _, real, _, _, _, count, channels = call[0]
    arguments = call[0][2:]
    for block in share(worker, end, workers, -(-count // _BLOCK)):
        rows = range(block * _BLOCK, min((block + 1) * _BLOCK, count))
        for c in range(0, channels, LANES):
            size, of_weight, of_bias = 0, full(0), full(0)
            for row in rows:
                if real[row]:
                    g, unit = _before_relu(arguments, row, c)
                    size, of_weight, of_bias = size + 1, of_weight + g * unit, of_bias + g
            at = 3 * worker * channels + c
            store(sums, at, load(sums, at) + of_weight)
            store(sums, at + channels, load(sums, at + channels) + of_bias)
            store(sums, at + 2 * channels, load(sums, at + 2 * channels) + size)


@Kernel
def _gradient(worker: int, end: int, call: Any) -> None:
    workers, grad_x, sums, _, _, real, statistics, _, _, count, channels = call[0]
    arguments, each = call[0][3:], full(1 / sums[2 * channels])
    for row in share(worker, end, workers, count):
        for c in range(0, channels, LANES):
            g, unit = _before_relu(arguments, row, c)
            g -= (load(sums, channels + c) + unit * load(sums, c)) * each
            g *= load(statistics, 2 * channels + c)
            store(grad_x, row * channels + c, g if real[row] else full(0))
