"""The sheets of an ``.xlsx`` workbook, as text."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from tgait.io.limits import check_archive, check_limit

MAX_CELLS = 100_000_000
MAX_SHEET_ROWS = 1_048_576


def read_sheets(path: Path, rows: int | None = None) -> list[tuple[str, str]]:
    """Give each visible sheet's name, and its first rows, or all, as comma-separated text."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_archive(archive)
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which we do not read.
            sheets = []
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    text = io.StringIO()
                    csv.writer(text, lineterminator="\n").writerows(
                        islice(_sheet_rows(sheet), rows)
                    )
                    sheets.append((sheet.title, text.getvalue()))
            return sheets
    except Exception as fault:  # A damaged workbook raises errors of a dozen types.
        cause = str(fault).partition("\n")[0]
        raise ValueError(f"the workbook cannot be read: {cause}") from None


def _sheet_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # The size that a sheet claims is often wrong.
    cells = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells += len(row)
        check_limit(number, MAX_SHEET_ROWS, "rows")
        check_limit(cells, MAX_CELLS, "cells")
        yield [_shown(cell) for cell in row]


def _shown(cell: Any) -> str:
    """Give a cell as Excel shows it: ``1`` for 1.0, and ``007`` for 7 in the format ``000``."""
    value = cell.value
    if type(value) in (int, float) and value % 1 == 0:
        padded = set(cell.number_format) == {"0"}
        return str(int(value)).zfill(len(cell.number_format) if padded else 0)
    return "" if value is None else str(value).replace("\r", "")
