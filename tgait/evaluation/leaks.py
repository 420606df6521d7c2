"""Finding what two sides of a split have in common: people, recordings and frames."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tgait.evaluation.overlaps import Overlap
from tgait.evaluation.splits import Split

if TYPE_CHECKING:
    from pandas import DataFrame

_BLOCKS = 25
_EXAMPLE = ", such as "


def related_groups(table: DataFrame, overlaps: Sequence[Overlap] = ()) -> np.ndarray:
    """Number the walks so that those which must stay on one side of a split share a number.

    They are the walks of one ``subject`` (unless there is just one), the clips of one
    ``recording``, and walks that share frames. Neighbours are alike where a table has an ``order``
    column and no subjects, so it is then cut into 25 contiguous blocks.

    Args:
        table: The dataset's table.
        overlaps: What :func:`find_overlaps` found in its raw walks.
    """
    by_subject = "subject" in table and table["subject"].nunique() > 1
    groups = _linked(table, overlaps, ["recording", "subject"] if by_subject else ["recording"])
    if by_subject or "order" not in table:
        return groups
    place = table["order"].rank(method="first").groupby(groups).transform("min").to_numpy()
    return ((place - 1) * _BLOCKS // len(table)).astype(int)


def with_recordings(table: DataFrame, overlaps: Sequence[Overlap]) -> DataFrame:
    """Give one ``recording`` to a person's walks that share frames, such as a file and its copy.

    A :class:`Protocol` then never takes a match between them for recognition.
    """
    people = table["label"].tolist()
    if own := [pair for pair in overlaps if people[pair.first] == people[pair.second]]:
        names = table.get("recording", table["source"])
        recordings = names.groupby(_linked(table, own, ["recording"])).transform("first")
        return table.assign(recording=recordings)
    return table


def find_leaks(table: DataFrame, overlaps: Sequence[Overlap], split: Split) -> list[str]:
    """Say, a sentence for each kind, what is on two sides of a split; nothing if it is clean.

    Args:
        table: The dataset's table.
        overlaps: What :func:`find_overlaps` found in its raw walks.
        split: The split to check.
    """
    sides = {"training": split.train, "validation": split.val, "test": split.test}
    sources = table["source"].tolist()
    leaks = []
    for one, other in (("training", "test"), ("training", "validation"), ("validation", "test")):
        ours, theirs = set(sides[one].tolist()), set(sides[other].tolist())
        found: dict[str, Iterable[str]] = {
            kind: set(table[column].iloc[sides[one]]) & set(table[column].iloc[sides[other]])
            for column, kind in (("subject", "people"), ("recording", "recordings"))
            if column in table
        }
        crossing = [
            pair
            for pair in overlaps
            if {pair.first, pair.second} & ours and {pair.first, pair.second} & theirs
        ]
        for duplicate, kind in ((True, "duplicates"), (False, "overlapping clips")):
            found[kind] = [
                f"{sources[pair.first]} and {sources[pair.second]}"
                for pair in crossing
                if pair.duplicate == duplicate
            ]
        for kind, cases in found.items():
            leaks += leak_sentence(f"{kind} in both {one} and {other}", cases)
    return leaks


def leak_sentence(kind: str, cases: Iterable[str]) -> list[str]:
    """Count the cases of a kind of leak and name one; nothing if there are none."""
    names = sorted(cases)
    return [f"{kind}: {len(names)}{_EXAMPLE}{names[0]}"] if names else []


def leaks_of_all(
    table: DataFrame, overlaps: Sequence[Overlap], splits: Sequence[Split]
) -> list[str]:
    """Give one sentence for each kind of leak in some splits, from the first split that has it."""
    kinds = defaultdict(list)
    for split in splits:
        for leak in find_leaks(table, overlaps, split):
            kind, _, cases = leak.partition(":")
            kinds[kind].append(cases)
    return [
        kind + f" ({len(found)} of {len(splits)} splits)" * (len(splits) > 1) + f":{found[0]}"
        for kind, found in kinds.items()
    ]


def without_example(leak: str) -> str:
    """Give a leak's sentence without the person or file that it names, fit to be published."""
    return leak.partition(_EXAMPLE)[0]


def _linked(table: DataFrame, overlaps: Sequence[Overlap], columns: Sequence[str]) -> np.ndarray:
    """Number the sets of walks that are joined by frames, or by a value in one of the columns."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows = np.arange(len(table))
    links = [np.array([(pair.first, pair.second) for pair in overlaps], int).reshape(-1, 2).T]
    for column in table.columns.intersection(columns):
        _, firsts, codes = np.unique(table[column].to_numpy(), True, True)
        links.append(np.stack([rows, firsts[codes]]))
    ends = np.concatenate(links, 1)
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(rows), len(rows)))
    return connected_components(graph, directed=False)[1]
