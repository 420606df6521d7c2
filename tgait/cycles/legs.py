"""The legs of a walk, freed of its units, its place and its faults."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from tgait.cycles.signals import (
    along,
    as_complex,
    bridge,
    fill_gaps,
    halve_angle,
    is_seen,
    norm,
    smooth,
    trend,
)
from tgait.cycles.swaps import jerky_swaps, offbeat_swaps
from tgait.data import GaitData, locate
from tgait.data.anatomy import both_sides
from tgait.data.mapping import has_any

_FEET = ("ankle", "heel", "toe", "knee")
"""What may stand for the foot, best first."""
_JITTER = 0.003
"""Leg lengths by which a shank changes from frame to frame: more in video, less in a laboratory."""
_FASTEST_FOOT = 6.0
"""Leg lengths a second, seen from the pelvis."""


def points(walk: GaitData, joints: list[str]) -> np.ndarray:
    """Give these joints as ``(frames, joints, dims)`` doubles; NaN where they were not seen."""
    found = locate(walk, joints).double()
    return found.nan_to_num(torch.nan, torch.nan, torch.nan).numpy(force=True)


@dataclass(frozen=True)
class Legs:
    """Where the feet are, seen from the pelvis. Lengths are in leg lengths.

    Attributes:
        feet: ``(frames, 2, dims)``, left then right, with gaps filled and swaps undone.
        knees: ``(frames, 2, dims)``, as they were seen.
        travel: ``(frames - 1, dims)``, the pelvis's move to each next frame.
        length: ``(frames,)``, the leg's length in the pose's own units.
        line: ``(frames,)``, the line in which the feet pass each other, as unit complex numbers.
        known: ``(frames,)``, false inside gaps too long to bridge.
        sides: ``(2,)``, false for a foot that was hardly seen. It is made up, to mirror the other.
        noisy: Whether the joints jitter as a pose estimator's do.
        fps: Frames per second.
    """

    feet: np.ndarray
    knees: np.ndarray
    travel: np.ndarray
    length: np.ndarray
    line: np.ndarray
    known: np.ndarray
    sides: np.ndarray
    noisy: bool
    fps: float

    @classmethod
    def of(cls, walk: GaitData) -> Self | None:
        """Find a walk's legs; ``None`` if there is too little of them to show a movement."""
        feet, knees, pelvis = _find(walk)
        fps = float(walk.require("fps"))
        counts = is_seen(feet).sum(0)
        if counts.max() < 3:
            return None
        sides = counts > counts.max() / 4
        pelvis, length = _frame_of_reference(feet, pelvis, fps)
        if not length.all():
            return None
        feet, knees = ((joint - pelvis[:, None]) / length[:, None, None] for joint in (feet, knees))
        travel = np.diff(pelvis, axis=0) / length[1:, None]

        _drop_impossible(feet, travel, fps)
        stretch = np.abs(np.diff(norm(knees - feet), axis=0))
        stretch = stretch[np.isfinite(stretch)]
        noisy = bool(len(stretch) and np.median(stretch) > _JITTER)
        seen = np.asarray(is_seen(feet)[:, sides].all(1))
        if sides.all():
            _undo_jerky_swaps(feet, knees, np.flatnonzero(seen), fps)
        feet = np.stack([_despike(fill_gaps(feet[:, side], fps), fps) for side in (0, 1)], 1)
        if not sides.all():
            feet[:, ~sides] = 2 * trend(feet[:, sides], 1.5 * fps) - feet[:, sides]
        apart = feet[:, 0] - feet[:, 1]
        # A short memory follows sharp turns; jitter needs a longer one.
        line = _stepping_line(apart, fps, seconds=1.2 if noisy else 0.4)
        if noisy:
            swapped = offbeat_swaps(along(as_complex(apart), line), fps)
            feet[swapped] = feet[swapped, ::-1]
        return cls(feet, knees, travel, length, line, bridge(seen, fps), sides, noisy, fps)


