"""MediaPipe Pose, made to follow several people."""

import os
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

import numpy as np

from tgait.data import Skeleton
from tgait.io.recording import body_size
from tgait.video.decoding import INSTALL
from tgait.video.estimator import Detection

_LONGEST_SIDE = 1280
_SCOUT_EVERY = 4
"""Frames between two looks for a newcomer."""
_SAME_BODY = 0.08
"""Two poses whose joints are this close on average, in body sizes, are of one person."""


class MediaPipePose:
    """The default estimator: 33 joints in 2D and 3D, and a mask, from models in MediaPipe's wheel.

    One MediaPipe graph follows one person. So each person keeps a graph of their own, while a
    spare one looks for newcomers in a frame from which the others are painted out.

    Args:
        max_people: How many are followed at once. Each adds as much time as the first.
    """

    skeleton = Skeleton.of("mediapipe33")

    def __init__(self, max_people: int = 6) -> None:
        try:
            from mediapipe.python.solutions.pose import Pose
        except ImportError as error:
            raise ValueError(f"{INSTALL} ({error})") from None

        # A graph refers to itself through native code, and keeps its 100 MB until it is closed.
        graphs = ExitStack()
        weakref.finalize(self, graphs.close)
        # The other two model sizes are not in the wheel, and would be downloaded. Smoothing
        # lags behind the feet.
        self._new_graph = lambda: graphs.enter_context(
            Pose(
                model_complexity=1,
                smooth_landmarks=False,
                enable_segmentation=True,
                smooth_segmentation=False,
            )
        )
        self.max_people = max_people
        self._following: list[Any] = []
        self._spare: list[Any] = []
        self._frames, self._found_anybody = 0, False

    def __call__(self, image: np.ndarray) -> list[Detection]:
        """Give everybody in the next RGB frame."""
        import cv2

        size = np.array(image.shape[1::-1])
        if (scale := _LONGEST_SIDE / size.max()) < 1:
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
        graphs, self._following = self._following, []
        people: list[Detection] = []
        for graph in graphs:
            self._look(graph, image, size, people)
        if self._frames % _SCOUT_EVERY == 0 and len(people) < self.max_people:
            # MediaPipe prints harmless warnings for each new graph and for its first find.
            with nullcontext() if self._spare and self._found_anybody else _hushed():
                scout = self._spare.pop() if self._spare else self._new_graph()
                self._look(scout, _without(people, image, size), size, people)
            self._found_anybody |= bool(people)
        self._frames += 1
        return people

    def _look(
        self, graph: Any, image: np.ndarray, size: np.ndarray, people: list[Detection]
    ) -> None:
        """Add whom this graph sees to ``people``; if nobody new, it becomes a spare one."""
        found = _detection(graph.process(image), size)
        if found and not any(_same_body(found, other) for other in people):
            people.append(found)
            self._following.append(graph)
            return
        if found:
            # Shown an empty frame, it lets go of the person.
            graph.process(np.zeros_like(image))
        self._spare.append(graph)


def _detection(result: Any, size: np.ndarray) -> Detection | None:
    if result.pose_landmarks is None:
        return None
    flat = np.array([(p.x, p.y, p.visibility) for p in result.pose_landmarks.landmark])
    solid = np.array([(p.x, -p.y, -p.z) for p in result.pose_world_landmarks.landmark])
    # MediaPipe makes up the joints that are out of the picture.
    outside = ((flat[:, :2] < 0) | (flat[:, :2] > 1)).any(1)
    if outside.all():
        return None
    flat[outside], solid[outside] = (np.nan, np.nan, 0), np.nan
    return Detection(flat[:, :2] * size, flat[:, 2], solid, result.segmentation_mask > 0.5)


def _same_body(one: Detection, other: Detection) -> bool:
    gaps = np.linalg.norm(one.image_pose - other.image_pose, axis=1)
    gaps = gaps[np.isfinite(gaps)]
    return len(gaps) > 0 and gaps.mean() < _SAME_BODY * body_size(other.image_pose[None])[0]


def _without(people: list[Detection], image: np.ndarray, size: np.ndarray) -> np.ndarray:
    image = image.copy()
    for person in people:
        joints = person.image_pose * image.shape[1::-1] / size
        margin = 0.12 * body_size(joints[None])[0]
        box = np.array([np.nanmin(joints, 0) - margin, np.nanmax(joints, 0) + margin])
        (left, top), (right, bottom) = box.clip(0).astype(int)
        image[top:bottom, left:right] = 128
    return image


@contextmanager
def _hushed() -> Iterator[None]:
    """Discard what native code writes to standard error, which no setting of MediaPipe's does."""
    original, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
        os.close(nowhere)
