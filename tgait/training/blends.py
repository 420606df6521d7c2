"""More people to train on, made of pairs of the real ones."""

import numpy as np
import torch
from torch import Tensor

from tgait.data import GaitData
from tgait.datasets import GaitDataset
from tgait.transforms.augment import shift_joints

_SHARE = 0.6
_MOST_PEOPLE = 2000
"""Real and blended. A larger set has no need of blends, and each one widens the classifier."""


def blends_each(people: int, wanted: int) -> int:
    """Give how many of the ``wanted`` blends to make of each of so many real people."""
    return max(0, min(wanted, people - 1, _MOST_PEOPLE // people - 1))


class Blends:
    """Shifts a person's poses towards another's mean pose, and labels the result as somebody new.

    A network that tells only a few dozen people apart learns no more of a body than that takes.
    A blend keeps a real walk's movement and tracking faults, on another build and posture.

    Args:
        walks: The training walks, in a canonical pose.
        people: ``(walks,)``, who made each, numbered from 0.
        each: How many blends to make of a person, from :func:`blends_each`.
        seed: Picks whom each is blended with.
    """

    def __init__(self, walks: GaitDataset, people: np.ndarray, each: int, seed: int) -> None:
        real = int(people.max()) + 1
        of_walks = torch.stack([walk.require("pose").nanmean(0) for walk in walks])
        means = torch.stack([of_walks[people == person].nanmean(0) for person in range(real)])
        random = np.random.default_rng(seed)
        steps = [[0, *1 + random.choice(real - 1, each, replace=False)] for _ in range(real)]
        partners = (torch.arange(real) + torch.tensor(steps).T) % real
        self._shifts = _SHARE * (means[partners] - means).nan_to_num()

    def __call__(self, batch: GaitData, people: Tensor) -> Tensor:
        """Turn each person in a batch into one of their blends or none, and give the new labels.

        Blends are numbered after the real people.
        """
        versions, real = self._shifts.shape[:2]
        # One draw for all of a person's walks, so that the batch keeps its pairs.
        version = torch.randint(versions, (real,))[people]
        shift_joints(batch, self._shifts[version, people])
        return people + real * version
