import io

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.data import Batch
from torch_geometric.loader import DataLoader
from torch_geometric.nn import RGCNConv

from tgait.data import EdgeType, GaitData, PaddedView, Skeleton, stream


def walk(frames, fps=30.0, **attributes):
    return GaitData(torch.randn(frames, 16, 3), "egait16", fps, **attributes)


@given(st.lists(st.integers(1, 20), min_size=1, max_size=5))
def test_the_stock_loader_batches_unequal_walks(lengths):
    walks = [walk(n, y=n, subject=str(n)) for n in lengths]
    batch = next(iter(DataLoader(walks, batch_size=len(walks))))
    assert batch.num_frames.tolist() == batch.y.tolist() == lengths
    assert batch.skeleton is Skeleton.of("egait16")
    assert torch.equal(batch.edge_index, walks[0].edge_index)
    features = PaddedView(batch).features(["position"])
    for one, back, row in zip(walks, batch.to_data_list(), features, strict=True):
        assert torch.equal(back.pose, one.pose)
        assert (back.num_frames, back.subject) == (one.num_frames, one.subject)
        assert torch.equal(row[:, : one.num_frames], one.pose.transpose(0, 1))
        assert not row[:, one.num_frames :].any()


def test_silhouettes_alone_batch():
    walks = [GaitData(silhouette=torch.zeros(n, 4, 4, dtype=torch.uint8)) for n in (2, 3)]
    batch = Batch.from_data_list(walks)
    assert batch.pose is None
    assert PaddedView(batch).pad(batch.silhouette).shape == (2, 3, 4, 4)


def test_the_frame_count_follows_the_pose():
    one = walk(10, confidence=torch.rand(10, 16))
    part = one.take(slice(2, 6))
    assert (one.num_frames, part.num_frames, len(part.confidence)) == (10, 4, 4)
    one["pose"] = one.pose[:3]
    assert one.num_frames == 3
    assert not walk(16).is_node_attr("pose")


def test_a_batch_of_two_skeletons_is_refused():
    walks = [GaitData(torch.zeros(2, 17, 3), name, 30) for name in ("coco17", "h36m17")]
    with pytest.raises(ValueError, match="share a skeleton"):
        _ = Batch.from_data_list(walks).edge_index


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"skeleton": "coco17"}, "a.npz: the pose has 16 joints, but coco17 has 17"),
        ({"skeleton": None}, "needs a skeleton"),
        ({"skeleton": "egait"}, "no skeleton is named 'egait'"),
        ({"fps": 0}, "positive"),
        ({"pose": torch.zeros(5, 48)}, "must be .frames, joints"),
        ({"pose": torch.zeros(0, 16, 3)}, "no frames"),
        ({"silhouette": torch.zeros(4, 8, 8, dtype=torch.uint8)}, "5 poses but 4 silhouettes"),
        ({"confidence": torch.zeros(5)}, "confidence must have the shape"),
    ],
)
def test_a_bad_walk_is_refused(changes, message):
    good = {"pose": torch.zeros(5, 16, 3), "skeleton": "egait16", "fps": 30, "source": "a.npz"}
    with pytest.raises(ValueError, match=message):
        GaitData(**good | changes)


def test_spacetime_edges_join_what_their_type_says():
    one = walk(3)
    graph = one.to_spacetime()
    names = one.skeleton.joints
    found = {kind: set() for kind in EdgeType}
    for (a, b), kind in zip(graph.edge_index.T.tolist(), graph.edge_type.tolist(), strict=True):
        found[kind].add((a // 16, names[a % 16], b // 16, names[b % 16]))
    assert [len(edges) for edges in found.values()] == [3 * 30, 3 * 16, 2 * 32]
    assert (2, "left_knee", 2, "left_ankle") in found[EdgeType.PHYSICAL]
    assert (1, "left_wrist", 1, "right_ankle") in found[EdgeType.CONSTRAINT]
    assert all(abs(s - t) == 1 and a == b for s, a, t, b in found[EdgeType.TEMPORAL])
    assert torch.equal(graph.x[16 + 3], one.pose[1, 3])
    assert RGCNConv(3, 4, 3)(graph.x, graph.edge_index, graph.edge_type).shape == (48, 4)


def test_a_walk_survives_the_restricted_unpickler():
    one, file = walk(4), io.BytesIO()
    _ = one.edge_index
    torch.save(one, file)
    file.seek(0)
    back = torch.load(file, weights_only=True)
    assert back.skeleton == one.skeleton
    assert torch.equal(back.pose, one.pose)


@pytest.mark.parametrize(
    "name", ["displacement", "velocity", "log_acceleration", "sway", "direction", "bone_length"]
)
def test_a_stream_is_the_same_alone_and_in_a_batch(name):
    walks = [walk(5, 10.0), walk(1), walk(2, 60.0)]
    together = stream(Batch.from_data_list(walks), name)
    torch.testing.assert_close(together, torch.cat([stream(one, name) for one in walks]))


@pytest.mark.parametrize("fps", [12, 50])
def test_a_falling_body_has_the_same_log_streams_at_any_frame_rate(fps):
    seconds = torch.arange(9.0)[:, None, None] / fps
    fall = GaitData((-4.9 * seconds**2).expand(-1, 16, 3), "egait16", fps)
    speed, acceleration = (stream(fall, name).exp() for name in ("log_speed", "log_acceleration"))
    torch.testing.assert_close(speed[1:-1, :1, :1], 0.05 + 9.8 * seconds[1:-1])
    torch.testing.assert_close(acceleration[1:-2], torch.full((6, 16, 3), 10.4), atol=1e-3, rtol=0)


def test_streams_equal_their_definitions():
    one = walk(6)
    torch.testing.assert_close(
        stream(one, "velocity"), 30 * torch.gradient(one.pose, dim=0)[0], atol=1e-4, rtol=0
    )
    torch.testing.assert_close(stream(one, "displacement")[:-1], one.pose.diff(dim=0))
    line = one.pose[2, 5] - one.pose[2].mean(0)
    angles = torch.stack([torch.arccos(line @ normal / line.norm()) for normal in torch.eye(3)])
    torch.testing.assert_close(stream(one, "sway")[2, 5], angles)
    still = GaitData(torch.ones(1, 16, 2), "egait16")
    torch.testing.assert_close(stream(still, "sway"), torch.full((1, 16, 2), torch.pi / 2))
