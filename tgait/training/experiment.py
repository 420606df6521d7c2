"""A recipe together with its data: trains on some rows and scores on others."""

import logging
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.distributed as distributed
from torch import Tensor
from torch_geometric.transforms import BaseTransform, Compose

from tgait.datasets import GaitDataset
from tgait.evaluation import Overlap, classification_scores, related_groups
from tgait.inference import Recognizer, load
from tgait.inference.recognizer import note_short_walks
from tgait.inference.saved_model import weights_digest
from tgait.inference.whitening import fit_whitening
from tgait.models import GaitModel
from tgait.nn import CovarianceHead
from tgait.recipes import Recipe
from tgait.recipes.recipe import DATA_FOLDERS
from tgait.registry import Spec, build
from tgait.training.blends import Blends, blends_each
from tgait.training.data_module import WalkDataModule
from tgait.training.learners import Classifier, Identifier
from tgait.training.sampler import sample_of_all_classes
from tgait.training.seen_walks import table_for, walk_marks, was_trained_on
from tgait.training.suiting import suited_to
from tgait.training.trainer import build_trainer, quiet_lightning
from tgait.transforms import KeepInputs, RandomCrop

logger = logging.getLogger(__name__)

_WHITENING_WINDOWS, _MOST_WHITENING_WINDOWS = 4, 4000
_MOST_REGRESSED_WALKS, _MOST_REGRESSED_NUMBERS = 4000, 2**26
_LOCAL_TRAINER_SETTINGS = ("callbacks", "default_root_dir", "logger", "plugins", "profiler")
"""These hold folders and, for a hosted logger, an account and its key."""


