"""Tables as people and spreadsheets save them: CSV, TSV and ``.xlsx``."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tgait.io.limits import MAX_BYTES, check_limit
from tgait.io.numbering import opening
from tgait.io.workbook import MAX_CELLS, read_sheets

if TYPE_CHECKING:
    import pandas as pd

MAX_COLUMNS = 16_384
HEAD_ROWS = 100
"""How far down a table's header is looked for."""

Rows = list[list[str]]
_Sheet = tuple[str, str, list[str]]  # A name, the text, and the separators to try.

_NO_VALUE = ["", "nan", "NaN", "NA", "N/A", "n/a", "#N/A", "None", "null", "NULL", "-"]
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_PLAIN = str.maketrans(",\N{MINUS SIGN}", ".-")
_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"


@dataclass(frozen=True)
class Table:
    """A table, split into its heading and its data.

    Attributes:
        head: The rows above the data, titles and empty ones included, all as wide as ``body``.
        body: The rows that hold anything, indexed by their number in the file (from 1). Columns
            are numbered from 0; an empty cell is NaN.
        separator: What stood between the cells.
        opening: The first rows, from which the start of the data was found.
    """

    head: Rows
    body: "pd.DataFrame"
    separator: str
    opening: Rows

    def text(self, column: int) -> "pd.Series":
        """Give a column as tidy text, in which an empty cell is ``""``."""
        cells = self.body[column].astype(object).fillna("").astype(str)
        return cells.str.normalize("NFC").str.split().str.join(" ")

    def numbers(self, columns: Sequence[int]) -> np.ndarray:
        """Give these columns as floats, ``(rows, columns)``, with a decimal point or comma."""
        import pandas as pd

        part = self.body[list(columns)]
        parsed = np.array([dtype.kind in "fiu" for dtype in part.dtypes], dtype=bool)
        values = np.full(part.shape, np.nan)
        values[:, parsed] = part.loc[:, parsed].to_numpy(float)
        if parsed.all():
            return values

        cells = pd.Series(part.loc[:, ~parsed].to_numpy(object).ravel()).fillna("")
        cells = cells.astype(str).str.strip()

        def refuse(faulty: "pd.Series", cause: str) -> None:
            if faulty.any():
                first = int(faulty.argmax())
                row, column = divmod(first, int((~parsed).sum()))
                place = self.place(part.index[row], part.columns[~parsed][column])
                raise ValueError(f"{place}: {cells[first][:40]!r} {cause}")

        found = pd.to_numeric(cells.str.translate(_PLAIN), errors="coerce")
        refuse(found.isna() & ~cells.isin(_NO_VALUE), "is not a plain number")
        values[:, ~parsed] = found.to_numpy(float).reshape(len(part), -1)
        commas = cells.str.contains(",", regex=False)
        if commas.any():
            others = np.abs(np.append(values[:, parsed], found[~commas]))
            others = others[(others >= 1) & (others < 1000)]
            if ((others % 1 != 0) & (others.round(3) == others)).any():
                refuse(commas, "has a comma where other numbers have a point; use one or the other")
            if cells[commas].str.fullmatch(_THOUSANDS).all() and not self._has_decimal_commas():
                refuse(commas, "could hold a decimal or a thousands comma; write it without")
        return values

    def _has_decimal_commas(self) -> bool:
        cells = (cell for row in self.opening for cell in row if "," in cell and is_number(cell))
        return self.separator == ";" or not all(re.fullmatch(_THOUSANDS, cell) for cell in cells)

    def place(self, row: int, column: int) -> str:
        """Name a cell for a message, by its column's heading where it has one."""
        headings = (cells[column] for cells in reversed(self.head) if sum(map(bool, cells)) > 1)
        heading = next(filter(None, headings), None)
        return f"row {row}, column {repr(heading[:40]) if heading else column + 1}"


def is_number(cell: str) -> bool:
    """Tell whether a cell holds a number, with a decimal point or comma."""
    return _NUMBER.fullmatch(cell) is not None


