import numpy as np
import pytest
from numpy.testing import assert_allclose

import tgait
from tgait.data import SKELETONS, Skeleton


def check(path, points, skeleton, **options):
    """Read a 2D source, and compare it with pixels whose y runs down."""
    walk = tgait.read(path, fps=30, **options)
    assert walk.skeleton.name == skeleton
    assert_allclose(walk.pose, points[..., :2] * [1, -1], rtol=1e-4)
    return walk


def openpose_frame(*people, key="pose_keypoints_2d"):
    return {"version": 1.3, "people": [{"person_id": [-1], key: p.ravel()} for p in people]}


def alphapose_records(points, numbers):
    return [
        {"image_id": f"{number}.jpg", "keypoints": person.ravel(), "idx": [0.0]}
        for number, person in zip(numbers, points, strict=True)
    ]


def yolo_line(person, *extra):
    return " ".join(f"{n:g}" for n in [0, *person.mean(0)[:2], 0.1, 0.3, *person.ravel(), *extra])


@pytest.mark.parametrize("skeleton", ["body25", "body25b", "coco18"])
def test_openpose_frames_keep_their_place_in_time(film, save, skeleton):
    points = film(skeleton, 12)
    points[2, 4] = 0
    for number in (0, 1, 2, 3, 6, 7, 8, 9, 10, 11):
        people = [] if number == 11 else [points[number]]
        path = save(f"walk/cam2_{number}_keypoints.json", openpose_frame(*people))
    save("walk/settings.json", {})
    points[2, 4] = points[[4, 5, 11]] = np.nan
    walk = check(path.parent, points, skeleton)
    assert_allclose(walk.confidence, np.nan_to_num(points[..., 2]))


def test_openpose_takes_the_users_layout_and_asks_for_the_rate(film, save):
    points = film("body25", 1)
    folder = save("walk/0.json", openpose_frame(*points, key="pose_keypoints")).parent
    assert tgait.read(folder, fps=30, layout="body25b", up="-y").skeleton.name == "body25b"
    with pytest.raises(ValueError, match="25 joints, but the layout coco17 has 17"):
        tgait.read(folder, fps=30, layout="coco17")
    with pytest.raises(ValueError, match="fps"):
        tgait.read(folder)


def test_openpose_in_3d_has_a_file_for_each_camera_and_frames_without_depth(walk, film, save):
    pose, flat = walk("body25", 12), film("body25", 12)
    solid = np.concatenate([pose * [1, -1, -1], np.ones((12, 25, 1))], 2)
    for number in range(12):
        frame = openpose_frame(flat[number])
        frame["people"][0]["pose_keypoints_3d"] = [] if number == 4 else solid[number].ravel()
        for camera in ("", "_1", "_2"):
            path = save(f"walk/rig_{number:012}_keypoints{camera}.json", frame)
    pose[4] = np.nan
    assert_allclose(tgait.read(path.parent, fps=30).pose, pose, atol=1e-5)


def test_two_videos_in_one_folder_are_refused(film, save):
    for name in ("a_0", "a_1", "b_0", "b_1"):
        path = save(f"walk/{name}.json", openpose_frame(*film("body25", 1)))
    with pytest.raises(ValueError, match="not the numbered frames of one recording"):
        tgait.read(path.parent, fps=30)


@pytest.mark.parametrize(
    ("skeleton", "extra"), [("coco17", 0), ("coco18", 0), ("halpe26", 0), ("halpe26", 110)]
)
def test_alphapose_frames_are_ordered_and_spaced_by_number(film, save, skeleton, extra):
    points = film(skeleton, 6)
    whole = np.concatenate([points, np.ones((6, extra, 3))], 1)
    records = alphapose_records(whole, range(8, 14))
    del records[3]
    points[3] = np.nan
    check(save("results.json", records[::-1]), points, skeleton)


def test_a_model_trained_on_mpii_is_not_taken_for_egait16(film, save):
    leg, arm = ("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist")
    joints = [f"right_{joint}" for joint in leg[::-1]] + [f"left_{joint}" for joint in leg]
    joints += ["pelvis", "neck", "chin", "crown"]
    joints += [f"right_{joint}" for joint in arm[::-1]] + [f"left_{joint}" for joint in arm]
    points = film(Skeleton(joints), 6)
    walk = check(save("results.json", alphapose_records(points, range(6))), points, "mpii16")
    assert walk.skeleton.joints[:8] + walk.skeleton.joints[10:] == (*joints[:8], *joints[10:])


def test_alphapose_in_the_cmu_form(film, save):
    points = film("coco18", 3)
    content = {
        f"{n}.jpg": {"version": "AlphaPose v0.3", "bodies": [{"joints": person.ravel()}]}
        for n, person in enumerate(points)
    }
    check(save("results.json", content), points, "coco18")


