"""The Lightning modules: one for each task, around any model."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torchmetrics import MeanMetric, MetricCollection
from torchmetrics.classification import MulticlassAccuracy, MulticlassF1Score

from tgait.data import GaitData
from tgait.models import GaitModel
from tgait.nn import PartClassifier
from tgait.recipes import Recipe
from tgait.training.optimizer import build_optimizer
from tgait.training.triplet import part_triplet_loss

_STEPS_BETWEEN_CHECKS = 25
"""Looking at the loss makes a GPU wait, so it is not done at every step."""


class Classifier(LightningModule):
    """Trains a model to give each walk's class.

    Args:
        model: The network.
        num_classes: Its number of logits, and that of ``passing_head``.
        recipe: Gives the loss, the optimizer and the seed.
        validate: Scores the model as it stands on some rows of the dataset.
        passing_head: Gives the logits of further classes, which exist only in training.

    Attributes:
        history: For each epoch, its training and validation figures.
        best: The weights that did best on validation, if the recipe asks for them.
    """

    headline: tuple[str, ...] = ("accuracy", "macro_f1")
    """The validation scores to show; the first picks the best weights."""

    def __init__(
        self,
        model: GaitModel,
        num_classes: int,
        recipe: Recipe,
        validate: Callable[[np.ndarray], dict[str, Any]],
        passing_head: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.model, self.recipe, self.validate = model, recipe, validate
        self.passing_head = passing_head
        self.mean_loss = MeanMetric(nan_strategy="disable")
        self.scores = MetricCollection(
            {
                "accuracy": MulticlassAccuracy(num_classes, average="micro", validate_args=False),
                "macro_f1": MulticlassF1Score(num_classes, validate_args=False),
            },
            compute_groups=False,
        )
        self.history: list[dict[str, float]] = []
        self.best: dict[str, Tensor] | None = None
        self._validated: dict[str, float] = {}
        self._seen: list[tuple[Tensor, Tensor]] = []

    @property
    def heads(self) -> list[nn.Module]:
        """What gives the logits, in the order of the classes."""
        return [self.model.head] + ([] if self.passing_head is None else [self.passing_head])

    def loss(self, embedding: Tensor, logits: Tensor, labels: Tensor) -> Tensor:
        """Give what is minimised."""
        settings, logits = self.recipe.loss, logits.float()
        if settings.logit_margin:
            right = torch.zeros_like(logits).scatter_(1, labels[:, None], 1)
            logits = logits - settings.logit_margin * right
        return cross_entropy(logits, labels, label_smoothing=settings.smoothing)

    def training_step(self, batch: GaitData, index: int) -> Tensor:
        embedding = self.model.embed(batch)
        logits = torch.cat([head(embedding) for head in self.heads], -1)
        loss = self.loss(embedding, logits, batch.y)
        self.mean_loss.update(loss.detach())
        self._seen.append((logits.detach().argmax(1), batch.y))
        if index % _STEPS_BETWEEN_CHECKS == 0:
            self._require_finite(loss.item())
        return loss

    def validation_step(self, rows: np.ndarray, index: int) -> None:
        if self._seen:
            self._require_finite(float(self.mean_loss.compute()))
        scores = self.validate(rows)
        self._validated = {f"val_{name}": scores[name] for name in self.headline}
        key = f"val_{self.headline[0]}"
        record = max((epoch[key] for epoch in self.history if key in epoch), default=-math.inf)
        if self.recipe.validation.keep == "best" and self._validated[key] >= record:
            self.best = copy.deepcopy(self.model.state_dict())

    def on_train_batch_start(self, batch: GaitData, index: int) -> None:
        # Dropout then draws the same in a resumed run, for which Lightning skips the epoch's hook.
        if index == 0:
            entropy = [self.recipe.seed, self.current_epoch, self.global_rank, 1]
            torch.manual_seed(np.random.SeedSequence(entropy).generate_state(1)[0])

    def on_train_epoch_end(self) -> None:
        self.scores.update(*map(torch.cat, zip(*self._seen, strict=True)))
        figures = {"loss": float(self.mean_loss.compute())}
        self._require_finite(figures["loss"])
        figures |= {name: 100 * float(value) for name, value in self.scores.compute().items()}
        figures |= self._validated
        self.log_dict(figures, rank_zero_only=True)
        self.history.append({"epoch": self.current_epoch + 1, **figures})
        self.mean_loss.reset()
        self.scores.reset()
        self._validated, self._seen = {}, []

    def configure_optimizers(self) -> Any:
        steps = int(self.trainer.estimated_stepping_batches)
        # In mixed precision, Lightning refuses to clip the gradients of a fused optimizer.
        fused = not self.trainer.gradient_clip_val
        optimizer, schedule = build_optimizer(self, self.recipe.optimizer, steps, fused)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(history=self.history, best=self.best)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history, self.best = checkpoint["history"], checkpoint["best"]

    def _require_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise ValueError(
                f"the loss is {loss} in epoch {self.current_epoch + 1}, so training has diverged: "
                f"lower --optimizer.lr from {self.recipe.optimizer.lr}, or look for huge "
                "coordinates in the data"
            )


class Identifier(Classifier):
    """Trains a model whose embeddings tell people apart, on batches of several walks of each."""

    headline = ("rank1", "map")

    def loss(self, embedding: Tensor, logits: Tensor, labels: Tensor) -> Tensor:
        self._embedding = parts = embedding.reshape(len(embedding), -1, embedding.shape[-1])
        triplet = part_triplet_loss(parts, labels, self.recipe.loss.margin)
        if heads := [head for head in self.heads if isinstance(head, PartClassifier)]:
            # Each part answers for itself, or the quickest learner would let the others idle.
            logits = torch.cat([head.by_part(parts) for head in heads], -1).transpose(1, 2)
            labels = labels[:, None].expand(-1, parts.shape[1])
        return super().loss(embedding, logits, labels) + self.recipe.loss.triplet * triplet

    def on_train_epoch_end(self) -> None:
        super().on_train_epoch_end()
        embedding = self._embedding.detach().float()
        if embedding.std(0).mean() <= 1e-5 * embedding.abs().mean():
            raise ValueError(
                f"the embeddings have collapsed in epoch {self.current_epoch + 1}: all walks get "
                "the same one. Either the walks do not differ, or --optimizer.lr or "
                "--optimizer.weight_decay is too high"
            )
