"""A skeleton: named joints and the edges between them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, Self

import networkx as nx
import torch
from torch import Tensor

Edges = Sequence[tuple[str, str]]

_OTHER_SIDE = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "l": "r", "L": "R"}
_LEFT_MARK = re.compile(r"left|Left|LEFT|(?<![A-Za-z])[lL]|(?<=[a-z])L$")


class EdgeType(IntEnum):
    """What an edge stands for; the values of ``edge_type``."""

    PHYSICAL = 0
    """A bone."""
    CONSTRAINT = 1
    """Two joints that move in step without a bone between them."""
    TEMPORAL = 2
    """One joint in two successive frames; only in :meth:`GaitData.to_spacetime`."""


@dataclass(frozen=True, init=False, repr=False)
class Skeleton:
    """Named joints, with the bones and constraint edges between them.

    Args:
        joints: The joints' names, in the order of a pose's second dimension.
        bones: Pairs of joints. A set of markers has none.
        constraints: Pairs of joints that move in step. By default, ``pairs``.
        pairs: Each left joint with its right one. By default, those whose names differ only in
            ``left`` and ``right``, or in a leading or trailing ``L`` and ``R``.
        centre: The joint that distances are counted from. By default, the most central one.
        name: What to call the skeleton in messages.
    """

    joints: tuple[str, ...]
    bones: tuple[tuple[str, str], ...]
    constraints: tuple[tuple[str, str], ...]
    pairs: tuple[tuple[str, str], ...]
    centre: str
    name: str = field(compare=False)

    def __init__(
        self,
        joints: Iterable[str],
        bones: Edges = (),
        constraints: Edges | None = None,
        pairs: Edges | None = None,
        centre: str | None = None,
        name: str = "custom",
    ) -> None:
        # The dataclass is frozen, so fields are set through its dictionary.
        joints = tuple(joints)
        vars(self).update(joints=joints, name=name)
        if not joints:
            raise ValueError("a skeleton needs at least one joint")
        if repeated := [joint for joint, count in Counter(joints).items() if count > 1]:
            raise ValueError(f"the joint name {repeated[0]!r} is used twice")
        pairs = self._edges(_pairs_by_name(joints) if pairs is None else pairs)
        vars(self).update(
            bones=self._edges(bones),
            pairs=pairs,
            constraints=pairs if constraints is None else self._edges(constraints),
        )
        vars(self).update(centre=joints[self.index(centre or self._most_central())])

    @classmethod
    def of(cls, skeleton: "Skeleton | str | Mapping[str, Any]") -> "Skeleton":
        """Give the skeleton with this name, or the one that :meth:`to_dict` described."""
        from tgait.data.named_skeletons import SKELETONS

        if isinstance(skeleton, Skeleton):
            return skeleton
        if isinstance(skeleton, Mapping):
            return cls(**skeleton)
        if skeleton not in SKELETONS:
            raise ValueError(f"no skeleton is named {skeleton!r}; there are {', '.join(SKELETONS)}")
        return SKELETONS[skeleton]

    def to_dict(self) -> dict[str, Any]:
        """Describe the skeleton in plain values, for JSON."""
        return asdict(self)

    def __len__(self) -> int:
        return len(self.joints)

    def __contains__(self, joint: str) -> bool:
        return joint in self._positions

    def __repr__(self) -> str:
        return f"Skeleton({self.name}, {len(self)} joints)"

    def __deepcopy__(self, memo: dict) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        # Leaves out the cached graph, which torch's restricted unpickler would refuse.
        return self.to_dict()

    def index(self, joint: str) -> int:
        """Give a joint's position in a pose."""
        if joint not in self._positions:
            raise ValueError(f"the skeleton {self.name} has no joint named {joint!r}")
        return self._positions[joint]

    def subset(self, joints: Iterable[str]) -> "Skeleton":
        """Keep only these joints, in the skeleton's order; bones bridge those that go."""
        wanted = {self.joints[self.index(joint)] for joint in joints}
        if len(wanted) == len(self):
            return self
        graph = self._graph.copy()
        hops = dict(zip(self.joints, self.hops, strict=True))
        for joint in self.joints:
            if joint not in wanted:
                neighbours = sorted(graph[joint], key=hops.__getitem__)
                graph.remove_node(joint)
                nx.add_star(graph, neighbours)
        return Skeleton(
            [joint for joint in self.joints if joint in wanted],
            list(graph.edges),
            [edge for edge in self.constraints if wanted.issuperset(edge)],
            [edge for edge in self.pairs if wanted.issuperset(edge)],
            self.centre if self.centre in wanted else None,
            f"part of {self.name}",
        )

    @property
    def edge_index(self) -> Tensor:
        """``(2, edges)``: bones, then constraint edges, each in both directions."""
        return torch.tensor(self._typed_edges, dtype=torch.long).view(-1, 3).T[:2].contiguous()

    @property
    def edge_type(self) -> Tensor:
        """``(edges,)``: each edge's :class:`EdgeType`."""
        return torch.tensor([kind for *_, kind in self._typed_edges], dtype=torch.long)

    @cached_property
    def hops(self) -> tuple[int, ...]:
        """Each joint's distance from the centre, in bones; the joint count if none leads there."""
        distances = nx.shortest_path_length(self._graph, self.centre)
        return tuple(distances.get(joint, len(self)) for joint in self.joints)

    @cached_property
    def parents(self) -> tuple[int, ...]:
        """Each joint's neighbour on the way to the centre; a joint without one is its own."""
        before = {child: parent for parent, child in nx.bfs_edges(self._graph, self.centre)}
        return tuple(self.index(before.get(joint, joint)) for joint in self.joints)

    @cached_property
    def mirrored(self) -> tuple[int, ...]:
        """The order of joints that swaps left and right."""
        other = dict(self.pairs) | {right: left for left, right in self.pairs}
        return tuple(self.index(other.get(joint, joint)) for joint in self.joints)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {joint: position for position, joint in enumerate(self.joints)}

    @cached_property
    def _graph(self) -> nx.Graph:
        graph = nx.empty_graph(self.joints)
        graph.add_edges_from(self.bones)
        return graph

    @cached_property
    def _typed_edges(self) -> list[tuple[int, int, int]]:
        edges = [(edge, EdgeType.PHYSICAL) for edge in self.bones]
        edges += [
            (edge, EdgeType.CONSTRAINT)
            for edge in self.constraints
            if not self._graph.has_edge(*edge)
        ]
        return [
            (self.index(source), self.index(target), int(kind))
            for edge, kind in edges
            for source, target in (edge, edge[::-1])
        ]

    def _edges(self, edges: Edges) -> tuple[tuple[str, str], ...]:
        """Check that the edges join two known joints, and keep each once."""
        distinct: dict[frozenset[int], tuple[str, str]] = {}
        for first, second in edges:
            if first == second:
                raise ValueError(f"an edge joins the joint {first!r} to itself")
            distinct.setdefault(frozenset((self.index(first), self.index(second))), (first, second))
        return tuple(distinct.values())

    def _most_central(self) -> str:
        body = self._graph.subgraph(max(nx.connected_components(self._graph), key=len)).copy()
        return min(nx.center(body, usebounds=True), key=self.index)


def _pairs_by_name(joints: Sequence[str]) -> list[tuple[str, str]]:
    known, pairs = set(joints), []
    for left in joints:
        for mark in _LEFT_MARK.finditer(left):
            right = left[: mark.start()] + _OTHER_SIDE[mark.group()] + left[mark.end() :]
            if right in known:
                pairs.append((left, right))
                break
    return pairs
