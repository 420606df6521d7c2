import pytest
from torch_geometric.transforms import BaseTransform

import tgait.transforms  # noqa: F401
from tgait.datasets import GaitDataset
from tgait.models import GaitModel
from tgait.recipes import load_recipe, parse_overrides, settled, shipped_recipes
from tgait.registry import build, lookup


@pytest.mark.parametrize("attributes", ["pose", "silhouette", "pose silhouette image_pose"])
@pytest.mark.parametrize("name", shipped_recipes())
def test_a_shipped_recipe_names_only_what_exists(name, attributes):
    recipe = settled(load_recipe(name), attributes.split())
    assert lookup(recipe.data["name"], GaitDataset)
    offered = {"num_classes": 4, "skeleton": "egait16", "dims": 3}
    assert build(recipe.model, GaitModel, **offered).inputs
    for spec in recipe.transforms + recipe.augment + recipe.views:
        assert callable(build(spec, BaseTransform))
    if name.endswith("-paper"):
        assert recipe.published.scores
        assert recipe.published.deviations


def test_overrides_win_over_the_file_its_base_and_its_when_sections(tmp_path):
    (tmp_path / "first.yaml").write_text(
        "base: emotion\nwhen:\n  pose: {batches: {size: 4, per_epoch: 7}, window: 9}\n"
    )
    (tmp_path / "second.yaml").write_text("base: first.yaml\noptimizer: {lr: 1e-4}\nwindow: 5\n")
    arguments = ["--batches.size", "8", "--data.root=2024", "--model.blocks", "[16, 16]"]
    recipe = settled(load_recipe(tmp_path / "second.yaml", parse_overrides(arguments)), ["pose"])
    assert (recipe.batches.size, recipe.batches.per_epoch, recipe.window) == (8, 7, 5)
    assert recipe.optimizer.lr == 1e-4
    assert recipe.data == {"name": "WalkFolder", "root": "2024"}
    assert recipe.model == load_recipe("emotion").model | {"blocks": [16, 16]}


def test_a_section_wins_over_all_the_sections_of_its_base(tmp_path):
    (tmp_path / "mine.yaml").write_text("base: identity\nwhen: {pose: {batches: {size: 6}}}")
    mine, base = load_recipe(tmp_path / "mine.yaml"), load_recipe("identity")
    for attributes, size in ((["pose", "silhouette"], 6), (["pose"], 6), (["silhouette"], 16)):
        expected = settled(base, attributes)
        expected.batches.size = size
        assert settled(mine, attributes) == expected


def test_a_misspelt_attribute_is_refused_and_one_of_your_own_is_not():
    with pytest.raises(ValueError, match="no 'poses'; try pose"):
        settled(load_recipe("emotion", {"when.poses.window": 9}), ["pose"])
    with pytest.raises(ValueError, match="no 'poses'; try pose"):
        settled(load_recipe("emotion", {"when.silhouette+poses.window": 9}), ["pose"])
    own = load_recipe("emotion", {"when.force.window": 9})
    assert [settled(own, found).window for found in (["pose"], ["pose", "force"])] == [48, 9]


def test_a_section_can_ask_for_an_attribute_to_be_absent():
    recipe = load_recipe("emotion", {"when": {"pose+no silhouette": {"window": 9}}})
    found = (["pose"], ["pose", "silhouette"], ["silhouette"], [])
    assert [settled(recipe, attributes).window for attributes in found] == [9, 48, 48, 48]


@pytest.mark.parametrize("term", ["no silhouete", "no_silhouette", "without silhouette"])
def test_a_mistyped_absence_is_refused_with_the_right_spelling(term):
    with pytest.raises(ValueError, match="no silhouette"):
        settled(load_recipe("emotion", {"when": {f"pose + {term}": {"window": 9}}}), ["pose"])


def test_another_model_does_not_inherit_arguments():
    assert load_recipe("emotion", {"model.name": "STGCN"}).model == {"name": "STGCN"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("base: emotion\noptimiser: {lr: 1}", "optimiser"),
        ("base: emotion\nbatches: {size: many}", "batches.size"),
        ("base: emotion\nbatches: {size: 0}", "batches.size must be from 2"),
        ("base: emotoin", "nor one of .*emotion"),
        ("base: mine.yaml", "its own base"),
        ("a: [", "not valid YAML"),
        ("- a", "a mapping of settings"),
        ("base: identity\nmodel:", "model must be a mapping"),
        ("base: identity\nviews:", "views must be a list"),
        ("base: identity\nwhen:", "when must be a mapping"),
        ("base: identity\nwhen: {pose: }", "when.pose must be a mapping"),
        ("base: identity\nwhen: {pose: {loss: }}", "when.pose.loss must be a mapping"),
        ("base: identity\nwhen: {pose: {data: {fps: 60}}}", "data cannot depend on the walks"),
    ],
)
def test_a_bad_recipe_gets_one_line(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(ValueError, match=cause) as caught:
        load_recipe(tmp_path / "mine.yaml")
    assert "\n" not in str(caught.value)
    assert str(tmp_path) in str(caught.value)
