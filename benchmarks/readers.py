"""Reading a recording of 150 frames; at 10x, of 1,500.

BVH is then read to world positions beside its peers, on a rig of 31 joints. Only tgait also checks
the axes and the units. That takes longer for a new rig than for the next take on the same one.
"""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import tgait
from benchmarks import formats
from benchmarks.inputs import FPS
from benchmarks.measure import BESIDE, Bench, Job, beside, table
from tgait.data import anatomy, mapping
from tgait.io import bvh


def with_tgait(path: Path) -> np.ndarray:
    """Read with tgait."""
    return tgait.read(path).pose.numpy()


def with_tgait_afresh(path: Path) -> np.ndarray:
    """Read with tgait, after making it forget the rigs that it has met."""
    for cached in (bvh._hierarchy, anatomy.spellings, anatomy._landmarks, mapping._plan_joints):
        cached.cache_clear()
    return with_tgait(path)


def with_pybvh(path: Path) -> np.ndarray:
    """Read with pybvh."""
    import pybvh

    return pybvh.read_bvh_file(path).joint_positions()


def with_bvhio(path: Path) -> np.ndarray:
    """Read with bvhio, which poses one frame at a time."""
    import bvhio

    root = bvhio.readAsHierarchy(str(path))
    joints = [joint for joint, _, _ in root.layout()]
    poses = []
    for frame in range(root.getKeyframeRange()[1] + 1):
        root.loadPose(frame)
        poses.append([tuple(joint.PositionWorld) for joint in joints])
    return np.array(poses)


def peer_rows(bench: Bench, scale: int) -> Iterator[list[object]]:
    """Time each peer that is installed, after checking that it sees the same body."""
    path = formats.bvh(bench.folder / f"peers-{scale}", scale)
    ours = with_tgait(path)
    for name, read in (("pybvh", with_pybvh), ("bvhio", with_bvhio)):
        if not find_spec(name):
            continue
        reach, expected = (np.linalg.norm(pose, axis=-1) for pose in (ours, read(path)))
        np.testing.assert_allclose(reach / reach.max(), expected / expected.max(), atol=1e-4)
        jobs = [partial(reader, path) for reader in (with_tgait_afresh, with_tgait, read)]
        new, known, theirs = bench.costs(jobs, rounds=2)
        yield [len(ours), name, *beside(theirs, known), new.ms, theirs.ms / new.ms]


def run(bench: Bench) -> None:
    """Print the tables."""

    def reading(name: str, write: Callable[[Path, int], Path], scale: int) -> Job:
        return partial(tgait.read, write(bench.folder / f"{name}-{scale}", scale), fps=FPS)

    bench.scaling("format", {item[0]: partial(reading, *item) for item in formats.WRITERS.items()})
    table(
        ["frames", "peer", *BESIDE, "new rig: ms", "new rig: speed-up"],
        (row for scale in bench.scales for row in peer_rows(bench, scale)),
    )
