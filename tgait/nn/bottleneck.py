"""ResGCN's bottleneck module."""

from torch import Tensor, nn

from tgait.data import Skeleton
from tgait.nn.batch_norm import MaskedBatchNorm
from tgait.nn.eager import add
from tgait.nn.hop_graph_conv import HopGraphConv
from tgait.nn.pointwise import Pointwise
from tgait.nn.shortcut import Shortcut
from tgait.nn.temporal_conv import TemporalConv


class BottleneckBlock(nn.Module):
    """A graph convolution, then a temporal one, each narrowed and with a residual of its own.

    From ResGCN (Song et al., 2020). It starts out as its shortcuts alone.

    Args:
        in_channels: Features of a joint going in.
        out_channels: Features of a joint coming out.
        skeleton: The graph.
        stride: Keep every so many frames.
        reduction: How many times narrower than the output the two convolutions are.

    Shapes:
        x: ``(walks, joints, frames, in_channels)``
        mask: ``(walks, frames)``, true on real frames, or ``None``
        output: ``(walks, joints, ceil(frames / stride), out_channels)``, and its mask
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        skeleton: Skeleton,
        stride: int = 1,
        reduction: int = 8,
    ) -> None:
        super().__init__()
        narrow, self.stride = max(1, out_channels // reduction), stride
        self.spatial = HopGraphConv(narrow, narrow, skeleton)
        self.temporal = TemporalConv(narrow, narrow, stride=stride)
        self.around_spatial = _Bottleneck(in_channels, narrow, out_channels)
        self.around_temporal = _Bottleneck(out_channels, narrow, out_channels, stride)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        y = self.spatial(self.around_spatial.narrow(x, mask))
        x = self.around_spatial.widen(y, x, mask)
        y = self.temporal(self.around_temporal.narrow(x, mask), mask)
        mask = None if mask is None else mask[:, :: self.stride]
        return self.around_temporal.widen(y, x, mask), mask


class _Bottleneck(nn.Module):
    """What goes before and after a narrow convolution."""

    def __init__(self, in_channels: int, narrow: int, out_channels: int, stride: int = 1) -> None:
        super().__init__()
        self.down, self.down_norm = Pointwise(in_channels, narrow), MaskedBatchNorm(narrow)
        self.core_norm = MaskedBatchNorm(narrow)
        self.up, self.up_norm = Pointwise(narrow, out_channels), MaskedBatchNorm(out_channels)
        self.shortcut = Shortcut(in_channels, out_channels, stride)
        nn.init.zeros_(self.up_norm.weight)

    def narrow(self, x: Tensor, mask: Tensor | None) -> Tensor:
        return self.down_norm.after(self.down, x, mask=mask, then_relu=True)

    def widen(self, y: Tensor, x: Tensor, mask: Tensor | None) -> Tensor:
        y = self.up_norm.after(self.up, self.core_norm(y, mask, then_relu=True), mask=mask)
        return add(y, self.shortcut(x, mask), then_relu=True)
