import math
from collections import defaultdict

import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from torch.nn.utils.rnn import pad_sequence
from torch.testing import assert_close

from tgait.nn import CycleLayout, CycleTransformer, GroupTransformer, chunking, group_transformer
from tgait.nn.cycle_layout import cycle_length

RAGGED = [[3, 7, 5, 2], [1], [6, 6]]
walks_of_cycles = st.lists(
    st.lists(st.integers(1, 20), min_size=1, max_size=4), min_size=1, max_size=3
)


def batch_of(walks, channels=8, dtype=torch.double):
    """Give features, cycle, phase and mask for walks that have cycles of these lengths."""
    cycle = [torch.repeat_interleave(torch.tensor(walk)) + 3 for walk in walks]
    phase = [torch.cat([torch.arange(n) / n for n in walk]) for walk in walks]
    cycle, phase = pad_sequence(cycle, batch_first=True), pad_sequence(phase, batch_first=True)
    x = torch.randn(len(walks), 2, cycle.shape[1], channels, dtype=dtype, requires_grad=True)
    return x, cycle, phase, cycle > 0


def with_gradients(y, mask, x, layer):
    real = y.transpose(1, 2)[mask]
    return [real, *torch.autograd.grad(real.sin().sum(), [x, *layer.parameters()])]


def encoder_layer(layer, x):
    """Eq. 5 and 6, for the frames ``(n, channels)`` of one joint in one group."""

    def linear(projection, x):
        return x @ projection.weight.T + projection.bias

    q, k, v = (part.chunk(layer.heads, 1) for part in linear(layer.qkv, x).chunk(3, 1))
    scale = math.sqrt(x.shape[1] / layer.heads)
    heads = [(q[h] @ k[h].T / scale).softmax(1) @ v[h] for h in range(layer.heads)]
    z = layer.attention_norm(x + linear(layer.merge, torch.cat(heads, 1)))
    return layer.output_norm(z + linear(layer.contract, linear(layer.expand, z).relu()))


def group_by_group(layer, x, label, mask):
    groups, y = defaultdict(list), torch.zeros_like(x)
    for walk, frame in mask.nonzero().tolist():
        groups[walk, label[walk, frame].item()].append(frame)
    for (walk, _), frames in groups.items():
        for joint in range(x.shape[1]):
            y[walk, joint, frames] = encoder_layer(layer, x[walk, joint, frames])
    return y


@pytest.mark.parametrize(("intra", "inter"), [(True, True), (True, False), (False, True)])
def test_the_two_levels_equal_the_equations(intra, inter):
    layer = CycleTransformer(8, 2, intra=intra, inter=inter).double()
    x, cycle, phase, mask = batch_of(RAGGED)
    length = cycle_length(cycle, phase, mask)[:, None]

    h, levels = x + layer.encoding(phase)[:, None], []
    for level, label in ((layer.intra, cycle), (layer.inter, (phase * length).round() % length)):
        if level is not None:
            levels.append(h := group_by_group(level, h, label, mask))

    y = layer(x, CycleLayout.of(cycle, phase, mask))
    assert_close(with_gradients(y, mask, x, layer), with_gradients(sum(levels), mask, x, layer))


@pytest.mark.parametrize("path", ["whole", "chunks", "exported"])
@given(walks=walks_of_cycles, scale=st.sampled_from([1, 100]))
@example(walks=[[4, 4], [4, 4]], scale=1)
@example(walks=[[2, 2], [3], [1, 3], [4], [2, 2]], scale=1)
@example(walks=[[300, 2, 2, 2, 2], [3]], scale=1)
def test_every_path_equals_the_equations(path, walks, scale):
    """At a scale of 100 the scores would overflow if they were not shifted."""
    layer = GroupTransformer(8, 4).double()
    x, cycle, phase, mask = batch_of(walks)
    with pytest.MonkeyPatch.context() as patch:
        if path == "chunks":
            patch.setattr(chunking, "CHUNK", 200)
        if path == "exported":
            patch.setattr(torch.compiler, "is_compiling", lambda: True)
        y = layer(scale * x, CycleLayout.of(cycle, phase, mask).intra)
    plain = group_by_group(layer, scale * x, cycle, mask)
    assert_close(with_gradients(y, mask, x, layer), with_gradients(plain, mask, x, layer))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_under_autocast_it_rounds_no_worse_than_the_equations(dtype):
    layer = GroupTransformer(32, 4)
    x, cycle, phase, mask = batch_of(RAGGED * 3, 32, torch.float32)
    exact = with_gradients(group_by_group(layer, x, cycle, mask), mask, x, layer)

    def errors(y):
        found = with_gradients(y.float(), mask, x, layer)
        return torch.stack([(a - b).norm() / b.norm() for a, b in zip(found, exact, strict=True)])

    with torch.autocast("cpu", dtype, cache_enabled=False):
        ours = layer(x, CycleLayout.of(cycle, phase, mask).intra)
        plain = group_by_group(layer, x, cycle, mask)
    assert errors(ours).max() < 2 * errors(plain).max()


def test_inference_gives_the_same_and_leaves_its_input_alone():
    layer = CycleTransformer(8, 2, encoding=None).double()
    x, cycle, phase, _ = batch_of([[4, 4], [5, 3]])
    layout, before = CycleLayout.of(cycle, phase), x.clone()
    with torch.inference_mode():
        y = layer(x, layout)
    assert_close([x, y], [before, layer(x, layout)])


def test_a_long_pause_does_not_widen_the_other_cycles(monkeypatch):
    slots, attend = [], group_transformer.group_attention

    def counting(qkv, groups, heads):
        slots.append(groups.numel())
        return attend(qkv, groups, heads)

    monkeypatch.setattr(group_transformer, "group_attention", counting)
    x, cycle, phase, _ = batch_of([[500] + [10] * 100])
    GroupTransformer(8, 2).double()(x, CycleLayout.of(cycle, phase).intra)
    assert sum(slots) <= 2 * x.shape[2]
