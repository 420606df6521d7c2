"""Each transform on a walk of 150 frames; at 10x, of 1,500. Random ones always apply."""

from functools import cache, partial

import torch
from torch_geometric.transforms import BaseTransform

from benchmarks import inputs
from benchmarks.measure import Bench, Job
from tgait import transforms
from tgait.data import GaitData
from tgait.registry import build

SETTINGS = {
    "KeepInputs": {"inputs": ["pose"]},
    "RandomAffine": {"turn": 10, "tilt": 3, "stretch": 0.1},
    "RandomAffineSilhouettes": {"p": 1},
    "RandomCrop": {"frames": 24},
    "RandomEraseSilhouettes": {"p": 1},
    "RandomFlipSilhouettes": {"p": 1},
    "RandomJitter": {"noise": 0.01, "offset": 0.01},
    "RandomMirror": {"p": 1},
    "ResampleFrames": {"fps": 25},
    "SampleFrames": {"frames": 0.5},
}
ON_CAMERA_FRAMES = ("AlignSilhouettes", "FaceOneWay")


@cache
def walk_for(scale: int, aligned: bool) -> GaitData:
    """Give a walk with cycles, and the usual walk's silhouettes ``scale`` times over."""
    walk, filmed = transforms.SegmentCycles()(inputs.walk(scale)), inputs.walk(filmed=True)
    if aligned:
        filmed = transforms.AlignSilhouettes()(filmed)
    for key in ("silhouette", "image_pose"):
        walk[key] = filmed[key].repeat(scale, 1, 1)
    return walk


def applying(name: str, scale: int) -> Job:
    """Give one transform's job."""
    walk = walk_for(scale, aligned=name not in ON_CAMERA_FRAMES)
    if name == "FillGaps":
        walk = walk.clone()
        walk.pose[torch.rand(walk.pose.shape[:2]) < 0.05] = torch.nan
    settings = {"frames": 2 * walk.num_frames} if name == "LoopFrames" else SETTINGS.get(name, {})
    return partial(build({"name": name} | settings, BaseTransform), walk)


def run(bench: Bench) -> None:
    """Print the table."""
    names = [name for name in transforms.__all__ if name != "BatchTransform"]
    bench.scaling("transform", {name: partial(applying, name) for name in names})
