"""Following several people through a recording.

A detection is one person in one frame. The functions here take ``N`` of them as plain arrays:
``frame`` ``(N,)``, their frame numbers in any order; ``pose`` ``(N, joints, 2 or 3)``, NaN where
unseen; optionally ``confidence`` ``(N, joints)``; and optionally ``ids``, a tracker's id for each,
or ``None`` where it gave none.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tgait.io.limits import MAX_PEOPLE, check_limit
from tgait.io.recording import body_size

MAX_ABSENCE = 60
"""Frames after which someone who comes back without a track id is a new person."""

Ids = Sequence[str | int | None]

_REACH = 0.5  # How far from where it was expected a body may turn up, in body sizes.


@dataclass
class _Track:
    number: int
    frame: int
    pose: np.ndarray
    weight: np.ndarray
    size: float
    velocity: np.ndarray
    sightings: int = 1

    def extend(self, frame: int, pose: np.ndarray, weight: np.ndarray, size: float) -> None:
        gap, shared = frame - self.frame, self.weight * weight
        step = shared @ (pose - self.pose) / (shared.sum() + 1e-12)
        self.velocity += max(0.2, 1 / self.sightings) * (step / gap - self.velocity)
        # A joint that is out of sight moves along with the rest, and counts for ever less.
        self.pose = np.where(weight[:, None] > 0, pose, self.pose + step)
        self.weight = np.where(weight > 0, weight, self.weight / 2)
        self.size = max(size, 0.9 * self.size)
        self.frame, self.sightings = frame, self.sightings + 1


def follow(
    frame: np.ndarray,
    pose: np.ndarray,
    confidence: np.ndarray | None = None,
    ids: Ids | None = None,
) -> np.ndarray:
    """Number each detection's person, from 0 in order of appearance; -1 if no joint is seen.

    Each frame's detections are matched to where the people before them are heading. A track id
    settles a match, unless the body would have had to leap. If no frame has two people and no
    ids say otherwise, there is one person.
    """
    weight = joint_weights(pose, confidence)
    tracks = np.where(weight.any(1), 0, -1)
    seen = np.flatnonzero(tracks == 0)
    seen = seen[np.argsort(frame[seen], kind="stable")]
    starts = np.flatnonzero(np.diff(frame[seen])) + 1
    if ids is None or not are_real_ids(frame, ids):
        ids = [None] * len(frame)
    if len(starts) >= len(seen) - 1 and len(set(ids) - {None}) <= 1:
        return tracks
    check_limit(np.diff([0, *starts, len(seen)]).max(), MAX_PEOPLE, "people in one frame")

    size, pose = body_size(pose), np.nan_to_num(pose.astype(float))
    recent: dict[int, _Track] = {}
    owners: dict[object, _Track] = {}
    count = 0
    for group in np.split(seen, starts):
        now = int(frame[group[0]])
        claims = [owners.get(ids[index]) for index in group]
        latest = list(recent.values())[-2 * MAX_PEOPLE :]
        recent = {track.number: track for track in latest if now - track.frame <= MAX_ABSENCE}
        recent |= {track.number: track for track in claims if track}
        matches = _match(
            list(recent.values()), claims, now, pose[group], weight[group], size[group]
        )
        for index, track in zip(group, matches, strict=True):
            state = (now, pose[index], weight[index], size[index])
            if track is None:
                track, count = _Track(count, *state, np.zeros(pose.shape[2])), count + 1
            else:
                recent.pop(track.number).extend(*state)
            recent[track.number], tracks[index] = track, track.number
            if ids[index] is not None:
                owners[ids[index]] = track
    return tracks


def _match(
    tracks: list[_Track],
    claims: list[_Track | None],
    now: int,
    pose: np.ndarray,
    weight: np.ndarray,
    size: np.ndarray,
) -> list[_Track | None]:
    from scipy.optimize import linear_sum_assignment

    matches: list[_Track | None] = [None] * len(pose)
    if not tracks:
        return matches
    gap, sizes, sightings = np.array([(now - t.frame, t.size, t.sightings) for t in tracks]).T
    expected = np.array([t.pose + t.velocity * (now - t.frame) for t in tracks])
    shared = weight[:, None] * np.array([track.weight for track in tracks])
    total = (shared * np.linalg.norm(pose[:, None] - expected, axis=3)).sum(2)
    scale = shared.sum(2) * np.maximum(size[:, None], sizes)
    distance = np.divide(total, scale, out=np.full_like(total, 9.0), where=scale > 0)

    # Of two tracks on one body, the fresher and older wins, so that double detections die out.
    cost = distance + 0.1 * (1 - 1 / gap) + 0.2 / np.sqrt(sightings)
    gain = np.where(distance < _REACH + 0.005 * gap, 2 * _REACH + 0.2 - cost, 0)
    if any(claims):
        claimed = np.array([[claim is track for track in tracks] for claim in claims])
        gain[claimed & (distance < _REACH * gap)] = 10
    for row, column in zip(*linear_sum_assignment(gain, maximize=True), strict=True):
        if gain[row, column] > 0:
            matches[row] = tracks[column]
    return matches


def joint_weights(pose: np.ndarray, confidence: np.ndarray | None) -> np.ndarray:
    """Give ``(N, joints)``: how far to trust each joint, which is 0 for one not seen."""
    seen = np.isfinite(pose).all(2)
    return seen * (1.0 if confidence is None else np.nan_to_num(confidence, nan=1).clip(0.01, 1))


def are_real_ids(frame: np.ndarray, ids: Ids | None) -> bool:
    """Tell a tracker's ids from the filler that exporters give everybody alike."""
    pairs = [pair for pair in zip(frame.tolist(), ids or (), strict=False) if pair[1] is not None]
    return 0 < len(pairs) == len(set(pairs))
