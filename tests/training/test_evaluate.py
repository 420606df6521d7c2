import json
import shutil

import numpy as np
import pandas as pd
import pytest

import tgait
from tgait.cli import main
from tgait.datasets import SyntheticWalks, WalkFolder
from tgait.evaluation import Split, baselines
from tgait.inference import save
from tgait.recipes import load_recipe
from tgait.registry import register
from tgait.training import Experiment, evaluate, fit, score_saved_model
from tgait.training.evaluate_folder import EvaluationFolder

TINY = {"trainer.max_epochs": 1, "batches.per_epoch": 1}
SMALL = {"data.name": "SyntheticWalks", "data.people": 4, "data.walks_each": 4, "data.seconds": 2}


@register
class WithSplit(SyntheticWalks):
    def split(self, seed=0):
        take = self.table["take"]
        return Split.of(take == 0, take > 5, "the makers' own split")


def tiny(**changes):
    return load_recipe("emotion", TINY | SMALL | {"model.blocks": []} | changes)


@pytest.fixture(autouse=True)
def small_forest(monkeypatch):
    monkeypatch.setattr(baselines, "_TREES", 20)


@pytest.fixture
def trained(monkeypatch):
    """The sources that each fit was trained on."""
    fits, train = [], Experiment.train

    def noting(self, rows, *args, **kwargs):
        fits.append(set(self.table["source"][rows]))
        return train(self, rows, *args, **kwargs)

    monkeypatch.setattr(Experiment, "train", noting)
    return fits


def test_recipes_meet_on_the_same_folds_of_people(tmp_path, trained):
    odd = "=1 & 50%_[a]"
    recipes = {odd: tiny(), "twin": tiny(), "other": tiny(**{"optimizer.lr": 0.1})}
    results = evaluate(recipes, tmp_path, seeds=2, folds=2)
    first, twin, _, forest, majority = results["rows"]
    assert [row["ours"] for row in results["rows"]] == [True] * 3 + [False] * 2
    assert (results["leaks"], results["groups"]) == ([], 4)
    assert twin["difference"]["accuracy"] == {"value": 0, "interval": [0, 0], "p": 1}
    assert np.sum(first["confusion"]) == 2 * 16
    assert first["accuracy"] == pytest.approx(100 * np.trace(first["confusion"]) / 32)
    assert forest["accuracy"] > 60
    assert majority["accuracy"] == 25

    splits = pd.read_csv(tmp_path / "splits.csv", index_col="source").filter(like="seed")
    assert trained == 2 * [set(splits.index[sides == "train"]) for _, sides in splits.items()]
    assert (splits.groupby(lambda source: source.split("/")[1]).nunique() == 1).all(axis=None)
    assert ((splits == "test").sum(axis=1) == 2).all()

    table = pd.read_csv(tmp_path / "results.csv")
    assert table["model"][0] == "'" + odd
    assert table["accuracy"].tolist() == [row["accuracy"] for row in results["rows"]]
    assert r"=1 \& 50\%\_{[}a{]} & " in (tmp_path / "results.tex").read_text()
    with pytest.raises(ValueError, match="never overwritten"):
        evaluate(recipes, tmp_path)


def test_a_stopped_evaluation_goes_on_to_the_same_result(tmp_path, trained, monkeypatch):
    whole = evaluate({"a": tiny()}, tmp_path / "whole", seeds=1, folds=2)
    train = Experiment.train

    def stopping(*args, **kwargs):
        if len(trained) == 3:
            raise KeyboardInterrupt
        return train(*args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(Experiment, "train", stopping)
        with pytest.raises(KeyboardInterrupt):
            evaluate({"a": tiny()}, tmp_path / "stopped", seeds=1, folds=2)
    assert evaluate({"a": tiny()}, tmp_path / "stopped", seeds=1, folds=2) == whole
    assert len(trained) == 4
    assert len(list((tmp_path / "stopped").iterdir())) == 4


def test_random_folds_are_labelled_as_leaking(tmp_path):
    results = evaluate({"a": tiny()}, tmp_path, seeds=1, folds=2, split="random")
    assert "leak" in results["note"]
    assert results["leaks"][0].startswith("people in both training and test")
    assert "Leak: people" in (tmp_path / "results.tex").read_text()


def test_a_published_split_is_used_as_it_is(tmp_path, trained):
    walks = WithSplit(people=3, seconds=2)
    recipes = {"a": tiny(**{"validation.keep": "best"})}
    results = evaluate(recipes, tmp_path, seeds=1, split="published", dataset=walks)
    assert (results["note"], results["rows"][0]["walks"]) == ("the makers' own split", 6)
    assert trained == [set(walks.table.query("0 < take <= 5")["source"])]
    assert results["leaks"]


def test_identity_is_scored_on_folds_of_unseen_people(tmp_path, trained):
    walks = SyntheticWalks(people=6, walks_each=3, seconds=2, label="person")
    results = evaluate({"a": load_recipe("identity", TINY)}, tmp_path, 1, 5, dataset=walks)
    ours, lda = results["rows"]
    assert results["scored_on"] == "3-fold cross-validation"
    assert [len({source.split("/")[1] for source in fit}) for fit in trained] == [4] * 3
    assert (ours["probes"]["all"]["walks"], ours["cmc"][0]) == (18, pytest.approx(ours["rank1"]))
    assert ours["intervals"]["map"][0] <= ours["map"] <= ours["intervals"]["map"][1]
    assert (lda["name"], lda["ours"], lda["eer"] < 25) == ("LDA", False, True)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"data.people": 5}, {}, "differ in their task or their walks"),
        ({}, {"split": "published"}, "no published split"),
        ({}, {"folds": 1}, "at least 2 folds"),
        ({}, {"seeds": 0}, "one seed"),
        ({"model.typo": 1}, {}, "typo"),
    ],
)
def test_faults_show_before_any_training(tmp_path, trained, changes, options, message):
    with pytest.raises(ValueError, match=message):
        evaluate({"a": tiny(), "b": tiny(**changes)}, tmp_path, **options)
    assert not trained


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_the_command_sets_an_ablation_beside_its_published_figures(tmp_path, capsys, form):
    settings = [f"--{name}={value}" for name, value in (TINY | SMALL).items()]
    options = ["--seeds", "1", "--folds", "2", "--out", str(tmp_path), *form]
    command = ["evaluate", "--config", "emotion", "--ablation", "gaitcycformer-table2"]
    assert main([*command, *settings, *options]) == 0
    printed = capsys.readouterr().out
    saved = json.loads((tmp_path / "results.json").read_text())["rows"]
    if form:
        assert json.loads(printed)["rows"] == saved
    else:
        words = printed.splitlines()[4].split()
        assert words[:4] == ["no", "GTT", "blocks", f"{saved[3]['accuracy']:.1f}"]
        assert words[-1] == "79.8"


