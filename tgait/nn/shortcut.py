"""The residual path round a block."""

from torch import Tensor, nn

from tgait.nn.batch_norm import MaskedBatchNorm
from tgait.nn.pointwise import Pointwise


class Shortcut(nn.Module):
    """The identity or, where a block changes the shape, a projection and a batch norm.

    Shapes:
        x: ``(walks, joints, frames, in_channels)``
        mask: of the output, ``(walks, ceil(frames / stride))``, or ``None``
        output: ``(walks, joints, ceil(frames / stride), out_channels)``
    """

    def __init__(self, in_channels: int, out_channels: int, stride: int = 1) -> None:
        super().__init__()
        self.stride = stride
        self.reshapes = in_channels != out_channels or stride != 1
        if self.reshapes:
            self.project = Pointwise(in_channels, out_channels)
            self.norm = MaskedBatchNorm(out_channels)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        if not self.reshapes:
            return x
        return self.norm.after(self.project, x[:, :, :: self.stride], mask=mask)
