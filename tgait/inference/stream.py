"""Estimates from live poses."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from tgait.data import GaitData, Skeleton, locate
from tgait.inference.familiarity import is_unfamiliar
from tgait.inference.whitening import whiten
from tgait.io.limits import MAX_PEOPLE
from tgait.video import walking_bouts

if TYPE_CHECKING:
    from tgait.inference.recognizer import Recognizer

_LOST_SECONDS = 1.0
_LEAST_SECONDS = 2.0
_STOPPED_SECONDS = 1.5
"""Long enough to outlast a strike that the detector misses."""
_BRIDGED_SECONDS = 0.25
"""Poses further apart than this have a gap between them, and not a straight line."""


@dataclass(frozen=True)
class Estimate:
    """What the model makes of one person's last few seconds.

    Attributes:
        start: The time of the first pose that it rests on.
        end: The time of the last.
        label: The likeliest class; ``None`` from an identity model.
        probabilities: By class; empty from an identity model.
        embedding: One row, for :meth:`Gallery.identify_embeddings`.
        unfamiliar: Whether the walk is unlike the training walks, which makes the rest a guess.
    """

    start: float
    end: float
    label: str | None
    probabilities: dict[str, float]
    embedding: Tensor
    unfamiliar: bool


@dataclass
class _Track:
    times: deque[float] = field(default_factory=deque)
    frames: deque[dict[str, Tensor]] = field(default_factory=deque)
    estimate: Estimate | None = None
    estimated_at: float = -math.inf


class Stream:
    """Takes poses as they come and keeps an estimate for each person, from past frames only.

    Args:
        recognizer: The model.
        skeleton: The joints of the poses that are pushed. By default, the model's.
        seconds: How far back an estimate looks.
        every: Seconds between two runs of the model for one person.
        fps: The even rate that poses are resampled to; best that of the training walks.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        skeleton: Skeleton | str | None = None,
        seconds: float = 6.0,
        every: float = 0.5,
        fps: float = 30.0,
    ) -> None:
        if not (_LEAST_SECONDS < seconds < math.inf and every >= 0 and 0 < fps < math.inf):
            raise ValueError("a stream needs seconds over 2, every of 0 or more, and fps over 0")
        self.recognizer, self.seconds, self.every, self.fps = recognizer, seconds, every, fps
        self.skeleton = recognizer.skeleton if skeleton is None else Skeleton.of(skeleton)
        self._tracks: dict[Hashable, _Track] = {}
        self._shapes: dict[str, torch.Size] = {}

    @property
    def estimates(self) -> dict[Hashable, Estimate | None]:
        """The current estimate of each person who is being followed."""
        return {person: track.estimate for person, track in self._tracks.items()}

    def push(
        self,
        pose: Any,
        time: float,
        person: Hashable = 0,
        *,
        confidence: Any = None,
        silhouette: Any = None,
        image_pose: Any = None,
    ) -> Estimate | None:
        """Take one frame of one person, and give their current estimate.

        Whoever goes unseen for over a second is forgotten, and starts afresh. A frame that comes
        late or twice is passed over.

        Args:
            pose: ``(joints, 2 or 3)``, Y up and NaN where unseen; ``None`` with silhouettes alone.
            time: In seconds, on one clock for everybody.
            person: A tracker's id.
            confidence: ``(joints,)``.
            silhouette: ``(height, width)`` uint8, for a model that takes them.
            image_pose: ``(joints, 2)`` in the silhouette's pixels.

        Returns:
            ``None`` while there is no estimate: until the person has taken three steps, and again
            once they stand or a joint that the model needs stays out of sight.
        """
        if not math.isfinite(time := float(time)):
            raise ValueError(f"a pose's time must be a number of seconds, not {time}")
        frame = self._checked(
            pose=pose, confidence=confidence, silhouette=silhouette, image_pose=image_pose
        )
        track = self._track(person, time)
        # Thinning a fast source keeps the memory bounded whatever the times are.
        if track.times and time - track.times[-1] < 0.25 / self.fps:
            return track.estimate
        track.times.append(time)
        track.frames.append(frame)
        while time - track.times[0] > self.seconds + 1e-6:
            track.times.popleft()
            track.frames.popleft()
        if time - track.times[0] >= _LEAST_SECONDS and time - track.estimated_at >= self.every:
            track.estimate, track.estimated_at = self._estimate(track), time
        return track.estimate

    def _checked(self, **given: Any) -> dict[str, Tensor]:
        """Copy a frame, since cameras reuse their buffers, and refuse one that can never do."""
        frame = {}
        for key, value in given.items():
            if value is not None:
                dtype = None if key == "silhouette" else torch.float32
                frame[key] = torch.as_tensor(value, dtype=dtype, device="cpu").detach().clone()
        shapes = {key: value.shape for key, value in frame.items()}
        if not self._shapes:
            whole: dict[str, Any] = {key: value.nan_to_num()[None] for key, value in frame.items()}
            self.recognizer.conform(GaitData(skeleton=self.skeleton, fps=self.fps, **whole))
            self._shapes = shapes
        if shapes != self._shapes:
            ours, first = ({k: list(v) for k, v in one.items()} for one in (shapes, self._shapes))
            raise ValueError(f"this frame has {ours}, but the stream's first had {first}")
        return frame

    def _track(self, person: Hashable, now: float) -> _Track:
        """Forget whoever is lost, and give this person's track."""
        recent = list(self._tracks.items())[-MAX_PEOPLE:]
        self._tracks = {
            other: track for other, track in recent if abs(now - track.times[-1]) <= _LOST_SECONDS
        }
        return self._tracks.setdefault(person, _Track())

    def _estimate(self, track: _Track) -> Estimate | None:
        recognizer = self.recognizer
        walk = GaitData(skeleton=self.skeleton, fps=self.fps, **_resampled(track, self.fps))
        if not _is_walking(walk):
            return None
        try:
            walk = recognizer.conform(walk)
            prepared = recognizer.transform(walk)
        except ValueError:  # The first frame showed that the kind is right, so too little is seen.
            return None
        features = recognizer.features([prepared])
        if not features.isfinite().all():
            return None
        by_class = {}
        if recognizer.task == "classify" and recognizer.classes:
            probabilities = recognizer.probabilities(features)[0].tolist()
            by_class = dict(zip(recognizer.classes, probabilities, strict=True))
        return Estimate(
            track.times[0],
            track.times[-1],
            max(by_class, key=by_class.__getitem__, default=None),
            by_class,
            whiten(features, recognizer.statistics),
            is_unfamiliar(walk, recognizer.model.inputs, recognizer.statistics),
        )