def _find(walk: GaitData) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the feet, the knees and the pelvis, each from the best joints that the walk has."""
    found = points(walk, [*both_sides(*_FEET, "hip"), "pelvis"])
    # A tracker that loses the person repeats its last pose, which is no observation.
    same = (found[1:] == found[:-1]) | np.isnan(found[1:])
    found[1:][same.all((1, 2))] = np.nan
    *feet, hips = np.split(found[:, :-1], len(_FEET) + 1, axis=1)
    if not has_any(walk.skeleton, both_sides(*_FEET)):
        raise walk.error("gait cycles need legs, and no joint is named as a knee, ankle or foot")
    pelvis = _first_good([(hips[:, 0] + hips[:, 1]) / 2, found[:, -1], hips[:, 0], hips[:, 1]])
    return _first_good(feet), feet[_FEET.index("knee")], pelvis


def _first_good(tracks: list[np.ndarray]) -> np.ndarray:
    """Pick the first track that was seen nearly as often as any."""
    counts = [np.count_nonzero(is_seen(track)) for track in tracks]
    return next(t for t, count in zip(tracks, counts, strict=True) if count >= 0.7 * max(counts))


def _frame_of_reference(
    feet: np.ndarray, pelvis: np.ndarray, fps: float
) -> tuple[np.ndarray, np.ndarray]:
    """Give the pelvis without gaps, and the leg's length, which in a video follows the distance."""
    if not is_seen(pelvis).any():
        # The longest step, some three quarters of a leg, is the only measure left.
        longest = np.nan_to_num(norm(feet[:, 0] - feet[:, 1])).max()
        return fill_gaps(feet.mean(1), fps), np.full(len(feet), longest / 0.75)
    pelvis = fill_gaps(pelvis, fps)
    reach = np.fmax(*norm(feet - pelvis[:, None]).T)
    length = trend(fill_gaps(reach[:, None], fps)[:, 0], fps)
    return pelvis, length.clip(1e-3 * length.max())


def _drop_impossible(feet: np.ndarray, travel: np.ndarray, fps: float) -> None:
    """Forget a rest pose put before the first frame, and feet guessed at outside the picture."""
    if max(norm(travel[0]) / 2, *norm(feet[1] - feet[0])) > _furthest_move(fps):
        feet[0], travel[0] = np.nan, travel[1]
    lowest = np.fmin(*feet[..., 1].T)
    if (lowest < -0.5).mean() > 0.25:
        feet[lowest > -0.4] = np.nan


def _furthest_move(fps: float) -> float:
    """Give the leg lengths that a foot can move in one frame, jitter included."""
    return _FASTEST_FOOT / fps + 0.1


def _undo_jerky_swaps(feet: np.ndarray, knees: np.ndarray, frames: np.ndarray, fps: float) -> None:
    apart = [(joint[:, 0] - joint[:, 1])[frames] for joint in (feet, knees)]
    whole = np.concatenate(apart if is_seen(apart[1]).all() else apart[:1], 1)
    swapped = frames[jerky_swaps(whole, frames / fps)]
    feet[swapped] = feet[swapped, ::-1]


def _despike(foot: np.ndarray, fps: float) -> np.ndarray:
    """Put back a foot that leaps away for a single frame."""
    padded = np.concatenate([foot[1:2], foot, foot[-2:-1]])
    median = foot.clip(np.minimum(padded[:-2], padded[2:]), np.maximum(padded[:-2], padded[2:]))
    return np.where((norm(foot - median) > _furthest_move(fps))[:, None], median, foot)


def _stepping_line(apart: np.ndarray, fps: float, seconds: float) -> np.ndarray:
    """Give the line in which one foot moves past the other, averaged over this long each way."""
    passing = smooth(np.gradient(as_complex(apart)), 0.05 * fps)
    if apart.shape[-1] == 2:
        # Up and down the picture is forward only where little happens from side to side.
        passing = passing.real + 0.5j * passing.imag
    return halve_angle(trend(passing**2, seconds * fps))