@pytest.mark.parametrize("form", ["demo", "inferencer", "images"])
def test_mmpose_in_2d(film, save, form):
    points = film("coco17", 3)
    people = [[{"keypoints": p[:, :2], "keypoint_scores": p[:, 2]}] for p in points]
    frames = [{"frame_id": n + 1, "instances": found} for n, found in enumerate(people)]
    meta = {"keypoint_id2name": dict(enumerate(SKELETONS["coco17"].joints))}
    if form == "images":
        (path,) = {save(f"walk/{n:04}.json", found).parent for n, found in enumerate(people)}
    else:
        demo = {"meta_info": meta, "instance_info": frames}
        path = save("walk.json", demo if form == "demo" else frames)
    check(path, points, "coco17")


def test_mmpose_in_3d_is_mirrored_back(walk, save):
    pose = walk("h36m17", 3)
    camera = pose * [1, -1, -1]
    z_up = camera[..., [0, 2, 1]] * [-1, 1, -1]
    frames = [{"frame_id": n, "instances": [{"keypoints": p}]} for n, p in enumerate(z_up)]
    found = tgait.read(save("walk.json", frames), fps=30)
    assert found.skeleton.name == "h36m17"
    assert_allclose(found.pose, pose, atol=1e-5)


@pytest.mark.parametrize("channels", [2, 3])
@pytest.mark.parametrize("extra", [(), (0.9,), (3,), (0.9, 3)])
def test_yolo_as_a_file_and_as_a_folder(film, save, channels, extra):
    points = (film("coco17", 12) / [1000, 1000, 1])[..., :channels]
    points[1, 3, :2] = 0
    lines = [yolo_line(person, *extra) for person in points]
    points[1, 3] = np.nan
    walk = check(save("walk.txt", "\n".join(lines)), points, "coco17")
    assert (walk.confidence is not None) == (channels == 3)
    for number in (0, 1, *range(3, 12)):
        folder = save(f"labels/clip_{number + 1}.txt", lines[number]).parent
    points[2] = np.nan
    check(folder, points, "coco17")


def test_yolo_track_ids_part_the_people_in_one_file(film, save):
    walker = film("coco17") / [1000, 1000, 1]
    bystander = film("coco17", left=800, speed=0, swing=0) / [1000, 1000, 1]
    text = "".join(
        f"{yolo_line(b, 1)}\n{yolo_line(w, 2)}\n" for w, b in zip(walker, bystander, strict=True)
    )
    check(save("walk.txt", text), walker, "coco17")
    check(save("walk.txt", text), bystander, "coco17", person=1)


def test_numbered_recordings_are_not_taken_for_frames(film, save):
    points = film("coco17")
    for number in (1, 2):
        save(f"yolo/walk{number}.txt", "\n".join(map(yolo_line, points / [1000, 1000, 1])))
        path = save(f"alphapose/walk{number}.json", alphapose_records(points, range(40)))
    names = [found.name for found in tgait.io.find_recordings(path.parents[1])]
    assert names == ["walk1.json", "walk2.json", "walk1.txt", "walk2.txt"]


def test_ntu_tells_untracked_from_inferred_joints(walk, save):
    pose, states = walk("ntu25", 1)[0], [0, 1] + [2] * 23
    joints = [
        f"{x} {y} {z} {'0 ' * 8}{state}" for (x, y, z), state in zip(pose, states, strict=True)
    ]
    text = "\n".join(["2", "0", "1", "7 0 1 1 1 1 0 0 0 2", "25", *joints])
    found = tgait.read(save("a.skeleton", text), fps=30)
    assert found.pose[0].isnan().all()
    assert found.pose[1, 0].isnan().all()
    assert_allclose(found.pose[1, 1:], pose[1:], atol=1e-5)
    assert found.confidence[1, :3].tolist() == [0, 0.5, 1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", '[{"image_id": "1.jpg", "keypoints": [1, 2', "cut short"),
        ("a.json", [], "nobody is seen"),
        ("a.json", {"people": []}, "give the folder"),
        ("a.json", alphapose_records(np.ones((2, 17, 3)), [0, 10**30]), "frames are more than"),
        (
            "a.json",
            alphapose_records(np.ones((1, 19, 3)), [0]),
            "19 joints: name them with layout=",
        ),
        ("a.json", [{"frame_id": n, "instances": []} for n in (0, 10**9)], "frames are more than"),
        ("a.skeleton", "999999999999\n", "frames are more than"),
        ("a.skeleton", "1\n999999999\n", "people in one frame are more than"),
        ("a.csv", "x," * 20_000, "columns are more than"),
        ("a.csv", "a_x,a_y,b_x,b_y" + "," * 9_999 + "\n" * 20_000, "cells are more than"),
        ("a.skeleton", "3\n0\n", "cut short"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_the_cause(save, name, content, cause):
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        tgait.read(save(name, content), fps=30)
