"""The CPU kernels, against the same layers in double precision, which PyTorch alone computes."""

import copy
import itertools
import math

import numba
import numpy as np
import pytest
import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils import prune
from torch.testing import assert_close

from tgait.data import SKELETONS
from tgait.nn import (
    CycleLayout,
    GroupTransformer,
    GTTBlock,
    HopGraphConv,
    MaskedBatchNorm,
    PartitionedGraphConv,
    Pointwise,
    eager,
    plain_pytorch,
)
from tgait.nn.kernels import launch, transformer
from tgait.nn.kernels.launch import share

lengths_of_walks = st.lists(st.integers(1, 40), min_size=1, max_size=3)
threads = st.sampled_from([1, 2, 3])
precisions = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
TOLERANCE = {torch.float32: 2e-5, torch.bfloat16: 2e-2}


@pytest.fixture(autouse=True, scope="module")
def _threads_put_back():
    count = torch.get_num_threads()
    yield
    torch.set_num_threads(count)


def batch_of(lengths, joints, channels):
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    # Values that bf16 holds exactly, so that every precision gets the same input.
    return torch.randn(len(lengths), joints, max(lengths), channels).bfloat16(), mask


def results(layer, run, x, mask, dtype):
    """Give the real frames' output, every gradient and the buffers, and the kernels' launches."""
    layer = copy.deepcopy(layer).to(torch.promote_types(dtype, torch.float32))
    x, launches, call = x.to(dtype, copy=True).requires_grad_(), [], launch.Kernel.__call__
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(launch.Kernel, "__call__", lambda *given: launches.append(call(*given)))
        with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
            y = run(layer, x).transpose(1, 2)[mask].double()
        pull = torch.arange(y.numel()).view(y.shape).double().sin().bfloat16().double()
        learnt = [each for each in layer.parameters() if each.requires_grad]
        gradients = torch.autograd.grad(y, [x, *learnt], pull)
    return [each.double() for each in (y, *gradients, *layer.buffers())], len(launches)


def assert_like_double(layer, run, x, mask, dtype, slack=1):
    (found, launches), (exact, none) = (
        results(layer, run, x, mask, each) for each in (dtype, torch.double)
    )
    assert launches
    assert not none
    for ours, theirs in zip(found, exact, strict=True):
        assert (ours - theirs).norm() <= slack * TOLERANCE[dtype] * (theirs.norm() + 1)


def shaken(layer):
    for parameter in layer.parameters():
        if parameter.ndim != 2:
            parameter.data += 0.3 * torch.randn_like(parameter)
    return layer


def without_kinks(layer):
    """Keep each hidden unit far to one side of its ReLU, where rounding cannot tip it over."""
    layer.expand.bias.data = 6 * torch.randn_like(layer.expand.bias).sign()
    layer.contract.weight.data /= 3
    return layer


