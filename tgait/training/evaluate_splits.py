"""The splits that an evaluation puts every model through."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pandas import DataFrame

from tgait import evaluation
from tgait.datasets import GaitDataset
from tgait.evaluation import Split
from tgait.training.seen_walks import table_for, without_held_out

SplitKind = Literal["grouped", "random", "published"]


def make_splits(
    walks: GaitDataset,
    groups: np.ndarray,
    task: str,
    kind: SplitKind,
    folds: int,
    val: float,
    seed: int,
) -> list[Split]:
    """Give one seed's splits; ``val`` is the share of a fold's training walks to validate on."""
    table, name = table_for(task, walks), walks.root or type(walks).__name__
    if kind == "published":
        if (split := walks.split(seed)) is None or not len(split.test):
            raise ValueError(f"{name}: this dataset has no published split with test walks")
        return [split]
    if kind not in ("grouped", "random"):
        raise ValueError(f"split must be 'grouped', 'random' or 'published', not {kind!r}")
    if folds < 2:
        raise ValueError(f"cross-validation needs at least 2 folds, not {folds}")
    if task == "identify":
        if kind == "random":
            raise ValueError("identification is scored on unseen people, so folds cannot be random")
        splits = _folds_of_people(table, folds, val, seed)
    elif kind == "random":
        note = "random folds, which leak: one person's or recording's walks fall on both sides"
        drawn = evaluation.folds(table, None, folds, seed, val)
        splits = [replace(split, note=note) for split in drawn]
    else:
        splits = evaluation.folds(table, groups, folds, seed, val)
    if len(splits) < 2:
        need = "four people with two recordings" if task == "identify" else "two groups to a class"
        raise ValueError(f"{name}: too few walks to cross-validate, which needs {need}")
    return splits


def unspoilt(splits: list[Split], spoilt: np.ndarray, groups: np.ndarray, task: str) -> list[Split]:
    """Apply ``without_held_out`` to each split, and drop those that are left with no test."""
    splits = [without_held_out(split, spoilt, groups, task) for split in splits]
    if kept := [split for split in splits if len(split.test)]:
        return kept
    raise ValueError(
        f"--init: that model was trained on {spoilt.sum()} of these {len(spoilt)} walks or their "
        "people, which leaves too few to score on"
    )


def _folds_of_people(table: DataFrame, folds: int, val: float, seed: int) -> list[Split]:
    """Deal out the people who have two recordings, at least two to a fold; the rest only train."""
    people = table["label"]
    recordings = table.get("recording", table["source"]).groupby(people).nunique()
    testable = np.random.default_rng(seed).permutation(recordings.index[recordings > 1].tolist())
    count, splits = min(folds, len(testable) // 2), []
    for number in range(count):
        tested = people.isin(testable[number::count]).to_numpy()
        rest = np.flatnonzero(~tested)
        inner = evaluation.hold_out_people(table.iloc[rest], val, 0, seed)
        note = "folds of people: nobody who is scored was trained on, and a gallery is one fold"
        splits.append(Split(rest[inner.train], rest[inner.val], np.flatnonzero(tested), note))
    return splits
