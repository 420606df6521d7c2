"""Batches for training, the same for a given seed however they are loaded or resumed."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset
from torch_geometric.data import Batch
from torch_geometric.transforms import BaseTransform, Compose

from tgait.data import GaitData
from tgait.datasets import GaitDataset
from tgait.recipes import Recipe
from tgait.training.blends import Blends
from tgait.training.sampler import PKSampler
from tgait.training.walk_pool import WalkPool
from tgait.transforms import BatchTransform, RandomCrop

_BURST = 10


class WalkDataModule(LightningDataModule):
    """Serves some rows of a prepared dataset for training, and others for validation.

    Args:
        walks: The prepared dataset.
        train: The rows to train on.
        labels: The target of each of those rows.
        val: The rows to validate on.
        augment: Applied to each training walk that is drawn.
        recipe: Gives the task, the seed and the batches' settings.
        blends: Applied before the augmentations.
    """

    def __init__(
        self,
        walks: GaitDataset,
        train: np.ndarray,
        labels: np.ndarray,
        val: np.ndarray,
        augment: Sequence[BaseTransform],
        recipe: Recipe,
        blends: Blends | None = None,
    ) -> None:
        super().__init__()
        self.batches = _AugmentedBatches(
            walks[train.tolist()], labels, augment, recipe.batches.workers, blends
        )
        self.labels, self.val, self.recipe = labels, val, recipe

    def train_dataloader(self) -> DataLoader:
        """Give the current epoch's batches; the trainer asks anew for each epoch."""
        assert self.trainer is not None
        # On resuming, current_epoch still lags by one at this point.
        epoch = self.trainer.fit_loop.epoch_progress.current.processed  # type: ignore[attr-defined]
        rank, world_size = self.trainer.global_rank, self.trainer.world_size
        settings, seed = self.recipe.batches, self.recipe.seed
        count = max(settings.per_epoch, math.ceil(len(self.labels) / (settings.size * world_size)))
        if self.recipe.task == "identify":
            people = max(2, settings.size // settings.walks_each)
            sampler = PKSampler(
                self.labels, people, settings.walks_each, count, seed, rank, world_size
            )
            sampler.set_epoch(epoch)
            batches = list(sampler)
        else:
            random = np.random.default_rng([seed, epoch])
            drawn = _draw(self.labels, count * world_size * settings.size, settings.balance, random)
            batches = drawn.reshape(count, world_size, -1)[:, rank].tolist()
        seeds = np.random.SeedSequence([seed, epoch, rank]).generate_state(count).tolist()
        # Workers and a GPU run beside this thread, and would stand idle during a burst.
        alone = not settings.workers and self.trainer.strategy.root_device.type == "cpu"
        return (_BurstLoader if alone else DataLoader)(
            self.batches,
            batch_size=None,
            sampler=list(zip(seeds, batches, strict=True)),
            num_workers=settings.workers,
            collate_fn=_unchanged,
        )

    def val_dataloader(self) -> DataLoader:
        """Give one batch, the numbers of all validation rows, for the module to share out."""
        return DataLoader([self.val], batch_size=None, collate_fn=_unchanged)  # type: ignore[arg-type]

    def transfer_batch_to_device(self, batch: Any, device: torch.device, loader: int) -> Any:
        """Leave a batch that is already in place, rather than copying it attribute by attribute."""
        if device.type == "cpu":
            return batch
        return super().transfer_batch_to_device(batch, device, loader)


class _BurstLoader(DataLoader):
    """Makes several batches in a row, since the first after a step finds the CPU's caches cold."""

    def __iter__(self) -> Iterator[GaitData]:  # type: ignore[override]
        batches = super().__iter__()
        while burst := list(islice(batches, _BURST)):
            yield from burst


class _AugmentedBatches(Dataset):
    """Turns a seed and some positions among the training rows into a batch."""

    def __init__(
        self,
        walks: GaitDataset,
        labels: np.ndarray,
        augment: Sequence[BaseTransform],
        workers: int,
        blends: Blends | None = None,
    ) -> None:
        self.walks, self.labels, self.blends = walks, labels, blends
        singly = len(augment)
        while singly and isinstance(augment[singly - 1], BatchTransform):
            singly -= 1
        # A blend is made in the batch, and must come before a mirror or a turn. A crop may lead.
        lead = int(singly > 0 and type(augment[0]) is RandomCrop)
        if blends and singly > lead:
            augment = [*augment[:lead], _OnEachWalk(augment[lead:singly]), *augment[singly:]]
            singly = lead
        # Calling a Compose would copy the walk, which each of its transforms does anyway.
        self.on_walk, self.on_batch = Compose(augment[:singly]), Compose(augment[singly:])
        # Each worker would be sent a copy of the pool, in every epoch.
        pooled = lead and not workers and WalkPool.can_hold(walks)
        self.pool = WalkPool(walks) if pooled else None

    def __getitem__(self, draw: tuple[int, list[int]]) -> GaitData:
        seed, positions = draw
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            batch, labels = self._joined(positions), torch.from_numpy(self.labels[positions])
            if self.blends:
                labels = self.blends(batch, labels)
            batch = self.on_batch.forward(batch)
        batch.y = labels
        return batch

    def _joined(self, positions: list[int]) -> Batch:
        if self.pool is None:
            return Batch.from_data_list([self.on_walk.forward(self.walks[i]) for i in positions])
        (crop, *others), lengths = self.on_walk.transforms, self.pool.lengths
        crops = (crop.draw(lengths[i]) for i in positions)
        if not others:
            return self.pool.batch(positions, list(crops))
        walks = map(self.pool.walk, positions, crops)
        return Batch.from_data_list(list(map(Compose(others).forward, walks)))


class _OnEachWalk(Compose):
    """Takes a batch apart for transforms that take single walks."""

    def forward(self, batch: Batch) -> Batch:
        return Batch.from_data_list(list(map(super().forward, batch.to_data_list())))


def _draw(
    labels: np.ndarray, count: int, balance: float, random: np.random.Generator
) -> np.ndarray:
    """Draw each walk as nearly its due number of times as can be, in random order."""
    order = random.permutation(len(labels))
    due = np.cumsum(np.bincount(labels)[labels[order]] ** -float(balance))
    marks = (np.arange(count) + random.random()) * due[-1] / count
    return random.permutation(order[due.searchsorted(marks).clip(max=len(order) - 1)])


def _unchanged(batch: Any) -> Any:
    return batch
