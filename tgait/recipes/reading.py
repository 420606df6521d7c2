"""Reading a recipe from YAML, with what it builds on and what the user overrides."""

import copy
import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from jsonargparse import ArgumentError, ArgumentParser, get_loader

from tgait.files import PathLike
from tgait.recipes.recipe import DATA_FOLDERS, Recipe

Settings = dict[str, Any]

_SHIPPED = Path(__file__).parent
_MOST_BASES = 16
_FREE_FORM = ("data", "model", "transforms", "augment", "views", "trainer", "when")
_READ_BEFORE_THE_WALKS = ("data", "init", "when")
_USUAL_ATTRIBUTES = ("pose", "silhouette", "image_pose", "confidence")
_TEXT_SETTINGS = ("init", *(f"data.{key}" for key in DATA_FOLDERS))


def shipped_recipes() -> list[str]:
    """Name the recipes that come with tgait."""
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml"))


def load_recipe(recipe: PathLike, overrides: Mapping[str, Any] | None = None) -> Recipe:
    """Read a recipe. One that names another as its ``base`` holds only what differs.

    Args:
        recipe: A shipped recipe's name, or the path of a YAML file.
        overrides: Values by dotted name, such as ``{"trainer.max_epochs": 5}``.
    """
    settings = _read(recipe, Path(), 0)
    for name, value in (overrides or {}).items():
        for key in reversed(name.split(".")):
            value = {key: str(value) if isinstance(value, Path) else value}
        settings = _layered(settings, _in_shape(value, f"--{name}"))
    try:
        return _checked(settings)
    except ValueError as error:
        raise ValueError(f"{recipe}: {error}") from None


def settled(recipe: Recipe, attributes: Collection[str]) -> Recipe:
    """Apply those of a recipe's ``when`` sections that fit walks with these attributes."""
    settings = asdict(recipe)
    for needed, section in settings.pop("when").items():
        # A list, so that a misspelt term is refused even after one that does not hold.
        held = [_holds(term, attributes) for term in needed.split("+")]
        if all(held):
            settings = _merged(settings, section)
    return _checked(settings)


def parse_overrides(arguments: Sequence[str]) -> Settings:
    """Turn ``--name value`` and ``--name=value`` into overrides; values are read as YAML."""
    overrides, remaining = {}, iter(arguments)
    for argument in remaining:
        name, equals, text = argument.removeprefix("--").partition("=")
        value = text if equals else next(remaining, None)
        if not argument.startswith("--") or value is None:
            raise ValueError(f"{argument}: a setting is given as --name value")
        overrides[name] = value if name in _TEXT_SETTINGS else _parsed(value, argument)
    return overrides


def _holds(term: str, attributes: Collection[str]) -> bool:
    """Say whether walks with these attributes meet one term of a ``when`` key."""
    *negation, name = term.split() or [""]
    if negation not in ([], ["no"]):
        raise ValueError(f"when: {term!r} is neither {name!r} nor 'no {name}'")
    if name not in (*attributes, *_USUAL_ATTRIBUTES):
        usual = [*_USUAL_ATTRIBUTES, *(f"no {attribute}" for attribute in _USUAL_ATTRIBUTES)]
        if likely := get_close_matches(term.strip().lower(), usual, cutoff=0.75):
            raise ValueError(f"when: walks have no {name!r}; try {likely[0]}")
    return (name in attributes) != bool(negation)


def _parsed(text: str, source: object) -> Any:
    try:
        # Unlike PyYAML's own loader, this one reads 1e-3 as a number.
        return get_loader("yaml")(text)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f"{source}: not valid YAML: {' '.join(str(error).split())}") from None


def _read(recipe: PathLike, folder: Path, depth: int) -> Settings:
    path = _SHIPPED / f"{recipe}.yaml" if recipe in shipped_recipes() else folder / recipe
    if not path.is_file():
        raise ValueError(f"{path}: no such file, nor one of {', '.join(shipped_recipes())}")
    if depth > _MOST_BASES:
        raise ValueError(f"{path}: the recipe is its own base")
    settings = _parsed(path.read_text(encoding="utf-8-sig", errors="replace"), path)
    if not isinstance(settings, dict):
        raise ValueError(f"{path}: a recipe is a mapping of settings, such as 'base: emotion'")
    base = _in_shape(settings, path).pop("base", None)
    return _layered(_read(base, path.parent, depth + 1), settings) if base else settings


