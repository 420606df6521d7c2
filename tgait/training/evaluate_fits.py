"""Fitting a recipe or a baseline on every split of an evaluation, none of them twice."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pandas import Index
from torch import Tensor

from tgait.datasets import GaitDataset
from tgait.evaluation import Split
from tgait.evaluation.baselines import Baseline
from tgait.training.cross_validation import Answers, calibrated, fit_fold
from tgait.training.evaluate_folder import EvaluationFolder
from tgait.training.experiment import Experiment
from tgait.training.seen_walks import walk_digests


class Fits:
    """Gives a model's held-out probabilities or embeddings, for each seed and each of its splits.

    Args:
        folder: Keeps the finished fits.
        walks: The dataset that the splits' rows are of.
        splits: By seed.
    """

    def __init__(
        self, folder: EvaluationFolder, walks: GaitDataset, splits: Mapping[int, Sequence[Split]]
    ) -> None:
        self._folder, self._walks, self._table, self._splits = folder, walks, walks.table, splits
        self._labels = np.searchsorted(walks.classes, self._table["label"].tolist())
        content = self._table.to_json().encode() + walk_digests(walks.raw).numpy().tobytes()
        self._content = hashlib.sha256(content).hexdigest()

    def of_recipe(self, name: str, experiment: Experiment) -> list[list[Tensor]]:
        """Train a recipe on every split. Probabilities are calibrated on other walks."""
        recipe = experiment.recipe
        rows = Index(experiment.table["source"]).get_indexer(self._table["source"])

        def train(split: Split, seed: int, place: str, checkpoint: Path) -> Answers:
            own = Split(rows[split.train], rows[split.val], rows[split.test], split.note)
            return fit_fold(experiment, own, checkpoint, f"{name}, {place}", seed)[0]

        # Walks and weights are known by their content, so a run can resume in another directory.
        settings = asdict(recipe) | {"published": None, "data": recipe.data | {"root": None}}
        answers = self._on_every_split(settings | {"init": experiment.parent_digest or None}, train)
        if recipe.task == "classify":
            return list(
                map(partial(calibrated, labels=self._labels), answers, self._splits.values())
            )
        return [[fit["test"] for fit in seed] for seed in answers]

    def of_baseline(self, baseline: Baseline, task: str) -> list[list[Tensor]]:
        """Fit a baseline on every split."""

        @cache
        def vectors() -> np.ndarray:
            return torch.stack([baseline.describe(walk) for walk in self._walks.raw]).numpy()

        def train(split: Split, seed: int, place: str, checkpoint: Path) -> Answers:
            classes, labels = np.unique(self._labels[split.train], return_inverse=True)
            answer = baseline.answer(vectors()[split.train], labels, vectors()[split.test], seed)
            if task == "classify":  # Those classes that were not trained on get no probability.
                answer = answer @ (classes[:, None] == np.arange(self._walks.num_classes))
            return {"test": torch.from_numpy(answer).float()}

        answers = self._on_every_split(baseline.name, train)
        return [[fit["test"] for fit in seed] for seed in answers]

    def _on_every_split(
        self, settings: Any, train: Callable[[Split, int, str, Path], Answers]
    ) -> list[list[Answers]]:
        def answers(seed: int, number: int, split: Split) -> Answers:
            sides = [rows.tolist() for rows in (split.train, split.val, split.test)]
            place = f"seed {seed}, fold {number} of {len(self._splits[seed])}"
            causes = [settings, self._content, seed, sides]
            return self._folder.once(causes, partial(train, split, seed, place))

        return [
            [answers(seed, number, split) for number, split in enumerate(splits, 1)]
            for seed, splits in self._splits.items()
        ]
