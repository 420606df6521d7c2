"""Frame numbers, and the names of files that carry them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import filterfalse
from pathlib import Path

import numpy as np

from tgait.io.limits import check_size

_DIGITS = re.compile(r"[0-9]+")
_FURTHER_CAMERA = re.compile(r"_keypoints_[0-9]+\.json$")
"""OpenPose writes a frame once for each camera, with the same 3D points in all."""


def from_zero(numbers: Sequence[int]) -> tuple[np.ndarray, int]:
    """Count frames from the first; also give how many there are, the missing ones included."""
    if not numbers:
        raise ValueError("it has no frames")
    first = min(numbers)
    frames = max(numbers) - first + 1
    check_size(frames)
    return np.array([number - first for number in numbers]), frames


def numbers_in(names: Sequence[str]) -> list[int]:
    """Give the frame number in each name: the one that tells the different names apart."""
    found = {name: _DIGITS.findall(name) for name in names}
    if len({_DIGITS.sub("#", name) for name in found}) == 1:
        for column in reversed(list(zip(*found.values(), strict=True))):
            numbers = dict(zip(found, map(int, column), strict=True))
            if len(set(numbers.values())) == len(found):
                return [numbers[name] for name in names]
    span = f"{min(names, default='')[:60]!r} to {max(names, default='')[:60]!r}"
    raise ValueError(f"the names {span} are not the numbered frames of one recording")


def visible_names(folder: Path) -> list[str]:
    """List a folder without its hidden files."""
    return [name for name in os.listdir(folder) if not name.startswith(".")]  # noqa: PTH208


def numbered_names(folder: Path, suffixes: Collection[str]) -> list[str]:
    """Give the names in a folder that have one of these suffixes and a number, less strays."""
    series = defaultdict(list)
    for name in sorted(filterfalse(_FURTHER_CAMERA.search, visible_names(folder))):
        if name[name.rfind(".") :].lower() in suffixes and _DIGITS.search(name):
            series[_DIGITS.sub("#", name.lower())].append(name)
    longest = max(map(len, series.values()), default=0)
    return [name for names in series.values() if len(names) > longest // 10 for name in names]


def frame_files(folder: Path, suffixes: Collection[str]) -> tuple[list[Path], list[int]]:
    """Give a folder's files, one a frame, in order of number; and their numbers."""
    names = numbered_names(folder, suffixes)
    numbers = numbers_in([name.rpartition(".")[0].lower() for name in names])
    if repeated := [number for number, count in Counter(numbers).items() if count > 1]:
        raise ValueError(f"there are two files for frame {repeated[0]}")
    ordered = sorted(zip(numbers, names, strict=True))
    return [folder / name for _, name in ordered], [number for number, _ in ordered]


def opening(path: Path) -> str:
    """Give the start of a file, enough to recognise it by; nothing if it cannot be opened."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(1 << 16)
    except OSError:
        return ""
