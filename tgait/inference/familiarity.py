"""Telling whether a walk is like those that a model was trained on, without asking the model.

A network's confidence says little about walks from another rig, so this looks at the body itself:
its proportions, how it is held and how far it swings.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from tgait.data import GaitData, stream
from tgait.transforms import AlignSilhouettes, CanonicalPose, FillGaps
from tgait.transforms.silhouette import BLANK

_PREFIX = "familiar_"
_COVERAGE = 0.975
_COMPONENTS = 24
_FOLDS = 10

# A trait's unit is the least that it is taken to vary, however alike the training walks are: in
# mean bones for a pose, in shares of a cell for a silhouette. Posture gets more room than build,
# since one actor stands differently from session to session.
_LENGTH_UNIT = 0.02
_POSTURE_UNIT = 0.12
_COVER_UNIT = 0.06

# The limit is at least one such unit, for what a few people's walks do not show. Ten people show
# most of it.
_MANY_PEOPLE, _LEAST_LIMIT_OF_MANY = 10, 0.75

_USUAL_FPS = 30.0
_EXCERPT_SECONDS = 2.0
_STILL_SECONDS = 0.25
_STILL_SHARE = 0.15
_SILHOUETTES = 32


def traits(walk: GaitData, inputs: Collection[str]) -> Tensor:
    """Describe a raw walk by numbers that ignore place, heading, size, frame rate and gaps.

    Args:
        walk: On the model's skeleton, before its transforms.
        inputs: What the model reads: ``"pose"``, ``"silhouette"`` or both.
    """
    parts = {"pose": _pose_traits, "silhouette": _silhouette_traits}
    return torch.cat([describe(walk) for name, describe in parts.items() if name in inputs])


def training_traits(walk: GaitData, inputs: Collection[str], random: np.random.Generator) -> Tensor:
    """Give a walk's :func:`traits` and, if it is long, those of a short excerpt; ``(1 or 2, n)``.

    A sensor's faults depend on the view. They average out over a long walk and not over a short
    one, which would be unfamiliar beside long ones alone.
    """
    found, fps = [traits(walk, inputs)], walk.fps or _USUAL_FPS
    frames = max(1, round(_EXCERPT_SECONDS * fps))
    if walk.num_frames > 2 * frames:
        moving = _moving(walk.pose, fps) if "pose" in inputs else torch.ones(walk.num_frames)
        with suppress(ValueError):  # Nothing moves, or too little of the body is seen just there.
            start = max(0, random.choice(np.flatnonzero(moving)) - frames // 2)
            found.append(traits(walk.take(slice(start, start + frames)), inputs))
    return torch.stack(found)


def fit_familiarity(
    known: Tensor, groups: Sequence[int] | np.ndarray, people: int = 1
) -> dict[str, Tensor]:
    """Sum up the training walks, and find how far from them a new walk of their kind may lie.

    Args:
        known: ``(walks, traits)``.
        groups: A number for each walk, shared by those of one person or recording. The limit
            comes from how far each group lies from the others.
        people: How many different people are known to have made the walks.

    Returns:
        Entries for a recognizer's ``statistics``; none if there are too few walks to tell.
    """
    if len(known) < 3:
        return {}
    names, group = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        names = group = np.arange(len(known))
    fold = torch.from_numpy(group % _FOLDS)
    held_out = torch.empty(len(known))
    for number in fold.unique():
        held_out[fold == number] = _strangeness(known[fold == number], _fit(known[fold != number]))
    least = _LEAST_LIMIT_OF_MANY if people >= _MANY_PEOPLE else 1
    return _fit(known) | {f"{_PREFIX}limit": _limit(held_out, len(names)).clamp(min=least)}


def is_unfamiliar(walk: GaitData, inputs: Collection[str], fitted: Mapping[str, Tensor]) -> bool:
    """Say whether a raw walk lies beyond the limit that :func:`fit_familiarity` found, if any."""
    limit = fitted.get(f"{_PREFIX}limit")
    return limit is not None and bool(_strangeness(traits(walk, inputs), fitted) > limit)


def _fit(known: Tensor) -> dict[str, Tensor]:
    """Fit a Gaussian by its main axes; along all the others it has one, smaller, variance."""
    mean = known.mean(0)
    _, lengths, axes = torch.linalg.svd(known - mean, full_matrices=False)
    variances = lengths.square() / len(known)
    kept = min(_COMPONENTS, len(known) // 3, known.shape[1] - 1)
    rest = variances[kept:].sum(0, True) / (known.shape[1] - kept)
    fitted = {
        "mean": mean,
        "axes": axes[:kept],
        "variances": 1 + torch.cat([variances[:kept], rest]),
    }
    return {_PREFIX + name: value for name, value in fitted.items()}


def _strangeness(described: Tensor, fitted: Mapping[str, Tensor]) -> Tensor:
    """Give the Mahalanobis distance, as a root mean square over the traits."""
    mean, axes, variances = (fitted[_PREFIX + name] for name in ("mean", "axes", "variances"))
    along = (described - mean) @ axes.T
    rest = (described - mean - along @ axes).square().sum(-1, True)
    return ((torch.cat([along.square(), rest], -1) / variances).sum(-1) / len(mean)).sqrt()


def _limit(held_out: Tensor, groups: int) -> Tensor:
    """Give the distance that few walks of a new group pass."""
    from scipy.special import ndtri, stdtrit

    # A few groups have not shown their extremes yet; a log-normal prediction bound allows for that.
    logs = held_out.clamp(min=1e-3).log()
    spread = (logs - logs.median()).abs().median() / ndtri(0.75)
    reach = stdtrit(max(groups - 1, 3), _COVERAGE) * math.sqrt(1 + 1 / groups)
    bound = (logs.median() + reach * spread).exp()
    return torch.maximum(bound, held_out.quantile(0.95))


def _pose_traits(walk: GaitData) -> Tensor:
    """Give each bone's length, and the mean and spread of where it points."""
    pose, seen = walk.pose, walk.require_joints()
    body = GaitData(pose, walk.skeleton, walk.fps or _USUAL_FPS, source=walk.source)
    body.confidence = seen.float()  # Follows the frames that FillGaps keeps.
    body = CanonicalPose()(FillGaps()(body))
    counted = (body.confidence > 0) & _moving(body.pose, body.fps)[:, None]
    if walk.skeleton.bones:
        bones = stream(body, "bone")
        counted = counted & counted[:, list(walk.skeleton.parents)]
    else:
        bones = body.pose
    bones = bones.where((counted | ~counted.any(0))[..., None], math.nan)

    lengths = bones.norm(dim=-1).nanmedian(0).values
    mean = bones.nanmean(0)
    spread = (bones - mean).square().nanmean(0).sqrt()
    posture = torch.cat([mean, spread]).flatten()
    return torch.cat([lengths / _LENGTH_UNIT, posture / _POSTURE_UNIT]) / lengths.mean().clamp(1e-9)


