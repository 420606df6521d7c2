import json

import pytest

import tgait
from tgait.data import GaitData, Skeleton
from tgait.datasets import SyntheticWalks
from tgait.inference import save
from tgait.plotting import report
from tgait.recipes import load_recipe
from tgait.training import fit


@pytest.fixture
def walks():
    return list(SyntheticWalks(people=1, walks_each=8, seconds=1.5))


@pytest.fixture
def recipe(tmp_path, write_folder, tiny, walks):
    folder = write_folder(tmp_path / "walks", walks, list("ab") * 4, ["Ada Secret"] * 8)
    quick = {"data.root": folder, "trainer.max_epochs": 1, "batches.per_epoch": 1}
    return lambda changes=(): load_recipe("emotion", tiny | quick | dict(changes))


def fit_with_failing_report(recipe, out, error):
    def fail(*_):
        raise error

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report, "write_report", fail)
        with pytest.raises(error):
            fit(recipe, out)


def test_a_run_stopped_before_its_report_is_not_finished(tmp_path, recipe):
    fit_with_failing_report(recipe(), tmp_path / "run", KeyboardInterrupt)
    fit(recipe(), tmp_path / "run")
    names = {path.name for path in (tmp_path / "run").iterdir()}
    assert names == {"model", "metrics.json", "recipe.yaml", "report.html"}


def test_a_fault_in_the_report_does_not_cost_the_model(tmp_path, recipe):
    fit_with_failing_report(recipe(), tmp_path / "run", RuntimeError)
    assert tgait.load(tmp_path / "run").classes == ["a", "b"]


def test_a_run_does_not_resume_once_a_walk_has_changed(tmp_path, recipe, walks):
    fit_with_failing_report(recipe(), tmp_path / "run", KeyboardInterrupt)
    walks[0].pose = walks[0].pose.flip(0)
    tgait.write(walks[0], tmp_path / "walks" / "0.npz")
    with pytest.raises(ValueError, match="other settings, walks"):
        fit(recipe(), tmp_path / "run")


def test_the_saved_model_names_no_subject_and_no_folder(tmp_path, recipe):
    fit(recipe({"trainer.default_root_dir": tmp_path / "Secret"}), tmp_path / "run")
    assert "Ada Secret" in json.loads((tmp_path / "run" / "metrics.json").read_text())["leaks"][0]
    assert tgait.load(tmp_path / "run").scores["leaks"][0].startswith("people in both")
    for path in (tmp_path / "run" / "model").iterdir():
        assert b"Secret" not in path.read_bytes()


def test_fine_tuning_keeps_the_first_models_mapping(
    tmp_path, emotion_run, recipe, walks, write_folder
):
    parent, joints = tgait.load(emotion_run), walks[0].skeleton.joints
    parent.mapping = {joint: f"M{number}" for number, joint in enumerate(joints)}
    save(parent, tmp_path / "parent")
    rig = Skeleton(list(parent.mapping.values()))
    marked = [GaitData(walk.pose, rig, walk.fps) for walk in walks]
    folder = write_folder(tmp_path / "marked", marked, list("ab") * 4)
    tuned = fit(recipe({"data.root": folder, "init": tmp_path / "parent"}), tmp_path / "run")
    assert tuned.predict(marked).equal(tuned.predict(walks))
