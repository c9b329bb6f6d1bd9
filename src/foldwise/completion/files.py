"""Reading the file to impute, and writing the result in the format of the output's suffix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
lazy from pyarrow import feather, parquet

from foldwise.completion.arrow_tables import fill_arrow_table
from foldwise.completion.columns import ColumnFill, find_blank_values
from foldwise.completion.frames import fill_frame
from foldwise.completion.imputation import TableImputation
from foldwise.completion.indicators import create_indicator, name_indicators
from foldwise.completion.options import ImputationOptions
from foldwise.completion.text_frames import convert_to_typed_frame
from foldwise.completion.texts import format_fill
from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from foldwise.io.arrow import convert_series, format_column_name
from foldwise.io.containers import convert_to_frame
from foldwise.io.patching import DelimitedDocument, FieldChange, write_patched_copies
from foldwise.io.readers import get_format_suffix, read_table
from foldwise.io.table import Table
from foldwise.io.typed_files import ARROW_FORMATS, TYPED_READERS, read_arrow_table
from foldwise.io.values import format_value
from foldwise.io.workbook_writer import write_workbook
from foldwise.io.workbooks import read_workbook_cells
from foldwise.io.writers import write_delimited
from foldwise.utils.files import write_atomically
from foldwise.utils.formatting import format_count
from foldwise.utils.text import reserve_unique_name

DRAW_COLUMN = "draw"
DEFAULT_SHEET_NAME = "imputed"
WORKBOOK_SUFFIX = ".xlsx"
TEXT_OUTPUT_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".dat", ".data", ".gz")
_INDICATOR_TEXTS = np.array(["0", "1"], dtype=object)


def check_output_path(output_path: Path, source_path: Path) -> None:
    """Raise `InputError` if `output_path` has no supported format, or if writing it would change the source."""
    is_source = output_path.exists() and source_path.exists() and output_path.samefile(source_path)
    if is_source or output_path.is_dir() or output_path.resolve().is_relative_to(source_path.resolve()):
        raise InputError(f"The output must be a separate file, not {output_path}.")
    suffix = output_path.suffix.lower()
    if suffix not in (*TEXT_OUTPUT_SUFFIXES, *ARROW_FORMATS, WORKBOOK_SUFFIX):
        raise InputError(f"{output_path} cannot be written as {suffix}. Choose .csv, .tsv, .xlsx or .parquet.")


@dataclass(frozen=True)
class FileSource:
    """A file with its options, and the `Table` that it is read as."""

    path: Path
    file_config: FileConfig
    options: ImputationOptions
    table: Table

    @classmethod
    def from_path(cls, path: Path, file_config: FileConfig, options: ImputationOptions) -> Self:
        """Read the table in `path`."""
        table = read_table(path, file_config, options.column_names)
        is_typed = get_format_suffix(path) in TYPED_READERS
        return cls(path, file_config, options, table if is_typed else _skip_spacer_rows(table))

    def write_imputation(self, imputation: TableImputation, output_path: Path) -> None:
        """Write the imputed table. Draws are stacked, and numbered from 1 in a last column."""
        suffix = output_path.suffix.lower()
        if suffix in TEXT_OUTPUT_SUFFIXES and self.table.separator:
            self._write_patched_text(imputation, output_path)
        elif suffix in ARROW_FORMATS:
            table = pa.concat_tables(self._iterate_arrow_tables(imputation), promote_options="permissive")
            write_table = parquet.write_table if ARROW_FORMATS[suffix] == "parquet" else feather.write_feather
            with write_atomically(output_path) as temporary_path:
                write_table(table, temporary_path)
        elif suffix == WORKBOOK_SUFFIX:
            frame = pd.concat(self._iterate_frames(imputation))
            write_workbook(output_path, frame, self.file_config.sheet or DEFAULT_SHEET_NAME)
        else:
            write_delimited(output_path, _format_objects(pd.concat(self._iterate_frames(imputation))))

    def _load_document(self) -> DelimitedDocument:
        return DelimitedDocument.from_file(self.path, self.file_config, self.table, self.options.column_names)

    def _write_patched_text(self, imputation: TableImputation, output_path: Path) -> None:
        document = self._load_document()
        new_names = name_indicators(imputation.fills[0], document.column_names) if self.options.indicators else []
        if self.options.draws:
            new_names.append(reserve_unique_name(DRAW_COLUMN, set(document.column_names)))
        copies = (
            self._list_field_changes(fills, draw_number, len(document.column_names))
            for draw_number, fills in enumerate(imputation.fills, start=1)
        )
        separator = _select_separator(document.separator, self.path, output_path)
        write_patched_copies(output_path, document, copies, new_names=new_names, separator=separator)

    def _list_field_changes(self, fills: Sequence[ColumnFill], draw_number: int, width: int) -> list[FieldChange]:
        row_indices = np.arange(len(self.table.frame))
        new_columns = []
        if self.options.indicators:
            new_columns = [_INDICATOR_TEXTS[create_indicator(fill, len(row_indices)).astype(int)] for fill in fills]
        if self.options.draws:
            new_columns.append(np.full(len(row_indices), str(draw_number), dtype=object))
        return [
            *(FieldChange(fill.column.source_index, fill.row_indices, format_fill(fill)) for fill in fills),
            *(FieldChange(index, row_indices, texts) for index, texts in enumerate(new_columns, start=width)),
        ]

    def _read_arrow_table(self) -> pa.Table | None:
        file_format = ARROW_FORMATS.get(get_format_suffix(self.path))
        return read_arrow_table(self.path, file_format) if file_format else None

    def _iterate_arrow_tables(self, imputation: TableImputation) -> Iterator[pa.Table]:
        source_table = self._read_arrow_table()
        if source_table is None:
            yield _convert_to_arrow_table(pd.concat(self._iterate_frames(imputation)))
            return
        for draw_number, fills in enumerate(imputation.fills, start=1):
            table = fill_arrow_table(source_table, fills, indicators=self.options.indicators)
            if self.options.draws:
                name = reserve_unique_name(DRAW_COLUMN, set(table.column_names))
                table = table.append_column(name, pa.array(np.full(len(table), draw_number)))
            yield table

    def _iterate_frames(self, imputation: TableImputation) -> Iterator[pd.DataFrame]:
        """Yield each imputed table with typed columns, and with any stored index among them."""
        suffix = get_format_suffix(self.path)
        if suffix in ARROW_FORMATS:
            for table in self._iterate_arrow_tables(imputation):
                yield convert_to_frame(table.replace_schema_metadata(), self.table.name)
            return
        source_frame = self._read_typed_frame(suffix, imputation)
        for draw_number, fills in enumerate(imputation.fills, start=1):
            frame = fill_frame(source_frame, fills, indicators=self.options.indicators)
            if self.options.draws:
                frame[reserve_unique_name(DRAW_COLUMN, set(frame.columns))] = draw_number
            yield frame

    def _read_typed_frame(self, suffix: str, imputation: TableImputation) -> pd.DataFrame:
        if self.table.separator:
            return convert_to_typed_frame(self._load_document(), imputation.columns)
        if suffix in TYPED_READERS:
            return TYPED_READERS[suffix](self.path)
        expected_columns = self.options.column_names
        frame, _ = read_workbook_cells(self.path, self.file_config, expected_columns, expected_columns)
        return frame.loc[self.table.frame.index]


def _skip_spacer_rows(table: Table) -> Table:
    """Skip the blank rows that cannot be records, since an index or one of several columns is otherwise complete."""
    blank_values = np.array([find_blank_values(values) for _, values in table.frame.items()]).reshape(
        table.frame.shape[::-1]
    )
    blank_mask = ~table.frame.index.isin(table.drop_blank_rows().frame.index)
    if table.indexed_lines is not None:
        blank_mask &= ~table.frame.index.isin(table.indexed_lines)
    elif len(table.frame.columns) == 1 or blank_values[:, ~blank_mask].any(axis=1).all():
        return table
    if blank_mask.any():
        table.notes.append(f"{table.name}: {format_count(int(blank_mask.sum()), 'blank row')} skipped, and not filled.")
    return table.drop_rows(blank_mask)


def _select_separator(separator: str, source_path: Path, output_path: Path) -> str:
    """Keep the separator, unless exactly one of the files is named as tab-separated."""
    if ".tsv" in output_path.name.lower():
        return "\t"
    return "," if ".tsv" in source_path.name.lower() and ".csv" in output_path.name.lower() else separator


def _format_objects(frame: pd.DataFrame) -> pd.DataFrame:
    """Format the cells of a workbook, so that a percentage keeps its sign and a date has no time of day."""
    formatted = frame.copy(deep=False)
    for index, (_, values) in enumerate(frame.items()):
        if values.dtype == object:
            formatted.isetitem(index, values.map(format_value).str.removesuffix(" 00:00:00"))
    return formatted


def _convert_to_arrow_table(frame: pd.DataFrame) -> pa.Table:
    """Convert a frame for Parquet, which has no unions: a column of mixed types becomes text."""
    arrays = []
    for _, values in frame.items():
        array = convert_series(values) if values.dtype == object else pa.array(values)
        if pa.types.is_union(array.type):
            array = pa.array(values.map(format_value, na_action="ignore").astype("str"))
        arrays.append(array)
    used_names: set[str] = set()
    return pa.table(arrays, names=[reserve_unique_name(format_column_name(name), used_names) for name in frame.columns])
