"""Choosing one person, by default the main walker, among the detections in a recording."""

import logging
from collections import Counter

import numpy as np

from tgait.data import GaitData, Skeleton, locate
from tgait.io.following import Ids, are_real_ids, follow, joint_weights
from tgait.io.recording import body_size

logger = logging.getLogger(__name__)

_WINDOW = 32  # Frames over which walking is judged.


def select_person(
    frame: np.ndarray,
    pose: np.ndarray,
    skeleton: Skeleton,
    confidence: np.ndarray | None = None,
    ids: Ids | None = None,
    *,
    person: int | str | None = None,
    source: object = "detections",
) -> np.ndarray:
    """Give the indices of one person's detections, one a frame and in order of frame.

    Args:
        frame: ``(N,)``, each detection's frame number, in any order.
        pose: ``(N, joints, 2 or 3)``, NaN where unseen.
        skeleton: Their joints.
        confidence: ``(N, joints)``.
        ids: A tracker's id for each, or ``None`` where it gave none.
        person: A track id, or without any, a number from 0 in order of appearance. By default,
            the main walker: who walks longest, weighted by size and confidence.
        source: What to call the recording in the log.
    """
    tracks = follow(frame, pose, confidence, ids)
    order = np.lexsort((frame, tracks))
    order = order[tracks[order] >= 0]
    if not len(order):
        raise ValueError("nobody is seen in it")
    people = np.split(order, np.flatnonzero(np.diff(tracks[order])) + 1)
    names = _names(people, ids if are_real_ids(frame, ids) else None)
    ranking = [0]
    if len(people) > 1:
        ranking = np.argsort(-_prominence(people, pose, skeleton, confidence)).tolist()

    def describe(index: int) -> str:
        first, last = frame[people[index][[0, -1]]]
        return f"{names[index]} (frames {first}-{last})"

    if person is not None:
        if str(person) not in names:
            known = ", ".join(map(describe, ranking[:8]))
            raise ValueError(f"there is no person {person}; the main ones are {known}")
        return people[names.index(str(person))]
    if len(people) > 1:
        logger.info(
            "%s: %d people; taking the main walker, person %s; person= chooses another: %s",
            *(source, len(people), describe(ranking[0]), ", ".join(map(describe, ranking[1:4]))),
        )
    return people[ranking[0]]


def _names(people: list[np.ndarray], ids: Ids | None) -> list[str]:
    if ids is not None:
        counts = [Counter(ids[i] for i in indices if ids[i] is not None) for indices in people]
        names = [str(max(c, key=c.__getitem__, default=f"#{n}")) for n, c in enumerate(counts)]
        if len(set(names)) == len(names):
            return names
    return [str(number) for number in range(len(people))]


def _prominence(
    people: list[np.ndarray], pose: np.ndarray, skeleton: Skeleton, confidence: np.ndarray | None
) -> np.ndarray:
    """Score each person by the frames spent walking, and by how large and clear they are."""
    feet = locate(GaitData(pose, skeleton), ["left_ankle", "right_ankle"]).numpy()
    # Unsigned, so that an estimator's left-right swaps do not make a bystander walk.
    spread = np.abs(feet[:, 0] - feet[:, 1])
    middle = (np.fmax.reduce(pose, axis=1) + np.fmin.reduce(pose, axis=1)) / 2
    size, clarity = body_size(pose), joint_weights(pose, confidence).mean(1)
    scores = np.zeros(len(people))
    for number, indices in enumerate(people):
        for window in np.array_split(indices, max(1, len(indices) // _WINDOW)):
            height = np.median(size[window]) + 1e-12
            swing = np.clip(_motion(spread[window]) / height / 0.015 - 1, 0, 1)
            travel = np.clip(_motion(middle[window]) / height / 0.05 - 1, 0, 1)
            walking = swing + 0.1 * travel + 0.005
            scores[number] += walking * len(window) * height * clarity[window].mean() ** 2
    return scores


def _motion(points: np.ndarray) -> float:
    """Give a path's spread without its jitter, which is not shared by successive frames."""
    points = points[np.isfinite(points).all(1)]
    if len(points) < 8:
        return 0.0
    points = points - points.mean(0)
    return float(np.sqrt(max(0, (points[1:] * points[:-1]).sum(1).mean())))
