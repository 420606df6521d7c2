"""Att-CFEN's spatiotemporal feature aggregation module."""

from torch import Tensor, nn

from tgait.nn.batch_norm import MaskedBatchNorm
from tgait.nn.cycle_layout import CycleLayout
from tgait.nn.cycle_transformer import CycleTransformer
from tgait.nn.eager import add
from tgait.nn.global_motion_conv import GlobalMotionConv
from tgait.nn.shortcut import Shortcut
from tgait.nn.temporal_conv import TemporalConv


class STFAM(nn.Module):
    """The global motion operator with a batch norm and a ReLU, a temporal layer, and a residual.

    A temporal convolution gets a batch norm, and a ReLU after the residual, as in ST-GCN.

    Args:
        spatial: The graph convolution, which sets the widths.
        temporal: The layer along time, as wide as the graph convolution's output.

    Shapes:
        x: ``(walks, joints, frames, in_channels)``
        mask: ``(walks, frames)``, true on real frames, or ``None``
        layout: needed by a :class:`CycleTransformer` only
        output: ``(walks, joints, frames, out_channels)``
    """

    def __init__(
        self, spatial: GlobalMotionConv, temporal: CycleTransformer | TemporalConv
    ) -> None:
        super().__init__()
        width = spatial.out_channels
        self.spatial, self.spatial_norm = spatial, MaskedBatchNorm(width)
        self.temporal = temporal
        self.temporal_norm = MaskedBatchNorm(width) if isinstance(temporal, TemporalConv) else None
        self.shortcut = Shortcut(spatial.in_channels, width)

    def forward(
        self, x: Tensor, mask: Tensor | None = None, layout: CycleLayout | None = None
    ) -> Tensor:
        y = self.spatial_norm(self.spatial(x), mask, then_relu=True)
        if self.temporal_norm is None:
            return add(self.temporal(y, layout), self.shortcut(x, mask))
        y = self.temporal_norm.after(self.temporal, y, mask, mask=mask)
        return add(y, self.shortcut(x, mask), then_relu=True)
