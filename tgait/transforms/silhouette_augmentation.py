"""Random changes to aligned silhouettes, for training. All frames of a walk change alike."""

import math
from dataclasses import dataclass

import torch
from torch.nn.functional import affine_grid, grid_sample
from torch_geometric.transforms import BaseTransform

from tgait.data import GaitData
from tgait.registry import register
from tgait.transforms.silhouette import mirror_images


@register
@dataclass
class RandomFlipSilhouettes(BaseTransform):
    """Mirror the silhouettes and ``image_pose`` with probability ``p``; ``pose`` stays."""

    p: float = 0.5

    def forward(self, walk: GaitData) -> GaitData:
        return mirror_images(walk) if torch.rand(()) < self.p else walk


@register
@dataclass
class RandomAffineSilhouettes(BaseTransform):
    """Turn, stretch and move the silhouettes and ``image_pose``, about the image's centre.

    Args:
        degrees: The largest turn, either way.
        stretch: The largest relative change of width and, on its own, of height.
        shift: The largest move along each axis, in pixels.
        p: The probability that a walk is changed.
    """

    degrees: float = 10.0
    stretch: float = 0.05
    shift: float = 2.0
    p: float = 0.3

    def forward(self, walk: GaitData) -> GaitData:
        frames = walk.require("silhouette")
        if torch.rand(()) >= self.p:
            return walk
        turn, stretch, shift = (2 * torch.rand(5) - 1).split([1, 2, 2])
        angle, shift = math.radians(self.degrees * float(turn)), self.shift * shift
        cos, sin = math.cos(angle), math.sin(angle)
        matrix = torch.tensor([[cos, -sin], [sin, cos]]) * (1 + self.stretch * stretch)

        # The grid maps the result back to the source, in half image sizes from the centre.
        _, height, width = frames.shape
        centre, back = torch.tensor([width, height]) / 2, matrix.inverse()
        theta = torch.cat([back * centre, -(back @ shift)[:, None]], 1) / centre[:, None]
        grid = affine_grid(theta[None], [1, 1, height, width], align_corners=False)
        moved = grid_sample(frames[None].float(), grid, align_corners=False)
        walk.silhouette = moved[0].round_().to(torch.uint8)
        if walk.image_pose is not None:
            walk.image_pose = (walk.image_pose - centre) @ matrix.T + centre + shift
        return walk


@register
@dataclass
class RandomEraseSilhouettes(BaseTransform):
    """Blank one rectangle throughout a walk, as an obstacle would.

    Args:
        size: The rectangle's largest height and width, as a share of the image's.
        p: The probability that a walk is changed.
    """

    size: float = 0.4
    p: float = 0.3

    def forward(self, walk: GaitData) -> GaitData:
        frames = walk.require("silhouette")
        if torch.rand(()) >= self.p:
            return walk
        image = torch.tensor(frames.shape[1:])
        sides = (image * self.size * (1 + torch.rand(2)) / 2).long()
        corner = ((image - sides + 1) * torch.rand(2)).long()
        (top, left), (bottom, right) = corner.tolist(), (corner + sides).tolist()
        walk.silhouette = frames.clone()
        walk.silhouette[:, top:bottom, left:right] = 0
        return walk
