import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.utils import parameters_to_vector
from torch.testing import assert_close
from torch_geometric.data import Batch
from torch_geometric.transforms import Compose

from tgait.data import stream
from tgait.datasets import SyntheticWalks
from tgait.recipes import load_recipe
from tgait.training import Experiment
from tgait.training.blends import Blends, blends_each
from tgait.training.data_module import _AugmentedBatches
from tgait.training.learners import Identifier
from tgait.transforms import AddStreams, CanonicalPose, RandomAffine, RandomCrop

PEOPLE = np.repeat(np.arange(5), 2)
BRIEF = {"model.joined_widths": [8], "batches.per_epoch": 3, "trainer.max_epochs": 2}


@pytest.fixture(scope="module")
def raw():
    return SyntheticWalks(5, 2, seconds=1.5, label="person")


@pytest.fixture(scope="module")
def walks(raw):
    return raw.prepared(Compose([CanonicalPose(keep_size=True), AddStreams(["velocity", "bone"])]))


@given(each=st.integers(1, 4), seed=st.integers(0, 99))
def test_a_label_always_means_one_person_shifted_towards_one_other(walks, each, seed):
    means = torch.stack([walk.pose.mean(0) for walk in walks]).unflatten(0, (5, 2)).mean(1)
    blends, pairs = Blends(walks, PEOPLE, each, seed), {}
    torch.manual_seed(seed)
    for _ in range(8):
        batch = Batch.from_data_list(list(walks))
        labels = blends(batch, torch.from_numpy(PEOPLE)).tolist()
        assert labels[::2] == labels[1::2]
        poses = batch.pose.split(batch.lengths.tolist())
        for walk, pose, person, label in zip(walks, poses, PEOPLE, labels, strict=True):
            candidates = [walk.pose + 0.6 * (mean - means[person]) for mean in means]
            (partner,) = [n for n, one in enumerate(candidates) if pose.allclose(one, atol=1e-5)]
            assert pairs.setdefault(label, (person, partner)) == (person, partner)
            assert (label == person) == (partner == person)
    assert len(set(pairs.values())) == len(pairs) > 5
    assert max(pairs) < 5 * (1 + each)


def test_stored_streams_follow_the_shift(walks):
    batch = Batch.from_data_list(list(walks))
    torch.manual_seed(0)
    Blends(walks, PEOPLE, 4, 0)(batch, torch.from_numpy(PEOPLE))
    afresh = batch.clone()
    afresh.velocity = afresh.bone = None
    for name in ("velocity", "bone"):
        assert_close(stream(batch, name), stream(afresh, name), atol=1e-4, rtol=0)


@pytest.mark.parametrize("order", ["crop turn", "turn crop", "crop turn crop"])
def test_a_blend_is_the_same_body_whatever_the_order_of_the_augmentations(walks, order):
    steps = {"crop": RandomCrop(99), "turn": RandomAffine(turn=180, tilt=0, stretch=0)}
    blends, positions = Blends(walks, PEOPLE, 4, 0), list(range(10))
    plain, turned = (
        _AugmentedBatches(walks, PEOPLE, augment, 0, blends)
        for augment in ([], [steps[name] for name in order.split()])
    )
    bones = {}
    for batches in (plain, turned):
        for seed in range(12):
            batch = batches[seed, positions]
            lengths = stream(batch, "bone_length").split(batch.lengths.tolist())
            for key, found in zip(enumerate(batch.y.tolist()), lengths, strict=True):
                assert_close(bones.setdefault(key, found), found)
    assert len(bones) <= 50


@pytest.mark.parametrize(("people", "each"), [(1, 0), (4, 3), (100, 11), (1000, 1), (20_000, 0)])
def test_blends_need_partners_and_stop_at_two_thousand_people(people, each):
    assert blends_each(people, 11) == each


def test_a_fit_learns_blends_of_its_own_people_and_keeps_no_class_for_them(raw, monkeypatch):
    labels, weights, loss = set(), [], Identifier.loss

    def watched(learner, embedding, logits, truth):
        labels.update(truth.tolist())
        weights.append(parameters_to_vector(learner.passing_head.parameters()).detach())
        return loss(learner, embedding, logits, truth)

    monkeypatch.setattr(Identifier, "loss", watched)
    experiment = Experiment(load_recipe("identity", BRIEF), raw)
    recognizer, _ = experiment.train(np.arange(6), np.arange(6, 10))
    assert 3 <= max(labels) < 3 * 3
    assert not weights[0].equal(weights[-1])
    assert recognizer.predict_prepared([experiment.walks[0]]).shape == (1, 3)


def test_a_stopped_fit_with_blends_resumes_to_the_same_weights(raw, tmp_path, monkeypatch):
    experiment = Experiment(load_recipe("identity", BRIEF), raw)
    rows = np.arange(10), np.arange(0)
    whole, _ = experiment.train(*rows)
    step = Identifier.training_step

    def stop_in_second_epoch(learner, *batch):
        if learner.current_epoch:
            raise RuntimeError("stopped")
        return step(learner, *batch)

    monkeypatch.setattr(Identifier, "training_step", stop_in_second_epoch)
    with pytest.raises(RuntimeError, match="stopped"):
        experiment.train(*rows, tmp_path / "last.ckpt")
    monkeypatch.undo()
    assert (tmp_path / "last.ckpt").exists()
    resumed, _ = experiment.train(*rows, tmp_path / "last.ckpt")
    assert_close(resumed.model.state_dict(), whole.model.state_dict(), atol=0, rtol=0)


def test_only_poses_for_identity_are_blended(raw):
    filmed = SyntheticWalks(2, 1, seconds=1, label="person", silhouettes=True)

    def blends(dataset, **settings):
        return Experiment(load_recipe("identity", settings), dataset).recipe.blends

    assert blends(filmed, model={"inputs": ["pose"]}) == blends(raw) > 0
    assert blends(filmed) == blends(raw, task="classify") == blends(raw, transforms=[]) == 0
    with pytest.raises(ValueError, match="silhouettes cannot be blended"):
        blends(filmed, blends=1)
