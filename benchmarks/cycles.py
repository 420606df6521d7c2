"""Finding the cycles of a walk of 150 frames; at 10x, of 1,500.

gaitkit is timed if it is installed, less the making of its input. bike is its default method, and
zeni its simplest.
"""

from collections.abc import Iterator, Mapping
from dataclasses import make_dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks import inputs
from benchmarks.measure import BESIDE, Bench, Job, beside, table
from tgait.cycles import detect_cycles, window_cycle_length
from tgait.data import GaitData, locate

SIDES = ("left", "right")
LEGS = [f"{side}_{joint}" for side in SIDES for joint in ("hip", "knee", "ankle", "heel", "toe")]


def gaitkit_frames(walk: GaitData) -> list[Any]:
    """Give a walk as gaitkit takes it: an object a frame, in millimetres and degrees, Z up."""
    points = 1000 * locate(walk, LEGS).double().numpy()[..., [2, 0, 1]]
    angles = {}
    for side, leg in zip(SIDES, np.split(points, 2, axis=1), strict=True):
        hip, knee, ankle, heel, toe = leg.swapaxes(0, 1)
        angles[f"{side}_hip_angle"] = degrees_between(knee - hip, np.array([0, 0, -1.0]))
        angles[f"{side}_knee_angle"] = degrees_between(knee - hip, ankle - knee)
        angles[f"{side}_ankle_angle"] = 90 - degrees_between(knee - ankle, toe - heel)
    others = ["frame_index", "landmark_positions", "pelvis_tilt", "trunk_angle", "is_valid"]
    frame_class = make_dataclass("Frame", [*others, *angles])
    return [
        frame_class(
            frame_index=index,
            landmark_positions=dict(zip(LEGS, map(tuple, frame), strict=True)),
            pelvis_tilt=0.0,
            trunk_angle=0.0,
            is_valid=True,
            **{name: float(values[index]) for name, values in angles.items()},
        )
        for index, frame in enumerate(points.tolist())
    ]


def degrees_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give the angles between vectors."""
    sine = np.linalg.norm(np.cross(first, second), axis=-1)
    return np.degrees(np.arctan2(sine, (first * second).sum(-1)))


def beside_gaitkit(bench: Bench, groups: Mapping[str, list[GaitData]]) -> None:
    """Print the cost of each group of walks."""
    if not find_spec("gaitkit"):
        print("\nSkipped: gaitkit is not installed.")
        return
    from gaitkit import detect

    def rows(name: str, walks: list[GaitData]) -> Iterator[list[object]]:
        converted = [(gaitkit_frames(walk), walk.fps) for walk in walks]

        def with_gaitkit(method: str) -> Job:
            return lambda: [detect(frames, method=method, fps=fps) for frames, fps in converted]

        for method in ("bike", "zeni"):
            detect(converted[0][0], method=method, fps=walks[0].fps)  # Imports what it needs.
            jobs = [with_gaitkit(method), lambda: list(map(detect_cycles, walks))]
            yield [name, f"gaitkit {method}", *beside(*bench.costs(jobs, rounds=3))]

    table(
        ["walks", "peer", *BESIDE],
        (row for group in groups.items() for row in rows(*group)),
    )


def run(bench: Bench) -> None:
    """Print the tables."""
    walks = {scale: inputs.walk(scale, "body25") for scale in bench.scales}
    flat = {scale: GaitData(w.pose[..., :2], w.skeleton, w.fps) for scale, w in walks.items()}
    bench.scaling(
        "detector",
        {
            "detect_cycles, 3D": lambda scale: partial(detect_cycles, walks[scale]),
            "detect_cycles, 2D": lambda scale: partial(detect_cycles, flat[scale]),
            "window_cycle_length": lambda scale: partial(window_cycle_length, walks[scale]),
        },
    )
    beside_gaitkit(bench, {f"{walk.num_frames} frames": [walk] for walk in walks.values()})
