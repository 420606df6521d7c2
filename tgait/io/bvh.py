"""Biovision hierarchy files."""

import re
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

import numpy as np

from tgait.data import Skeleton
from tgait.io.kinematics import Joint, Rig
from tgait.io.limits import MAX_NESTING, check_limit, check_size
from tgait.io.recording import Options, Recording, distinct, read_text, to_numbers

_LONGEST_HIERARCHY = 4 << 20
_CHANNELS = {
    f"{letter}{kind}": (kind, axis)
    for kind in ("position", "rotation", "scale")
    for axis, letter in enumerate("xyz")
}
_MOTION = re.compile(r"[Mm](?i:otion\s+Frames\s*+:?\s*+(\d{1,30})\s+Frame\s*Time\s*+:?\s*+(\S+))")
_STATEMENT = re.compile(
    r"""\s*+(?:
        (?P<open>\{) | (?P<close>\})
        | OFFSET(?P<offset>(?:\s++[^\s{}]++){3})
        | CHANNELS\s++(?P<channels>\d{1,9}(?:\s++[XYZ]\w++)*+)
        | (?:JOINT|ROOT)\b(?P<joint>[^{\n]*+)
        | (?P<site>End\b[^{\n]*+)
        | HIERARCHY | (?:\#|//).*
        | (?P<unknown>\S++)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_DECIMAL = re.compile(r"(\d{1,9}\.?\d{0,40}|\.\d{1,40})(e[-+]?\d\d?\d?)?", re.I)


def read_bvh(path: Path, options: Options) -> Recording:
    """Read the world position of every joint; end sites are left out."""
    text = read_text(path)
    if not (motion := _MOTION.search(text)):
        raise ValueError("it is cut short or no BVH file: MOTION, Frames or Frame Time is missing")
    check_limit(motion.start(), _LONGEST_HIERARCHY, "characters of hierarchy")
    skeleton, rig, channels = _hierarchy(text[: motion.start()].rstrip())
    frames, fps = int(motion[1]), _rate(motion[2].replace(",", "."))
    check_size(frames, len(skeleton))
    lines = [line for line in text[motion.end() :].split("\n") if line and not line.isspace()]
    check_size(len(lines), len(skeleton))
    if len(lines) < frames:
        raise ValueError(f"the file is cut short: it holds {len(lines)} of {frames} frames")
    values = _motion(lines, channels)
    for joint in rig.joints:
        # Positions replace the offset, but some exporters fill unused channels with zeros.
        if joint.shifts and joint.parent is not None:
            axes, columns = zip(*joint.shifts, strict=True)
            if not values[:, columns].any():
                values[:, columns] = [joint.offset[axis] for axis in axes]
    return Recording(rig.positions(values), skeleton, fps, up="y")


# The takes of one performer share their hierarchy, and on short ones it is half of the work.
@lru_cache(maxsize=16)
def _hierarchy(text: str) -> tuple[Skeleton, Rig, int]:
    """Give the skeleton, the rig that moves it, and the number of channels."""
    names: list[str] = []
    joints: list[Joint] = []
    unclosed: list[int | None] = []  # None is an end site.
    announced: list[int | None] = []
    channels = 0
    for statement in _STATEMENT.finditer(text):
        if not (kind := statement.lastgroup):
            continue
        current = unclosed[-1] if unclosed else None
        if kind == "open" and announced:
            unclosed.append(announced.pop())
            check_limit(len(unclosed), MAX_NESTING, "levels of nesting")
        elif announced or kind in ("open", "unknown") or (not unclosed and kind != "joint"):
            line = text.count("\n", 0, statement.start(kind)) + 1
            raise ValueError(f"line {line}: {statement[0].split()[0][:40]!r} is out of place")
        elif kind == "close":
            unclosed.pop()
        elif kind == "joint":
            announced.append(len(joints))
            names.append(statement[kind].strip() or f"*{len(joints)}")
            joints.append(Joint(current))
        elif kind == "site":
            announced.append(None)
        elif current is not None and kind == "offset":
            joints[current].offset = to_numbers(statement[kind].split(), names[current])
        elif current is not None:
            channels = _add_channels(joints[current], names[current], statement[kind], channels)
    if unclosed or announced:
        raise ValueError("a brace in the hierarchy is never closed")
    if not channels:
        raise ValueError("the hierarchy has no joint with channels")
    check_size(joints=len(joints))
    names = distinct(names)
    parents = zip((joint.parent for joint in joints), names, strict=True)
    bones = [(names[parent], name) for parent, name in parents if parent is not None]
    return Skeleton(names, bones, centre=names[0], name="BVH"), Rig(joints), channels


def _add_channels(joint: Joint, name: str, listed: str, first: int) -> int:
    """Note which columns move a joint, and give the next free column."""
    channels = _channels(listed)
    if channels is None or joint.shifts or joint.turns:
        raise ValueError(f"the channels of {name} are miscounted, repeated or unknown")
    for column, (kind, axis) in enumerate(channels, first):
        if kind != "scale":
            (joint.shifts if kind == "position" else joint.turns).append((axis, column))
    return first + len(channels)


# Nearly all the joints of a rig list the same channels.
@lru_cache(maxsize=16)
def _channels(listed: str) -> list[tuple[str, int]] | None:
    count, *names = listed.lower().split()
    sound = int(count) == len(names) == len(_CHANNELS.keys() & names)
    return [_CHANNELS[name] for name in names] if sound else None


def _rate(frame_time: str) -> float:
    """Give the roundest rate that fits the digits written: ``0.008333`` is 120 fps."""
    if not _DECIMAL.fullmatch(frame_time) or not 1e-6 < float(frame_time) < 100:
        raise ValueError(f"the frame time {frame_time[:40]!r} is not a number of seconds")
    seconds = float(frame_time)
    slack = 10.0 ** int(Decimal(frame_time).as_tuple().exponent)
    exact = round(1 / seconds, 6)
    if exact.is_integer():
        return exact
    rounded = (round(exact, digits) for digits in (-1, 0, 2))
    return next((rate for rate in rounded if rate and abs(1 / rate - seconds) < slack), exact)


def _motion(lines: list[str], channels: int) -> np.ndarray:
    """Give the channels' values, ``(frames, channels)``."""
    if not lines:
        raise ValueError("it holds no frames")
    try:
        values = np.loadtxt(lines, np.float32, comments=None, ndmin=2)
        if values.shape[1] == channels:
            return values
    except ValueError:
        pass  # The slow way below takes decimal commas, and says where a fault lies.
    rows = []
    for frame, line in enumerate(lines, 1):
        if len(words := line.split()) != channels:
            raise ValueError(f"frame {frame} has {len(words)} values for {channels} channels")
        rows.append(np.array(to_numbers(words, f"frame {frame}"), np.float32))
    return np.stack(rows)
