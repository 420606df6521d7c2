"""Att-CFEN, which identifies people from silhouettes and skeletons."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tgait.data import PaddedView, Skeleton, stream_channels
from tgait.models.base import GaitModel
from tgait.nn import (
    FAM,
    JCFEN,
    LCFEN,
    REGIONS,
    STFAM,
    CycleLayout,
    CycleTransformer,
    Encoding,
    GlobalMotionConv,
    MaskedBatchNorm,
    PartClassifier,
    PartLinear,
    PostureEmbedding,
    RegionEmbedding,
    TemporalConv,
    mean_over_frames,
)
from tgait.registry import register


@register
class AttCFEN(GaitModel):
    """The attention-based constraint feature extraction network, at the paper's size by default.

    The embedding is ``(walks, parts, embedding)``: the silhouette's strips, then the joints' part
    or parts. In training each part has unit length. In eval mode the lengths are set so that the
    joints make up ``joint_share`` of the mean of the parts' distances.

    Args:
        num_classes: Logits to give; with ``None``, the model gives its embedding.
        skeleton: The skeleton that poses are on: a name, a description or the object.
        dims: Coordinates of a joint.
        inputs: ``"pose"`` for the joint branch, ``"silhouette"`` for the limb branch, or both.
        streams: What to read from the pose; see :func:`tgait.data.stream`. A list of names among
            them is read as one stream.
        stream_widths: The width of each STFAM within a stream.
        joined_widths: The width of each STFAM after the streams are joined.
        temporal: ``"cycle"`` attends within and across gait cycles, ``"conv"`` convolves.
        heads: Attention heads of ``"cycle"``; they must divide the widths.
        encoding: The position encoding of ``"cycle"``; see :class:`tgait.nn.CyclePositionEncoding`.
        kernel_size: Frames that ``"conv"`` spans.
        constraints: Use the skeleton's constraint edges.
        pool_joints: Average over joints. Otherwise each has its own weights in the embedding.
        image_widths: Channels of the limb branch's three stages of convolutions.
        parts: Horizontal strips of the silhouette: 1, 2, 4, 8 or 16.
        exchange: Let strips trade channels.
        lcam: Have the limb constraint attention.
        jcam: Have the joint constraint attention.
        fam: Have the fusion attention, if there are two branches to fuse.
        reduction: How many times narrower the attention modules' bottlenecks are.
        embedding: Features of a part.
        joint_share: The joint branch's share of the logits and of the distance between walks.
        cosine: Classify by angle, not by a linear layer.
        regions: Give the joints the four parts of a :class:`tgait.nn.RegionEmbedding`, in place of
            one; ``pool_joints`` then has no effect.
        region_weights: How much the body, trunk, legs and arms count, beside each other.
        posture_streams: What a :class:`tgait.nn.PostureEmbedding` reads, if there is to be one. Its
            four parts come last, and take half of ``joint_share``.
    """

    lengths: Tensor

    def __init__(
        self,
        num_classes: int | None,
        skeleton: Skeleton | str | Mapping[str, Any] | None = None,
        dims: int = 3,
        inputs: Sequence[str] = ("pose", "silhouette"),
        streams: Sequence[str | Sequence[str]] = ("position", "displacement", "sway"),
        stream_widths: Sequence[int] = (64, 64),
        joined_widths: Sequence[int] = (128, 256, 256),
        temporal: Literal["cycle", "conv"] = "cycle",
        heads: int = 8,
        encoding: Encoding | None = "paper",
        kernel_size: int = 9,
        constraints: bool = True,
        pool_joints: bool = True,
        image_widths: Sequence[int] = (32, 64, 128),
        parts: int = 16,
        exchange: bool = True,
        lcam: bool = True,
        jcam: bool = True,
        fam: bool = True,
        reduction: int = 4,
        embedding: int = 128,
        joint_share: float = 0.5,
        cosine: bool = False,
        regions: bool = False,
        region_weights: Sequence[float] = (1, 1, 1, 1),
        posture_streams: Sequence[str] = (),
    ) -> None:
        super().__init__()
        if not inputs or not {"pose", "silhouette"}.issuperset(inputs):
            raise ValueError(f"inputs must list 'pose', 'silhouette' or both, not {inputs!r}")
        if temporal not in ("cycle", "conv"):
            raise ValueError(f"temporal must be 'cycle' or 'conv', not {temporal!r}")
        if not 0 < joint_share < 1:
            raise ValueError(f"joint_share must lie between 0 and 1, not {joint_share}")
        if len(region_weights) != len(REGIONS) or min(region_weights) <= 0:
            raise ValueError(f"region_weights needs a positive number for each of {REGIONS}")
        self.inputs, self.dims, self.temporal = tuple(inputs), dims, temporal
        self.lcfen: LCFEN | None = None
        self.jcfen: JCFEN | None = None
        self.regions: RegionEmbedding | None = None
        self.posture: PostureEmbedding | None = None
        shares: list[float] = []

        if "silhouette" in inputs:
            self.lcfen = LCFEN(image_widths, parts, exchange, lcam, reduction)
            self.project_limbs = PartLinear(parts, image_widths[-1], embedding)
            shares += [(1 - joint_share) / parts] * parts
        if "pose" in inputs:
            if skeleton is None:
                raise ValueError("AttCFEN needs a skeleton to read poses")
            self.skeleton = graph = Skeleton.of(skeleton)
            groups = [[names] if isinstance(names, str) else names for names in streams]
            self.streams = [name for names in groups for name in names]

            def block(before: int, width: int) -> STFAM:
                spatial = GlobalMotionConv(before, width, graph, constraints)
                if temporal == "conv":
                    return STFAM(spatial, TemporalConv(width, width, kernel_size))
                return STFAM(spatial, CycleTransformer(width, heads, encoding))

            channels = [stream_channels(names, dims) for names in groups]
            self.jcfen = JCFEN(
                len(graph), channels, block, stream_widths, joined_widths, jcam, reduction
            )
            share = joint_share / 2 if posture_streams else joint_share
            region_shares = [share * weight / sum(region_weights) for weight in region_weights]
            if regions:
                self.regions = RegionEmbedding(graph, joined_widths[-1], embedding)
                shares += region_shares
            else:
                self.pool_joints = pool_joints
                features = joined_widths[-1] * (1 if pool_joints else len(graph))
                self.project_joints = nn.Linear(features, embedding, bias=False)
                shares.append(share)
            if posture_streams:
                self.posture_streams = tuple(posture_streams)
                read = stream_channels(posture_streams, dims)
                self.posture = PostureEmbedding(graph, read, embedding)
                shares += region_shares

        fuses = fam and self.lcfen and self.jcfen
        self.fam = FAM(image_widths[-1], joined_widths[-1], reduction) if fuses else None
        self.norm = MaskedBatchNorm(len(shares) * embedding)
        lengths = torch.tensor(shares)[:, None]
        self.register_buffer("lengths", lengths / lengths.mean(), persistent=False)
        self.head = (
            PartClassifier(shares, embedding, num_classes, cosine) if num_classes else nn.Identity()
        )

    def tensors(self, view: PaddedView) -> dict[str, Tensor | None]:
        tensors = {"mask": view.mask}
        if self.lcfen is not None:
            tensors["silhouette"] = view.pad(view.walks.silhouette)
        if self.jcfen is not None:
            tensors["x"] = view.features(self.streams)
            if self.temporal == "cycle":
                tensors |= CycleLayout.of(*view.cycles(), view.mask)._asdict()
        if self.posture is not None:
            tensors["posture"] = view.features(self.posture_streams)
        return tensors

    def encode(
        self,
        mask: Tensor | None,
        silhouette: Tensor | None = None,
        x: Tensor | None = None,
        phase: Tensor | None = None,
        intra: Tensor | None = None,
        inter: Tensor | None = None,
        posture: Tensor | None = None,
    ) -> Tensor:
        """Give the embedding, ``(walks, parts, embedding)``.

        ``silhouette`` is ``(walks, frames, 64, width)`` uint8; ``x`` and ``posture`` are ``(walks,
        joints, frames, channels)``; the others are the fields of a :class:`tgait.nn.CycleLayout`.
        """
        limbs = joints = layout = None
        if phase is not None and intra is not None and inter is not None:
            layout = CycleLayout(phase, intra, inter)
        if self.lcfen is not None:
            limbs = self.lcfen(silhouette, mask)
        if self.jcfen is not None:
            joints = self.jcfen(x, mask, layout)
        if self.fam is not None:
            limbs, joints = self.fam(limbs, joints, mask)

        parts = [] if limbs is None else [self.project_limbs(limbs)]
        if self.regions is not None:
            parts.append(self.regions(joints, mask))
        elif joints is not None:
            joints = mean_over_frames(joints, mask)
            pooled = joints.mean(1) if self.pool_joints else joints.flatten(1)
            parts.append(self.project_joints(pooled)[:, None])
        if self.posture is not None:
            parts.append(self.posture(posture, mask))
        raw = torch.cat(parts, 1).to(self.lengths.dtype)
        # Without centring, all walks would start out pointing almost the same way.
        unit = F.normalize(self.norm(raw.flatten(1)[:, None, None]).view(raw.shape), dim=-1)
        return unit if self.training else unit * self.lengths
