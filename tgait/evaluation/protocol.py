"""Which walks are matched against which, and how well that went."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from tgait.evaluation.matching import distance

if TYPE_CHECKING:
    from pandas import DataFrame

Rows = Mapping[str, Sequence[Any]]
"""The rows of a table that have one of the listed values in each named column; all if empty."""

_RANKS = 20
_PROBES_AT_ONCE = 256
"""Ranking copies the distances several times, so it is done for a few probes at a time."""


@dataclass(frozen=True)
class Protocol:
    """An identification protocol. By default each walk is matched against all the others.

    A walk is never matched against itself or another clip of its ``recording``.

    Args:
        gallery: The rows that are enrolled.
        probes: The rows that are identified, as named sets.
        view: A column of camera views. The gallery is then limited to one view at a time, and
            scores are averaged over all pairs of a probe view and a different gallery view.
    """

    gallery: Rows = field(default_factory=dict)
    probes: Mapping[str, Rows] = field(default_factory=lambda: {"all": {}})
    view: str | None = None

    def score(self, embeddings: Tensor, table: DataFrame) -> dict[str, Any]:
        """Score the embeddings of some walks, in percent. A tie goes to the wrong person.

        Args:
            embeddings: ``(walks, parts, channels)`` or ``(walks, channels)``.
            table: Those walks' rows of the dataset's table; ``label`` is the person.

        Returns:
            ``rank1``, ``rank5``, ``map``, ``eer`` and ``cmc`` (ranks 1 to 20), each the mean over
            the probe sets, and ``probes``, which holds the same for each set that has walks. A
            set also gives its number of ``walks``, how many were ``unmatched`` because the
            gallery lacks their person, and with a view column ``views``: rank-1 by probe view.
            Unmatched probes are not scored; in a table of views they are misses, as in the papers.
        """
        if len(table) == 0:
            raise ValueError("there are no walks to score: the split is empty")
        if len(embeddings) != len(table):
            raise ValueError(f"there are {len(embeddings)} embeddings for {len(table)} walks")
        embeddings = torch.as_tensor(embeddings).detach().cpu()
        if not embeddings.isfinite().all():
            raise ValueError("the embeddings are not all finite")

        gallery, probes = self.rows(table)
        sets = {
            name: scores
            for name, rows in probes.items()
            if (scores := self._score_set(embeddings, table, rows, gallery))
        }
        if not sets:
            raise ValueError(
                f"none of these {len(table)} walks can be scored: a probe needs both its own "
                "person and somebody else in the gallery, from other recordings"
            )
        means = {
            key: np.mean([scores[key] for scores in sets.values()], 0).tolist()
            for key in ("rank1", "rank5", "map", "eer", "cmc")
        }
        return {**means, "probes": sets}

    def rows(self, table: DataFrame) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Give the positions in a table of the gallery, and of each set of probes."""
        probes = {name: _select(table, rows) for name, rows in self.probes.items()}
        return _select(table, self.gallery), probes

    def pairs(
        self, table: DataFrame, probes: np.ndarray, gallery: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Mark the ``(probes, gallery)`` pairs that count: those of one person, and the others."""

        def alike(column: str) -> np.ndarray:
            codes, _ = table[column].factorize()
            return codes[probes, None] == codes[gallery]

        allowed = ~alike("recording") if "recording" in table else probes[:, None] != gallery
        if self.view:
            allowed &= ~alike(self.view)
        same = alike("label")
        return allowed & same, allowed & ~same

    def _score_set(
        self, embeddings: Tensor, table: DataFrame, probes: np.ndarray, gallery: np.ndarray
    ) -> dict[str, Any] | None:
        own, other = self.pairs(table, probes, gallery)
        if not (own.any() and other.any()):
            return None
        distances = distance(embeddings[probes], embeddings[gallery]).numpy()
        matched = own.any(1)

        by_view = {}
        if self.view:
            views = table[self.view].to_numpy()
            cells = _view_cells(distances, own, other, views[probes], views[gallery])
            mean = np.concatenate(list(cells.values())).mean(0)
            by_view = {"views": {view: float(row[:, 0].mean()) for view, row in cells.items()}}
        else:
            mean = _retrieve(distances, own, other)[matched].mean(0)
        *cmc, precision = mean.tolist()
        return {
            "rank1": cmc[0],
            "rank5": cmc[4],
            "map": precision,
            "eer": _equal_error_rate(distances[own], distances[other]),
            "cmc": cmc,
            "walks": len(probes),
            "unmatched": int((~matched).sum()),
            **by_view,
        }


def _select(table: DataFrame, rows: Rows) -> np.ndarray:
    chosen = np.ones(len(table), bool)
    for column, values in rows.items():
        chosen &= table[column].isin(values).to_numpy()
    return np.flatnonzero(chosen)


def _view_cells(
    distances: np.ndarray,
    own: np.ndarray,
    other: np.ndarray,
    probe_views: np.ndarray,
    gallery_views: np.ndarray,
) -> dict[str, np.ndarray]:
    """Give, for each probe view, the mean of :func:`_retrieve` against each other gallery view."""
    against = {
        view: _retrieve(*(pairs[:, gallery_views == view] for pairs in (distances, own, other)))
        for view in np.unique(gallery_views)
    }
    cells = {
        str(view): [rows[probe_views == view].mean(0) for to, rows in against.items() if to != view]
        for view in np.unique(probe_views)
    }
    return {view: np.stack(row) for view, row in cells.items() if row}


def _retrieve(distances: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Give each probe's hit (100) or miss at each rank, and then its average precision."""
    cuts = range(_PROBES_AT_ONCE, len(distances), _PROBES_AT_ONCE)
    blocks = (np.split(pairs, cuts) for pairs in (distances, own, other))
    return np.concatenate(list(map(_retrieve_block, *blocks)))


def _retrieve_block(distances: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    most = max(own.sum(1).max(), 1)
    mates, strangers = (np.sort(np.where(pairs, distances, np.inf)) for pairs in (own, other))
    mates = mates[:, :most].copy()
    ahead = torch.searchsorted(
        torch.from_numpy(strangers).contiguous(), torch.from_numpy(mates), right=True
    ).numpy()
    real, found = np.isfinite(mates), np.arange(1, most + 1)
    precision = (real * found / (found + ahead)).sum(1) / real.sum(1).clip(1)
    hits = real[:, :1] & (ahead[:, :1] < np.arange(1, _RANKS + 1))
    return 100 * np.column_stack([hits, precision])


def _equal_error_rate(genuine: np.ndarray, impostor: np.ndarray) -> float:
    """Give the error where the curves of false accepts and false rejects cross. Sorts in place."""
    genuine.sort()
    impostor.sort()
    # The curve turns only just before and just after a genuine distance.
    steps = np.unique(genuine)
    rejected, accepted = (
        np.column_stack([pairs.searchsorted(steps), pairs.searchsorted(steps, "right")]).ravel()
        / len(pairs)
        for pairs in (genuine, impostor)
    )
    rejected, accepted = np.r_[1, 1 - rejected, 0], np.r_[0, accepted, 1]
    return float(100 * np.interp(0, accepted - rejected, accepted))
