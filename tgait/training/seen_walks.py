"""Knowing the walks that a model was trained on, so that it is never scored on them."""

import hashlib
import zlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch
from pandas import DataFrame
from torch import Tensor

from tgait.data import GaitData
from tgait.datasets import GaitDataset
from tgait.evaluation import Protocol, Split
from tgait.evaluation.leaks import leak_sentence, with_recordings
from tgait.inference import Recognizer

TRAINED_ON = "trained_on"
"""The entry of a recognizer's statistics that has :func:`walk_marks` of its training walks."""

MAY_KNOW_PEOPLE = "; the first model may know these people from other recordings"
"""Ends the note on a fine-tuned model's scores, since a model cannot be asked whom it has met."""

_RUN_FRAMES = 8
_FEWEST_RUNS, _FRAMES_A_RUN = 8, 12
"""How many runs are kept of a short walk, and for how many frames of a long one each stands."""
_MIXERS = np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, _RUN_FRAMES + 1, dtype=np.uint64)


def walk_digests(walks: Iterable[GaitData]) -> Tensor:
    """Give a number for each raw walk that tells it from any other, and nothing else about it."""
    return torch.tensor([_digest(_values(walk)) for walk in walks], dtype=torch.long)


def walk_marks(walks: Iterable[GaitData]) -> list[Tensor]:
    """Give each raw walk's digest, then those of a sample of its runs of frames.

    The runs lie anywhere in the walk, so a clip of a few seconds from it all but surely has one.
    A folder's skeleton depends on what else is in it, so put the walks on the model's first.
    """
    return [
        torch.tensor(marks[: 1 + max(_FEWEST_RUNS, len(marks) // _FRAMES_A_RUN)])
        for marks in map(_all_marks, walks)
    ]


def was_trained_on(recognizer: Recognizer, walks: Iterable[GaitData]) -> np.ndarray:
    """Mark the raw walks with frames that a model, or one it was fine-tuned from, learnt from."""
    known = set(recognizer.statistics.get(TRAINED_ON, torch.empty(0)).tolist())
    marks = (_all_marks(recognizer.on_skeleton(walk)) for walk in walks)
    return np.array([not known.isdisjoint(some.tolist()) for some in marks], bool)


def known_names(recognizer: Recognizer | None) -> list[str]:
    """Name the people whom a model was trained on; only an identity model keeps their names."""
    return recognizer.classes if recognizer and recognizer.task == "identify" else []


def namesake_leaks(
    names: Iterable[str], table: DataFrame, task: str, splits: Iterable[Split]
) -> list[str]:
    """Say so if people with any of these :func:`known_names` are held out."""
    people = table.get("label" if task == "identify" else "subject")
    held_out = np.concatenate([rows for split in splits for rows in (split.val, split.test)])
    found = set() if people is None else set(people.iloc[held_out]).intersection(names)
    return leak_sentence("held-out people with a name that the first model was trained on", found)


def _values(walk: GaitData) -> np.ndarray:
    return (walk.silhouette if walk.pose is None else walk.pose).contiguous().numpy()


def _digest(values: np.ndarray) -> int:
    return int.from_bytes(hashlib.sha256(values.data).digest()[:7])


def _all_marks(walk: GaitData) -> np.ndarray:
    """Give a walk's digest, then a hash of each run of frames, smallest first."""
    values = _values(walk)
    frames = np.array([zlib.crc32(frame) for frame in values], np.uint64)
    starts = np.arange(len(frames) - _RUN_FRAMES + 1)
    runs = frames[starts[:, None] + np.arange(_RUN_FRAMES)]
    # Unrelated files can share a T-pose, a gap or a blank image, but not a movement.
    moving = runs[(runs[:, 1:] != runs[:, :-1]).sum(1) >= _RUN_FRAMES // 2 - 1]
    return np.append(_digest(values), np.unique(moving @ _MIXERS).view(np.int64))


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
