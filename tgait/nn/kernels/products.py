"""Linear maps between kernels, outside autograd.

Features stay in the shape that :func:`tgait.nn.pointwise.as_image` gives: a kernel sees only
memory, and each view would cost a call.
"""

import math
from typing import Any

import torch
from torch import Tensor

from tgait.nn.kernels import LANES
from tgait.nn.kernels.lanes import full, load, store
from tgait.nn.kernels.launch import Kernel, per_worker, share
from tgait.nn.pointwise import convolve, dilation

_BLOCK = 16
"""Rows that are summed in a register before they join the total."""


def in_rows(image: Tensor) -> Tensor:
    """Give an image with each pixel's channels together. It takes no copy unless they are not."""
    return image.contiguous(memory_format=torch.channels_last)


def project(image: Tensor, kernel: Tensor, bias: Tensor | None = None) -> Tensor:
    """Map an image's channels by a 1x1 kernel of the image's precision."""
    bias = None if bias is None else bias.to(image.dtype)
    return in_rows(convolve(image, kernel, bias))


def project_backward(
    grad: Tensor, image: Tensor, kernel: Tensor, learns: bool, joints: int = 1, frames: int = 0
) -> tuple[Tensor, Tensor | None, Tensor | None]:
    """Give the gradient of the image and, if the map ``learns``, of its matrix and its bias.

    Given ``joints`` and ``frames``, each joint has a bias of its own, one after the other.
    """
    # The quickest way to the matrix's gradient is a convolution's in fp32, and a product in bf16.
    convolves = learns and grad.dtype == torch.float32
    settings = None, (1, 1), (0, 0), dilation(), False, (0, 0), 1, (True, convolves, False)
    of_image, of_kernel, _ = torch.ops.aten.convolution_backward(grad, image, kernel, *settings)
    of_image = in_rows(of_image)
    if not learns:
        return of_image, None, None
    (outputs, inputs), rows = kernel.shape[:2], image.shape[3]
    sums = per_worker(joints * outputs)
    _sum_rows(grad, sums, rows, joints, frames or rows, outputs)
    if convolves:
        return of_image, of_kernel.flatten(1), sums.sum(0)
    # A product for each worker's own rows keeps them in its core's cache.
    parts = math.gcd(rows, len(sums))
    each = rows // parts
    turned = grad.as_strided((parts, outputs, each), (each * outputs, 1, outputs))
    products = turned.bmm(image.as_strided((parts, each, inputs), (each * inputs, inputs, 1)))
    return of_image, products.sum(0), sums.sum(0)


@Kernel
def _sum_rows(worker: int, end: int, call: Any) -> None:
    workers, x, sums, rows, joints, frames, channels = call[0]
    blocks = -(-frames // _BLOCK)
    for item in share(worker, end, workers, rows // frames * blocks):
        track, block = divmod(item, blocks)
        own = (worker * joints + track % joints) * channels
        for c in range(0, channels, LANES):
            part = full(0)
            for frame in range(block * _BLOCK, min((block + 1) * _BLOCK, frames)):
                part += load(x, (track * frames + frame) * channels + c)
            store(sums, own + c, load(sums, own + c) + part)
