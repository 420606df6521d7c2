"""Enrolling people, and telling them from each other and from strangers."""

import json
import logging
import math
import sqlite3
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from tgait.data import Skeleton
from tgait.files import PathLike
from tgait.inference.gallery_file import GalleryFile
from tgait.inference.impostors import Impostors
from tgait.inference.recognizer import Recognizer, Walks
from tgait.inference.saved_model import specs, weights_digest

logger = logging.getLogger(__name__)

_FLOAT = np.dtype("<f4")
_BLOCK_BYTES = 1 << 19
"""The gallery is scanned in blocks that stay in the processor's cache."""


class Candidate(NamedTuple):
    """An enrolled person, and the distance to the nearest of their walks."""

    name: str
    distance: float


@dataclass(frozen=True)
class Match:
    """Who made a walk.

    Attributes:
        name: The nearest person; ``None`` for a stranger.
        distance: To the nearest person, accepted or not; infinite if nobody is enrolled.
        threshold: The distance up to which a match was accepted; ``None`` if there is none.
        ranking: The enrolled people, nearest first.
    """

    name: str | None
    distance: float
    threshold: float | None
    ranking: list[Candidate]


class Gallery(GalleryFile):
    """Enrolled people, in one SQLite file that only its owner can read.

    Args:
        path: The file; it is made if it is not there.
        recognizer: The model. A gallery opens only with the one that it was made with.
        false_accept: The chance that a stranger's walk is given somebody's name. The threshold
            follows from it, from what ``fit`` measured on unseen people, and from the gallery's
            size. A model without that measurement names nobody.
        threshold: A distance to accept up to instead; ``math.inf`` always names the nearest.
    """

    def __init__(
        self,
        path: PathLike,
        recognizer: Recognizer,
        false_accept: float = 0.01,
        threshold: float | None = None,
    ) -> None:
        if not 0 < false_accept < 1:
            raise ValueError(f"the false-accept rate must lie between 0 and 1, not {false_accept}")
        if threshold is not None and not threshold >= 0:
            raise ValueError(f"the threshold must be a distance, not {threshold}")
        super().__init__(path)
        self.recognizer, self.false_accept, self.threshold = recognizer, false_accept, threshold
        self._model = _description(recognizer)
        self._create(self._model)
        with self._connection() as database:
            self._check(database)

    def enroll(self, name: str, walks: Walks) -> None:
        """Add walks or recordings of one person, who may be enrolled already: all or none."""
        self.enroll_embeddings(self._tidied(name), self.recognizer.embed(walks))

    def identify(self, walks: Walks, top: int | None = None) -> list[Match]:
        """Give a match for each walk or recording; ``top`` cuts its ranking short."""
        return self.identify_embeddings(self.recognizer.embed(walks), top)

    def enroll_embeddings(self, name: str, embeddings: Tensor) -> None:
        """Like :meth:`enroll`, for what the recognizer has embedded already."""
        name = self._tidied(name)
        if not len(embeddings):
            raise ValueError(f"{self.path}: there are no walks to enrol {name!r} with")
        rows = self._checked(embeddings).numpy().astype(_FLOAT, copy=False)
        with self._transaction("IMMEDIATE") as database:
            self._check_size(database, rows[0].nbytes)
            self._add(database, name, (row.tobytes() for row in rows))

    def identify_embeddings(self, embeddings: Tensor, top: int | None = None) -> list[Match]:
        """Like :meth:`identify`, for what the recognizer or a stream has embedded already."""
        if top is not None and top < 1:
            raise ValueError(f"top must be 1 or more, not {top}")
        if not len(embeddings):
            return []
        probes = self._checked(embeddings)
        with self._transaction() as database:
            self._check_size(database, probes[0].nbytes)
            people = database.execute("SELECT id, name, walks FROM people ORDER BY id").fetchall()
            if not people:
                return [Match(None, math.inf, None, []) for _ in probes]
            ids, names, walks_each = ([person[i] for person in people] for i in range(3))
            nearest = _nearest(database, probes, np.array(ids))
        threshold = self._threshold(np.array(walks_each))
        matches = []
        for distances in nearest:
            order = distances.argsort(kind="stable")[:top]
            ranked = (names[person] for person in order.tolist())
            ranking = list(map(Candidate, ranked, distances[order].tolist()))
            name, distance = ranking[0]
            known = threshold is not None and distance <= threshold
            matches.append(Match(name if known else None, distance, threshold, ranking))
        return matches

    def _threshold(self, walks_each: np.ndarray) -> float | None:
        if self.threshold is not None:
            return self.threshold
        if impostors := Impostors.from_statistics(self.recognizer.statistics):
            return impostors.threshold(self.false_accept, walks_each)
        logger.warning(
            "this model was not calibrated on unseen people, so everybody is unknown: train the "
            "identity recipe on six or more people, or set a threshold yourself"
        )
        return None

    def _checked(self, embeddings: Tensor) -> Tensor:
        """Give embeddings as ``(walks, parts, channels)``."""
        if embeddings.ndim not in (2, 3) or not embeddings.isfinite().all():
            raise ValueError(f"{self.path}: embeddings must be finite, with a row for each walk")
        return embeddings.detach().float().cpu().reshape(len(embeddings), -1, embeddings.shape[-1])

    def _check_size(self, database: sqlite3.Connection, size: int) -> None:
        stored = database.execute("SELECT length(embedding) FROM walks LIMIT 1").fetchone()
        if stored not in (None, (size,)):
            raise ValueError(f"{self.path}: its embeddings are of another size than these")

    def _check(self, database: sqlite3.Connection) -> None:
        super()._check(database)
        stored = database.execute("SELECT description FROM model").fetchone()
        if stored is None or not _agrees(json.loads(stored[0]), self._model):
            raise ValueError(
                f"{self.path}: it was made with another model, whose embeddings cannot be compared "
                "with this one's: use that model, or enrol again in a new gallery"
            )


