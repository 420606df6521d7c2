"""Options and output that several commands share."""

import argparse
import itertools
import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

from tgait.files import as_csv, as_table

Row = Mapping[str, Any]
Result = TypeVar("Result")

_READ_OPTIONS = ("fps", "units", "up", "layout", "person", "mapping")
_FEW_FILES = 10
"""For this many, loading the CPU kernels would take longer than they save."""


def add_read_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that :func:`tgait.read` takes."""
    group = parser.add_argument_group("reading recordings")
    group.add_argument("--fps", type=float, help="the frame rate of a source that states none")
    group.add_argument("--units", help="the files' unit of length, such as mm")
    group.add_argument("--up", help="the files' upward axis, such as z")
    group.add_argument("--layout", help="the skeleton of files that name no joints")
    group.add_argument("--person", type=int, help="whom to follow where there are several")
    group.add_argument(
        "--mapping",
        type=json.loads,
        metavar="JSON",
        help='your names for our joints, such as \'{"left_ankle": "Marker7"}\'',
    )


def read_options(args: argparse.Namespace) -> dict[str, Any]:
    """Give the reading options that were set, as arguments for :func:`tgait.read`."""
    return {key: vars(args)[key] for key in _READ_OPTIONS if vars(args)[key] is not None}


def add_output_options(parser: argparse.ArgumentParser) -> None:
    """Add ``--json`` and ``--csv``."""
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--json", action="store_true", help="print JSON")
    group.add_argument("--csv", action="store_true", help="print CSV")


def print_rows(rows: Sequence[Row], args: argparse.Namespace) -> None:
    """Print results as JSON, as CSV, or as an aligned table.

    In CSV and the table, a dictionary in a row becomes a column for each of its keys.
    """
    if args.json:
        print(json.dumps(rows, indent=2))
        return
    flat = [_flattened(row) for row in rows]
    if args.csv:
        print(as_csv(flat), end="")
        return
    texts = [[_as_text(value) for value in line] for line in as_table(flat)]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    for line in texts:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def numbered(name: str) -> Iterator[str]:
    """Give ``NAME``, ``NAME-2``, ``NAME-3`` and so on, to find one that is free."""
    yield name
    yield from (f"{name}-{number}" for number in itertools.count(2))


def free_run_folder(name: str, result: str = "model") -> Path:
    """Give the first of ``runs/NAME``, ``runs/NAME-2``, ... that holds no such result yet."""
    folders = (Path("runs", name) for name in numbered(name))
    return next(folder for folder in folders if not (folder / result).exists())


def for_each_file(paths: Sequence[Path], use: Callable[[Path], Result]) -> dict[Path, Result]:
    """Give the result of each file that has one, and report the others."""
    results = {}
    for path in paths:
        try:
            results[path] = use(path)
        except ValueError as error:
            print_error(error)
    return results


def kernels_for(paths: Sequence[Path]) -> AbstractContextManager[None]:
    """Give the context in which to run a model on these files."""
    from tgait.nn import plain_pytorch

    return plain_pytorch() if len(paths) <= _FEW_FILES else nullcontext()


def print_error(error: Exception) -> None:
    """Print an error on one line."""
    print("tgait: error:", *str(error).split("\n"), file=sys.stderr)


def _flattened(row: Row, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        name = f"{prefix}{key}"
        flat |= _flattened(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_as_text, value))
    if isinstance(value, float):
        return f"{value:.2f}"
    return "-" if value is None else str(value)