def _resampled(track: _Track, fps: float) -> dict[str, Any]:
    """Put a track on even ticks that end at its latest frame."""
    times = torch.tensor(list(track.times), dtype=torch.float64) - track.times[-1]
    ticks = torch.arange(math.ceil(times[0] * fps - 1e-3), 1) / fps
    after = torch.searchsorted(times, ticks.double()).clamp(1, len(times) - 1)
    gap = times[after] - times[after - 1]
    share = ((ticks - times[after - 1]) / gap).float()
    nearest = after - (share < 0.5).long()
    on_time = (times[nearest] - ticks).abs() < 0.05 / fps
    unseen = (gap > _BRIDGED_SECONDS) & ~on_time

    resampled = {}
    for key in track.frames[0]:
        values = torch.stack([frame[key] for frame in track.frames])
        even = values[nearest]
        # A silhouette cannot be blended, and the joints on it must stay with it.
        if key == "pose":
            blend = values[after - 1].lerp(values[after], share[:, None, None])
            even = torch.where(on_time[:, None, None], even, blend)
        even[unseen] = math.nan if key in ("pose", "image_pose") else 0
        resampled[key] = even
    return resampled


def _is_walking(walk: GaitData) -> bool:
    """Tell whether a bout is still going on. Without ankles, there is no telling."""
    if walk.pose is None:
        return True
    whole = GaitData(walk.pose[:1].nan_to_num(), walk.skeleton)
    if locate(whole, ["left_ankle", "right_ankle"]).isnan().any():
        return True
    bouts = walking_bouts(walk)
    return bool(bouts) and bouts[-1].stop >= walk.num_frames - _STOPPED_SECONDS * walk.fps
