"""Smoothing and interpolation along frames."""

import torch
from torch import Tensor

from tgait.cycles.signals import hermite


def moving_average(values: Tensor, frames: float) -> Tensor:
    """Average over a centred window of this many frames, which is cut short at the ends."""
    if frames <= 1:
        return values
    centres = torch.arange(len(values), dtype=torch.double) + 0.5
    start, stop = ((centres + side * frames / 2).clamp(0, len(values)) for side in (-1, 1))
    sums = values.double().cumsum(0)

    def sum_until(edge: Tensor) -> Tensor:
        frame = edge.long().clamp(max=len(values) - 1)
        return sums[frame] - values[frame] * along_frames(frame + 1 - edge, values)

    total = sum_until(stop) - sum_until(start)
    return (total / along_frames(stop - start, values)).to(values.dtype)


def interpolate(values: Tensor, frames: Tensor) -> Tensor:
    """Give the values at fractional frame numbers, on a smooth curve through the frames."""
    if len(values) == 1:
        return values.expand(len(frames), *values.shape[1:]).clone()
    before = frames.long().clamp(0, len(values) - 2)
    share = along_frames((frames - before).to(values.dtype), values)
    slopes = torch.gradient(values, dim=0)[0]
    return hermite(values[before], values[before + 1], slopes[before], slopes[before + 1], share)


def along_frames(per_frame: Tensor, like: Tensor) -> Tensor:
    """Shape one number a frame so that it broadcasts against ``like``."""
    return per_frame.view(-1, *[1] * (like.ndim - 1))
