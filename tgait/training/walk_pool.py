"""Walks held end to end in memory, from which crops are cut for training."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch_geometric.data import Batch

from tgait.data import FRAME_KEYS, GaitData, Skeleton
from tgait.datasets import GaitDataset

_MOST_BYTES = 256e6


class WalkPool:
    """Gives crops of walks, singly or as a batch, in memory of their own.

    Reading, cropping and joining walks one by one takes a third as long as a small model's step.

    Attributes:
        lengths: Each walk's number of frames.
    """

    def __init__(self, dataset: GaitDataset) -> None:
        self._walks = list(dataset)
        joined = Batch.from_data_list(self._walks)
        self.lengths: list[int] = joined.lengths.tolist()
        self._offsets = np.cumsum([0, *self.lengths])
        self._frames, self._values = {}, {}
        for key in self._walks[0].to_dict():
            if key in FRAME_KEYS:
                self._frames[key] = joined[key].numpy()
                for walk in self._walks:
                    del walk[key]
            elif key not in ("num_nodes", "num_frames"):
                self._values[key] = joined[key]
        self._blanks: dict[int, Batch] = {}

    @staticmethod
    def can_hold(dataset: GaitDataset) -> bool:
        """Tell whether the walks never change, are small, and have only frames and plain values."""
        if dataset.transform is not None:
            return False
        walk, size = dataset[0], 0
        for key, value in walk.to_dict().items():
            if key in FRAME_KEYS:
                size += value[0].nbytes
            elif not isinstance(value, int | float | str | Skeleton) or walk.__inc__(key, value):
                return False
        return size * dataset.table["frames"].sum() <= _MOST_BYTES

    def walk(self, position: int, crop: slice) -> GaitData:
        """Give these frames of one walk; the crop may not reach past its end."""
        walk, offset = copy.copy(self._walks[position]), int(self._offsets[position])
        for key, values in self._frames.items():
            walk[key] = torch.from_numpy(values[offset + crop.start : offset + crop.stop].copy())
        return walk

    def batch(self, positions: Sequence[int], crops: Sequence[slice]) -> Batch:
        """Give what ``Batch.from_data_list`` would of each :meth:`walk`, without making them."""
        rows = np.array(positions)
        lengths = np.array([crop.stop - crop.start for crop in crops])
        edges = np.concatenate([[0], lengths.cumsum()])
        starts = self._offsets[rows] + [crop.start for crop in crops]
        frames = np.arange(edges[-1]) + (starts - edges[:-1]).repeat(lengths)

        # PyG's own batch of as many walks has all that does not depend on which they are.
        if len(rows) not in self._blanks:
            self._blanks[len(rows)] = Batch.from_data_list([self.walk(0, slice(0, 1))] * len(rows))
        batch = copy.copy(self._blanks[len(rows)])
        for key, values in self._frames.items():
            batch[key] = torch.from_numpy(values.take(frames, 0))
        for key, values in self._values.items():
            batch[key] = values[rows] if torch.is_tensor(values) else [values[i] for i in positions]
        batch.num_frames = torch.from_numpy(lengths)
        batch._slice_dict = batch._slice_dict | dict.fromkeys(self._frames, torch.from_numpy(edges))
        return batch
