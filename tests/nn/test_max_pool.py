import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F
from torch.testing import assert_close

from tgait.nn import strip_pool
from tgait.nn.max_pool import halve

precisions = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])


@precisions
@given(height=st.sampled_from([2, 5, 64, 129]), width=st.sampled_from([2, 7, 44]))
def test_it_is_the_stock_max_pool(dtype, height, width):
    # Few distinct values, so that ties abound, as they do on a silhouette's background.
    images = torch.randint(-2, 2, (2, height, width, 32)).to(dtype).permute(0, 3, 1, 2)
    assert torch.equal(halve(images), F.max_pool2d(images, 2))
    images.requires_grad_()
    pooled = halve(images), F.max_pool2d(images, 2)
    gradients = [torch.autograd.grad(y.square().sum(), images)[0] for y in pooled]
    assert torch.equal(*pooled)
    assert torch.equal(*gradients)


def test_a_nan_is_not_lost():
    images = torch.randn(1, 16, 2, 4)
    images[0, 3, 1, 3] = torch.nan
    assert halve(images).isnan().nonzero().tolist() == [[0, 3, 0, 1]]


@precisions
@pytest.mark.parametrize(("width", "parts"), [(11, 16), (11, 4), (1, 16), (22, 1)])
def test_a_strip_gives_its_mean_plus_its_maximum(dtype, width, parts):
    x = torch.randn(3, 16, width, 32).to(dtype).requires_grad_()
    strips = [strip.double().flatten(1, 2) for strip in x.chunk(parts, 1)]
    plain = torch.stack([strip.mean(1) + strip.max(1).values for strip in strips], 1).to(dtype)
    pull = torch.randn_like(plain)
    assert_close(*([y, *torch.autograd.grad(y, x, pull)] for y in (strip_pool(x, parts), plain)))
