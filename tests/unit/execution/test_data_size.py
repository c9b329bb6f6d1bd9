from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from foldwise.execution.data_size import estimate_row_count


def make_compressible_table(row_count, column_count=10):
    return pd.DataFrame(np.full((row_count, column_count), 12345)).add_prefix("x")


@pytest.mark.parametrize(("file_name", "method"), [("a.parquet", "to_parquet"), ("a.feather", "to_feather")])
@pytest.mark.parametrize(("column_count", "expected"), [(10, 5000), (80, 10_000)])
def test_typed_file_is_measured_by_its_rows_and_width(file_name, method, column_count, expected):
    getattr(make_compressible_table(5000, column_count), method)(file_name)
    assert estimate_row_count(Path(file_name)) == expected


def test_parquet_directory_counts_all_files():
    make_compressible_table(5000).assign(part=[0, 1] * 2500).to_parquet("table", partition_cols=["part"])
    assert estimate_row_count(Path("table")) == 5000


@pytest.mark.parametrize("file_name", ["a.csv.gz", "a.zip"])
def test_compressed_file_counts_as_its_text(file_name):
    table = make_compressible_table(5000)
    table.to_csv("a.csv")
    table.to_csv(file_name)
    assert estimate_row_count(Path(file_name)) == pytest.approx(estimate_row_count(Path("a.csv")))


@pytest.mark.parametrize("file_name", ["a.parquet", "a.feather", "a.csv.gz", "a.zip", "a.xlsx"])
def test_corrupt_file_has_no_rows(file_name):
    Path(file_name).write_text("corrupt")
    assert estimate_row_count(Path(file_name)) == 0
