"""From each fit's held-out answers to a row of an evaluation's table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tgait.datasets import GaitDataset
from tgait.evaluation import Split, classification_scores, tallies
from tgait.evaluation.intervals import difference_interval, interval, paired_p
from tgait.evaluation.tables import SCORE_NAMES
from tgait.training.seen_walks import table_for

_STATISTICS = {
    "classify": {"accuracy": tallies.accuracy, "macro_f1": tallies.macro_f1},
    "identify": {"rank1": tallies.rank1, "map": tallies.mean_average_precision},
}
_COUNTS = ("walks", "unmatched", "confusion")


class Scorer:
    """Scores one model after another on the same splits, each against the first.

    Args:
        walks: The dataset that the splits' rows are of.
        task: ``"classify"`` or ``"identify"``.
        groups: For each walk, the number of the group that it is resampled with.
        splits: Each seed's splits.

    Attributes:
        headline: The score that counts most.
        groups: How many groups have test walks.
    """

    def __init__(
        self, walks: GaitDataset, task: str, groups: np.ndarray, splits: Sequence[Sequence[Split]]
    ) -> None:
        self._walks, self._task, self._splits = walks, task, splits
        self._table = table_for(task, walks)
        self._labels = np.searchsorted(walks.classes, self._table["label"].tolist())
        tested = np.unique(groups[np.concatenate([one.test for seed in splits for one in seed])])
        self._group, self.groups = tested.searchsorted(groups), len(tested)
        self.headline = next(iter(_STATISTICS[task]))
        self._first: tuple[dict[str, Any], np.ndarray] | None = None

    def score(self, outputs: Sequence[Sequence[Tensor]]) -> dict[str, Any]:
        """Score a model by its probabilities or embeddings for each seed's and split's test walks.

        Returns:
            The scores as ``fit`` gives them, averaged over seeds; ``by_seed``, ``sd`` over seeds,
            ``intervals``, and the ``difference`` from the first model.
        """
        one_seed = self._matches if self._task == "identify" else self._classes
        by_seed, counts = zip(*map(one_seed, outputs, self._splits), strict=True)
        row, ours = _merged(by_seed, [1] * len(by_seed)), np.stack(counts, 1)
        each = {key: [scores[key] for scores in by_seed] for key in SCORE_NAMES if key in row}
        sd = {key: float(np.std(x, ddof=1)) if len(x) > 1 else None for key, x in each.items()}
        row |= {"by_seed": each, "sd": sd, "intervals": {}, "difference": {}}

        for key, statistic in _STATISTICS[self._task].items():
            # With camera views, the protocol's mean is over pairs of views and not quite over
            # probes, so an interval is moved to lie around it.
            shift = row[key] - statistic(ours.sum(0)[None])[0]
            row["intervals"][key] = _moved(interval(ours, statistic), shift, 0)
            if self._first:
                first, theirs = self._first
                shift -= first[key] - statistic(theirs.sum(0)[None])[0]
                row["difference"][key] = {
                    "value": row[key] - first[key],
                    "interval": _moved(difference_interval(ours, theirs, statistic), shift, -100),
                    "p": paired_p(ours, theirs, statistic),
                }
        self._first = self._first or (row, ours)
        return row

    def _classes(
        self, outputs: Sequence[Tensor], splits: Sequence[Split]
    ) -> tuple[dict[str, Any], np.ndarray]:
        pooled, rows = torch.cat(list(outputs)), np.concatenate([split.test for split in splits])
        return (
            classification_scores(pooled, self._labels[rows], self._walks.classes),
            tallies.class_tallies(pooled, self._labels[rows], self._group[rows], self.groups),
        )

    def _matches(
        self, outputs: Sequence[Tensor], splits: Sequence[Split]
    ) -> tuple[dict[str, Any], np.ndarray]:
        """Score each fold on its own, since two models' embeddings cannot be compared."""
        protocol, scores, counts = self._walks.protocol, [], []
        for embeddings, split in zip(outputs, splits, strict=True):
            table, groups = self._table.iloc[split.test], self._group[split.test]
            scores.append(protocol.score(embeddings, table))
            counts.append(tallies.match_tallies(protocol, embeddings, table, groups, self.groups))
        return _merged(scores, [fold[:, 1].sum() for fold in counts]), np.sum(counts, 0)


def _merged(values: Sequence[Any], weights: Sequence[float], key: str = "") -> Any:
    """Average scores entry by entry, wherever they have it; counts are added up instead."""
    present = [pair for pair in zip(values, weights, strict=True) if pair[0] is not None]
    if not present:
        return None
    values, weights = zip(*present, strict=True)
    if isinstance(values[0], dict):
        names = dict.fromkeys(name for value in values for name in value)
        # The keys under "recall" and "views" are a user's, and may be anything.
        own = key not in ("recall", "views")
        return {
            name: _merged([value.get(name) for value in values], weights, name if own else "")
            for name in names
        }
    return (np.sum(values, 0) if key in _COUNTS else np.average(values, 0, weights)).tolist()


def _moved(ends: tuple[float, float] | None, shift: float, least: float) -> list[float] | None:
    return ends and np.clip(np.add(ends, shift), least, 100).tolist()
