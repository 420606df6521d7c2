"""From a video's frames to each person's own walk, in bounded memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from tgait.data import GaitData
from tgait.io.following import follow
from tgait.io.recording import body_size
from tgait.video.decoding import Video
from tgait.video.estimator import Detection, PoseEstimator

SILHOUETTE_SIZE = 128
"""The side, in pixels, of the square that is cut out around a person."""

_CROP_MARGIN = 1.4
"""The square's side in body sizes, which leaves room for the head above the highest joint."""
_EMPTY_SECONDS = 1.0
_MOST_SIGHTINGS = 10_000
"""Held at once: 160 MB of silhouettes, or over five minutes of one person at 30 fps."""

_Sighting = dict[str, Any]


def tracked_people(video: Video, estimator: PoseEstimator) -> Iterator[GaitData]:
    """Give each person from when they are first seen to when they are last, walking or not.

    The video is taken a scene at a time: a scene ends once the picture has been empty for a
    second, or when it holds too much. Whoever is in two scenes counts as two people.
    """
    scene: list[_Sighting] = []
    last = -1
    frames = tqdm(video, video.path.name, video.frames, leave=False, unit="frame", disable=None)
    for time, image in frames:
        # Phones vary their rate: each frame goes to the nearest tick of the mean rate.
        frame = round(time * video.fps)
        if frame == last:
            continue
        last = frame
        if scene and (
            frame - scene[-1]["frame"] > max(1, _EMPTY_SECONDS * video.fps)
            or len(scene) >= _MOST_SIGHTINGS
        ):
            yield from _people_in(scene, video, estimator)
            scene = []
        for person in estimator(image):
            if body_size(person.image_pose[None])[0] > 0:
                scene.append({"frame": frame} | _sighting(person, np.array(image.shape[1::-1])))
    if scene:
        yield from _people_in(scene, video, estimator)


def _sighting(person: Detection, frame_size: np.ndarray) -> _Sighting:
    """Keep what a walk needs of a detection; of its mask, only a small square."""
    from PIL import Image

    joints = person.image_pose
    kept = {"pose": person.walk_pose, "confidence": person.confidence, "video_pose": joints}
    if person.mask is None:
        return kept | {"image_pose": joints}
    scale = person.mask.shape[::-1] / frame_size
    centre = (np.nanmin(joints, 0) + np.nanmax(joints, 0)) / 2
    reach = _CROP_MARGIN * min(body_size(joints[None])[0], 2 * frame_size.max()) / 2
    start, end = np.floor((centre - reach) * scale), np.ceil((centre + reach) * scale)
    square = Image.fromarray(person.mask.astype(np.uint8) * 255).crop((*start, *end))
    return kept | {
        "silhouette": np.asarray(square.resize((SILHOUETTE_SIZE,) * 2, Image.Resampling.BILINEAR)),
        "image_pose": (joints * scale - start) * SILHOUETTE_SIZE / (end - start),
    }


def _people_in(
    scene: list[_Sighting], video: Video, estimator: PoseEstimator
) -> Iterator[GaitData]:
    frames, joints, confidence = (
        np.array([sighting[key] for sighting in scene])
        for key in ("frame", "video_pose", "confidence")
    )
    # An id of its own for each detection: people who come one after the other are told apart too.
    tracks = follow(frames, joints, confidence, range(len(scene)))
    for track in range(tracks.max() + 1):
        (rows,) = (tracks == track).nonzero()
        places = frames[rows] - frames[rows[0]]
        arrays = {
            key: _spread(key, np.array([scene[row][key] for row in rows]), places)
            for key in scene[0].keys() - {"frame", "video_pose"}
        }
        yield GaitData(
            skeleton=estimator.skeleton,
            fps=video.fps,
            source=str(video.path),
            start=int(frames[rows[0]]) / video.fps,
            height=float(np.median(body_size(joints[rows]))),
            **arrays,
        )


def _spread(key: str, values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Put an attribute's values at these frames; the other frames show nobody."""
    dtype = np.uint8 if key == "silhouette" else np.float32
    whole = np.zeros((places[-1] + 1, *values.shape[1:]), dtype)
    if key in ("pose", "image_pose"):
        whole[:] = np.nan
    whole[places] = values
    return whole
