"""Dividing a dataset's walks into training, validation and test sets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from pandas import DataFrame

_FEWEST_TRAINING_PEOPLE = 4
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class Split:
    """Rows of a dataset's table, as sorted arrays of positions; ``val`` or ``test`` may be empty.

    Attributes:
        train: The rows to train on.
        val: The rows to choose settings and checkpoints on.
        test: The rows to report on.
        note: What a score on this split means, to be printed beside it.
    """

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray
    note: str

    @classmethod
    def of(cls, val: ArrayLike, test: ArrayLike, note: str) -> Split:
        """Make a split from masks of the validation and test rows; the rest are for training."""
        val, test = np.asarray(val, bool), np.asarray(test, bool)
        return cls(np.flatnonzero(~(val | test)), np.flatnonzero(val), np.flatnonzero(test), note)


def hold_out(
    table: DataFrame,
    groups: ArrayLike | None = None,
    val: float = 0.1,
    test: float = 0.2,
    seed: int = 0,
) -> Split:
    """Set whole groups of walks aside, with classes as even as the groups allow.

    Every class stays in training, even if that leaves ``val`` or ``test`` empty. Both are empty if
    only one class has walks to spare, since always answering with that class would score 100%.

    Args:
        table: The dataset's table.
        groups: A number for each walk, from :func:`related_groups`; walks that share one stay
            together. By default each walk is its own group.
        val: The share of walks wanted for validation.
        test: The share wanted for testing.
        seed: Picks the split.
    """
    _check_shares(val, test)
    groups = _numbered(table, groups)
    side = _deal(table, groups, [1 - val - test, test, val], seed, rotating=False)
    note = _note(table, groups) + (_untested_classes(table, side == 1) if test else "")
    if test and not (side == 1).any():
        note = "no test walks: too few classes have a second subject or recording to set aside"
    return Split.of(side == 2, side == 1, note)


def folds(
    table: DataFrame, groups: ArrayLike | None = None, k: int = 5, seed: int = 0, val: float = 0.1
) -> list[Split]:
    """Give splits for cross-validation, as :func:`hold_out` makes them.

    Each walk is tested once, except that a group which holds all of some class is always trained
    on. With too few groups there are fewer than ``k`` folds, or none. ``val`` is a share of each
    fold's training walks.
    """
    if k < 2:
        raise ValueError(f"cross-validation needs at least 2 folds, not {k}")
    groups = _numbered(table, groups)
    fold = _deal(table, groups, [1 / k] * k, seed, rotating=True)
    note = _note(table, groups)
    if untested := int((fold < 0).sum()):
        note += f"; {untested} of {len(table)} walks are never tested, as a class depends on them"
        note += _untested_classes(table, fold >= 0)
    splits = []
    for number in np.unique(fold[fold >= 0]):
        rest, test = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        inner = hold_out(table.iloc[rest], groups[rest], val, 0, seed + int(number))
        splits.append(Split(rest[inner.train], rest[inner.val], test, note))
    return splits


def hold_out_people(
    table: DataFrame, val: float = 0.1, test: float = 0.2, seed: int = 0, never: Iterable[str] = ()
) -> Split:
    """Split walks labelled by person, so that no person is in two sets.

    A held-out set needs two people who each have two recordings, and training keeps at least
    four people. Failing that, first ``val`` and then ``test`` is empty.

    Args:
        table: The dataset's table; ``label`` is the person.
        val: The share of people wanted for validation.
        test: The share wanted for testing.
        seed: Picks the people.
        never: People who have to stay in training.
    """
    _check_shares(val, test)
    people = table["label"]
    recordings = table["recording"] if "recording" in table else table.index.to_series()
    counts = recordings.groupby(people.to_numpy()).nunique()
    candidates = np.random.default_rng(seed).permutation(counts.index[counts > 1].tolist())
    # Two people with several recordings stay, to show training what varies within a person.
    spare = min(len(counts) - _FEWEST_TRAINING_PEOPLE, len(candidates) - 2)
    candidates = candidates[~np.isin(candidates, list(never))]
    spare = min(spare, len(candidates))
    chosen = []
    for share in (test, val):
        size = min(max(round(share * len(counts)), 2), spare) if share and spare >= 2 else 0
        chosen.append(candidates[:size])
        candidates, spare = candidates[size:], spare - size

    note = "split by person: nobody who is scored was trained on"
    wanted = zip(("test", "validation"), (test, val), chosen, strict=True)
    if empty := [name for name, share, held in wanted if share and not len(held)]:
        note += f"; too few people have several recordings to spare any for {' or '.join(empty)}"
    return Split.of(people.isin(chosen[1]), people.isin(chosen[0]), note)


def _check_shares(val: float, test: float) -> None:
    if min(val, test) < 0 or val + test >= 1:
        raise ValueError(f"val and test must be shares that add up to under 1, not {val}, {test}")


def _numbered(table: DataFrame, groups: ArrayLike | None) -> np.ndarray:
    if groups is None:
        return np.arange(len(table))
    return np.unique(np.asarray(groups), return_inverse=True)[1]


def _note(table: DataFrame, groups: np.ndarray) -> str:
    if "subject" in table:
        if table.assign(group=groups).groupby("subject")["group"].nunique().max() == 1:
            return "split by subject"
        return "not split by subject: the same people are on both sides"
    how = "split by contiguous block" if "order" in table else "no subject column"
    return f"{how}: the same people may be on both sides"


def _untested_classes(table: DataFrame, tested: np.ndarray) -> str:
    missing = sorted(map(str, set(table["label"]) - set(table["label"][tested])))
    others = f" and {len(missing) - _MOST_NAMED} more" if len(missing) > _MOST_NAMED else ""
    return f"; not tested: {', '.join(missing[:_MOST_NAMED])}{others}" if missing else ""


def _deal(
    table: DataFrame, groups: np.ndarray, shares: Sequence[float], seed: int, rotating: bool
) -> np.ndarray:
    """Give each walk's side, dealing out one group after another to where it is most lacking.

    With ``rotating``, each side will be held out in turn, and a group that none may take gets -1.
    Otherwise side 0 is for training, and all the others are held out together.
    """
    labels, classes = table["label"].factorize()
    counts = np.zeros((groups.max() + 1, len(classes)))
    np.add.at(counts, (groups, labels), 1)
    totals, share = counts.sum(0), np.asarray(shares)
    # Groups that weigh most in some class go first, while there is room to make up for them.
    weight = (counts / totals).max(1)
    if counts[weight < 1].any(0).sum() < min(2, len(classes)):
        return np.full(len(groups), -1 if rotating else 0)
    jitter = np.random.default_rng(seed).uniform(0.5, 1, len(counts))
    order = np.argsort(-np.where(weight == 1, 2, weight * jitter))

    held, sides = np.zeros((len(share), len(classes))), np.full(len(counts), -1)
    for dealt, group in enumerate(order):
        walks = counts[group]
        away = held if rotating else np.broadcast_to(held[1:].sum(0), held.shape)
        may_take = (away + walks < totals).all(1) & (share > 0)
        may_take[0] |= not rotating
        empty = np.flatnonzero(may_take & ~held.any(1))
        if len(order) - dealt <= len(empty):
            sides[group] = empty[0]
        elif may_take.any():
            # The rise in the sum of held^2 / (share * total), which is least when each side has
            # its share of each class. Ties go to the emptiest side.
            rise = (2 * held + walks) @ (walks / totals) + 1e-9 * held.sum(1)
            takers = np.flatnonzero(may_take)
            sides[group] = takers[(rise[takers] / share[takers]).argmin()]
        else:
            continue
        held[sides[group]] += walks
    return sides[groups]
