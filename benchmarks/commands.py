"""Each command from its start to its end, run once; MB is the process's peak resident memory.

A command starts with an empty cache, and takes a folder of 40 recordings; at 10x, of 400. `show`
draws one recording as a strip. `fit` takes one short epoch, and `evaluate` one for each of two
folds. `extract` is under Video. The last table is the least of two runs in turn.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks import formats, inputs
from benchmarks.measure import GROWTH, Bench, Cost, growth, process_cost, table
from tgait.datasets.cache import cache_folder

BRIEFLY = [f"--{name}={value}" for name, value in inputs.BRIEFLY.items()]


def tgait(*words: object) -> Cost:
    """Run one command, from an empty cache."""
    shutil.rmtree(cache_folder(), ignore_errors=True)
    return process_cost([sys.executable, "-m", "tgait", *words])


def arguments(root: Path, scale: int) -> dict[str, list[object]]:
    """Give each command's arguments, in an order in which each finds what it needs."""
    emotion, identity = (inputs.saved_model(root, recipe) for recipe in inputs.RECIPES)
    folder, file = inputs.recordings(root, scale), formats.trc(root / f"walk-{scale}", scale)
    training = ["--config=emotion", "--data.root", folder, *BRIEFLY]
    gallery = f"{folder}.db"
    return {
        "check": [folder],
        "fit": [*training, "--out", f"{folder}-run"],
        "test": [emotion, "--data.root", folder],
        "evaluate": [*training, "--seeds=1", "--folds=2", "--out", f"{folder}-evaluation"],
        "predict": [emotion, folder],
        "cycles": [folder],
        "show": [file, "--strip", "--out", f"{file}.png"],
        "enroll": [identity, gallery, "ada", folder],
        "identify": [identity, gallery, folder, "--threshold=inf"],
        "gallery": [gallery],
    }


def rows(bench: Bench) -> Iterator[list[object]]:
    """Measure the commands."""
    root = bench.folder
    scales = [arguments(root, scale) for scale in bench.scales]
    for name in scales[0]:
        yield [f"`{name}`", *growth(*(tgait(name, *given[name]) for given in scales))]
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(root / "kernels")):
        cost = tgait("fit", *scales[0]["fit"], "--out", root / "first-run")
    yield ["`fit`, with the kernels yet to compile", *growth(cost)]
    yield ["`demo`", *growth(tgait("demo", "--out", root / "demo"))]
    if inputs.HAS_ONNX:
        cost = tgait("export", inputs.saved_model(root, "identity"), "--out", root / "graph.onnx")
        yield ["`export`", *growth(cost)]


def run(bench: Bench) -> None:
    """Print the tables."""
    table(["command", *GROWTH], rows(bench))

    emotion, file = (
        inputs.saved_model(bench.folder, "emotion"),
        formats.trc(bench.folder / "one", 1),
    )
    starts = {
        "`import torch, torch_geometric`": ["-c", "import torch, torch_geometric"],
        "`tgait --help`": ["-m", "tgait", "--help"],
        "`tgait predict`, one file": ["-m", "tgait", "predict", emotion, file],
    }
    rounds = [
        [process_cost([sys.executable, *words]) for words in starts.values()]
        for _ in range(1 if bench.quick else 2)
    ]
    least = [min(costs) for costs in zip(*rounds, strict=True)]
    table(
        ["start-up", "ms", "MB", "times the import"],
        ([name, *cost, cost.ms / least[0].ms] for name, cost in zip(starts, least, strict=True)),
    )
