"""Plain arrays: ``.npy``, and an ``.npz`` that tgait did not write. Nothing is unpickled."""

import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from tgait.data import Skeleton
from tgait.io.detections import Detections, split_confidence
from tgait.io.layouts import JOINT_COUNTS, closest_misfit
from tgait.io.limits import check_archive, check_size
from tgait.io.numpy_files import DAMAGE, load_array, load_arrays
from tgait.io.recording import Options, Recording
from tgait.io.silhouettes import as_masks

_KEYS = {
    "pose": r"poses?|positions?|(keypoints?|joints|landmarks)_?([23]d)?|kpts|reconstruction|points",
    "confidence": r"confidences?|conf|(keypoint_)?scores?|visibility",
    "names": r"(joint|keypoint|marker)_?names|names|joints|labels",
    "fps": r"fps|rate|(mocap_)?frame_?rate",
}


def read_array(path: Path, options: Options) -> Recording:
    """Read poses ``(frames, joints, 2 to 4)``, flat or not, or masks ``(frames, rows, width)``."""
    try:
        arrays = _load_all(path)
    except DAMAGE as fault:
        raise ValueError(f"it is damaged, or no NumPy file ({fault})") from None

    def named(role: str, kinds: str) -> list[np.ndarray]:
        return [
            array
            for key, array in arrays.items()
            if re.fullmatch(_KEYS[role], key.lower()) and array.dtype.kind in kinds
        ]

    tables = [array for array in arrays.values() if array.ndim > 1 and array.dtype.kind in "biuf"]
    found = named("pose", "iuf") or [array for array in tables if array.ndim > 2] or tables
    if len(found) != 1:
        there = ", ".join(f"{key} {list(array.shape)}" for key, array in list(arrays.items())[:8])
        raise ValueError(f"it needs one array of numbers, best named pose, but has: {there}")
    if "offsets" in arrays:
        raise ValueError("it holds many walks end to end: save each on its own")
    fps = next((float(rate.item()) for rate in named("fps", "iuf") if rate.size == 1), None)
    array = found[0]
    while array.ndim > 3 and 1 in array.shape:
        array = array.squeeze(array.shape.index(1))
    if array.ndim not in (2, 3) or not array.size:
        raise ValueError(f"its shape is {list(array.shape)}, not [frames, joints, 2 or 3]")
    if array.ndim == 3 and min(array.shape[1:]) > 4 and array.dtype in (bool, np.uint8):
        check_size(len(array))
        return Recording(fps=fps, silhouette=as_masks(array.astype(np.uint8, order="C")))

    pose, confidence = split_confidence(_as_points(array, options.layout))
    for scores in named("confidence", "iuf"):
        if scores.squeeze().shape == pose[..., 0].squeeze().shape:
            confidence = scores.reshape(pose.shape[:2]).astype(float)
    lists = [names for names in named("names", "US") if names.shape == pose.shape[1:2]]
    names = lists[0].astype(str).tolist() if lists else None
    detections = Detections(np.arange(len(pose)), len(pose), pose, confidence, names=names)
    return replace(detections.recording(path, options), fps=fps)


def unflatten(values: np.ndarray, layout: Skeleton | None) -> tuple[int, np.ndarray]:
    """Cut ``(frames, numbers)`` into joints, in the way that gives the most human body.

    Returns:
        How many columns, such as a time, come before the joints; and ``(frames, joints, 2 to 4)``.
    """
    frames, width = values.shape
    cuts = []
    for joints in JOINT_COUNTS if layout is None else [len(layout)]:
        for channels in (2, 3, 4, 5):
            lead = width - joints * channels
            if not 0 <= lead <= 2 or (values[1:, :lead] < values[:-1, :lead]).any():
                continue
            points = values[:, lead:].reshape(frames, joints, channels)
            # Some Kinect recorders put each joint's number before it.
            counting = (np.diff(points[0], axis=0) == 1).sum(0) > 0.8 * joints
            points = points[..., int(counting[0]) :]
            if 2 <= points.shape[2] <= 4 and not counting[1:].any():
                cuts.append((lead, points))
    if not cuts:
        known = "any known skeleton: name one with layout=" if layout is None else layout.name
        raise ValueError(f"its {width} numbers a frame do not fit {known}")

    def misfit(cut: tuple[int, np.ndarray]) -> float:
        sample = cut[1][:: max(1, frames // 100)]
        return closest_misfit(split_confidence(sample)[0], layout)

    return min(cuts, key=misfit)


def _as_points(array: np.ndarray, layout: Skeleton | None) -> np.ndarray:
    if array.ndim == 2:
        check_size(len(array), array.shape[1] // 4)
        return unflatten(array.astype(float), layout)[1]
    channels = [axis for axis in (2, 0, 1) if 2 <= array.shape[axis] <= 4]
    if not channels:
        shape = list(array.shape)
        raise ValueError(f"its shape is {shape}, not [frames, joints, 2 or 3]; masks must be uint8")
    points = np.moveaxis(array, channels[0], 2)
    check_size(*points.shape[:2])
    return points.astype(float, order="C")


def _load_all(path: Path) -> dict[str, np.ndarray]:
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            return {"array": load_array(file)}
    with zipfile.ZipFile(path) as archive:
        check_archive(archive)
        return load_arrays(archive)
