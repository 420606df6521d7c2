import pytest
import torch
from torch.testing import assert_close

from tgait.data import Skeleton
from tgait.nn import (
    JointBatchNorm,
    MaskedBatchNorm,
    PartitionedGraphConv,
    TemporalConv,
    masked_mean,
)

MASK = torch.arange(6) < torch.tensor([[6], [1], [4]])


@pytest.mark.parametrize("per_joint", [False, True])
def test_equals_batch_norm_of_the_real_frames_alone(per_joint):
    norm = JointBatchNorm(2, 5) if per_joint else MaskedBatchNorm(5)
    stock = torch.nn.BatchNorm1d(norm.num_features)
    x = (torch.randn(3, 2, 6, 5) + 100 * ~MASK[:, None, :, None]).requires_grad_()
    for training in (True, False):
        ours = norm.train(training)(x, MASK).transpose(1, 2)[MASK]
        real = x.transpose(1, 2)[MASK]
        theirs = stock.train(training)(real.reshape(-1, norm.num_features)).view_as(real)
        assert_close(ours, theirs)
        assert_close(*(torch.autograd.grad(y.sin().sum(), x) for y in (ours, theirs)))
        assert_close(norm.state_dict(), stock.state_dict())


def test_a_mask_that_was_changed_in_place_is_read_again():
    norm, x, mask = MaskedBatchNorm(5), torch.randn(3, 2, 6, 5), MASK.clone()
    norm(x, mask)
    assert_close(norm(x, mask.fill_(True)), norm(x))


def test_a_single_frame_trains_on_the_running_statistics():
    norm, x = JointBatchNorm(2, 5), torch.randn(1, 2, 1, 5)
    assert_close(norm(x), norm.eval()(x))


def test_the_mean_leaves_out_the_padding():
    x = torch.randn(3, 2, 6, 5)
    means = [walk[:, real].mean((0, 1)) for walk, real in zip(x, MASK, strict=True)]
    assert_close(masked_mean(x, MASK), torch.stack(means))


@pytest.mark.parametrize("kind", ["temporal", "fused", "messages"])
def test_folded_into_a_layer_it_gives_what_it_does_after_it(kind):
    graph = PartitionedGraphConv(3, 5, Skeleton.of("egait16"), fused=kind == "fused")
    layer, norm = TemporalConv(3, 5) if kind == "temporal" else graph, MaskedBatchNorm(5).eval()
    for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        values.data.uniform_(0.5, 2)
    x = torch.randn(3, 16, 6, 3)
    assert_close(norm.after(layer, x, mask=None), norm(layer(x)))
