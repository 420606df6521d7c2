"""Filling in joints that were not seen."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch_geometric.transforms import BaseTransform

from tgait.cycles.signals import hermite
from tgait.data import GaitData
from tgait.registry import register

_MOMENTUM_SECONDS = 0.35
"""How long a joint is taken to keep its course; over longer gaps a cubic would fly off."""


@register
@dataclass
class FillGaps(BaseTransform):
    """Interpolate unseen joints over time, relative to the body so that they travel with it.

    Frames at either end in which nothing was seen are dropped. A joint that was never seen is
    an error.
    """

    def forward(self, walk: GaitData) -> GaitData:
        seen = walk.require_joints()
        if seen.all():
            return walk
        present = seen.any(1).nonzero().flatten()
        kept = slice(int(present[0]), int(present[-1]) + 1)
        walk, seen = walk.take(kept), seen[kept]

        momentum = _MOMENTUM_SECONDS * walk.require("fps")
        sightings, hops = seen.sum(0).tolist(), walk.skeleton.hops
        anchor = [min(range(len(hops)), key=lambda joint: (-sightings[joint], hops[joint]))]
        body = _bridge(walk.pose[:, anchor], seen[:, anchor], momentum)
        filled = _bridge(walk.pose - body, seen, momentum) + body
        walk.pose = torch.where(seen[..., None], walk.pose, filled)
        return walk


def _bridge(pose: Tensor, seen: Tensor, momentum: float) -> Tensor:
    """Join each joint's sightings with cubics; before the first and after the last, hold it."""
    frames = len(pose)
    now, joint = torch.arange(frames)[:, None], torch.arange(pose.shape[1])
    before = torch.where(seen, now, -1).cummax(0).values
    after = torch.where(seen, now, frames).flip(0).cummin(0).values.flip(0)
    before, after = before.where(before >= 0, after), after.where(after < frames, before)

    earlier, later = torch.cat([before[:1], before[:-1]]), torch.cat([after[1:], after[-1:]])
    back, ahead = (step.clamp(min=1)[..., None] for step in (now - earlier, later - now))
    # The slope of the parabola through three sightings, which trusts the nearer one more.
    slope = (pose - pose[earlier, joint]) * ahead / back + (
        pose[later, joint] - pose
    ) * back / ahead
    slope = slope / (back + ahead)

    gap = (after - before)[..., None]
    share = ((now - before)[..., None] / gap.clamp(min=1)).clamp(0, 1)
    carry = gap.clamp(max=momentum)
    leaving, arriving = slope[before, joint] * carry, slope[after, joint] * carry
    return hermite(pose[before, joint], pose[after, joint], leaving, arriving, share)
