import pytest
import torch

from tgait.data import GaitData
from tgait.models import GaitModel
from tgait.recipes import load_ablation, load_recipe, settled
from tgait.registry import build
from tgait.transforms import SampleFrames


@pytest.mark.parametrize(
    ("name", "recipe", "rows"),
    [
        ("gaitcycformer-table2", "emotion", 4),
        ("gaitcycformer-table3", "emotion", 6),
        ("gaitcycformer-table4", "emotion", 10),
        ("gaitcycformer-table2", "egait-paper", 4),
        ("attcfen-table2", "identity", 6),
        ("attcfen-figure6", "identity", 2),
        ("attcfen-figure6", "casiab-paper", 2),
    ],
)
def test_each_row_is_another_model_or_another_sampling(name, recipe, rows):
    recipes = [settled(row, ["pose", "silhouette"]) for row in load_ablation(name, recipe).values()]
    models = [build(row.model, GaitModel, num_classes=4, skeleton="coco17") for row in recipes]
    kinds = {str((model._spec, row.transforms)) for model, row in zip(models, recipes, strict=True)}
    assert len(kinds) == rows


def test_a_row_keeps_the_recipe_and_the_users_settings(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("base: emotion\nwhen: {pose: {transforms: [{name: FillGaps}]}}")
    row = load_ablation("gaitcycformer-table4", path, {"seed": 7})["TCN, a fifth"]
    assert (row.seed, row.published.scores) == (7, {"accuracy": 78.2})
    assert row.model == load_recipe("emotion").model | {"blocks": [], "covariance_streams": []}
    assert [one["name"] for one in settled(row, ["pose"]).transforms] == [
        "FillGaps",
        "SampleFrames",
    ]


@pytest.mark.parametrize(
    ("name", "recipe", "branch"),
    [
        ("gaitcycformer-table3", "emotion", "covariance_streams"),
        ("attcfen-table2", "identity", "posture_streams"),
    ],
)
def test_what_the_paper_lacks_is_left_out_unless_asked_for(name, recipe, branch):
    for overrides, expected in (({}, []), ({f"model.{branch}": ["bone"]}, ["bone"])):
        for row in load_ablation(name, recipe, overrides).values():
            assert settled(row, ["pose"]).model[branch] == expected


def test_the_wrong_recipe_or_name_is_refused():
    with pytest.raises(ValueError, match="needs a recipe that trains AttCFEN"):
        load_ablation("attcfen-table2", "emotion")
    with pytest.raises(ValueError, match="there are attcfen-figure6"):
        load_ablation("table9", "emotion")


def test_a_seeded_share_is_the_same_for_one_walk_and_differs_between_walks():
    def drawn(pose):
        walk = GaitData(pose, "egait16", cycle=torch.arange(240))
        return SampleFrames(0.2, random=True, seed=0)(walk).cycle.tolist()

    one, other = torch.randn(2, 240, 16, 3)
    assert len(drawn(one)) == 48
    assert drawn(one) == drawn(one.clone()) != drawn(other)
