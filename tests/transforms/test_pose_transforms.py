import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.data import Batch
from torch_geometric.transforms import Compose

from tgait.data import GaitData, Skeleton, convert, locate, stream
from tgait.transforms import (
    AddStreams,
    CanonicalPose,
    FillGaps,
    LoopFrames,
    RandomAffine,
    RandomCrop,
    RandomJitter,
    RandomMirror,
    ResampleCycles,
    ResampleFrames,
    SampleFrames,
    SegmentCycles,
    TrimStanding,
    WindowCycles,
)

STRIDE = 1.2
EGAIT = Skeleton.of("egait16")


def stick_walker(seconds=5.0, fps=30.0):
    """Pendulum limbs under a pelvis that travels along +z; left is +x."""
    time = torch.arange(round(seconds * fps)) / fps
    zero = torch.zeros_like(time)
    pelvis = torch.stack([zero, zero + 0.9, 1.1 * time], 1)
    joints = {"pelvis": pelvis}
    for name, height in (("spine", 0.25), ("neck", 0.5), ("head", 0.7)):
        joints[name] = pelvis + torch.tensor([0, height, 0])

    def limb(length, angle):
        return length * torch.stack([zero, -angle.cos(), angle.sin()], 1)

    for side, sign in (("left", 1), ("right", -1)):
        angle = 2 * math.pi * time / STRIDE
        swing, bend = 0.4 * sign * angle.sin(), 0.35 * (1 + sign * angle.cos())
        hip = joints[f"{side}_hip"] = pelvis + torch.tensor([0.1 * sign, 0, 0])
        knee = joints[f"{side}_knee"] = hip + limb(0.43, swing + 0.15)
        joints[f"{side}_ankle"] = knee + limb(0.43, swing + 0.15 - bend)
        shoulder = joints[f"{side}_shoulder"] = joints["neck"] + torch.tensor([0.2 * sign, 0, 0])
        elbow = joints[f"{side}_elbow"] = shoulder + limb(0.3, -swing)
        joints[f"{side}_wrist"] = elbow + limb(0.25, 0.3 - swing)
    return GaitData(torch.stack([joints[name] for name in EGAIT.joints], 1), EGAIT, fps)


def with_pose(walk, pose):
    return GaitData(pose, walk.skeleton, walk.fps, source="walk.npz")


def turned(pose, angle):
    cos, sin = math.cos(angle), math.sin(angle)
    return pose @ torch.tensor([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])


def close(actual, expected, within):
    torch.testing.assert_close(actual, expected, atol=within, rtol=0)


@pytest.mark.parametrize("options", [{}, {"heading": "stride", "front": "legs"}])
@pytest.mark.parametrize("anatomy", [True, False])
@given(st.floats(0, 6.28), st.floats(0.01, 100), st.floats(-5, 5), st.sampled_from([-1, 1]))
def test_place_heading_size_and_mirrored_axes_do_not_matter(
    options, anatomy, angle, scale, shift, flip
):
    walk, canonical = stick_walker(2), CanonicalPose(**options)
    if not anatomy:
        bones = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "e")]
        walk = GaitData(walk.pose[:, [0, 3, 6, 11, 15]], Skeleton("abcde", bones), 30)
    moved = scale * (turned(walk.pose * torch.tensor([flip, 1, 1]), angle) + shift)
    close(canonical(with_pose(walk, moved)).pose, canonical(walk).pose, 1e-3)


def test_the_canonical_walker_faces_z_through_a_turn():
    walk = stick_walker(8)
    straight = walk.pose - walk.pose[:, :1]
    turning = torch.stack([turned(frame, 0.005 * n) for n, frame in enumerate(straight)])
    result = CanonicalPose(keep_size=True)(with_pose(walk, turning))
    close(result.pose[20:-20], straight[20:-20], 1e-3)


@given(st.floats(-1.1, 1.1), st.floats(0, 6.28))
def test_the_stride_gives_the_heading_where_the_hips_and_shoulders_are_askew(skew, angle):
    walk = stick_walker(4)
    askew = walk.pose - walk.pose[:, :1]
    girdles = [
        n for n, joint in enumerate(walk.skeleton.joints) if joint.endswith(("hip", "shoulder"))
    ]
    askew[:, girdles] = turned(askew[:, girdles], skew)
    close(CanonicalPose(True, "stride")(with_pose(walk, turned(askew, angle))).pose, askew, 0.03)