def _nearest(database: sqlite3.Connection, probes: Tensor, ids: np.ndarray) -> np.ndarray:
    """Give ``(probes, people)``: the distance to each person's nearest walk, in one scan."""
    nearest = np.full((len(probes), len(ids)), np.inf, np.float32)
    cursor = database.execute("SELECT person, embedding FROM walks")
    while rows := cursor.fetchmany(max(1, _BLOCK_BYTES // probes[0].nbytes)):
        people, blobs = zip(*rows, strict=True)
        block = np.frombuffer(b"".join(blobs), _FLOAT).reshape(len(rows), *probes.shape[1:])
        columns = ids.searchsorted(people)
        # Recognizer.distance gives the same, but is laid out for many probes and few walks.
        for probe, best in zip(probes.numpy(), nearest, strict=True):
            offsets = block - probe
            distances = np.sqrt(np.einsum("wpc,wpc->wp", offsets, offsets)).mean(1)
            np.minimum.at(best, columns, distances)
    return nearest


def _description(recognizer: Recognizer) -> dict[str, Any]:
    """Give, as JSON would, all that decides a walk's embedding."""
    whitening = {k: v for k, v in recognizer.statistics.items() if k.startswith("whitening")}
    description = specs(recognizer) | {
        "weights": weights_digest(recognizer.model.state_dict() | whitening),
        "window": recognizer.window,
        "joints": recognizer.skeleton and recognizer.skeleton.joints,
    }
    del description["skeleton"]
    return json.loads(json.dumps(description, default=Skeleton.to_dict))


def _agrees(stored: Any, current: Any) -> bool:
    """Compare descriptions, overlooking arguments that a later tgait has added."""
    if isinstance(stored, dict) and isinstance(current, dict):
        return all(key in current and _agrees(stored[key], current[key]) for key in stored)
    if isinstance(stored, list) and isinstance(current, list):
        return len(stored) == len(current) and all(map(_agrees, stored, current))
    return stored == current
