"""Multi-head attention within groups of frames."""

from einops import rearrange
from torch import Tensor
from torch.nn import functional as F

from tgait.nn.regrouping import slot_of_frames


def group_attention(qkv: Tensor, groups: Tensor, heads: int) -> Tensor:
    """Let each joint attend to itself in the frames of its group.

    Args:
        qkv: ``(walks, joints, frames, 3 * channels)``: queries, keys and values.
        groups: ``(groups, size)``, as in :class:`CycleLayout`.
        heads: Attention heads.

    Returns:
        ``(walks, joints, frames, channels)``.
    """
    walks, _, frames, _ = qkv.shape
    grouped = qkv.transpose(1, 2).flatten(0, 1)[groups].unflatten(-1, (3, heads, -1))
    q, k, v = rearrange(grouped, "group slot joint part head c -> part group (joint head) slot c")
    y = F.scaled_dot_product_attention(q, k, v, attn_mask=(groups >= 0)[:, None, None])
    y = rearrange(y, "group (joint head) slot c -> (group slot) joint (head c)", head=heads)
    return y[slot_of_frames(groups, walks * frames).view(walks, frames)].transpose(1, 2)
