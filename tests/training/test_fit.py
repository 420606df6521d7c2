import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch.nn.utils import parameters_to_vector

import tgait
from tgait.data import GaitData, Skeleton
from tgait.datasets import SyntheticWalks
from tgait.inference import save
from tgait.models import GaitModel
from tgait.recipes import load_recipe
from tgait.registry import build
from tgait.training import Experiment, fit, score_saved_model
from tgait.training.calibration import fit_temperature
from tgait.training.data_module import _draw
from tgait.training.learners import Classifier


@pytest.fixture
def recipe(styles, tiny):
    return lambda changes=(): load_recipe("emotion", tiny | {"data.root": styles} | dict(changes))


def metrics(run):
    return json.loads((run / "metrics.json").read_text())


def assert_same_weights(first, second):
    ours, theirs = (load_file(run / "model" / "model.safetensors") for run in (first, second))
    torch.testing.assert_close(ours, theirs, atol=0, rtol=0)


def test_a_run_learns_and_keeps_people_apart(emotion_run):
    found = metrics(emotion_run)
    assert (found["scored_on"], found["note"], found["leaks"]) == ("test", "split by subject", [])
    assert {"accuracy", "macro_f1", "val_accuracy", "val_macro_f1"} < set(found["history"][0])
    strangers = SyntheticWalks(people=6, walks_each=4, seed=7)
    guesses = tgait.load(emotion_run).predict(list(strangers)).argmax(1)
    assert (guesses == torch.tensor([walk.y for walk in strangers])).float().mean() > 0.7
    assert not (emotion_run / "unfinished").exists()


def test_the_regression_is_fitted_saved_and_knows_new_people_by_itself(emotion_run):
    recognizer, strangers = tgait.load(emotion_run), SyntheticWalks(people=6, walks_each=4, seed=7)
    for parameter in recognizer.model.head.linear.parameters():
        parameter.detach().zero_()
    guesses = recognizer.predict(list(strangers)).argmax(1)
    assert (guesses == torch.tensor([walk.y for walk in strangers])).float().mean() > 0.7


def test_the_regression_is_left_out_for_identity_and_for_many_joints(
    recipe, tmp_path, write_folder
):
    markers = Skeleton(f"m{number}" for number in range(65))
    walks = [GaitData(torch.randn(9, 65, 3), markers, 12) for _ in range(4)]
    crowded = {"data.root": write_folder(tmp_path, walks, ["a", "b"] * 2)}
    for changes in ({"task": "identify"}, crowded):
        assert Experiment(recipe(changes)).recipe.model["covariance_streams"] == []


def test_a_model_of_clean_walks_knows_noisy_ones(emotion_run):
    strangers = list(SyntheticWalks(people=6, walks_each=4, seed=7))
    noisy = [GaitData(w.pose + 0.02 * torch.randn_like(w.pose), w.skeleton, 30) for w in strangers]
    guesses = tgait.load(emotion_run).predict(noisy).argmax(1)
    assert (guesses == torch.tensor([walk.y for walk in strangers])).float().mean() > 0.7


def test_a_finished_run_is_never_overwritten(emotion_run, recipe):
    with pytest.raises(ValueError, match="finished run"):
        fit(recipe(), emotion_run)


def test_testing_leaves_out_what_was_trained_on(emotion_run):
    split = metrics(emotion_run)["splits"][0]
    assert score_saved_model(emotion_run / "model")["walks"] == len(split["test"])


def test_a_small_set_is_cross_validated_then_trained_on_whole(tmp_path, write_folder, tiny):
    walks = list(SyntheticWalks(people=4, walks_each=4, seconds=2))
    walks[0] = walks[0].take(slice(5))
    labels = ["limps left", "<b>é</b>", "<b>é</b>"] * 5 + ["rare"]
    folder = write_folder(tmp_path / "walks", walks, labels)
    before = sorted(folder.iterdir())
    settings = tiny | {"data.root": folder, "validation.folds": 2}
    recognizer = fit(load_recipe("emotion", settings), tmp_path / "run")

    found = metrics(tmp_path / "run")
    assert found["scored_on"] == "2-fold cross-validation"
    assert "people may be on both sides" in found["note"]
    assert (found["walks"], found["short_walks"]) == (15, 1)
    assert recognizer.classes == sorted(set(labels))
    assert not recognizer.views, "a label says left, so nothing may be mirrored"
    assert sorted(folder.iterdir()) == before
    assert str(tmp_path) not in (tmp_path / "run" / "model" / "config.json").read_text()
    with pytest.raises(ValueError, match="trained on all these walks"):
        score_saved_model(tmp_path / "run")


