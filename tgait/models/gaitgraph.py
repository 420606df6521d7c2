"""GaitGraph, a baseline for identity from poses."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tgait.data import PaddedView, Skeleton
from tgait.models.base import GaitModel
from tgait.nn import (
    BottleneckBlock,
    HopGraphConv,
    MaskedBatchNorm,
    PartClassifier,
    TemporalConv,
    masked_mean,
)
from tgait.registry import register


@register
class GaitGraph(GaitModel):
    """The ResGCN-N39-R8 of Teepe et al. (2021). Its embedding is one part of unit length.

    A joint has three channels: x, y and either z or, for 2D poses, the confidence, which is 1
    where a walk has none.

    Args:
        num_classes: Logits to give. With ``None``, as published, the model gives its embedding.
        skeleton: The skeleton that walks are on: a name, a description or the object.
        dims: Coordinates of a joint.
        widths: The stem's channels, then each bottleneck block's. A block wider than the one
            before halves the frames.
        reduction: How many times narrower than a block its convolutions are.
        embedding: Features of the embedding.
    """

    def __init__(
        self,
        num_classes: int | None,
        skeleton: Skeleton | str | Mapping[str, Any],
        dims: int = 3,
        widths: Sequence[int] = (64, 64, 32, 128, 128, 256, 256),
        reduction: int = 8,
        embedding: int = 128,
    ) -> None:
        super().__init__()
        self.skeleton, self.dims, stem = Skeleton.of(skeleton), dims, widths[0]
        self.norm = MaskedBatchNorm(3)
        self.spatial, self.spatial_norm = (
            HopGraphConv(3, stem, self.skeleton),
            MaskedBatchNorm(stem),
        )
        self.temporal, self.temporal_norm = TemporalConv(stem, stem), MaskedBatchNorm(stem)
        self.blocks = nn.ModuleList(
            BottleneckBlock(before, width, self.skeleton, 2 if width > before else 1, reduction)
            for before, width in pairwise(widths)
        )
        self.project = nn.Linear(widths[-1], embedding)
        self.head = PartClassifier([1], embedding, num_classes) if num_classes else nn.Identity()

    def tensors(self, view: PaddedView) -> dict[str, Tensor | None]:
        x, confidence = view.features(["position"]), view.walks.confidence
        if self.dims == 2:
            if confidence is None:
                confidence = torch.ones_like(view.walks.pose[..., 0])
            x = torch.cat([x, view.pad(confidence.nan_to_num(0)).mT[..., None]], -1)
        return {"x": x, "mask": view.mask}

    def encode(self, x: Tensor, mask: Tensor | None) -> Tensor:
        """Turn ``(walks, joints, frames, 3)`` into ``(walks, 1, embedding)``."""
        x = self.spatial_norm.after(self.spatial, self.norm(x, mask), mask=mask, then_relu=True)
        x = self.temporal_norm.after(self.temporal, x, mask, mask=mask, then_relu=True)
        for block in self.blocks:
            x, mask = block(x, mask)
        return F.normalize(self.project(masked_mean(x, mask)), dim=1)[:, None]
