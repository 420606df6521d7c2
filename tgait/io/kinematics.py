"""Forward kinematics, for the formats that store angles."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np

_UNTURNED = np.eye(3, dtype=np.float32)[:, :, None, None]
_POINTS_AT_ONCE = 1 << 14
"""Few enough for their rotations to stay in the processor's cache."""


@dataclass
class Joint:
    """A joint of a tree, and the columns of values that move it.

    Attributes:
        parent: The index of an earlier joint; ``None`` for a root.
        offset: Where the joint lies in its parent's axes.
        shifts: ``(axis, column)``: coordinates that take the place of the offset's.
        turns: ``(axis, column)``: turns in degrees, at most one about each axis, as the turn
            before left it.
    """

    parent: int | None
    offset: Sequence[float] = (0, 0, 0)
    shifts: list[tuple[int, int]] = field(default_factory=list)
    turns: list[tuple[int, int]] = field(default_factory=list)


class Rig:
    """A tree of joints, laid out so that all joints at one depth are posed at once."""

    def __init__(self, joints: Sequence[Joint]) -> None:
        depths: list[int] = []
        for joint in joints:
            depths.append(0 if joint.parent is None else depths[joint.parent] + 1)
        # In order of depth, each level is a slice of the rows.
        by_depth = np.argsort(depths, kind="stable")
        self.joints, self._rows = joints, np.argsort(by_depth)
        laid_out = [joints[index] for index in by_depth.tolist()]
        parents = self._rows[[joint.parent or 0 for joint in laid_out]]
        ends = accumulate(np.bincount(depths).tolist())
        self._levels = [(slice(start, end), parents[start:end]) for start, end in pairwise(ends)]
        self._offsets = np.array([joint.offset for joint in laid_out], np.float32)[:, :, None]
        shifts = [(row, *shift) for row, joint in enumerate(laid_out) for shift in joint.shifts]
        self._shifts = np.array(shifts, int).reshape(-1, 3).T
        orders = defaultdict(list)
        for row, joint in enumerate(laid_out):
            turns = dict(joint.turns)
            orders[tuple(turns)].append((row, *turns.values()))
        self._orders = [(order, np.array(rows).T) for order, rows in orders.items()]

    def positions(self, values: np.ndarray) -> np.ndarray:
        """Turn ``(frames, columns)`` values into ``(frames, joints, 3)`` world positions."""
        pose = np.empty((len(values), len(self.joints), 3), np.float32)
        step = max(_POINTS_AT_ONCE // len(self.joints), 256)
        for start in range(0, len(values), step):
            # With frames last, every operation runs over contiguous memory.
            columns = np.ascontiguousarray(values[start : start + step].T, np.float32)
            local = self._local_transforms(columns)
            placed = local.copy()
            for members, parents in self._levels:
                above = placed[parents]
                np.einsum("nijt,njkt->nikt", above[:, :, :3], local[members], out=placed[members])
                placed[members, :, 3] += above[:, :, 3]
            pose[start : start + step] = placed[self._rows, :, 3].transpose(2, 0, 1)
        return pose

    def _local_transforms(self, columns: np.ndarray) -> np.ndarray:
        """Give ``(joints, 3, 4, frames)``: each joint's axes and origin, in its parent's axes."""
        frames = columns.shape[1]
        transforms = np.empty((len(self.joints), 3, 4, frames), np.float32)
        transforms[:, :, 3] = self._offsets
        shifted, along, by = self._shifts
        transforms[shifted, along, 3] = columns[by]
        for order, table in self._orders:
            members, angles = table[0], columns[table[1:]] * np.float32(np.pi / 180)
            axes = list(_UNTURNED)
            for axis, cos, sin in zip(order, np.cos(angles), np.sin(angles), strict=True):
                first, second = (axis + 1) % 3, (axis + 2) % 3
                axes[first], axes[second] = (
                    axes[first] * cos + axes[second] * sin,
                    axes[second] * cos - axes[first] * sin,
                )
            for axis, direction in enumerate(axes):
                transforms[members, :, axis] = direction.swapaxes(0, 1)
        return transforms
