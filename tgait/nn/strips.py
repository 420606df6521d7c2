"""Horizontal strips of a feature map, which stand for parts of the body."""

import torch
from torch import Tensor

from tgait.nn.eager import suits_kernels


def strip_pool(x: Tensor, parts: int) -> Tensor:
    """Add the mean and the maximum over each of ``parts`` equal horizontal strips.

    Shapes:
        x: ``(images, height, width, channels)``
        output: ``(images, parts, channels)``
    """
    if suits_kernels(x) and x.shape[1] % parts == 0:
        from tgait.nn.kernels.pooling import Pool

        return Pool.apply(x, x.shape[1] // parts, x.shape[2], True).squeeze(2)
    strips = x.unflatten(1, (parts, -1)).flatten(2, 3)
    return strips.mean(2) + strips.amax(2)


def exchange_parts(x: Tensor, step: int) -> Tensor:
    """Give part ``i`` the second half of the channels of part ``i + step`` (Att-CFEN, Eq. 3).

    Parts count round, so a step of half their number swaps them in pairs.

    Shapes:
        x: ``(..., parts, channels)``
        output: as ``x``
    """
    own, traded = x.chunk(2, -1)
    return torch.cat([own, traded.roll(-step, -2)], -1)
