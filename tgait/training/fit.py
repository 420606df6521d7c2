"""One training run: from a recipe to a folder with a scored model in it."""

import logging
from typing import Any

import numpy as np
import torch

from tgait import evaluation
from tgait.datasets import GaitDataset
from tgait.evaluation import Split
from tgait.evaluation.leaks import leaks_of_all
from tgait.files import PathLike
from tgait.inference import Recognizer
from tgait.inference.familiarity import fit_familiarity
from tgait.inference.impostors import Impostors, calibration_rows
from tgait.recipes import Recipe, load_recipe
from tgait.training.calibration import fit_temperature
from tgait.training.cross_validation import calibrated, fit_fold
from tgait.training.experiment import Experiment
from tgait.training.run_folder import RunFolder
from tgait.training.seen_walks import (
    MAY_KNOW_PEOPLE,
    TRAINED_ON,
    known_names,
    namesake_leaks,
    without_held_out,
)

logger = logging.getLogger(__name__)

_NO_ROWS = np.array([], int)
_MOST_FAMILIAR_WALKS = 1000


def fit(recipe: Recipe | PathLike, out: PathLike, dataset: GaitDataset | None = None) -> Recognizer:
    """Train, score and save a model. A run that was stopped goes on from its last epoch.

    Args:
        recipe: The settings, a shipped recipe's name, or the path of a YAML file.
        out: The run's folder; gets ``model``, ``metrics.json``, ``recipe.yaml`` and
            ``report.html``.
        dataset: Walks to use in place of the recipe's ``data``.

    Returns:
        The trained model; its ``scores`` are those on held-out walks.
    """
    run = RunFolder(out)
    experiment = Experiment(recipe if isinstance(recipe, Recipe) else load_recipe(recipe), dataset)
    table, walks = experiment.table, experiment.walks
    published = walks.split(experiment.recipe.seed)
    # A benchmark's raw silhouettes would take minutes to read again.
    marks = None if published and "silhouette" in walks.raw.inputs else experiment.marks
    run.begin(experiment, marks)
    logger.info("%d walks, %d classes", len(table), len(walks.classes))

    folds = [] if published else _folds(experiment)
    splits = [split for fold in folds if len((split := _unspoilt(experiment, fold)).test)]
    if splits:
        recognizer, details = _cross_validated(experiment, splits, run)
        trained_on = np.arange(len(table))
    else:
        split = _unspoilt(experiment, published or _hold_out(experiment))
        recognizer, details = _held_out(experiment, split, run)
        splits, trained_on = [split], split.train

    recognizer.scores["leaks"] = leaks_of_all(table, experiment.overlaps, splits)
    if parent := experiment.parent:
        task = experiment.recipe.task
        recognizer.scores["leaks"] += namesake_leaks(known_names(parent), table, task, splits)
        recognizer.scores["note"] += MAY_KNOW_PEOPLE
    if marks is not None:
        # Where there are test walks, the validation walks set the temperature or chose the weights.
        used = np.union1d(trained_on, splits[0].val if len(splits[0].test) else _NO_ROWS)
        known = [marks[row] for row in used]
        if parent and TRAINED_ON in parent.statistics:
            known.append(parent.statistics[TRAINED_ON])
        recognizer.statistics[TRAINED_ON] = torch.cat(known).unique()
    recognizer.statistics |= _familiarity(experiment, recognizer, trained_on)
    sources = table["source"].to_numpy()
    details |= {
        "classes": walks.classes,
        "short_walks": experiment.short_walks,
        "left_out": walks.left_out,
        "splits": [
            {side: sources[getattr(split, side)].tolist() for side in ("train", "val", "test")}
            for split in splits
        ],
    }
    rows, outputs = details.pop("held_out", (trained_on, None))
    run.finish(recognizer, details, walks[rows], table.iloc[rows], outputs)
    return recognizer


def _familiarity(
    experiment: Experiment, recognizer: Recognizer, rows: np.ndarray
) -> dict[str, torch.Tensor]:
    """Sum up what the training walks are like; those of a large set, from a sample."""
    seed = experiment.recipe.seed
    rows = np.random.default_rng(seed).permutation(rows)[:_MOST_FAMILIAR_WALKS]
    walks = (recognizer.conform(experiment.walks.raw[row]) for row in rows.tolist())
    names = experiment.table.get("label" if recognizer.task == "identify" else "subject")
    people = 1 if names is None else names.iloc[rows].nunique()
    return fit_familiarity(walks, recognizer.model.inputs, experiment.groups[rows], people, seed)


