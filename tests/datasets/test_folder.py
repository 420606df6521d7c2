import shutil

import pytest
import torch

from tgait.data import GaitData, Skeleton
from tgait.datasets import SyntheticWalks, WalkFolder


def test_labels_come_from_the_table_and_the_folder_is_left_alone(folder, walks):
    root = folder(walks[:2], "File;Mood;Participant\n1.npz;sad;007\n0.npz;glad;8\n")
    before = sorted(root.rglob("*"))
    dataset = WalkFolder(root)
    assert dataset.classes == ["glad", "sad"]
    assert [(w.source, w.y, w.subject) for w in dataset] == [("1.npz", 1, "007"), ("0.npz", 0, "8")]
    assert torch.equal(dataset[0].pose, walks[1].pose)
    assert dataset.split(0) is None
    assert sorted(root.rglob("*")) == before


def test_a_changed_label_is_noticed(folder, walks):
    root = folder(walks[:2])
    assert WalkFolder(root).classes == ["a", "b"]
    (root / "labels.csv").write_text("file,label\n0.npz,c\n1.npz,b\n")
    assert [walk.y for walk in WalkFolder(root)] == [1, 0]
    assert "subject" not in WalkFolder(root)[0]


def test_start_and_end_cut_clips(folder, walks):
    labels = "file,label,start,end\n0.npz,a,,0.5\n0.npz,b,1,\n1.npz,a,,\n"
    dataset = WalkFolder(folder(walks[:2], labels))
    for walk, pose in zip(
        dataset, (walks[0].pose[:15], walks[0].pose[30:], walks[1].pose), strict=True
    ):
        assert torch.equal(walk.pose, pose)
    assert dataset.table["recording"].tolist() == ["0.npz", "0.npz", "1.npz"]


def test_a_name_may_lack_its_suffix_or_be_in_another_case(folder, walks):
    dataset = WalkFolder(folder(walks[:2], "file,label\n0,a\n1.NPZ,b\n"))
    assert [walk.source for walk in dataset] == ["0.npz", "1.npz"]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("file,label\n0.npz,a\ngone.npz,b\n", r"labels\.csv, row 3: there is no file gone\.npz"),
        ("file,label\n0.npz,a\n1.npz,b\n", r"1\.npz: "),
        ("file,label\n0.npz,a\n0,b\n", r"0\.npz: this walk is listed 2 times"),
        ("file,label,start,end\n0.npz,a,0,45\n", r"0\.npz: .* does not fit .* 2\.00 s"),
    ],
)
def test_a_fault_is_an_error_that_names_the_file(folder, walks, labels, cause):
    root = folder(walks[:2], labels)
    (root / "1.npz").write_bytes((root / "1.npz").read_bytes()[:200])
    with pytest.raises(ValueError, match=cause):
        WalkFolder(root)


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        (GaitData(torch.rand(9, 16, 2), "egait16", 30), "2D poses"),
        (GaitData(silhouette=torch.ones(9, 4, 4, dtype=torch.uint8), fps=30), "silhouettes"),
    ],
)
def test_the_walk_that_differs_is_named(folder, walks, odd, cause):
    with pytest.raises(ValueError, match=rf"^0\.npz: it has {cause}"):
        WalkFolder(folder([odd, *walks]))


def test_what_only_some_walks_have_is_dropped(folder, walks):
    walks[0].confidence = torch.ones(60, 16)
    walks[0].silhouette = torch.ones(60, 4, 4, dtype=torch.uint8)
    dataset = WalkFolder(folder(walks))
    assert set(dataset[0].keys()) == set(dataset[1].keys())
    assert dataset.inputs == ("pose",)


def test_a_shared_skeleton_is_kept_and_mixed_ones_meet_on_egait16(folder):
    kinect, coco = (SyntheticWalks(1, 2, 1, skeleton=name) for name in ("kinect20", "coco17"))
    assert WalkFolder(folder(list(kinect))).skeleton.name == "kinect20"
    mixed = WalkFolder(folder([kinect[0], coco[1]]))
    assert mixed.skeleton.name == "egait16"
    ankle = mixed[1].pose[:, mixed.skeleton.index("left_ankle")]
    assert torch.equal(ankle, coco[1].pose[:, coco.skeleton.index("left_ankle")])


def test_joints_that_are_no_known_body_are_kept(folder):
    rig = Skeleton(["p", "q", "r", "s", "t"])
    assert WalkFolder(folder([GaitData(torch.rand(9, 5, 3), rig, 30)])).skeleton == rig


def test_only_joints_that_every_file_shows_are_kept(folder, walks, caplog):
    walks[3].pose[:, 6] = torch.nan
    walks[4].pose[1:, 9] = torch.nan
    dataset = WalkFolder(folder(walks))
    assert set(walks[0].skeleton.joints) - set(dataset.skeleton.joints) == {"left_wrist"}
    assert torch.equal(dataset[0].pose[:, 6], walks[0].pose[:, 7])
    assert "left_wrist (3.npz shows 15" in caplog.text

    walks[3].pose[:, 1:] = torch.nan
    with pytest.raises(ValueError, match=r"3\.npz shows 1 "):
        WalkFolder(folder(walks))


def test_real_rigs_and_marker_sets_go_together(shared, tmp_path):
    files = ["bvh/cmu_walk.bvh", "bvh/mixamo.bvh", "c3d/plug_in_gait_walk.c3d"]
    names = [shutil.copy(shared / "formats" / file, tmp_path) for file in files]
    (tmp_path / "labels.csv").write_text("file,label\n" + "".join(f"{name},a\n" for name in names))
    dataset = WalkFolder(tmp_path)
    assert {"left_ankle", "right_knee", "pelvis"} <= set(dataset.skeleton.joints)
    assert all(walk.pose.isfinite().all(2).any(0).all() for walk in dataset)


@pytest.mark.parametrize("above", ["floor", "chest"])
def test_a_root_on_the_floor_is_left_out_and_one_in_the_body_is_kept(folder, above):
    joints = [above, "Hips", "LeftUpLeg", "RightUpLeg", "Head"]
    bones = [(above, "Hips"), ("Hips", "LeftUpLeg"), ("Hips", "RightUpLeg")]
    rig = Skeleton(joints, [*bones, ("Hips" if above == "floor" else above, "Head")], centre=above)
    walks = [GaitData(torch.randn(9, 5, 3), rig, 30) for _ in range(2)]
    first = int(above == "floor")
    assert torch.equal(WalkFolder(folder(walks))[0].pose, walks[0].pose[:, first:])
