"""From an estimator's detections, each one person in one frame, to one person's recording."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tgait.data import GaitData, Skeleton, locate
from tgait.io.following import Ids
from tgait.io.layouts import layout_by_bones, layout_by_name
from tgait.io.limits import check_size
from tgait.io.recording import Options, Recording, body_size
from tgait.io.tracking import select_person

logger = logging.getLogger(__name__)

_LARGEST = 1e12  # No coordinate is larger; exporters write such numbers for "no value".


@dataclass
class Detections:
    """What a source holds, before a person and a skeleton are chosen.

    Attributes:
        frame: ``(N,)``, each detection's frame, from 0.
        frames: How many frames there are, with those in which nobody is seen.
        pose: ``(N, joints, 2 or 3)``, as written.
        confidence: ``(N, joints)``.
        ids: A tracker's id for each detection.
        names: The joints' names, if the source has them.
        usual: Otherwise, the name of the skeleton that the format implies.
    """

    frame: np.ndarray
    frames: int
    pose: np.ndarray
    confidence: np.ndarray | None = None
    ids: Ids | None = None
    names: Sequence[str] | None = None
    usual: str | None = None

    def recording(
        self, path: Path, options: Options, units: str | None = None, up: str | None = None
    ) -> Recording:
        """Give one person at every frame. A 2D pose is in an image's axes unless told otherwise."""
        check_size(self.frames, self.pose.shape[1])
        pose = _blank_unseen(self.pose, self.confidence)
        if np.isnan(pose).all():
            raise ValueError("nobody is seen in it")
        if self.names is not None:
            skeleton, joints = layout_by_name(self.names)
        else:
            skeleton, joints = layout_by_bones(pose, options.layout, self.usual)
            if options.layout is None and self.usual is None:
                logger.info("%s: going by its bones, the layout is %s", path, skeleton.name)
        pose = pose[:, joints]
        confidence = None
        if self.confidence is not None:
            confidence = np.nan_to_num(self.confidence[:, joints]).clip(0, _LARGEST)
            # Kinect and COCO's annotations say 0, 1 or 2 for unseen, inferred or seen.
            if confidence.max() == 2 and np.isin(confidence, (0, 1, 2)).all():
                confidence /= 2
        chosen = select_person(
            self.frame, pose, skeleton, confidence, self.ids, person=options.person, source=path
        )

        def at_every_frame(values: np.ndarray, absent: float) -> np.ndarray:
            spaced = np.full((self.frames, *values.shape[1:]), absent, np.float32)
            spaced[self.frame[chosen]] = values[chosen]
            return spaced

        if pose.shape[2] == 2:
            units, up = units or "px", up or "-y"
        elif units is None and _is_image_with_depth(pose[chosen], skeleton):
            units, up = "px", "-y"
        elif skeleton.name == "mediapipe33":
            up = up or "-y"
        scores = None if confidence is None else at_every_frame(confidence, 0)
        return Recording(at_every_frame(pose, np.nan), skeleton, None, units, up, scores)


def _is_image_with_depth(pose: np.ndarray, skeleton: Skeleton) -> bool:
    """Recognise MediaPipe's image landmarks: no units, y down, and depth counted from the hips."""
    sample = pose[:: max(1, len(pose) // 100)]
    joints = ["left_hip", "right_hip", "left_shoulder", "right_shoulder"]
    torso = locate(GaitData(sample, skeleton), joints).numpy()
    hips, shoulders, near = torso[:, :2].mean(1), torso[:, 2:].mean(1), 0.05 * body_size(sample)
    alike = (hips[:, 1] > shoulders[:, 1]) & (shoulders[:, 1] > 0) & (np.abs(hips[:, 2]) < near)
    return bool(alike.sum() > np.isfinite(torso).all((1, 2)).sum() / 2)


def split_confidence(points: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Part ``(N, joints, 2 to 4)`` numbers of unstated meaning into positions and confidence."""
    points = np.where(np.abs(points) < _LARGEST, points, np.nan)
    # Exporters fill a channel that they lack with zeros.
    depth, scores = (bool(np.any(np.abs(points[..., c : c + 1]) > 0)) for c in (2, 3))
    if depth and not scores and _is_confidence(points[..., :3]):
        return points[..., :2], points[..., 2]
    return points[..., : 2 + depth], points[..., 3] if scores else None


def _is_confidence(points: np.ndarray) -> bool:
    sample = _blank_unseen(points[:: max(1, len(points) // 200), :40], None)
    sample = sample[np.isfinite(sample).all(2).sum(1) > 1]
    third = sample[..., 2:]
    if not len(sample) or np.nanmin(third) < 0:
        return False
    size = np.median(body_size(sample[..., :2]))
    # Some estimators' scores pass 1, and AlphaPose's reach 6, but these come with pixels.
    if np.nanmax(third) > (6 if size > 30 else 1.2):
        return False
    if size > 30 or np.median(body_size(third)) < 0.08 * size:
        return True
    # Depth makes a body rigid, which a score does not. One that is small enough to be in shares
    # of an image has to show that clearly.
    solid, flat = _slack(sample), _slack(sample[..., :2])
    return solid >= (min(0.012, 0.7 * flat) if size < 1 else min(0.03, flat + 0.002))


def _slack(pose: np.ndarray) -> float:
    """Say how much the steadiest distances between joints vary, relative to their length."""
    first, second = np.triu_indices(pose.shape[1], 1)
    lengths = np.ma.masked_invalid(np.linalg.norm(pose[:, first] - pose[:, second], axis=2))
    variation = np.sort((lengths.std(0) / lengths.mean(0)).compressed())
    return float(variation[: pose.shape[1]].mean()) if len(variation) else 0.0


def _blank_unseen(pose: np.ndarray, confidence: np.ndarray | None) -> np.ndarray:
    """Put NaN where exporters put zeros, a score of zero or a huge number."""
    unseen = ~(np.abs(pose) < _LARGEST).all(2)
    if confidence is not None:
        unseen |= confidence <= 0
    zero = (pose == 0).all(2) & ~unseen
    blanked = np.where((unseen | zero)[..., None], np.nan, pose)
    # A lone zero in the midst of the body is the joint that the pose is centred on.
    rows = np.flatnonzero(zero.sum(1) == 1)
    low, high = np.fmin.reduce(blanked[rows], axis=1), np.fmax.reduce(blanked[rows], axis=1)
    margin = 0.1 * (high - low).max(1, keepdims=True)
    near = ((low < margin) & (high > -margin)).all(1)
    rows = rows[near & ((low < -margin) & (high > margin)).any(1)]
    blanked[rows, zero[rows].argmax(1)] = 0
    return blanked
