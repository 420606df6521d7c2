import sys
import tarfile

import pandas as pd
import pytest
import torch
from PIL import Image

from tgait.datasets import PsyMo


@pytest.fixture(scope="module")
def root(shared, tmp_path_factory):
    """The first person's walks."""
    root = tmp_path_factory.mktemp("psymo")
    with tarfile.open(shared / "identity/psymo/psymo_10_nm_bg_cl.tar.xz", "r|xz") as pack:
        for member in pack:
            if "/000_" in member.name:
                pack.extract(member, root, filter="data")
    return root


@pytest.fixture
def known(shared):
    return pd.read_csv(shared / "identity/psymo/sequences.csv").query("subject == 0")


def test_silhouettes_and_poses_are_read_alone(root, known):
    silhouettes, poses = PsyMo(root), PsyMo(root, "pose")
    assert silhouettes.table["frames"].tolist() == known["silhouette_frames"].tolist()
    assert silhouettes.table["view"].tolist() == known["view"].tolist()
    assert (len(poses), poses.dims, poses.skeleton.name) == (24, 2, "coco17")


def test_only_walks_whose_frames_pair_up_get_both(root, known):
    dataset = PsyMo(root, ["pose", "silhouette"])
    assert (
        dataset.table["source"].tolist() == known.query("frames_pair_up == 1")["sequence"].tolist()
    )
    assert len(dataset) + len(dataset.left_out) == 24
    assert "image_pose" not in dataset[0]

    side = dataset[dataset.table["source"].tolist().index("000_90_1_0_nm")]
    ankles = (side.pose[:, 15, 0] - side.pose[:, 16, 0]).abs()
    feet = (side.silhouette[:, 96:] > 127).any(1).sum(1).float()
    assert torch.corrcoef(torch.stack([ankles, feet])[:, 5:-5])[0, 1] > 0.7


@pytest.mark.skipif(sys.platform == "win32", reason="a name cannot hold a colon")
def test_the_releases_own_names_have_colons(tmp_path):
    (folder := tmp_path / "semantic_data/silhouettes/1/001:90:0:1:nm").mkdir(parents=True)
    Image.new("L", (8, 8), 255).save(folder / "0.png")
    (row,) = PsyMo(tmp_path).table[["source", "label", "view", "condition"]].values.tolist()
    assert row == ["001_90_0_1_nm", "001", "90_0", "nm-1"]


def test_it_says_where_to_get_it(tmp_path):
    with pytest.raises(ValueError, match="cosmaadrian/psymo"):
        PsyMo(tmp_path)
