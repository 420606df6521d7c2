"""The table that gives each of a folder's recordings its label."""

import logging
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tgait.files import PathLike
from tgait.io.table import Rows, Table, plain, read_table

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

_SYNONYMS = {
    "file": "(file|path|folder|recording|video|clip|sequence|trial|walk)s?(name|file|path)?",
    "label": "(label|class|category|target|emotion|mood|condition|diagnosis)s?(name|label)?",
    "subject": "(subject|subj|participant|person|actor|patient|walker)s?(id|name|code|no|number)?",
    "start": "(start|begin|onset|from|tstart|timestart)(time)?(in)?(s|sec|secs|seconds)?",
    "end": "(end|stop|offset|to|tend|timeend)(time)?(in)?(s|sec|secs|seconds)?",
}
_OTHER_UNIT = re.compile(
    "(start|begin|end|stop)(time)?(in)?(frames?|ms|msec|milliseconds|min|minutes)|frame(start|end)"
)
_SPREADSHEET_ERROR = r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)"


def find_labels(folder: PathLike) -> Path:
    """Give a folder's ``labels.csv`` or ``labels.xlsx``, in any letter case."""
    folder = Path(folder)
    if not folder.is_dir():
        raise ValueError(f"{folder}: there is no such folder")
    found = sorted(p for p in folder.iterdir() if p.name.lower() in ("labels.csv", "labels.xlsx"))
    if not found:
        raise ValueError(f"{folder}: no labels.csv or labels.xlsx, with the columns file and label")
    if len(found) > 1:
        raise ValueError(f"{folder}: there are both {found[0].name} and {found[1].name}; keep one")
    return found[0]


def read_labels(path: PathLike, columns: Mapping[str, str] | None = None) -> "pd.DataFrame":
    """Read a table of labels.

    Args:
        path: A CSV, TSV or ``.xlsx`` file.
        columns: The table's own names for our columns, such as ``{"label": "Mood"}``. Common
            ones are recognised without it.

    Returns:
        One row per clip: ``file`` (with forward slashes) and ``label``; ``subject`` if the table
        has it; ``start`` and ``end`` (seconds, NaN where blank) if it has either; and ``row``,
        the row's number in the file. Labels and subjects are text. Spellings that differ only
        in letter case, spaces or a closing full stop become the commonest one, and a repeated row
        is kept once.
    """
    try:
        return _read(Path(path), columns or {})
    except ValueError as fault:
        raise ValueError(f"{path}: {fault}") from None


def _read(path: Path, columns: Mapping[str, str]) -> "pd.DataFrame":
    import pandas as pd

    if unknown := [name for name in columns if name not in _SYNONYMS]:
        raise ValueError(f"columns can name {', '.join(_SYNONYMS)}, but not {unknown[0]!r}")
    table = read_table(path, lambda rows: _header_row(rows, columns) + 1, as_text=True)
    found = _find_columns(table.head[-1], columns)
    _check_width(table)
    clips = pd.DataFrame(
        {name: table.text(found[name]) for name in ("file", "label", "subject") if name in found}
    )
    # A file's name may hold two spaces in a row, or accents stored either way.
    clips["file"] = table.body[found["file"]].fillna("").astype(str).str.strip()
    if "subject" in clips and (clips["subject"] == "").all():
        del clips["subject"]
    for name, cells in clips.items():
        _refuse(cells == "", f"the {name} is blank")
        _refuse(cells.str.fullmatch(_SPREADSHEET_ERROR), f"the {name} is a spreadsheet error")
        clips[name] = cells.map(_tidy_path) if name == "file" else _one_spelling(cells, path)

    if timed := [name for name in ("start", "end") if name in found]:
        clips[["start", "end"]] = np.nan
        clips[timed] = table.numbers([found[name] for name in timed])
        times = clips[timed]
        _refuse((np.isinf(times) | (times < 0)).any(axis=1), "times must be seconds from 0 on")
        _refuse(clips["end"] <= clips["start"].fillna(0), "the end is not after the start")
    return _distinct(clips).assign(row=lambda kept: kept.index).reset_index(drop=True)