@pytest.mark.parametrize("stop_at", [0, 1, 2, 4])
def test_a_stopped_run_ends_as_one_that_never_stopped(tmp_path, recipe, monkeypatch, stop_at):
    settings = {"model.dropout": 0.1, "validation.folds": 2, "batches.per_epoch": 4}
    fit(recipe(settings), tmp_path / "straight")
    step, epochs = Classifier.training_step, iter(range(99))

    def failing(self, batch, index):
        if index == 2 and next(epochs) == stop_at:
            raise MemoryError
        return step(self, batch, index)

    monkeypatch.setattr(Classifier, "training_step", failing)
    with pytest.raises(MemoryError):
        fit(recipe(settings), tmp_path / "stopped")
    if stop_at:
        with pytest.raises(ValueError, match="unfinished run with other settings"):
            fit(recipe(settings | {"seed": 1}), tmp_path / "stopped")
    fit(recipe(settings), tmp_path / "stopped")
    assert next(epochs) == 7, "only the epoch that was cut short is done again"
    assert_same_weights(tmp_path / "straight", tmp_path / "stopped")
    assert metrics(tmp_path / "straight") == metrics(tmp_path / "stopped")


def command(styles, tiny, out, *more):
    settings = [f"--{name}={value}" for name, value in tiny.items()]
    return ["fit", "--config", "emotion", f"--data.root={styles}", f"--out={out}", *settings, *more]


def test_a_killed_process_resumes(tmp_path, styles, tiny):
    def start(name):
        arguments = command(styles, tiny, tmp_path / name, "--trainer.max_epochs=6")
        return subprocess.Popen(
            [sys.executable, "-m", "tgait", *arguments], stderr=subprocess.PIPE, text=True
        )

    with start("killed") as process:
        next(line for line in process.stderr if "epoch 2" in line)
        process.kill()
    assert not (tmp_path / "killed" / "model").exists()
    with start("killed") as resumed, start("straight") as straight:
        assert "resuming" in resumed.communicate()[1]
        straight.communicate()
    assert_same_weights(tmp_path / "straight", tmp_path / "killed")


def test_two_processes_train_and_score_as_one_does(tmp_path, styles, tiny):
    more = ["--trainer.devices=2", "--trainer.accelerator=cpu", "--validation.share=0.2"]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    arguments = [sys.executable, *launcher, "-m", "tgait", *command(styles, tiny, tmp_path, *more)]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("accuracy") == 1

    found, recognizer = metrics(tmp_path), tgait.load(tmp_path)
    experiment = Experiment(load_recipe("emotion", tiny | {"data.root": styles}))
    rows = np.flatnonzero(experiment.table["source"].isin(found["splits"][0]["test"]))
    alone = experiment.score(experiment.outputs(recognizer, rows), rows)
    assert (found["walks"], found["confusion"]) == (len(rows), alone["confusion"])
    assert found["calibration_error"] == pytest.approx(alone["calibration_error"], abs=1e-3)

    # One process with a batch twice the size draws the same walks; only the augmentation's draws
    # and the batch norms' statistics differ.
    settings = {"data.root": styles, "validation.share": 0.2, "batches.size": 16}
    single = fit(load_recipe("emotion", tiny | settings), tmp_path / "single")
    assert metrics(tmp_path / "single")["splits"] == found["splits"]
    torch.manual_seed(0)
    start = build(experiment.recipe.model, GaitModel, num_classes=4, skeleton=single.skeleton)
    one, two, initial = (
        parameters_to_vector(model.parameters())
        for model in (single.model, recognizer.model, start)
    )
    assert torch.cosine_similarity(one - initial, two - initial, dim=0) > 0.7


def test_a_loss_that_is_not_finite_stops_the_run(tmp_path, recipe):
    with pytest.raises(ValueError, match=r"diverged: lower --optimizer\.lr"):
        fit(recipe({"optimizer.lr": 1e30, "optimizer.name": "sgd"}), tmp_path)
    assert not (tmp_path / "model").exists()


def test_fine_tuning_starts_from_the_saved_network(tmp_path, emotion_run, write_folder, tiny):
    walks = SyntheticWalks(people=4, walks_each=2, skeleton="kinect20")
    folder = write_folder(tmp_path / "walks", walks, ["a", "b"] * 4)
    settings = {"data.root": folder, "init": emotion_run, "optimizer.lr": 1e-9}
    tuned = fit(load_recipe("emotion", tiny | settings | {"model.backbone": [8]}), tmp_path / "run")
    parent = tgait.load(emotion_run)
    assert (tuned.classes, tuned.skeleton) == (["a", "b"], parent.skeleton)
    torch.testing.assert_close(
        list(tuned.model.backbone.parameters()), list(parent.model.backbone.parameters())
    )