def test_the_legs_tell_the_front_where_the_sides_are_named_as_if_facing_the_camera():
    walk = stick_walker(10)
    truth = walk.pose - walk.pose[:, :1]
    # Seen from behind with the sides' names swapped, a walker is their own image in depth.
    tracked = truth.clone()
    tracked[-100:, :, 2] *= -1
    by_sides, by_legs = (
        CanonicalPose(True, front=front)(with_pose(walk, tracked)).pose
        for front in ("sides", "legs")
    )
    for frames in (slice(150), slice(-50, None)):
        close(by_legs[frames], truth[frames], 0.03)
    assert (by_sides - truth)[-50:].abs().max() > 0.3


@pytest.mark.parametrize("frames", [1, 40])
def test_someone_who_stands_still_faces_as_their_hips_and_shoulders_do(frames):
    walk = stick_walker(1)
    walk = with_pose(walk, turned(walk.pose[[5] * frames], 2))
    by_legs = CanonicalPose(heading="stride", front="legs")
    close(by_legs(walk).pose, CanonicalPose()(walk).pose, 1e-4)


def test_a_2d_walker_faces_x_there_and_back():
    walk = stick_walker(6)
    there = walk.pose[..., [2, 1]]
    both = torch.cat([there, there * torch.tensor([-1, 1])]) * 300
    result = CanonicalPose()(with_pose(walk, both)).pose
    close(result[-100:], CanonicalPose()(with_pose(walk, there)).pose[-100:], 1e-3)
    assert locate(with_pose(walk, result), ["left_knee"])[:100, 0, 0].mean() > 0


def test_gaps_are_filled_close_to_the_truth_and_sightings_are_kept():
    walk = stick_walker(fps=12)
    unseen = torch.rand(walk.pose.shape[:2]) < 0.1
    unseen[10:50:4], unseen[[0, -1]] = True, False
    filled = FillGaps()(with_pose(walk, walk.pose.masked_fill(unseen[..., None], math.nan))).pose
    assert torch.equal(filled[~unseen], walk.pose[~unseen])
    assert (filled - walk.pose)[unseen].norm(dim=-1).mean() < 0.01


def test_a_joint_that_is_lost_travels_with_the_body():
    walk = stick_walker()
    pose = walk.pose.clone()
    pose[30:, 3], pose[:2] = math.nan, math.nan
    close(FillGaps()(with_pose(walk, pose)).pose, walk.pose[2:], 1e-5)
    pose[:, 3] = math.nan
    with pytest.raises(ValueError, match=r"walk\.npz: .* never seen: head"):
        FillGaps()(with_pose(walk, pose))


def test_cycles_last_a_stride():
    walk = SegmentCycles()(stick_walker(6))
    assert walk.cycle[0] == 0
    assert walk.cycle.bincount()[1:-1].tolist() == pytest.approx([30 * STRIDE] * 4, abs=1)
    assert ((walk.phase >= 0) & (walk.phase < 1)).all()
    assert (walk.cycle + walk.phase).diff().min() > 0


