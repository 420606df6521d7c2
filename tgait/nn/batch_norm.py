"""Batch normalisation whose statistics leave out the padding."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tgait.nn.eager import relu, shared_by_layers, suits_kernels


class Affine(NamedTuple):
    """A scale and a shift of each channel, which a linear layer can take into its weights."""

    scale: Tensor
    shift: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        return torch.addcmul(self.shift, x, self.scale)


def folded(kernel: Tensor, bias: Tensor, then: Affine | None) -> tuple[Tensor, Tensor]:
    """Give the weight and bias of a linear layer or convolution that is followed by ``then``."""
    if then is None:
        return kernel, bias
    return kernel * then.scale.view(-1, *[1] * (kernel.ndim - 1)), then(bias)


class MaskedBatchNorm(nn.BatchNorm1d):
    """Normalise each channel over walks, joints and real frames.

    Shapes:
        x: ``(walks, joints, frames, channels)``
        mask: ``(walks, frames)``, true on real frames, or ``None``
        output: as ``x``
    """

    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor

    def forward(self, x: Tensor, mask: Tensor | None = None, then_relu: bool = False) -> Tensor:
        if self.training and self._suits_kernels(x):
            from tgait.nn.kernels.batch_norm import BatchNorm

            frames = x.new_ones(1, 1, dtype=torch.bool) if mask is None else mask.bool()
            flags = frames[:, None].expand(x.shape[:3]).contiguous().view(-1)
            self.num_batches_tracked.add_(1)
            return BatchNorm.apply(x, self.weight, self.bias, flags, self, then_relu)
        rows = x.reshape(-1, x.shape[-1])
        if mask is None or not self.training:
            y = self._normalise(rows).view_as(x)
        else:
            real = _real_rows(mask, x.shape[1])
            normalised = self._normalise(rows.index_select(0, real))
            y = torch.zeros_like(rows).index_copy_(0, real, normalised).view_as(x)
        return relu(y) if then_relu else y

    def after(
        self,
        layer: Callable[..., Tensor],
        *inputs: Tensor | None,
        mask: Tensor | None,
        then_relu: bool = False,
    ) -> Tensor:
        """Normalise ``layer(*inputs)``; in eval mode as its ``then``, which saves a pass."""
        if self.training or self.running_var is None:
            return self(layer(*inputs), mask, then_relu)
        scale = self.weight * (self.running_var + self.eps).rsqrt()
        y = layer(*inputs, then=Affine(scale, self.bias - self.running_mean * scale))
        return relu(y) if then_relu else y

    def _suits_kernels(self, x: Tensor) -> bool:
        running = self.running_mean, self.running_var
        return (
            self.affine
            and self.track_running_stats
            and self.momentum is not None
            and suits_kernels(x)
            and x.shape[1] > 1  # With several joints there is more than one row, and so a variance.
            and all(_is_vector(each, x.shape[3]) for each in running)
        )

    def _normalise(self, rows: Tensor) -> Tensor:
        if self.training and len(rows) == 1:
            # One value has no variance, so the running statistics stand in.
            statistics = self.running_mean, self.running_var
            return F.batch_norm(rows, *statistics, self.weight, self.bias, eps=self.eps)
        return super().forward(rows)


class JointBatchNorm(MaskedBatchNorm):
    """Normalise each channel of each joint on its own, as ST-GCN does with its input."""

    def __init__(self, joints: int, channels: int) -> None:
        super().__init__(joints * channels)

    def forward(self, x: Tensor, mask: Tensor | None = None, then_relu: bool = False) -> Tensor:
        poses = super().forward(x.transpose(1, 2).flatten(2)[:, None], mask, then_relu)
        return poses[:, 0].unflatten(2, (x.shape[1], -1)).transpose(1, 2).contiguous()


@shared_by_layers
def _real_rows(mask: Tensor, joints: int) -> Tensor:
    return mask[:, None].expand(-1, joints, -1).flatten().nonzero()[:, 0]


def _is_vector(x: Tensor | None, length: int) -> bool:
    """Say whether a kernel can update this many floats here."""
    return x is not None and (x.dtype, x.shape, x.stride()) == (torch.float32, (length,), (1,))
