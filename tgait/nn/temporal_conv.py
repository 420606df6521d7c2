"""Convolution along each joint's frames."""

from torch import Tensor, nn
from torch.nn import functional as F

from tgait.nn.batch_norm import Affine, folded
from tgait.nn.masking import zero_padding

_SHORT_REACH = 8
"""A longer kernel's gradient takes half the time with frames as rows, which repays the copies."""


class TemporalConv(nn.Conv2d):
    """Convolve over frames, with zeros before a walk's first frame and after its last.

    Shapes:
        x: ``(walks, joints, frames, in_channels)``
        mask: ``(walks, frames)``, true on real frames, or ``None``
        then: a map of the output's channels, to apply in the same pass
        output: ``(walks, joints, ceil(frames / stride), out_channels)``, whose mask is
        ``mask[:, ::stride]``
    """

    bias: nn.Parameter

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: int = 9, stride: int = 1
    ) -> None:
        if kernel_size < 1 or kernel_size % 2 == 0:
            raise ValueError(f"the time kernel must be odd and positive, not {kernel_size}")
        padding = (0, kernel_size // 2)
        super().__init__(in_channels, out_channels, (1, kernel_size), (1, stride), padding)

    def forward(self, x: Tensor, mask: Tensor | None = None, then: Affine | None = None) -> Tensor:
        x = zero_padding(x, mask)
        weight, bias = folded(self.weight, self.bias, then)
        # oneDNN's bf16 kernel gets the weights' gradient wrong when it strides over a lone frame.
        stride, reach = 1 if x.shape[2] == 1 else self.stride[1], self.kernel_size[1] // 2
        if reach > _SHORT_REACH:
            image = x.transpose(1, 2).contiguous().permute(0, 3, 1, 2)
            return F.conv2d(image, weight.mT, bias, (stride, 1), (reach, 0)).permute(0, 3, 2, 1)
        # As they lie, the features are a channels-last image: joints high and frames wide.
        image = x.permute(0, 3, 1, 2)
        return F.conv2d(image, weight, bias, (1, stride), (0, reach)).permute(0, 2, 3, 1)
