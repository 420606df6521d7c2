"""Processing a folder of 40 recordings of 5 seconds; at 10x, of 400."""

from functools import partial

from torch_geometric.transforms import BaseTransform, Compose

from benchmarks import inputs
from benchmarks.measure import Bench, Job
from tgait.datasets import WalkFolder
from tgait.evaluation import find_overlaps
from tgait.recipes import load_recipe
from tgait.registry import build


def run(bench: Bench) -> None:
    """Print the table."""
    transform = Compose([build(spec, BaseTransform) for spec in load_recipe("emotion").transforms])

    def opening(scale: int, **options: object) -> Job:
        return partial(WalkFolder, inputs.recordings(bench.folder, scale), **options)

    bench.scaling(
        "job",
        {
            "read into the cache": partial(opening, force_reload=True),
            "read, and prepare as the emotion recipe does": partial(
                opening, pre_transform=transform, force_reload=True
            ),
            "open again, prepared": partial(opening, pre_transform=transform),
            "fetch every walk": lambda scale: partial(list, opening(scale)()),
            "find overlapping walks": lambda scale: partial(find_overlaps, opening(scale)()),
        },
    )
