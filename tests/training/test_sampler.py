from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from torch.utils.data import DataLoader

from tgait.training.sampler import PKSampler, sample_of_all_classes

LABELS = np.arange(60) % 12


@given(
    labels=st.lists(st.sampled_from("abcdef"), min_size=1, max_size=30),
    people=st.integers(1, 8),
    each=st.integers(1, 5),
    rank=st.integers(0, 2),
)
def test_a_batch_has_so_many_walks_of_so_many_people(labels, people, each, rank):
    batches = list(PKSampler(labels, people, each, 3, seed=0, rank=rank, world_size=3))
    assert len(batches) == 3
    for batch in batches:
        counts = Counter(labels[i] for i in batch)
        assert list(counts.values()) == [each] * min(people, len(set(labels)))
        assert len(set(batch)) == sum(min(each, labels.count(person)) for person in counts)


def test_the_seed_and_the_epoch_fix_the_batches():
    def batches(seed, epoch):
        sampler = PKSampler(LABELS, 4, 2, 5, seed)
        DataLoader(LABELS, batch_sampler=sampler).batch_sampler.sampler.set_epoch(epoch)
        return list(sampler)

    assert batches(0, 1) == batches(0, 1)
    assert batches(0, 0) != batches(0, 1) != batches(1, 1)


def test_processes_get_different_people_in_each_step():
    ranks = [PKSampler(LABELS, 4, 2, 10, seed=0, rank=rank, world_size=3) for rank in range(3)]
    for step in zip(*ranks, strict=True):
        assert len(set(LABELS[np.concatenate(step)])) == 12


def test_every_walk_gets_its_turn():
    assert set(np.concatenate(list(PKSampler(LABELS, 4, 2, 100, seed=0)))) == set(range(60))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"labels": []}, "no walks"), ({"people": 0}, "at least 1"), ({"rank": 1}, "no rank 1")],
)
def test_bad_arguments_are_refused(change, cause):
    arguments = {"labels": LABELS, "people": 2, "walks_each": 2, "batches": 1, "seed": 0}
    with pytest.raises(ValueError, match=cause):
        PKSampler(**arguments | change)


@given(st.integers(0, 1000))
def test_a_sample_keeps_rare_classes_and_the_others_proportions(seed):
    labels = np.random.default_rng(seed).permutation(np.repeat([0, 2, 3], [3000, 2, 1000]))
    drawn = sample_of_all_classes(labels, 422, seed)
    assert len(set(drawn)) == 422
    np.testing.assert_allclose(np.bincount(labels[drawn]), [310, 0, 2, 110], atol=1)
    assert sample_of_all_classes(labels, 5000, seed).tolist() == list(range(4002))
