"""One walk, as a PyG graph whose nodes are joints."""

import copy
import math
from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor
from torch_geometric.data import Batch, Data
from torch_geometric.data.data import DataEdgeAttr, DataTensorAttr
from torch_geometric.data.storage import GlobalStorage

from tgait.data.skeleton import EdgeType, Skeleton

STREAM_KEYS = ["displacement", "velocity", "sway", "bone", "direction", "bone_length"]
"""The attributes that are worked out from the pose, and go stale when it changes."""

FRAME_KEYS = [
    "pose",
    "confidence",
    "silhouette",
    "image_pose",
    "cycle",
    "phase",
    "walking",
    "duration",
    *STREAM_KEYS,
]
"""The attributes whose first dimension is frames."""

_FURTHEST = 1e12
"""Beyond this, a coordinate is an exporter's mark for a gap, and its square may overflow."""


def _optional(key: str) -> Any:
    """An attribute that reads as ``None`` where the walk lacks it, like PyG's ``x`` and ``y``."""
    return property(lambda walk: walk._store.get(key))


class GaitData(Data):
    """A walk: a pose, a silhouette or both, over ``T`` frames.

    Frames are the dimension that batching joins, so PyG's own ``DataLoader`` batches walks of
    unequal length; ``num_frames`` is then a tensor of their lengths. An attribute that a walk
    lacks reads as ``None``.

    Args:
        pose: ``(T, joints, 2 or 3)``. Y is up; metres where the source has units; NaN where a
            joint was not seen.
        skeleton: A :class:`Skeleton`, or the name of one.
        fps: Frames per second.
        confidence: ``(T, joints)``, a pose estimator's scores.
        silhouette: ``(T, height, width)`` uint8; 0 is background and 255 the person.
        image_pose: ``(T, joints, 2)``, the joints in the silhouette's pixels, y down.
        cycle: ``(T,)``, the number of each frame's gait cycle.
        phase: ``(T,)``, each frame's place in its cycle, in [0, 1).
        source: Where the walk came from, for messages.
        attributes: Anything else, such as the class ``y`` and the ``subject``.
    """

    pose = _optional("pose")
    fps = _optional("fps")
    confidence = _optional("confidence")
    silhouette = _optional("silhouette")
    image_pose = _optional("image_pose")
    cycle = _optional("cycle")
    phase = _optional("phase")
    subject = _optional("subject")
    source = _optional("source")

    def __init__(
        self,
        pose: Any = None,
        skeleton: Skeleton | str | Mapping[str, Any] | None = None,
        fps: float | None = None,
        *,
        confidence: Any = None,
        silhouette: Any = None,
        image_pose: Any = None,
        cycle: Any = None,
        phase: Any = None,
        source: str | None = None,
        **attributes: Any,
    ) -> None:
        super().__init__(**attributes)
        self["source"], self["skeleton"] = source, skeleton
        self.fps = None if fps is None else float(fps)
        for key, value, dtype in (
            ("pose", pose, torch.float32),
            ("confidence", confidence, torch.float32),
            ("silhouette", silhouette, None),
            ("image_pose", image_pose, torch.float32),
            ("cycle", cycle, torch.long),
            ("phase", phase, torch.float32),
        ):
            if value is not None:
                self[key] = torch.as_tensor(value, dtype=dtype)
        # PyG builds an empty instance whenever it batches or separates walks.
        if pose is not None or silhouette is not None:
            self.validate()

    def __setitem__(self, key: str, value: Any) -> None:
        store = self._store
        if value is None or key.startswith("_") or isinstance(self, Batch):
            setattr(store, key, value)
            return
        # Training sets some twenty attributes for each walk that it draws. PyG's own setter takes
        # five times as long, to keep up its note of which are node attributes; that is dropped.
        store.__dict__.pop("_cached_attr", None)
        if key == "skeleton":
            value = value if isinstance(value, Skeleton) else Skeleton.of(value)
            store._mapping["num_nodes"] = len(value)
        elif key in ("pose", "silhouette"):
            store._mapping["num_frames"] = len(value)
        store._mapping[key] = value

    def __setattr__(self, key: str, value: Any) -> None:
        self[key] = value

    @property
    def skeleton(self) -> Any:
        """The :class:`Skeleton`; in a batch, the one that its walks share."""
        skeleton = self._store.get("skeleton")
        if not isinstance(skeleton, list):
            return skeleton
        if any(other is not skeleton[0] and other != skeleton[0] for other in skeleton):
            raise ValueError("the walks of a batch must share a skeleton: convert them to one")
        return skeleton[0]

    @property
    def num_nodes(self) -> int:
        """The number of joints; in a batch, summed over its walks."""
        return self._store.get("num_nodes", 0)

    @property
    def edge_index(self) -> Tensor | None:
        """``(2, edges)``: the skeleton's edges, one static graph for a walk and for a batch."""
        return None if self.pose is None else self.skeleton.edge_index.to(self.pose.device)

    @property
    def edge_type(self) -> Tensor | None:
        """``(edges,)``: each edge's :class:`EdgeType`."""
        return None if self.pose is None else self.skeleton.edge_type.to(self.pose.device)

    @property
    def lengths(self) -> Tensor:
        """``(walks,)``: each walk's number of frames, for a single walk and a batch alike."""
        frames = self.require("silhouette") if self.pose is None else self.pose
        return torch.as_tensor(self.num_frames, device=frames.device).view(-1)

    def is_node_attr(self, key: str) -> bool:
        # PyG would go by size alone, and be fooled by as many frames as joints.
        return key not in FRAME_KEYS and super().is_node_attr(key)

    def error(self, cause: str) -> ValueError:
        """Make the error for a fault in this walk, naming where it came from."""
        return ValueError(f"{self.source}: {cause}" if isinstance(self.source, str) else cause)

    def require(self, key: str) -> Any:
        """Give an attribute, or raise an error that says which walk lacks it."""
        if key not in self._store:
            raise self.error(f"the walk has no {key}")
        return self[key]

    def require_joints(self) -> Tensor:
        """Give ``(T, joints)``, true where a joint was seen; one never seen is an error."""
        seen = (self.require("pose").abs() < _FURTHEST).all(-1)
        ever = zip(self.skeleton.joints, seen.any(0).tolist(), strict=True)
        if never := [joint for joint, was_seen in ever if not was_seen]:
            raise self.error(
                f"these joints are needed but were never seen: {', '.join(never)} "
                "(they were hidden, or this rig lacks them)"
            )
        return seen

    def validate(self, raise_on_error: bool = True) -> bool:
        """Check the shapes and the frame rate of a single walk."""
        fault = self._fault()
        if fault and raise_on_error:
            raise self.error(fault)
        return not fault

    def take(self, frames: slice | Tensor) -> Self:
        """Give the walk at these frames: a slice, indices or a mask. ``fps`` is left as it is."""
        walk = copy.copy(self)
        for key, value in self._store._mapping.items():
            if key in FRAME_KEYS:
                walk[key] = value[frames]
        return walk

    def to_spacetime(self) -> Data:
        """Unroll a walk into a plain graph, on which any stock PyG layer runs.

        Returns:
            ``x`` ``(T * joints, 2 or 3)``, frame after frame; ``edge_index``; ``edge_type``, with
            physical, constraint and temporal edges; and ``y`` if the walk has one.
        """
        if isinstance(self, Batch):
            return Batch.from_data_list([walk.to_spacetime() for walk in self.to_data_list()])
        pose = self.require("pose")
        frames, joints, _ = pose.shape
        nodes = torch.arange(frames * joints).view(frames, joints)
        spatial = nodes[:, self.skeleton.edge_index].transpose(0, 1).flatten(1)
        onward = torch.stack([nodes[:-1].flatten(), nodes[1:].flatten()])
        temporal = torch.full((2 * onward.shape[1],), int(EdgeType.TEMPORAL))
        return Data(
            x=pose.flatten(0, 1),
            edge_index=torch.cat([spatial, onward, onward.flip(0)], 1).to(pose.device),
            edge_type=torch.cat([self.skeleton.edge_type.repeat(frames), temporal]).to(pose.device),
            y=self.y,
        )

    def _fault(self) -> str | None:
        pose, silhouette = self.pose, self.silhouette
        if pose is None and silhouette is None:
            return "a walk needs a pose, a silhouette or both"
        if self.fps is not None and not 0 < self.fps < math.inf:
            return f"fps must be a positive number, not {self.fps}"
        if silhouette is not None and (silhouette.ndim != 3 or silhouette.dtype != torch.uint8):
            found = f"{silhouette.dtype} {list(silhouette.shape)}"
            return f"silhouette must be uint8 [frames, height, width], not {found}"
        if pose is not None and (pose.ndim != 3 or pose.shape[2] not in (2, 3)):
            return f"pose must be [frames, joints, 2 or 3], not {list(pose.shape)}"
        frames, joints = self.num_frames, self.num_nodes
        if pose is not None and self.skeleton is None:
            return f"a pose needs a skeleton that names its {pose.shape[1]} joints"
        if pose is not None and pose.shape[1] != joints:
            return f"the pose has {pose.shape[1]} joints, but {self.skeleton.name} has {joints}"
        if pose is not None and len(pose) != frames:
            return f"there are {len(pose)} poses but {frames} silhouettes"
        if frames == 0:
            return "the walk has no frames"
        for key, shape in (
            ("confidence", [frames, joints]),
            ("image_pose", [frames, joints, 2]),
            ("cycle", [frames]),
            ("phase", [frames]),
        ):
            if key in self._store and list(self[key].shape) != shape:
                return f"{key} must have the shape {shape}, not {list(self[key].shape)}"
        return None


torch.serialization.add_safe_globals(
    [GaitData, Skeleton, DataEdgeAttr, DataTensorAttr, GlobalStorage]
)
