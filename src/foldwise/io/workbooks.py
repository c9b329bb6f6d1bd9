"""The reader for Excel and OpenDocument workbooks, which takes each value as it is displayed."""

import zipfile
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
lazy from openpyxl import load_workbook
lazy from python_calamine import CalamineSheet, CalamineWorkbook

from foldwise.config.tables import FileConfig
from foldwise.errors import AmbiguousInputError, InputError
from foldwise.io.frames import read_frame
from foldwise.io.header import HEADER_SEARCH_ROWS
from foldwise.io.layout import detect_layout
from foldwise.io.rows import count_expected_columns
from foldwise.io.table import Table
from foldwise.io.values import PERCENT_DECIMALS, Percent, format_value, is_integral
from foldwise.utils.formatting import format_suggestion, format_values
from foldwise.utils.limits import Limit, check_limit

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
# The number of rows whose number formats are inspected.
FORMAT_SAMPLE_ROWS = 2 * HEADER_SEARCH_ROWS

SheetRows = list[list[Any]]
# The row number, from 1, and the column index, from 0, of some cells.
CellSet = set[tuple[int, int]]


class Sheet(NamedTuple):
    """The stored values of a sheet, and the cells among its first rows that are formatted as percentages."""

    rows: SheetRows
    percent_cells: CellSet


def read_workbook(
    path: Path, file_config: FileConfig, expected_columns: Collection[str], required_columns: Collection[str]
) -> Table:
    """Read the configured sheet, or else the sheet that has the most of `required_columns`."""
    frame, notes = read_workbook_cells(path, file_config, expected_columns, required_columns)
    table = read_frame(frame, path.name, expected_columns, line_numbers=frame.index.tolist())
    table.notes += notes
    return table


def read_workbook_cells(
    path: Path, file_config: FileConfig, expected_columns: Collection[str], required_columns: Collection[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Return the values of the table's cells as Python objects, indexed by row number, and the notes on its layout."""
    sheets = _load_sheets(path, file_config.sheet)
    sheet = _select_sheet(sheets, required_columns, path.name)
    text_rows = enumerate(map(_format_row, sheet.rows), start=1)
    layout = detect_layout(text_rows, path.name, file_config, expected_columns)
    line_numbers = [line_number for line_number, _ in layout.data_rows]
    data_rows = [sheet.rows[line_number - 1] for line_number in line_numbers]
    for column_index in _find_percent_columns(sheet, line_numbers):
        for row in data_rows:
            if _is_number(row[column_index]):
                row[column_index] = Percent(round(100 * row[column_index], PERCENT_DECIMALS))
    return pd.DataFrame(data_rows, index=line_numbers, columns=layout.column_names, dtype=object), layout.notes


def _format_row(values: list[Any]) -> list[str]:
    return [format_value(value) for value in values]


def _load_sheets(path: Path, sheet_name: str | None) -> dict[str, Sheet]:
    """Return the named sheet, or every sheet, by sheet name."""
    percent_cells = _inspect_workbook(path, sheet_name)
    supports_merged_cells = path.suffix.lower() != ".ods"  # a limitation of calamine
    sheets = {}
    with CalamineWorkbook.from_path(path) as workbook:
        if sheet_name and sheet_name not in workbook.sheet_names:
            suggestion = format_suggestion(sheet_name, workbook.sheet_names)
            raise InputError(f"{path.name} has no sheet {sheet_name!r}. {suggestion}")
        sheet_names = [sheet_name] if sheet_name else workbook.sheet_names
        for name in sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=supports_merged_cells)
            sheets[name] = Sheet(_read_rows(sheet), percent_cells.get(name, set()))
    return sheets


def _select_sheet(sheets: Mapping[str, Sheet], required_columns: Collection[str], source_name: str) -> Sheet:
    match_counts = {}
    for name, (rows, _) in sheets.items():
        if rows:
            header_candidates = map(_format_row, rows[:HEADER_SEARCH_ROWS])
            match_counts[name] = max(count_expected_columns(fields, required_columns) for fields in header_candidates)
    if not match_counts:
        return Sheet([], set())
    best_count = max(match_counts.values())
    best_names = [name for name, count in match_counts.items() if count == best_count]
    if len(best_names) > 1:
        raise AmbiguousInputError(
            f"{source_name} has several sheets that could be the table: {format_values(best_names)}. "
            "Set `sheet` for this file."
        )
    return sheets[best_names[0]]


def _inspect_workbook(path: Path, sheet_name: str | None) -> dict[str, CellSet]:
    """Check the size limits, and return the percentage cells by sheet name.

    Only xlsx files expose their number formats and the dimensions of their sheets.
    """
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        byte_count = sum(info.file_size for info in archive.infolist())
        check_limit(Limit.BYTES, byte_count, f"{path.name}, decompressed,")
        if "xl/workbook.xml" not in archive.namelist():
            return {}
    percent_cells = {}
    with path.open("rb") as stream, closing(load_workbook(stream, read_only=True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            if sheet_name in (None, sheet.title):
                value_count = (sheet.max_row or 0) * (sheet.max_column or 0)
                check_limit(Limit.TABLE_VALUES, value_count, f"{path.name}, {sheet.title},")
                percent_cells[sheet.title] = _find_percent_cells(sheet)
    return percent_cells


def _find_percent_cells(sheet: Any) -> CellSet:
    """Return the nonempty cells in the first rows of an openpyxl sheet that are formatted as percentages."""
    return {
        (cell.row, cell.column - 1)
        for row in sheet.iter_rows(max_row=FORMAT_SAMPLE_ROWS)
        for cell in row
        if cell.value is not None and _is_percent_format(cell.number_format)
    }


def _find_percent_columns(sheet: Sheet, line_numbers: list[int]) -> list[int]:
    """Return the columns in which most numbers of the first data rows are percentages. A title's format is ignored."""
    sampled_lines = [line_number for line_number in line_numbers if line_number <= FORMAT_SAMPLE_ROWS]
    column_indices = []
    for column_index in {column_index for _, column_index in sheet.percent_cells}:
        is_percent = [
            (line_number, column_index) in sheet.percent_cells
            for line_number in sampled_lines
            if any(map(_is_number, sheet.rows[line_number - 1][column_index : column_index + 1]))
        ]
        if sum(is_percent) > len(is_percent) / 2:
            column_indices.append(column_index)
    return column_indices


def _is_percent_format(number_format: str) -> bool:
    """Return whether a format multiplies by 100. A quoted or escaped percent sign is only a literal."""
    for literal in ('"%"', '" %"', "\\%"):
        number_format = number_format.replace(literal, "")
    return "%" in number_format


def _read_rows(sheet: CalamineSheet) -> SheetRows:
    """Return the values of a sheet. Each cell of a merged range gets the value of the range."""
    rows = [list(map(_convert_value, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top : bottom + 1]:
            for column_index in range(left, min(right + 1, len(row))):
                row[column_index] = rows[top][left]
    return rows


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _convert_value(value: Any) -> Any:
    if _is_number(value) and is_integral(value):
        return int(value)
    return None if value == "" else value