def _folds(experiment: Experiment) -> list[Split]:
    """Give the folds of a set that is too small to spare walks for good; otherwise none."""
    recipe, table = experiment.recipe, experiment.table
    settings = recipe.validation
    if recipe.task == "identify" or not settings.folds or len(table) > settings.small:
        return []
    return evaluation.folds(table, experiment.groups, settings.folds, recipe.seed, val=0)


def _unspoilt(experiment: Experiment, split: Split) -> Split:
    return without_held_out(split, experiment.known_rows, experiment.groups, experiment.recipe.task)


def _hold_out(experiment: Experiment) -> Split:
    recipe, table = experiment.recipe, experiment.table
    share = recipe.validation.share
    if recipe.task == "classify":
        return evaluation.hold_out(table, experiment.groups, share, share, recipe.seed)
    # Another set's "01" may be somebody else, so namesakes will do where there are no others.
    known = table["label"][experiment.known_rows].tolist()
    for never in (known + known_names(experiment.parent), known):
        split = evaluation.hold_out_people(table, share, 0, recipe.seed, never)
        if len(split.val):
            break
    return split


def _held_out(
    experiment: Experiment, split: Split, run: RunFolder
) -> tuple[Recognizer, dict[str, Any]]:
    """Train once, calibrate on the validation walks and score on the test walks."""
    recognizer, history = experiment.train(
        split.train, split.val, run.checkpoint("model"), choose=len(split.test) > 0
    )
    if experiment.recipe.task == "classify" and len(split.val):
        labels = torch.from_numpy(experiment.labels[split.val])
        outputs = experiment.outputs(recognizer, split.val)
        recognizer.statistics["temperature"] = fit_temperature(outputs, labels)
    elif len(split.val):
        recognizer.statistics |= _impostor_statistics(experiment, recognizer, split)
    name, rows = ("test", split.test) if len(split.test) else ("validation", split.val)
    recognizer.scores = {"scored_on": name if len(rows) else None, "note": split.note}
    if not len(rows):
        return recognizer, {"history": history}
    outputs = experiment.outputs(recognizer, rows)
    recognizer.scores |= experiment.score(outputs, rows)
    return recognizer, {"history": history, "held_out": (rows, outputs)}


def _impostor_statistics(
    experiment: Experiment, recognizer: Recognizer, split: Split
) -> dict[str, torch.Tensor]:
    """Measure how close the validation people come to others, for a gallery's threshold."""
    people, table = experiment.labels, experiment.table
    rows = np.concatenate([calibration_rows(people, side) for side in (split.val, split.train)])
    unseen = ~np.isin(people[rows], people[split.train])
    recordings = table.get("recording", table["source"]).to_numpy()[rows]
    embeddings = experiment.outputs(recognizer, rows)
    impostors = Impostors.measure(embeddings, people[rows], recordings, unseen)
    return impostors.to_statistics() if impostors else {}


def _cross_validated(
    experiment: Experiment, splits: list[Split], run: RunFolder
) -> tuple[Recognizer, dict[str, Any]]:
    """Score and calibrate on every fold's held-out walks, then train on all the walks."""
    answers, histories = [], []
    for number, split in enumerate(splits, 1):
        checkpoint, title = run.checkpoint(f"fold{number}"), f"fold {number} of {len(splits)}"
        fold, history = fit_fold(experiment, split, checkpoint, title, watch=True)
        answers.append(fold)
        histories.append(history)
    rows = np.concatenate([split.test for split in splits])
    outputs = torch.cat(calibrated(answers, splits, experiment.labels))

    everything = np.arange(len(experiment.table))
    recognizer, history = experiment.train(
        everything, _NO_ROWS, run.checkpoint("model"), "all walks"
    )
    recognizer.statistics["temperature"] = fit_temperature(
        torch.cat([fold["test"] for fold in answers]), torch.from_numpy(experiment.labels[rows])
    )
    recognizer.scores = {
        "scored_on": f"{len(splits)}-fold cross-validation",
        "note": splits[0].note,
        **experiment.score(outputs, rows),
    }
    details = {"history": history, "fold_histories": histories, "held_out": (rows, outputs)}
    return recognizer, details
