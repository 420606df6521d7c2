"""Turning a body upright and scaling it to metres. What a header says is held against the body."""

import logging
import math

import numpy as np
import torch

from tgait.data import GaitData, JointMapping, locate
from tgait.data.anatomy import both_sides
from tgait.io.recording import Recording, body_size

logger = logging.getLogger(__name__)

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "dm": 0.1, "in": 0.0254, "ft": 0.3048, "px": 1.0}
"""Metres per unit; pixels are left as they are."""

_SPELT_OUT = {"me": "m", "ce": "cm", "mi": "mm", "de": "dm", "in": "in", "fe": "ft", "pi": "px"}
_METRIC = (UNITS["m"], UNITS["cm"], UNITS["mm"])
# The last is the unit of the CMU database, and of the many BVH files that were made from it.
_USUAL = (*_METRIC, UNITS["dm"], UNITS["in"], UNITS["ft"], UNITS["in"] / 0.45)
_POSSIBLE_STATURE = (0.5, 2.8)
_LIKELY_STATURE = (0.85, 2.4)
_ADULT_STATURE = 1.7
_LEAST_UPRIGHT = math.cos(math.radians(60))
_FRAMES_LOOKED_AT = 128

# Each is a rotation, so that left stays left.
_TURNS = {
    "y": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "-y": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
    "z": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "-z": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "x": ((0, -1, 0), (1, 0, 0), (0, 0, 1)),
    "-x": ((0, 1, 0), (-1, 0, 0), (0, 0, 1)),
}
# Heights of a standing body's joints, as shares of its stature (after Drillis and Contini).
_HEIGHTS = {"heel": 0.02, "ankle": 0.039, "knee": 0.285, "hip": 0.53, "shoulder": 0.818}
_JOINTS = both_sides(*_HEIGHTS)


def stand_upright(
    walk: GaitData,
    recording: Recording,
    units: str | float | None,
    up: str | None,
    mapping: JointMapping | None,
) -> None:
    """Put the walk's pose Y up and in metres, in place.

    Args:
        walk: Holds the recording's pose.
        recording: Says what the source states, which stands unless the body contradicts it.
        units: The user's word on the units, which is final.
        up: The user's word on the upward axis, which is final.
        mapping: Helps to find the body.
    """
    dims = walk.pose.shape[2]
    axis, scale = _axis(up, dims), _metres(units)
    if up is not None and axis is None:
        raise ValueError(f"up must be one of {', '.join('xyz'[:dims])}, or its negative: {up!r}")
    if units is not None and scale is None:
        raise ValueError(f"units must be {', '.join(UNITS)} or metres per unit, not {units!r}")
    sample = _sample(walk)
    rise, stature = _measure(locate(sample, _JOINTS, mapping).numpy().astype(float))
    if rise and recording.units == "px":
        rise = [*rise[:2], 0.0][:dims]  # An image's depth is a guess, on no scale.
    axis = axis or _upward_axis(rise, _axis(recording.up, dims), walk.source)
    scale = scale or _scale(stature, sample.pose.numpy(), recording.units, walk.source)
    turn = np.array(_TURNS[axis], np.float32)[:dims, :dims] * np.float32(scale)
    if dims == 2 and "x" in axis and recording.up == "-y":
        turn[0] *= -1  # A picture that lies on its side has mirrored axes, like any other.
    walk.pose = torch.from_numpy(_turned(walk.pose.numpy(), turn))