class Experiment:
    """Reads and prepares a recipe's dataset once, for any number of fits on its rows.

    Args:
        recipe: The settings.
        dataset: Walks to use in place of the recipe's ``data``.

    Attributes:
        recipe: The settings, with all that depends on the data settled.
        parent: The model that is fine-tuned, if any.
        walks: The dataset after the recipe's transforms.
        table: Its table; every ``rows`` argument holds positions in it.
        labels: Each row's class.
    """

    def __init__(self, recipe: Recipe, dataset: GaitDataset | None = None) -> None:
        raw = open_dataset(recipe.data) if dataset is None else dataset
        if dataset is not None:
            recipe = replace(recipe, data={"name": type(dataset).__name__})
        if len(raw.classes) < 2:
            raise ValueError(f"{raw.root}: every walk has the label {raw.classes[0]!r}")
        self.parent = load(recipe.init, "cpu") if recipe.init else None
        self.recipe = recipe = suited_to(recipe, raw, self.parent)
        self.transforms, self.augment, self.views = (
            [build(spec, BaseTransform) for spec in specs]
            for specs in (recipe.transforms, recipe.augment, recipe.views)
        )
        self.skeleton, self.dims, self._inputs = raw.skeleton, raw.dims, raw.inputs
        if self.parent and self.parent.skeleton not in (None, raw.skeleton):
            raw, self.skeleton = raw.prepared(self.parent.conform), self.parent.skeleton
        # Faults in the settings show before the wait for the transforms.
        model = self._model(len(raw.classes))
        model.check(raw[0])
        if recipe.blends and "silhouette" in model.inputs:
            raise ValueError("silhouettes cannot be blended: give --blends 0")
        with quiet_lightning():
            build_trainer(recipe.trainer, "", None, False)

        self.walks = raw.prepared(Compose([*self.transforms, KeepInputs(model.inputs)]))
        self.table = table_for(recipe.task, self.walks)
        self.labels = np.searchsorted(self.walks.classes, self.table["label"].tolist())
        self.short_walks = sum(walk.get("strides") == 0 for walk in self.walks)
        note_short_walks(self.short_walks, len(self.walks))

    @cached_property
    def overlaps(self) -> list[Overlap]:
        """The pairs of rows that share frames."""
        return self.walks.overlaps()

    @cached_property
    def groups(self) -> np.ndarray:
        """A number for each row, shared by those that must stay on one side of a split."""
        identify = self.recipe.task == "identify"
        return self.labels if identify else related_groups(self.table, self.overlaps)

    @cached_property
    def marks(self) -> list[Tensor]:
        """Some numbers for each row, by which its raw walk is known again."""
        raw = self.walks.raw
        return walk_marks(map(self.parent.on_skeleton, raw) if self.parent else raw)

    @cached_property
    def parent_digest(self) -> str:
        """Tells ``parent``'s weights from any others that take their place; empty without one."""
        return weights_digest(self.parent.model.state_dict()) if self.parent else ""

    @cached_property
    def known_rows(self) -> np.ndarray:
        """Marks the rows that ``parent`` was trained on, and those of the same groups."""
        if self.parent is None:
            return np.zeros(len(self.table), bool)
        return np.isin(self.groups, self.groups[was_trained_on(self.parent, self.walks.raw)])

    def train(
        self,
        rows: np.ndarray,
        val: np.ndarray,
        checkpoint: Path | None = None,
        title: str = "training",
        seed: int | None = None,
        choose: bool = False,
    ) -> tuple[Recognizer, list[dict[str, float]]]:
        """Train a new model.

        Args:
            rows: The rows to train on.
            val: The rows to score after each epoch; may be empty.
            checkpoint: A file to keep the fit's state in, and to resume from if it is there.
            title: What to call the fit in progress messages.
            seed: In place of the recipe's.
            choose: Whether ``val`` may pick the weights, since the score comes from other rows.

        Returns:
            The recognizer, and each epoch's figures.
        """
        recipe = self.recipe if seed is None else replace(self.recipe, seed=seed)
        classes, labels = self.walks.classes, self.labels[rows]
        if recipe.task == "identify":
            people, labels = np.unique(labels, return_inverse=True)
            classes = [classes[person] for person in people]
        torch.manual_seed(recipe.seed)
        recognizer = Recognizer(
            self._model(len(classes)),
            list(classes),
            self.transforms,
            recipe.task,
            skeleton=self.skeleton,
            mapping=recipe.data.get("mapping") or (self.parent.mapping if self.parent else None),
            window=recipe.window,
            views=self.views,
            recipe=_without_paths(recipe),
        )

        def validate(val: np.ndarray) -> dict[str, Any]:
            return self.score(self.outputs(recognizer, val), val)

        kind = Identifier if recipe.task == "identify" else Classifier
        each = blends_each(len(classes), recipe.blends)
        blends = Blends(self.walks[rows], labels, each, recipe.seed) if each else None
        their_head = self._model(len(classes) * each).head if each else None
        learner = kind(recognizer.model, len(classes) * (1 + each), recipe, validate, their_head)
        data = WalkDataModule(self.walks, rows, labels, val, self.augment, recipe, blends)
        with quiet_lightning():
            trainer = build_trainer(recipe.trainer, title, checkpoint, len(val) > 0)
            resume = checkpoint if checkpoint and checkpoint.exists() else None
            if resume:
                logger.info("%s: resuming from %s", title, resume)
            trainer.fit(learner, datamodule=data, ckpt_path=resume, weights_only=True)
        recognizer.model.eval().to(trainer.strategy.root_device)
        if choose and learner.best:
            recognizer.model.load_state_dict(learner.best)
        if distributed.is_initialized():
            for buffer in recognizer.model.buffers():
                distributed.broadcast(buffer, 0)
        if recipe.task == "identify" and recipe.whitening is not None:
            self._whiten(recognizer, rows, labels, recipe.whitening)
        if isinstance(head := recognizer.model.head, CovarianceHead):
            self._regress(recognizer, head, rows, labels)
        return recognizer, learner.history

    def outputs(self, recognizer: Recognizer, rows: np.ndarray) -> Tensor:
        """Give these rows' probabilities or, for ``identify``, embeddings.

        Under DDP each process takes a share of the rows, and all get the whole result.
        """
        together = distributed.is_initialized()
        rank, size = (distributed.get_rank(), distributed.get_world_size()) if together else (0, 1)
        share = np.array_split(rows, size)[rank].tolist()
        identify = self.recipe.task == "identify"
        run = recognizer.embed_prepared if identify else recognizer.predict_prepared
        shares = [run(self.walks[row] for row in share)] * size
        if together:
            distributed.all_gather_object(shares, shares[rank])
        return torch.cat(shares)

    def score(self, outputs: Tensor, rows: np.ndarray) -> dict[str, Any]:
        """Score what :meth:`outputs` gave for these rows."""
        if self.recipe.task == "identify":
            return self.walks.protocol.score(outputs, self.table.iloc[rows])
        return classification_scores(outputs, self.labels[rows], self.walks.classes)

    def _whiten(
        self, recognizer: Recognizer, rows: np.ndarray, people: np.ndarray, shrinkage: float
    ) -> None:
        """Fit the whitening on random windows of the training walks, a few from each."""
        torch.manual_seed(self.recipe.seed)
        drawn = torch.randperm(len(rows)).repeat(_WHITENING_WINDOWS)[:_MOST_WHITENING_WINDOWS]
        crop = RandomCrop(self.recipe.window or int(self.table["frames"].max()))
        features = recognizer.features(crop(self.walks[row]) for row in rows[drawn].tolist())
        recognizer.statistics |= fit_whitening(features, torch.from_numpy(people)[drawn], shrinkage)

    def _regress(
        self, recognizer: Recognizer, head: CovarianceHead, rows: np.ndarray, labels: np.ndarray
    ) -> None:
        """Fit the head's regression on the training walks; those of a large set, on a sample."""
        most = min(_MOST_REGRESSED_WALKS, _MOST_REGRESSED_NUMBERS // head.weight.shape[1])
        drawn = sample_of_all_classes(labels, most, self.recipe.seed)
        features = recognizer.features(self.walks[row] for row in rows[drawn].tolist())
        head.fit(features, torch.from_numpy(labels[drawn]), self.recipe.batches.balance)

    def _model(self, num_classes: int) -> GaitModel:
        offered = {"skeleton": self.skeleton, "dims": self.dims or 3, "inputs": self._inputs}
        model = build(self.recipe.model, GaitModel, num_classes=num_classes, **offered)
        if self.parent:
            weights = self.parent.model.state_dict()
            body = {name: value for name, value in weights.items() if not name.startswith("head.")}
            model.load_state_dict(model.state_dict() | body)
        return model


def open_dataset(spec: Spec) -> GaitDataset:
    """Open the dataset that a recipe's ``data`` section describes."""
    if spec.get("name") == "WalkFolder" and not spec.get("root"):
        raise ValueError("this recipe trains on your own folder: name it with --data.root")
    return build(spec, GaitDataset)


def _without_paths(recipe: Recipe) -> dict[str, Any]:
    """Give the settings without this machine's folders, since a saved model is passed around."""
    data = {key: value for key, value in recipe.data.items() if key not in DATA_FOLDERS}
    trainer = {k: v for k, v in recipe.trainer.items() if k not in _LOCAL_TRAINER_SETTINGS}
    init = recipe.init and Path(recipe.init).name
    return asdict(replace(recipe, data=data, trainer=trainer, init=init))
