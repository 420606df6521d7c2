"""Choosing a walk's frames."""

import zlib
from dataclasses import dataclass

import torch
from torch_geometric.transforms import BaseTransform

from tgait.data import GaitData
from tgait.registry import register


@register
@dataclass
class SampleFrames(BaseTransform):
    """Keep this many frames, in order, from all over the walk; a shorter walk is left whole.

    Sampling bends time, so find cycles and store velocities first.

    Args:
        frames: How many to keep or, below 1, what share of the walk's.
        random: Draw them at random instead of evenly.
        seed: Makes a walk's draw the same each time, as a saved model's transforms must be.
            Walks still differ in their draws, or a model would learn the one pattern.
    """

    frames: float
    random: bool = False
    seed: int | None = None

    def forward(self, walk: GaitData) -> GaitData:
        length = walk.num_frames
        count = max(1, round(self.frames * length if self.frames < 1 else self.frames))
        if length <= count:
            return walk
        if self.random:
            chosen = torch.randperm(length, generator=self._generator(walk))[:count].sort().values
        else:
            chosen = torch.arange(count) * length // count
        walk = walk.take(chosen)
        walk.fps = walk.fps and walk.fps * count / length
        return walk

    def _generator(self, walk: GaitData) -> torch.Generator | None:
        if self.seed is None:
            return None
        frames = walk.silhouette if walk.pose is None else walk.pose
        return torch.Generator().manual_seed(zlib.crc32(frames.contiguous().numpy(), self.seed))


@register
@dataclass
class LoopFrames(BaseTransform):
    """Repeat a walk until it has this many frames; a longer walk is left whole.

    Looping puts a jump in the walk, so find cycles and store velocities first. Each repeat's
    cycles are numbered on from the last.

    Args:
        frames: The length to reach.
    """

    frames: int

    def forward(self, walk: GaitData) -> GaitData:
        length, index = walk.num_frames, torch.arange(self.frames)
        if length >= self.frames:
            return walk
        looped = walk.take(index % length)
        if walk.cycle is not None:
            looped.cycle = looped.cycle + index // length * (walk.cycle[-1] - walk.cycle[0] + 1)
        return looped


@register
@dataclass
class RandomCrop(BaseTransform):
    """Keep a run of frames from a random start; a shorter walk is left whole.

    Args:
        frames: The run's length.
    """

    frames: int

    def forward(self, walk: GaitData) -> GaitData:
        return walk.take(self.draw(walk.num_frames))

    def draw(self, length: int) -> slice:
        """Choose the frames to keep of a walk that has this many."""
        kept = min(length, self.frames)
        start = int(torch.randint(length - kept + 1, ()))
        return slice(start, start + kept)
