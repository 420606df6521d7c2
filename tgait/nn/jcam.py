"""Att-CFEN's attention to joints and frames."""

from torch import Tensor, nn

from tgait.nn.masking import zero_padding
from tgait.nn.softmax_gate import SoftmaxGate


class JCAM(nn.Module):
    """Joint constraint attention (Eq. 9 to 11), with a gate for each channel.

    M1 weighs the joints by their means over time. M2 weighs the frames of that result by their
    means over joints. The output is the sum of the two weighted maps.

    Shapes:
        x: ``(walks, joints, frames, channels)``
        mask: ``(walks, frames)``, true on real frames, or ``None``
        output: as ``x``
    """

    def __init__(self, channels: int, reduction: int = 4) -> None:
        super().__init__()
        self.joints = SoftmaxGate(channels, reduction, dim=1)
        self.frames = SoftmaxGate(channels, reduction, dim=1)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        x = x * self.joints(mean_over_frames(x, mask))[:, :, None].to(x.dtype)
        weights = self.frames(x.sum(1) / x.shape[1], None if mask is None else mask[..., None])
        return x * (1 + weights)[:, None].to(x.dtype)


def mean_over_frames(x: Tensor, mask: Tensor | None) -> Tensor:
    """Average each joint over its real frames: ``(walks, joints, channels)``."""
    # In bf16, a sum and a division spare the two passes over all of x that a mean would add.
    frames = x.shape[2] if mask is None else mask.sum(1)[:, None, None]
    return zero_padding(x, mask).sum(2) / frames
