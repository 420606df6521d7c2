"""Moving features between the order of frames and the order of groups.

Groups are as in :class:`tgait.nn.CycleLayout`: rows of frame numbers, filled up with -1.
"""

import torch
from torch import Tensor


def rounded_up(count: int, bits: int) -> int:
    """Round a size up to one with only this many leading bits.

    oneDNN compiles a kernel for each shape that it meets, which takes longer than running it.
    Ragged batches would bring new shapes at every step; rounded, they soon repeat.
    """
    step = 1 << max(count.bit_length() - bits, 0)
    return -(-count // step) * step


def slot_of_frames(groups: Tensor, frames: int) -> Tensor:
    """Give each frame's position in the flattened groups; 0 for a frame that is in none."""
    slots = torch.arange(groups.numel(), device=groups.device)
    # Empty slots, being -1, all write to one spare place at the end.
    return groups.new_zeros(frames + 1).index_put((groups.flatten(),), slots)[:-1]


def ungrouped_frames(groups: Tensor, frames: int) -> Tensor:
    """List the frames that are in no group, which are the padding."""
    free = torch.ones(frames, dtype=torch.bool).index_fill(0, groups[groups >= 0], False)
    return free.nonzero()[:, 0]


def rows_of_frames(frame: Tensor, joints: int, frames: int) -> Tensor:
    """Find frames ``(..., n)`` among the rows of the features: ``(..., joints, n)``."""
    first = frame // frames * joints * frames + frame % frames
    return first[..., None, :] + torch.arange(joints)[:, None] * frames


def take_rows(x: Tensor, rows: Tensor) -> Tensor:
    """Pick from the rows that lie along the last dimension: ``(len(rows), x.shape[-1])``."""
    return x.reshape(-1, x.shape[-1]).index_select(0, rows)
