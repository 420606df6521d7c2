"""From a video of a drawn walker to walks: 640 x 480, 2.5 seconds; at 10x, 25.

The first table is all but pose estimation, and does not count the decoder's own memory. The command
adds MediaPipe, and is measured as those under Commands are.
"""

from collections import deque
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.commands import tgait
from benchmarks.inputs import FPS
from benchmarks.measure import GROWTH, Bench, growth, table
from tgait.data import SKELETONS
from tgait.datasets import SyntheticWalks
from tgait.video import Detection, Video, extract

WIDTH, HEIGHT, SECONDS = 640, 480, 2.5
SKELETON = SKELETONS["body25"]
SKIN, SHIRT, TROUSERS, DARK = "#d9a07c", "#b03030", "#28406e", "#20160f"
STROKES = [
    ("{}_hip {}_knee {}_ankle", TROUSERS, 0.07),
    ("{}_heel {}_ankle {}_toe", DARK, 0.035),
    ("left_hip right_hip right_shoulder left_shoulder left_hip right_shoulder", SHIRT, 0.1),
    ("{}_shoulder {}_elbow", SHIRT, 0.05),
    ("{}_elbow {}_wrist", SKIN, 0.04),
    ("left_ear right_ear nose", SKIN, 0.09),
    ("{}_eye", DARK, 0.012),
]
"""Joints to join, for each side; the colour; and the thickness as a share of the image's height."""


def drawn(joints: dict[str, tuple[float, float]]) -> np.ndarray:
    """Draw a figure that MediaPipe takes for a person."""
    image = Image.new("RGB", (WIDTH, HEIGHT), "#d8dcd6")
    pen = ImageDraw.Draw(image)
    for names, colour, share in STROKES:
        for side in ("left", "right"):
            points = [joints[name] for name in names.replace("{}", side).split()]
            radius = share * HEIGHT / 2.5
            pen.line(points, colour, round(2 * radius))
            for x, y in points:
                pen.ellipse((x - radius, y - radius, x + radius, y + radius), colour)
    return np.asarray(image)


@cache
def joints(scale: int) -> np.ndarray:
    """Give ``(frames, joints, 2)``, the pixels of a walker whom the camera follows."""
    walk = SyntheticWalks(1, 1, SECONDS * scale, FPS, "person", True, SKELETON, views=[60])[0]
    pixels = walk.image_pose.numpy()
    return 4 * (pixels - pixels.mean(1, keepdims=True) * (1, 0)) + (WIDTH / 2, 0)


@cache
def clip(folder: Path, scale: int) -> Path:
    """Write a video of that walker."""
    import av

    with av.open(path := folder / f"clip-{scale}.mp4", "w") as file:
        stream = file.add_stream("mpeg4", rate=FPS, width=WIDTH, height=HEIGHT)
        for points in joints(scale).tolist():
            image = drawn(dict(zip(SKELETON.joints, map(tuple, points), strict=True)))
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
        file.mux(stream.encode())
    return path


class KnownPoses:
    """An estimator that knows where the joints were drawn, and masks all but the pale backdrop."""

    skeleton = SKELETON

    def __init__(self, scale: int) -> None:
        self.joints = iter(joints(scale))

    def __call__(self, image: np.ndarray) -> list[Detection]:
        return [Detection(next(self.joints), np.ones(len(SKELETON)), mask=image[..., 1] < 200)]


def run(bench: Bench) -> None:
    """Print the tables; `extract` raises an error if it finds no walk."""
    if not find_spec("av"):
        print("\nSkipped: PyAV is not installed.")
        return

    def decode(scale: int) -> None:
        with Video(clip(bench.folder, scale)) as video:
            deque(video, maxlen=0)

    def track(scale: int) -> None:
        list(extract(clip(bench.folder, scale), KnownPoses(scale)))

    clips = [clip(bench.folder, scale) for scale in bench.scales]
    bench.scaling(
        "job",
        {
            "decoding": lambda scale: partial(decode, scale),
            "decoding, tracking, silhouettes and bouts": lambda scale: partial(track, scale),
        },
    )
    if not find_spec("mediapipe"):
        print("\nSkipped `tgait extract`: MediaPipe is not installed.")
        return
    costs = (tgait("extract", path, "--out", path.with_suffix("")) for path in clips)
    table(["command", *GROWTH], [["`extract`", *growth(*costs)]])
