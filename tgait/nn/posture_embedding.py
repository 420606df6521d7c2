"""An embedding of the postures that a body passes through, in whatever order."""

from torch import Tensor, nn

from tgait.data import Skeleton
from tgait.nn.batch_norm import JointBatchNorm, MaskedBatchNorm
from tgait.nn.part_linear import PartLinear
from tgait.nn.region_embedding import REGIONS, frame_weights, region_members


class PostureEmbedding(nn.Module):
    """Embed each region of the body from single frames, seeing all of the region's joints at once.

    A graph layer sees only a joint's neighbours. This one can weigh a bone's length against how the
    whole limb is held, on which a tracker's error depends. Each feature is averaged over frames
    with learnt weights of its own, so it can keep to the phases that show it best.

    Args:
        skeleton: The graph, whose joints' names tell the regions.
        channels: Features of a joint.
        embedding: Features of a part.
        width: Features of a region in a frame.

    Shapes:
        x: ``(walks, joints, frames, channels)``
        mask: ``(walks, frames)``, true on real frames, or ``None``
        output: ``(walks, 4, embedding)``, in the order of ``REGIONS``
    """

    members: Tensor

    def __init__(self, skeleton: Skeleton, channels: int, embedding: int, width: int = 256) -> None:
        super().__init__()
        # Saved with the weights, so that learning more names for joints changes no saved model.
        self.register_buffer("members", region_members(skeleton))
        self.input_norm = JointBatchNorm(len(skeleton), channels)
        self.describe = PartLinear(len(REGIONS), len(skeleton) * channels, width)
        self.norm = MaskedBatchNorm(len(REGIONS) * width)
        self.trust = PartLinear(len(REGIONS), width, width)
        self.project = PartLinear(len(REGIONS), width, embedding)

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        walks, _, frames, channels = x.shape
        poses = self.input_norm(x, mask).transpose(1, 2).flatten(2)
        weight = self.describe.weight * self.members.repeat_interleave(channels, 1)[..., None]
        features = poses[:, None] @ weight.transpose(0, 1).flatten(1)
        features = self.norm(features, mask, then_relu=True)
        trust = self.trust(features.view(walks * frames, len(REGIONS), -1)).reshape(features.shape)
        pooled = (features * frame_weights(trust, mask)).sum(2)
        return self.project(pooled.view(walks, len(REGIONS), -1))
