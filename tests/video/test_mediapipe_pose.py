import numpy as np
import pytest

from tgait.cycles import detect_cycles
from tgait.video import MediaPipePose, extract

pytest.importorskip("mediapipe", reason='needs MediaPipe: pip install ".[video]"')


def test_the_walker_is_found_beside_someone_who_was_there_first(shared):
    (walk,) = extract(shared / "video" / "demo.mp4")
    cycles = detect_cycles(walk)
    assert cycles.strides >= 3
    assert cycles.stride_time == pytest.approx(1.2, abs=0.1)
    height = walk.pose[:, walk.skeleton.index("nose"), 1] - walk.pose[..., 1].nan_to_num().amin(1)
    assert 1.2 < height.nanmedian() < 1.9
    frame, joint = walk.image_pose.isfinite().all(-1).nonzero().T
    x, y = walk.image_pose[frame, joint].long().T
    assert (walk.silhouette[frame, y, x] > 127).float().mean() > 0.8


def test_people_who_stand_give_no_walk(shared):
    with pytest.raises(ValueError, match="nobody walking"):
        list(extract(shared / "video" / "one-by-one-person-detection.mp4"))


def test_each_pass_of_a_small_walker_is_a_walk(shared):
    path = shared / "identity" / "kth_paired" / "raw_sample" / "person01_walking_d1_uncomp.avi"
    strides = [detect_cycles(walk).stride_time for walk in extract(path)]
    np.testing.assert_allclose(strides, [1.1] * 4, atol=0.15)


def test_an_estimator_that_is_dropped_frees_its_graphs():
    process, threads = pytest.importorskip("psutil").Process(), []
    for _ in range(3):
        MediaPipePose()(np.zeros((96, 96, 3), np.uint8))
        threads.append(process.num_threads())
    assert threads[2] <= threads[0]
