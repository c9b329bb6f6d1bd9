"""The file that `foldwise predict` writes: in the format of its suffix, and never over anything but predictions."""

import functools
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from foldwise import paths
from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from foldwise.io.readers import read_table
from foldwise.io.workbook_writer import write_workbook
from foldwise.io.writers import write_feather, write_parquet, write_predictions
from foldwise.serving.metadata import PROBABILITY_PREFIX

BOUND_COLUMNS = ["low", "high"]
REASON_PREFIX = "reason_"
MIN_OUTPUT_COLUMN_COUNT = 2  # two probabilities, or two bounds
SHEET_NAME = "predictions"

WRITERS: dict[str, Callable[[Path, pd.DataFrame], None]] = {
    **dict.fromkeys(["", ".csv", ".txt", ".tsv", ".gz", ".csv.gz", ".txt.gz", ".tsv.gz"], write_predictions),
    **dict.fromkeys([".parquet", ".pq"], write_parquet),
    **dict.fromkeys([".feather", ".arrow"], write_feather),
    ".xlsx": functools.partial(write_workbook, sheet_name=SHEET_NAME),
}


def _get_format_suffix(path: Path) -> str:
    """Return the suffix in lower case, such as ".csv", or the last two if the file is compressed."""
    suffix_count = 2 if path.suffix.lower() == ".gz" else 1
    return "".join(path.suffixes[-suffix_count:]).lower()


def write_output(path: Path, table: pd.DataFrame) -> None:
    """Write a table of predictions in the format of the suffix of `path`, or as CSV if it has none."""
    write_table = WRITERS[_get_format_suffix(path)]
    write_table(path, table)


def get_numeric_columns(column_names: list[str]) -> list[str]:
    """Return the probability columns of a table of predictions, or its predicted value and bounds.

    The table starts with the id and the prediction. A bound that is named like the target ends in an underscore.
    """
    if [name.rstrip("_") for name in column_names[2:4]] == BOUND_COLUMNS:
        return column_names[1:4]
    return [name for name in column_names[2:] if name.startswith(PROBABILITY_PREFIX)]


def _is_predictions_file(path: Path) -> bool:
    """Return whether the file has an id, a prediction, its probabilities or bounds, any reasons, and nothing else."""
    try:
        column_names = list(read_table(path, FileConfig(file=path.name, header=1, footer=0)).frame.columns)
    except InputError:
        return False
    numeric_columns = get_numeric_columns(column_names)
    output_columns = column_names[2:]
    if len(output_columns) < MIN_OUTPUT_COLUMN_COUNT:
        return False
    return all(name in numeric_columns or name.startswith(REASON_PREFIX) for name in output_columns)


def _is_managed_path(path: Path, model_directory: Path) -> bool:
    managed_paths = [
        *paths.OUTPUT_FILES,
        *paths.OUTPUT_DIRECTORIES,
        paths.STORE_FILE,
        paths.ARTIFACTS_DIRECTORY,
        paths.WORK_DIRECTORY,
        model_directory,
    ]
    return any(path.resolve().is_relative_to(managed_path.resolve()) for managed_path in managed_paths)


def validate_output_path(output_path: Path, source_path: Path, model_directory: Path) -> None:
    """Raise `InputError` if predictions cannot be written to `output_path`, or would replace something else there."""
    is_source = output_path.resolve() == source_path.resolve()
    if output_path.is_dir() or is_source or _is_managed_path(output_path, model_directory):
        raise InputError(f"The output must be a separate file, not {output_path}.")
    suffix = _get_format_suffix(output_path)
    if suffix not in WRITERS:
        raise InputError(f"{output_path} cannot be written as {suffix}. Choose .csv, .tsv, .xlsx or .parquet.")
    has_content = output_path.exists() and output_path.stat().st_size > 0
    if has_content and not _is_predictions_file(output_path):
        raise InputError(f"{output_path} exists and is not a predictions file. Choose another name, or remove it.")
