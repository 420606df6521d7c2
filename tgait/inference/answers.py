"""A recognizer's answer for one recording, in plain values."""

from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor

from tgait.data import GaitData
from tgait.inference.familiarity import is_unfamiliar
from tgait.inference.recognizer import Recognizer, Walk

_LONG_SECONDS = 30
_STRETCH_SECONDS = 10


class _Seen(NamedTuple):
    """What a recognizer made of some frames; ``frames`` counts them after its transforms."""

    features: Tensor
    frames: int
    strides: int | None
    unfamiliar: bool


def describe(recognizer: Recognizer, walk: Walk) -> dict[str, Any]:
    """Give all that ``tgait predict`` prints of a recording.

    A recording of over 30 seconds is taken in stretches of about ten, so that the transforms'
    memory does not grow with it. Its own answer pools those in which somebody walks, and so is
    near that of :meth:`Recognizer.predict`, but not the same.

    Returns:
        Its ``label``, the ``probabilities`` by class, the number of ``strides`` seen, and its
        ``start`` and ``end`` in seconds. ``timeline`` has the same for each stretch; where nobody
        is seen to walk, without a label. Where ``unfamiliar`` is true, the label is
        ``"unfamiliar"`` and the probabilities mean little.
    """
    walk = recognizer.conform(walk)
    frames, timeline, walked = walk.num_frames, [], []
    seconds = frames / walk.fps if walk.fps else None
    if seconds and seconds > _LONG_SECONDS:
        count = min(round(seconds / _STRETCH_SECONDS), frames)
        for start, end in pairwise(number * frames // count for number in range(count + 1)):
            seen = _if_walking(recognizer, walk.take(slice(start, end)))
            timeline.append(_answer(recognizer, start / walk.fps, end / walk.fps, seen))
            walked += [seen] if seen else []
    whole = _pooled(walked) if walked else _look(recognizer, walk, recognizer.transform(walk))
    return _answer(recognizer, 0.0, seconds, whole) | {"timeline": timeline}


def _if_walking(recognizer: Recognizer, stretch: GaitData) -> _Seen | None:
    try:
        prepared = recognizer.prepare(stretch)
        return None if prepared.get("strides") == 0 else _look(recognizer, stretch, prepared)
    except ValueError:  # The walker is out of sight for this stretch.
        return None


def _look(recognizer: Recognizer, walk: GaitData, prepared: GaitData) -> _Seen:
    unfamiliar = is_unfamiliar(walk, recognizer.model.inputs, recognizer.statistics)
    features = recognizer.features([prepared])
    return _Seen(features, prepared.num_frames, prepared.get("strides"), unfamiliar)


def _pooled(stretches: list[_Seen]) -> _Seen:
    """Weigh stretches by their frames; the whole is unfamiliar if most of it is."""
    frames = sum(seen.frames for seen in stretches)
    features = torch.stack([seen.features * seen.frames for seen in stretches]).sum(0) / frames
    strides = sum(seen.strides or 0 for seen in stretches) or None
    unfamiliar = sum(seen.frames for seen in stretches if seen.unfamiliar) > frames / 2
    return _Seen(features, frames, strides, unfamiliar)


def _answer(
    recognizer: Recognizer, start: float, end: float | None, seen: _Seen | None
) -> dict[str, Any]:
    answer = {"start": start, "end": end, "strides": seen.strides if seen else 0}
    if seen is None:
        return answer | dict.fromkeys(("label", "probabilities", "unfamiliar"))
    probabilities = recognizer.probabilities(seen.features)[0].tolist()
    by_class = dict(zip(recognizer.classes, probabilities, strict=True))
    label = "unfamiliar" if seen.unfamiliar else max(by_class, key=by_class.__getitem__)
    return answer | {"label": label, "probabilities": by_class, "unfamiliar": seen.unfamiliar}
