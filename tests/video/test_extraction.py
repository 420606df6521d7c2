import json
import sys
from fractions import Fraction

import numpy as np
import pytest
import torch

import tgait
from tgait.cli import main
from tgait.cycles import detect_cycles
from tgait.data import GaitData, Skeleton
from tgait.datasets import SyntheticWalks
from tgait.transforms import CanonicalPose
from tgait.video import Detection, Video, extract, extraction, main_walk, people, walking_bouts

av = pytest.importorskip("av")

FPS, WIDTH, HEIGHT = 25, 320, 96
SKELETON = Skeleton.of("egait16")


def write_video(path, frames, ticks=None, rotation=0, codec="mpeg4", rate=FPS, stretch=1):
    """Film a dark picture whose top left corner is white."""
    image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    image[:16, :16] = 255
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, rate=rate, width=WIDTH, height=HEIGHT)
        stream.codec_context.sample_aspect_ratio = Fraction(stretch)
        if rotation:
            stream.set_display_rotation(rotation)
        for tick in range(frames) if ticks is None else ticks:
            frame = av.VideoFrame.from_ndarray(image)
            frame.pts, frame.time_base = tick, Fraction(1, FPS)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


class Scripted:
    """An estimator that sees actors: a first frame, a pose and a place in the picture each."""

    skeleton = SKELETON

    def __init__(self, *actors, depth=True):
        self.actors, self.depth, self.frame = actors, depth, -1

    def __call__(self, image):
        self.frame += 1
        seen = [
            self.detection(pose[self.frame - first], x)
            for first, pose, x in self.actors
            if 0 <= self.frame - first < len(pose)
        ]
        return seen[:: -1 if self.frame % 2 else 1]

    def detection(self, pose, x):
        pixels = (pose - pose[0])[:, [2, 1]] * [40, -40] + [x, HEIGHT / 2]
        if not self.depth:
            return Detection(pixels, np.ones(16))
        # Half the picture's resolution, with a square around each joint.
        mask = np.zeros((HEIGHT // 2, WIDTH // 2), bool)
        for column, row in (pixels / 2).astype(int):
            mask[row - 1 : row + 2, column - 1 : column + 2] = True
        return Detection(pixels, np.ones(16), pose, mask)


@pytest.fixture(scope="module")
def walks():
    return SyntheticWalks(people=2, walks_each=1, seconds=5, fps=FPS, label="person")


@pytest.fixture(scope="module")
def poses(walks):
    return [CanonicalPose(keep_size=True)(walk).pose.numpy() for walk in walks]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "clip.mp4", 330)


def standing(pose, frames):
    return pose + np.random.default_rng(0).normal(0, 0.003, (frames, 16, 3))


def test_each_walker_gets_a_walk_in_step_and_a_bystander_none(clip, walks, poses):
    actors = [(0, standing(poses[0][0], 330), 160), (10, poses[0], 50), (60, poses[1], 270)]
    found = list(extract(clip, Scripted(*actors)))
    assert [walk.person for walk in found] == [0, 1]
    for walk, (first, pose, _) in zip(found, actors[1:], strict=True):
        skipped = round(walk.start * FPS) - first
        assert walk.num_frames > 0.9 * len(pose)
        np.testing.assert_allclose(walk.pose, pose[skipped : skipped + walk.num_frames])
        x, y = walk.image_pose.long().unbind(-1)
        assert (walk.silhouette[torch.arange(walk.num_frames)[:, None], y, x] == 255).all()
        assert walk.silhouette.float().mean() < 64
        stride = np.diff(walks.strikes(walk.person)[0]).mean()
        assert detect_cycles(walk).stride_time == pytest.approx(stride, abs=0.05)


def test_a_pause_parts_two_bouts_of_one_person(clip, poses):
    pose = np.concatenate([poses[0], standing(poses[0][-1], 80), poses[0][::-1]])
    first, second = extract(clip, Scripted((0, pose, 160)))
    assert first.person == second.person == 0
    assert second.start - first.start - first.num_frames / FPS > 1.5


@pytest.mark.parametrize(("first", "x"), [(125, 270), (190, 50)])
def test_people_who_come_one_after_the_other_are_not_joined(clip, poses, first, x):
    found = extract(clip, Scripted((0, poses[0], 50), (first, poses[1], x)))
    assert [walk.person for walk in found] == [0, 1]


def test_a_long_scene_is_given_out_before_the_video_ends(clip, poses, monkeypatch):
    monkeypatch.setattr(people, "_MOST_SIGHTINGS", 100)
    estimator = Scripted((0, np.concatenate(poses), 160))
    assert next(extract(clip, estimator)).num_frames <= 100
    assert estimator.frame == 99


def test_an_estimator_without_depth_or_masks_gives_2d_walks(clip, poses):
    (walk,) = extract(clip, Scripted((0, poses[0], 160), depth=False))
    assert walk.silhouette is None
    assert torch.equal(walk.pose, walk.image_pose * torch.tensor([1, -1]))


def test_the_stage_that_found_nothing_is_named(clip, poses):
    with pytest.raises(ValueError, match=r"clip\.mp4: pose estimation found nobody"):
        list(extract(clip, Scripted()))
    with pytest.raises(ValueError, match=r"clip\.mp4: .*cycle detection found nobody walking"):
        list(extract(clip, Scripted((0, standing(poses[0][0], 100), 160))))


def test_legs_under_a_trunk_that_wobbles_are_no_walker(poses):
    walk = GaitData(poses[0], SKELETON, FPS, image_pose=poses[0][..., 1:])
    assert walking_bouts(walk)
    walk.image_pose = walk.image_pose * (0.3 + torch.rand(walk.num_frames, 1, 1))
    assert not walking_bouts(walk)


def test_the_main_walker_is_the_default_and_another_can_be_chosen(clip, poses):
    actors = (0, poses[0][:80], 50), (60, poses[1], 270)
    assert main_walk(clip, None, Scripted(*actors)).person == 1
    assert main_walk(clip, 0, Scripted(*actors)).person == 0
    with pytest.raises(ValueError, match="no person 2 walks; there is person 0"):
        main_walk(clip, 2, Scripted(*actors))


def test_commands_take_videos(clip, poses, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(extraction, "MediaPipePose", lambda: Scripted((25, poses[0], 160)))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.mp4").write_text("no video")
    assert main(["extract", "bad.mp4", str(clip), "--json"]) == 1
    out, err = capsys.readouterr()
    (row,) = json.loads(out)
    assert "bad.mp4: it cannot be opened" in err
    assert row["start"] == pytest.approx(1, abs=0.3)
    assert torch.equal(tgait.read(row["file"]).silhouette, tgait.read(clip).silhouette)

    assert main(["extract", str(clip.parent)]) == 0
    names = sorted(path.name for path in (tmp_path / "walks").iterdir())
    assert names == ["clip-2_person0_bout0.npz", "clip_person0_bout0.npz"]
    capsys.readouterr()
    assert main(["cycles", str(clip), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["strides"] >= 3


def test_frames_keep_their_times_when_the_rate_varies(tmp_path):
    ticks = [0, 1, 2, 5, 6, 9]
    with Video(write_video(tmp_path / "uneven.mkv", 0, ticks)) as video:
        assert [time for time, _ in video] == pytest.approx(np.divide(ticks, FPS))


@pytest.mark.parametrize("name", ["browser.mkv", "converted.avi"])
def test_the_rate_of_a_containers_clock_is_not_taken_for_the_frames(tmp_path, name):
    with Video(write_video(tmp_path / name, 30, rate=1000)) as video:
        assert video.fps == pytest.approx(FPS)
        assert [time for time, _ in video] == pytest.approx(np.arange(30) / FPS)


def test_a_camcorders_wide_pixels_are_made_square(tmp_path):
    with Video(write_video(tmp_path / "wide.mp4", 2, stretch="3/2")) as video:
        _, image = next(iter(video))
    assert image.shape == (HEIGHT, WIDTH * 3 // 2, 3)
    assert image[:12, :22].min() > 200


def test_frames_after_a_damaged_one_are_read_and_keep_their_times(tmp_path, caplog):
    path = write_video(tmp_path / "damaged.mp4", 30)
    with av.open(path) as file:
        packet = list(file.demux(video=0))[10]
    content = bytearray(path.read_bytes())
    content[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    path.write_bytes(content)
    with Video(path) as video:
        assert [round(time * FPS) for time, _ in video] == [*range(10), *range(11, 30)]
    assert "damaged.mp4: passed over damaged frames" in caplog.text


def test_a_phone_held_upright_gives_upright_frames(tmp_path):
    # A quarter turn clockwise takes the top left corner to the top right.
    with Video(write_video(tmp_path / "phone.mp4", 2, rotation=-90)) as video:
        _, image = next(iter(video))
    assert image.shape == (WIDTH, HEIGHT, 3)
    assert image[:8, -8:].min() > 200


def test_a_playlist_named_as_a_video_is_not_followed(clip):
    playlist = clip.with_name("list.txt")
    playlist.write_text("ffconcat version 1.0\nfile clip.mp4\n")
    with av.open(playlist) as followed:
        assert followed.streams.video
    with pytest.raises(ValueError, match="cannot be opened as a video"):
        Video(playlist)


def test_without_the_extra_the_error_says_what_to_install(clip, monkeypatch):
    monkeypatch.setitem(sys.modules, "mediapipe.python.solutions.pose", None)
    with pytest.raises(ValueError, match=r"clip\.mp4: .*install .\.\[video\]"):
        tgait.read(clip)
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(ValueError, match=r"clip\.mp4: .*install .\.\[video\]"):
        tgait.read(clip)
