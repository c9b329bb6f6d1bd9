"""One-to-one joins, lookups and invalid side tables."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from tests.support.datasets import (
    build_dataset_from_tables,
    get_feature_values,
    make_table_with_column,
    transform_new_rows,
)

TRAIN_CSV = "id,zip,y\nc,90022.0,a\na,90001.0,b\nb,,a\nd,90003.0,\n"


def join_side_table(directory, side_csv, **side_config):
    tables = {"train.csv": TRAIN_CSV, "side.csv": side_csv}
    return build_dataset_from_tables(directory, tables, id="id", tables=[{"file": "side.csv", **side_config}])


@pytest.fixture(scope="module")
def one_to_one_dataset(tmp_path_factory):
    return join_side_table(tmp_path_factory.mktemp("join"), "id,age,zip\nC,30,1\nzz,99,2\na,40,3\na,40,3\nd,50,4\n")


def test_labelled_rows_are_sorted_by_id(one_to_one_dataset):
    assert one_to_one_dataset.labelled.ids.tolist() == ["a", "b", "c"]


def test_one_to_one_join_gives_missing_values_to_unmatched_rows(one_to_one_dataset):
    assert get_feature_values(one_to_one_dataset, "age") == [40, None, 30]
    assert one_to_one_dataset.unlabelled.features["age"].tolist() == [50]


def test_repeated_column_name_is_prefixed_with_its_file(one_to_one_dataset):
    assert get_feature_values(one_to_one_dataset, "side.zip") == [3, None, 1]


def test_join_statistics_count_matches_and_unused_keys(one_to_one_dataset):
    assert one_to_one_dataset.summary.to_dict()["tables"] == [
        {"table": "side.csv", "file": "side.csv", "key": "id", "rows": 5, "matched": 3, "unused_keys": 1}
    ]


def test_lookup_matches_numeric_keys_by_value_and_never_missing_keys(tmp_path):
    dataset = join_side_table(tmp_path, "zip,population\n90022,5\n,6\n90001,7\n", key="zip")
    assert get_feature_values(dataset, "population") == [7, None, 5]
    assert transform_new_rows(dataset, tmp_path, "zip\n90022\n")["population"].tolist() == [5]


def test_lookup_key_is_case_sensitive_if_the_side_table_needs_it(tmp_path):
    files = {
        "train.csv": make_table_with_column(["AA", "Aa", "aa", "b"]),
        "side.csv": "v,dose\nAA,1\nAa,2\naa,3\nb,4\n",
    }
    dataset = build_dataset_from_tables(tmp_path, files, tables=[{"file": "side.csv", "key": "v"}], keep=["dose"])
    assert get_feature_values(dataset, "dose")[:4] == [1, 2, 3, 4]


def test_one_to_many_table_is_aggregated_in_training_and_prediction(tmp_path):
    dataset = join_side_table(
        tmp_path,
        "id,day,amount,shop\na,2024-03-01,10,x\na,2024-01-01,30,z\na,2024-01-01,30,z\nc,2024-02-01,5,z\n",
        aggregate={"amount": ["mean", "min", "max", "sum", "latest"], "shop": ["latest"]},
        order_by="day",
        deduplicate=True,
    )
    assert dataset.labelled.features.iloc[0, 1:].tolist() == [2, 20, 10, 30, 40, 10, "x"]
    assert get_feature_values(dataset, "side.count") == [2, 0, 1]
    assert get_feature_values(dataset, "amount.mean") == [20, None, 5]
    new_rows = dataset.preprocessor.transform_directory(tmp_path, FileConfig(file="train.csv"))
    np.testing.assert_array_equal(new_rows.features["amount.latest"], [5, 10, np.nan, np.nan])


@pytest.mark.parametrize(
    ("side_csv", "side_config", "message"),
    [
        ("id,age\na,30\nb,1\na,31\n", {}, r"(?s)conflicting.*line 2: a, 30.*line 4: a, 31"),
        ("id,age\na,30\n,31\n", {}, "side.csv, line 3: 'id' is empty"),
        ("key,age\na,30\n", {}, "side.csv has no column 'id'"),
        ("id,age\nq,30\n", {}, "No 'id' in side.csv matches a row"),
        ("id,shop\na,x\n", {"aggregate": {"shop": ["mean"]}}, "the mean of 'shop' cannot be computed"),
        ("id,y\na,b\n", {"aggregate": {"y": ["count"]}}, "would leak"),
        ("city,age\nx,30\n", {"key": "city"}, "joined on 'city', which no table before it has"),
        ("id,shop\na,x\n", {"aggregate": {}, "order_by": "shop"}, "order_by 'shop' is neither a date nor a number"),
    ],
)
def test_invalid_side_table_raises(tmp_path, side_csv, side_config, message):
    with pytest.raises(InputError, match=message):
        join_side_table(tmp_path, side_csv, **side_config)


def test_repeated_id_raises_with_its_lines(tmp_path):
    with pytest.raises(InputError, match=r"line 4: the 'id' '17' is repeated \(see 2, 4\)"):
        build_dataset_from_tables(tmp_path, "id,x,y\n17,1,a\n017,2,b\n17.0,3,a\n", id="id")


def test_second_copy_of_the_target_is_not_a_feature(tmp_path):
    dataset = join_side_table(tmp_path, "id,y,age\na,b,1\nc,a,2\n")
    assert list(dataset.labelled.features) == ["zip", "age"]


@given(order=st.permutations(range(12)), extra_numbers=st.lists(st.integers(0, 15), min_size=1))
def test_join_neither_loses_nor_duplicates_rows(tmp_path_factory, order, extra_numbers):
    side_numbers = [0, 1, *extra_numbers]
    train = pd.DataFrame({"id": map("{:02d}".format, order), "x": np.array(order) % 3, "y": np.array(order) % 2})
    side = pd.DataFrame({"id": map("{:02d}".format, side_numbers), "double": 2 * np.array(side_numbers)})
    directory = tmp_path_factory.mktemp("join")
    dataset = build_dataset_from_tables(directory, {"train.csv": train, "side.csv": side}, id="id", tables=["side.csv"])
    expected_values = [2 * number if number in side_numbers else None for number in range(12)]
    assert dataset.labelled.ids.tolist() == [f"{number:02d}" for number in range(12)]
    assert get_feature_values(dataset, "double") == expected_values


def test_decimal_keys_of_a_parquet_file_join_exactly(tmp_path):
    keys = [10**18 + index for index in range(60)]
    pd.DataFrame({"account": map(Decimal, keys), "balance": range(60)}).to_parquet(tmp_path / "accounts.parquet")
    train = pd.DataFrame({"account": keys[::-1], "y": ["no", "yes"] * 30})
    tables = [{"file": "accounts.parquet", "key": "account"}]
    dataset = build_dataset_from_tables(tmp_path, train, tables=tables, keep=["balance"])
    assert dataset.labelled.features["balance"].tolist() == list(range(60))[::-1]
