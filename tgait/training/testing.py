"""Scoring a saved model on walks that it was not trained on."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from tgait.datasets import GaitDataset
from tgait.evaluation import classification_scores
from tgait.files import PathLike
from tgait.inference import Recognizer, load
from tgait.recipes.recipe import DATA_FOLDERS
from tgait.training.experiment import open_dataset
from tgait.training.run_folder import RECIPE
from tgait.training.seen_walks import TRAINED_ON, table_for, was_trained_on

logger = logging.getLogger(__name__)


def score_saved_model(folder: PathLike, data: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Score a saved model on its dataset's test walks, or on another dataset.

    Args:
        folder: The saved model, or the run that holds it.
        data: Changes to the ``data`` section of its recipe, such as another ``root``.
    """
    recognizer, changes = load(folder), dict(data or {})
    own = recognizer.recipe.get("data", {})
    if any(Path(changes.get("root", "")).glob("[lL][aA][bB][eE][lL][sS].*")) and "root" in changes:
        changes.setdefault("name", "WalkFolder")
    same_kind = changes.get("name", own.get("name")) == own.get("name")
    folders = _folders_of_run(Path(folder))
    dataset = open_dataset(own | folders | changes if same_kind else changes)

    split = dataset.split(recognizer.recipe.get("seed", 0))
    note = split.note if split else "walks that it was not trained on; the people may be the same"
    # Fine-tuning, or training on a copy of the files, can spoil even a published split.
    tested = _unseen(recognizer, dataset[split.test] if split else dataset)
    tested = tested.prepared(recognizer.prepare)
    table = table_for(recognizer.task, tested)
    if recognizer.task == "identify":
        if known := sorted(set(table["label"]) & set(recognizer.classes)):
            note += f"; it was trained on {len(known)} of these people, such as {known[0]}"
        scores = dataset.protocol.score(recognizer.embed_prepared(tested), table)
    else:
        if unknown := sorted(set(table["label"]) - set(recognizer.classes)):
            classes = ", ".join(recognizer.classes)
            raise ValueError(f"{dataset.root}: the label {unknown[0]!r} is not one of {classes}")
        labels = [recognizer.classes.index(label) for label in table["label"]]
        probabilities = recognizer.predict_prepared(tested)
        scores = classification_scores(probabilities, labels, recognizer.classes)
    return {"scored_on": "test", "note": note, **scores}


def _folders_of_run(folder: Path) -> dict[str, Any]:
    """Give the dataset's folders, which a run remembers and its saved model does not."""
    for path in (folder / RECIPE, folder.absolute().parent / RECIPE):
        # A model that was moved may lie beside somebody's own file of that name.
        with suppress(OSError, yaml.YAMLError, TypeError, KeyError, AttributeError):
            data = yaml.safe_load(path.read_bytes())["data"]
            return {key: data[key] for key in DATA_FOLDERS if data.get(key)}
    return {}


def _unseen(recognizer: Recognizer, dataset: GaitDataset) -> GaitDataset:
    if TRAINED_ON not in recognizer.statistics:
        return dataset
    seen = was_trained_on(recognizer, dataset)
    if seen.all():
        raise ValueError(
            f"{dataset.root}: the model was trained on all these walks; its cross-validated score "
            "is in metrics.json, and --data.root names other walks to test on"
        )
    if seen.any():
        logger.info("leaving out %d walks with frames that the model was trained on", seen.sum())
    return dataset[np.flatnonzero(~seen)]
