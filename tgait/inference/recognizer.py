"""A trained model together with all that it takes to use it on new walks."""

import copy
import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor
from torch_geometric.transforms import BaseTransform

from tgait import evaluation
from tgait.data import SKELETONS, GaitData, JointMapping, Skeleton, convert
from tgait.files import PathLike
from tgait.inference.familiarity import is_unfamiliar
from tgait.inference.stream import Stream
from tgait.inference.whitening import whiten
from tgait.inference.windows import mean_embeddings
from tgait.io import read
from tgait.io.formats import VIDEO_SUFFIXES
from tgait.models import GaitModel
from tgait.transforms import KeepInputs

logger = logging.getLogger(__name__)

Walk = GaitData | PathLike
Walks = Walk | Iterable[Walk]
Task = Literal["classify", "identify"]

_WALKS_AT_ONCE = 64
"""Features with second moments are too large to keep for every walk."""


@dataclass(eq=False, repr=False)
class Recognizer:
    """A trained model with its transforms and class names; :func:`tgait.load` gives one.

    Its methods take a list of walks or of paths to recordings, on any skeleton whose joints can
    be mapped to the model's. They return CPU tensors with one row per input, in order.

    Args:
        model: The network.
        classes: The name of each logit.
        transforms: Applied to each walk, as in training.
        task: ``"classify"`` if the classes are the answer; ``"identify"`` if they are only the
            people it was trained on, and its embeddings are what counts.
        skeleton: What poses are converted to before the transforms. By default, the model's.
        mapping: Names in the training data's rig for the skeleton's joints.
        window: The most frames, after the transforms, that the model sees at once. A longer
            walk gets the mean over overlapping windows.
        views: Transforms that each give another look at a walk to average over.
        statistics: What was measured on held-out walks, such as the softmax ``temperature``.
        recipe: The settings that it was trained with.
        scores: What it scored on held-out walks.
    """

    model: GaitModel
    classes: list[str]
    transforms: Sequence[BaseTransform] = ()
    task: Task = "classify"
    skeleton: Skeleton | None = None
    mapping: JointMapping | None = None
    window: int | None = None
    views: Sequence[BaseTransform] = ()
    statistics: dict[str, Tensor] = field(default_factory=dict)
    recipe: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.skeleton = self.skeleton or self.model.skeleton

    def __repr__(self) -> str:
        return f"Recognizer({type(self.model).__name__}, {len(self.classes)} classes)"

    def predict(self, walks: Walks) -> Tensor:
        """Give each walk's probability of each class, ``(walks, classes)``."""
        return self.predict_prepared(_noting_short_walks(map(self.prepare, listed(walks))))

    def embed(self, walks: Walks) -> Tensor:
        """Give each walk's embedding, ``(walks, channels)`` or ``(walks, parts, channels)``."""
        return self.embed_prepared(_noting_short_walks(map(self.prepare, listed(walks))))

    def unfamiliar(self, walks: Walks) -> Tensor:
        """Flag the walks that are unlike the training walks, such as another rig's; ``(walks,)``.

        An answer for such a walk is a guess, however sure it looks. Place, heading, size, frame
        rate and gaps do not count. A model that ``fit`` did not make flags nothing.
        """
        conformed = map(self.conform, listed(walks))
        flags = [is_unfamiliar(walk, self.model.inputs, self.statistics) for walk in conformed]
        return torch.tensor(flags, dtype=torch.bool)

    def distance(self, probes: Tensor, gallery: Tensor) -> Tensor:
        """Give the distance between each pair of embeddings, ``(probes, gallery)``."""
        return evaluation.distance(probes, gallery)

    def stream(self, skeleton: Skeleton | str | None = None, **timing: float) -> Stream:
        """Give a :class:`Stream` for live poses on this skeleton; ``timing`` goes to it."""
        return Stream(self, skeleton, **timing)

    def read(self, path: PathLike, **options: Any) -> GaitData:
        """Read a recording; one on the training data's own rig, as the training data was read.

        Args:
            path: The recording.
            options: As for :func:`tgait.read`. They win over the recipe's.
        """
        if options.get("mapping"):
            return read(path, self.skeleton, **options)
        data = self.recipe.get("data", {})
        as_trained = {key: data[key] for key in ("units", "up") if data.get(key)} | options
        # Without its mapping, a rig's names may not show which way is up or how tall the body is.
        if self.mapping and self.skeleton and Path(path).suffix.lower() not in VIDEO_SUFFIXES:
            mapping = {key: names for key, names in self.mapping.items() if key in self.skeleton}
            mapped: dict[str, Any] = as_trained | {"mapping": mapping}
            with suppress(ValueError):  # The file is on another rig, or the plain way fails too.
                return read(path, self.skeleton, **mapped)
        walk = read(path, **options)
        own_rig = walk.skeleton == self.skeleton and self.skeleton not in SKELETONS.values()
        return read(path, **as_trained) if own_rig and as_trained != options else walk

    def prepare(self, walk: Walk) -> GaitData:
        """Read, convert and transform one walk into what the model takes."""
        return self.transform(self.conform(walk))

    def conform(self, walk: Walk) -> GaitData:
        """Read one walk if need be, put it on the model's skeleton, and check that it will do."""
        walk = copy.copy(walk) if isinstance(walk, GaitData) else self.read(walk)
        walk.y = walk.subject = None
        walk.validate()
        walk = self.on_skeleton(walk)
        self.model.check(walk)
        if "pose" in self.model.inputs:
            walk.require_joints()
        return walk

    def on_skeleton(self, walk: GaitData) -> GaitData:
        """Convert a walk's pose to the model's skeleton, by as much of ``mapping`` as applies."""
        if self.skeleton is None or walk.skeleton in (None, self.skeleton):
            return walk
        mapping = {
            joint: names
            for joint, names in (self.mapping or {}).items()
            if joint in self.skeleton
            and set([names] if isinstance(names, str) else names) <= set(walk.skeleton.joints)
        }
        return convert(walk, self.skeleton, mapping)

    def transform(self, walk: GaitData) -> GaitData:
        """Apply the transforms to a walk that is already on the model's skeleton."""
        for transform in self.transforms:
            walk = transform(walk)
        return KeepInputs(self.model.inputs)(walk)

    def embed_prepared(self, walks: Iterable[GaitData]) -> Tensor:
        """Embed walks that have been through :meth:`prepare`."""
        return whiten(self.features(walks), self.statistics)

    def predict_prepared(self, walks: Iterable[GaitData]) -> Tensor:
        """Give the probabilities of walks that have been through :meth:`prepare`."""
        remaining, answers = iter(walks), [self.probabilities(torch.empty(0))]
        while len(features := self.features(islice(remaining, _WALKS_AT_ONCE))):
            answers.append(self.probabilities(features))
        return torch.cat(answers)

    def features(self, walks: Iterable[GaitData]) -> Tensor:
        """Give the network's own embeddings of prepared walks, before any whitening."""
        self.model.eval()
        with torch.random.fork_rng(devices=[]):
            return mean_embeddings(self.model, walks, self.window, self.views)

    @torch.no_grad()
    def probabilities(self, embeddings: Tensor) -> Tensor:
        """Turn :meth:`features` into class probabilities, ``(walks, classes)``."""
        if not self.classes:
            raise ValueError("this model has no classes: use embed and distance")
        if not len(embeddings):
            return torch.empty(0, len(self.classes))
        logits = self.model.head(embeddings.to(next(self.model.parameters()).device)).float().cpu()
        return (logits / self.statistics.get("temperature", 1.0)).softmax(-1)


def listed(walks: Walks) -> Iterable[Walk]:
    """Let a single walk or path stand for a list of one."""
    if isinstance(walks, GaitData) and hasattr(walks, "to_data_list"):
        return walks.to_data_list()
    return [walks] if isinstance(walks, GaitData | str | os.PathLike) else walks


def note_short_walks(short: int, total: int) -> None:
    """Say how many walks held less than a stride."""
    if short:
        logger.info(
            "%d of %d walks hold less than a stride; they are used as they are", short, total
        )


def _noting_short_walks(walks: Iterable[GaitData]) -> Iterator[GaitData]:
    strides = []
    for walk in walks:
        strides.append(walk.get("strides", math.nan))
        yield walk
    note_short_walks(strides.count(0), len(strides))
