import json
import math
import shutil

import pytest
import torch

import tgait
from tgait.data import GaitData, convert
from tgait.datasets import SyntheticWalks
from tgait.inference import describe, save


@pytest.fixture(scope="module")
def recognizer(emotion_run):
    return tgait.load(emotion_run / "model")


@pytest.fixture(scope="module")
def walks():
    return list(SyntheticWalks(people=1, walks_each=4, seconds=6, seed=3))


def test_a_walk_scores_the_same_alone_and_in_any_company(recognizer, walks, caplog):
    mixed = [walks[0], walks[1].take(slice(1)), walks[2].take(slice(20)), walks[3].take(slice(70))]
    mixed[3].confidence = torch.ones(70, 16)
    before = mixed[0].pose.clone()
    with caplog.at_level("INFO"):
        together = recognizer.predict(mixed)
    assert "2 of 4 walks hold less than a stride" in caplog.text
    torch.testing.assert_close(together, torch.cat([recognizer.predict(one) for one in mixed]))
    torch.testing.assert_close(together.sum(1), torch.ones(4))
    assert torch.equal(mixed[0].pose, before)
    assert recognizer.predict([]).shape == (0, 4)
    torch.testing.assert_close(recognizer.predict(mixed * 17), together.repeat(17, 1))


def test_paths_other_skeletons_and_other_places_give_the_same(recognizer, walks, tmp_path):
    walk = walks[0]
    tgait.write(walk, tmp_path / "walk.npz")
    moved = GaitData(walk.pose[..., [2, 1, 0]] * 100 + 7, "egait16", walk.fps)
    answers = recognizer.predict([walk, tmp_path / "walk.npz", convert(walk, "kinect20"), moved])
    torch.testing.assert_close(answers, answers[:1].expand(4, -1), atol=2e-3, rtol=0)


def test_what_the_model_cannot_take_is_refused_by_name(recognizer, walks):
    pose = walks[0].pose.clone()
    with pytest.raises(ValueError, match=r"flat\.npz: the pose is 2D, but the model takes 3D"):
        recognizer.predict([GaitData(pose[..., :2], "egait16", 30, source="flat.npz")])
    pose[:, 6] = math.nan
    with pytest.raises(ValueError, match=r"arm\.npz: .* never seen: left_wrist"):
        recognizer.predict([GaitData(pose, "egait16", 30, source="arm.npz")])


def test_a_long_recording_gets_a_timeline(recognizer):
    angry, _, _, sad = SyntheticWalks(people=1, walks_each=4, seconds=20, seed=3)
    pose = torch.cat([angry.pose, angry.pose[-1:].expand(300, -1, -1), sad.pose])
    timeline = describe(recognizer, GaitData(pose, "egait16", 30))["timeline"]
    assert [part["start"] for part in timeline] == [0, 10, 20, 30, 40]
    first, last = (recognizer.classes[n] for n in recognizer.predict([angry, sad]).argmax(1))
    assert first != last
    assert [part["label"] for part in timeline] == [first, first, None, last, last]


def test_a_saved_model_opens_from_its_folder_alone(recognizer, walks, tmp_path):
    save(recognizer, tmp_path / "copy")
    assert torch.equal(tgait.load(tmp_path / "copy").predict(walks), recognizer.predict(walks))
    with pytest.raises(ValueError, match="never overwritten"):
        save(recognizer, tmp_path / "copy")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 99}, "upgrade tgait"),
        ({"model": {"name": "os.system"}}, "no GaitModel is named 'os.system'"),
        ({"transforms": [{"name": "WalkFolder"}]}, "no BaseTransform is named"),
        ({"model": {"name": "STGCN", "num_classes": 4, "skeleton": "egait16"}}, "do not fit"),
    ],
)
def test_a_strange_config_is_refused(emotion_run, tmp_path, changes, cause):
    folder = shutil.copytree(emotion_run / "model", tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))
    with pytest.raises(ValueError, match=cause):
        tgait.load(folder)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_a_cut_file_is_named(emotion_run, tmp_path, name):
    folder = shutil.copytree(emotion_run / "model", tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:-99])
    with pytest.raises(ValueError, match=name):
        tgait.load(folder)


def test_the_weights_are_an_ordinary_file(recognizer, walks, tmp_path):
    save(recognizer, tmp_path / "copy")
    weights, config = (tmp_path / "copy" / name for name in ("model.safetensors", "config.json"))
    assert weights.stat().st_mode == config.stat().st_mode
    loaded = tgait.load(tmp_path / "copy")
    with weights.open("r+b") as file:
        file.write(bytes(weights.stat().st_size))
    assert torch.equal(loaded.predict(walks), recognizer.predict(walks))


def test_a_long_recording_is_transformed_once_and_by_stretches(recognizer, monkeypatch):
    walk = SyntheticWalks(people=1, walks_each=1, seconds=40, seed=3)[0]
    whole, lengths, transform = recognizer.predict(walk)[0], [], recognizer.transform
    monkeypatch.setattr(
        recognizer, "transform", lambda walk: lengths.append(walk.num_frames) or transform(walk)
    )
    answer = describe(recognizer, walk)
    assert lengths == [300] * 4
    assert list(answer["probabilities"].values()) == pytest.approx(whole.tolist(), abs=0.02)
    assert answer["strides"] == sum(part["strides"] for part in answer["timeline"])

    standing = describe(recognizer, walk.take(torch.zeros(1200, dtype=torch.long)))
    assert (standing["strides"], standing["timeline"][0]["label"]) == (0, None)
    assert sum(standing["probabilities"].values()) == pytest.approx(1)
