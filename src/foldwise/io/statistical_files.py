"""Readers for the formats of statistical software: SAS, Stata and ARFF."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
lazy import pyreadstat
lazy from scipy.io import arff

from foldwise.utils.frames import assign_columns
from foldwise.utils.limits import check_table_size

# A Stata column is categorical if it has this many value labels, and they cover over this fraction of its values.
MIN_VALUE_LABEL_COUNT = 2
LABELLED_FRACTION_THRESHOLD = 0.5


def _call_readstat(read_function: Callable[..., Any], path: Path, **options: bool | str) -> tuple[pd.DataFrame, Any]:
    """Return the data and metadata that a pyreadstat function reads. A corrupt file raises `ValueError`."""
    try:
        frame, metadata = read_function(path, dates_as_pandas_datetime=True, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(str(error)) from error
    return frame, metadata


def _read_metadata(read_function: Callable[..., Any], path: Path) -> Any:
    """Return the metadata of a file, and raise `InputError` if it declares too many rows or columns."""
    _, metadata = _call_readstat(read_function, path, metadataonly=True)
    check_table_size(metadata.number_rows or 0, metadata.number_columns, path.name)
    return metadata


def read_sas_dataset(path: Path) -> pd.DataFrame:
    """Read a `.sas7bdat` file in the encoding that it declares."""
    _read_metadata(pyreadstat.read_sas7bdat, path)
    frame, _ = _call_readstat(pyreadstat.read_sas7bdat, path)
    return frame


def read_sas_transport(path: Path) -> pd.DataFrame:
    """Read an `.xpt` file. The format declares no encoding, so its text is UTF-8 or else Windows-1252, as in a CSV."""
    try:
        frame, _ = _call_readstat(pyreadstat.read_xport, path)
    except UnicodeDecodeError:
        frame, _ = _call_readstat(pyreadstat.read_xport, path, encoding="windows-1252")
    return frame


def read_stata(path: Path) -> pd.DataFrame:
    """Read a `.dta` file. A column whose values mostly have labels becomes a categorical of those labels."""
    metadata = _read_metadata(pyreadstat.read_dta, path)
    # Unlike pyreadstat, pandas converts monthly and quarterly dates, and preserves float32.
    frame = pd.read_stata(path, convert_categoricals=False)
    for name, labels in metadata.variable_value_labels.items():
        if _is_labelled_category(frame[name], labels):
            codes = frame[name].dropna().unique()
            frame[name] = frame[name].map({code: labels.get(code, f"{code:g}") for code in codes}).astype("category")
    return frame


def _is_labelled_category(column: pd.Series, labels: Mapping[Any, str]) -> bool:
    """Return whether `labels` name the categories of `column`, as opposed to a few special values of a quantity."""
    is_labelled = column.dropna().drop_duplicates().isin(list(labels))
    return len(labels) >= MIN_VALUE_LABEL_COUNT and is_labelled.sum() > LABELLED_FRACTION_THRESHOLD * len(is_labelled)


def read_arff(path: Path) -> pd.DataFrame:
    """Read an `.arff` file. Its nominal attributes become categoricals."""
    records, _ = arff.loadarff(path)
    frame = pd.DataFrame(records)
    nominal_columns = frame.select_dtypes(object).map(lambda value: value.decode().strip("'\""))
    return assign_columns(frame, nominal_columns.mask(nominal_columns == "?").astype("category"))


STATISTICAL_READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    ".sas7bdat": read_sas_dataset,
    ".xpt": read_sas_transport,
    ".dta": read_stata,
    ".arff": read_arff,
}