def plain(heading: object) -> str:
    """Give a heading's letters and digits in lower case, to compare it by."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", str(heading)).casefold())


def read_table(path: Path, find_data: Callable[[Rows], int], *, as_text: bool = False) -> Table:
    """Read a CSV, TSV or ``.xlsx`` file.

    Args:
        path: The file. Errors give the row and the cause; naming the file is left to the caller.
        find_data: Given the first rows, says how many of them come before the data, or raises a
            ``ValueError`` if this is not the table wanted. That also settles which separator,
            and which of a workbook's sheets, is the right one.
        as_text: Keep every cell as it is written, so that ``007`` and ``NA`` survive.
    """
    check_limit(path.stat().st_size, MAX_BYTES, "bytes")
    if path.suffix.lower() == ".xlsx":
        return _parse(*_locate(_sheets(path), find_data), as_text)
    return _parse(*_locate([_with_separators(_decode(path))], find_data), as_text)


def holds_table(path: Path, find_data: Callable[[Rows], int]) -> bool:
    """Tell from a file's first rows whether :func:`read_table` would find its table."""
    try:
        is_workbook = path.suffix.lower() == ".xlsx"
        sheets = _sheets(path, HEAD_ROWS) if is_workbook else [_with_separators(opening(path))]
    except ValueError:
        return False
    for sheet in sheets:
        with suppress(ValueError):
            return bool(_locate([sheet], find_data))
    return False


def _with_separators(text: str) -> _Sheet:
    text = text.replace("\0", "")
    # Blanking Excel's line, rather than dropping it, keeps the rows' numbers.
    if stated := re.match(r'"?sep=(.)"?[,;\t]*$', text, re.IGNORECASE | re.MULTILINE):
        return "", text[stated.end() :], [stated[1]]
    return "", text, _separators(text)


def _locate(sheets: list[_Sheet], find_data: Callable[[Rows], int]) -> tuple[str, str, Rows, int]:
    """Give the wanted table's text, separator and first rows, and where its data start."""
    found, faults = {}, []
    for name, text, separators in sheets:
        for separator in separators if text.strip(" \n\t,;") else ():
            rows = _first_rows(text, separator)
            try:
                found[name] = (text, separator, rows, find_data(rows))
                break
            except ValueError as fault:
                faults.append(fault)
    if len(found) > 1:
        raise ValueError(f"the sheets {', '.join(map(repr, found))} each hold a table; keep one")
    if not found:
        raise faults[0] if faults else ValueError("the table is empty")
    return found.popitem()[1]


def _decode(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError('the text is not UTF-8; save it as "CSV UTF-8" or as .xlsx') from None


def _first_rows(text: str, separator: str) -> Rows:
    lines = (line[0] for line in re.finditer(r".*\n|.+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        rows = list(islice(reader, HEAD_ROWS))
    except csv.Error:
        return []
    check_limit(max(map(len, rows), default=0), MAX_COLUMNS, "columns")
    return [[cell.strip() for cell in row] for row in rows]


def _separators(text: str) -> list[str]:
    """Order the separators by how many rows each splits alike."""

    def agreement(separator: str) -> int:
        widths = Counter(len(row) for row in _first_rows(text, separator) if len(row) > 1)
        return max(widths.values(), default=0)

    # The comma loses a tie, since it may be a decimal mark; the space is a last resort.
    return [*sorted("\t;,", key=agreement, reverse=True), " "]


def _parse(text: str, separator: str, rows: Rows, start: int, as_text: bool) -> Table:
    import pandas as pd

    head = rows[:start]
    if separator == " ":
        text = re.sub(r"  +", " ", text)
    lines = text.split("\n")
    width = max(line.count(separator) for line in lines) + 1
    check_limit(width, MAX_COLUMNS, "columns")
    check_limit(width * len(lines), MAX_CELLS, "cells")
    spelt_out = [bool(line.strip(f'{separator} "')) for line in lines[start:]]
    del lines
    width = max([width, *map(len, head)])
    try:
        body = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            names=range(width),
            skiprows=len(head),
            skip_blank_lines=False,
            skipinitialspace=True,
            dtype=object if as_text else None,
            keep_default_na=False,
            na_values=[""] if as_text else _NO_VALUE,
            low_memory=False,
        )
    except (pd.errors.ParserError, OverflowError) as fault:
        cause = "a quotation mark is never closed" if "EOF inside" in str(fault) else fault
        raise ValueError(f"the table cannot be read: {cause}".strip()) from None
    body.index = np.arange(len(body)) + len(head) + 1
    # A row of "nan" is a frame in which nobody was seen; only an empty one is no row at all.
    aligned = len(spelt_out) - len(body) in (0, 1) and not as_text
    body = body[
        body.notna().any(axis=1) | np.array(spelt_out[: len(body)] if aligned else False, bool)
    ]
    if body.empty:
        raise ValueError("the table has no rows below its header")
    return Table([row + [""] * (width - len(row)) for row in head], body, separator, rows)


def _sheets(path: Path, rows: int | None = None) -> list[_Sheet]:
    return [(name, text, [","]) for name, text in read_sheets(path, rows)]
