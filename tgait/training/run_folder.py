"""The folder of a training run."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import yaml
from pandas import DataFrame
from pytorch_lightning.utilities import rank_zero_only
from torch import Tensor

from tgait.data import Skeleton
from tgait.datasets import GaitDataset
from tgait.files import PathLike, write_text
from tgait.inference import Recognizer, save
from tgait.recipes.recipe import DATA_FOLDERS
from tgait.training.experiment import Experiment

RECIPE = "recipe.yaml"
_METRICS, _REPORT = "metrics.json", "report.html"


class RunFolder:
    """Where a run keeps its checkpoints and, once it is finished, its results.

    ``model`` is written last, and a folder that has it is never written to again.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._checkpoints = self.path / "unfinished"
        self._record = self._checkpoints / "run.json"
        if self.path.is_file():
            raise ValueError(f"{self.path}: is a file, and a run needs a folder; change --out")
        if (self.path / "model").exists():
            raise ValueError(f"{self.path}: holds a finished run, which is never overwritten")
        # The record is looked for last, since under DDP the first process may just have begun.
        taken = [self.path / name for name in (RECIPE, _METRICS, _REPORT)]
        taken = [path for path in (*taken, *self._checkpoints.glob("[!.]*")) if path.exists()]
        if taken and not self._record.exists():
            raise ValueError(f"{taken[0]}: the run would replace it; change --out")

    def checkpoint(self, stage: str) -> Path:
        """Give the file for the state of one of the run's fits."""
        return self._checkpoints / f"{stage}.ckpt"

    def begin(self, experiment: Experiment, marks: list[Tensor] | None) -> None:
        """Record what is being trained, unless checkpoints of something else are in the way."""
        recipe = experiment.recipe
        for key in DATA_FOLDERS:
            if folder := recipe.data.get(key):
                whole = Path(folder).expanduser().absolute()
                recipe = replace(recipe, data=recipe.data | {key: str(whole)})
        self._settings = json.loads(json.dumps(asdict(recipe), default=Skeleton.to_dict))
        identity = json.dumps(self._settings) + experiment.table.to_json()
        identity += "" if marks is None else json.dumps([int(some[0]) for some in marks])
        identity += experiment.parent_digest
        if any(self._checkpoints.glob("*.ckpt")) and self._record.read_text("utf-8") != identity:
            raise ValueError(
                f"{self.path}: holds an unfinished run with other settings, walks or --init; "
                f"choose another --out, or delete {self._checkpoints} to start again"
            )
        write_text(self._record, identity)

    @rank_zero_only
    def finish(
        self,
        recognizer: Recognizer,
        details: dict[str, Any],
        scored: GaitDataset,
        rows: DataFrame,
        outputs: Tensor | None,
    ) -> None:
        """Write the results, given what ``write_report`` takes, and drop the checkpoints."""
        write_text(self.path / RECIPE, yaml.safe_dump(self._settings, sort_keys=False))
        write_text(self.path / _METRICS, json.dumps(recognizer.scores | details, indent=2))
        try:
            from tgait.plotting.report import write_report  # Only now is matplotlib needed.

            write_report(self.path / _REPORT, recognizer, details, scored, rows, outputs)
        except Exception:
            # Resuming would fail here again, and a picture must not cost the trained model.
            save(recognizer, self.path / "model")
            raise
        save(recognizer, self.path / "model")
        shutil.rmtree(self._checkpoints)
