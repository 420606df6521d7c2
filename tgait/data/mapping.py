"""Finding one skeleton's joints in another."""

import copy
import difflib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tgait.data.anatomy import VOCABULARY, landmarks, spellings, written_out
from tgait.data.skeleton import Skeleton
from tgait.data.synonyms import DERIVED, PELVIS_REGRESSION
from tgait.data.walk import FRAME_KEYS, GaitData

JointMapping = Mapping[str, str | Sequence[str]]
"""For a wanted joint, the source's joint that stands for it, or several to take the mean of."""

_WAYS = {
    joint: [way.split() for way in ways.split(",")] for joint, ways in written_out(DERIVED).items()
}
_PELVIS_MARKERS = {
    "left_hip": ["left_asis", "right_asis", "sacrum"],
    "right_hip": ["right_asis", "left_asis", "sacrum"],
}
_CARRIED = ("pose", "image_pose", "confidence")
_WITHOUT_JOINTS = ("silhouette", "cycle", "phase", "duration")
_SEEN_ENOUGH = 0.9
"""A better way to a joint is taken if it is seen this often, relative to the best seen way."""


class _Blend(NamedTuple):
    """A point made from others: their mean, or the hip's centre if they are a pelvis."""

    parts: tuple["_Ways", ...]
    hip: bool = False


_Ways = tuple[int | _Blend, ...]
"""The ways to one joint, best first; a number is a joint of the source."""


def locate(walk: GaitData, joints: Sequence[str], mapping: JointMapping | None = None) -> Tensor:
    """Give these joints' positions, ``(frames, len(joints), 2 or 3)``; NaN if not to be had.

    Args:
        walk: A walk on any skeleton.
        joints: Anatomical names, such as ``left_ankle`` and ``pelvis``, or the walk's own.
        mapping: Takes precedence over what the names suggest.
    """
    pose, source = walk.require("pose"), walk.skeleton
    plan = _plan_joints(source, source.name, tuple(joints), _checked(walk, mapping))
    return _gather(pose, _choose(pose, plan))


def has_any(skeleton: Skeleton, joints: Sequence[str]) -> bool:
    """Tell whether :func:`locate` has a way to any of these joints, seen in a walk or not."""
    return any(_plan_joints(skeleton, skeleton.name, tuple(joints), ()))


def convert(
    walk: GaitData, skeleton: Skeleton | str, mapping: JointMapping | None = None
) -> GaitData:
    """Give the walk on another skeleton, matching joints by what their names mean.

    A joint that cannot be had is NaN, with a confidence of zero. A derived joint is as confident
    as the least of those that it is made from. Stored streams, such as velocities, are dropped.
    """
    target, source, converted = Skeleton.of(skeleton), walk.skeleton, copy.copy(walk)
    converted["skeleton"] = target
    if source == target and not mapping:
        return converted
    pose = walk.require("pose")
    for joint in mapping or ():
        _check_name(walk, joint, VOCABULARY.union(target.joints), f"the skeleton {target.name}")
    plan = _plan_skeleton(source, source.name, target, target.name, _checked(walk, mapping))
    chosen = _choose(pose, plan)
    for key in FRAME_KEYS:
        if key in walk and key in _CARRIED:
            converted[key] = _gather(walk[key], chosen)
        elif key in walk and key not in _WITHOUT_JOINTS:
            del converted[key]
    return converted


_Given = tuple[tuple[str, tuple[int, ...]], ...]


def _checked(walk: GaitData, mapping: JointMapping | None) -> _Given:
    """Turn the user's mapping into joint numbers, in a form that can be cached."""
    given = []
    for joint, names in (mapping or {}).items():
        names = [names] if isinstance(names, str) else names
        if not isinstance(names, Sequence) or not names:
            raise walk.error(f"the mapping must give {joint!r} a joint's name, or a list of them")
        for name in names:
            _check_name(walk, name, walk.skeleton.joints, "the recording")
        given.append((joint, tuple(map(walk.skeleton.index, names))))
    return tuple(given)


