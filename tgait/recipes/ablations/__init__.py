"""The papers' ablations: rows of changes that apply on top of any recipe."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from tgait.files import PathLike
from tgait.recipes.reading import load_recipe
from tgait.recipes.recipe import Published, Recipe
from tgait.registry import Spec

_SHIPPED = Path(__file__).parent


def load_ablation(
    name: str, recipe: PathLike, overrides: Mapping[str, Any] | None = None
) -> dict[str, Recipe]:
    """Give a recipe for each row of an ablation, with that row's published figures.

    Args:
        name: A shipped ablation, such as ``gaitcycformer-table2``.
        recipe: The recipe to vary: a shipped one's name, or the path of a YAML file.
        overrides: As for :func:`load_recipe`; a row's own changes win over them. Unless they say
            otherwise, the covariance head, the posture embedding and blended people are left out.
    """
    shipped = sorted(path.stem for path in _SHIPPED.glob("*.yaml"))
    if name not in shipped:
        raise ValueError(f"no ablation is named {name!r}; there are {', '.join(shipped)}")
    ablation = yaml.safe_load((_SHIPPED / f"{name}.yaml").read_bytes())
    recipes = {}
    for title, row in ablation["rows"].items():
        varied = load_recipe(recipe, {**ablation["set"], **(overrides or {}), **row.get("set", {})})
        if varied.init or varied.model.get("name") != ablation["model"]:
            raise ValueError(
                f"{recipe}: {name} needs a recipe that trains {ablation['model']} anew"
            )
        published = Published(ablation["source"], row.get("published", {}))
        recipes[title] = replace(_followed_by(varied, row.get("then", [])), published=published)
    return recipes


def _followed_by(recipe: Recipe, last: list[Spec]) -> Recipe:
    """Add transforms after the recipe's own, whichever of its ``when`` sections gives them."""
    when = {
        key: part | {"transforms": part["transforms"] + last} if "transforms" in part else part
        for key, part in recipe.when.items()
    }
    return replace(recipe, transforms=recipe.transforms + last, when=when)
