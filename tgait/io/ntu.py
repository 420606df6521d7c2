"""NTU RGB+D's ``.skeleton`` files: Kinect v2 bodies, frame after frame."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from tgait.data import SKELETONS
from tgait.io.detections import Detections
from tgait.io.limits import MAX_PEOPLE, check_limit, check_size
from tgait.io.recording import Options, Recording, read_text

_JOINTS = SKELETONS["ntu25"].joints
_X_Y_Z_STATE = (0, 1, 2, 11)


def read_ntu(path: Path, options: Options) -> Recording:
    """Read one file. The confidence is 1 for a tracked joint and 0.5 for an inferred one."""
    lines = filter(str.strip, read_text(path).splitlines())
    frames = _count(lines, "frames")
    check_size(frames, len(_JOINTS))
    frame, ids = [], []
    joint_lines: list[str] = []
    for number in range(frames):
        bodies = _count(lines, f"bodies in frame {number}")
        check_limit(bodies, MAX_PEOPLE, "people in one frame")
        for _ in range(bodies):
            frame.append(number)
            # Kept as text: ids differ only in digits that a float would lose.
            ids.append(next(lines, "?").split()[0])
            if (joints := _count(lines, f"joints in frame {number}")) != len(_JOINTS):
                raise ValueError(f"a body in frame {number} has {joints} joints, not 25")
            joint_lines += islice(lines, joints)
    if not frame:
        raise ValueError("nobody is seen in it")
    if len(joint_lines) < len(frame) * len(_JOINTS):
        raise ValueError("it is cut short in its last frame")
    if next(lines, None):
        raise ValueError(f"it goes on after the {frames} frames that it announces")
    try:
        points = np.loadtxt(joint_lines, usecols=_X_Y_Z_STATE, comments=None)
    except ValueError as fault:
        raise ValueError(f"a joint's line is not 12 numbers: {fault}") from None
    points = points.reshape(len(frame), -1, 4)
    found = Detections(np.array(frame), frames, points[..., :3], points[..., 3] / 2, ids, _JOINTS)
    return found.recording(path, options, "m", "y")


def _count(lines: Iterator[str], what: str) -> int:
    line = next(lines, "").strip()
    if not line:
        raise ValueError(f"it is cut short before the number of {what}")
    if not line.isdecimal():
        raise ValueError(f"{line[:40]!r} stands where the number of {what} should")
    return int(line)
