"""An embedding for each region of the body."""

import torch
from torch import Tensor, nn

from tgait.data import Skeleton
from tgait.data.anatomy import limb_joints
from tgait.nn.masking import zero_padding
from tgait.nn.part_linear import PartLinear

REGIONS = ("body", "trunk", "legs", "arms")
"""The parts of a :class:`RegionEmbedding`, in order."""

_SHARPNESS, _LEAST_TRUST = 3, 1e-3


class RegionEmbedding(nn.Module):
    """Embed the whole body, the trunk, the legs and the arms, each as a part of its own.

    A raised arm or a lost leg then spoils some parts and leaves the others to match. Each joint's
    frames are averaged with learnt weights, which can discount badly tracked ones. A region that
    the skeleton lacks is the whole body once more.

    Args:
        skeleton: The graph, whose joints' names tell the regions.
        channels: Features of a joint.
        embedding: Features of a part.

    Shapes:
        x: ``(walks, joints, frames, channels)``
        mask: ``(walks, frames)``, true on real frames, or ``None``
        output: ``(walks, 4, embedding)``
    """

    members: Tensor

    def __init__(self, skeleton: Skeleton, channels: int, embedding: int) -> None:
        super().__init__()
        # Saved with the weights, so that learning more names for joints changes no saved model.
        self.register_buffer("members", region_members(skeleton))
        self.trust = nn.Linear(channels, 1)
        self.project = PartLinear(len(REGIONS), len(skeleton) * channels, embedding)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        joints = (frame_weights(self.trust(x), mask).to(x.dtype).mT @ x)[:, :, 0]
        return self.project((joints[:, None] * self.members[..., None].to(x.dtype)).flatten(2))


def region_members(skeleton: Skeleton) -> Tensor:
    """Give ``(4, joints)``, with a 1 where a joint belongs to a region and 0 elsewhere."""
    legs, arms = (torch.tensor(limb_joints(skeleton, limb)) for limb in ("leg", "arm"))
    members = torch.stack([torch.ones_like(legs), ~(legs | arms), legs, arms])
    return (members | ~members.any(1, True)).float()


def frame_weights(scores: Tensor, mask: Tensor | None) -> Tensor:
    """Turn ``(walks, joints, frames, channels)`` into weights that sum to 1 over real frames."""
    trust = zero_padding((_SHARPNESS * scores.float()).sigmoid() + _LEAST_TRUST, mask)
    return trust / trust.sum(2, True)
