"""The window detector of GaitCycFormer (Zeng and Shang, 2025, Eq. 2)."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from tgait.data import GaitData, locate

_WINDOW_SHARE = 15 / 240
"""The window as a share of the walk's frames: the paper's ``a`` over its ``T_t``."""
_LEAST_FRAMES = 3


def window_key_frames(walk: GaitData) -> np.ndarray:
    """Give the frames at which the left ankle is at its lowest in the window centred on them.

    The window grows with the walk, which should already have the length that the model will see.
    Key frames lie at least three frames apart, and fall in mid-stance, not on the heel strike.
    """
    height = locate(walk, ["left_ankle"])[:, 0, 1].numpy(force=True)
    height = np.where(np.isfinite(height), height, np.inf)
    reach = int(max(_WINDOW_SHARE * len(height), _LEAST_FRAMES)) // 2
    lowest = minimum_filter1d(height, 2 * reach + 1, mode="nearest")
    keys: list[int] = []
    for frame in np.flatnonzero((height == lowest) & (height < np.inf)).tolist():
        if not keys or frame - keys[-1] >= _LEAST_FRAMES:
            keys.append(frame)
    return np.array(keys, dtype=np.int64)


def window_cycle_length(walk: GaitData) -> int | None:
    """Give the mean gap between :func:`window_key_frames`, in frames; ``None`` with under two."""
    keys = window_key_frames(walk)
    return round(float(np.diff(keys).mean())) if len(keys) > 1 else None
