"""The features that a model can read from a pose, by name."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tgait.data.walk import GaitData

_LEAST_SPEED, _LEAST_ACCELERATION = 0.05, 0.6
"""In metres and seconds. Below these, a logarithm would magnify noise."""


def stream(walks: GaitData, name: str) -> Tensor:
    """Give one stream of a walk or a batch, ``(frames, joints, channels)``.

    A stream that a transform has stored on the walk is used as it is. That is how velocities
    outlive looping and random sampling, after which they could no longer be worked out.

    ====================  ========  ===========================================================
    name                  channels  meaning
    ====================  ========  ===========================================================
    ``position``          2 or 3    the pose
    ``displacement``      2 or 3    the move from this frame to the next; zero in a walk's last
    ``velocity``          2 or 3    the change per second, centred on the frame
    ``log_speed``         2 or 3    ``log(0.05 + abs(velocity))``, along each axis
    ``log_acceleration``  2 or 3    ``log(0.6 + abs(a))``, for the velocity's change per second
    ``sway``              2 or 3    radians between each axis and the line from the joints' mean
    ``bone``              2 or 3    the offset from the parent joint
    ``direction``         2 or 3    that offset at unit length
    ``bone_length``       1         that offset's length
    ``duration``          1         seconds that the frame's cycle lasts, from ``ResampleCycles``
    ====================  ========  ===========================================================
    """
    _check(name)
    return walks[name] if name in walks else _STREAMS[name](walks)


def stream_channels(names: Sequence[str], dims: int) -> int:
    """Count the channels of these streams together, for poses with ``dims`` coordinates."""
    for name in names:
        _check(name)
    return sum(1 if name in ("bone_length", "duration") else dims for name in names)


def _check(name: str) -> None:
    if name not in _STREAMS:
        raise ValueError(f"no stream is named {name!r}; there are {', '.join(_STREAMS)}")


def _onward(walks: GaitData, values: Tensor) -> Tensor:
    """Give the change from each frame to the next; zero in a walk's last."""
    return (values.roll(-1, 0) - values).index_fill(0, walks.lengths.cumsum(0) - 1, 0)


def _frame_rates(walks: GaitData, like: Tensor) -> Tensor:
    fps = torch.as_tensor(walks.require("fps"), dtype=like.dtype, device=like.device)
    return fps.view(-1).repeat_interleave(walks.lengths, output_size=len(like))


def _displacement(walks: GaitData) -> Tensor:
    return _onward(walks, walks.require("pose"))


def _velocity(walks: GaitData) -> Tensor:
    onward, lengths = _displacement(walks), walks.lengths
    ends, rate = lengths.cumsum(0), _frame_rates(walks, onward)
    # A walk's first and last frames have one neighbour, the others two.
    neighbours = torch.full_like(rate, 2).index_fill(0, torch.cat([ends - lengths, ends - 1]), 1)
    return (onward + onward.roll(1, 0)) * (rate / neighbours)[:, None, None]


def _log_acceleration(walks: GaitData) -> Tensor:
    change, last = _onward(walks, stream(walks, "velocity")), walks.lengths.cumsum(0) - 1
    # A zero would look like standing still, so a walk's last frame repeats the one before.
    change = change.index_copy(0, last, change[last - 1])
    return (change.abs() * _frame_rates(walks, change)[:, None, None] + _LEAST_ACCELERATION).log()


def _sway(walks: GaitData) -> Tensor:
    pose = walks.require("pose")
    # Rounding can leave a joint that lies at the centre a hair away from it, in any direction.
    offset = pose - pose.mean(1, keepdim=True)
    return math.pi / 2 - normalize(offset, dim=-1, eps=1e-4).clamp(-1, 1).asin()


def _bone(walks: GaitData) -> Tensor:
    pose = walks.require("pose")
    return pose - pose[:, list(walks.skeleton.parents)]


_STREAMS: dict[str, Callable[[GaitData], Tensor]] = {
    "position": lambda walks: walks.require("pose"),
    "displacement": _displacement,
    "velocity": _velocity,
    "log_speed": lambda walks: (stream(walks, "velocity").abs() + _LEAST_SPEED).log(),
    "log_acceleration": _log_acceleration,
    "sway": _sway,
    "bone": _bone,
    "direction": lambda walks: normalize(_bone(walks), dim=-1, eps=1e-4),
    "bone_length": lambda walks: _bone(walks).norm(dim=-1, keepdim=True),
    "duration": lambda walks: walks.require("duration"),
}
