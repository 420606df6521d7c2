from itertools import pairwise

import pytest
import torch

from tgait.data import Skeleton
from tgait.nn import REGIONS, RegionEmbedding


def moved_parts(skeleton, joint):
    layer, x = RegionEmbedding(skeleton, 4, 3), torch.randn(1, len(skeleton), 5, 4)
    other = x.clone()
    other[:, skeleton.index(joint)] += 1
    changed = (layer(x) != layer(other)).any(-1)[0]
    return {name for name, moved in zip(REGIONS, changed, strict=True) if moved}


@pytest.mark.parametrize("name", ["coco17", "egait16", "kinect20", "mediapipe33"])
@pytest.mark.parametrize(
    ("joint", "region"),
    [("left_wrist", "arms"), ("right_knee", "legs"), ("left_hip", "trunk")],
)
def test_a_joint_moves_its_own_region_and_the_whole(name, joint, region):
    assert moved_parts(Skeleton.of(name), joint) == {"body", region}


def test_what_hangs_from_a_limb_belongs_to_it_and_a_missing_limb_is_the_whole_body():
    joints = ["Hips", "LeftForeArm", "x1", "x2"]
    rig = Skeleton(joints, list(pairwise(joints)), centre="Hips")
    assert moved_parts(rig, "x2") == {"body", "arms", "legs"}


def test_frames_are_averaged_by_trust_and_padding_is_not():
    layer, x = RegionEmbedding(Skeleton.of("coco17"), 1, 3), torch.ones(1, 17, 4, 1)
    layer.trust.load_state_dict({"weight": torch.ones(1, 1), "bias": torch.zeros(1)})
    clean = layer(x)
    x[:, :, 0], x[:, :, 3] = -5, 9
    torch.testing.assert_close(layer(x, torch.arange(4)[None] < 3), clean, atol=0.01, rtol=0)
