"""Suiting a recipe to the walks that it is to train on."""

import inspect
import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from tgait.datasets import GaitDataset
from tgait.inference import Recognizer
from tgait.models import GaitModel
from tgait.recipes import Recipe, settled
from tgait.registry import Spec, bound, lookup, spec_of

logger = logging.getLogger(__name__)

_SIDE = re.compile(r"(?<![a-z])(?i:left|right)|Left|Right|(?<![A-Za-z])[LlRr](?![A-Za-z])")
_MOST_COVARIANCE_JOINTS = 64
"""The covariance head's time grows with the cube of their number."""
_MIRRORS = ("RandomMirror", "RandomFlipSilhouettes")


def suited_to(recipe: Recipe, raw: GaitDataset, parent: Recognizer | None) -> Recipe:
    """Decide the settings that depend on the data, or on the model to fine-tune."""
    inputs = parent.model.inputs if parent else _fixed_inputs(recipe.model)
    for needed in inputs or ():
        raw[0].require(needed)
    unused = set(raw.inputs) - set(inputs or raw.inputs)
    recipe = settled(recipe, set(raw[0].keys()) - unused)
    if parent:
        if recipe.model:  # It goes unused, but a misspelt setting is still worth knowing of.
            bound(recipe.model, GaitModel, num_classes=None, skeleton=None, dims=3, inputs=inputs)
        logger.info("%s: its network and transforms replace the recipe's", recipe.init)
        model = spec_of(parent.model)
        del model["num_classes"]
        transforms = [spec_of(transform) for transform in parent.transforms]
        recipe = replace(recipe, model=model, transforms=transforms)
    skeleton = (parent.skeleton if parent else None) or raw.skeleton
    recipe = _with_covariance(_with_blends(recipe), len(skeleton or ()))
    return _with_mirroring(recipe, raw.classes)


def _with_blends(recipe: Recipe) -> Recipe:
    """Leave blends out where they mean nothing, as when a mean pose is a place in a room."""
    canonical = any(spec.get("name") == "CanonicalPose" for spec in recipe.transforms)
    if not recipe.blends or (recipe.task == "identify" and canonical):
        return recipe
    logger.info("no blended people: they are for identity, after CanonicalPose")
    return replace(recipe, blends=0)


def _with_covariance(recipe: Recipe, joints: int) -> Recipe:
    """Leave the covariance head out where it would not help, or would cost too much."""
    suits = recipe.task == "classify" and joints <= _MOST_COVARIANCE_JOINTS
    if suits or not recipe.model.get("covariance_streams"):
        return recipe
    logger.info(
        "no covariance head: it only classifies, from up to %d joints", _MOST_COVARIANCE_JOINTS
    )
    return replace(recipe, model=recipe.model | {"covariance_streams": []})


def _with_mirroring(recipe: Recipe, classes: Sequence[str]) -> Recipe:
    """Take the mirrors out if the recipe, or else a label with a side, rules them out."""
    sided = recipe.task == "classify" and any(map(_SIDE.search, classes))
    if recipe.mirror is None and sided:
        logger.info("a label says left or right, so walks are not mirrored")
    if recipe.mirror or (recipe.mirror is None and not sided):
        return recipe
    augment, views = (
        [spec for spec in specs if spec.get("name") not in _MIRRORS]
        for specs in (recipe.augment, recipe.views)
    )
    return replace(recipe, mirror=False, augment=augment, views=views)


def _fixed_inputs(model: Spec) -> Sequence[str] | None:
    """Give what a model reads, unless it is left to take whatever the data has."""
    cls: type[GaitModel] = lookup(model.get("name"), GaitModel)
    return model.get("inputs") if "inputs" in inspect.signature(cls).parameters else cls.inputs
