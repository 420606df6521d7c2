"""How close a stranger comes to a gallery by chance, and the threshold that follows from it."""

import math
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from tgait.evaluation import distance

_PREFIX = "impostors/"
_MOST_PEOPLE = 100
"""Of the unseen people, and again of the others."""
_MOST_WALKS = 5
_LEAST_SHARE = 0.05
_TAIL_PAIRS = 16
"""The tail is widened until it holds about this many pairs of people, or half of all."""


@dataclass(frozen=True)
class Impostors:
    """The low tail of the distance from an unseen person's walk to another person's nearest walk.

    A gallery asks for chances far smaller than a few people can show, so the tail is extended as
    a power law, ``share * (distance / edge) ** (1 / spread)``: the form that extreme value theory
    gives the smallest distances in any space. Fitted over a wide tail, it errs on the safe side.

    Attributes:
        edge: The distance at which the tail begins.
        share: The chance of coming closer than that.
        spread: The mean logarithm of ``edge / distance`` in the tail (Hill's estimator).
        walks: How many walks the other person had, on average.
        own: The median distance between two recordings of one unseen person, if that is known.
    """

    edge: float
    share: float
    spread: float
    walks: float
    own: float = math.inf

    @classmethod
    def measure(
        cls, embeddings: Tensor, people: np.ndarray, recordings: np.ndarray, unseen: np.ndarray
    ) -> Self | None:
        """Fit the tail; ``None`` with under two unseen people, or if all walks embed alike.

        Ten unseen people make only 45 pairs, so their walks are also compared with the people
        who were trained on.

        Args:
            embeddings: A row for each walk.
            people: ``(walks,)``, who made each.
            recordings: ``(walks,)``, which recording each is from.
            unseen: ``(walks,)``, true for the walks of people who were not trained on.
        """
        _, person, counts = np.unique(people, return_inverse=True, return_counts=True)
        strangers = np.unique(person[unseen])
        if len(strangers) < 2:
            return None
        distances = distance(embeddings[torch.from_numpy(unseen)], embeddings).double().numpy()
        nearest = np.stack([distances[:, person == one].min(1) for one in range(len(counts))], 1)
        other = person[unseen, None] != np.arange(len(counts))
        sample, among_unseen = nearest[other], nearest[:, strangers][other[:, strangers]]

        pairs = len(strangers) * (len(counts) - (len(strangers) + 1) / 2)
        share = float(np.clip(_TAIL_PAIRS / pairs, _LEAST_SHARE, 0.5))
        edge = np.quantile(sample, share)
        if not edge > 0:
            return None
        # One recording filed under two names must not weigh infinitely.
        spread = np.log(edge / sample[sample <= edge].clip(edge / 100)).mean()
        # An estimate from few pairs errs both ways, and erring low costs more than erring high.
        spread *= 1 + 2 / (share * pairs)
        # A model holds the people it has learnt far and evenly apart. All others lie closer
        # together, and less evenly: move the tail, and stretch it, to suit.
        usual = np.median(sample)
        crowding = min(1, np.median(among_unseen) / usual)
        new, learnt = (np.log(some.clip(edge / 100)).std() for some in (among_unseen, sample))
        stretch = new / learnt if new > learnt else 1
        edge = crowding * usual * (edge / usual) ** stretch

        again = (person[unseen, None] == person) & (recordings[unseen, None] != recordings)
        own = np.median(distances[again]) if again.any() else math.inf
        return cls(float(edge), share, float(spread * stretch), float(counts.mean()), float(own))

    @classmethod
    def from_statistics(cls, statistics: dict[str, Tensor]) -> Self | None:
        """Take it from a recognizer's statistics, if it is there."""
        keys = [key for key in statistics if key.startswith(_PREFIX)]
        found = {key.removeprefix(_PREFIX): float(statistics[key]) for key in keys}
        return cls(**found) if found else None

    def to_statistics(self) -> dict[str, Tensor]:
        """Give it as entries for a recognizer's statistics."""
        return {_PREFIX + name: torch.tensor(value) for name, value in asdict(self).items()}

    def threshold(self, false_accept: float, walks_each: np.ndarray) -> float:
        """Give the distance within which a stranger comes to anybody with this chance at most.

        Args:
            false_accept: The chance for one query.
            walks_each: ``(people,)``, how many walks each person has in the gallery.
        """
        # The chances add up at worst; someone with twice the walks counts as two people.
        comparisons = max(1.0, float(np.maximum(walks_each / self.walks, 1).sum()))
        limit = self.edge * min(1.0, false_accept / comparisons / self.share) ** self.spread
        # Look-alikes are too rare to show among a few people. Where a person's own walks lie well
        # within the limit, giving up half of that room costs them little and keeps those out.
        return min(limit, (limit + self.own) / 2)


def calibration_rows(people: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Pick enough of these rows to measure impostors on: a few walks each of some people."""
    rng = np.random.default_rng(0)
    chosen = rng.permutation(np.unique(people[rows]))[:_MOST_PEOPLE]
    walks = [rng.permutation(rows[people[rows] == person])[:_MOST_WALKS] for person in chosen]
    return np.sort(np.concatenate(walks))
