"""The saved model: a folder with ``config.json``, ``model.safetensors`` and a card, and no code."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor
from torch_geometric.transforms import BaseTransform

import tgait.transforms  # Importing it registers the transforms.
from tgait.data import Skeleton
from tgait.evaluation.leaks import without_example
from tgait.files import PathLike, atomically
from tgait.inference import hub
from tgait.inference.model_card import model_card
from tgait.inference.recognizer import Recognizer
from tgait.models import GaitModel
from tgait.registry import build, spec_of

FORMAT_VERSION = 1
CONFIG, WEIGHTS = "config.json", "model.safetensors"

_PLAIN_FIELDS = ("task", "classes", "mapping", "window", "recipe", "scores")
_STATISTIC = "statistics/"


def save(recognizer: Recognizer, folder: PathLike) -> None:
    """Write a recognizer to a new folder, all at once or not at all."""
    if any(Path(folder).glob("*")):
        raise ValueError(f"{folder}: the folder is not empty, and a model is never overwritten")
    config = {
        "format_version": FORMAT_VERSION,
        "tgait_version": tgait.__version__,
        **specs(recognizer),
        **{name: getattr(recognizer, name) for name in _PLAIN_FIELDS},
    }
    if leaks := recognizer.scores.get("leaks"):
        config["scores"] = recognizer.scores | {"leaks": list(map(without_example, leaks))}
    tensors = recognizer.model.state_dict() | {
        _STATISTIC + name: value for name, value in recognizer.statistics.items()
    }
    with atomically(folder) as draft:
        draft.mkdir()
        text = json.dumps(config, indent=2, ensure_ascii=False, default=Skeleton.to_dict)
        (draft / CONFIG).write_text(text, encoding="utf-8")
        (draft / "README.md").write_text(model_card(recognizer), encoding="utf-8")
        # save_file would make a file that only its owner can read.
        plain = {name: value.cpu().contiguous().clone() for name, value in tensors.items()}
        (draft / WEIGHTS).write_bytes(safetensors.torch.save(plain))


def specs(recognizer: Recognizer) -> dict[str, Any]:
    """Describe the network and what is done to a walk on its way there."""
    return {
        "model": spec_of(recognizer.model),
        "skeleton": recognizer.skeleton,
        "transforms": [spec_of(transform) for transform in recognizer.transforms],
        "views": [spec_of(view) for view in recognizer.views],
    }


def weights_digest(tensors: Mapping[str, Tensor]) -> str:
    """Give a hash of the tensors' values, in the order of their names."""
    digest = hashlib.sha256()
    for _, values in sorted(tensors.items()):
        digest.update(values.cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def load(folder: PathLike, device: str | torch.device | None = None) -> Recognizer:
    """Open a saved model.

    Args:
        folder: The ``model`` folder that ``tgait fit`` wrote, the run folder that holds it, or a
            Hugging Face repository as the string ``"owner/name"`` or ``"owner/name@revision"``.
        device: Where the network runs. By default a CUDA GPU if there is one.
    """
    if hub.is_repository(folder):
        folder = hub.download(str(folder), [CONFIG, WEIGHTS])
    folder = Path(folder)
    if (folder / "model" / CONFIG).is_file():
        folder = folder / "model"
    for name in (CONFIG, WEIGHTS):
        if not (folder / name).is_file():
            raise ValueError(f"{folder}: not a saved model: there is no {name} in it")
    try:
        recognizer = _described(json.loads((folder / CONFIG).read_bytes()))
    except KeyError as error:
        raise ValueError(f"{folder / CONFIG}: the entry {error} is missing") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError(f"{folder / CONFIG}: {error}") from None
    try:
        # load_file would leave the statistics mapped to the file, and changing with it.
        tensors = safetensors.torch.load((folder / WEIGHTS).read_bytes())
        for name in [name for name in tensors if name.startswith(_STATISTIC)]:
            recognizer.statistics[name.removeprefix(_STATISTIC)] = tensors.pop(name)
        recognizer.model.load_state_dict(tensors)
    except SafetensorError as error:
        raise ValueError(f"{folder / WEIGHTS}: the file is damaged ({error})") from None
    except RuntimeError:
        raise ValueError(f"{folder / WEIGHTS}: the weights do not fit {CONFIG}") from None
    recognizer.model.eval().to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    return recognizer


def _described(config: dict[str, Any]) -> Recognizer:
    if (version := config["format_version"]) > FORMAT_VERSION:
        raise ValueError(
            f"the model is in format {version}, and this tgait reads up to format "
            f"{FORMAT_VERSION}: upgrade tgait"
        )
    with torch.random.fork_rng(devices=[]):
        model = build(config["model"], GaitModel)
    return Recognizer(
        model,
        transforms=[build(spec, BaseTransform) for spec in config["transforms"]],
        views=[build(spec, BaseTransform) for spec in config["views"]],
        skeleton=config["skeleton"] and Skeleton.of(config["skeleton"]),
        **{name: config[name] for name in _PLAIN_FIELDS},
    )
