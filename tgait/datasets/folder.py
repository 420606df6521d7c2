"""A user's own folder of recordings, with a table of labels."""

import logging
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch_geometric.transforms import BaseTransform

from tgait.data import SKELETONS, GaitData, JointMapping, Skeleton, convert
from tgait.data.anatomy import anchors
from tgait.datasets.base import GaitDataset, Transform
from tgait.datasets.clips import ClipReader, list_clips
from tgait.datasets.store import WalkStore
from tgait.files import PathLike
from tgait.registry import register

COMMON_SKELETON = "egait16"

_SMALL_RIG = 25
"""Rigs with more joints than this have fingers, end sites or twist bones, which are no gait."""

_FEWEST_JOINTS = 4

log = logging.getLogger(__name__)


@register
class WalkFolder(GaitDataset):
    """Recordings in a folder, listed in its ``labels.csv`` or ``labels.xlsx``.

    The table has the columns ``file`` and ``label`` and, optionally, ``subject`` and the ``start``
    and ``end`` of a clip in seconds. Only the joints that every walk shows are kept.

    Args:
        root: The folder, which is never written to.
        skeleton: The skeleton to convert to. By default files keep theirs if they share one that
            is named or small; larger rigs, marker sets and mixed rigs go to ``egait16``.
        fps: The frame rate of files that state none.
        mapping: As for :func:`tgait.read`.
        units: Likewise.
        up: Likewise.
        layout: Likewise.
        columns: The table's own names for the columns, such as ``{"label": "Mood"}``.
        person: As for :func:`tgait.read`.
    """

    def __init__(
        self,
        root: PathLike,
        skeleton: Skeleton | str | None = None,
        fps: float | None = None,
        mapping: JointMapping | None = None,
        units: str | float | None = None,
        up: str | None = None,
        layout: Skeleton | str | None = None,
        columns: Mapping[str, str] | None = None,
        person: int | str | None = None,
        transform: Transform | None = None,
        pre_transform: Transform | None = None,
        force_reload: bool = False,
    ) -> None:
        self.columns = columns
        self.options: dict[str, Any] = {
            "skeleton": skeleton or (COMMON_SKELETON if mapping else None),
            "fps": fps,
            "mapping": mapping,
            "units": units,
            "up": up,
            "layout": layout,
            "person": person,
        }
        super().__init__(root, transform, pre_transform, force_reload)
        # It holds the last recording, which workers have no use for.
        self.__dict__.pop("_reader", None)

    def records(self) -> list[dict[str, Any]]:
        records, faults = list_clips(Path(self.root), self.columns)
        if faults:
            others = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
            raise ValueError(next(iter(faults.values())) + others)
        return records

    def load(self, record: dict[str, Any]) -> GaitData:
        return self._reader(record)

    @cached_property
    def _reader(self) -> ClipReader:
        return ClipReader(self.options)

    def _unify(self, store: WalkStore) -> WalkStore:
        rigs = {store.skeleton(position) for position in range(len(store))}
        if None in rigs:
            return store
        rig = store.skeleton(0)
        suits = rig in SKELETONS.values() or (len(rig) <= _SMALL_RIG and rig.bones)
        if self.options["skeleton"] is None and not (len(rigs) == 1 and suits):
            common = self._converted(store, COMMON_SKELETON)
            # What is not a human body, by any names we know, can still be learnt from as it is.
            if len(rigs) > 1 or _seen(common).all(0).sum() >= _FEWEST_JOINTS:
                log.info("%s: converting the files' joints to %s", self.root, COMMON_SKELETON)
                store = common
        elif self.options["skeleton"] is None and (fixed := anchors(rig)):
            # Seen from the body, a joint that stays on the floor would tell where the walker is.
            store = self._converted(store, rig.subset(set(rig.joints) - set(fixed)))
        return self._without_unseen_joints(store)

    def _without_unseen_joints(self, store: WalkStore) -> WalkStore:
        seen, rig = _seen(store), store.skeleton(0)
        if seen.all():
            return store
        kept = [joint for joint, always in zip(rig.joints, seen.all(0), strict=True) if always]
        poorest = store.rows[int(seen.sum(1).argmin())]["source"]
        shown = f"{poorest} shows {int(seen.sum(1).min())} of the {len(rig)} in {rig.name}"
        if len(kept) < min(_FEWEST_JOINTS, len(rig) - 1) or not kept:
            raise ValueError(
                f"{self.root}: only {len(kept)} joints are seen in every file ({shown}); "
                "name the files' joints with a mapping, or leave that file out"
            )
        gone = ", ".join(joint for joint in rig.joints if joint not in kept)
        log.warning("leaving out joints that not every file shows: %s (%s)", gone, shown)
        return self._converted(store, rig.subset(kept))

    def _converted(self, store: WalkStore, skeleton: Skeleton | str) -> WalkStore:
        return self._derive(store, range(len(store)), store.read, _OnSkeleton(skeleton))


@register
class _OnSkeleton(BaseTransform):
    def __init__(self, skeleton: Skeleton | str) -> None:
        self.skeleton = skeleton

    def forward(self, data: GaitData) -> GaitData:
        return convert(data, self.skeleton)


def _seen(store: WalkStore) -> torch.Tensor:
    """Give ``(walks, joints)``: whether the joint is seen in any of the walk's frames."""
    poses = (store.read(position, ["pose"]).pose for position in range(len(store)))
    return torch.stack([pose.isfinite().all(2).any(0) for pose in poses])
