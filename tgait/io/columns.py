"""What the columns of a table of joints hold, going by its heading."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tgait.io.table import Rows, is_number, plain

# "score" stands for all of these; where a joint has several, the first is taken.
_SCORES = "confidence|conf|likelihood|visibility|vis|score|probability|prob|trackingstate|state"
_PART = rf"(?P<part>[xyz]|{_SCORES}|presence|(?<![a-z])[cvp](?![a-z]))"
_GAP = r"[\s_.:\-/]*"
_SPELLINGS = [
    re.compile(rf"(?P<joint>.*?){_GAP}[\[(]?{_PART}[\])]?", re.IGNORECASE),
    re.compile(rf"{_PART}{_GAP}(?P<joint>.*)", re.IGNORECASE),
]
_UNIT = re.compile(
    r"(?:^|[\s_(\[/])[(\[]?(mm|cm|m|in|px|(?:milli|centi)?met(?:er|re)s|inches|pixels)[)\]]?$",
    re.IGNORECASE,
)
_UNIT_WORDS = {"mil": "mm", "cen": "cm", "met": "m", "inc": "in", "pix": "px"}
_POSITION = re.compile(
    r"(?i:[\s_.:\-]+(world)?(pos|position|coord|location|translation))$|(?<=[a-z])Pos(ition)?$"
)
_NO_POSITION = re.compile(
    r"rotation|orientation|quaternion|angle|velocity|acceleration|force|moment|error"
    r"|(?<![a-z])(rot|ori|q|quat|vel|acc|b?box)(?![a-z])",
    re.IGNORECASE,
)
_ROLES = {
    "time": r"(relative|elapsed|frame)?(t|time|times|timestamp|datetime|seconds)(in)?"
    r"(s|sec|secs|seconds|ms|msec|millis|milliseconds|us|usec|μs|ns|ticks)?",
    "frame": r"frames?(id|idx|index|no|nr|num|number|count)?|sample|image(name|id|file)?",
    "person": r"(person|body|track|tracking|skeleton|subject|user)(id|idx|index)?",
    "joint": r"(joint|landmark|keypoint|marker|bodypart)(name|type|id|idx|index)?|name",
    "fps": r"fps|(export)?framerate(hz)?|(data|sample|sampling)?(rate|frequency)(hz)?",
}


class _Heading(NamedTuple):
    joint: str
    part: str
    units: str | None


@dataclass
class Columns:
    """The meaning of a table's columns.

    Attributes:
        data_start: How many rows come before the data.
        joints: Each joint's name, with the columns of its ``x``, ``y``, and perhaps ``z`` and
            ``score``. A table with a row for each joint has one, without a name.
        roles: The columns of ``time``, ``frame``, ``person``, ``joint`` and ``fps``, if there.
        headings: What each of those is called, in lower case and without signs.
        units: The joints' units, if stated.
        fps: A rate stated above the table.
    """

    data_start: int
    joints: list[tuple[str, dict[str, int]]] = field(default_factory=list)
    roles: dict[str, int] = field(default_factory=dict)
    headings: dict[str, str] = field(default_factory=dict)
    units: str | None = None
    fps: float | None = None


def named_columns(rows: Rows) -> Columns | None:
    """Find a heading of one or more rows that names joints' coordinates."""
    for number, row in enumerate(rows):
        if sum(map(is_number, row)) > len(row) / 2:
            continue
        readings = [[_split(cell, spelling) for cell in row] for spelling in _SPELLINGS]
        headings = max(readings, key=lambda reading: len(_group(reading)))
        if not _group(headings):
            continue
        # Axes that are bare or merely numbered may have their joints' names above them.
        if not any(re.search(r"\D", joint) for joint, _ in _group(headings)):
            headings = _named_from_above(headings, rows[:number])
        below = rows[number + 1] if number + 1 < len(rows) else []
        has_units = any(_unit(cell) or cell == "-" for cell in below) and not any(
            map(is_number, below)
        )
        columns = Columns(number + 1 + has_units, _group(headings))
        _find_roles(columns, rows[max(0, number - 1) : number + 1])
        if len(columns.joints) > 1 or (columns.joints and "joint" in columns.roles):
            _find_settings(columns, headings, rows[:number], below if has_units else [])
            return columns
    return None


def _unit(cell: str) -> str | None:
    found = _UNIT.search(cell)
    return _UNIT_WORDS.get(found[1][:3].lower(), found[1].lower()) if found else None


