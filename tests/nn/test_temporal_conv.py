import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from tgait.nn import TemporalConv


@pytest.mark.parametrize("size", [5, 19])
@pytest.mark.parametrize("stride", [1, 2])
def test_equals_a_convolution_of_each_joint_of_each_unpadded_walk(stride, size):
    conv, x, lengths = TemporalConv(3, 4, size, stride), torch.randn(3, 2, 9, 3), [9, 1, 4]
    mask = torch.arange(9) < torch.tensor(lengths)[:, None]
    for walk, y, real, length in zip(x, conv(x, mask), mask[:, ::stride], lengths, strict=True):
        plain = F.conv1d(walk[:, :length].mT, conv.weight[:, :, 0], conv.bias, stride, size // 2)
        assert_close(y[:, real], plain.mT)


def test_an_even_kernel_is_refused():
    with pytest.raises(ValueError, match="must be odd"):
        TemporalConv(3, 4, 8)