def _turned(pose: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Apply a matrix with one entry to a row; a product would wake BLAS's threads for nothing."""
    turned = np.empty(pose.shape, np.float32)
    for row, column in zip(*turn.nonzero(), strict=True):
        np.multiply(pose[..., column], turn[row, column], out=turned[..., row])
    if not (finite := np.isfinite(turned)).all():
        turned[~finite.all(2)] = np.nan
    return turned


def _axis(name: str | None, dims: int) -> str | None:
    axis = str(name).strip().lower().removeprefix("+")
    return axis if axis in _TURNS and axis[-1] in "xyz"[:dims] else None


def _metres(units: str | float | None) -> float | None:
    if not isinstance(units, str):
        return units if units is not None and 1e-12 < units < 1e12 else None
    name = units.strip().lower()
    return UNITS.get(name) or UNITS.get(_SPELT_OUT.get(name[:2], ""))


def _sample(walk: GaitData) -> GaitData:
    """Give an even spread of the frames in which anything was seen."""
    if walk.num_frames <= _FRAMES_LOOKED_AT:
        return walk
    frames = np.flatnonzero(np.isfinite(walk.pose.numpy()[..., 0]).any(1))
    frames = frames[:: len(frames) // _FRAMES_LOOKED_AT + 1] if len(frames) else np.zeros(1, int)
    return GaitData(walk.pose.numpy()[frames], walk.skeleton, source=walk.source)


def _measure(joints: np.ndarray) -> tuple[list[float] | None, float | None]:
    """Give the direction from the feet to the top, and the stature that the segments suggest."""
    levels = joints.reshape(len(joints), len(_HEIGHTS), 2, -1)
    seen = np.isfinite(levels[..., 0]).any((0, 2))
    seen[0] &= not seen[1]  # The heel only stands in for the ankle.
    levels, heights = levels[:, seen], np.fromiter(_HEIGHTS.values(), float)[seen]
    segments = levels[:, 1:] - levels[:, :-1]
    known = np.isfinite(segments.sum(-1))
    segments[~known] = 0
    spans = known.sum(2) @ (heights[1:] - heights[:-1])
    segments, spans = segments[spans > 0], spans[spans > 0]
    if not segments.any():
        return None, None
    lengths = np.sqrt(np.einsum("tlsd,tlsd->tls", segments, segments)).sum((1, 2))
    rises = np.einsum("tlsd->td", segments) / spans[:, None]
    return _median(rises).tolist(), float(_median(lengths / spans))


def _upward_axis(rise: list[float] | None, stated: str | None, source: str) -> str:
    if not rise or not any(rise):
        return stated or "y"
    agreement = dict(zip("xyz", [*rise, 0], strict=False))
    agreement |= {f"-{axis}": -height for axis, height in agreement.items()}
    upright = [axis for axis in _TURNS if agreement[axis] >= _LEAST_UPRIGHT * math.hypot(*rise)]
    if stated in upright:
        return stated
    # Hardly any source has X up, so a body that leans far along X is not taken to stand on it.
    axis = max([axis for axis in upright if "x" not in axis] or _TURNS, key=agreement.__getitem__)
    if stated:
        logger.info("%s: the body stands along %s, not %s; turned upright", source, axis, stated)
    return axis


def _scale(
    stature: float | None, pose: np.ndarray, units: str | float | None, source: str
) -> float:
    stated, flat = _metres(units), pose.shape[2] == 2
    if str(units).lower() in ("px", "pixel", "pixels") or (flat and not stated):
        return 1.0
    if stated and (not stature or _within(stature * stated, _POSSIBLE_STATURE)):
        return stated
    if flat:
        logger.info("%s: the body's size rules out units of %s; taken as pixels", source, units)
        return 1.0
    # Where the joints' names say nothing, the body's longest side stands for its stature.
    size = stature or float(_median(np.nan_to_num(body_size(pose.astype(float)))))
    if not size:
        return 1.0
    # A child in centimetres would also pass for a giant in inches, so metric units come first.
    likely = [scale for scale in _METRIC if _within(size * scale, _LIKELY_STATURE)]
    scale = min(likely or _USUAL, key=lambda scale: abs(math.log(size * scale / _ADULT_STATURE)))
    if stated and not _within(size * scale, _POSSIBLE_STATURE):
        return stated
    if stated:
        message = "%s: in units of %s the body would be %.3g m tall; taking %g m to a unit"
        logger.info(message, source, units, size * stated, scale)
    return scale


def _median(values: np.ndarray) -> np.ndarray:
    # On a hundred values, np.median spends ten times as long on its checks.
    return np.sort(values, axis=0)[len(values) // 2]


def _within(value: float, bounds: tuple[float, float]) -> bool:
    return bounds[0] <= value <= bounds[1]
