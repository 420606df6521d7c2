"""Operations on series whose first dimension is frames. Each takes time linear in its length."""

from typing import TypeVar

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d, uniform_filter1d
from torch import Tensor

Array = TypeVar("Array", np.ndarray, Tensor)

LONGEST_GAP = 0.3
"""Seconds. A shorter gap cannot hide a whole step, so it is bridged as if it had been seen."""


def smooth(values: np.ndarray, frames: float) -> np.ndarray:
    """Blur with a Gaussian of this standard deviation."""
    return gaussian_filter1d(values, np.clip(frames, 0.1, len(values)), axis=0, mode="nearest")


def trend(values: np.ndarray, frames: float) -> np.ndarray:
    """Average over this many frames on either side, the nearer ones counting for more."""
    size = int(min(frames, 2 * len(values))) // 2 * 2 + 1
    return uniform_filter1d(uniform_filter1d(values, size, axis=0), size, axis=0)


def running_sum(moves: np.ndarray) -> np.ndarray:
    """Add up the moves from frame to frame, starting from zero."""
    return np.concatenate([np.zeros_like(moves[:1]), moves]).cumsum(0)


def rests(values: np.ndarray, frames: float, tolerance: float) -> list[int]:
    """Give a frame inside each stretch of this length over which the series stays level."""
    size = int(np.clip(frames, 3, 2 * len(values)))
    level = maximum_filter1d(values, size) - minimum_filter1d(values, size) < tolerance
    return (np.flatnonzero(level[1:] & ~level[:-1]) + 1).tolist()


def is_seen(points: np.ndarray) -> np.ndarray:
    """Tell which points have all their coordinates."""
    return np.isfinite(points @ np.ones(points.shape[-1]))


def norm(vectors: np.ndarray) -> np.ndarray:
    """Give the length of each vector along the last dimension."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def hermite(start: Array, end: Array, leaving: Array, arriving: Array, share: Array) -> Array:
    """Give the point ``share`` of the way along the cubic with these ends and end tangents."""
    chord = end - start
    bend = (1 - share) * (leaving - chord) - share * (arriving - chord)
    return start + share * chord + share * (1 - share) * bend


def fill_gaps(track: np.ndarray, fps: float) -> np.ndarray:
    """Fill the unseen frames of one point's track, ``(frames, dims)``; zeros if it has no other.

    A short gap gets a cubic, which keeps a peak inside it in place. A long one gets a line.
    """
    seen = is_seen(track)
    if seen.all():
        return track
    known, missing = np.flatnonzero(seen), np.flatnonzero(~seen)
    if len(known) < 2:
        return np.zeros_like(track) + track[known].sum(0)
    values = track[known]
    slopes = np.gradient(values, known, axis=0)
    after = np.searchsorted(known, missing).clip(1, len(known) - 1)
    before = after - 1
    span = (known[after] - known[before])[:, None]
    share = ((missing - known[before])[:, None] / span).clip(0, 1)
    chord = values[after] - values[before]
    leaving, arriving = np.where(span <= LONGEST_GAP * fps, slopes[[before, after]] * span, chord)
    filled = track.copy()
    filled[missing] = hermite(values[before], values[after], leaving, arriving, share)
    return filled


def bridge(seen: np.ndarray, fps: float) -> np.ndarray:
    """Mark the frames that were seen, or lie in a short gap between two that were."""
    frames = np.arange(len(seen))
    last = np.maximum.accumulate(np.where(seen, frames, -np.inf))
    following = np.minimum.accumulate(np.where(seen, frames, np.inf)[::-1])[::-1]
    return following - last <= LONGEST_GAP * fps


def halve_angle(doubled: np.ndarray) -> np.ndarray:
    """Give the unit complex numbers with half these angles, without a jump between frames.

    Squaring a direction makes it equal to its opposite, so that lines can be averaged. This turns
    the average back into a direction.
    """
    unit = np.sqrt(doubled + (doubled == 0))
    unit /= np.abs(unit)
    unit[1:] *= np.cumprod(np.where((unit[1:] * unit[:-1].conj()).real < 0, -1, 1))
    return unit


def turning_points(values: np.ndarray, least: np.ndarray) -> list[int]:
    """Give the alternating highs and lows that the series leaves by at least ``least``.

    The last is the furthest that the series got after that, even if it never came back.
    """
    rising = np.diff(values) > 0
    frames = np.concatenate([[0], np.flatnonzero(rising[1:] != rising[:-1]) + 1, [len(rising)]])
    heights, margins = values[frames].tolist(), least[frames].tolist()
    turns: list[int] = []
    low = high = way = 0
    for index, height in enumerate(heights):
        low = index if height < heights[low] else low
        high = index if height > heights[high] else high
        if way <= 0 and height - heights[low] > margins[index]:
            turns.append(low)
            high, way = index, 1
        elif way >= 0 and heights[high] - height > margins[index]:
            turns.append(high)
            low, way = index, -1
    return frames[[*turns, high if way > 0 else low]].tolist() if turns else []


def as_complex(vectors: np.ndarray) -> np.ndarray:
    """Give vectors as complex numbers: on the floor in 3D, in the picture in 2D."""
    return vectors[..., 0] + 1j * vectors[..., -1]


def along(vectors: np.ndarray, line: np.ndarray) -> np.ndarray:
    """Give the part of complex vectors that lies along a unit complex one."""
    return (vectors * line.conj()).real
