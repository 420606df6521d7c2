"""Tables of joints: named columns, MediaPipe's and Kinect's, or a row for each joint."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from tgait.io.arrays import unflatten
from tgait.io.columns import Columns, named_columns
from tgait.io.detections import Detections, split_confidence
from tgait.io.limits import check_size
from tgait.io.recording import Options, Recording
from tgait.io.table import Rows, Table, holds_table, is_number, read_table
from tgait.io.table_clock import stated_rate, table_clock
from tgait.io.timing import in_seconds, on_the_clock

_FEWEST_NUMBERS = 32  # In a row without a heading: 16 joints in 2D.
_SUMMARY = r"(?i)(total|sum|mean|average)s?:?"


def is_joint_table(path: Path) -> bool:
    """Tell a table of joints from one of labels or results."""
    return holds_table(path, lambda rows: _columns(rows).data_start)


def read_joint_table(path: Path, options: Options) -> Recording:
    """Read a CSV, TSV or ``.xlsx`` file with a row a frame, or a row for each joint of a frame."""
    table = read_table(path, lambda rows: _columns(rows).data_start)
    columns = _columns(table.opening)
    if len(table.body) > 1 and re.fullmatch(_SUMMARY, str(table.body.iat[-1, 0])):
        table = replace(table, body=table.body.iloc[:-1])
    names: list[str] | None = [name for name, _ in columns.joints]
    if columns.joints:
        points = _named_points(table, columns)
    else:
        names, points = None, _unnamed_points(table, columns, options)
    if "joint" in columns.roles:
        table, names, points = _gather_joints(table, columns, points[:, 0])
    if (
        names
        and options.mapped.isdisjoint(names)
        and all(map(re.compile(r"\D*\d{1,4}").fullmatch, names))
        and (order := _by_number(names))
    ):
        names, points = None, points[:, order]
    elif names and not any(names):
        names = None

    pose, confidence = split_confidence(points)
    clock = table_clock(table, columns, pose)
    ids = None
    if "person" in columns.roles:
        ids = [cell.removesuffix(".0") or None for cell in table.text(columns.roles["person"])]
    found = Detections(clock.frame, int(clock.frame.max()) + 1, pose, confidence, ids, names)
    recording = on_the_clock(found.recording(path, options, columns.units), clock)
    return replace(recording, fps=stated_rate(table, columns) or recording.fps)


def _columns(rows: Rows) -> Columns:
    if columns := named_columns(rows):
        return columns
    has_joint_names = any(re.match("(?i)head|hip|spine", row[0]) for row in rows if row)
    for number, row in enumerate(rows):
        cells = [cell for cell in row if cell]
        numbers = [cell for cell in cells if is_number(cell)]
        # pandas heads unnamed columns 0, 1, 2 and so on.
        if len(numbers) >= _FEWEST_NUMBERS and numbers != list(map(str, range(len(numbers)))):
            return Columns(number)
        # KGBD: a joint's name and its coordinates.
        if has_joint_names and len(row) >= 4 >= len(cells) > 2 and numbers:
            return Columns(number, [("", {"x": 1, "y": 2, "z": 3})], {"joint": 0})
    raise ValueError("no columns are named for joints' coordinates, such as left_knee_x")


def _named_points(table: Table, columns: Columns) -> np.ndarray:
    """Give ``(rows, joints, 4)``: x, y, z and score, with zeros for a part that is lacking."""
    check_size(len(table.body) * ("joint" not in columns.roles), len(columns.joints))
    places = np.array(
        [[parts.get(part, -1) for part in ("x", "y", "z", "score")] for _, parts in columns.joints]
    )
    values = table.numbers(places[places >= 0].tolist())
    points = np.zeros((len(values), *places.shape))
    points[:, places >= 0] = values
    for name, parts in columns.joints:
        if "z" not in parts and (places[:, 2] >= 0).any():
            raise ValueError(f"the joint {name!r} has no z column, as the others do")
    if (places[:, 3] >= 0).any():
        points[:, places[:, 3] < 0, 3] = 1
    return points


def _unnamed_points(table: Table, columns: Columns, options: Options) -> np.ndarray:
    """Cut rows of bare numbers into joints, and note what the columns before them hold."""
    filled = np.flatnonzero(table.body.notna().any())
    dated = re.search(r"\d:\d", str(table.body.iat[0, filled[0]])) is not None
    values = table.numbers(range(filled[0] + dated, filled[-1] + 1))
    lead, points = unflatten(values, options.layout)
    if dated:
        columns.roles["time"] = int(filled[0])
    for column in range(lead):
        counts = in_seconds(np.nan_to_num(values[:, column]).clip(-1e19, 1e19), "") is None
        if np.any(values[1:, column] > values[:-1, column]):
            columns.roles.setdefault("frame" if counts else "time", filled[0] + dated + column)
    return points


def _gather_joints(
    table: Table, columns: Columns, points: np.ndarray
) -> tuple[Table, list[str], np.ndarray]:
    """Join the rows of each person and frame; also give the table with one row for each."""
    import pandas as pd

    joint, names = pd.factorize(table.text(columns.roles["joint"]).str.removesuffix(".0"))
    body = table.body
    keys = [columns.roles[role] for role in ("frame", "time") if role in columns.roles][:1]
    if keys:
        keys += [columns.roles["person"]] if "person" in columns.roles else []
        group = body.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    else:
        # Without frame numbers, only the joints' fixed order says where a frame ends.
        cycle = (
            int(np.argmax(joint[1:] <= joint[:-1]) + 1) if len(joint) > len(names) else len(names)
        )
        group, expected = np.divmod(np.arange(len(joint)), cycle)
        if (astray := joint != expected).any():
            row = astray.argmax()
            found, due = names[joint[row]], names[expected[row]]
            raise ValueError(f"row {body.index[row]}: {found[:40]!r} stands where {due!r} is due")
    _, first = np.unique(group, return_index=True)
    check_size(len(first), len(names))
    if (again := pd.Series(group * len(names) + joint).duplicated()).any():
        row = again.idxmax()
        raise ValueError(f"row {body.index[row]}: {names[joint[row]]!r} comes twice in one frame")
    gathered = np.full((len(first), len(names), points.shape[1]), np.nan)
    gathered[group, joint] = points
    return replace(table, body=body.iloc[first]), list(names), gathered


def _by_number(names: list[str]) -> list[int] | None:
    """Give the order of joints that are only numbered, as in ``L0`` or ``landmark_32``."""
    numbers = [int(re.sub(r"\D", "", name)) for name in names]
    if len({re.sub(r"\d", "", name) for name in names}) > 1 or min(numbers) > 1:
        return None
    whole = sorted(numbers) == list(range(min(numbers), min(numbers) + len(names)))
    return np.argsort(numbers).tolist() if whole else None
