"""A video file's frames, one at a time."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from tgait.files import PathLike

logger = logging.getLogger(__name__)

INSTALL = 'video needs its extra: in the tgait checkout, pip install ".[video]"'

# FFmpeg goes by content, and would follow a playlist named .mp4 to other files and hosts.
_CONTAINERS = "mov,avi,matroska,mpeg,mpegts,asf"
_FASTEST_CAMERA = 240
"""A stated rate above this is mostly that of the container's clock, such as a browser's 1,000."""
_FRAMES_TIMED = 1000


class Video:
    """An open video file; use it in a ``with`` block.

    Iterating gives each frame's time in seconds from the first, and its RGB image,
    ``(height, width, 3)`` uint8, turned and stretched as a player would show it. Damaged frames
    are passed over.

    Attributes:
        fps: Its mean frame rate.
        frames: How many frames it says that it has, if it does.
    """

    def __init__(self, path: PathLike) -> None:
        try:
            import av
        except ImportError:
            raise ValueError(f"{path}: {INSTALL}") from None

        self.path, self._damage = Path(path).expanduser(), av.FFmpegError
        if not self.path.is_file():
            raise ValueError(f"{path}: there is no such file")
        options = {"format_whitelist": _CONTAINERS}
        opened = partial(av.open, f"file:{self.path}", container_options=options)
        if int(av.__version__.partition(".")[0]) < 19:  # Later ones take tags in any encoding.
            opened = partial(opened, metadata_errors="ignore")
        try:
            with opened() as file:
                self.fps, self.frames = _rate_and_count(file)
            if not self.fps:
                raise ValueError(f"{path}: there is no moving picture in it")
            self._file = opened()
        except av.FFmpegError as error:
            raise ValueError(f"{path}: it cannot be opened as a video: {error.strerror}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[tuple[float, np.ndarray]]:
        count, time, offset = 0, -1 / self.fps, 0.0
        # Camcorders store pixels that are wider than they are tall.
        stretch = np.clip(float(self._file.streams.video[0].sample_aspect_ratio or 1), 1 / 4, 4)
        for count, frame in enumerate(self._sound_frames(), 1):
            # Some containers keep no times, and joined recordings start theirs again.
            if count > 1 and frame.time is not None and frame.time + offset > time:
                time = frame.time + offset
            else:
                time += 1 / self.fps
                offset = time - (frame.time or 0.0)
            image = frame.to_ndarray(format="rgb24", width=round(frame.width * stretch))
            yield time, np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))
        if not count:
            raise ValueError(f"{self.path}: no frame of it can be decoded")

    def _sound_frames(self) -> Iterator[Any]:
        faults = []
        try:
            for packet in self._file.demux(video=0):
                try:
                    yield from packet.decode()
                except self._damage as error:
                    faults.append(error.strerror)
        except self._damage as error:
            faults.append(error.strerror)
        if faults:
            logger.warning("%s: passed over damaged frames: %s", self.path, faults[0])


def _rate_and_count(file: Any) -> tuple[float, int | None]:
    """Give the frames a second, which is 0 without a moving picture, and the stated frames."""
    if not file.streams.video:
        return 0, None
    stream = file.streams.video[0]
    if 0 < (stream.average_rate or 0) <= _FASTEST_CAMERA:
        return float(stream.average_rate), stream.frames or None
    packets = islice(file.demux(stream), _FRAMES_TIMED)
    ticks = {packet.dts if packet.pts is None else packet.pts for packet in packets} - {None}
    if len(ticks) < 2:
        return 0, None
    return float((len(ticks) - 1) / ((max(ticks) - min(ticks)) * stream.time_base)), None