def _candidates(name: str, headings: list[str], columns: Mapping[str, str]) -> list[int]:
    """Give the columns that could be ``name``: the user's choice, ours, or else a synonym."""
    keys = [plain(heading) if heading else None for heading in headings]
    if name in columns:
        return [column for column, key in enumerate(keys) if key == plain(columns[name])]
    taken = {None, *map(plain, columns.values())}
    free = {column: key or "" for column, key in enumerate(keys) if key not in taken}
    exact = [column for column, key in free.items() if key == name]
    return exact or [column for column, key in free.items() if re.fullmatch(_SYNONYMS[name], key)]


def _header_row(rows: Rows, columns: Mapping[str, str]) -> int:
    def fit(row: list[str]) -> tuple[int, int]:
        named = sum(bool(_candidates(name, row, columns)) for name in ("file", "label"))
        return named, 0 if named == 2 else sum(map(bool, row))

    header = max(rows, key=fit, default=[])
    for name in ("file", "label"):
        if not _candidates(name, header, columns):
            raise _missing(name, header, columns)
    return rows.index(header)


def _missing(name: str, headings: list[str], columns: Mapping[str, str]) -> ValueError:
    there = ", ".join(repr(heading[:40]) for heading in headings[:12] if heading)
    if name in columns:
        return ValueError(f"no column is named {columns[name]!r}; there are {there}")
    return ValueError(f"no {name} column among {there}; rename one, or name it in columns")


def _find_columns(headings: list[str], columns: Mapping[str, str]) -> dict[str, int]:
    found = {}
    for name in _SYNONYMS:
        candidates = _candidates(name, headings, columns)
        if len(candidates) > 1:
            both = " or ".join(repr(headings[column]) for column in candidates)
            raise ValueError(f"the {name} could be {both}; rename one, or name it in columns")
        if candidates:
            found[name] = candidates[0]
        elif name in columns:
            raise _missing(name, headings, columns)
    # Passing over such a column would label the whole recording, with no sign of it.
    timed = [headings[found[name]] for name in ("start", "end") if name in found]
    for heading in timed if len(timed) == 2 else headings:
        if _OTHER_UNIT.fullmatch(plain(heading)):
            raise ValueError(f"the column {heading!r} is not in seconds, as start and end must be")
    return found


def _check_width(table: Table) -> None:
    """Refuse rows that an unquoted separator has shifted to the right."""
    width = max(column for column, heading in enumerate(table.head[-1]) if heading) + 1
    beyond = table.body.iloc[:, width:].notna().any(axis=1)
    cause = f"more cells than the header has names; quote a value that holds {table.separator!r}"
    _refuse(beyond, cause)


def _refuse(faulty: "pd.Series", cause: str) -> None:
    if faulty.any():
        others = f" (and {faulty.sum() - 1} more)" if faulty.sum() > 1 else ""
        raise ValueError(f"row {faulty.idxmax()}{others}: {cause}")


def _tidy_path(file: str) -> str:
    return posixpath.normpath(file.replace("\\", "/"))


def _one_spelling(cells: "pd.Series", path: Path) -> "pd.Series":
    usual: dict[str, str] = {}
    spellings = {}
    for spelling, _ in Counter(cells).most_common():
        letters = unicodedata.normalize("NFKC", spelling).casefold().replace(" ", "").rstrip(".")
        spellings[spelling] = usual.setdefault(letters, spelling)
    if changed := [f"{old!r} as {new!r}" for old, new in spellings.items() if old != new]:
        log.warning("%s: reading the %s %s", path, cells.name, ", ".join(changed))
    return cells.map(spellings)


def _distinct(clips: "pd.DataFrame") -> "pd.DataFrame":
    filled = clips.fillna({"start": 0, "end": np.inf}).drop_duplicates()
    spans = filled.filter(["file", "start", "end"])
    if (again := spans.duplicated()).any():
        second = filled.loc[again.idxmax()]
        first = filled[(spans == spans.loc[second.name]).all(axis=1)].iloc[0]
        name = "label" if first["label"] != second["label"] else "subject"
        both = f"the {name}s {first[name]!r} and {second[name]!r}"
        raise ValueError(f"rows {first.name} and {second.name} give {first['file']!r} {both}")
    return clips.loc[filled.index]
