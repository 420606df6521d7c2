"""Writing files and tables safely."""

import csv
import io
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PathLike = str | os.PathLike[str]


@contextmanager
def atomically(path: PathLike) -> Iterator[Path]:
    """Give a scratch path to write a file or folder at; it becomes ``path`` if all goes well.

    A file replaces the one before it. A folder never replaces one that holds anything.
    """
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        draft.replace(path)


def write_text(path: PathLike, text: str) -> None:
    """Write a UTF-8 file :func:`atomically`."""
    with atomically(path) as draft:
        # A file's name that is not Unicode gets into texts as lone surrogates.
        draft.write_text(text, encoding="utf-8", errors="replace")


def as_table(rows: Sequence[Mapping[str, Any]]) -> list[list[Any]]:
    """Give a header with every key of any row, and a line for each row; nothing without rows."""
    header = list(dict.fromkeys(name for row in rows for name in row))
    return [header, *([row.get(name) for name in header] for row in rows)] if rows else []


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Give rows as CSV, in which no text can run as a spreadsheet's formula; a list is JSON."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in as_table(rows))
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, list | tuple):
        return json.dumps(value)
    is_formula = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_formula else value
