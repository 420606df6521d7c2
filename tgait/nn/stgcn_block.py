"""One layer of ST-GCN."""

from torch import Tensor, nn

from tgait.data import Skeleton
from tgait.nn.batch_norm import MaskedBatchNorm
from tgait.nn.eager import add, relu
from tgait.nn.graph_conv import PartitionedGraphConv
from tgait.nn.shortcut import Shortcut
from tgait.nn.temporal_conv import TemporalConv


class STGCNBlock(nn.Module):
    """A graph convolution, then a temporal one, each with a batch norm and a ReLU.

    Args:
        in_channels: Features of a joint going in.
        out_channels: Features of a joint coming out.
        skeleton: The graph.
        kernel_size: Frames that the temporal convolution spans.
        stride: Keep every so many frames.
        dropout: The share of the temporal convolution's output to drop in training.
        residual: Add the input before the last ReLU.
        symmetric: See :class:`PartitionedGraphConv`.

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
        kernel_size: int = 9,
        stride: int = 1,
        dropout: float = 0.0,
        residual: bool = True,
        symmetric: bool = False,
    ) -> None:
        super().__init__()
        self.stride = stride
        self.spatial = PartitionedGraphConv(in_channels, out_channels, skeleton, symmetric)
        self.spatial_norm = MaskedBatchNorm(out_channels)
        self.temporal = TemporalConv(out_channels, out_channels, kernel_size, stride)
        self.temporal_norm = MaskedBatchNorm(out_channels)
        self.dropout = nn.Dropout(dropout)
        self.shortcut = Shortcut(in_channels, out_channels, stride) if residual else None

    def forward(self, x: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        y = self.spatial_norm.after(self.spatial, x, mask=mask, then_relu=True)
        kept = None if mask is None else mask[:, :: self.stride]
        y = self.dropout(self.temporal_norm.after(self.temporal, y, mask, mask=kept))
        if self.shortcut is None:
            return relu(y), kept
        return add(y, self.shortcut(x, kept), then_relu=True), kept
