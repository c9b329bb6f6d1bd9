"""Writing a table as an xlsx workbook in which text stays text."""

import datetime
import re
from pathlib import Path
from typing import Any

import pandas as pd
lazy from openpyxl import Workbook
lazy from openpyxl.cell import WriteOnlyCell

from foldwise.errors import InputError
from foldwise.io.values import Percent, format_value
from foldwise.utils.files import write_atomically

MAX_SHEET_ROWS = 1_048_575
# A spreadsheet keeps 15 digits of a number.
MIN_ROUNDED_INTEGER = 10**15
PERCENT_FORMAT = "0.00%"
# The characters that XML cannot hold, and the start of a text that looks like the escape sequence for one.
XML_ESCAPE_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(path: Path, frame: pd.DataFrame, sheet_name: str) -> None:
    """Write the columns of `frame` atomically. A value that no cell type holds unchanged is written as text."""
    if len(frame) > MAX_SHEET_ROWS:
        raise InputError(f"A sheet holds {MAX_SHEET_ROWS:,} rows, not {len(frame):,}. Choose .csv or .parquet.")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet(sheet_name)
    sheet.append([_create_cell(sheet, name) for name in frame.columns])
    for values in frame.itertuples(index=False, name=None):
        sheet.append([_create_cell(sheet, value) for value in values])
    with write_atomically(path) as temporary_path:
        workbook.save(temporary_path)


def _create_cell(sheet: Any, value: Any) -> Any:
    if pd.isna(value) is True:
        return None
    if isinstance(value, Percent):
        cell = WriteOnlyCell(sheet, value / 100)
        cell.number_format = PERCENT_FORMAT
        return cell
    if _has_cell_type(value):
        return value
    # A spreadsheet reads Office Open XML's `_xHHHH_` as the character with that code.
    cell = WriteOnlyCell(sheet, XML_ESCAPE_PATTERN.sub(lambda match: f"_x{ord(match[0]):04X}_", format_value(value)))
    cell.data_type = "s"  # so that text that starts with = is not a formula
    return cell


def _has_cell_type(value: Any) -> bool:
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return getattr(value, "tzinfo", None) is None
    if pd.api.types.is_integer(value):
        return abs(int(value)) < MIN_ROUNDED_INTEGER
    return bool(pd.api.types.is_bool(value) or (pd.api.types.is_number(value) and abs(value) != float("inf")))
