"""Estimating the size of data files without reading their rows, for the resources of cluster jobs.

The unit is a row of typical width, so a wider row counts as more than one.
"""

import gzip
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

lazy from pyarrow import dataset

TYPICAL_BYTES_PER_ROW = 250
TYPICAL_COLUMN_COUNT = 40
# A workbook's XML has about this many bytes per byte of the same table as CSV.
WORKBOOK_MARKUP_RATIO = 5
GZIP_SAMPLE_BYTES = 1 << 22


def estimate_row_count(path: Path) -> float:
    """Estimate the rows of a data file or a Parquet directory. An unreadable one gives 0, and its reader reports it."""
    estimate_rows = _estimate_parquet_rows if path.is_dir() else _ESTIMATORS.get(path.suffix.lower())
    with suppress(OSError, ValueError, EOFError, NotImplementedError, zlib.error, zipfile.BadZipFile):
        return (estimate_rows or _estimate_uncompressed_rows)(path)
    return 0


def _estimate_uncompressed_rows(path: Path) -> float:
    return path.stat().st_size / TYPICAL_BYTES_PER_ROW


def _estimate_gzip_rows(path: Path) -> float:
    """Extrapolate the compression ratio of the file's start, since gzip stores the size only modulo 4 GiB."""
    with path.open("rb") as stream, gzip.open(stream) as decompressed_stream:
        sample_size = len(decompressed_stream.read(GZIP_SAMPLE_BYTES))
        return _estimate_uncompressed_rows(path) * sample_size / max(stream.tell(), 1)


def _estimate_zip_rows(path: Path) -> float:
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist()) / TYPICAL_BYTES_PER_ROW


def _estimate_workbook_rows(path: Path) -> float:
    return _estimate_zip_rows(path) / WORKBOOK_MARKUP_RATIO


def _estimate_parquet_rows(path: Path) -> float:
    return _count_arrow_rows(path, "parquet")


def _estimate_feather_rows(path: Path) -> float:
    return _count_arrow_rows(path, "feather")


def _count_arrow_rows(path: Path, file_format: str) -> float:
    table = dataset.dataset(path, format=file_format)
    return float(table.count_rows() * max(1, len(table.schema) / TYPICAL_COLUMN_COUNT))


_ESTIMATORS: dict[str, Callable[[Path], float]] = {
    ".gz": _estimate_gzip_rows,
    ".zip": _estimate_zip_rows,
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".ods"], _estimate_workbook_rows),
    **dict.fromkeys([".parquet", ".pq"], _estimate_parquet_rows),
    **dict.fromkeys([".feather", ".arrow"], _estimate_feather_rows),
}
