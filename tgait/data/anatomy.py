"""Telling from a skeleton's names which part of the body each of its joints is."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import count

from tgait.data.skeleton import Skeleton
from tgait.data.synonyms import NUMBERED_SPINE, SYNONYMS, TRUNK

BONE_ENDS = "ASF"
"""The name of a skeleton whose joints are the far ends of the bones that they are named after."""

Spelling = tuple[str, str]
"""A side (``left_``, ``right_`` or none) and the rest of a name, in lower case and run together."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#?\d+|[^\W\d_]+")
_SIDES = dict.fromkeys(("l", "lt", "left"), "left_")
_SIDES |= dict.fromkeys(("r", "rt", "right"), "right_")
_JOINED_SIDE = re.compile(r"(left|right)(.+)|(.+)(left|right)|([lr])(.+)")
_PREFIXES = {"v", "def", "joint", "jnt", "bone", "b", "m"}
_SUFFIXES = ("study", "joint", "jnt", "bind", "bone", "4x4")
_SUFFIX = re.compile(f"({'|'.join(_SUFFIXES)})$")
_TRUNK = re.compile(TRUNK)
_NAMES_TO_A_PREFIX = 8
_LIMBS = {"arm": "elbow|wrist|hand|thumb|index|pinky", "leg": "knee|shank|ankle|heel|toe|foot|tars"}


def both_sides(*joints: str) -> list[str]:
    """Name the left and the right one of each joint."""
    return [f"{side}_{joint}" for joint in joints for side in ("left", "right")]


def written_out(table: Mapping[str, str]) -> dict[str, str]:
    """Write out a table's entries that begin with ``*``, for the left and for the right."""
    return {
        key.replace("*", side): value.replace("*", side)
        for key, value in table.items()
        for side in (("left_", "right_") if key.startswith("*") else ("",))
    }


def _claims_by_spelling() -> dict[Spelling, list[tuple[int, str, bool]]]:
    """Give the landmarks that a name may be: each one's turn, and whether it is so only in rigs."""
    claims, turns = defaultdict(list), count()
    for landmark, names in written_out(SYNONYMS).items():
        side = next((side for side in ("left_", "right_") if landmark.startswith(side)), "")
        for name in names.split():
            claims[side, name.removeprefix("~")].append((next(turns), landmark, name[0] == "~"))
    return dict(claims)


_CLAIMS = _claims_by_spelling()
VOCABULARY = frozenset([*written_out(SYNONYMS), "spine"])
"""The landmarks that can be asked for."""


def landmarks(skeleton: Skeleton) -> Mapping[str, int]:
    """Give the position in the skeleton of each landmark that it has."""
    return _landmarks(skeleton, skeleton.name.endswith(BONE_ENDS))


def limb_joints(skeleton: Skeleton, limb: str) -> list[bool]:
    """Mark the joints of both ``"arm"`` or ``"leg"`` limbs, from the elbow or knee outwards."""
    marked = {index for name, index in landmarks(skeleton).items() if re.search(_LIMBS[limb], name)}
    for joint in sorted(range(len(skeleton)), key=skeleton.hops.__getitem__):
        if skeleton.parents[joint] in marked:
            marked.add(joint)
    return [joint in marked for joint in range(len(skeleton))]


def anchors(skeleton: Skeleton) -> list[str]:
    """Name the joints that a rig's pelvis hangs from, which belong to the room and not the body."""
    chain = [landmarks(skeleton).get("pelvis", skeleton.index(skeleton.centre))]
    while (parent := skeleton.parents[chain[-1]]) != chain[-1]:
        chain.append(parent)
    # Where anything else hangs from them too, they are the trunk of a rig rooted higher up.
    others = {parent for joint, parent in enumerate(skeleton.parents) if joint not in chain}
    if others.intersection(chain[1:]):
        return []
    return [skeleton.joints[joint] for joint in chain[1:]]


def subjects(names: Sequence[str]) -> dict[str, list[int]]:
    """Group names by the subject that they begin with, as in ``Ada:LASI``."""
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[name.rpartition(":")[0]].append(index)
    return dict(groups)


