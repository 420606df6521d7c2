import csv
import json
import math
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import tgait
from tgait.cli import main
from tgait.data import GaitData, Skeleton
from tgait.datasets import SyntheticWalks
from tgait.inference.familiarity import _excerpt, _walking_frames, fit_familiarity, is_unfamiliar
from tgait.recipes import load_recipe
from tgait.training import fit

POSE = ("pose",)


def fitted_on(walks, groups, inputs=POSE, people=1):
    return fit_familiarity(walks, inputs, groups, people)


def flagged(walks, fitted, inputs=POSE):
    return np.mean([is_unfamiliar(walk, inputs, fitted) for walk in walks])


def rerigged(walk):
    """Put the spine joint at the neck, and the knees halfway up the thighs."""
    pose = walk.pose.clone()
    pose[:, [1, 11, 14]] = pose[:, [2, 11, 14]].lerp(pose[:, [2, 10, 13]], 0.5)
    return GaitData(pose, walk.skeleton, walk.fps)


@pytest.fixture(scope="module")
def known():
    return SyntheticWalks(people=8, walks_each=4, seconds=3)


@pytest.fixture(scope="module")
def strangers():
    return list(SyntheticWalks(people=20, walks_each=2, seconds=3, seed=1))


@pytest.fixture(scope="module")
def fitted(known):
    return fitted_on(known, known.table["subject"])


@pytest.fixture(scope="module")
def crowd():
    walks = SyntheticWalks(people=12, walks_each=4, seconds=3)
    return fitted_on(walks, walks.table["subject"], people=12)


@pytest.fixture(scope="module")
def egait(shared):
    folder = shared / "emotion" / "egait_test218"
    poses = torch.from_numpy(np.load(folder / "test_joint.npy")[..., 0]).permute(0, 2, 3, 1)
    with (folder / "labels.csv").open() as file:
        clips = sorted(csv.DictReader(file), key=lambda clip: int(clip["name"]))
    parts = {"ELMD": [], "EWalk": []}
    for clip in clips:
        pose = poses[int(clip["index"]), : int(clip["valid_frames"])]
        parts[clip["source"]].append(GaitData(pose, "egait16", 12))
    return parts


@pytest.fixture(scope="module")
def laboratory(shared):
    trials = [np.load(path) for path in sorted((shared / "events").glob("p*_straight.npz"))]
    return [GaitData(trial["pose"], "egait16", trial["fps"]) for trial in trials]


def test_new_people_on_the_same_rig_are_familiar_and_another_rig_is_not(strangers, fitted):
    assert flagged(strangers, fitted) <= 0.05
    assert flagged(map(rerigged, strangers), fitted) == 1