def _check_name(walk: GaitData, name: str, known: Collection[str], owner: str) -> None:
    if name not in known:
        close = difflib.get_close_matches(str(name), known, 1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise walk.error(f"the mapping names {name!r}, which is no joint of {owner}{hint}")


# Skeletons that differ in name alone are equal, yet may be read differently: see BONE_ENDS.
@lru_cache(maxsize=1024)
def _plan_joints(source: Skeleton, _: str, joints: tuple[str, ...], given: _Given) -> list[_Ways]:
    foreign = [joint for joint in joints if joint not in VOCABULARY and joint not in source]
    meanings = _meanings(Skeleton(dict.fromkeys(foreign))) if foreign else {}
    meanings |= {joint: joint for joint in joints if joint in VOCABULARY}
    return _plan(source, joints, meanings, dict(given))


@lru_cache(maxsize=256)
def _plan_skeleton(
    source: Skeleton, _: str, target: Skeleton, __: str, given: _Given
) -> list[_Ways]:
    if all(joint in source for joint in target.joints) and not given:
        return [(source.index(joint),) for joint in target.joints]
    # A name that means the same on both sides is taken as it is, and not derived afresh.
    own = _meanings(source)
    meanings = {
        joint: meaning
        for joint, meaning in _meanings(target).items()
        if joint in VOCABULARY or own.get(joint) != meaning
    }
    return _plan(source, target.joints, meanings, dict(given))


def _meanings(skeleton: Skeleton) -> dict[str, str]:
    return {skeleton.joints[index]: landmark for landmark, index in landmarks(skeleton).items()}


def _plan(
    source: Skeleton,
    joints: tuple[str, ...],
    meanings: Mapping[str, str],
    given: Mapping[str, tuple[int, ...]],
) -> list[_Ways]:
    found = landmarks(source)
    given = {meanings[joint]: given[joint] for joint in given if joint in meanings} | dict(given)

    def ways_to(landmark: str) -> Iterator[int | _Blend]:
        if landmark in given:
            indices = given[landmark]
            yield indices[0] if len(indices) == 1 else _Blend(tuple((i,) for i in indices))
            return
        own = (found[landmark],) if landmark in found else ()
        for way in _WAYS.get(landmark, [[landmark]]):
            hip = way == [PELVIS_REGRESSION]
            names = _PELVIS_MARKERS[landmark] if hip else way
            parts = []
            for name in names:
                if not (part := own if name == landmark else tuple(ways_to(name))):
                    break
                parts.append(part)
            else:
                yield from parts[0] if len(parts) == 1 else [_Blend(tuple(parts), hip)]

    alike: dict[str, _Ways] = {}
    plan: list[_Ways] = []
    for joint in joints:
        if joint in given or joint in meanings:
            plan.append(tuple(ways_to(joint if joint in given else meanings[joint])))
        elif joint in source:
            plan.append((source.index(joint),))
        else:
            alike = alike or _spelt_alike(source, joints)
            plan.append(alike[joint])
    return plan


def _spelt_alike(source: Skeleton, joints: tuple[str, ...]) -> dict[str, _Ways]:
    """Give each joint the source's joint of the same name in another spelling, if there is one."""
    known = {name: index for index, names in enumerate(spellings(source.joints)) for name in names}
    return {
        joint: tuple(known[name] for name in names if name in known and name[1])[:1]
        for joint, names in zip(joints, spellings(joints), strict=True)
    }


def _choose(pose: Tensor, plan: Sequence[_Ways]) -> list[_Ways]:
    """Keep one way to each joint, for the whole walk: switching would make the joint jump."""
    if all(len(ways) < 2 and not any(isinstance(way, _Blend) for way in ways) for ways in plan):
        return list(plan)
    seen = ~pose[..., 0].isnan()
    counts = seen.sum(0).tolist()

    def sightings(way: int | _Blend) -> Tensor:
        if isinstance(way, int):
            return seen[:, way]
        return torch.stack([sightings(part[0]) for part in way.parts]).all(0)

    def best(ways: _Ways) -> _Ways:
        scored = []
        for way in ways:
            if isinstance(way, _Blend):
                way = _Blend(tuple(map(best, way.parts)), way.hip)
                if not all(way.parts) or (way.hip and pose.shape[2] == 2):
                    continue
            count = counts[way] if isinstance(way, int) else int(sightings(way).sum())
            scored.append((way, count))
            if count >= _SEEN_ENOUGH * len(pose):
                break
        needed = _SEEN_ENOUGH * max((count for _, count in scored), default=0)
        return tuple(way for way, count in scored if count >= needed)[:1]

    return [best(ways) for ways in plan]


def _gather(values: Tensor, chosen: Sequence[_Ways]) -> Tensor:
    """Make the joints from positions ``(frames, joints, dims)`` or from confidences."""
    plain = [ways[0] if ways and isinstance(ways[0], int) else 0 for ways in chosen]
    gathered = values.index_select(1, torch.tensor(plain, dtype=torch.long, device=values.device))
    for column, ways in enumerate(chosen):
        if not ways:
            gathered[:, column] = 0 if values.ndim == 2 else torch.nan
        elif isinstance(way := ways[0], _Blend):
            parts = _gather(values, way.parts)
            if values.ndim == 2:
                gathered[:, column] = parts.amin(1)
            else:
                hip = way.hip and values.shape[2] == 3
                gathered[:, column] = _hip_centre(*parts.unbind(1)) if hip else parts.mean(1)
    return gathered


def _hip_centre(asis: Tensor, other_asis: Tensor, sacrum: Tensor) -> Tensor:
    """Place the hip by Bell, Pedersen and Brand (1990), in shares of the pelvis's width."""
    across, middle = asis - other_asis, (asis + other_asis) / 2
    outward = normalize(across, dim=-1)
    down = normalize(torch.linalg.cross(outward, sacrum - middle), dim=-1)
    back = torch.linalg.cross(down, outward)
    # Which way the normal points depends on the side, and on whether the axes are mirrored.
    down = torch.where(down[:, 1].nansum() > 0, -down, down)
    return middle + across.norm(dim=-1, keepdim=True) * (0.36 * outward + 0.19 * back + 0.3 * down)