@lru_cache(maxsize=256)
def spellings(names: tuple[str, ...]) -> list[list[Spelling]]:
    """Give each name's readings: as it stands, then without the rig's prefix or suffix."""
    split = [_words(name) for name in names]
    starts = Counter(words[:length] for words in split for length in range(1, len(words)))
    enough = min(_NAMES_TO_A_PREFIX, len(names) // 2 + 1)
    readings = []
    for words in split:
        found = _readings(words)
        for length, word in enumerate(words[:-1], 1):
            if word in _SIDES or (word not in _PREFIXES and starts[words[:length]] < enough):
                break
            found += _readings(words[length:])
        bare = [(side, _SUFFIX.sub("", part)) for side, part in found if part.endswith(_SUFFIXES)]
        readings.append(found + bare)
    return readings


def _words(name: str) -> tuple[str, ...]:
    # No real name is long, and the work per name grows with the square of its length.
    own = name.rpartition(":")[2].rpartition("|")[2][-100:]
    return tuple(map(str.lower, _WORD.findall(own)))


def _readings(words: tuple[str, ...]) -> list[Spelling]:
    for place, word in enumerate(words):
        if word in _SIDES and len(words) > 1:
            return [(_SIDES[word], "".join(words[:place] + words[place + 1 :]))]
    whole = "".join(words)
    if not (joined := _JOINED_SIDE.fullmatch(whole)):
        return [("", whole)]
    side, part = joined[1] or joined[4] or joined[5], joined[2] or joined[3] or joined[6]
    return [("", whole), (_SIDES[side], part)]


@lru_cache(maxsize=256)
def _landmarks(skeleton: Skeleton, bone_ends: bool) -> dict[str, int]:
    readings = spellings(skeleton.joints)
    # Names without a subject, such as computed joint centres, go with any subject.
    groups = subjects(skeleton.joints)
    shared = groups.pop("", [])
    bodies = [_claim(skeleton, readings, own + shared) for own in groups.values() or [[]]]
    found = max(bodies, key=len)
    if bone_ends:
        starts = {skeleton.index(end): skeleton.index(start) for start, end in skeleton.bones}
        found = {landmark: starts.get(index, index) for landmark, index in found.items()}
    # A root may lie on the floor; it is the pelvis only if the legs hang from it.
    if "pelvis" not in found and "left_hip" in found:
        hip = skeleton.joints[found["left_hip"]]
        for joint in (joint for bone in skeleton.bones if hip in bone for joint in bone):
            if ("", "root") in readings[skeleton.index(joint)]:
                found["pelvis"] = skeleton.index(joint)
    return found


def _claim(skeleton: Skeleton, readings: list[list[Spelling]], joints: list[int]) -> dict[str, int]:
    """Let each landmark in turn take the first of these joints that bears one of its names."""
    bearers = defaultdict(list)
    ranked = ((rank, joint, name) for joint in joints for rank, name in enumerate(readings[joint]))
    for _, joint, spelling in sorted(ranked):
        bearers[spelling].append(joint)
    found: dict[str, int] = {}
    taken: set[int] = set()

    def claim(landmark: str, side: str, part: str) -> None:
        for joint in bearers.get((side, part), ()):
            if landmark not in found and joint not in taken:
                found[landmark] = joint
                taken.add(joint)

    if ("", NUMBERED_SPINE["head"]) in bearers and ("", "head") not in bearers:
        for landmark, part in NUMBERED_SPINE.items():
            claim(landmark, "", part)
    markers = False
    turns = sorted((*turn, name) for name in bearers for turn in _CLAIMS.get(name, ()))
    for _, landmark, rigs_only, name in turns:
        if not (markers and rigs_only):
            claim(landmark, *name)
        if landmark in found and landmark.endswith(("sis", "sacrum")):
            markers = not skeleton.bones
    trunk = [
        joint
        for joint in joints
        if joint not in taken
        and any(not side and _TRUNK.fullmatch(part) for side, part in readings[joint])
    ]
    if trunk and not markers:
        found["spine"] = trunk[(len(trunk) - 1) // 2]
    return found
