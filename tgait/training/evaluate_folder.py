"""The folder of an evaluation."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pytorch_lightning.utilities import rank_zero_only
from safetensors.torch import load, save
from torch import Tensor

from tgait.data import Skeleton
from tgait.evaluation.tables import as_latex, flat_rows
from tgait.files import PathLike, as_csv, atomically, write_text

FORMAT_VERSION = 1

_RESULTS, _TABLES = "results.json", ("results.csv", "results.tex", "splits.csv")


class EvaluationFolder:
    """Keeps each finished fit's answers until all are in, and then the results.

    ``results.json`` is written last, and a folder that has it is never written to again.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._fits = self.path / "unfinished-fits"
        self._seen: dict[str, dict[str, Tensor]] = {}
        if self.path.is_file():
            raise ValueError(f"{self.path}: is a file, and results need a folder; change --out")
        # Tables without results.json are ours only if the run was stopped while writing them.
        for name in (_RESULTS,) if self._fits.is_dir() else (_RESULTS, *_TABLES):
            if (self.path / name).exists():
                raise ValueError(f"{self.path / name}: results are never overwritten; change --out")

    def once(self, causes: Any, work: Callable[[Path], dict[str, Tensor]]) -> dict[str, Tensor]:
        """Give a fit's answers: those kept for the same causes, or else new ones.

        Args:
            causes: All that the answers depend on, in plain values.
            work: Makes them, given a file for its checkpoint.
        """
        key = hashlib.sha256(_as_json(causes).encode()).hexdigest()[:24]
        kept, checkpoint = self._fits / f"{key}.safetensors", self._fits / f"{key}.ckpt"
        if key not in self._seen and kept.exists():
            self._seen[key] = load(kept.read_bytes())
        elif key not in self._seen:
            self._seen[key] = work(checkpoint)
            _keep(self._seen[key], kept, checkpoint)
        return self._seen[key]

    @rank_zero_only
    def finish(self, results: Mapping[str, Any], splits: Sequence[Mapping[str, Any]]) -> None:
        """Write the results and drop the fits."""
        texts = as_csv(flat_rows(results)), as_latex(results), as_csv(splits)
        whole = _as_json({"format_version": FORMAT_VERSION, **results})
        for name, text in zip((*_TABLES, _RESULTS), (*texts, whole), strict=True):
            write_text(self.path / name, text)
        shutil.rmtree(self._fits)


@rank_zero_only
def _keep(answers: dict[str, Tensor], path: Path, checkpoint: Path) -> None:
    with atomically(path) as draft:
        draft.write_bytes(save({name: value.contiguous() for name, value in answers.items()}))
    checkpoint.unlink(missing_ok=True)


def _as_json(value: Any) -> str:
    return json.dumps(value, indent=2, default=Skeleton.to_dict)
