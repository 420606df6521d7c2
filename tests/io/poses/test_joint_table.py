import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tgait
from tgait.data import SKELETONS
from tgait.io.timing import clock_of

JOINTS = SKELETONS["egait16"].joints
LIMBS = (["Shoulder", "Elbow", "Wrist", "Hand"], ["Hip", "Knee", "Ankle", "Foot"])
KINECT_V1 = ["HipCenter", "Spine", "ShoulderCenter", "Head"]
KINECT_V1 += [part + side for limb in LIMBS for side in ("Left", "Right") for part in limb]
SDK_ORDER = [11, 10, 1, 0, 3, 5, 7, 9, 2, 4, 6, 8, 13, 15, 17, 19, 12, 14, 16, 18]


def text_of(*rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def flat(pose, *leading):
    """Give a row a frame: the leading columns, then the coordinates."""
    return [[*(column[n] for column in leading), *p.ravel()] for n, p in enumerate(pose)]


def headings(spelling="{}_{}", joints=JOINTS, axes="xyz"):
    return [spelling.format(joint, axis) for joint in joints for axis in axes]


@pytest.mark.parametrize(
    ("spelling", "axes", "scale"),
    [
        ("{}_{}", "xyz", 1),
        ("{}.{}", "XYZ", 100),
        ("{}{}", "XYZ", 1),
        ("{} {} (mm)", "XYZ", 1000),
        ("{}_pos_{}_cm", "xyz", 100),
        ("{1}_{0}", "xyz", 1),
    ],
)
def test_columns_are_found_however_they_are_spelt(walk, save, spelling, axes, scale):
    pose = walk("egait16")
    header = ["Time (s)", "trial", "head_rot_x", "head_rot_y", *headings(spelling, axes=axes)]
    rows = flat(pose * scale, np.arange(40).round(3) / 60, ["a"] * 40, range(40), range(40))
    found = tgait.read(save("walk.csv", text_of(header, *rows)))
    assert (found.fps, found.skeleton.name) == (60, "egait16")
    assert_allclose(found.pose, pose, atol=1e-5)


def test_a_spreadsheets_table_reads_like_a_clean_one(walk, save, tmp_path):
    pose = walk("egait16")
    rows = [["Trial 4"], [], ["TIME", *headings()], *flat(pose, np.arange(40) / 25)]
    rows.insert(9, [""] * 49)
    text = "\ufeff" + text_of(*rows, separator=";").replace(".", ",")
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "walk.xlsx")
    for path in (save("walk.CSV", text), tmp_path / "walk.xlsx"):
        found = tgait.read(path)
        assert found.fps == 25
        assert_allclose(found.pose, pose, atol=1e-5)
    save("labels.csv", "file,label\nwalk.CSV,x\n")
    assert [path.name for path in tgait.io.find_recordings(tmp_path)] == ["walk.CSV", "walk.xlsx"]


def test_vicons_heading_gives_names_units_and_rate(walk, save):
    pose = walk("egait16")
    names = [cell for joint in JOINTS for cell in (f"Ada:{joint}", "", "")]
    head = [["Trajectories"], [100], ["", "", *names], ["Frame", "Sub Frame", *"XYZ" * 16]]
    rows = flat(pose * 1000, range(7, 47), [0] * 40)
    del rows[5]
    found = tgait.read(save("walk.csv", text_of(*head, ["", "", *["mm"] * 48], *rows)))
    pose[5] = np.nan
    assert (found.fps, found.skeleton.joints[0]) == (100, "Ada:pelvis")
    assert_allclose(found.pose, pose, atol=1e-5)


def test_deeplabcuts_heading_gives_an_image_pose(film, save):
    points = film("egait16")
    head = [
        ["scorer", *["DLC_resnet50"] * 48],
        ["bodyparts", *np.repeat(JOINTS, 3)],
        ["coords", *["x", "y", "likelihood"] * 16],
    ]
    found = tgait.read(save("walk.csv", text_of(*head, *flat(points, range(40)))), fps=30)
    assert_allclose(found.pose, points[..., :2] * [1, -1], rtol=1e-5)
    assert_allclose(found.confidence, 0.75)


@pytest.mark.parametrize("form", ["named", "bare", "dated", "long"])
def test_kinect_v1_in_the_sdks_order(walk, save, form):
    pose = walk("kinect20")
    written, ticks = pose[:, SDK_ORDER], 10**12 + np.arange(40) * 333_333
    dates = [f"01/02/2024 10:59:{ticks[n] % 10**12 / 1e7:06.3f}" for n in range(40)]
    rows = {
        "named": [["timestamp", *headings(joints=KINECT_V1)], *flat(written, ticks)],
        "bare": flat(np.concatenate([written, np.full((40, 20, 1), 2)], 2), ticks),
        "dated": flat(written, dates),
        "long": [["time", "joint", *"xyz"]]
        + [
            [t, j, *p]
            for t, ps in zip(ticks, written, strict=True)
            for j, p in zip(KINECT_V1, ps, strict=True)
        ],
    }[form]
    found = tgait.read(save("walk.txt", text_of(*rows, separator="\t")))
    assert (found.fps, found.skeleton.name) == (pytest.approx(30), "kinect20")
    assert_allclose(found.pose, pose, atol=1e-5)


