"""Training on one fold, and calibrating the folds' answers; for ``fit`` and ``evaluate`` alike."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tgait.evaluation import Split
from tgait.training.calibration import fit_temperature, tempered
from tgait.training.experiment import Experiment

Answers = dict[str, Tensor]
"""A fit's outputs for a split's ``test`` rows and, if they can calibrate it, its ``val`` rows."""


def fit_fold(
    experiment: Experiment,
    split: Split,
    checkpoint: Path,
    title: str,
    seed: int | None = None,
    watch: bool = False,
) -> tuple[Answers, list[dict[str, float]]]:
    """Train a model on a split, and give its held-out answers and each epoch's figures.

    Args:
        experiment: The recipe and its data.
        split: Only its validation rows ever pick the weights.
        checkpoint: As for :meth:`Experiment.train`.
        title: Likewise.
        seed: Likewise.
        watch: Whether to score the test rows after each epoch, if no others are, for a curve.
    """
    recipe = experiment.recipe
    choose = recipe.validation.keep == "best" and len(split.val) > 0
    scored = split.val if choose else split.test if watch else split.test[:0]
    recognizer, history = experiment.train(split.train, scored, checkpoint, title, seed, choose)
    answers = {"test": experiment.outputs(recognizer, split.test)}
    if recipe.task == "classify" and len(split.val):
        answers["val"] = experiment.outputs(recognizer, split.val)
    return answers, history


def calibrated(
    answers: Sequence[Answers], splits: Sequence[Split], labels: np.ndarray
) -> list[Tensor]:
    """Calibrate each fold's test probabilities on its validation walks, or else the other folds.

    The calibration error is then a held-out score too.
    """
    tested = torch.cat([fold["test"] for fold in answers])
    rows = np.concatenate([split.test for split in splits])
    probabilities = []
    for fold, split in zip(answers, splits, strict=True):
        others = np.flatnonzero(~np.isin(rows, split.test)).tolist()
        seen, at = (fold["val"], split.val) if "val" in fold else (tested[others], rows[others])
        temperature = fit_temperature(seen, torch.from_numpy(labels[at]))
        probabilities.append(tempered(fold["test"], temperature))
    return probabilities