def test_fine_tuning_is_not_scored_on_what_the_first_model_knows(tmp_path, emotion_run, styles):
    plain = TINY | {"data.root": styles, "model.blocks": []}
    recipes = {
        "new": load_recipe("emotion", plain),
        "tuned": load_recipe("emotion", plain | {"init": emotion_run}),
    }
    results = evaluate(recipes, tmp_path / "some", seeds=1, folds=2)
    unseen = json.loads((emotion_run / "metrics.json").read_text())["splits"][0]["test"]
    sides = pd.read_csv(tmp_path / "some" / "splits.csv", index_col="source").filter(like="seed")
    assert set(sides.index[(sides == "test").any(axis=1)]) == set(unseen)
    assert {row["walks"] for row in results["rows"]} == {len(unseen)}
    assert "never held out" in results["note"]
    assert "cross-validation" in results["scored_on"]

    walks = WalkFolder(styles)
    known = walks[np.flatnonzero(~walks.table["source"].isin(unseen))]
    with pytest.raises(ValueError, match="too few to score on"):
        evaluate(recipes, tmp_path / "none", seeds=1, folds=2, dataset=known)


def test_a_walk_is_never_recognised_by_its_own_frames(tmp_path, write_folder):
    # Each "person" is two strangers, who are only alike to their own overlapping cuts.
    strangers = SyntheticWalks(people=16, walks_each=1, seconds=2)
    cuts = [walk.take(frames) for walk in strangers for frames in (slice(-1), slice(1, None))]
    folder = write_folder(tmp_path / "walks", cuts, np.repeat(list("abcdefgh"), 4))
    recipe = load_recipe("identity", TINY | {"data.root": folder, "validation.share": 0.4})
    rows = evaluate({"a": recipe}, tmp_path / "compared", seeds=1, folds=2)["rows"]
    fitted = fit(recipe, tmp_path / "run").scores
    assert max(scores["rank1"] for scores in (*rows, fitted)) < 70
    assert score_saved_model(tmp_path / "run")["rank1"] == fitted["rank1"]


def test_testing_leaves_out_trained_walks_of_a_published_split_too(tmp_path):
    walks = WithSplit(people=3, seconds=2)
    seen = SyntheticWalks(people=3, seconds=2)[np.flatnonzero(walks.table["take"] < 7)]
    fit(tiny(**{"validation.folds": 2}), tmp_path, seen)
    assert (
        score_saved_model(tmp_path, {"name": "WithSplit", "people": 3, "seconds": 2})["walks"] == 3
    )


def test_one_fine_tuned_network_is_not_listed_as_two(tmp_path, emotion_run):
    settings = TINY | SMALL | {"init": emotion_run}
    recipes = {name: load_recipe(name, settings) for name in ("emotion", "stgcn")}
    with pytest.raises(ValueError, match="emotion and stgcn differ in their model"):
        evaluate(recipes, tmp_path, seeds=1, folds=2)


def test_fits_of_a_replaced_first_model_are_not_kept(tmp_path, emotion_run, trained, monkeypatch):
    parent = tgait.load(emotion_run)
    recipes = {"tuned": tiny(init=tmp_path / "parent", **{"data.seed": 5})}
    monkeypatch.setattr(EvaluationFolder, "finish", lambda *_: None)  # As if stopped at the end.
    for change, fits in ((0, 2), (0, 2), (1, 4)):
        shutil.rmtree(tmp_path / "parent", ignore_errors=True)
        next(parent.model.parameters()).detach().add_(change)
        save(parent, tmp_path / "parent")
        evaluate(recipes, tmp_path / "out", seeds=1, folds=2)
        assert len(trained) == fits
