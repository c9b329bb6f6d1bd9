"""A schema that is fitted through any entry point gives the same features through every other."""

import io

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from foldwise.config.tables import ColumnConfig, FileConfig
from foldwise.data.schema.inference import infer_column
from foldwise.data.schema.parsing import parse_column
from foldwise.io.containers import convert_to_frame
from foldwise.io.frames import read_frame
from foldwise.io.readers import read_table
from foldwise.io.requests import read_csv_request, read_json_request, read_parquet_request
from tests.support.typed_tables import (
    COLUMN_KINDS,
    CONTAINERS,
    FILE_WRITERS,
    JSON_BODIES,
    format_parquet,
    make_typed_table,
)


def read_as_file(frame, file_name, directory):
    FILE_WRITERS[file_name](frame, directory / file_name)
    return read_table(directory / file_name, FileConfig(file=file_name), list(frame))


def read_through_each_entry_point(frame, directory):
    frames = {name: convert_to_frame(convert(frame), name) for name, convert in CONTAINERS.items()}
    frames |= {name: read_json_request(format_body(frame)) for name, format_body in JSON_BODIES.items()}
    frames["csv request"] = read_csv_request(frame.to_csv(index=False), list(frame))
    frames["parquet request"] = read_parquet_request(io.BytesIO(format_parquet(frame)))
    tables = {name: read_frame(rows, name) for name, rows in frames.items()}
    return tables | {name: read_as_file(frame, name, directory) for name in FILE_WRITERS}


def list_values(values):
    return [None if pd.isna(value) else value for value in values]


def assert_same_features(kinds, training_file, seed, row_count, directory):
    frame = make_typed_table(kinds, 150, seed)
    training_table = read_as_file(frame, training_file, directory)
    tables = read_through_each_entry_point(frame.head(row_count), directory)
    for kind in kinds:
        column, training_values = infer_column(training_table, kind, ColumnConfig(), ())
        assert training_values.nunique() == (2 if "bool" in kind else 8), kind
        assert training_values.isna().tolist() == frame[kind].isna().tolist(), kind
        expected = list_values(training_values.head(row_count))
        for name, table in tables.items():
            assert list_values(parse_column(table, column)) == pytest.approx(expected, abs=1e-6), (kind, name)


@settings(max_examples=20)
@given(
    kinds=st.lists(st.sampled_from(sorted(COLUMN_KINDS)), min_size=1, max_size=6, unique=True),
    training_file=st.sampled_from(sorted(FILE_WRITERS)),
    seed=st.integers(0, 2**16),
    row_count=st.sampled_from([1, 3, 60]),
)
@example(kinds=list(COLUMN_KINDS), training_file="pandas.feather", seed=0, row_count=60)
@example(kinds=list(COLUMN_KINDS), training_file="csv.csv", seed=1, row_count=60)
def test_features_do_not_depend_on_the_entry_point(tmp_path_factory, kinds, training_file, seed, row_count):
    assert_same_features(kinds, training_file, seed, row_count, tmp_path_factory.mktemp("tables"))
