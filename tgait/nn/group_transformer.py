"""A transformer layer within groups of frames."""

from typing import Any

import torch
from torch import Tensor, nn

from tgait.nn.chunking import in_chunks
from tgait.nn.eager import add, is_eager_cpu, relu, suits_kernels
from tgait.nn.group_attention import group_attention
from tgait.nn.pointwise import Pointwise

SHORT = 256
"""The largest group that the kernels take: they write its scores out whole."""


class GroupTransformer(nn.Module):
    r"""A transformer encoder layer in which a joint attends to itself in its group's frames.

    .. math::
        z = \mathrm{LN}(x + \mathrm{Attention}(x)), \quad
        y = \mathrm{LN}(z + W_2 \, \mathrm{ReLU}(W_1 z + b_1) + b_2)

    Given a :class:`CycleLayout`'s ``intra`` it is GaitCycFormer's intra-cycle transformer, and
    given its ``inter``, the inter-cycle one.

    Args:
        channels: Features of a joint. The feed-forward layer is twice as wide.
        heads: Attention heads; they must divide ``channels``.
        dropout: The share of the attention's and the feed-forward output to drop in training.

    Shapes:
        x: ``(walks, joints, frames, channels)``
        groups: ``(groups, size)``, as in :class:`CycleLayout`
        output: as ``x``
    """

    def __init__(self, channels: int, heads: int = 8, dropout: float = 0.0) -> None:
        super().__init__()
        if min(channels, heads) < 1 or channels % heads:
            raise ValueError(f"a width of {channels} cannot be split among {heads} heads")
        self.heads = heads
        self.qkv = Pointwise(channels, 3 * channels)
        self.merge = Pointwise(channels, channels)
        self.attention_norm = nn.LayerNorm(channels)
        self.expand = Pointwise(channels, 2 * channels)
        self.contract = Pointwise(2 * channels, channels)
        self.output_norm = nn.LayerNorm(channels)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, groups: Tensor) -> Tensor:
        return in_chunks(self._encode, x, groups) if is_eager_cpu(x) else self._encode(x, groups)

    def _encode(self, x: Tensor, groups: Tensor) -> Tensor:
        if self._suits_kernels(x, groups):
            return self._fused(x, groups)
        x = self.attention_norm(add(self.dropout(self._attend(x, groups)), x))
        return self.output_norm(add(self.dropout(self.contract(relu(self.expand(x)))), x))

    def _attend(self, x: Tensor, groups: Tensor) -> Tensor:
        return self.merge(group_attention(self.qkv(x), groups, self.heads))

    def _layers(self) -> list[Any]:
        return [
            self.qkv,
            self.merge,
            self.expand,
            self.contract,
            self.attention_norm,
            self.output_norm,
        ]

    def _suits_kernels(self, x: Tensor, groups: Tensor) -> bool:
        # The kernels read these layers' parameters and never call them.
        as_built = not any(
            type(layer) not in (Pointwise, nn.LayerNorm) or _has_hooks(layer)
            for layer in self._layers()
        )
        return (
            as_built
            and suits_kernels(x, self.expand.out_features)
            and groups.shape[1] <= SHORT
            and x.shape[-1] % (4 * self.heads) == 0
        )

    def _fused(self, x: Tensor, groups: Tensor) -> Tensor:
        from tgait.nn.kernels.transformer import FusedTransformer, Settings

        eps = self.attention_norm.eps, self.output_norm.eps
        dropout = self.dropout.p if self.dropout.training else 0
        settings = Settings(self.heads, eps, dropout, torch.is_grad_enabled())
        parameters = [each for layer in self._layers() for each in (layer.weight, layer.bias)]
        return FusedTransformer.apply(x, groups, settings, *parameters)


def _has_hooks(layer: nn.Module) -> bool:
    return bool(layer._forward_pre_hooks or layer._forward_hooks or layer._backward_hooks)
