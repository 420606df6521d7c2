"""GaitCycFormer, which reads emotion from a walk's cycles."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal

import torch
from torch import Tensor, nn

from tgait.data import PaddedView, Skeleton, stream_channels
from tgait.models.base import GaitModel
from tgait.nn import (
    CovarianceHead,
    CycleLayout,
    CycleTransformer,
    Encoding,
    GTTBlock,
    STGCNStack,
    masked_mean,
    second_moments,
)
from tgait.registry import register


@register
class GaitCycFormer(GaitModel):
    """The graph transformer of Zeng and Shang (2025); the defaults are the paper's size.

    It reads each walk's ``cycle`` and ``phase``. A walk without them counts as one cycle.

    Args:
        num_classes: Logits to give; with ``None``, the model gives its embedding.
        skeleton: The skeleton that walks are on: a name, a description or the object.
        dims: Coordinates of a joint.
        streams: What to read from the pose; see :func:`tgait.data.stream`.
        backbone: The width of each ST-GCN layer.
        blocks: The width of each GTT block. With none, this is the paper's baseline.
        heads: Attention heads; they must divide each block's width.
        kernel_size: Frames that the backbone's temporal convolutions span.
        encoding: ``"paper"``, ``"harmonic"``, ``"vanilla"`` or ``None``; see
            :class:`tgait.nn.CyclePositionEncoding`.
        attention: ``"cycle"`` attends within and across cycles; ``"vanilla"`` lets the same two
            layers attend to the whole walk.
        intra: Have the intra-cycle transformers.
        inter: Have the inter-cycle transformers.
        dropout: The share of each residual branch's output to drop in training.
        covariance_streams: Streams whose second moments end the embedding, for a
            :class:`tgait.nn.CovarianceHead`. The paper has none.
    """

    def __init__(
        self,
        num_classes: int | None,
        skeleton: Skeleton | str | Mapping[str, Any],
        dims: int = 3,
        streams: Sequence[str] = ("position",),
        backbone: Sequence[int] = (64, 64, 64),
        blocks: Sequence[int] = (128, 128, 128, 256, 256),
        heads: int = 8,
        kernel_size: int = 9,
        encoding: Encoding | None = "paper",
        attention: Literal["cycle", "vanilla"] = "cycle",
        intra: bool = True,
        inter: bool = True,
        dropout: float = 0.0,
        covariance_streams: Sequence[str] = (),
    ) -> None:
        super().__init__()
        if attention not in ("cycle", "vanilla"):
            raise ValueError(f"attention must be 'cycle' or 'vanilla', not {attention!r}")
        if stream_channels(covariance_streams, dims) != dims * len(covariance_streams):
            raise ValueError(f"covariance_streams must each be a vector: {covariance_streams!r}")
        self.skeleton, self.dims, self.streams = Skeleton.of(skeleton), dims, tuple(streams)
        self.attention, self.covariance_streams = attention, tuple(covariance_streams)
        channels = stream_channels(streams, dims)
        self.backbone = STGCNStack(
            channels, backbone, self.skeleton, kernel_size, dropout, symmetric=True
        )
        self.blocks = nn.ModuleList()
        for before, width in pairwise([backbone[-1], *blocks]):
            temporal = CycleTransformer(width, heads, encoding, intra, inter, dropout)
            self.blocks.append(GTTBlock(before, width, self.skeleton, temporal))
        features = backbone[-1] + (blocks[-1] if blocks else 0)
        if not num_classes:
            self.head = nn.Identity()
        elif covariance_streams:
            size = len(self.skeleton) * dims
            self.head = CovarianceHead(features, len(covariance_streams), size, num_classes)
        else:
            self.head = nn.Linear(features, num_classes)

    def tensors(self, view: PaddedView) -> dict[str, Tensor | None]:
        cycle, phase = view.cycles()
        if self.attention == "cycle":
            layout = CycleLayout.of(cycle, phase, view.mask)
        else:
            layout = CycleLayout.whole_walks(phase, view.mask)
        tensors = {"x": view.features(self.streams), "mask": view.mask, **layout._asdict()}
        if self.covariance_streams:
            tensors["motion"] = view.features(self.covariance_streams)
        return tensors

    def encode(
        self,
        x: Tensor,
        mask: Tensor | None,
        phase: Tensor,
        intra: Tensor,
        inter: Tensor,
        motion: Tensor | None = None,
    ) -> Tensor:
        """Give the pooled shallow and deep features, then any moments: ``(walks, channels)``.

        ``x`` and ``motion`` are ``(walks, joints, frames, channels)``; ``phase``, ``intra`` and
        ``inter`` are the fields of a :class:`tgait.nn.CycleLayout`.
        """
        moments = [] if motion is None else [second_moments(motion, mask, self.dims)]
        x, mask = self.backbone(x, mask)
        pooled = [masked_mean(x, mask)]
        if self.blocks:
            layout = CycleLayout(phase, intra, inter)
            for block in self.blocks:
                x = block(x, layout, mask)
            pooled.append(masked_mean(x, mask))
        return torch.cat(pooled + moments, 1)
