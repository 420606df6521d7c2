"""Random changes to a pose that leave its label as it is."""

import copy
import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch_geometric.transforms import BaseTransform

from tgait.data import STREAM_KEYS, GaitData, stream
from tgait.registry import register
from tgait.transforms.cycles import set_progress

_VECTOR_KEYS = ("pose", "displacement", "velocity")


class BatchTransform(BaseTransform):
    """A transform that takes a batch as well as a walk, and treats each walk on its own.

    Training applies these after batching, which is several times as fast.
    """


@register
@dataclass
class RandomMirror(BatchTransform):
    """Swap the left and right of a canonical pose, and with them the half cycles.

    Args:
        p: The chance that a walk is mirrored.
    """

    p: float = 0.5

    def forward(self, walks: GaitData) -> GaitData:
        lengths, dims = walks.lengths, walks.require("pose").shape[-1]
        chosen = (torch.rand(len(lengths)) < self.p).repeat_interleave(lengths)
        frames, other_side = chosen.nonzero()[:, 0], torch.tensor(walks.skeleton.mirrored)
        for key in _vector_keys(walks):
            mirrored = walks[key].index_select(0, frames).index_select(1, other_side)
            # A canonical 2D pose is seen from the side, where a mirror changes only the names.
            if dims == 3:
                mirrored[..., 0].neg_()
            walks[key] = walks[key].index_copy(0, frames, mirrored)
        if walks.cycle is not None:
            set_progress(walks, walks.cycle + walks.phase.double() + 0.5 * chosen)
        return walks


@register
@dataclass
class RandomAffine(BatchTransform):
    """Turn, tilt and stretch a pose about the origin.

    Args:
        turn: The greatest turn about the vertical, in degrees; 3D only.
        tilt: The greatest tilt about each level axis, in degrees.
        stretch: The greatest share by which each axis grows or shrinks.
    """

    turn: float = 0.0
    tilt: float = 0.0
    stretch: float = 0.0

    def forward(self, walks: GaitData) -> GaitData:
        lengths, dims = walks.lengths, walks.require("pose").shape[-1]
        count = len(lengths)
        limits = torch.tensor([[0, self.tilt, self.turn], [0, 0, self.tilt], [0, 0, 0]])
        angles = _uniform(count, dims, dims) * limits[:dims, :dims] * math.pi / 180
        matrix = torch.linalg.matrix_exp(angles - angles.mT)
        matrix = matrix * (1 + self.stretch * _uniform(count, dims, 1))
        # Walks of one length take a product each, which is quicker than one for each frame.
        if len(set(lengths.tolist())) > 1:
            matrix = matrix.repeat_interleave(lengths, 0)
        for key in _vector_keys(walks):
            walks[key] = walks[key].reshape(len(matrix), -1, dims).bmm(matrix).view_as(walks[key])
        return walks


@register
@dataclass
class RandomJitter(BatchTransform):
    """Add Gaussian noise to the joints, in the pose's units.

    Args:
        noise: The deviation of noise that is drawn anew for each frame, like a pose estimator's.
            Stored velocities and displacements get what follows from it.
        offset: The deviation of a shift that each joint keeps all along, like another rig's.
        vary: Give each walk its own share of ``noise``, from none to all and mostly little.
    """

    noise: float = 0.0
    offset: float = 0.0
    vary: bool = False

    def forward(self, walks: GaitData) -> GaitData:
        keys, pose, lengths = _vector_keys(walks), walks.require("pose"), walks.lengths
        shift_joints(walks, torch.randn(len(lengths), *pose.shape[1:]) * self.offset)
        if not self.noise:
            return walks
        share = torch.rand(len(lengths), 1, 1) ** 2 if self.vary else torch.ones(len(lengths), 1, 1)
        noise = copy.copy(walks)
        noise.velocity = noise.displacement = None
        noise.pose = self.noise * share.repeat_interleave(lengths, 0) * torch.randn_like(pose)
        for key in keys:
            walks[key] = walks[key] + stream(noise, "position" if key == "pose" else key)
        return walks


def shift_joints(walks: GaitData, shifts: Tensor) -> None:
    """Move each joint by the same amount in all of a walk's frames: ``(walks, joints, dims)``."""
    _drop_stale_streams(walks)
    walks.pose = walks.require("pose") + shifts.repeat_interleave(walks.lengths, 0)


def _uniform(*shape: int) -> Tensor:
    return 2 * torch.rand(shape) - 1


def _drop_stale_streams(walks: GaitData) -> None:
    for key in STREAM_KEYS:
        if key not in _VECTOR_KEYS:
            walks[key] = None


def _vector_keys(walks: GaitData) -> list[str]:
    """Name the attributes that move with the pose, and drop the streams that would go stale."""
    _drop_stale_streams(walks)
    return [key for key in _VECTOR_KEYS if key in walks]
