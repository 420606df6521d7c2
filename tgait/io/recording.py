"""What a reader is given, and what it gives back.

A reader is a function ``(path, options) -> Recording``. It reports the file as it is; turning
the body upright, scaling it to metres and converting it are left to :func:`tgait.read`. It
refuses a file with a ``ValueError`` that gives the cause alone, to which the path is added.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tgait.data import Skeleton
from tgait.io.limits import check_size

_MOST_SKIPPED = 10
"""Skipped frames to one that is there; past this, the numbering is taken to be at fault."""


@dataclass(frozen=True)
class Options:
    """What the user says about a source.

    Attributes:
        layout: The skeleton that a source without joint names is in.
        person: Whom to take from a source with several people; by default, the main walker.
        mapped: The names that the user's mapping expects the source to have.
    """

    layout: Skeleton | None = None
    person: int | str | None = None
    mapped: frozenset[str] = frozenset()


@dataclass
class Recording:
    """A source's content, in its own axes and units.

    Attributes:
        pose: ``(frames, joints, 2 or 3)``, NaN where a joint was not seen.
        skeleton: The pose's joints.
        fps: The rate that the source states, if any.
        units: What the source states or its format implies: ``"mm"``, ``"cm"``, ``"m"`` and so on,
            or metres per unit. ``"px"`` stands for any units that are not lengths, and leaves the
            numbers as they are. With ``None``, a 3D body's size decides.
        up: The axis that the source states or its format implies, such as ``"z"``, or ``"-y"``
            for an image. It stands unless the body contradicts it.
        confidence: ``(frames, joints)``.
        silhouette: ``(frames, height, width)`` uint8.
        image_pose: ``(frames, joints, 2)`` in the image's pixels, y down; never turned or scaled.
    """

    pose: np.ndarray | None = None
    skeleton: Skeleton | None = None
    fps: float | None = None
    units: str | float | None = None
    up: str | None = None
    confidence: np.ndarray | None = None
    silhouette: np.ndarray | None = None
    image_pose: np.ndarray | None = None


def body_size(pose: np.ndarray) -> np.ndarray:
    """Give the longest side of the box around each pose's seen joints; NaN if there are none."""
    return (np.fmax.reduce(pose, axis=1) - np.fmin.reduce(pose, axis=1)).max(1)


def read_text(path: Path) -> str:
    """Give a file's text. Bytes that are not UTF-8 can only spoil a name, so they are let by."""
    return path.read_text(encoding="utf-8-sig", errors="replace")


def distinct(names: Iterable[str]) -> list[str]:
    """Number the names that repeat: the second ``LKNE`` becomes ``LKNE#2``."""
    uses: dict[str, int] = {}
    numbered = []
    for name in names:
        while name in uses:
            uses[name] += 1
            name = f"{name}#{uses[name]}"
        uses[name] = 1
        numbered.append(name)
    return numbered


def to_numbers(words: Iterable[str], place: str) -> list[float]:
    """Read numbers with a decimal point or comma; a blank is NaN. ``place`` is for the error."""
    numbers = []
    for word in words:
        try:
            numbers.append(float(word.replace(",", ".").strip() or "nan"))
        except ValueError:
            raise ValueError(f"{place}: {word[:40]!r} is not a number") from None
    return numbers


def with_skipped_frames(pose: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Put NaN in for the frames that a numbering skips, if it otherwise counts up by one."""
    steps = np.diff(numbers)
    if not len(steps) or steps.min() != 1 or steps.max() == 1 or (steps % 1).any():
        return pose
    places = np.concatenate([[0], steps.cumsum()])
    if places[-1] > _MOST_SKIPPED * len(pose):
        before, after = numbers[steps.argmax() :][:2]
        raise ValueError(f"the frames' numbers jump from {before:.0f} to {after:.0f}")
    check_size(int(places[-1]) + 1, pose.shape[1])
    spread = np.full((int(places[-1]) + 1, *pose.shape[1:]), np.nan, pose.dtype)
    spread[places.astype(int)] = pose
    return spread