def test_the_papers_cycles_have_one_length_from_frame_zero():
    walk = WindowCycles()(stick_walker(4, 60))
    length = int((walk.cycle == 0).sum())
    assert 1 < length < 240
    assert walk.cycle.tolist() == [p // length for p in range(240)]
    assert walk.phase.tolist() == pytest.approx([p % length / length for p in range(240)])


def test_a_skeleton_without_feet_has_no_count_of_strides():
    walk = convert(stick_walker(), EGAIT.subset(EGAIT.joints[:10]))
    cut = TrimStanding()(SegmentCycles()(walk))
    assert "strides" not in cut
    assert (cut.num_frames, int(cut.cycle[-1])) == (150, 4)
    assert SegmentCycles()(convert(walk, EGAIT)).strides == 0


@pytest.mark.parametrize("frames", [1, 2, 7])
def test_less_than_a_stride_is_kept(frames):
    steps = [FillGaps(), SegmentCycles(), CanonicalPose(), ResampleCycles(), TrimStanding()]
    walk = Compose(steps)(stick_walker().take(slice(frames)))
    assert walk.strides == 0
    assert walk.cycle.unique().tolist() == [0]
    assert walk.pose.isfinite().all()
    assert walk.velocity.isfinite().all()


def test_resampled_cycles_do_not_depend_on_the_frame_rate():
    steps = Compose([SegmentCycles(), CanonicalPose(), ResampleCycles(16)])
    slow, fast = (steps(stick_walker(6, fps)) for fps in (20, 120))
    slow, fast = (walk.take(walk.cycle == 2) for walk in (slow, fast))
    assert slow.phase.tolist() == fast.phase.tolist() == [n / 16 for n in range(16)]
    close(slow.pose, fast.pose, 0.03)
    close(slow.velocity, fast.velocity, 0.2)
    close(slow.duration, torch.full_like(slow.duration, STRIDE), 0.02)


@given(st.floats(20, 240))
def test_any_frame_rate_resamples_to_the_same_walk(fps):
    resampled = ResampleFrames(15)(SegmentCycles()(stick_walker(3, fps))).take(slice(1, 44))
    filmed = SegmentCycles()(stick_walker(3, 15)).take(slice(1, 44))
    assert resampled.fps == 15
    close(resampled.pose, filmed.pose, 0.01)
    close(resampled.cycle + resampled.phase, filmed.cycle + filmed.phase, 0.05)


def test_standing_is_trimmed():
    walk = stick_walker(6)
    pose = torch.cat([walk.pose[:1].expand(150, -1, -1), walk.pose])
    trimmed = TrimStanding()(SegmentCycles()(with_pose(walk, pose)))
    assert 150 < trimmed.num_frames < 215
    assert torch.equal(trimmed.pose[-1], pose[-1])


def test_sampling_keeps_order_and_stored_velocities():
    walk = AddStreams(["velocity"])(stick_walker(8))
    walk.cycle, walk.phase = torch.arange(240), torch.zeros(240)
    even, uneven = SampleFrames(48)(walk), SampleFrames(48, random=True)(walk)
    assert (even.cycle.tolist(), even.fps) == (list(range(0, 240, 5)), 6)
    assert uneven.cycle.diff().min() > 0
    assert len(uneven.cycle.diff().unique()) > 1
    assert torch.equal(stream(uneven, "velocity"), walk.velocity[uneven.cycle])
    assert RandomCrop(10)(walk).cycle.diff().tolist() == [1] * 9


def test_looping_numbers_cycles_on():
    walk = stick_walker().take(slice(3))
    walk.cycle, walk.phase = torch.tensor([0, 0, 1]), torch.tensor([0, 0.5, 0])
    looped = LoopFrames(7)(walk)
    assert looped.cycle.tolist() == [0, 0, 1, 2, 2, 3, 4]
    assert torch.equal(looped.pose[3:6], walk.pose)


def test_a_symmetric_walk_mirrors_into_itself_half_a_cycle_later():
    walk = Compose([SegmentCycles(), CanonicalPose(), ResampleCycles(16)])(stick_walker(8))
    mirrored = RandomMirror(p=1)(walk)
    assert not torch.allclose(mirrored.pose, walk.pose, atol=0.1)
    for key in ("pose", "velocity", "phase"):
        close(mirrored[key][32:48], walk[key][40:56], 0.02)


def test_augmenting_a_batch_treats_each_walk_on_its_own():
    walk = AddStreams(["velocity", "bone"])(CanonicalPose()(stick_walker(1)))
    batch = Batch.from_data_list([walk, walk])
    before = batch.pose.clone()
    for transform in (RandomAffine(turn=30, tilt=10), RandomJitter(offset=0.1), RandomJitter(0.1)):
        result = transform(batch)
        assert torch.equal(batch.pose, before)
        assert not torch.allclose(*result.pose.chunk(2), atol=1e-3)
        assert "bone" not in result
        first = GaitData(result.pose[:30], EGAIT, 30)
        close(result.velocity[:30], stream(first, "velocity"), 1e-4)
    close(RandomAffine(turn=30, tilt=10)(batch).pose.norm(dim=-1), before.norm(dim=-1), 1e-5)


def test_varied_noise_runs_from_none_to_all():
    still = Batch.from_data_list([GaitData(torch.zeros(40, 16, 3), EGAIT, 30)] * 200)
    even, varied = (RandomJitter(2, vary=vary)(still).pose.view(200, -1).std(1) for vary in (0, 1))
    close(even, torch.full((200,), 2.0), 0.15)
    close(varied.quantile(torch.tensor([0, 0.5, 1])), torch.tensor([0, 0.5, 2]), 0.2)
