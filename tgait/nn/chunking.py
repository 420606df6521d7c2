"""Running a layer on a few groups of frames at a time."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from tgait.nn.eager import shared_by_layers
from tgait.nn.regrouping import rounded_up, rows_of_frames, take_rows, ungrouped_frames

CHUNK = 2**21
"""Feature values in a chunk. Beyond it, a layer's tensors outgrow the processor's cache and come
fresh from the operating system, at a page fault for each 4 kB."""

SPARE_SLOTS = 128
"""Empty slots that cost about as much as starting another chunk."""


def in_chunks(layer: Callable[[Tensor, Tensor], Tensor], x: Tensor, groups: Tensor) -> Tensor:
    """Give ``layer(x, groups)``, for a layer in which no group reads another.

    A chunk holds groups of like size and next to no padding, so the work follows the real frames
    however ragged the batch is. What the padding comes out as is not defined.

    Args:
        layer: Takes and gives ``(walks, joints, frames, channels)``.
        x: Its input.
        groups: ``(groups, size)``, as in :class:`CycleLayout`.
    """
    walks, joints, frames, channels = x.shape
    most = max(CHUNK // (joints * channels), 1)
    if whole := _groups_of_whole_walks(groups, walks, frames, channels, most):
        if len(whole) == 1:
            return layer(x, groups)
        return torch.cat([layer(*chunk) for chunk in zip(x.chunk(len(whole)), whole, strict=True)])
    plan = _plan(groups, walks, joints, frames, most)
    *pieces, padding = _Permute.apply(x, plan.order, plan.inverse, plan.filler[:0]).split(plan.rows)
    results = [
        layer(piece.view(1, joints, -1, channels), chunk).reshape(-1, channels)
        for piece, chunk in zip(pieces, plan.groups, strict=True)
    ]
    joined = torch.cat([*results, padding.to(results[0].dtype)])
    return _Permute.apply(joined, plan.inverse, plan.order, plan.filler).view(x.shape)


class _Plan(NamedTuple):
    groups: list[Tensor]  # of each chunk, with its frames numbered from 0
    rows: list[int]  # of features, in each chunk and last in the padding
    order: Tensor  # those rows, chunk after chunk
    inverse: Tensor
    filler: Tensor  # the places in that order which only round a chunk up


@shared_by_layers
def _groups_of_whole_walks(
    groups: Tensor, walks: int, frames: int, channels: int, most: int
) -> list[Tensor]:
    """Cut a batch between its walks, which moves no feature; nothing if it is too ragged."""
    real = int((groups >= 0).sum())
    # Attention fills each group up to the largest, which is cheap beside the projections.
    cheap = groups.numel() * groups.shape[1] <= 4 * channels * real
    if not cheap or frames > most or walks * frames > 1.25 * real:
        return []
    count = math.ceil(walks / (most // frames))
    span = math.ceil(walks / count) * frames
    return [(groups[groups[:, 0] // span == n] - n * span).clamp(min=-1) for n in range(count)]


@shared_by_layers
def _plan(groups: Tensor, walks: int, joints: int, frames: int, most: int) -> _Plan:
    """Cut the groups into chunks of about ``most`` frames."""
    sizes = (groups >= 0).sum(1).tolist()
    renumbered, members = [], []
    for chunk in groups.split(_groups_per_chunk(sizes, most)):
        real = (chunk >= 0)[:, (chunk >= 0).any(0)]
        renumbered.append(real.flatten().cumsum(0).view_as(real) * real - 1)
        own = chunk[chunk >= 0]
        spare = rounded_up(len(own), 4) - len(own) if sizes[0] != sizes[-1] else 0
        members.append(F.pad(own, (0, spare), value=-1))
    members.append(ungrouped_frames(groups, walks * frames))
    rows = torch.cat([rows_of_frames(each, joints, frames).flatten() for each in members])
    filler = torch.cat([each.repeat(joints) for each in members]) < 0
    inverse = torch.empty(walks * joints * frames, dtype=torch.long)
    inverse[rows[~filler]] = (~filler).nonzero()[:, 0]
    counts = [len(each) * joints for each in members]
    return _Plan(renumbered, counts, rows.masked_fill(filler, 0), inverse, filler.nonzero()[:, 0])


def _groups_per_chunk(sizes: list[int], most: int) -> list[int]:
    """Share the frames out evenly, and start anew where the groups have become much smaller."""
    share = sum(sizes) / math.ceil(sum(sizes) / most)
    counts, filled, widest = [0], 0, sizes[0]
    for done, size in enumerate(sizes):
        to_come = min(len(sizes) - done, (share - filled) / size)
        if filled >= share or to_come * (widest - size) > SPARE_SLOTS:
            counts.append(0)
            filled, widest = 0, size
        counts[-1] += 1
        filled += size
    return counts


class _Permute(torch.autograd.Function):
    """Reorders rows. Its gradient is a gather too, where ``index_select``'s is a slow scatter."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, order: Tensor, inverse: Tensor, unread: Tensor) -> Tensor:
        ctx.inverse, ctx.unread, ctx.shape = inverse, unread, x.shape
        return take_rows(x, order)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, None]:
        rows = take_rows(grad, ctx.inverse).index_fill_(0, ctx.unread, 0)
        return rows.view(ctx.shape), None, None, None
