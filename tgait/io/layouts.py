"""Which skeleton a source's joints are in: by their names, or by their number and bones."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from tgait.data import SKELETONS, Skeleton
from tgait.io.recording import body_size, distinct

Layout = tuple[Skeleton, list[int]]
"""A skeleton, and where in the source each of its joints is."""

_COCO = SKELETONS["coco17"]
_FEET = [f"{side}_{part}" for side in ("left", "right") for part in ("toe", "small_toe", "heel")]
_COCO_WITH_FEET = Skeleton(
    [*_COCO.joints, *_FEET],
    [*_COCO.bones, *(bone for bone in SKELETONS["halpe26"].bones if bone[1] in _FEET)],
    _COCO.constraints,
    centre=_COCO.centre,
    name="coco23",
)
_MPII = Skeleton(
    [
        *("right_ankle", "right_knee", "right_hip", "left_hip", "left_knee", "left_ankle"),
        *("pelvis", "neck", "upper_neck", "head_top", "right_wrist", "right_elbow"),
        *("right_shoulder", "left_shoulder", "left_elbow", "left_wrist"),
    ],
    [
        *(bone for bone in SKELETONS["egait16"].bones if {"spine", "head"}.isdisjoint(bone)),
        *pairwise(["pelvis", "neck", "upper_neck", "head_top"]),
    ],
    _COCO.constraints,
    centre="pelvis",
    name="mpii16",
)
# Kinect v1's SDK orders its joints as v2's first twenty.
_KINECT_SDK = [joint.removeprefix("upper_") for joint in SKELETONS["ntu25"].joints[:20]]


def _layout(skeleton: Skeleton | str, order: Sequence[str] | None = None) -> Layout:
    skeleton = Skeleton.of(skeleton)
    return skeleton, [list(order or skeleton.joints).index(joint) for joint in skeleton.joints]


_BY_COUNT = {
    16: [_layout("egait16"), _layout(_MPII)],
    17: [_layout("coco17"), _layout("h36m17")],
    18: [_layout("coco18"), _layout("coco18", [*_COCO.joints, "neck"])],
    20: [_layout("kinect20", _KINECT_SDK), _layout("kinect20")],
    23: [_layout(_COCO_WITH_FEET)],
    25: [_layout("body25"), _layout("body25b"), _layout("ntu25")],
    26: [_layout("halpe26")],
    33: [_layout("mediapipe33")],
    # Whole-body models put the face and the hands after the body.
    68: [_layout("halpe26")],
    133: [_layout(_COCO_WITH_FEET)],
    135: [_layout("body25b")],
    136: [_layout("halpe26")],
}
JOINT_COUNTS = tuple(_BY_COUNT)

# Their makers' words for the joints that our skeletons call otherwise.
_DIALECTS = [
    ("kinect20", "pelvis=hipcenter neck=shouldercenter toe=foot"),
    ("kinect20", "pelvis=hipcentro neck=shouldercenter toe=foot"),
    ("ntu25", "pelvis=spinebase spine=spinemid neck=spineshoulder upperneck=neck toe=foot"),
    ("mediapipe33", "innereye=eyeinner outereye=eyeouter toe=footindex"),
    ("h36m17", "pelvis=root ankle=foot neck=thorax nose=neckbase"),
    ("halpe26", "headtop=head pelvis=hip toe=bigtoe"),
    *((name, "") for name in SKELETONS),
]

# Rough lengths, as shares of a person's height.
_SEGMENTS = {
    ("hip", "knee"): 0.24,
    ("knee", "ankle"): 0.24,
    ("shoulder", "elbow"): 0.17,
    ("elbow", "wrist"): 0.14,
    ("shoulder", "hip"): 0.30,
    ("shoulder", "knee"): 0.53,
    ("shoulder", "ankle"): 0.75,
}
_IMPLAUSIBLE = 0.25


def layout_by_name(names: Sequence[str]) -> Layout:
    """Give the named skeleton that has just these joints, or else one made from the names."""
    places = {_key(name): place for place, name in enumerate(names)}
    for skeleton, keys in _vocabularies():
        if len(keys) == len(names) and places.keys() == set(keys):
            return skeleton, [places[key] for key in keys]
    return Skeleton(distinct(names)), list(range(len(names)))


def layout_by_bones(pose: np.ndarray, given: Skeleton | None, usual: str | None = None) -> Layout:
    """Work out the skeleton of poses, ``(poses, joints, 2 or 3)``, that have no joint names.

    Args:
        pose: NaN where a joint was not seen.
        given: What the user says the layout is.
        usual: The skeleton that the format implies, which stands unless the bones rule it out.
            Without one, the bones must bear the choice out.
    """
    count = pose.shape[1]
    # The largest and most complete poses decide: half-hidden bystanders can fit any layout.
    sample = pose[:: max(1, len(pose) // 500)]
    worth = np.nan_to_num(body_size(sample)) * np.isfinite(sample).all(2).sum(1)
    sample = sample[worth >= 0.6 * np.quantile(worth, 0.9)]
    candidates = sorted(_candidates(count, given), key=lambda layout: layout[0].name != usual)
    misfits = [_misfit(sample, layout) for layout in candidates]
    best = int(np.argmin(misfits))
    if given is None and usual is None:
        if misfits[best] > _IMPLAUSIBLE:
            known = " or ".join(dict.fromkeys(layout[0].name for layout in candidates))
            raise ValueError(f"its {count} joints do not look like {known}: say which with layout=")
        return candidates[best]
    ruled_out = _IMPLAUSIBLE < misfits[0] < np.inf and misfits[best] < 0.6 * misfits[0]
    return candidates[best if ruled_out else 0]


def closest_misfit(pose: np.ndarray, given: Skeleton | None) -> float:
    """Say how far from human these poses are in the layout that suits them best."""
    return min(_misfit(pose, layout) for layout in _candidates(pose.shape[1], given))


def _candidates(count: int, given: Skeleton | None) -> list[Layout]:
    known = [layout for layout in _BY_COUNT.get(count, []) if given in (None, layout[0])]
    if known:
        return known
    if given is None:
        raise ValueError(f"no known skeleton has its {count} joints: name them with layout=")
    if len(given) != count:
        raise ValueError(f"it has {count} joints, but the layout {given.name} has {len(given)}")
    return [_layout(given)]


def _misfit(pose: np.ndarray, layout: Layout) -> float:
    if layout[0].name != "mediapipe33":
        return _disproportion(pose, layout)
    # MediaPipe's depth is rough, and its x and y are shares of an image of unknown shape.
    views = [pose, *(pose[..., :2] * [aspect, 1] for aspect in (9 / 16, 16 / 9))]
    return min(_disproportion(view, layout) for view in views)


def _disproportion(pose: np.ndarray, layout: Layout) -> float:
    """Say how far from human the proportions are, as a mean log ratio; infinite if unknown."""
    place = dict(zip(layout[0].joints, layout[1], strict=True))
    segments = [
        (place[f"{side}_{start}"], place[f"{side}_{end}"], length)
        for (start, end), length in _SEGMENTS.items()
        for side in ("left", "right")
        if {f"{side}_{start}", f"{side}_{end}"} <= place.keys()
    ]
    if not segments:
        return np.inf
    starts, ends, lengths = map(list, zip(*segments, strict=True))
    found = np.linalg.norm(pose[:, starts] - pose[:, ends], axis=2) / lengths
    ratios = np.log(found[np.isfinite(found).sum(1) >= 6] + 1e-9)
    if not len(ratios):
        return np.inf
    deviations = np.abs(ratios - np.nanmean(ratios, axis=1, keepdims=True))
    return float(np.median(np.nanmean(deviations, axis=1)))


def _key(name: str) -> tuple[str, str]:
    """Give a name's side and part, whichever comes first."""
    letters = re.sub(r"[\W_]", "", name.lower())
    side = next((side for side in ("left", "right") if side in letters), "")
    return side, letters.replace(side, "")


@cache
def _vocabularies() -> list[tuple[Skeleton, list[tuple[str, str]]]]:
    vocabularies = []
    for name, dialect in _DIALECTS:
        words = dict(pair.split("=") for pair in dialect.split())
        keys = [(side, words.get(part, part)) for side, part in map(_key, SKELETONS[name].joints)]
        vocabularies.append((SKELETONS[name], keys))
    return vocabularies
