"""Readers for the formats that store column types: Parquet, Feather, SAS, Stata and ARFF."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
lazy from pyarrow import dataset as arrow_dataset

from foldwise.errors import InputError
from foldwise.io.containers import convert_to_frame
from foldwise.io.statistical_files import STATISTICAL_READERS
from foldwise.utils.limits import check_table_size

PARQUET_SUFFIXES = (".parquet", ".pq")
ARROW_FORMATS = {**dict.fromkeys(PARQUET_SUFFIXES, "parquet"), ".feather": "feather", ".arrow": "feather"}
# Each of these formats keeps replaced and deleted rows in its Parquet files, and lists the current files in a log.
_TABLE_FORMATS_BY_LOG = {
    "_delta_log": "a Delta Lake table",
    "metadata/*.metadata.json": "an Iceberg table",
    ".hoodie": "a Hudi table",
}


def _open_directory(directory: Path) -> arrow_dataset.Dataset:
    """Open a directory of Parquet files, with the columns of all of them."""
    for log_pattern, table_format in _TABLE_FORMATS_BY_LOG.items():
        if any(directory.glob(log_pattern)):
            raise InputError(
                f"{directory.name} is {table_format}, whose Parquet files include deleted rows. "
                "Export its current version to Parquet, or pass it as a DataFrame."
            )
    dataset = arrow_dataset.dataset(directory, format="parquet", partitioning="hive")
    file_schemas = [fragment.physical_schema for fragment in dataset.get_fragments()]
    schema = pa.unify_schemas([dataset.schema, *file_schemas], promote_options="permissive")
    return arrow_dataset.dataset(directory, schema=schema, format="parquet", partitioning="hive")


def restore_frame(table: pa.Table) -> pd.DataFrame:
    """Return the DataFrame that an Arrow table was saved from, with Arrow's types."""
    frame = convert_to_frame(table, "The table")
    # Parquet has no type for numeric categories, so pandas records them in its metadata.
    for column in (table.schema.pandas_metadata or {}).get("columns", []):
        name = column["name"]
        if column["pandas_type"] == "categorical" and name in frame and frame[name].dtype.kind in "iufb":
            frame[name] = frame[name].astype(pd.CategoricalDtype(ordered=column["metadata"]["ordered"]))
    return frame


def read_arrow_table(path: Path, file_format: str) -> pa.Table:
    """Read a file in one of `ARROW_FORMATS`, or a directory of Parquet files."""
    dataset = _open_directory(path) if path.is_dir() else arrow_dataset.dataset(path, format=file_format)
    check_table_size(dataset.count_rows(), len(dataset.schema), path.name)
    return dataset.to_table()


def _read_parquet(path: Path) -> pd.DataFrame:
    return restore_frame(read_arrow_table(path, "parquet"))


def _read_feather(path: Path) -> pd.DataFrame:
    return restore_frame(read_arrow_table(path, "feather"))


TYPED_READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    **dict.fromkeys(PARQUET_SUFFIXES, _read_parquet),
    ".feather": _read_feather,
    ".arrow": _read_feather,
    **STATISTICAL_READERS,
}