def _moving(pose: Tensor, fps: float) -> Tensor:
    """Mark the frames that are seen, and are not part of a T-pose or a wait."""
    lag, now = max(1, round(_STILL_SECONDS * fps)), torch.arange(len(pose))
    before, after = (pose[(now + step).clamp(0, len(now) - 1)] for step in (-lag, lag))
    moved = torch.minimum(*((pose - then).norm(dim=-1).nanmean(1) for then in (before, after)))
    return moved >= _STILL_SHARE * moved.nanquantile(0.9)


def _silhouette_traits(walk: GaitData) -> Tensor:
    """Give one half, coarsely, of the mean of the silhouettes and their mirror images."""
    frames = walk.require("silhouette")
    shown = np.flatnonzero(frames.numpy().sum((1, 2), dtype=np.int64) > BLANK)
    if len(shown) > _SILHOUETTES:
        # An even step could fall in with the stride and see one phase only; this one cannot.
        shown = shown[(np.arange(_SILHOUETTES) * (5**0.5 - 1) / 2 % 1 * len(shown)).astype(int)]
    frames = frames[shown] if len(shown) else frames[:1]
    both_ways = GaitData(silhouette=torch.cat([frames, frames.flip(2)]), source=walk.source)
    mean = AlignSilhouettes(64, 48)(both_ways).silhouette.float().mean(0, True) / 255
    return avg_pool2d(mean[..., :24], 4).flatten() / _COVER_UNIT
