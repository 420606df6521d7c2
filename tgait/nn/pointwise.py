"""A linear map over channels."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tgait.nn.batch_norm import Affine, folded
from tgait.nn.eager import is_eager_cpu


def as_image(x: Tensor) -> Tensor:
    """Show features ``(..., channels)`` as a channels-last image, one row high."""
    return x.reshape(1, 1, -1, x.shape[-1]).permute(0, 3, 1, 2)


def dilation() -> tuple[int, int]:
    """Give a 1x1 kernel's: it changes no result, but keeps PyTorch on oneDNN with one thread."""
    return (2, 2) if torch.get_num_threads() == 1 else (1, 1)


def convolve(image: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    """Apply a 1x1 convolution."""
    return F.conv2d(image, kernel, bias, dilation=dilation())


def pointwise(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Give ``F.linear(x, weight, bias)``.

    On a CPU it runs as a 1x1 convolution. That takes it to oneDNN, which uses AVX-512 on any
    maker's processor, where MKL does not, and adds the bias without a copy.
    """
    if not is_eager_cpu(x):
        return F.linear(x, weight, bias)
    mapped = convolve(as_image(x), weight[:, :, None, None], bias)
    return mapped.permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1)


class Pointwise(nn.Linear):
    """``nn.Linear``, computed by :func:`pointwise`; ``then`` is applied in the same pass."""

    def forward(self, x: Tensor, then: Affine | None = None) -> Tensor:
        return pointwise(x, *folded(self.weight, self.bias, then))
