import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric.data import Batch
from torch_geometric.transforms import Compose

from tgait.datasets import SyntheticWalks
from tgait.training import walk_pool
from tgait.training.data_module import _AugmentedBatches, _BurstLoader
from tgait.training.walk_pool import WalkPool
from tgait.transforms import AddStreams, RandomAffine, RandomCrop, RandomMirror, SegmentCycles


@pytest.fixture(scope="module")
def walks():
    """Six walks of unequal length, which are not the first of their dataset nor in its order."""
    lengths = iter([40, 9, 31, 1, 16, 25, 60, 12])
    steps = [SegmentCycles(), AddStreams(), lambda walk: walk.take(slice(next(lengths)))]
    return SyntheticWalks(2, 4, seconds=2).prepared(Compose(steps))[[7, 3, 1, 2, 4, 6]]


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    assert set(ours.keys()) == set(theirs.keys())
    for key, value in theirs:
        if torch.is_tensor(value):
            assert_close(ours[key], value, atol=0, rtol=0)
        else:
            assert ours[key] == value


def shift_in_place(walk):
    walk.pose += torch.rand(())
    return walk


@given(
    singly=st.sampled_from([[], [shift_in_place]]),
    seed=st.integers(0, 99),
    frames=st.integers(1, 70),
    positions=st.lists(st.integers(0, 5), min_size=1, max_size=8),
)
def test_a_pooled_batch_is_what_pyg_makes_of_the_walks(walks, singly, seed, frames, positions):
    before, labels = [RandomCrop(frames), *singly], np.arange(6) % 4
    after = [RandomMirror(), RandomAffine(10, 3, 0.1)]
    batches = _AugmentedBatches(walks, labels, before + after, workers=0)
    assert batches.pool
    batches[seed + 1, positions[::-1]]  # An earlier batch leaves nothing behind.
    ours = batches[seed, positions]

    torch.manual_seed(seed)
    theirs = Compose(after)(Batch.from_data_list([Compose(before)(walks[i]) for i in positions]))
    theirs.y = torch.tensor(labels[positions])
    assert_same(ours, theirs)
    for pair in zip(ours.to_data_list(), theirs.to_data_list(), strict=True):
        assert_same(*pair)


@pytest.mark.parametrize("extra", [{"trial_index": 1}, {"heights": torch.ones(3)}])
def test_walks_with_attributes_that_pyg_treats_specially_are_not_pooled(walks, extra):
    assert not WalkPool.can_hold(walks.prepared(lambda walk: walk.update(extra)))


def test_walks_that_change_or_are_large_are_not_pooled(walks, monkeypatch):
    assert not WalkPool.can_hold(SyntheticWalks(2, 4, seconds=2, transform=RandomMirror()))
    monkeypatch.setattr(walk_pool, "_MOST_BYTES", sum(walk.pose.nbytes for walk in walks))
    assert not WalkPool.can_hold(walks)


def test_bursts_give_every_batch_in_order():
    assert list(_BurstLoader(range(23), batch_size=None)) == list(range(23))
