"""Taking the camera, the room and the body's size out of a pose."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch_geometric.transforms import BaseTransform

from tgait.cycles.facing import knee_bend
from tgait.data import STREAM_KEYS, GaitData, locate, stream
from tgait.data.anatomy import both_sides
from tgait.registry import register
from tgait.transforms.signals import moving_average

_STRIDE_SECONDS = 1.1
"""The heading is averaged over this long, so that the hips' swing within a stride is kept."""
_MEAN_BONE_METRES = 0.28
_CLEAR_FACING = 0.1
"""Knees or toes that lead by this share of a bone show the facing beyond doubt."""
_KNEE_DOUBT = 0.55
"""Axes count as mirrored only if this share of the knees' bend points backwards. In motion capture
it is over 0.9 one way or the other; a depth camera's knees are too noisy to overrule its axes."""
_LEAST_SWING = 0.2
"""In bones. Feet that swing less than this leave the heading to the hips and shoulders."""

_GIRDLES = ["left_hip", "left_shoulder", "right_hip", "right_shoulder"]


@register
@dataclass
class CanonicalPose(BaseTransform):
    """Make a pose independent of place, heading, size and mirrored axes.

    In every frame the pelvis goes to the origin, so a treadmill and a corridor look alike. In 3D,
    x then points to the walker's left, y up and z ahead, through turns too. In 2D the walker
    faces +x. The pose must have no gaps: see :class:`FillGaps`.

    Args:
        keep_size: Leave the body as large as it is, which is evidence of identity.
        heading: What counts as ahead in 3D: square to the hips and shoulders (``"girdles"``), or
            along the line that the feet swing on (``"stride"``). A camera that sees a walker
            from the side places the far hip and shoulder badly, but sees the stride well.
        front: What tells front from back in 3D: the joints' names for left and right
            (``"sides"``), or where knees and toes point from stride to stride (``"legs"``). A
            Kinect names the sides as if everybody faced it.
    """

    keep_size: bool = False
    heading: Literal["girdles", "stride"] = "girdles"
    front: Literal["sides", "legs"] = "sides"

    def __post_init__(self) -> None:
        if self.heading not in ("girdles", "stride"):
            raise ValueError(f"heading must be 'girdles' or 'stride', not {self.heading!r}")
        if self.front not in ("sides", "legs"):
            raise ValueError(f"front must be 'sides' or 'legs', not {self.front!r}")

    def forward(self, walk: GaitData) -> GaitData:
        if not walk.require("pose").isfinite().all():
            raise walk.error("the pose has unseen joints: put FillGaps before CanonicalPose")
        for key in STREAM_KEYS:
            walk[key] = None
        pelvis = locate(walk, ["pelvis"])
        walk.pose = walk.pose - (walk.pose.mean(1, True) if pelvis.isnan().any() else pelvis)

        window = _STRIDE_SECONDS * walk.require("fps")
        size = _bone_size(walk)
        if walk.pose.shape[-1] == 3:
            axes, size = _body_axes(walk, window), size.median()
            if self.heading == "stride":
                axes = _turned_to_stride(walk, axes, window, size)
            walk.pose = walk.pose @ axes
            if self.front == "legs":
                walk.pose = _legs_ahead(walk, window, size)
        else:
            # In an image, size changes with the distance from the camera.
            size = moving_average(size, 2 * window)[:, None, None]
            walk.pose = _facing_x(walk, window, size)
        if not self.keep_size:
            walk.pose = walk.pose * (_MEAN_BONE_METRES / size)
        return walk


def _bone_size(walk: GaitData) -> Tensor:
    """Give each frame's mean bone length or, without bones, the joints' mean distance out."""
    if walk.skeleton.bones:
        size = stream(walk, "bone_length").sum((1, 2)) / (walk.num_nodes - 1)
    else:
        size = walk.pose.norm(dim=-1).mean(1)
    if not size.median() > 0:
        raise walk.error("all the joints lie on one point")
    return size.clamp(min=1e-3 * float(size.median()))


