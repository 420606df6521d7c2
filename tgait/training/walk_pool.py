"""Walks held end to end in memory, from which a batch of crops is cut in one go."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch_geometric.data import Batch

from tgait.data import FRAME_KEYS, Skeleton
from tgait.datasets import GaitDataset

_MOST_BYTES = 256e6


class WalkPool:
    """Gives what ``Batch.from_data_list`` would of some walks' crops, without making each walk.

    Making, cropping and joining the walks one by one takes a third as long as a small model's step.

    Attributes:
        lengths: Each walk's number of frames.
    """

    def __init__(self, walks: GaitDataset) -> None:
        self._first, joined = walks[0], Batch.from_data_list(list(walks))
        self.lengths: list[int] = joined.lengths.tolist()
        self._offsets = np.cumsum([0, *self.lengths])
        self._values = {
            key: joined[key].numpy() if torch.is_tensor(joined[key]) else joined[key]
            for key in self._first.keys()  # noqa: SIM118
            if key not in ("num_nodes", "num_frames")
        }
        self._blanks: dict[int, Batch] = {}

    @staticmethod
    def can_hold(walks: GaitDataset) -> bool:
        """Tell whether the walks never change, are small, and have only frames and plain values."""
        if walks.transform is not None:
            return False
        walk, size = walks[0], 0
        for key, value in walk.to_dict().items():
            if key in FRAME_KEYS:
                size += value[0].nbytes
            elif not isinstance(value, int | float | str | Skeleton) or walk.__inc__(key, value):
                return False
        return size * walks.table["frames"].sum() <= _MOST_BYTES

    def batch(self, positions: Sequence[int], crops: Sequence[slice]) -> Batch:
        """Join these frames of these walks; no crop may reach past its walk's end."""
        rows = np.array(positions)
        lengths = np.array([crop.stop - crop.start for crop in crops])
        edges = np.concatenate([[0], lengths.cumsum()])
        starts = self._offsets[rows] + [crop.start for crop in crops]
        frames = np.arange(edges[-1]) + (starts - edges[:-1]).repeat(lengths)

        # PyG's own batch of as many walks has all that does not depend on which they are.
        if len(rows) not in self._blanks:
            self._blanks[len(rows)] = Batch.from_data_list([self._first.take(slice(1))] * len(rows))
        batch = copy.copy(self._blanks[len(rows)])
        for key, values in self._values.items():
            if isinstance(values, list):
                batch[key] = [values[position] for position in positions]
            else:
                batch[key] = torch.from_numpy(values.take(frames if key in FRAME_KEYS else rows, 0))
        batch.num_frames = torch.from_numpy(lengths)
        batch._slice_dict = batch._slice_dict | dict.fromkeys(FRAME_KEYS, torch.from_numpy(edges))
        return batch
