"""ST-GCN's spatial graph convolution."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import add_self_loops, scatter

from tgait.data import EdgeType, Skeleton
from tgait.nn.batch_norm import Affine
from tgait.nn.eager import add, recomputed, suits_kernels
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
    adjacency: Tensor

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
        self._connect(edge_index, partition, weight)

    def reset_parameters(self) -> None:
        self.project.reset_parameters()
        nn.init.ones_(self.importance)

    def forward(self, x: Tensor, then: Affine | None = None) -> Tensor:
        if self.fused and not self.explain:
            return self._aggregate_first(x, then)
        source, target = self.edge_index
        weight = self.edge_weight * self.importance[self.partition, target, source]
        projected = self.project(x).unflatten(-1, (PARTITIONS, -1))
        y = self.propagate(self.edge_index, x=projected, weight=weight)
        return y if then is None else then(y)

    def message(self, x_j: Tensor, weight: Tensor) -> Tensor:
        own = x_j.take_along_dim(self.partition.view(1, -1, 1, 1, 1), 3)[:, :, :, 0]
        return weight.view(-1, 1, 1) * own

    def _connect(self, edge_index: Tensor, partition: Tensor, weight: Tensor) -> None:
        """Set the graph, as a list of edges and as a matrix for each partition."""
        adjacency = weight.new_zeros(self.importance.shape)
        adjacency[partition, edge_index[1], edge_index[0]] = weight
        graph = {"edge_index": edge_index, "partition": partition, "edge_weight": weight}
        for name, tensor in (graph | {"adjacency": adjacency}).items():
            self.register_buffer(name, tensor, persistent=False)

    def _aggregate_first(self, x: Tensor, then: Affine | None) -> Tensor:
        adjacency = self.adjacency * self.importance
        weight = self.project.weight.view(PARTITIONS, self.out_channels, -1)
        bias = adjacency.sum(2).T @ self.project.bias.view(PARTITIONS, -1)
        if then is not None:
            weight, bias = weight * then.scale[:, None], then(bias)
        if suits_kernels(x, self.out_channels) and x.shape[1] == adjacency.shape[1]:
            from tgait.nn.kernels.graph_conv import SparseGraphConv

            return SparseGraphConv.apply(x, adjacency, self.adjacency, weight, bias)
        # The sums are worth making twice only if they take more room than the output.
        dense = (
            partial(recomputed, _dense) if x.shape[-1] * PARTITIONS > self.out_channels else _dense
        )
        y = dense(x, adjacency, weight)
        # Expanded first, its gradient is summed over walks and then frames, which is quicker.
        return add(y, bias.to(y.dtype)[:, None].expand(y.shape[1:]))


def _dense(x: Tensor, adjacency: Tensor, weight: Tensor) -> Tensor:
    """Aggregate into an image, a row to a partition, which a convolution projects and sums."""
    walks, joints, frames, channels = x.shape
    gathered = adjacency.flatten(0, 1).expand(walks, -1, -1) @ x.flatten(2)
    image = gathered.view(walks, PARTITIONS, -1, channels).permute(0, 3, 1, 2)
    y = F.conv2d(image, weight[..., None].permute(1, 2, 0, 3))
    return y.permute(0, 2, 3, 1).reshape(walks, joints, frames, -1)
