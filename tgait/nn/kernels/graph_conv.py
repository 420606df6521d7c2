"""A partitioned graph convolution that visits only the skeleton's edges."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from tgait.nn.kernels import LANES
from tgait.nn.kernels.elementwise import add_into
from tgait.nn.kernels.lanes import full, load, store, total
from tgait.nn.kernels.launch import Kernel, first_order, floats, per_worker, share
from tgait.nn.kernels.products import project, project_backward
from tgait.nn.pointwise import as_image


class SparseGraphConv(torch.autograd.Function):
    """Sum each partition's neighbours, project the sums side by side, and add each joint's bias.

    Shapes:
        x: ``(walks, joints, frames, in_channels)``
        adjacency: ``(partitions, joints, joints)``, a row for each receiving joint
        edges: as ``adjacency``, and zero where there is no edge, which gets no gradient
        weight: ``(partitions, out_channels, in_channels)``
        bias: ``(joints, out_channels)``
    """

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, adjacency: Tensor, edges: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        x, adjacency, edges = x.contiguous(), floats(adjacency), floats(edges)
        kernel = x.new_empty(weight.shape[1], len(weight), weight.shape[2])
        kernel = kernel.copy_(weight.transpose(0, 1)).view(len(kernel), -1, 1, 1)
        y = project(_aggregated(x, adjacency, edges), kernel)
        y = y.permute(0, 2, 3, 1).view(*x.shape[:3], -1)
        ctx.save_for_backward(x, adjacency, edges, kernel)
        return add_into(y, y, bias[:, None].to(y.dtype), relu=False).detach()

    @staticmethod
    @first_order
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, adjacency, edges, kernel = ctx.saved_tensors
        (joints, frames), learns = x.shape[1:3], any(ctx.needs_input_grad[3:])
        # The sums are three times the size of x, and quick to work out again.
        images = as_image(grad), _aggregated(x, adjacency, edges)
        of_sums, of_weight, of_bias = project_backward(*images, kernel, learns, joints, frames)
        of_x, of_adjacency = torch.empty_like(x), per_worker(*adjacency.shape)
        _aggregate_backward(of_sums, x, adjacency, edges, of_x, of_adjacency, len(edges), *x.shape)
        if of_weight is not None and of_bias is not None:
            of_weight = of_weight.view(len(kernel), len(edges), -1).transpose(0, 1)
            of_bias = of_bias.view(joints, -1)
        return of_x, of_adjacency.sum(0), None, of_weight, of_bias


def _aggregated(x: Tensor, adjacency: Tensor, edges: Tensor) -> Tensor:
    """Give an image whose channels are each partition's weighted sum of neighbours."""
    sums = x.new_empty(*x.shape[:3], len(edges) * x.shape[3])
    _aggregate(x, adjacency, edges, sums, len(edges), *x.shape)
    return as_image(sums)


@Kernel
def _aggregate(worker: int, end: int, call: Any) -> None:
    workers, x, adjacency, edges, sums, parts, walks, joints, frames, channels = call[0]
    sources, weights = np.empty(joints, np.int64), np.empty(joints, np.float32)
    for track in share(worker, end, workers, walks * joints):
        walk, target = divmod(track, joints)
        for part in range(parts):
            count, first = 0, (part * joints + target) * joints
            for source in range(joints):
                if edges[first + source]:
                    sources[count] = (walk * joints + source) * frames * channels
                    weights[count] = adjacency[first + source]
                    count += 1
            for frame in range(frames):
                start = ((track * frames + frame) * parts + part) * channels
                for c in range(0, channels, LANES):
                    value = full(0)
                    for n in range(count):
                        value += load(x, sources[n] + frame * channels + c) * weights[n]
                    store(sums, start + c, value)


@Kernel
def _aggregate_backward(worker: int, end: int, call: Any) -> None:
    workers, of_sums, x, adjacency, edges, of_x, of_adjacency = call[0][:7]
    parts, walks, joints, frames, channels = call[0][7:]
    entries, targets = np.empty(parts * joints, np.int64), np.empty(parts * joints, np.int64)
    for track in share(worker, end, workers, walks * joints):
        walk, source = divmod(track, joints)
        count = 0
        for part in range(parts):
            for target in range(joints):
                entry = (part * joints + target) * joints + source
                if edges[entry]:
                    entries[count] = entry
                    targets[count] = ((walk * joints + target) * frames * parts + part) * channels
                    count += 1
        for frame in range(frames):
            for c in range(0, channels, LANES):
                value = full(0)
                for n in range(count):
                    g = load(of_sums, targets[n] + frame * parts * channels + c)
                    value += g * adjacency[entries[n]]
                store(of_x, (track * frames + frame) * channels + c, value)
        for n in range(count):
            products = full(0)
            for frame in range(frames):
                of_frame = full(0)
                for c in range(0, channels, LANES):
                    g = load(of_sums, targets[n] + frame * parts * channels + c)
                    of_frame += g * load(x, (track * frames + frame) * channels + c)
                products += of_frame
            of_adjacency[worker * parts * joints * joints + entries[n]] += total(products)
