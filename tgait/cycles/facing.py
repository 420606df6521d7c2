"""Which way the body faces, whatever the handedness of the axes."""

import numpy as np
from torch import Tensor
from torch.nn.functional import normalize

from tgait.cycles.legs import points
from tgait.cycles.signals import along, as_complex, fill_gaps, halve_angle, is_seen, trend
from tgait.data import GaitData, locate
from tgait.data.anatomy import both_sides

_USUAL_FPS = 30.0


def forward_direction(walk: GaitData) -> np.ndarray:
    """Give the level unit vector that the body faces along, ``(frames, 2 or 3)``.

    In 3D it is square to the hips and shoulders; in 2D it is left or right. Knees and toes point
    forwards, which tells front from back even under mirrored axes or when walking backwards.
    Without either, the front is where the person travels. The result is always finite: for a
    walk that shows nothing, it is an arbitrary direction.
    """
    fps = float(walk.fps or _USUAL_FPS)
    found = points(walk, both_sides("hip", "shoulder", "ankle", "heel", "toe"))
    frames, _, dims = found.shape
    hips, shoulders, ankles, heels, toes = np.split(found, 5, axis=1)
    heels = np.where(is_seen(heels)[..., None], heels, ankles)
    pointing = _level(knee_bend(walk).double().numpy(force=True)) + _level(toes - heels).sum(1) / 2
    if not pointing.any():
        centre = _level(fill_gaps(hips.mean(1), fps))
        pointing = np.diff(centre, prepend=centre[0])
    pointing /= np.abs(pointing).mean() or 1

    line = usual = np.ones(frames, dtype=complex)
    if dims == 3:
        widths = np.stack([_level(pair[:, 0] - pair[:, 1]) for pair in (hips, shoulders)], 1)
        ahead = 1j * widths if widths.any() else pointing[:, None]
        seen = ahead.any(1)
        # Squared, so that swapped labels do not cancel; averaged over a step's twist.
        square = np.where(seen, (ahead**2).sum(1), np.nan).view(float).reshape(-1, 2)
        line = halve_angle(trend(as_complex(fill_gaps(square, fps)), 0.3 * fps))
        usual = np.exp(1j * np.angle(ahead.sum(1))) * seen
    # Straight knees say little. There the labels decide, read as in the rest of the walk.
    usual = usual * (-1 if along(pointing, usual).sum() < 0 else 1)
    votes = trend(along(pointing + 0.3 * usual, line), fps)
    forward = np.where(votes < 0, -line, line)
    return np.stack([forward.real, np.zeros(frames), forward.imag][:dims], 1)


def knee_bend(walk: GaitData) -> Tensor:
    """Add up the seen knees' offsets from the line between hip and ankle, ``(frames, dims)``.

    Knees bend forwards only, whichever way their owner travels.
    """
    hips, knees, ankles = locate(walk, both_sides("hip", "knee", "ankle")).chunk(3, 1)
    leg = normalize(ankles - hips, dim=-1, eps=1e-30)
    thigh = knees - hips
    return (thigh - (thigh * leg).sum(-1, True) * leg).nansum(1)


def _level(vectors: np.ndarray) -> np.ndarray:
    """Give the level part of vectors as complex numbers; 0 for those not seen."""
    depth = vectors[..., 2] if vectors.shape[-1] == 3 else 0
    return np.where(is_seen(vectors), vectors[..., 0] + 1j * depth, 0)
