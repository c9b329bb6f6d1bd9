"""Atomic writers for result tables."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from foldwise.utils.files import write_atomically, write_bytes

# A spreadsheet evaluates text that starts with one of these characters as a formula, unless it is a number or a lone
# sign. Leading apostrophes are skipped, so that text which looks escaped is escaped too, and escaping is reversible.
FORMULA_PATTERN = re.compile(r"'*(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z|[+-]\Z)[=+\-@\t\r]")
ESCAPE_PREFIX = "'"
# The `dtype.kind` of object, string and categorical columns.
TEXT_DTYPE_KINDS = "OU"
PROBABILITY_FORMAT = "{:.6f}"
NUMBER_FORMAT = "{:.12g}"


def escape_formula(value: object) -> object:
    """Prefix text with an apostrophe if a spreadsheet would evaluate it. Any other value is returned unchanged."""
    if isinstance(value, str) and FORMULA_PATTERN.match(value):
        return ESCAPE_PREFIX + value
    return value


def unescape_formula(text: str) -> str:
    """Return the text from which `escape_formula` has produced `text`."""
    return text.removeprefix(ESCAPE_PREFIX) if FORMULA_PATTERN.match(text) else text


def map_texts(frame: pd.DataFrame, convert: Callable[[object], object]) -> pd.DataFrame:
    """Return `frame` with `convert` applied to its column names and to each column that may hold text."""
    converted = frame.rename(columns=convert)
    for index, (_, column) in enumerate(frame.items()):
        if column.dtype.kind in TEXT_DTYPE_KINDS:
            values = pd.Series([convert(value) for value in column.tolist()], index=frame.index, dtype=object)
            converted.isetitem(index, values)
    return converted


def write_summary_csv(path: Path, frame: pd.DataFrame, *, is_generated: bool) -> None:
    """Write a table as CSV that is safe to open in a spreadsheet, with six significant digits.

    If `is_generated`, a last column `data` marks each row as `generated`.
    """
    escaped = frame.astype(object).map(escape_formula).infer_objects().rename(columns=escape_formula)
    if is_generated:
        escaped.insert(len(escaped.columns), "data", "generated", allow_duplicates=True)
    write_bytes(path, escaped.to_csv(index=False, float_format="%.6g").encode())


def write_predictions(path: Path, frame: pd.DataFrame) -> None:
    """Write predictions with `write_delimited`, and round their probabilities or values."""
    float_format = PROBABILITY_FORMAT if _has_probability_columns(frame) else NUMBER_FORMAT
    write_delimited(path, frame, format_float=float_format.format)


def write_delimited(path: Path, frame: pd.DataFrame, *, format_float: Callable[[float], str] | None = None) -> None:
    """Write a table as CSV or TSV, compressed with gzip if `path` ends in `.gz`.

    Texts and column names are written as they are, unless a spreadsheet would evaluate them. Without `format_float`,
    floats keep all their digits.
    """
    separator = "\t" if ".tsv" in path.name.lower() else ","
    # A fixed modification time makes the compressed file reproducible.
    compression = {"method": "gzip", "mtime": 0} if path.suffix.lower() == ".gz" else None
    with write_atomically(path) as temporary_path:
        map_texts(frame, escape_formula).to_csv(
            temporary_path,
            sep=separator,
            index=False,
            float_format=format_float,
            lineterminator="\n",
            compression=compression,
        )


def _has_probability_columns(predictions: pd.DataFrame) -> bool:
    """Return whether there is a `p_CLASS` column after the id and the prediction, whose names the user chooses."""
    return any(str(name).startswith("p_") for name in predictions.columns[2:])


def write_parquet(path: Path, frame: pd.DataFrame) -> None:
    """Write a table as Parquet."""
    with write_atomically(path) as temporary_path:
        frame.to_parquet(temporary_path)


def write_feather(path: Path, frame: pd.DataFrame) -> None:
    """Write a table as Feather."""
    with write_atomically(path) as temporary_path:
        frame.to_feather(temporary_path)
