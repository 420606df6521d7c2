"""Telling whether a walk is like those that a model was trained on, without asking the model.

A network's confidence says little about walks from another rig, so this looks at the body itself:
its proportions, how it is held and how far it swings.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from tgait.data import GaitData, stream
from tgait.transforms import AlignSilhouettes, CanonicalPose, FillGaps
from tgait.transforms.silhouette import BLANK

_WHOLE, _SHORT = "familiar_", "familiar_short_"
_COVERAGE = 0.975
_COMPONENTS = 24
_FOLDS = 10

# A trait's unit is the least that it is taken to vary, however alike the training walks are: in
# mean bones for a pose, in shares of a cell for a silhouette. Posture gets more room than build,
# since one actor stands differently from session to session.
_LENGTH_UNIT = 0.02
_POSTURE_UNIT = 0.12
_COVER_UNIT = 0.06

# The limit is at least one such unit, to allow for what a few people's walks do not show. With many
# people, those held out in turn show most of it.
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


def fit_familiarity(
    walks: Iterable[GaitData],
    inputs: Collection[str],
    groups: Sequence[int] | np.ndarray,
    people: int = 1,
    seed: int = 0,
) -> dict[str, Tensor]:
    """Sum up the training walks, and find how far from them a new walk of their kind may lie.

    A sensor's faults depend on the view, and average out only over a long walk. So walks shorter
    than the training ones get a second, wider summary, which takes in an excerpt of each.

    Args:
        walks: As for :func:`traits`.
        inputs: The same.
        groups: A number for each walk, shared by those of one person or recording. The limit
            comes from how far each group lies from the others.
        people: How many different people are known to have made the walks.
        seed: Picks the excerpts.

    Returns:
        Entries for a recognizer's ``statistics``; none if there are too few walks to tell.
    """
    random = np.random.default_rng(seed)
    known, seconds, excerpts = [], [], {}
    for row, walk in enumerate(walks):
        known.append(traits(walk, inputs))
        walking = _walking_frames(walk, inputs)
        seconds.append(len(walking) / _fps(walk))
        if seconds[-1] > 2 * _EXCERPT_SECONDS:
            with suppress(ValueError):  # Too little of the body is seen just there.
                excerpts[row] = traits(_excerpt(walk, walking, random), inputs)
    if len(known) < 3:
        return {}
    group = np.unique(groups, return_inverse=True)[1]
    if not group.any():
        group = np.arange(len(known))
    least = _LEAST_LIMIT_OF_MANY if people >= _MANY_PEOPLE else 1
    fitted = _summary(torch.stack(known), group, least, _WHOLE)
    if excerpts:
        both = torch.stack([*known, *excerpts.values()])
        fitted |= _summary(both, np.r_[group, group[list(excerpts)]], least, _SHORT)
        fitted[f"{_SHORT}seconds"] = torch.tensor(seconds).quantile(0.1)
    return fitted


def is_unfamiliar(walk: GaitData, inputs: Collection[str], fitted: Mapping[str, Tensor]) -> bool:
    """Say whether a raw walk lies beyond the limit that :func:`fit_familiarity` found, if any."""
    if f"{_WHOLE}limit" not in fitted:
        return False
    described = traits(walk, inputs)

    def beyond(prefix: str) -> bool:
        return bool(_strangeness(described, fitted, prefix) > fitted[f"{prefix}limit"])

    if not beyond(_WHOLE):
        return False
    usual = fitted.get(f"{_SHORT}seconds")
    short = usual is not None and len(_walking_frames(walk, inputs)) / _fps(walk) < usual
    return beyond(_SHORT) if short else True


def _summary(known: Tensor, group: np.ndarray, least: float, prefix: str) -> dict[str, Tensor]:
    """Fit a Gaussian to ``(walks, traits)``, and its limit to the groups held out in turn."""
    fold = torch.from_numpy(group % _FOLDS)
    held_out = torch.empty(len(known))
    for number in fold.unique():
        held_out[fold == number] = _strangeness(known[fold == number], _fit(known[fold != number]))
    fitted = _fit(known) | {"limit": _limit(held_out, group.max() + 1).clamp(min=least)}
    return {prefix + name: value for name, value in fitted.items()}


def _fit(known: Tensor) -> dict[str, Tensor]:
    """Fit a Gaussian by its main axes; along all the others it has one, smaller, variance."""
    mean = known.mean(0)
    _, lengths, axes = torch.linalg.svd(known - mean, full_matrices=False)
    variances = lengths.square() / len(known)
    kept = min(_COMPONENTS, len(known) // 3, known.shape[1] - 1)
    rest = variances[kept:].sum(0, True) / (known.shape[1] - kept)
    return {
        "mean": mean,
        "axes": axes[:kept],
        "variances": 1 + torch.cat([variances[:kept], rest]),
    }


def _strangeness(described: Tensor, fitted: Mapping[str, Tensor], prefix: str = "") -> Tensor:
    """Give the Mahalanobis distance, as a root mean square over the traits."""
    mean, axes, variances = (fitted[prefix + name] for name in ("mean", "axes", "variances"))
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
    body = GaitData(pose, walk.skeleton, _fps(walk), source=walk.source)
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


def _walking_frames(walk: GaitData, inputs: Collection[str]) -> np.ndarray:
    """Number the frames of a raw walk in which the body moves; without a pose, all of them."""
    if "pose" not in inputs:
        return np.arange(walk.num_frames)
    return np.flatnonzero(_moving(walk.pose, _fps(walk)))


def _fps(walk: GaitData) -> float:
    return walk.fps or _USUAL_FPS


def _excerpt(walk: GaitData, walking: np.ndarray, random: np.random.Generator) -> GaitData:
    """Cut a few seconds from around a random one of the ``walking`` frames."""
    frames, middle = math.ceil(_EXCERPT_SECONDS * _fps(walk)), random.choice(walking)
    start = np.clip(middle - frames // 2, 0, walk.num_frames - frames)
    return walk.take(slice(start, start + frames))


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
