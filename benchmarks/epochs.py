"""An epoch of the recipes for a user's own folder, with loading and augmentation.

It is a fit's second epoch. Waiting for data is all the time outside the steps, from the end of the
first. `tgait fit`, under Commands, gives the memory.
"""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from pytorch_lightning import Callback

from benchmarks import inputs
from benchmarks.measure import Bench, table
from tgait.datasets import SyntheticWalks
from tgait.recipes import load_recipe
from tgait.training.experiment import Experiment


class Stopwatch(Callback):
    """Notes when each step began and ended."""

    def __init__(self) -> None:
        self.marks: list[float] = []

    def on_train_batch_start(self, *_: Any) -> None:
        self.marks.append(time.perf_counter())

    on_train_batch_end = on_train_batch_start


def row(bench: Bench, recipe: str, scale: int, filmed: bool = False) -> list[object]:
    """Train on ``scale`` times the usual number of walks."""
    sizes = inputs.PEOPLE * scale, inputs.WALKS_EACH, inputs.SECONDS, inputs.FPS
    walks = SyntheticWalks(*sizes, inputs.RECIPES[recipe], silhouettes=filmed)
    shorter = {"batches.per_epoch": 5} if bench.quick else {}
    experiment = Experiment(load_recipe(recipe, {"trainer.max_epochs": 2} | shorter), walks)
    stopwatch, settings = Stopwatch(), experiment.recipe
    experiment.recipe = replace(settings, trainer=settings.trainer | {"callbacks": [stopwatch]})
    experiment.train(np.arange(len(walks)), val=np.arange(0))
    spans = 1000 * np.diff(stopwatch.marks[len(stopwatch.marks) // 2 - 1 :])
    waits, steps = spans[::2], spans[1::2]
    label = [
        recipe,
        " and ".join(walks.inputs),
        len(walks),
        f"{len(steps)} x {settings.batches.size}",
    ]
    return [*label, spans.sum(), steps.mean(), waits.mean(), f"{waits.sum() / spans.sum():.1%}"]


def run(bench: Bench) -> None:
    """Print the table."""
    cases = [*((recipe, False) for recipe in inputs.RECIPES), ("identity", True)]
    table(
        ["recipe", "input", "walks", "steps x walks", "epoch ms", "step ms", "wait ms", "waiting"],
        (row(bench, recipe, scale, filmed) for recipe, filmed in cases for scale in bench.scales),
    )
