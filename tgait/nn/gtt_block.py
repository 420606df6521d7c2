"""GaitCycFormer's graph and temporal transformer block."""

from torch import Tensor, nn

from tgait.data import Skeleton
from tgait.nn.batch_norm import MaskedBatchNorm
from tgait.nn.cycle_layout import CycleLayout
from tgait.nn.cycle_transformer import CycleTransformer
from tgait.nn.eager import add
from tgait.nn.graph_conv import PartitionedGraphConv
from tgait.nn.shortcut import Shortcut


class GTTBlock(nn.Module):
    """A graph convolution with a batch norm and a ReLU, a cycle transformer, and a residual.

    Args:
        in_channels: Features of a joint going in.
        out_channels: Features of a joint coming out.
        skeleton: The graph.
        temporal: The transformer, ``out_channels`` wide. By default, the paper's.

    Shapes:
        x: ``(walks, joints, frames, in_channels)``
        mask: ``(walks, frames)``, true on real frames, or ``None``
        output: ``(walks, joints, frames, out_channels)``
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        skeleton: Skeleton,
        temporal: CycleTransformer | None = None,
    ) -> None:
        super().__init__()
        self.spatial = PartitionedGraphConv(in_channels, out_channels, skeleton, symmetric=True)
        self.spatial_norm = MaskedBatchNorm(out_channels)
        self.temporal = temporal or CycleTransformer(out_channels)
        self.shortcut = Shortcut(in_channels, out_channels)

    def forward(self, x: Tensor, layout: CycleLayout, mask: Tensor | None = None) -> Tensor:
        y = self.spatial_norm.after(self.spatial, x, mask=mask, then_relu=True)
        return add(self.temporal(y, layout), self.shortcut(x, mask))
