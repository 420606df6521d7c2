"""The synthetic walks, folders and trained models that several sections use."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import tgait
from tgait.data import GaitData
from tgait.datasets import SyntheticWalks
from tgait.recipes import load_recipe

SECONDS, FPS = 5, 30
"""The usual walk."""
PEOPLE, WALKS_EACH = 10, 4
"""The usual folder."""

RECIPES = {"emotion": "style", "identity": "person"}
"""The recipes for a user's own folder, and what the synthetic walks are labelled by for each."""
BRIEFLY = {
    "trainer.max_epochs": 1,
    "batches.per_epoch": 1,
    "validation.folds": 0,
    "validation.share": 0.3,
}
HAS_ONNX = all(map(find_spec, ["onnxscript", "onnxruntime"]))


@cache
def walk(scale: int = 1, skeleton: str = "egait16", filmed: bool = False) -> GaitData:
    """Give a walk of ``scale`` times the usual length, perhaps with silhouettes."""
    return SyntheticWalks(1, 1, SECONDS * scale, FPS, silhouettes=filmed, skeleton=skeleton)[0]


@cache
def recordings(root: Path, scale: int, label: str = "style", seed: int = 0) -> Path:
    """Write a folder of recordings with a labels.csv, of ``scale`` times as many people."""
    folder = root / f"{label}-{scale}-{seed}"
    folder.mkdir()
    walks = SyntheticWalks(PEOPLE * scale, WALKS_EACH, SECONDS, FPS, label, seed=seed)
    labels = walks.table[["label", "subject"]].assign(file=[f"{n}.npz" for n in range(len(walks))])
    for name, one in zip(labels["file"], walks, strict=True):
        tgait.write(GaitData(one.pose, one.skeleton, one.fps), folder / name)
    labels.to_csv(folder / "labels.csv", index=False)
    return folder


@cache
def saved_model(root: Path, recipe: str) -> Path:
    """Fit a recipe for a step or two: its speed does not depend on what it has learnt."""
    from tgait.training import fit

    data = {"data.root": recordings(root, 1, RECIPES[recipe], seed=1)}
    fit(load_recipe(recipe, BRIEFLY | data), root / recipe)
    return root / recipe / "model"
