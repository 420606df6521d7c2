"""Batches of a few walks from each of a few people, as a triplet loss needs."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from torch.utils.data import Sampler

_LEAST_OF_A_CLASS = 10


class PKSampler(Sampler[list[int]]):
    """A ``batch_sampler`` of ``people`` x ``walks_each`` indices, fixed by the seed and the epoch.

    Every process gets a whole batch of its own, and as many batches as the others. Within a step
    they get different people, as far as there are enough. Under Lightning, pass
    ``use_distributed_sampler=False``.

    Args:
        labels: Each walk's person.
        people: Distinct people in a batch; all of them if there are fewer.
        walks_each: Walks of each. A person with fewer has them repeated evenly.
        batches: Batches in an epoch, in each process.
        seed: The same in all processes.
        rank: This process's number.
        world_size: The number of processes.
    """

    def __init__(
        self,
        labels: ArrayLike,
        people: int,
        walks_each: int,
        batches: int,
        seed: int,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        _, person, counts = np.unique(np.asarray(labels), return_inverse=True, return_counts=True)
        if not len(counts):
            raise ValueError("there are no walks to draw batches from")
        if min(people, walks_each, batches) < 1:
            raise ValueError("people, walks_each and batches must each be at least 1")
        if not 0 <= rank < world_size:
            raise ValueError(f"there is no rank {rank} among {world_size} processes")
        self._walks = np.split(person.ravel().argsort(kind="stable"), counts.cumsum()[:-1])
        self.people, self.walks_each, self.batches = min(people, len(counts)), walks_each, batches
        self.seed, self.rank, self.world_size, self.epoch = seed, rank, world_size, 0

    @property
    def sampler(self) -> Self:
        """Itself: Lightning looks for :meth:`set_epoch` on ``batch_sampler.sampler``."""
        return self

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch whose batches the next iteration gives."""
        self.epoch = epoch

    def __len__(self) -> int:
        return self.batches

    def __iter__(self) -> Iterator[list[int]]:
        shared = np.random.default_rng([self.seed, self.epoch, 0])
        own = np.random.default_rng([self.seed, self.epoch, 1 + self.rank])
        needed = min(self.people * self.world_size, len(self._walks))
        places = (self.rank * self.people + np.arange(self.people)) % needed
        turns = np.arange(self.walks_each)
        for _ in range(self.batches):
            chosen = shared.choice(len(self._walks), needed, replace=False)[places]
            walks = [own.permutation(self._walks[i]).take(turns, mode="wrap") for i in chosen]
            yield np.concatenate(walks).tolist()


def sample_of_all_classes(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Draw positions without repeats: a few of every class first, then each class in proportion."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_class = shuffled[labels[shuffled].argsort(kind="stable")]
    classes = labels[by_class]
    place = np.arange(len(labels)) - classes.searchsorted(classes) - _LEAST_OF_A_CLASS
    turn = np.where(place < 0, place, place / np.bincount(labels)[classes])
    return np.sort(by_class[turn.argsort(kind="stable")[:count]])
