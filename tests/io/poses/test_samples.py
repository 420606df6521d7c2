import json
import tarfile

import numpy as np
import pytest

import tgait
from tgait.data import locate
from tgait.io.formats import format_of
from tgait.io.recording import Options

# Each sample's skeleton, and who is listed first in the checked frames.
SAMPLES = {
    "openpose/body25_walk/": ("body25", None),
    "openpose/body25b_balance/": ("body25b", None),
    "alphapose/halpe26.json": ("halpe26", None),
    "alphapose/coco17_two_people.json": ("coco17", None),
    "yolo/xyc_56_columns.txt": ("coco17", None),
    "yolo/xy_39_columns.txt": ("coco17", None),
    "mmpose/h36m_3d.json": ("h36m17", 0),
    "mediapipe/jump.csv": ("mediapipe33", None),
    "ntu/S001C003P008R002A058.skeleton": ("ntu25", 72057594037944738),
    "kinect/v2_walk.csv": ("ntu25", None),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_real_file_gives_the_numbers_in_it(shared, name):
    expected = json.loads((shared / "formats/expected.json").read_text())[name]
    path, (skeleton, person) = shared / "formats" / name, SAMPLES[name]
    recording = format_of(path).read(path, Options(person=person))
    assert (len(recording.pose), recording.skeleton.name) == (expected["frames"], skeleton)
    assert (recording.fps and round(recording.fps, 2)) == expected["fps"]
    for point in expected["points"]:
        found = recording.pose[point["frame"], point["index"]]
        found = found * [-1, 1, 1] if name.startswith("mmpose") else found
        assert found == pytest.approx(point["position"], abs=1e-4)


@pytest.mark.parametrize("name", [name for name in SAMPLES if "xy_39" not in name])
def test_a_real_file_with_legs_maps_to_egait16(shared, name):
    pose = tgait.read(shared / "formats" / name, "egait16", fps=30).pose
    assert pose.isfinite().all(2).any(0).all()


def test_mmposes_people_have_their_left_side_on_their_left(shared):
    walk = tgait.read(shared / "formats/mmpose/h36m_3d.json", fps=30)
    names = ["left_hip", "right_hip", "neck", "head", "nose"]
    left, right, neck, head, nose = locate(walk, names).unbind(1)
    ahead = np.cross(left - right, [0, 1, 0])
    assert np.nanmin((ahead * (nose - (neck + head) / 2).numpy()).sum(1)) > 0


def test_mediapipes_rough_depth_does_not_tip_the_body_over(shared):
    walk = tgait.read(shared / "formats/mediapipe/jump.csv", fps=30)
    assert walk.pose[44, 27].tolist() == pytest.approx([0.51597, -0.36231, -0.04491], abs=1e-4)


def test_kgbd_text_gives_the_published_walk(shared, tmp_path):
    with tarfile.open(shared / "identity/kgbd/raw_sample/kgbd_raw_sample.tar.xz") as archive:
        (tmp_path / "1.txt").write_bytes(archive.extractfile("Data/Person001/1.txt").read())
    with np.load(shared / "identity/kgbd/kgbd.npz") as packed:
        millimetres = packed["positions"][: packed["offsets"][1]]
    walk = tgait.read(tmp_path / "1.txt", fps=30)
    assert walk.skeleton.name == "kinect20"
    np.testing.assert_allclose(walk.pose, millimetres / 1000, atol=6e-4)