def test_trainer_settings_reach_lightning(recipe):
    clipped = {"trainer.gradient_clip_val": 1, "trainer.precision": "bf16-mixed"}
    experiment = Experiment(recipe({"trainer.max_steps": 13} | clipped))
    _, history = experiment.train(np.arange(8), np.arange(8, 16))
    assert len(history) == 2
    with pytest.raises(ValueError, match=r"trainer\.max_epoch: .* no such setting"):
        Experiment(recipe({"trainer.max_epoch": 1}))
    with pytest.raises(ValueError, match="bf16-true is not supported"):
        Experiment(recipe({"trainer.precision": "bf16-true"}))


IDENTITY = {
    "model.image_widths": [8, 8, 8],
    "model.stream_widths": [8],
    "model.joined_widths": [8],
    "batches.per_epoch": 3,
    "trainer.max_epochs": 1,
}


@pytest.mark.parametrize("kept", ["pose", "flat", "silhouette", "pose silhouette image_pose"])
def test_identity_trains_the_branches_that_the_data_feeds(tmp_path, write_folder, kept):
    people = SyntheticWalks(people=6, walks_each=2, seconds=1.5, label="person", silhouettes=True)
    walks = []
    for walk in people:
        parts = {"pose": walk.image_pose * torch.tensor([1, -1])} if kept == "flat" else {}
        parts = parts or {key: walk[key] for key in kept.split()}
        walks.append(GaitData(**parts, skeleton="egait16" if "pose" in parts else None, fps=30))
    walks[0] = walks[0].take(slice(1))
    folder = write_folder(tmp_path / "walks", walks, people.table["label"])
    fit(load_recipe("identity", IDENTITY | {"data.root": folder}), tmp_path / "run")

    recognizer, found = tgait.load(tmp_path / "run"), metrics(tmp_path / "run")
    assert set(recognizer.model.inputs) == set(walks[1].keys()) & {"pose", "silhouette"}
    assert (len(recognizer.classes), found["scored_on"]) == (4, "validation")
    assert "val_rank1" in found["history"][0]
    embeddings = recognizer.embed(walks)
    assert embeddings.isfinite().all()
    assert recognizer.distance(embeddings, embeddings).argmin(1).tolist() == list(range(12))


def test_collapsed_embeddings_stop_the_run(tmp_path, write_folder):
    frame = SyntheticWalks(people=1, walks_each=1)[0].take(slice(1))
    folder = write_folder(tmp_path / "walks", [frame] * 8, list("aabbccdd"))
    settings = IDENTITY | {"data.root": folder, "augment": []}
    with pytest.raises(ValueError, match="collapsed"):
        fit(load_recipe("identity", settings), tmp_path / "run")


@pytest.mark.parametrize(("balance", "expected"), [(0, [90, 10]), (0.5, [75, 25]), (1, [50, 50])])
def test_balance_evens_out_the_classes(balance, expected):
    labels = np.repeat([0, 1], [9, 1])
    drawn = _draw(labels, 100, balance, np.random.default_rng(0))
    assert np.bincount(labels[drawn]).tolist() == pytest.approx(expected, abs=2)


def test_the_right_class_must_lead_by_the_margin(recipe):
    learner = Classifier(torch.nn.Identity(), 2, recipe({"loss.logit_margin": 3}), None)
    logits, labels = torch.tensor([[4.0, 1.0], [-1.0, 2.0]]), torch.tensor([0, 1])
    assert float(learner.loss(None, logits, labels)) == pytest.approx(np.log(2))


def test_the_temperature_undoes_overconfidence():
    logits = 2 * torch.randn(4000, 4)
    labels = torch.multinomial(logits.softmax(1), 1).flatten()
    assert float(fit_temperature((3 * logits).softmax(1), labels)) == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize("name", ["recipe.yaml", "report.html", "unfinished/thesis.txt"])