def _body_axes(walk: GaitData, window: float) -> Tensor:
    """Give each frame's left, up and ahead as the columns of a matrix."""
    left = normalize(moving_average(_leftward(walk), window), dim=-1, eps=1e-30)
    up = torch.tensor([0.0, 1.0, 0.0]).expand_as(left)
    ahead = torch.linalg.cross(left, up)
    # With mirrored axes the cross product points behind the walker.
    front, doubt = _front(walk)
    if (front * ahead).sum() < -doubt * front[:, ::2].norm(dim=1).sum():
        ahead = -ahead
    return torch.stack([left, up, ahead], -1)


def _turned_to_stride(walk: GaitData, axes: Tensor, window: float, size: Tensor) -> Tensor:
    """Turn the axes about the vertical until ahead lies along the feet's swing, if they swing."""

    def level(vectors: Tensor) -> Tensor:
        return torch.view_as_complex(vectors[:, ::2].contiguous())

    left, right = locate(walk, ["left_ankle", "right_ankle"]).unbind(1)
    apart = ((left - right) / size).nan_to_num()
    swing = level(apart - moving_average(apart, window))
    # Squared, a swing forwards and one backwards agree.
    line = torch.view_as_complex(moving_average(torch.view_as_real(swing**2), 2 * window))
    line = line / (line.abs() + _LEAST_SWING**2)
    ahead = level(axes[..., 2])
    guess = level(moving_average(axes[..., 2], window))
    # Its mirror image in that line, added to a vector, leaves the part that lies along the line.
    turn = (guess + line * guess.conj()).sgn() * ahead.conj()
    left, ahead = (torch.view_as_real(level(axes[..., n]) * turn) for n in (0, 2))
    turned = axes.clone()
    turned[:, ::2, ::2] = torch.stack([left, ahead], -1)
    return turned


def _legs_ahead(walk: GaitData, window: float, size: Tensor) -> Tensor:
    """Reverse z wherever knees and toes clearly point against it; the names' left stays at +x."""
    ankles, toes = locate(walk, both_sides("ankle", "toe")).chunk(2, 1)
    lead = (knee_bend(walk) + (toes - ankles).nansum(1) / 2)[:, 2] / size
    backwards = moving_average(lead, 2 * window) < -_CLEAR_FACING
    return torch.where(backwards[:, None, None], walk.pose * torch.tensor([1, 1, -1]), walk.pose)


def _facing_x(walk: GaitData, window: float, size: Tensor) -> Tensor:
    lead = _front(walk)[0][:, 0] / size.flatten()
    nearby = moving_average(lead, 2 * window)
    # Someone who walks there and back faces both ways; seen head-on, neither, so keep to one.
    backwards = torch.where(nearby.abs() > _CLEAR_FACING, nearby, lead.mean()) < 0
    return torch.where(backwards[:, None, None], walk.pose * torch.tensor([-1, 1]), walk.pose)


def _leftward(walk: GaitData) -> Tensor:
    """Give a level vector across the body for each frame, from its right side to its left."""
    level, skeleton = torch.tensor([1.0, 0.0, 1.0]), walk.skeleton
    left, right = locate(walk, _GIRDLES).chunk(2, 1)
    across = (left - right).nansum(1) * level
    if not across.any() and skeleton.pairs:
        left, right = (
            walk.pose[:, [skeleton.index(joint) for joint in side]]
            for side in zip(*skeleton.pairs, strict=True)
        )
        across = (left - right).sum(1) * level
    if across.any():
        return across
    # A skeleton without sides has only the line along which it spreads most.
    points = walk.pose.flatten(0, 1) * level
    axis = torch.linalg.eigh(points.T @ points).eigenvectors[:, -1]
    return (axis if (points @ axis).pow(3).sum() >= 0 else -axis).expand_as(across)


def _front(walk: GaitData) -> tuple[Tensor, float]:
    """Give a vector for each frame that, on average, points ahead, and how far to doubt it.

    Without legs, any vector that mirrors with the body makes the choice a consistent one.
    """
    if (bend := knee_bend(walk)).any():
        return bend, _KNEE_DOUBT
    return (walk.pose * walk.pose.norm(dim=-1, keepdim=True)).sum(1), 0.0
