import os
import pickle
import shutil

import numpy as np
import pytest
import torch

from tgait.datasets import CASIAB, render_casiab
from tgait.datasets.pickled_array import read_pickled_array
from tgait.transforms import AlignSilhouettes

FRAMES = 12


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return render_casiab(tmp_path_factory.mktemp("casiab"), 5, 2, (0, 90), FRAMES / 25, (96, 128))


def named(dataset, source):
    return dataset[dataset.table["source"].tolist().index(source)]


def test_faulty_walks_are_left_out_and_reported(root):
    dataset = CASIAB(root, pre_transform=AlignSilhouettes())
    assert {source: cause.split(";")[0] for source, cause in dataset.left_out.items()} == {
        "005-nm-02-000": "there are no silhouettes",
        "005-cl-01-000": "the tables have no pose for it",
        "005-cl-02-000": "it has poses but no folder of silhouettes",
        "005-bg-01-000": "every silhouette is blank",
    }
    assert len(dataset) == 7 * 10 * 2 - 4
    assert named(dataset, "002-nm-03-000").silhouette.shape == (1, 64, 44)
    assert all(walk.pose.isfinite().all() for walk in dataset)


def test_silhouettes_and_poses_are_joined_by_frame_number(root):
    dataset = CASIAB(root)
    assert dataset.table[["frames", "unpaired"]].iloc[0].tolist() == [FRAMES - 4, 3 + 1]
    walk = named(dataset, "001-nm-01-090").take(slice(1, None))
    x, y = walk.image_pose[:, 7:].long().unbind(-1)

    def share_on_body(silhouettes):
        return silhouettes[torch.arange(len(x))[:, None], y, x].bool().float().mean()

    assert share_on_body(walk.silhouette) > 0.97 > 0.9 > share_on_body(walk.silhouette.roll(1, 0))
    assert (walk.pose[:, 0, 1] > walk.pose[:, 16, 1]).all()


def test_3d_poses_are_joined_by_frame_number_too(root):
    walk = named(CASIAB(root, poses_3d=root / "poses_3d"), "075-bg-02-090")
    lifted = np.load(root / "poses_3d" / "075-bg-02-090.npz")["pose"]
    np.testing.assert_allclose(walk.pose, lifted[[2, 3, *range(5, FRAMES - 1)]], atol=1e-6)
    assert (walk.skeleton.name, walk.image_pose.shape[1]) == ("h36m17", 17)
    assert walk.image_pose.isfinite().all()


def test_either_input_alone_keeps_all_its_frames(root):
    silhouettes, poses = CASIAB(root, "silhouette"), CASIAB(root, ["pose"])
    assert (silhouettes.inputs, silhouettes[0].num_frames) == (("silhouette",), FRAMES - 2)
    assert (poses.inputs, len(poses), poses.left_out) == (("pose",), 139, {})


def test_the_split_and_protocol_give_the_papers_table(root):
    dataset = CASIAB(root, "pose")
    test = dataset[dataset.split(0).test]
    assert set(test.table["label"]) == {"075", "076"}
    scores = dataset.protocol.score(torch.eye(7)[[walk.y for walk in test]], test.table)
    assert scores["probes"]["CL"]["views"] == {"000": 100, "090": 100}


def test_each_download_is_whole_and_made_when_first_needed(root, server, tmp_path):
    inner, top = tmp_path / "silhouette" / "GaitDatasetB-silh", tmp_path / "casiab"
    shutil.make_archive(inner / "075", "gztar", root, "075")
    shutil.make_archive(server.folder / "silhouette", "zip", inner.parent)
    with pytest.raises(OSError, match=r"pose\.zip"):
        CASIAB(top, "pose")
    assert not list(top.iterdir())
    assert CASIAB(top, "silhouette").inputs == ("silhouette",)

    (tmp_path / "pose" / "data").mkdir(parents=True)
    shutil.copy(root / "casia-b_pose_test.csv", tmp_path / "pose" / "data")
    shutil.make_archive(server.folder / "pose", "zip", tmp_path / "pose")
    dataset = CASIAB(top)
    assert (len(dataset), dataset.inputs) == (20, ("pose", "silhouette"))
    assert server.requests == ["/silhouette.zip", "/pose.zip"]


def pickled_tree(root, *contents):
    for number, content in enumerate(contents, 1):
        (folder := root / f"00{number}" / "nm-01" / "090").mkdir(parents=True)
        (folder / "090.pkl").write_bytes(pickle.dumps(content))
    return root


def test_pickles_serve_one_branch(root, tmp_path):
    masks, points = np.ones((5, 64, 64), np.uint8), np.random.default_rng(0).random((5, 17, 3))
    poses = CASIAB(pickled_tree(tmp_path / "poses", points))
    np.testing.assert_allclose(poses[0].pose, points[..., :2] * (1, -1), atol=1e-6)

    shutil.copy(root / "casia-b_pose_train_valid.csv", pickled_tree(tmp_path / "masks", masks))
    with pytest.raises(ValueError, match="lost their frame numbers"):
        CASIAB(tmp_path / "masks")
    assert np.array_equal(CASIAB(tmp_path / "masks", "silhouette")[0].silhouette, masks)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize(("dtype", "order"), [("u1", "C"), (">f8", "F")])
def test_a_pickled_array_reads_as_numpy_would_read_it(tmp_path, protocol, dtype, order):
    array = np.arange(24).reshape(2, 3, 4).astype(dtype, order=order)
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(array, protocol))
    np.testing.assert_array_equal(read_pickled_array(tmp_path / "a.pkl"), array)


def test_a_pickle_of_anything_else_is_refused_unrun(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for content in (MakesFolder(), np.array([None]), [1]):
        (tmp_path / "a.pkl").write_bytes(pickle.dumps(content))
        with pytest.raises(ValueError, match=r"a\.pkl: not a pickled array"):
            read_pickled_array(tmp_path / "a.pkl")
    assert not (tmp_path / "made").exists()