def test_a_run_replaces_no_file_of_the_users(tmp_path, recipe, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(ValueError, match=f"{name.split('/')[-1]}: the run would replace it"):
        fit(recipe(), tmp_path)
    with pytest.raises(ValueError, match="is a file"):
        fit(recipe(), tmp_path / name)
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("folds", [0, 3])
def test_fine_tuning_is_not_scored_on_what_the_first_model_knows(
    tmp_path, emotion_run, recipe, folds
):
    settings = {"init": emotion_run, "seed": 1, "validation.folds": folds, "validation.share": 0.4}
    fit(recipe(settings | {"trainer.max_epochs": 1}), tmp_path)
    known, splits = set(metrics(emotion_run)["splits"][0]["train"]), metrics(tmp_path)["splits"]
    held_out = {source for split in splits for source in split["val"] + split["test"]}
    assert held_out
    assert not held_out & known


def test_a_training_walk_is_known_again_among_other_rigs(tmp_path, write_folder, recipe):
    ours = list(SyntheticWalks(people=2, walks_each=2, seconds=2, skeleton="kinect20"))
    others = list(SyntheticWalks(people=2, walks_each=2, seconds=2, seed=1))
    others[0].pose[:, 3] = torch.nan
    mixed = write_folder(tmp_path / "mixed", ours + others, list("ab") * 4)
    fit(recipe({"data.root": mixed, "validation.folds": 2}), tmp_path / "run")
    again = write_folder(tmp_path / "again", ours, list("ab") * 2)
    with pytest.raises(ValueError, match="trained on all these walks"):
        score_saved_model(tmp_path / "run", {"root": again})


def test_identity_trains_on_one_walk_of_each_person(tmp_path, write_folder):
    walks = SyntheticWalks(people=6, walks_each=1, seconds=1.5)
    folder = write_folder(tmp_path / "walks", walks, list("abcdef"))
    recognizer = fit(load_recipe("identity", IDENTITY | {"data.root": folder}), tmp_path / "run")
    assert (recognizer.classes, recognizer.scores["scored_on"]) == (list("abcdef"), None)


def test_the_file_that_lacks_something_is_named(tmp_path, write_folder, recipe):
    walks = list(SyntheticWalks(people=1, walks_each=3, seconds=1, silhouettes=True))
    masks = [GaitData(silhouette=walk.silhouette, fps=30) for walk in walks]
    with pytest.raises(ValueError, match=r"0\.npz: the walk has no pose"):
        Experiment(recipe({"data.root": write_folder(tmp_path / "masks", masks, list("abb"))}))
    walks[2].fps = None
    with pytest.raises(ValueError, match=r"2\.npz: it has no frame rate"):
        Experiment(recipe({"data.root": write_folder(tmp_path / "rates", walks, list("abb"))}))


def test_another_cut_of_a_training_recording_is_not_tested(tmp_path, write_folder, recipe):
    walks = list(SyntheticWalks(people=3, walks_each=4, seconds=4))
    for walk in walks:
        walk.pose[:10] = walks[0].pose[0].clone()  # As a T-pose would, this begins every file.
    trained = write_folder(tmp_path / "trained", walks[:8], list("ab") * 4)
    fit(recipe({"data.root": trained, "validation.folds": 2}), tmp_path / "run")
    cuts = [
        walk.take(slice(None, 90) if n % 2 else slice(30, None)) for n, walk in enumerate(walks)
    ]
    again = write_folder(tmp_path / "again", cuts, list("ab") * 6)
    assert score_saved_model(tmp_path / "run", {"root": again})["walks"] == 4


def test_fine_tuning_holds_out_new_names_or_admits_to_old_ones(tmp_path, write_folder):
    def run(name, people, **settings):
        walks = SyntheticWalks(people=8, walks_each=2, seconds=1.5, seed=len(name))
        folder = write_folder(tmp_path / f"{name}-walks", walks, np.repeat(list(people), 2))
        recipe = load_recipe("identity", IDENTITY | {"data.root": folder} | settings)
        return fit(recipe, tmp_path / name)

    known = "".join(run("first", "abcdefgh").classes)
    mixed = run("second", known + "yz", init=tmp_path / "first")
    assert (mixed.classes, mixed.scores["leaks"]) == (list(known), [])
    assert "may know these people" in mixed.scores["note"]
    (leak,) = run("and-again", known + "az", init=tmp_path / "first").scores["leaks"]
    assert "a name that the first model was trained on" in leak


def test_fine_tuning_refuses_a_misspelt_setting_and_a_swapped_model(
    tmp_path, emotion_run, recipe, monkeypatch
):
    with pytest.raises(ValueError, match="dropuot"):
        Experiment(recipe({"init": emotion_run, "model.dropuot": 0}))

    parent, tuning = tgait.load(emotion_run), recipe({"init": tmp_path / "parent"})
    save(parent, tmp_path / "parent")
    monkeypatch.setattr(Experiment, "_regress", None)
    with pytest.raises(TypeError):
        fit(tuning, tmp_path / "run")
    shutil.rmtree(tmp_path / "parent")
    next(parent.model.parameters()).detach().add_(1)
    save(parent, tmp_path / "parent")
    with pytest.raises(ValueError, match="unfinished run with other settings"):
        fit(tuning, tmp_path / "run")


def test_one_class_alone_is_never_scored(tmp_path, write_folder, recipe):
    walks = SyntheticWalks(people=3, walks_each=2, seconds=2)
    folder = write_folder(tmp_path / "walks", walks, list("aabbbb"), walks.table["subject"])
    recognizer = fit(recipe({"data.root": folder, "validation.folds": 3}), tmp_path / "run")
    assert recognizer.scores["scored_on"] is None
    assert len(metrics(tmp_path / "run")["splits"][0]["train"]) == 6
