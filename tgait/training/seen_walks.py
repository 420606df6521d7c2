"""Knowing the walks that a model was trained on, so that it is never scored on them."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch
from pandas import DataFrame
from torch import Tensor

from tgait.data import GaitData
from tgait.datasets import GaitDataset
from tgait.evaluation import Protocol, Split
from tgait.evaluation.leaks import with_recordings
from tgait.inference import Recognizer

TRAINED_ON = "trained_on"
"""The entry of a recognizer's statistics that has its training walks' digests."""


def walk_digests(walks: Iterable[GaitData]) -> Tensor:
    """Give a number for each raw walk that tells it from any other, and nothing else about it.

    A folder's skeleton depends on what else is in it, so put the walks on the model's first.
    """

    def digest(walk: GaitData) -> int:
        values = walk.silhouette if walk.pose is None else walk.pose
        return int.from_bytes(hashlib.sha256(values.contiguous().numpy()).digest()[:7])

    return torch.tensor([digest(walk) for walk in walks], dtype=torch.long)


def was_trained_on(recognizer: Recognizer, digests: Tensor) -> np.ndarray:
    """Mark the walks that a model, or one that it was fine-tuned from, has learnt from."""
    return torch.isin(digests, recognizer.statistics.get(TRAINED_ON, digests[:0])).numpy()


def table_for(task: str, walks: GaitDataset) -> DataFrame:
    """Give the table to split and score by, so that no walk is matched with its own frames.

    A dataset's own protocol is left as it was published.
    """
    all_against_all = task == "identify" and walks.protocol == Protocol()
    return with_recordings(walks.table, walks.overlaps()) if all_against_all else walks.table


def without_held_out(split: Split, spoilt: np.ndarray, groups: np.ndarray, task: str) -> Split:
    """Move the marked rows to the training side.

    Args:
        split: The split as it was drawn.
        spoilt: For each row, whether the model that is fine-tuned knows it.
        groups: Each row's group.
        task: For ``"identify"``, the groups are people, and a side needs two to be scored.
    """
    if not spoilt.any():
        return split
    val, test = (rows[~spoilt[rows]] for rows in (split.val, split.test))
    if task == "identify":
        val, test = (rows if len(set(groups[rows])) > 1 else rows[:0] for rows in (val, test))
    train = np.setdiff1d(np.concatenate([split.train, split.val, split.test]), [*val, *test])
    note = (
        f"{split.note}; {spoilt.sum()} of {len(spoilt)} walks are never held out, as the model "
        "that is fine-tuned was trained on them or their people"
    )
    return replace(split, train=train, val=val, test=test, note=note)
