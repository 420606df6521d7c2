"""From a camera's masks to the aligned silhouette-posture images that the models read.

In ``image_pose``, pixel ``i`` covers the coordinates from ``i`` up to ``i + 1``.
"""

import logging
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag
from torch_geometric.transforms import BaseTransform

from tgait.data import GaitData
from tgait.registry import register

logger = logging.getLogger(__name__)

BLANK = 10_000
"""A frame whose pixels sum to no more than this, about 40 white ones, shows nobody."""
ALL_BLANK = "every silhouette is blank; the person must be 255 and the rest 0"

LIMB_GREY = 128
"""The value of a drawn bone: as far from the body as from the background."""

_PIXELS_AT_ONCE = 2**21


@register
@dataclass
class AlignSilhouettes(BaseTransform):
    """Crop each frame to the person's height, scale it and centre it, as is usual for CASIA-B.

    Scaling is bicubic, and the centre is the column that halves the silhouette's area.
    ``image_pose`` follows its frame. Blank frames are dropped from the whole walk.

    Args:
        height: Of the result, in pixels.
        width: Of the result; what lies outside it is cut off.
    """

    height: int = 64
    width: int = 44

    def forward(self, walk: GaitData) -> GaitData:
        columns = _column_sums(walk.require("silhouette"))
        seen = columns.sum(1) > BLANK
        if not seen.any():
            raise walk.error(ALL_BLANK)
        if blank := int((~seen).sum()):
            # Most passes of a camera have some, so a dataset would give a line for each walk.
            logger.debug("%s: left out %d of %d frames as blank", walk.source, blank, len(seen))
            walk, columns = walk.take(seen), columns[seen]

        frames = walk.silhouette
        top, bottom = _row_span(frames)
        tall, wide = bottom - top + 1, frames.shape[2]
        scaled_width = (self.height * wide // tall).clamp(min=1)
        scale_x, scale_y = scaled_width / wide, self.height / tall
        left = (_median_column(columns) * scale_x).floor() - self.width // 2

        x = left[:, None] + torch.arange(self.width) + 0.5
        y = torch.arange(self.height) + 0.5
        rows, row_weights = _cubic_taps(top[:, None] + y / scale_y[:, None], top, bottom)
        edge = torch.zeros_like(top)
        columns, column_weights = _cubic_taps(x / scale_x[:, None], edge, edge + wide - 1)
        column_weights *= ((x > 0) & (x < scaled_width[:, None]))[..., None]

        aligned = frames.new_empty(len(frames), self.height, self.width)
        step = max(1, _PIXELS_AT_ONCE // frames[0].numel())
        for start in range(0, len(frames), step):
            some = slice(start, start + step)
            images = _mix_rows(frames[some].float(), rows[some], row_weights[some])
            images = _mix_rows(images.mT, columns[some], column_weights[some])
            aligned[some] = images.round_().clamp_(0, 255).mT
        walk.silhouette = aligned
        if walk.image_pose is not None:
            scale = torch.stack([scale_x, scale_y], 1)[:, None]
            shift = torch.stack([left, top * scale_y], 1)[:, None]
            walk.image_pose = walk.image_pose * scale - shift
        return walk


@register
@dataclass
class DrawSkeleton(BaseTransform):
    """Draw the bones of ``image_pose`` on the silhouettes, so that hidden limbs show.

    Bones are mid-grey, and one with an unseen joint is left out. Drawing is cheapest after
    :class:`AlignSilhouettes`, where a stray joint cannot move the crop either.

    Args:
        thickness: Of a bone, as a share of the person's height; at least one pixel.
    """

    thickness: float = 0.02

    def forward(self, walk: GaitData) -> GaitData:
        frames, joints = walk.require("silhouette"), walk.require("image_pose")
        skeleton = walk.require("skeleton")
        bones = torch.tensor([[*map(skeleton.index, bone)] for bone in skeleton.bones]).long()
        _, height, width = frames.shape
        top, bottom = _row_span(frames)
        brush = max(1, round(self.thickness * int((bottom - top + 1).median())))

        ends = joints[:, bones.view(-1, 2)].numpy().reshape(-1, 2, 2) - (brush - 1) / 2
        # The comparison also fails for NaN; a joint that far outside the image is a wild guess.
        (known,) = (np.abs(ends) < 4 * max(height, width)).all((1, 2)).nonzero()
        line, x, y = _rasterise(ends[known, 0], ends[known, 1])
        frame = known[line] // len(bones)
        drawn = frames.clone()
        for down, across in np.ndindex(brush, brush):
            row, column = y + down, x + across
            inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
            drawn.numpy()[frame[inside], row[inside], column[inside]] = LIMB_GREY
        walk.silhouette = drawn
        return walk


@register
@dataclass
class FaceOneWay(BaseTransform):
    """Mirror the silhouettes of a walk that crosses the image leftwards, so that all go right.

    It goes by travel in front of a fixed camera, so it belongs before :class:`AlignSilhouettes`.
    A walk that moves sideways by under a tenth of the person's height (head-on, on a treadmill,
    already aligned) is left as it is. ``pose`` is never touched.
    """

    def forward(self, walk: GaitData) -> GaitData:
        frames = walk.require("silhouette")
        columns = _column_sums(frames)
        seen = columns.sum(1) > BLANK
        if not seen.any():
            return walk
        path = _median_column(columns[seen])
        third = max(1, len(path) // 3)
        travel = path[-third:].median() - path[:third].median()
        top, bottom = _row_span(frames)
        return mirror_images(walk) if travel < -0.1 * (bottom - top)[seen].median() else walk


def mirror_images(walk: GaitData) -> GaitData:
    """Flip ``silhouette`` and ``image_pose`` left to right; the joints keep their names."""
    walk.silhouette = walk.require("silhouette").flip(2)
    if walk.image_pose is not None:
        x, y = walk.image_pose.unbind(-1)
        walk.image_pose = torch.stack([walk.silhouette.shape[2] - x, y], -1)
    return walk


def _column_sums(frames: Tensor) -> Tensor:
    # torch would first copy the whole walk into the wider type.
    return torch.from_numpy(frames.numpy().sum(1, dtype=np.int32)).long()


def _row_span(frames: Tensor) -> tuple[Tensor, Tensor]:
    """Give each frame's first and last row that is not empty."""
    filled = frames.amax(2).clamp(max=1)
    return filled.argmax(1), frames.shape[1] - 1 - filled.flip(1).argmax(1)


def _median_column(columns: Tensor) -> Tensor:
    """Give the x, between pixels, that has half of each frame's area on either side."""
    passed = columns.cumsum(1)
    half = passed[:, -1:] / 2
    column = (passed <= half).sum(1, keepdim=True)
    beyond = (passed.gather(1, column) - half) / columns.gather(1, column)
    return (column + 1 - beyond)[:, 0]


def _cubic_taps(positions: Tensor, first: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
    """Give the four pixels around each of ``(frames, n)`` positions, and their weights."""
    centres = positions[..., None] - 0.5
    pixels = centres.floor() + torch.arange(-1, 3)
    gap = (pixels - centres).abs()
    # Keys' kernel with a = -0.75, which OpenCV and torch use.
    near, far = (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2
    return pixels.long().clamp(first[:, None, None], last[:, None, None]), near.where(gap < 1, far)


def _mix_rows(images: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    """Make each new row a weighted sum of rows of its own image."""
    count, height, width = images.shape
    rows = rows + height * torch.arange(count)[:, None, None]
    table = images.contiguous().view(-1, width)
    mixed = embedding_bag(
        rows.flatten(0, 1), table, per_sample_weights=weights.flatten(0, 1), mode="sum"
    )
    return mixed.view(count, -1, width)


def _rasterise(start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give the line number, x and y of every pixel on ``(lines, 2)`` segments."""
    steps = np.ceil(np.abs(end - start).max(1)).astype(np.int64).clip(min=1)
    line = np.repeat(np.arange(len(steps)), steps + 1)
    first = np.cumsum(steps + 1) - steps - 1
    along = (np.arange(len(line)) - first[line]) / steps[line]
    x, y = (np.floor(a[line] + along * (b - a)[line]) for a, b in zip(start.T, end.T, strict=True))
    return line, x.astype(np.int64), y.astype(np.int64)
