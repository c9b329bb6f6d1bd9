"""Missing-value markers and the types of typed sources are applied in training."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from foldwise.config.tables import ColumnConfig
from foldwise.data.schema.inference import infer_column
from foldwise.io.frames import read_frame
from tests.support.datasets import (
    ROW_COUNT,
    build_dataset_from_file,
    build_dataset_from_tables,
    build_dataset_with_exact_column,
    get_column_summary,
    get_feature_values,
    make_table_with_column,
    transform_new_rows,
)


def test_missing_markers_apply_per_project_file_and_column(tmp_path):
    dataset = build_dataset_from_tables(
        tmp_path,
        "p,q,r,y\n1,unknown,99999999,a\n2,5,7,b\n99999999,-1,99999999.0,a\n4,6,8,b\n",
        missing=["Unknown"],
        train={"file": "train.csv", "missing": [-1]},
        columns={"r": {"missing": 99999999}},
    )
    assert get_feature_values(dataset, "p") == [1, 2, 99999999, 4]
    assert get_feature_values(dataset, "q") == [None, 5, None, 6]
    assert get_feature_values(dataset, "r") == [None, 7, None, 8]


def test_times_beyond_one_day_are_durations_in_hours(tmp_path):
    dataset = build_dataset_with_exact_column(tmp_path, ["1:30:00", "36:00:00"])
    assert get_column_summary(dataset, "x").type == "number"
    assert get_feature_values(dataset, "x") == [1.5, 36]


@pytest.mark.parametrize("extension", ["csv", "parquet"])
@pytest.mark.parametrize(("aggregate", "feature_name"), [(None, "size"), ({"size": ["sum"]}, "size.sum")])
def test_long_integer_keys_are_exact(tmp_path, extension, aggregate, feature_name):
    keys = 1_234_567_890_123_456_700 + np.arange(20)
    side_table = pd.DataFrame({"account": keys[::-1], "size": np.arange(20)[::-1] * 10})
    side_table.to_parquet(tmp_path / "side.parquet")
    dataset = build_dataset_from_tables(
        tmp_path,
        {"train.csv": make_table_with_column(keys).rename(columns={"v": "account"}), "side.csv": side_table},
        tables=[{"file": f"side.{extension}", "key": "account", "aggregate": aggregate}],
        group_by=False,
    )
    assert get_feature_values(dataset, feature_name) == list(range(0, 200, 10)) * 3


def test_long_integer_ids_are_exact_in_a_typed_source_with_missing_values(tmp_path):
    ids = 9_000_000_000_000_000_001 + np.arange(ROW_COUNT)
    make_table_with_column([1.5, None, 2]).assign(id=ids).to_parquet(tmp_path / "train.parquet")
    dataset = build_dataset_from_file(tmp_path / "train.parquet", id="id")
    assert dataset.labelled.ids.tolist() == list(map(str, ids))


def test_parquet_durations_and_numeric_categories_keep_their_types(tmp_path):
    table = make_table_with_column(pd.to_timedelta([90, 30, 3000], "min"))
    table["code"] = pd.Categorical([10, 20, 35, 20, 35] * 12)
    table.to_parquet(tmp_path / "train.parquet")
    dataset = build_dataset_from_file(tmp_path / "train.parquet")
    assert get_column_summary(dataset, "v").type == "number"
    assert get_column_summary(dataset, "code").type == "category"
    assert get_feature_values(dataset, "v")[:3] == [1.5, 0.5, 50]

    new_features = transform_new_rows(dataset, tmp_path, table.head(3).to_csv(index=False))
    assert new_features["v"].tolist() == [1.5, 0.5, 50]
    assert new_features["code"].tolist() == ["10", "20", "35"]


@pytest.mark.parametrize("convert", [int, Decimal, "{} ".format])
@pytest.mark.parametrize(("step", "expected_type"), [(1, "category"), (10**9, "number")])
def test_long_integers_stay_distinct(convert, step, expected_type):
    values = [convert(10**18 + index * step) for index in range(3)]
    column, parsed = infer_column(read_frame(pd.DataFrame({"v": values}), "train"), "v", ColumnConfig(), ())
    assert (column.type, parsed.nunique()) == (expected_type, 3)
