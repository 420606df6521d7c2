"""Pooling of channels-last images."""

from typing import Any

import torch
from torch import Tensor

from tgait.nn.kernels import LANES
from tgait.nn.kernels.lanes import full, load, store, where_less
from tgait.nn.kernels.launch import Kernel, first_order, inner, share


class Pool(torch.autograd.Function):
    """The maximum of each tile, plus its mean if asked. Of equal values, the first wins.

    Shapes:
        x: ``(images, height, width, channels)``, which tiles of ``high`` by ``wide`` fill exactly
        output: ``(images, height / high, width / wide, channels)``
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, high: int, wide: int, with_mean: bool) -> Tensor:
        images, height, width, channels = ctx.shape = x.shape
        y = x.new_empty(images, height // high, width // wide, channels)
        # Each maximum's place in its tile. bf16 holds whole numbers up to 256.
        winners = torch.empty_like(y, dtype=None if high * wide <= 256 else torch.float32)
        ctx.sizes = with_mean / (high * wide), y.numel() // channels, high, wide, width, channels
        _pool(x.contiguous(), y, winners, *ctx.sizes)
        ctx.save_for_backward(winners)
        return y

    @staticmethod
    @first_order
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        spread = grad.new_empty(ctx.shape)
        _spread(spread, grad, *ctx.saved_tensors, *ctx.sizes)
        return spread, None, None, None


@inner
def _corner(tile: int, high: int, wide: int, width: int) -> int:
    """Give the number of a tile's first pixel."""
    band, left = divmod(tile * wide, width)
    return band * high * width + left


@Kernel
def _pool(worker: int, end: int, call: Any) -> None:
    workers, x, y, winners, of_mean, tiles, high, wide, width, channels = call[0]
    for tile in share(worker, end, workers, tiles):
        corner = _corner(tile, high, wide, width)
        for c in range(0, channels, LANES):
            best, winner, place, sums = load(x, corner * channels + c), full(0), full(0), full(0)
            for row in range(high):
                for column in range(wide):
                    value = load(x, (corner + row * width + column) * channels + c)
                    winner = where_less(best, value, place, winner)
                    best = where_less(best, value, value, best)
                    place, sums = place + 1, sums + value
            # Even at a weight of zero, the sum passes on a NaN that no comparison would.
            store(y, tile * channels + c, best + sums * of_mean)
            store(winners, tile * channels + c, winner)


@Kernel
def _spread(worker: int, end: int, call: Any) -> None:
    workers, spread, grad, winners, of_mean, tiles, high, wide, width, channels = call[0]
    for tile in share(worker, end, workers, tiles):
        corner = _corner(tile, high, wide, width)
        for c in range(0, channels, LANES):
            g, until = load(grad, tile * channels + c), load(winners, tile * channels + c)
            to_all = g * of_mean
            for row in range(high):
                for column in range(wide):
                    value = where_less(until * until, 1, to_all + g, to_all)
                    store(spread, (corner + row * width + column) * channels + c, value)
                    until -= 1
