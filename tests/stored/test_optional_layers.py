"""Saved weights of the layers that the stored models lack still load, and mean the same.

Real weights would take megabytes, so they are made up from the names and shapes that a release
saved. Run this file to print an entry of ``optional_layers.json`` for the model spec given as JSON.
"""

import json
import math
import sys
import zlib
from pathlib import Path

import pytest
import torch

import tgait
from tgait.models import GaitModel
from tgait.registry import build

HERE = Path(__file__).parent
STORED = json.loads((HERE / "optional_layers.json").read_bytes())


def made_up(name, shape):
    steps = torch.arange(math.prod(shape), dtype=torch.float64)
    values = (steps**1.5 + zlib.crc32(name.encode()) % 1000).sin().view(shape)
    return 1.5 + values if name.endswith(("running_var", "scale", "share")) else values / 3


def answer(spec, shapes):
    model = build(spec, GaitModel).eval()
    model.load_state_dict({name: made_up(name, shape) for name, shape in shapes.items()})
    return model(tgait.read(HERE / "v1" / "walk.npz")).flatten().tolist()


@pytest.mark.parametrize("stored", STORED.values(), ids=STORED)
def test_the_same_weights_give_the_same_answer(stored):
    expected = pytest.approx(stored["answer"], rel=1e-3, abs=1e-4)
    assert answer(stored["model"], stored["shapes"]) == expected


if __name__ == "__main__":
    spec = json.loads(sys.argv[1])
    shapes = {name: list(x.shape) for name, x in build(spec, GaitModel).state_dict().items()}
    print(json.dumps({"model": spec, "shapes": shapes, "answer": answer(spec, shapes)}))