@given(
    number=st.integers(0, 31),
    angle=st.floats(0, 2 * math.pi),
    size=st.sampled_from([0.01, 0.7, 1000]),
    mirror=st.sampled_from([1, -1]),
    step=st.integers(1, 3),
    one_gap=st.booleans(),
)
def test_the_recording_alone_is_never_unfamiliar(
    known, fitted, crowd, number, angle, size, mirror, step, one_gap
):
    cos, sin = math.cos(angle), math.sin(angle)
    turn = torch.tensor([[mirror * cos, 0, sin], [0, 1, 0], [-mirror * sin, 0, cos]])
    pose = size * (known[number].pose[::step] @ turn + 5)
    order = torch.arange(len(pose)).roll(number) if one_gap else torch.randperm(len(pose))
    pose[order[: len(pose) // 4]] = math.nan
    for summary in (fitted, crowd):
        assert not is_unfamiliar(GaitData(pose, "egait16", 30 / step), POSE, summary)


def test_a_long_t_pose_before_the_walk_does_not_count(known, fitted):
    pose = known[0].pose
    standing = pose[0].clone()
    for shoulder, other in ((4, 7), (7, 4)):
        outward = torch.nn.functional.normalize(standing[shoulder] - standing[other], dim=0)
        standing[shoulder + 1 : shoulder + 3] = standing[shoulder] + outward * 0.28
        standing[shoulder + 2] += outward * 0.28
    waiting = standing.expand(200, -1, -1)
    assert is_unfamiliar(GaitData(waiting, "egait16", 30), POSE, fitted)
    assert not is_unfamiliar(GaitData(torch.cat([waiting, pose]), "egait16", 30), POSE, fitted)


def test_an_excerpt_is_two_seconds_of_the_walking(known):
    pose, random = known[0].pose, np.random.default_rng(0)
    waiting = GaitData(torch.cat([pose[:1].expand(600, -1, -1), pose]), "egait16", 30)
    for _ in range(20):
        excerpt = _excerpt(waiting, _walking_frames(waiting, POSE), random).pose
        assert len(excerpt) == 60
        assert excerpt.diff(dim=0).flatten(1).any(1).sum() >= 30


def test_long_walks_whose_arms_are_seldom_seen_are_summed_up():
    walks = [walk.clone() for walk in SyntheticWalks(people=3, walks_each=1, seconds=20)]
    for walk in walks:
        walk.pose[1:, 4:10] = math.nan
    assert flagged(walks, fitted_on(walks, [0, 1, 2])) == 0


def test_two_seconds_from_a_kinect_get_more_room_than_its_long_walks(shared):
    arrays = np.load(shared / "identity" / "kgbd" / "kgbd.npz")
    metres = torch.from_numpy(np.ascontiguousarray(arrays["positions"])) / 1000
    walks = [GaitData(metres[a:b], "kinect20", 30) for a, b in pairwise(arrays["offsets"][:251])]
    fitted = fitted_on(walks[:150], arrays["subject"][:150], people=30)
    assert flagged(walks[155:], fitted) <= 0.05
    assert flagged((walk.take(slice(120, 180)) for walk in walks[155:]), fitted) <= 0.1
    for walk in walks[155:]:
        walk.pose[:, [0, 10], 1] += 0.07  # Another rig's head and spine.
    assert flagged(walks[155:], fitted) >= 0.9


@pytest.mark.parametrize("kind", ["2D", "markers"])
def test_flat_poses_and_a_users_own_markers(kind, known, strangers):
    def recorded(walk):
        if kind == "markers":
            return GaitData(walk.pose, Skeleton(f"m{number}" for number in range(16)), walk.fps)
        ahead = torch.nn.functional.normalize(walk.pose[-1, 0] - walk.pose[0, 0], dim=0)
        return GaitData(torch.stack([walk.pose @ ahead, walk.pose[..., 1]], -1), "egait16")

    fitted = fitted_on(map(recorded, known), known.table["subject"])
    assert flagged(map(recorded, strangers), fitted) <= 0.1
    assert flagged((recorded(rerigged(walk)) for walk in strangers), fitted) >= 0.9


def test_silhouettes_alone():
    walks = SyntheticWalks(people=10, walks_each=2, seconds=1.5, fps=15, silhouettes=True)
    inputs = ("silhouette",)
    fitted = fitted_on(walks[:14], walks.table["subject"][:14], inputs)
    masks = [walk.silhouette for walk in walks[14:]]

    def share(change):
        return flagged([GaitData(silhouette=change(mask)) for mask in masks], fitted, inputs)

    assert share(lambda mask: mask.flip(2).repeat_interleave(2, 1).repeat_interleave(2, 2)) == 0
    assert share(lambda mask: mask.index_fill(0, torch.arange(0, len(mask), 4), 0)) == 0
    assert share(lambda mask: mask.flip(1)) == 1


def test_unseen_blocks_of_elmd_are_familiar(egait):
    clips = egait["ELMD"]
    block, shares = np.arange(len(clips)) * 25 // len(clips), []
    for fold in range(5):
        unseen = block // 5 == fold
        fitted = fitted_on([clips[row] for row in np.flatnonzero(~unseen)], block[~unseen])
        shares.append(flagged([clips[row] for row in np.flatnonzero(unseen)], fitted))
    assert np.mean(shares) <= 0.1


def test_other_rigs_are_unfamiliar(egait, laboratory, fitted, shared):
    samples = (shared / "emotion" / "bandai_namco" / "samples").glob("*.bvh")
    bandai = [tgait.read(path, skeleton="egait16") for path in samples]
    elmd = fitted_on(egait["ELMD"], np.arange(181) // 7)
    assert [flagged(rig, elmd) for rig in (egait["EWalk"], bandai, laboratory)] == [1, 1, 1]
    assert [flagged(rig, fitted) for rig in (egait["ELMD"], bandai, laboratory)] == [1, 1, 1]


def test_a_model_of_many_synthetic_people_flags_all_real_walks(egait, strangers, tmp_path):
    tiny = {"model.blocks": [], "trainer.max_epochs": 1, "batches.per_epoch": 1}
    recipe = load_recipe("emotion", tiny | {"validation.folds": 0})
    recognizer = fit(recipe, tmp_path / "run", SyntheticWalks(people=20, walks_each=4))
    assert recognizer.unfamiliar(egait["EWalk"] + egait["ELMD"]).all()
    assert recognizer.unfamiliar(strangers).float().mean() <= 0.05


def test_two_walks_are_too_few_to_tell(known):
    assert not is_unfamiliar(rerigged(known[0]), POSE, fitted_on(known[:2], [0, 1]))


def test_a_saved_model_says_unfamiliar_in_place_of_a_label(known, strangers, tmp_path, capsys):
    tiny = {"model.blocks": [], "trainer.max_epochs": 1, "batches.per_epoch": 1}
    fit(load_recipe("emotion", tiny | {"validation.folds": 0}), tmp_path / "run", known)
    files = [str(tmp_path / name) for name in ("a.npz", "b.npz")]
    for walk, file in zip((strangers[0], rerigged(strangers[0])), files, strict=True):
        tgait.write(walk, file)
    assert tgait.load(tmp_path / "run").unfamiliar(files).tolist() == [False, True]

    capsys.readouterr()
    assert main(["predict", str(tmp_path / "run"), *files, "--json"]) == 0
    usual, odd = json.loads(capsys.readouterr().out)
    assert (usual["unfamiliar"], odd["unfamiliar"], odd["label"]) == (False, True, "unfamiliar")
    assert usual["label"] in known.classes
    assert main(["predict", str(tmp_path / "run"), *files]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert ["unfamiliar" in line.split() for line in lines] == [False, False, True]
