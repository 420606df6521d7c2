import logging

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from tgait.data import GaitData, Skeleton
from tgait.transforms.silhouette import LIMB_GREY, AlignSilhouettes, DrawSkeleton, FaceOneWay
from tgait.transforms.silhouette_augmentation import (
    RandomAffineSilhouettes,
    RandomEraseSilhouettes,
    RandomFlipSilhouettes,
)

STICK = Skeleton(["head", "hip", "hand"], [("head", "hip"), ("head", "hand")])


def crossing(frames=6, step=15, start=30, tall=80):
    """A synthetic figure: a trunk, and a hand that is a square apart from it."""
    images = torch.zeros(frames, 120, 160, dtype=torch.uint8)
    joints = torch.zeros(frames, 3, 2)
    for t in range(frames):
        x, y = start + step * t, 10 + t
        images[t, y : y + tall, x - 7 : x + 7] = 255
        images[t, y + 18 : y + 24, x + 12 : x + 18] = 255
        joints[t] = torch.tensor([[x, y + 4], [x, y + tall - 4], [x + 15, y + 21]])
    pose = torch.arange(frames)[:, None, None].expand(-1, 3, 3)
    return GaitData(pose, STICK, 25, silhouette=images, image_pose=joints, source="ada.npz")


def under_joints(walk):
    x, y = walk.image_pose.long().unbind(-1)
    return walk.silhouette[torch.arange(walk.num_frames)[:, None], y, x]


def align_plainly(frame):
    rows = frame.any(1).nonzero()[:, 0]
    crop = frame[rows[0] : rows[-1] + 1].float()
    size = 64, int(64 * crop.shape[1] / crop.shape[0])
    scaled = F.interpolate(crop[None, None], size, mode="bicubic")[0, 0].round().clamp(0, 255)
    centre = int((scaled.sum(0).cumsum(0) > scaled.sum() / 2).nonzero()[0])
    return F.pad(scaled, (22, 22))[:, centre : centre + 44]


def test_alignment_is_the_usual_one_on_real_masks(shared):
    packed = np.load(shared / "identity/kth_paired/kth_paired.npz")["silhouettes"][::100]
    frames = torch.from_numpy(np.unpackbits(packed, axis=-1) * 255)
    frames = frames[frames.sum((1, 2)) > 10_000]
    aligned = AlignSilhouettes()(GaitData(silhouette=frames)).silhouette
    errors = (aligned - torch.stack([align_plainly(frame) for frame in frames])).abs().amax((1, 2))
    # The centre is found before scaling, so a near tie between two columns can go the other way.
    assert (errors <= 1).float().mean() > 0.95


@given(tall=st.integers(40, 100), start=st.integers(7, 60))
def test_joints_follow_their_frames(tall, start):
    walk = crossing(tall=tall, start=start)
    aligned = AlignSilhouettes(width=64)(walk)
    assert aligned.silhouette.shape == (6, 64, 64)
    assert (under_joints(aligned) > 200).all()
    torch.testing.assert_close(aligned.image_pose[:, 0, 1], torch.full((6,), 4 * 64 / tall))