def test_mediapipes_world_landmarks_are_turned_upright(walk, save):
    pose = walk("mediapipe33")
    pose -= pose[:, 23:25].mean(1, keepdims=True)
    points = np.concatenate([pose * [1, -1, -1], np.full((40, 33, 1), 0.5)], 2)
    header = headings("{1}{0}", range(1, 34), "xyzv")
    found = tgait.read(save("walk.csv", text_of(header, *flat(points))), fps=30)
    assert found.skeleton.name == "mediapipe33"
    assert_allclose(found.pose, pose, atol=1e-5)
    assert_allclose(found.confidence, 0.5)


def test_some_of_mediapipes_image_landmarks_keep_their_scale(walk, save):
    pose = walk("coco17")
    points = (pose - [0, 2, 3]) * [0.3, -0.3, -0.3]
    header = headings(joints=SKELETONS["coco17"].joints)[15:]
    found = tgait.read(save("walk.csv", text_of(header, *flat(points[:, 5:]))), fps=30)
    assert_allclose(found.pose, points[:, 5:] * [1, -1, -1], atol=1e-5)


def test_a_lost_line_among_kgbds_is_refused(walk, save):
    rows = [
        [KINECT_V1[n], *p] for pose in walk("kinect20", 3) for n, p in enumerate(pose[SDK_ORDER])
    ]
    del rows[23]
    with pytest.raises(ValueError, match="row 24: 'ShoulderLeft' stands where 'Head' is due"):
        tgait.read(save("1.txt", text_of(*rows, separator=";")), fps=30)


def test_a_column_of_people_parts_them(walk, save):
    walker, bystander = walk("egait16"), walk("egait16", speed=0, swing=0) + 1
    times = np.arange(40) / 30
    rows = flat(bystander, times, [1] * 40) + flat(walker, times, [2] * 40)
    path = save("walk.csv", text_of(["time", "body id", *headings()], *rows))
    assert_allclose(tgait.read(path).pose, walker, atol=1e-5)
    assert_allclose(tgait.read(path, person=1).pose, bystander, atol=1e-5)


def test_without_a_clock_the_motion_tells_lost_frames_from_spacing(walk, save):
    pose = walk("egait16")
    pose[0] = np.nan
    rows = flat(pose)
    rows[20] = [""] * 48
    rows.insert(10, [""] * 48)
    pose[20] = np.nan
    found = tgait.read(save("walk.csv", text_of(headings(), *rows)), fps=30)
    assert_allclose(found.pose, pose, atol=1e-5)


def test_uneven_times_are_resampled_and_a_long_gap_stays_unseen(walk, save):
    steps = np.random.default_rng(0).uniform(0.015, 0.05, 90)
    steps[60] = 0.5
    times = np.cumsum(steps) - steps[0]
    rows = flat(walk("egait16", times=times), times * 1000)
    found = tgait.read(save("walk.csv", text_of(["time_ms", *headings()], *rows)))
    even = np.arange(found.num_frames) / found.fps
    expected = walk("egait16", times=even)
    expected[(even > times[59]) & (even < times[60])] = np.nan
    assert even[-1] == pytest.approx(times[-1])
    assert_allclose(found.pose, expected, atol=0.005)


@given(
    fps=st.sampled_from([10, 24, 25, 29.97, 30, 50, 60, 100, 120, 240]),
    lost=st.sets(st.integers(1, 198), max_size=20),
    decimals=st.integers(3, 6),
)
def test_rounded_times_give_the_rate_and_the_lost_frames(fps, lost, decimals):
    frames = np.array(sorted(set(range(200)) - lost))
    clock = clock_of((frames / fps).round(decimals), None)
    assert clock.fps == pytest.approx(fps, rel=1e-3)
    assert clock.frame.tolist() == frames.tolist()


@pytest.mark.parametrize("fps", [30, 60, 80, 120, 240])
def test_times_in_hundredths_keep_every_row(fps):
    clock = clock_of((np.arange(300) / fps).round(2), None)
    assert (clock.fps, clock.frame.tolist(), clock.times) == (fps, list(range(300)), None)


@pytest.mark.parametrize(
    ("clock", "values", "cause"),
    [
        ("frame", [0, 1, 10**15], "frames are more than"),
        ("time", [0, 0.1, 0.2, 0.3, 1e12], "frames are more than"),
        ("frame", [0, 1, 0], "row 4: the time or frame goes back"),
        ("time", ["9:00:01"] * 3 + ["9:00:02"] * 3, "many rows share a time"),
        ("time", [0, "", 0.2], "row 3, column 'time' has no valid value"),
        ("time", [0, "soon", 0.2], "row 3, column 'time': 'soon' is not a plain number"),
    ],
)
def test_a_bad_clock_is_refused(walk, save, clock, values, cause):
    rows = flat(walk("egait16", len(values)), values)
    with pytest.raises(ValueError, match=cause):
        tgait.read(save("walk.csv", text_of([clock, *headings()], *rows)), fps=30)


def test_other_columns_settle_that_a_times_comma_is_decimal(walk, save):
    rows = np.c_[13.671 + np.arange(20) / 25, walk("ntu25", 20).reshape(20, -1)]
    lines = ("\t".join([f"{time:.3f}", *(f"{n:.5f}" for n in rest)]) for time, *rest in rows)
    assert tgait.read(save("walk.txt", "\n".join(lines).replace(".", ","))).fps == 25
