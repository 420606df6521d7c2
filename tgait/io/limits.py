"""The largest recording that is read. A reader checks a claimed size before it acts on it."""

from pathlib import Path
from zipfile import ZipFile

MAX_BYTES = 2 << 30
"""Of one file, and of what a compressed file unpacks to."""
MAX_FRAMES = 2_000_000
"""Over two hours at 240 fps."""
MAX_JOINTS = 2_000
"""Joints or markers of one skeleton."""
MAX_POINTS = 100_000_000
"""Frames times joints: 1.2 GB of positions."""
MAX_PEOPLE = 500
"""In one frame."""
MAX_NESTING = 200
"""Of a BVH hierarchy."""


def check_limit(count: float, limit: int, what: str) -> None:
    """Refuse a count that is past its limit."""
    if count > limit:
        raise ValueError(f"{count:,} {what} are more than the limit of {limit:,}")


def check_size(frames: int = 0, joints: int = 0) -> None:
    """Refuse a recording with too many frames, joints, or both together."""
    check_limit(frames, MAX_FRAMES, "frames")
    check_limit(joints, MAX_JOINTS, "joints")
    check_limit(frames * joints, MAX_POINTS, "points (frames times joints)")


def check_file(path: Path) -> None:
    """Refuse a file that is empty or too large."""
    size = path.stat().st_size
    if not size:
        raise ValueError("the file is empty")
    check_limit(size, MAX_BYTES, "bytes")


def check_archive(archive: ZipFile) -> None:
    """Refuse an archive that unpacks to too much."""
    check_limit(sum(entry.file_size for entry in archive.infolist()), MAX_BYTES, "bytes")
