from itertools import pairwise

import pytest
import torch
from torch.nn.functional import batch_norm

from tgait.data import Skeleton
from tgait.nn import REGIONS, PostureEmbedding, RegionEmbedding


def moved_parts(skeleton, joint, kind=RegionEmbedding):
    layer, x = kind(skeleton, 4, 3).eval(), torch.randn(1, len(skeleton), 5, 4)
    other = x.clone()
    other[:, skeleton.index(joint)] += 1
    changed = (layer(x) != layer(other)).any(-1)[0]
    return {name for name, moved in zip(REGIONS, changed, strict=True) if moved}


@pytest.mark.parametrize("kind", [RegionEmbedding, PostureEmbedding])
@pytest.mark.parametrize("name", ["coco17", "egait16", "kinect20", "mediapipe33"])
@pytest.mark.parametrize(
    ("joint", "region"),
    [("left_wrist", "arms"), ("right_knee", "legs"), ("left_hip", "trunk")],
)
def test_a_joint_moves_its_own_region_and_the_whole(kind, name, joint, region):
    assert moved_parts(Skeleton.of(name), joint, kind) == {"body", region}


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


def test_postures_follow_the_equations_whatever_the_frames_order():
    layer, x = PostureEmbedding(Skeleton.of("egait16"), 2, 3, width=5), torch.randn(2, 16, 7, 2)
    found = layer(x[:, :, torch.randperm(7)])

    def standardised(rows):
        return batch_norm(rows, None, None, training=True)

    poses = standardised(x.transpose(1, 2).reshape(14, 32))
    for region, members in enumerate(layer.members.bool().repeat_interleave(2, 1)):
        described = poses[:, members] @ layer.describe.weight[region, members]
        features = standardised(described).relu().view(2, 7, 5)
        trust = (3 * features @ layer.trust.weight[region]).sigmoid() + 1e-3
        pooled = (trust * features).sum(1) / trust.sum(1)
        torch.testing.assert_close(found[:, region], pooled @ layer.project.weight[region])
