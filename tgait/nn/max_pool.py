"""Max pooling that halves an image."""

from torch import Tensor
from torch.nn import functional as F

from tgait.nn.eager import suits_kernels


def halve(images: Tensor) -> Tensor:
    """Give ``F.max_pool2d(images, 2)`` for ``(images, channels, height, width)``.

    On a CPU the stock operator is slow, and holds on to its input and to 64-bit indices, which
    together are half of what a silhouette network stores in training.
    """
    pixels = images.permute(0, 2, 3, 1)
    if not suits_kernels(pixels) or min(images.shape[2:]) < 2:
        return F.max_pool2d(images, 2)
    from tgait.nn.kernels.pooling import Pool

    height, width = (side - side % 2 for side in images.shape[2:])
    if (height, width) != images.shape[2:]:
        pixels = pixels[:, :height, :width]
    return Pool.apply(pixels, 2, 2, False).permute(0, 3, 1, 2)
