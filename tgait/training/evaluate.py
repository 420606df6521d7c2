"""Comparing recipes and baselines on the same folds, over several seeds."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np
import torch.distributed as distributed
from pandas import DataFrame

from tgait import evaluation
from tgait.datasets import GaitDataset
from tgait.evaluation import Split
from tgait.evaluation.baselines import baselines
from tgait.evaluation.leaks import leaks_of_all
from tgait.files import PathLike
from tgait.recipes import Published, Recipe
from tgait.training.evaluate_fits import Fits
from tgait.training.evaluate_folder import EvaluationFolder
from tgait.training.evaluate_scores import Scorer
from tgait.training.evaluate_splits import SplitKind, make_splits, unspoilt
from tgait.training.experiment import Experiment
from tgait.training.seen_walks import MAY_KNOW_PEOPLE, known_names, namesake_leaks, table_for

logger = logging.getLogger(__name__)


def evaluate(
    recipes: Mapping[str, Recipe],
    out: PathLike,
    seeds: int = 3,
    folds: int = 5,
    split: SplitKind = "grouped",
    dataset: GaitDataset | None = None,
) -> dict[str, Any]:
    """Cross-validate recipes, and the simple baselines, on the same folds.

    An evaluation that was stopped goes on from the last epoch of the fit that it was in.

    Args:
        recipes: By name. The others are compared with the first.
        out: Gets ``results.json``, ``results.csv``, ``results.tex`` and ``splits.csv``.
        seeds: How often to repeat it all, with new folds and weights, counting up from the first
            recipe's seed.
        folds: How many; fewer where there are too few groups.
        split: ``"grouped"`` keeps a person, recording or contiguous block on one side;
            ``"random"`` does not, and leaks; ``"published"`` is the dataset's own single split.
        dataset: Walks to use in place of the recipes' ``data``.

    Returns:
        What ``results.json`` holds: how the scores were got, the ``leaks``, and the ``rows``.
    """
    if not recipes or seeds < 1:
        raise ValueError("an evaluation needs at least one recipe and one seed")
    folder = EvaluationFolder(out)
    experiments = {name: Experiment(recipe, dataset) for name, recipe in recipes.items()}
    _require_own_networks(recipes, experiments)
    walks, first = _shared_walks(experiments), next(iter(recipes.values()))
    table, task, overlaps = table_for(first.task, walks), first.task, walks.overlaps()
    people = table["label"].factorize()[0]
    groups = people if task == "identify" else evaluation.related_groups(table, overlaps)
    # Folds give up validation walks only if some recipe picks its weights on them.
    val = max(one.validation.share * (one.validation.keep == "best") for one in recipes.values())
    # What any recipe's first model knows is held out for none, so that all meet the same walks.
    known = [one.table["source"][one.known_rows] for one in experiments.values()]
    spoilt = table["source"].isin(np.concatenate(known)).to_numpy()
    splits = {
        seed: unspoilt(
            make_splits(walks, groups, task, split, folds, val, seed), spoilt, groups, task
        )
        for seed in range(first.seed, first.seed + seeds)
    }
    every_split = [one for drawn in splits.values() for one in drawn]
    leaks, note = leaks_of_all(table, overlaps, every_split), every_split[0].note
    if parents := [one.parent for one in experiments.values() if one.parent]:
        names = [name for parent in parents for name in known_names(parent)]
        leaks += namesake_leaks(names, table, task, every_split)
        note += MAY_KNOW_PEOPLE
    for leak in leaks:
        logger.info("leak: %s", leak)

    fits, scorer = Fits(folder, walks, splits), Scorer(walks, task, groups, list(splits.values()))
    rows = []
    for name, experiment in experiments.items():
        settings = asdict(experiment.recipe)
        about = {"name": name, "ours": True, "published": settings.pop("published")}
        rows.append(about | scorer.score(fits.of_recipe(name, experiment)) | {"recipe": settings})
        logger.info("%s: %s %.1f", name, scorer.headline, rows[-1][scorer.headline])
    for baseline in baselines(task, walks.inputs):
        about = {"name": baseline.name, "ours": False, "published": asdict(Published())}
        rows.append(about | scorer.score(fits.of_baseline(baseline, task)))

    cross_validation = f"{len(splits[first.seed])}-fold cross-validation"
    results = {
        "task": task,
        "headline": scorer.headline,
        "scored_on": "the published split" if split == "published" else cross_validation,
        "note": note,
        "leaks": leaks,
        "seeds": list(splits),
        "walks": len(table),
        "groups": scorer.groups,
        "classes": walks.classes,
        "rows": rows,
    }
    if distributed.is_initialized():
        distributed.barrier()  # Another process may still be reading the kept fits.
    folder.finish(results, _listed(table, groups, splits))
    return results


def _require_own_networks(
    recipes: Mapping[str, Recipe], experiments: Mapping[str, Experiment]
) -> None:
    """Refuse to list one fine-tuned network under the names of different ones."""
    for one, other in combinations(recipes, 2):
        parent = experiments[one].parent_digest
        ours, theirs = ((recipes[name].model, recipes[name].transforms) for name in (one, other))
        if parent and parent == experiments[other].parent_digest and ours != theirs:
            raise ValueError(
                f"{one} and {other} differ in their model or transforms, and {recipes[one].init} "
                "would replace those in both: give each recipe an init of its own"
            )


def _shared_walks(experiments: Mapping[str, Experiment]) -> GaitDataset:
    """Give the walks that every recipe can use, once it is sure that they read the same ones."""

    def problem(experiment: Experiment) -> tuple[object, ...]:
        walks, recipe = experiment.walks, experiment.recipe
        return recipe.task, walks.classes, {*experiment.table["source"], *walks.left_out}

    (first_name, first), *others = experiments.items()
    shared, labelled = first.table["source"].notna(), first.table[["source", "label"]]
    for name, other in others:
        both = labelled.merge(other.table, on="source")
        if problem(other) != problem(first) or (both["label_x"] != both["label_y"]).any():
            raise ValueError(
                f"{first_name} and {name} differ in their task or their walks, so they cannot be "
                "compared; --data.name and --data.root give all recipes the same dataset"
            )
        shared &= labelled["source"].isin(both["source"])
    if not shared.all():
        logger.warning("leaving out %d walks that some recipe cannot use", (~shared).sum())
    return first.walks[np.flatnonzero(shared)]


def _listed(
    table: DataFrame, groups: np.ndarray, splits: Mapping[int, Sequence[Split]]
) -> list[dict[str, Any]]:
    """Give a row for each walk, with its side in each split."""
    listed = table[["source", "label"]].assign(group=groups).to_dict("records")
    for seed, drawn in splits.items():
        for number, split in enumerate(drawn, 1):
            for side in ("train", "val", "test"):
                for row in getattr(split, side):
                    listed[row][f"seed{seed}_fold{number}"] = side
    return listed
