"""Equal rows of a one-to-many table."""

import numpy as np
import pandas as pd
import pytest

from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from tests.support.datasets import build_dataset_from_tables, get_feature_values, join_notes

ORDERS = pd.DataFrame(
    {"id": ["a"] * 25 + ["b"] * 5, "day": pd.date_range("2024-01-01", periods=30), "amount": np.arange(30) + 1}
)


def aggregate_orders(directory, orders, *, repeated_count=1, **side_config):
    files = {"train.csv": "id,x,y\na,1,p\nb,2,q\n", "orders.csv": pd.concat([orders, orders.head(repeated_count)])}
    side_config |= {"file": "orders.csv", "aggregate": {"amount": ["sum"]}, "order_by": "day"}
    return build_dataset_from_tables(directory, files, id="id", tables=[side_config])


def test_two_equal_purchases_on_one_day_both_count(tmp_path):
    dataset = aggregate_orders(tmp_path, ORDERS)
    assert get_feature_values(dataset, "orders.count") == [26, 5]
    assert "`deduplicate: true`" in join_notes(dataset)


@pytest.mark.parametrize(
    ("orders", "repeated_count", "reason"),
    [
        (ORDERS.assign(order_id=range(30)), 1, "'order_id' identifies each event"),
        (ORDERS.assign(receipt=[f"R-{index}" for index in range(30)]), 1, "'receipt' identifies each event"),
        (ORDERS.assign(day=ORDERS["day"] + pd.Timedelta(seconds=4321)), 1, "to the second"),
        (ORDERS, 30, "every row is repeated"),
    ],
)
def test_equal_rows_count_once_if_the_table_shows_duplicates(tmp_path, orders, repeated_count, reason):
    dataset = aggregate_orders(tmp_path, orders, repeated_count=repeated_count)
    assert get_feature_values(dataset, "orders.count") == [25, 5]
    assert reason in join_notes(dataset)


@pytest.mark.parametrize(
    ("orders", "deduplicate", "expected_count"), [(ORDERS, True, 25), (ORDERS.assign(order_id=range(30)), False, 26)]
)
def test_deduplicate_overrides_the_detection(tmp_path, orders, deduplicate, expected_count):
    dataset = aggregate_orders(tmp_path, orders, deduplicate=deduplicate)
    assert get_feature_values(dataset, "orders.count") == [expected_count, 5]


def count_new_orders(directory, dataset, orders):
    orders.to_csv(directory / "orders.csv", index=False)
    rows = dataset.preprocessor.transform_directory(directory, FileConfig(file="train.csv"))
    return rows.features["orders.count"].tolist()


def test_new_table_that_is_there_twice_counts_once(tmp_path):
    dataset = aggregate_orders(tmp_path, ORDERS)
    assert count_new_orders(tmp_path, dataset, pd.concat([ORDERS, ORDERS])) == [25, 5]


def test_rows_that_are_equal_without_an_omitted_column_all_count(tmp_path):
    dataset = aggregate_orders(tmp_path, ORDERS.assign(item="tea"))
    assert count_new_orders(tmp_path, dataset, pd.concat([ORDERS, ORDERS])) == [50, 10]


def test_deduplicate_needs_the_columns_in_which_equal_rows_may_differ(tmp_path):
    dataset = aggregate_orders(tmp_path, ORDERS.assign(item="tea"), deduplicate=True)
    assert count_new_orders(tmp_path, dataset, ORDERS) == [25, 5]
    with pytest.raises(InputError, match="may differ in 'item'"):
        count_new_orders(tmp_path, dataset, pd.concat([ORDERS, ORDERS.head(1)]))
