"""When each row of a table of joints was recorded, going by its time and frame columns."""

import re

import numpy as np

from tgait.io.columns import Columns
from tgait.io.numbering import from_zero, numbers_in
from tgait.io.table import Table
from tgait.io.timing import Clock, clock_of, in_seconds


def table_clock(table: Table, columns: Columns, pose: np.ndarray) -> Clock:
    """Give each row's frame and, if there are times, the rate; ``pose`` has one for each row."""
    frame = times = None
    # A column that never changes, such as the duration of a frame, is no clock.
    roles = {role for role, column in columns.roles.items() if table.body[column].nunique() > 1}
    if "frame" in roles:
        frame = _frame_numbers(table, columns.roles["frame"])
    if "time" in roles:
        stamps, heading = _timestamps(table, columns)
        times = in_seconds(stamps, heading)
        if times is None and frame is None:
            frame, _ = from_zero([int(stamp) for stamp in stamps])
    order = frame if frame is not None else times
    if order is None:
        if "person" in roles:
            turns = table.body.groupby(columns.roles["person"], dropna=False).cumcount()
            return Clock(turns.to_numpy())
        return Clock(_frames_of_rows(table.body.index.to_numpy(), pose))
    _check_order(table, order, columns.roles["person"] if "person" in roles else None)
    clock = Clock(order) if times is None else clock_of(times, frame)
    if not roles & {"frame", "person"} and len(np.unique(clock.frame)) < 0.9 * len(order):
        raise ValueError("many rows share a time: add a frame column, or one for the person")
    return clock


def _check_order(table: Table, order: np.ndarray, person: int | None) -> None:
    """Refuse a clock that starts again, as it does where another recording was added."""
    import pandas as pd

    people = 0 * order if person is None else table.text(person).to_numpy()
    rows = pd.DataFrame({"order": order, "person": people}, table.body.index)
    back = rows.groupby("person")["order"].diff() < 0
    # Frames that were merely shuffled can be put in order.
    if back.any() and (order.dtype.kind == "f" or rows.duplicated().any()):
        cause = "the time or frame goes back; keep one recording a file"
        raise ValueError(f"row {back.idxmax()}: {cause}")


def _filled(table: Table, column: int, values: np.ndarray) -> np.ndarray:
    if (absent := ~(np.abs(values) < 1e30)).any():
        raise ValueError(
            f"{table.place(table.body.index[absent.argmax()], column)} has no valid value"
        )
    return values


def _frame_numbers(table: Table, column: int) -> np.ndarray:
    if re.search(r"\d.*\.[A-Za-z]{3,4}$|^[A-Za-z_]+\d+$", str(table.body[column].iat[0])[-200:]):
        return from_zero(numbers_in(table.text(column).tolist()))[0]
    numbers = _filled(table, column, table.numbers([column])[:, 0])
    if (broken := numbers % 1 != 0).any():
        raise ValueError(f"{table.place(table.body.index[broken.argmax()], column)} is not whole")
    return from_zero([int(number) for number in numbers])[0]


def _timestamps(table: Table, columns: Columns) -> tuple[np.ndarray, str]:
    """Give the time column's numbers, and the heading that may say their unit."""
    import pandas as pd

    column = columns.roles["time"]
    if ":" not in str(table.body[column].iat[0]):
        stamps = table.numbers([column])[:, 0]
        return _filled(table, column, stamps), columns.headings.get("time", "")
    # Only the time of day is read, so the order of day and month does not matter.
    parts = table.text(column).str.extract(r"(?:(\d\d?):)?(\d\d?):(\d\d(?:[.,]\d+)?)")
    parts = parts.apply(lambda part: pd.to_numeric(part.str.replace(",", "."), errors="coerce"))
    seconds = parts.fillna({0: 0}).to_numpy(float) @ [3600, 60, 1]
    return np.unwrap(_filled(table, column, seconds), period=86400), "seconds"


def _frames_of_rows(rows: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """Number rows that have no clock: an empty one is a lost frame if the body leaps across it."""
    import pandas as pd

    steps = np.diff(rows)
    if (steps > 1).any():
        moves = pd.DataFrame(np.linalg.norm(np.diff(pose, axis=0), axis=2)).mean(axis=1)
        usual = moves.where(steps == 1).rolling(9, min_periods=1, center=True).median()
        steps[~(moves > 1.5 * usual).to_numpy()] = 1
    return np.concatenate([[0], np.cumsum(steps)])


def stated_rate(table: Table, columns: Columns) -> float | None:
    """Give the rate above the table or, without times, that of its ``fps`` column."""
    if "time" in columns.roles or "fps" not in columns.roles:
        return columns.fps
    column = columns.roles["fps"]
    return float(_filled(table, column, table.numbers([column])[:1, 0])[0])
