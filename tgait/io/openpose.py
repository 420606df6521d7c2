"""OpenPose's ``--write_json``: a folder with one file a frame."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tgait.io.detections import Detections
from tgait.io.keypoint_json import expecting, first_frames, load_frames, stack_people, track_id
from tgait.io.numbering import from_zero
from tgait.io.recording import Options, Recording

# Today's name, that of OpenPose before 1.3, and that of AlphaPose's "cmu" form.
_KEYS_2D = ("pose_keypoints_2d", "pose_keypoints", "joints")
_KEY_3D = "pose_keypoints_3d"


def is_openpose(folder: Path) -> bool:
    """Tell whether a folder's files are OpenPose's frames."""
    return any(
        ('"people"' in text or '"bodies"' in text) and text.count('"version"') <= 1
        for text in first_frames(folder)
    )


def read_openpose(folder: Path, options: Options) -> Recording:
    """Read a folder of frames. A frame whose file is missing is one in which nobody is seen."""
    with expecting("OpenPose"):
        return from_frames(load_frames(folder), folder, options)


def from_frames(frames: Iterable[tuple[int, Any]], path: Path, options: Options) -> Recording:
    """Make a recording of frames in OpenPose's form, each with its number."""
    numbers, people = [], []
    for place, (number, content) in enumerate(frames):
        numbers.append(number)
        people += [(place, one) for one in content["bodies" if "bodies" in content else "people"]]
    # Whoever is seen by too few cameras has no 3D points, which does not make the recording 2D.
    solid = any(person.get(_KEY_3D) for _, person in people)
    keys = [_KEY_3D] if solid else _KEYS_2D
    seen = [
        (place, values, track_id(person.get("person_id")))
        for place, person in people
        if (values := next(filter(None, map(person.get, keys)), None))
    ]
    frame, count = from_zero(numbers)
    points = stack_people([values for _, values, _ in seen], 4 if solid else 3)
    places, _, ids = map(list, zip(*seen, strict=True))
    pose, confidence = points[..., :-1], points[..., -1]
    found = Detections(frame[places], count, pose, confidence, ids, usual="body25")
    return found.recording(path, options, up="-y")
