"""Finding the answers that were most wrong."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tgait.evaluation.matching import distance
from tgait.evaluation.protocol import Protocol

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_PAIRS = 1_000_000


class Mistake(NamedTuple):
    """A wrong answer.

    Attributes:
        walk: The walk's position among those that were scored.
        answer: The class that it was given, or the position of the walk that it was matched with.
        badness: That class's probability, or how many times as far its own person's walk was.
    """

    walk: int
    answer: int
    badness: float


def surest_mistakes(probabilities: Tensor, labels: Tensor, count: int) -> list[Mistake]:
    """Give the wrong classes that had the highest probability, the worst first."""
    confidence, guess = probabilities.max(1)
    return _worst(torch.arange(len(guess)), guess, confidence, guess != labels, count)


def worst_matches(
    protocol: Protocol, embeddings: Tensor, table: DataFrame, count: int
) -> list[Mistake]:
    """Give the probes that were most clearly nearer to somebody else, the worst first.

    Of a large set, an even sample of the probes is searched.
    """
    gallery, sets = protocol.rows(table)
    probes = np.unique(np.concatenate(list(sets.values())))
    probes = probes[:: 1 + len(probes) * len(gallery) // _MOST_PAIRS]
    distances = distance(embeddings[probes], embeddings[gallery])
    mates, strangers = map(torch.from_numpy, protocol.pairs(table, probes, gallery))
    own = distances.where(mates, torch.inf).amin(1)
    other, nearest = distances.where(strangers, torch.inf).min(1)
    wrong, ratio = own.isfinite() & (other <= own), own / other.clamp(min=1e-12)
    return _worst(torch.from_numpy(probes), torch.from_numpy(gallery)[nearest], ratio, wrong, count)


def _worst(
    walks: Tensor, answers: Tensor, badness: Tensor, wrong: Tensor, count: int
) -> list[Mistake]:
    order = badness.argsort(descending=True, stable=True)
    worst = order[wrong[order]][:count]
    return list(map(Mistake, *(column[worst].tolist() for column in (walks, answers, badness))))
