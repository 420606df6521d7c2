"""From one walk of 5 seconds in memory to its answer, transforms included; at 10x, of 50.

The models are those of the recipes, on poses. ONNX Runtime is timed if the onnx extra is installed,
and its own memory is not counted. The first export also imports the exporter.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

import tgait
from benchmarks import inputs
from benchmarks.measure import Bench, Job, milliseconds, table
from tgait.inference import Recognizer, export_onnx, onnx_inputs


def with_pytorch(recognizer: Recognizer, scale: int) -> Job:
    """Give the job of answering for one walk."""
    answer = recognizer.predict if recognizer.task == "classify" else recognizer.embed
    return partial(answer, inputs.walk(scale))


def with_onnx(recognizer: Recognizer, path: Path, scale: int) -> Job:
    """Give the same job for an exported graph."""
    import onnxruntime

    options, walk = onnxruntime.SessionOptions(), inputs.walk(scale)
    options.enable_mem_pattern = False  # It would plan the memory anew for each shape.
    options.intra_op_num_threads = torch.get_num_threads()
    # Threads that spin between calls would take the cores from the transforms.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return lambda: session.run(None, onnx_inputs(recognizer, walk))


def run(bench: Bench) -> None:
    """Print the tables."""
    cases: dict[str, Callable[[int], Job]] = {}
    exports = []
    for recipe in inputs.RECIPES:
        recognizer = tgait.load(inputs.saved_model(bench.folder, recipe), "cpu")
        cases[f"{recipe}, PyTorch"] = partial(with_pytorch, recognizer)
        if inputs.HAS_ONNX:
            path = bench.folder / f"{recipe}.onnx"
            ms = milliseconds(partial(export_onnx, recognizer, path))
            exports.append([recipe, ms, path.stat().st_size / 1e6])
            cases[f"{recipe}, ONNX Runtime"] = partial(with_onnx, recognizer, path)
    bench.scaling("model, runtime", cases)
    if exports:
        table(["export", "ms", "file MB"], exports)
