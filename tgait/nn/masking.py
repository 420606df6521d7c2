"""Keeping padding out of sums over frames.

Features are ``(walks, joints, frames, channels)``. A mask is ``(walks, frames)`` and true on real
frames, or ``None`` when all are real. Layers may leave any finite value in the padding.
"""

import torch
from torch import Tensor


def zero_padding(x: Tensor, mask: Tensor | None) -> Tensor:
    """Set the padded frames to zero."""
    return x if mask is None else x * mask[:, None, :, None].to(x.dtype)


def masked_mean(x: Tensor, mask: Tensor | None) -> Tensor:
    """Average over joints and real frames: ``(walks, channels)``, in at least single precision."""
    frames = x.sum(1).to(torch.promote_types(x.dtype, torch.float32)) / x.shape[1]
    if mask is None:
        return frames.mean(1)
    return (frames * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