@pytest.mark.parametrize("width", [64, 44])
def test_aligned_input_stays_as_it_is(width):
    frames = torch.zeros(2, 64, width, dtype=torch.uint8)
    frames[:, :, width // 2 - 5 : width // 2 + 6] = 255
    cut = (width - 44) // 2
    aligned = AlignSilhouettes()(GaitData(silhouette=frames)).silhouette
    assert torch.equal(aligned, frames[:, :, cut : cut + 44])


def test_blank_frames_leave_every_attribute_and_are_counted(caplog):
    walk = crossing()
    walk.silhouette[[0, 3]] = 0
    walk.silhouette[3, :3, :3] = 255
    with caplog.at_level(logging.DEBUG, "tgait"):
        aligned = AlignSilhouettes()(walk)
    assert aligned.pose[:, 0, 0].tolist() == [1, 2, 4, 5]
    assert aligned.validate()
    assert "ada.npz: left out 2 of 6 frames" in caplog.text
    assert {record.levelname for record in caplog.records} == {"DEBUG"}


def test_a_walk_of_blank_frames_is_refused():
    walk = crossing()
    walk.silhouette.zero_()
    with pytest.raises(ValueError, match=r"ada\.npz: every silhouette is blank"):
        AlignSilhouettes()(walk)


def test_bones_show_inside_and_outside_the_body():
    walk = AlignSilhouettes()(crossing())
    drawn = DrawSkeleton()(walk)
    changed = drawn.silhouette != walk.silhouette
    assert (under_joints(drawn) == LIMB_GREY).all()
    assert {0, 255} <= set(walk.silhouette[changed].tolist())
    assert (changed.any(2)[:, 4:60]).all(), "the spine has no gaps"


def test_bones_are_as_thick_as_the_person_is_tall():
    drawn = DrawSkeleton(thickness=0.05)(crossing())
    assert (drawn.silhouette[0, 60] == LIMB_GREY).sum() == 4


@pytest.mark.parametrize("lost", [torch.nan, torch.inf, 1e9])
def test_a_bone_to_an_unseen_joint_is_left_out(lost):
    walk = crossing()
    walk.image_pose[0, 2] = lost
    grey = DrawSkeleton(thickness=0)(walk).silhouette == LIMB_GREY
    assert grey[0].any(0).nonzero().tolist() == [[30]]
    assert grey[1].any(0).sum() == 16


def test_a_bone_that_leaves_the_image_does_not_wrap_round():
    walk = crossing()
    walk.image_pose[:, 2, 0] = -40
    assert not (DrawSkeleton()(walk).silhouette[:, :, 120:] == LIMB_GREY).any()


def test_both_directions_come_out_alike():
    right = crossing()
    left = RandomFlipSilhouettes(p=1)(right)
    assert not torch.equal(left.silhouette, right.silhouette)
    for walk in (left, right):
        faced = FaceOneWay()(walk)
        assert torch.equal(faced.silhouette, right.silhouette)
        assert torch.equal(faced.image_pose, right.image_pose)


def test_a_walk_on_the_spot_is_not_mirrored():
    walk = crossing(step=-1)
    assert torch.equal(FaceOneWay()(walk).silhouette, walk.silhouette)


@given(seed=st.integers(0, 999))
def test_joints_follow_an_affine_change(seed):
    torch.manual_seed(seed)
    walk = crossing(step=4, start=60)
    moved = RandomAffineSilhouettes(degrees=15, stretch=0.1, shift=5, p=1)(walk)
    assert not torch.equal(moved.silhouette, walk.silhouette)
    assert (under_joints(moved) == 255).all()


def test_erasing_blanks_one_rectangle_in_every_frame():
    walk = GaitData(silhouette=torch.full((3, 64, 44), 255, dtype=torch.uint8))
    hole = RandomEraseSilhouettes(size=0.5, p=1)(walk).silhouette == 0
    rows, columns = hole[0].any(1), hole[0].any(0)
    assert torch.equal(hole, (rows[:, None] & columns).expand(3, -1, -1))
    assert 16 <= rows.sum() <= 32


@pytest.mark.parametrize(
    "transform",
    [
        AlignSilhouettes(),
        DrawSkeleton(),
        FaceOneWay(),
        RandomFlipSilhouettes(p=1),
        RandomAffineSilhouettes(p=1),
        RandomEraseSilhouettes(p=1),
    ],
    ids=repr,
)
@pytest.mark.parametrize("frames", [1, 4])
def test_the_callers_walk_is_left_alone(transform, frames):
    walk = crossing(frames, step=-15, start=120)
    before = walk.clone()
    assert transform(walk).validate()
    assert torch.equal(walk.silhouette, before.silhouette)
    assert torch.equal(walk.image_pose, before.image_pose)
