import json

import pytest
import torch
from torch_geometric.data import Batch

from tgait.data import GaitData, PaddedView
from tgait.models import AttCFEN, GaitModel
from tgait.nn import JCAM, STFAM
from tgait.registry import build, spec_of

SMALL = {
    "skeleton": "coco17",
    "stream_widths": [8],
    "joined_widths": [16],
    "heads": 2,
    "image_widths": [4, 4, 8],
    "parts": 4,
    "embedding": 6,
}
VARIANTS = [
    {},
    {"temporal": "conv", "cosine": True, "pool_joints": False},
    {"inputs": ["pose"], "streams": [["position", "bone_length"], "velocity"]},
    {"inputs": ["pose"], "stream_widths": [], "regions": True},
    {"regions": True, "posture_streams": ["direction"]},
    {"inputs": ["silhouette"], "skeleton": None},
]


def small(**changes):
    return AttCFEN(5, **SMALL | changes)


def walk(frames):
    silhouette = torch.randint(256, (frames, 64, 12), dtype=torch.uint8)
    cycles = {"cycle": torch.arange(frames) // 4, "phase": torch.arange(frames) % 4 / 4}
    return GaitData(torch.randn(frames, 17, 3), "coco17", 25, silhouette=silhouette, **cycles)


def batch(*lengths):
    return Batch.from_data_list([walk(frames) for frames in lengths])


def test_the_default_is_the_papers_network():
    model, walks = AttCFEN(num_classes=74, skeleton="coco17"), batch(3, 2)
    assert model(walks).shape == (2, 74)
    assert model.embed(walks).shape == (2, 17, 128)
    kinds = [type(module) for module in model.modules()]
    assert (kinds.count(STFAM), kinds.count(JCAM)) == (9, 3)


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
def test_a_walk_gives_the_same_alone_and_in_a_batch(changes):
    model, walks = small(**changes), batch(9, 1, 6)
    model(walks)
    model = model.eval()
    alone = torch.cat([model.embed(one) for one in walks.to_data_list()])
    torch.testing.assert_close(model.embed(walks), alone, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
def test_what_lies_in_the_padding_does_not_matter_in_training(changes):
    model = small(**changes)
    tensors = model.tensors(PaddedView(batch(9, 1, 6)))
    clean = model.encode(**tensors)
    for name in {"x", "posture"} & set(tensors):
        tensors[name].transpose(1, 2)[~tensors["mask"]] = 50
    if "silhouette" in tensors:
        tensors["silhouette"][~tensors["mask"]] = 255
    torch.testing.assert_close(model.encode(**tensors), clean, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("changes", VARIANTS, ids=str)
@pytest.mark.parametrize("bf16", [False, True])
def test_every_weight_gets_a_finite_gradient_from_poor_walks(changes, bf16):
    model, walks = small(**changes), batch(5, 1, 3)
    walks.silhouette[4:6], walks.pose[2] = 0, torch.nan
    with torch.autocast("cpu", enabled=bf16):
        model(walks).square().sum().backward()
    assert all(p.grad.isfinite().all() for p in model.parameters())


@pytest.mark.parametrize("switch", ["lcam", "jcam", "fam", "exchange", "constraints"])
def test_a_switch_changes_its_own_branch_and_no_other(switch):
    shared = {} if switch == "fam" else {"fam": False}
    whole, ablated = small(**shared).eval(), small(**shared, **{switch: False}).eval()
    assert not ablated.load_state_dict(whole.state_dict(), strict=False).missing_keys
    walks = batch(6, 4)
    changed = ((whole.embed(walks) - ablated.embed(walks)).abs().amax((0, 2)) > 1e-5).tolist()
    limbs, joints = switch in ("lcam", "exchange", "fam"), switch in ("jcam", "constraints", "fam")
    assert changed == [limbs] * 4 + [joints]


def test_only_the_chosen_streams_are_read():
    walks = batch(6, 4)
    moved = walks.clone()
    moved.pose = walks.pose + 1
    for streams, same in ((["displacement", "sway"], True), (["position"], False)):
        model = small(inputs=["pose"], streams=streams).eval()
        assert torch.allclose(model(walks), model(moved), atol=1e-4) == same


def test_the_joints_get_their_share_of_the_distance():
    embedding = small(joint_share=0.3).eval().embed(batch(6, 4))
    first, second = torch.nn.functional.normalize(embedding, dim=-1)
    gaps = (first - second).norm(dim=-1)
    distance = (embedding[0] - embedding[1]).norm(dim=-1).mean()
    torch.testing.assert_close(distance, 0.7 * gaps[:4].mean() + 0.3 * gaps[4])


@pytest.mark.parametrize(
    ("changes", "shares"),
    [
        ({"regions": True}, [0.4, 0.1, 0.3, 0.2]),
        ({"regions": True, "posture_streams": ["bone"]}, [0.2, 0.05, 0.15, 0.1] * 2),
        ({"posture_streams": ["bone"]}, [0.5, 0.2, 0.05, 0.15, 0.1]),
    ],
)
def test_the_regions_count_in_the_distance_by_their_weights(changes, shares):
    model = small(inputs=["pose"], region_weights=[4, 1, 3, 2], **changes).eval()
    embedding = model.embed(batch(6, 4))
    first, second = torch.nn.functional.normalize(embedding, dim=-1)
    expected = (first - second).norm(dim=-1) @ torch.tensor(shares)
    torch.testing.assert_close((embedding[0] - embedding[1]).norm(dim=-1).mean(), expected)


def test_it_is_rebuilt_from_json():
    model, walks = small(streams=[["bone", "sway"]]).eval(), batch(4)
    rebuilt = build(json.loads(json.dumps(spec_of(model))), GaitModel).eval()
    rebuilt.load_state_dict(model.state_dict())
    assert torch.equal(rebuilt(walks), model(walks))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"inputs": []}, "inputs must"),
        ({"inputs": "pose"}, "inputs must"),
        ({"skeleton": None}, "needs a skeleton"),
        ({"streams": []}, "needs a stream"),
        ({"streams": ["speed"]}, "no stream is named"),
        ({"temporal": "lstm"}, "temporal must"),
        ({"parts": 5}, "5 equal parts"),
        ({"joint_share": 1}, "joint_share"),
        ({"region_weights": [1, 1]}, "region_weights"),
    ],
)
def test_bad_arguments_are_refused(changes, cause):
    with pytest.raises(ValueError, match=cause):
        small(**changes)