def cycles_of(mask, cycle):
    frame = torch.arange(mask.shape[1]).expand_as(mask)
    return CycleLayout.of(frame // cycle, frame % cycle / cycle, mask)


@precisions
@given(
    lengths=lengths_of_walks,
    joints=st.sampled_from([1, 3, 17]),
    shape=st.sampled_from([(16, 1), (16, 4), (32, 4), (48, 2), (48, 4), (64, 2)]),
    cycle=st.integers(1, 40),
    level=st.sampled_from(["intra", "inter"]),
    threads=threads,
)
@example(lengths=[1], joints=1, shape=(16, 1), cycle=1, level="intra", threads=3)
@example(lengths=[256], joints=1, shape=(16, 2), cycle=256, level="intra", threads=2)
@settings(max_examples=25)
def test_the_transformer(dtype, lengths, joints, shape, cycle, level, threads):
    torch.set_num_threads(threads)
    x, mask = batch_of(lengths, joints, shape[0])
    groups = getattr(cycles_of(mask, cycle), level)
    layer = without_kinks(shaken(GroupTransformer(*shape)))
    assert_like_double(layer, lambda layer, x: layer(x, groups), x, mask, dtype)


def test_scores_far_beyond_an_exponentials_range():
    x, mask = batch_of([20, 9], 3, 16)
    groups, layer = cycles_of(mask, 7).intra, without_kinks(GroupTransformer(16, 2))
    assert_like_double(layer, lambda layer, x: layer(30 * x, groups), x, mask, torch.float32, 10)


def test_a_frozen_transformer_passes_the_gradient_on():
    x, mask = batch_of([20, 9], 3, 16)
    groups, layer = cycles_of(mask, 7).intra, GroupTransformer(16, 2).requires_grad_(False)
    assert_like_double(layer, lambda layer, x: layer(x, groups), x, mask, torch.float32)


def test_dropout_drops_the_same_features_in_both_passes(monkeypatch):
    calls = itertools.cycle([0, 1])

    def every_third(x, p, *_):
        channel = torch.arange(16).view(-1, *[1] * (2 if x.shape[1] == 16 else 0))
        return x * (channel % 3 != next(calls)) / (1 - p)

    monkeypatch.setattr(transformer.F, "dropout", every_third)
    x, mask = batch_of([20, 19], 3, 16)
    groups, layer = cycles_of(mask, 7).intra, GroupTransformer(16, 2, dropout=0.3)
    assert_like_double(layer, lambda layer, x: layer(x, groups), x, mask, torch.float32)
    assert not torch.allclose(layer(x.float(), groups), layer.eval()(x.float(), groups))


@precisions
def test_inference_gives_the_same_and_leaves_its_input_alone(dtype):
    x, mask = batch_of([20, 19], 3, 32)
    x, groups, layer = x.to(dtype), cycles_of(mask, 7).intra, shaken(GroupTransformer(32, 2))
    before = x.clone()
    with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
        expected = layer(x, groups)
        assert expected.grad_fn.name() == "FusedTransformerBackward"
        with torch.inference_mode():
            assert_close([layer(x, groups), x], [expected, before], rtol=0, atol=0)


@precisions
def test_a_nan_spoils_its_own_group_and_no_other(dtype):
    x, mask = batch_of([12], 3, 16)
    x[0, 1, 5, 0] = math.nan
    with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
        y = GroupTransformer(16, 2)(x.to(dtype), cycles_of(mask, 4).intra)
    assert y.grad_fn.name() == "FusedTransformerBackward"
    assert y.isnan().any(-1).nonzero().tolist() == [[0, 1, frame] for frame in range(4, 8)]


def test_groups_beyond_the_batch_are_refused():
    with pytest.raises(ValueError, match="frame 9 of a batch that has 4"):
        GroupTransformer(16, 2)(torch.randn(1, 2, 4, 16), torch.tensor([[0, 1, 2, 9]]))


@precisions
@given(
    lengths=lengths_of_walks,
    kind=st.sampled_from([PartitionedGraphConv, HopGraphConv]),
    skeleton=st.sampled_from(["egait16", "coco17"]),
    widths=st.sampled_from([(16, 16), (16, 48), (32, 16)]),
    threads=threads,
)
@settings(max_examples=15)
def test_the_graph_convolution(dtype, lengths, kind, skeleton, widths, threads):
    torch.set_num_threads(threads)
    layer = shaken(kind(*widths, SKELETONS[skeleton]))
    x, mask = batch_of(lengths, len(SKELETONS[skeleton]), widths[0])
    assert_like_double(layer, lambda layer, x: layer(x), x, mask, dtype)


def test_an_edge_whose_importance_is_zero_still_learns():
    layer = PartitionedGraphConv(16, 16, SKELETONS["egait16"])
    layer.importance.data[1:] = 0
    assert_like_double(layer, lambda layer, x: layer(x), *batch_of([5], 16, 16), torch.float32)


@precisions
@given(lengths=lengths_of_walks, masked=st.booleans(), relu=st.booleans(), threads=threads)
@settings(max_examples=15)
def test_the_batch_norm(dtype, lengths, masked, relu, threads):
    torch.set_num_threads(threads)
    x, mask = batch_of(lengths, 5, 32)
    given = mask if masked else None
    assert_like_double(
        shaken(MaskedBatchNorm(32)), lambda norm, x: norm(x, given, relu), x, mask, dtype
    )


def test_the_batch_norm_keeps_a_small_variance_beside_a_large_mean():
    x, mask = batch_of([4000, 3000], 5, 16)
    shifted = x.float() + 100
    assert_like_double(
        MaskedBatchNorm(16), lambda norm, x: norm(x, mask), shifted, mask, torch.float32, 4
    )


@precisions
@pytest.mark.parametrize("relu", [False, True])
@pytest.mark.parametrize("shape", [(2, 3, 5, 32), (2, 1, 5, 32), (3, 1, 32), (32,)])
def test_a_sum_and_its_gradients_are_pytorchs_to_the_bit(dtype, relu, shape):
    x, other = (torch.randn(size).to(dtype).requires_grad_() for size in ((2, 3, 5, 32), shape))
    ours, theirs = eager.add(x, other, relu), (x + other).relu() if relu else x + other
    assert ours.grad_fn.name() == "AddBackward"
    both = ([y, *torch.autograd.grad(y, [x, other], y.detach().cos())] for y in (ours, theirs))
    assert_close(*both, rtol=0, atol=0)
    with torch.no_grad():
        assert torch.equal(eager.add(x.clone(), other, relu), theirs)
        assert torch.equal(eager.relu(x.clone()), x.relu())


def small_block():
    """Give every kind of kernel in a row, and features for it."""
    x, mask = batch_of([6, 6], 16, 16)
    block, layout = GTTBlock(16, 16, SKELETONS["egait16"]), cycles_of(mask, 3)
    return block, lambda block, x: block(x, layout, mask), x, mask


def test_the_kernels_refuse_second_derivatives_and_plain_pytorch_gives_them():
    block, run, x, _ = small_block()
    x, direction = x.float(), torch.randn(x.shape)
    with pytest.raises(RuntimeError, match="plain_pytorch"):
        torch.autograd.functional.jvp(lambda x: run(block, x), x, direction)
    with plain_pytorch(), sdpa_kernel(SDPBackend.MATH):
        _, slope = torch.autograd.functional.jvp(lambda x: run(block, x), x, direction)
    ahead, behind = (
        run(block.double(), x.double() + step * direction.double()) for step in (1e-7, -1e-7)
    )
    assert_close(slope.double(), (ahead - behind) / 2e-7, atol=1e-3, rtol=1e-3)


def test_saved_tensors_may_come_back_in_another_layout():
    with torch.autograd.graph.saved_tensors_hooks(lambda x: x.detach().contiguous(), lambda x: x):
        assert_like_double(*small_block(), torch.float32)


def test_a_gradient_of_zeros_that_has_no_memory():
    x = torch.randn(2, 3, 4, 16, requires_grad=True)
    MaskedBatchNorm(16)(x).sgn().sum().backward()
    assert not x.grad.any()


def test_parameters_on_another_device_are_refused():
    with pytest.raises(RuntimeError, match="a tensor is on meta"):
        MaskedBatchNorm(16).to("meta")(torch.randn(2, 3, 4, 16))


@pytest.mark.parametrize("change", ["pruned", "subclass", "narrower", "eps", "numpy"])
def test_a_transformer_that_a_user_has_changed_runs_as_changed(change):
    class Doubled(Pointwise):
        def forward(self, x):
            return 2 * super().forward(x)

    x, mask = batch_of([8], 3, 16)
    x, groups = x.float(), cycles_of(mask, 4).intra
    layer = GroupTransformer(16, np.int64(2) if change == "numpy" else 2)
    if change == "pruned":
        prune.l1_unstructured(layer.qkv, "weight", 0.5).weight_orig.data *= 3
    if change == "subclass":
        layer.merge = Doubled(16, 16)
    if change == "narrower":
        layer.expand, layer.contract = Pointwise(16, 24), Pointwise(24, 16)
    if change == "eps":
        layer.attention_norm.eps = 1.0
    y = layer(x, groups)
    with plain_pytorch():
        assert_close(y, layer(x, groups))


def test_a_kernel_runs_where_its_code_cannot_be_kept(monkeypatch):
    def cfunc(*signature, cache=False, **options):
        if cache:
            raise RuntimeError("cannot cache function: no locator available")
        return numba.cfunc(*signature, **options)

    def number(worker, end, call):
        workers, out, count = call[0]
        for item in share(worker, end, workers, count):
            out[item] = item

    monkeypatch.setattr(launch, "cfunc", cfunc)
    launch.Kernel(number)(out := torch.empty(7), 7)
    assert out.tolist() == list(range(7))


def test_the_kernels_need_no_onednn_for_the_products(monkeypatch):
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    for count in (1, 2):
        torch.set_num_threads(count)
        assert_like_double(*small_block(), torch.float32)
