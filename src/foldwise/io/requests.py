"""Readers for the body of a request to the served model."""

from collections.abc import Collection, Mapping
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from foldwise.io.arrow import format_column_name
from foldwise.io.containers import convert_to_tables
from foldwise.io.readers import read_csv_text
from foldwise.io.typed_files import restore_frame
from foldwise.io.values import decode_text_column
from foldwise.utils.frames import get_column_array
from foldwise.utils.limits import check_table_size

REQUEST_NAME = "The request"
SPLIT_KEY = "dataframe_split"


def read_csv_request(text: str, expected_columns: Collection[str]) -> pd.DataFrame:
    """Read text columns as from a file, but skip no row as a footer, so that each line gets a prediction."""
    table = read_csv_text(text, REQUEST_NAME, expected_columns, file_config=FileConfig(file=REQUEST_NAME, footer=0))
    columns = {name: decode_text_column(get_column_array(table.frame, name)) for name in table.frame.columns.tolist()}
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table.frame)), copy=False)


def read_json_request(body: Mapping[str, Any]) -> pd.DataFrame | dict[str, pd.DataFrame]:
    """Read the rows or tables under the one key of `body`, one of MLflow's formats, and keep their JSON types."""
    if len(body) != 1:
        raise InputError(
            f"{REQUEST_NAME} must have exactly one of the keys dataframe_records, {SPLIT_KEY}, inputs and instances."
        )
    [(key, content)] = body.items()
    if key == SPLIT_KEY:
        return _read_split_orientation(content)
    return convert_to_tables(content, REQUEST_NAME)


def _read_split_orientation(content: Any) -> pd.DataFrame:
    match content:
        case {"columns": list(names), "data": list(rows)}:
            for row_number, row in enumerate(rows, start=1):
                if not isinstance(row, list) or len(row) != len(names):
                    raise InputError(f"{REQUEST_NAME}, row {row_number}: expected a list of {len(names)} values.")
            return pd.DataFrame(rows, columns=list(map(format_column_name, names)), dtype=object)
    raise InputError(f"{REQUEST_NAME} must have the lists `columns` and `data` in {SPLIT_KEY}.")


def read_parquet_request(stream: BinaryIO) -> pd.DataFrame:
    """Read a Parquet file from memory."""
    try:
        file = parquet.ParquetFile(stream)
        check_table_size(file.metadata.num_rows, len(file.schema_arrow), REQUEST_NAME)
        return restore_frame(file.read())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{REQUEST_NAME} cannot be read as Parquet: {error}") from None
