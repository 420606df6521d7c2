"""Cutting a walk into gait cycles."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch_geometric.transforms import BaseTransform

from tgait.cycles import detect_cycles, window_cycle_length
from tgait.data import GaitData, locate
from tgait.data.anatomy import both_sides
from tgait.data.mapping import has_any
from tgait.registry import register

USUAL_STRIDE_SECONDS = 1.1
_FEET = both_sides("ankle", "heel", "toe")


@register
@dataclass
class SegmentCycles(BaseTransform):
    """Cut a walk at each left heel strike, keeping the partial cycles at its ends.

    Sets ``cycle`` and ``phase``; ``walking``, a mask of the frames in a walking bout; and
    ``strides``, the number of whole strides seen. Where no step is found, or the skeleton has no
    feet, cycles are taken to last the usual 1.1 seconds: a short clip is one partial cycle.
    Without feet there is no telling how many strides were taken, so ``strides`` is not set.
    """

    def forward(self, walk: GaitData) -> GaitData:
        times = np.arange(walk.num_frames) / walk.require("fps")
        walking, progress = np.zeros(len(times), bool), None
        seen = locate(walk, _FEET).isfinite().any()
        walk.strides = 0 if has_any(walk.skeleton, _FEET) else None
        if seen:
            cycles = detect_cycles(walk)
            progress, walk.strides = cycles.progress(times), cycles.strides
            for start, end in cycles.bouts:
                walking[times.searchsorted(start) : times.searchsorted(end, "right")] = True
        if progress is None:
            progress = times / USUAL_STRIDE_SECONDS
        walk.walking = torch.from_numpy(walking)
        set_progress(walk, torch.from_numpy(progress - math.floor(progress[0])))
        return walk


@register
@dataclass
class WindowCycles(BaseTransform):
    """Cut a walk as the GaitCycFormer paper does: one mean cycle length, from frame 0.

    Sets ``cycle``, ``phase`` and ``strides``. A walk with no two key frames is one partial cycle.
    """

    def forward(self, walk: GaitData) -> GaitData:
        found = window_cycle_length(walk)
        length, index = found or walk.num_frames, torch.arange(walk.num_frames)
        walk.cycle, walk.phase = index // length, index % length / length
        walk.strides = walk.num_frames // found if found else 0
        return walk


@register
@dataclass
class TrimStanding(BaseTransform):
    """Drop T-poses, standing and all else outside the bouts that :class:`SegmentCycles` found.

    A walk without a whole stride is left as it is, since it may be all there is to go on.
    """

    def forward(self, walk: GaitData) -> GaitData:
        walking = walk.require("walking")
        return walk.take(walking) if walk.get("strides") and walking.any() else walk


def set_progress(walk: GaitData, progress: Tensor) -> None:
    """Set ``cycle`` and ``phase`` from each frame's count of strides, in double precision."""
    # Without the nudge, rounding would leave a strike's own frame at a phase of 1.0.
    walk.cycle = (progress + 1e-6).floor().long()
    walk.phase = (progress - walk.cycle).clamp(min=0).float()
