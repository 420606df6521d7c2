"""ST-GCN's spatial graph convolution."""

from functools import partial

import torch
from einops import rearrange
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import add_self_loops, scatter

from tgait.data import EdgeType, Skeleton
from tgait.nn.batch_norm import Affine
from tgait.nn.eager import add, is_eager_cpu_fp32, recomputed
from tgait.nn.pointwise import Pointwise

PARTITIONS = 3
"""The joint itself; neighbours no nearer to the centre than it is; neighbours that are nearer."""


class PartitionedGraphConv(MessagePassing):
    r"""The graph convolution of ST-GCN (Yan et al., 2018), with three spatial partitions.

    .. math:: y_i = \sum_k \sum_j (A_k \odot M_k)_{ij} \, (W_k x_j + b_k)

    :math:`A` is the bones' adjacency with self-loops, normalised and then split into partitions.
    :math:`M` is the learnt importance of each edge.

    Args:
        in_channels: Features of a joint going in.
        out_channels: Features of a joint coming out.
        skeleton: The graph. Messages run along its ``edge_index``, so that a PyG edge mask has one
            value for each of those edges; constraint edges weigh nothing.
        symmetric: Normalise by the root of both ends' degrees, not by the receiver's degree.
        fused: Compute one dense product. Otherwise, and under PyG's ``explain``, pass messages.

    Shapes:
        x: ``(walks, joints, frames, in_channels)``
        then: a map of the output's channels, to apply in the same pass
        output: ``(walks, joints, frames, out_channels)``
    """

    edge_index: Tensor
    partition: Tensor
    edge_weight: Tensor

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        skeleton: Skeleton,
        symmetric: bool = False,
        fused: bool = True,
    ) -> None:
        super().__init__(aggr="sum", node_dim=1)
        self.in_channels, self.out_channels, self.fused = in_channels, out_channels, fused
        self.project = Pointwise(in_channels, PARTITIONS * out_channels)
        self.importance = nn.Parameter(torch.ones(PARTITIONS, len(skeleton), len(skeleton)))

        is_bone = (skeleton.edge_type == EdgeType.PHYSICAL).float()
        edge_index, weight = add_self_loops(skeleton.edge_index, is_bone, num_nodes=len(skeleton))
        source, target = edge_index
        degree, hops = scatter(weight, target), torch.tensor(skeleton.hops)
        weight /= (degree[source] * degree[target]).sqrt() if symmetric else degree[target]
        partition = (source != target).long() + (hops[source] < hops[target])
        self.register_buffer("edge_index", edge_index, persistent=False)
        self.register_buffer("partition", partition, persistent=False)
        self.register_buffer("edge_weight", weight, persistent=False)

    def reset_parameters(self) -> None:
        self.project.reset_parameters()
        nn.init.ones_(self.importance)

    def forward(self, x: Tensor, then: Affine | None = None) -> Tensor:
        source, target = self.edge_index
        weight = self.edge_weight * self.importance[self.partition, target, source]
        if self.fused and not self.explain:
            empty = torch.zeros_like(self.importance)
            adjacency = empty.index_put((self.partition, target, source), weight)
            return recomputed(partial(self._dense, then=then), x, adjacency)
        projected = self.project(x).unflatten(-1, (PARTITIONS, -1))
        y = self.propagate(self.edge_index, x=projected, weight=weight)
        return y if then is None else then(y)

    def message(self, x_j: Tensor, weight: Tensor) -> Tensor:
        own = x_j.take_along_dim(self.partition.view(1, -1, 1, 1, 1), 3)[:, :, :, 0]
        return weight.view(-1, 1, 1) * own

    def _dense(self, x: Tensor, adjacency: Tensor, then: Affine | None) -> Tensor:
        """Aggregate first; one convolution then projects the partitions and sums them."""
        walks, joints, frames, channels = x.shape
        bias = adjacency.sum(2).T @ self.project.bias.view(PARTITIONS, -1)
        kernel = self.project.weight.view(PARTITIONS, -1, channels, 1).permute(1, 2, 0, 3)
        if then is not None:
            kernel, bias = then.fold(kernel, bias)
        # An image has a row for each partition. Its gradient is quickest to take with an image
        # for each joint in single precision, and with one for each walk in half.
        images = joints if is_eager_cpu_fp32(x) else 1
        rows = rearrange(adjacency, "k (image i) j -> (image k i) j", image=images)
        gathered = rows.expand(walks, -1, -1) @ x.flatten(2)
        image = gathered.view(walks * images, PARTITIONS, -1, channels).permute(0, 3, 1, 2)
        y = F.conv2d(image, kernel).permute(0, 2, 3, 1).reshape(walks, joints, frames, -1)
        # Expanded first, its gradient is summed over walks and then frames, which is quicker.
        return add(y, bias.to(y.dtype)[:, None].expand(y.shape[1:]))
