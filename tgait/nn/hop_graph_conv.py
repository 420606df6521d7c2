"""A graph convolution partitioned by distance in bones."""

import torch

from tgait.data import Skeleton
from tgait.nn.graph_conv import PARTITIONS, PartitionedGraphConv


class HopGraphConv(PartitionedGraphConv):
    """ResGCN's graph convolution: a partition each for the joints 0, 1 and 2 bones away.

    As in GaitGraph, a joint's weights are divided by the number of joints within 3 bones of it.
    Messages run along this layer's own ``edge_index``, which holds the pairs 2 bones apart too.

    Shapes:
        x: ``(walks, joints, frames, in_channels)``
        output: ``(walks, joints, frames, out_channels)``
    """

    def __init__(self, in_channels: int, out_channels: int, skeleton: Skeleton) -> None:
        super().__init__(in_channels, out_channels, skeleton)
        step = torch.zeros(len(skeleton), len(skeleton))
        step[tuple(self.edge_index)] = self.edge_weight
        within = torch.stack([step.matrix_power(hops) > 0 for hops in range(PARTITIONS + 1)])
        edge_index = within[PARTITIONS - 1].nonzero().T.contiguous()
        source, target = edge_index
        weight = 1 / within[PARTITIONS].sum(0)[target]
        self._connect(edge_index, (~within).sum(0)[source, target], weight)
