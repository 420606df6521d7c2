"""MMPose's saved predictions, in 2D or 3D, from its demos or its inferencer."""

from pathlib import Path
from typing import Any

import numpy as np

from tgait.io.detections import Detections
from tgait.io.keypoint_json import (
    expecting,
    first_frames,
    load_frames,
    load_json,
    stack_people,
    track_id,
)
from tgait.io.numbering import from_zero, opening
from tgait.io.recording import Options, Recording

_WHOLE_BODY = (133, 136)


def is_mmpose(path: Path) -> bool:
    """Tell MMPose's file for a video, or its folder with a file an image, from other JSON."""
    if not path.is_dir():
        text = opening(path)
        return any(key in text for key in ('"meta_info"', '"instances"', '"keypoint_scores"'))
    texts = list(first_frames(path))
    videos = any('"frame_id"' in text for text in texts)
    return not videos and any('"keypoint_scores"' in text for text in texts)


def read_mmpose(path: Path, options: Options) -> Recording:
    """Read predictions. Joint names come from ``meta_info`` where there is one."""
    with expecting("MMPose"):
        if path.is_dir():
            files = list(load_frames(path))
            content = files[0][1]
            frames = [(number, _results(image)) for number, image in files]
        else:
            content = load_json(path)
            frames = [(int(entry["frame_id"]), entry["instances"]) for entry in _results(content)]
        frame, count = from_zero([number for number, _ in frames])
        people = [person for _, instances in frames for person in instances]
        pose = stack_people([person["keypoints"] for person in people])
        if pose.ndim != 3 or pose.shape[2] not in (2, 3):
            raise ValueError("its keypoints are not lists of 2 or 3 coordinates")
        if pose.shape[2] == 3:
            # MMPose turns the camera's (x, y, z) into (-x, z, -y), which is a mirror image.
            pose[..., 0] *= -1
        confidence = None
        if all("keypoint_scores" in person for person in people):
            confidence = stack_people([person["keypoint_scores"] for person in people], 1)[..., 0]
            if confidence.shape != pose.shape[:2]:
                raise ValueError("it does not have one score for each keypoint")
        found = Detections(
            np.repeat(frame, [len(instances) for _, instances in frames]),
            count,
            pose,
            confidence,
            [track_id(person.get("track_id")) for person in people],
            _names(content, pose.shape[1]),
            usual="coco17" if pose.shape[2] == 2 else "h36m17",
        )
    return found.recording(path, options, *(("m", "z") if pose.shape[2] == 3 else ()))


def _results(content: Any) -> Any:
    return content["instance_info"] if isinstance(content, dict) else content


def _names(content: Any, joints: int) -> list[str] | None:
    meta = content.get("meta_info") or {} if isinstance(content, dict) else {}
    names = meta.get("keypoint_id2name") or {}
    if len(names) != joints or joints in _WHOLE_BODY:
        return None
    return [str(names[str(joint)]) for joint in range(joints)]