def _in_shape(settings: Settings, source: object, within: str = "") -> Settings:
    """Give settings back once their sections are seen to be fit for merging."""
    for key, default in asdict(Recipe()).items():
        kind = type(default)
        if kind in (dict, list) and not isinstance(settings.get(key, default), kind | tuple):
            wanted = "a mapping of settings" if kind is dict else "a list; [] is the empty one"
            raise ValueError(f"{source}: {within}{key} must be {wanted}")
    for needed, section in settings.get("when", {}).items():
        if not isinstance(needed, str) or not isinstance(section, dict):
            raise ValueError(f"{source}: when.{needed} must be a mapping of settings")
        if early := [key for key in _READ_BEFORE_THE_WALKS if key in section]:
            raise ValueError(f"{source}: when.{needed}: {early[0]} cannot depend on the walks")
        _in_shape(section, source, f"when.{needed}.")
    return settings


def _layered(below: Settings, above: Settings) -> Settings:
    """Merge settings so that those above also win over the ``when`` sections below."""
    plain = {key: value for key, value in above.items() if key != "when"}
    sections = {key: _without(section, plain) for key, section in below.get("when", {}).items()}
    for needed, section in above.get("when", {}).items():
        # It has to come last to win, so it takes a new key that means the same: "pose+pose".
        key = needed
        while key in sections:
            key += f"+{needed}"
        sections[key] = section
    return _merged(below, plain) | {"when": sections}


def _without(section: Settings, overridden: Settings) -> Settings:
    return {
        key: _without(value, overridden[key]) if key in overridden else value
        for key, value in section.items()
        if key not in overridden or _refines(key, value, overridden[key])
    }


def _merged(below: Settings, above: Settings) -> Settings:
    merged = dict(below)
    for key, value in above.items():
        merged[key] = _merged(below[key], value) if _refines(key, below.get(key), value) else value
    return merged


def _refines(key: str, old: Any, new: Any) -> bool:
    """Say whether a value adds to the one before it, rather than taking its place."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    # One model's arguments mean nothing to another.
    return key != "model" or "name" not in new or new["name"] == old.get("name")


def _check_names(settings: Settings) -> None:
    """Name the setting that a typo was meant to be."""
    defaults = asdict(Recipe())
    known = {*defaults, *(f"data.{option}" for option in ("root", "fps", "units", "mapping"))}
    given = set(settings)
    for section, default in defaults.items():
        if isinstance(default, dict) and default and isinstance(settings.get(section), dict):
            given |= {f"{section}.{name}" for name in settings[section]}
        known |= {f"{section}.{name}" for name in default} if isinstance(default, dict) else set()
    for name in sorted(map(str, given - known)):
        likely = [key for key in known if key.endswith(f".{name}")] or get_close_matches(
            name, known
        )
        raise ValueError(f"no setting is named {name}" + (f"; try {likely[0]}" if likely else ""))


def _checked(settings: Settings) -> Recipe:
    _check_names(settings)
    try:
        parsed = _parser().parse_object({"recipe": copy.deepcopy(settings)})
    except (ArgumentError, TypeError) as error:
        raise ValueError(" ".join(str(error).replace("recipe.", "").split())) from None
    # The parser would read text in these as YAML once more, and turn a folder "2024" into a number.
    as_given = {key: settings[key] for key in _FREE_FORM if key in settings}
    for key in as_given:
        del parsed.recipe[key]
    return replace(_parser().instantiate(parsed).recipe, **as_given)


@functools.cache
def _parser() -> ArgumentParser:
    parser = ArgumentParser(exit_on_error=False)
    parser.add_class_arguments(Recipe, "recipe")
    return parser