def _split(cell: str, spelling: re.Pattern[str]) -> _Heading | None:
    found = spelling.fullmatch(_UNIT.sub("", cell).strip()) if len(cell) < 200 else None
    if not found or _NO_POSITION.search(found["joint"]):
        return None
    return _Heading(_POSITION.sub("", found["joint"]), found["part"].lower(), _unit(cell))


def _group(headings: list[_Heading | None]) -> list[tuple[str, dict[str, int]]]:
    """Gather the columns by joint. A name that comes again with the same axis is a new joint."""
    joints: list[tuple[str, dict[str, int]]] = []
    latest: dict[str, dict[str, int]] = defaultdict(dict)
    for column, heading in enumerate(headings):
        if heading is None:
            continue
        name = heading.joint.casefold()
        if not latest[name] or heading.part in latest[name]:
            latest[name] = {}
            joints.append((heading.joint, latest[name]))
        latest[name][heading.part] = column
    for _, parts in joints:
        scores = [part for part in (*_SCORES.split("|"), *"cvp", "presence") if part in parts]
        if scores:
            parts["score"] = parts[scores[0]]
    return [(name, parts) for name, parts in joints if {"x", "y"} <= parts.keys()]


def _named_from_above(headings: list[_Heading | None], above: Rows) -> list[_Heading | None]:
    groups = [parts for _, parts in _group(headings)]

    def over_joints(row: list[str]) -> list[str]:
        # A merged cell's text stands over one of its columns.
        cells = [
            [row[column] for column in parts.values() if column < len(row)] for parts in groups
        ]
        return [next(filter(None, over), "") for over in cells]

    def fitness(row: list[str]) -> tuple[bool, int]:
        titled = bool({"name", "bodyparts"} & set(map(plain, row[:2])))
        return titled, len(set(over_joints(row)))

    complete = [row for row in reversed(above) if all(over_joints(row))]
    if not complete or len(set(names := over_joints(max(complete, key=fitness)))) < 2:
        return headings
    named: list[_Heading | None] = [None] * len(headings)
    for parts, *words in zip(groups, names, *map(over_joints, complete), strict=True):
        for column in () if any(map(_NO_POSITION.search, words)) else parts.values():
            if heading := headings[column]:
                joint = _POSITION.sub("", _UNIT.sub("", words[0]).strip())
                named[column] = _Heading(joint, heading.part, heading.units or _unit(words[0]))
    return named


def _find_roles(columns: Columns, rows: Rows) -> None:
    coordinates = {column for _, parts in columns.joints for column in parts.values()}
    # The row above counts only where it reaches over the joints, and so is part of the heading.
    if not any(rows[0][max(coordinates, default=0) - 3 :]):
        rows = rows[-1:]
    for row in reversed(rows):
        for column, cell in enumerate(row):
            for role, pattern in _ROLES.items():
                free = column not in coordinates and column not in columns.roles.values()
                if free and role not in columns.roles and re.fullmatch(pattern, plain(cell)):
                    columns.roles[role], columns.headings[role] = column, plain(cell)
    if len(columns.joints) > 1:
        columns.roles.pop("joint", None)


def _find_settings(
    columns: Columns, headings: list[_Heading | None], above: Rows, below: list[str]
) -> None:
    axes = [parts[axis] for _, parts in columns.joints for axis in "xyz" if axis in parts]
    units = {heading.units for column in axes if (heading := headings[column])}
    units |= {_unit(below[column]) for column in axes if column < len(below)}
    if columns.roles.get("time", len(below)) < len(below):
        columns.headings["time"] += plain(below[columns.roles["time"]])

    # Settings above the table are a name and then a value; Vicon's rate follows its section's name.
    words = [word for row in above for cell in row for word in re.split("[:=]", cell) if word]
    for name, value in zip(map(plain, words), map(str.strip, words[1:]), strict=False):
        rate = value.lower().removesuffix("hz").strip()
        if re.fullmatch(f"{_ROLES['fps']}|trajectories", name) and is_number(rate):
            columns.fps = float(rate.replace(",", "."))
        elif name in ("units", "unit", "lengthunits") and not any(units):
            units = {_unit(value)}
    if len(stated := sorted(filter(None, units))) > 1:
        raise ValueError(f"its joints are in different units: {' and '.join(stated)}")
    columns.units = stated[0] if stated else None
