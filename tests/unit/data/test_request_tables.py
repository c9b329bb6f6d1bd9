"""A request with raw side-table rows gives the features of a directory."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

from foldwise.config.tables import FileConfig
from foldwise.data.nested_record import describe_nested_record
from foldwise.data.request_tables import preprocess_request
from foldwise.errors import InputError
from foldwise.io.containers import convert_to_tables
from tests.support.datasets import build_dataset_from_tables

ROW_COUNT = 40
ORDER_SHAPE = {"amount": "a number", "when": "a date", "order_id": "a text"}
TABLE_CONFIGS = [
    {"file": "profiles.csv"},
    {"file": "store.csv", "key": "store"},
    {
        "file": "orders.csv",
        "aggregate": {"amount": ["sum", "mean", "latest"], "way": ["share"], "net": ["max"]},
        "features": [{"name": "net", "method": "difference", "of": ["amount", "fee"]}],
        "order_by": "when",
        "as_of": "day",
        "windows": [60],
    },
    {"file": "calls.csv", "aggregate": {"minutes": ["sum"]}, "as_of": False},
]


def make_dates(rng, count):
    return (pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(200, size=count), "D")).strftime("%Y-%m-%d")


def list_records(frame):
    return json.loads(frame.to_json(orient="records"))


@pytest.fixture(scope="module")
def tables():
    """The last five customers have no row in any side table, and the first order is there twice."""
    rng = np.random.default_rng(0)
    ids = [f"{number:03}" for number in range(ROW_COUNT)]
    orders = pd.DataFrame(
        {
            "id": rng.choice(ids[:-5], 200),
            "order_id": range(200),
            "when": make_dates(rng, 200),
            "amount": rng.integers(99, size=200),
            "fee": rng.integers(5, size=200),
            "way": rng.choice(["card", "cash"], 200),
        }
    )
    orders.loc[0, "when"] = "2023-01-01"
    return {
        "customers": pd.DataFrame(
            {
                "id": ids,
                "day": make_dates(rng, ROW_COUNT),
                "store": rng.choice(["01", "02", "03"], ROW_COUNT),
                "x": rng.normal(size=ROW_COUNT).round(2),
            }
        ),
        "profiles": pd.DataFrame({"id": ids[:-5], "age": rng.integers(20, 70, ROW_COUNT - 5)}),
        "store": pd.DataFrame({"store": ["01", "02", "03"], "area": [10, 30, 20]}),
        "orders": pd.concat([orders, orders.head(1)], ignore_index=True),
        "calls": pd.DataFrame({"id": rng.choice(ids[:-5], 90), "minutes": rng.integers(1, 4, 90)}),
    }


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("request_tables")


@pytest.fixture(scope="module")
def preprocessor(directory, tables):
    files = {f"{name}.csv": table for name, table in tables.items()}
    files["customers.csv"] = tables["customers"].assign(y=["a", "b"] * (ROW_COUNT // 2))
    config = {"train": "customers.csv", "id": "id", "tables": TABLE_CONFIGS, "time_by": False, "group_by": False}
    return build_dataset_from_tables(directory, files, **config).preprocessor


@pytest.fixture(scope="module")
def expected(preprocessor, directory):
    return preprocessor.transform_directory(directory, FileConfig(file="customers.csv")).features


@pytest.fixture
def mapping(tables):
    return {name: list_records(table) for name, table in tables.items()}


@pytest.fixture
def records(mapping):
    def select_rows(name, customer):
        return [row for row in mapping[name] if row["id"] == customer["id"]]

    return [
        customer
        | {"orders": select_rows("orders", customer), "calls": select_rows("calls", customer)}
        | {"profiles": next(iter(select_rows("profiles", customer)), None)}
        for customer in mapping["customers"]
    ]


def read_rows(preprocessor, data):
    rows, _ = preprocess_request(preprocessor, convert_to_tables(data, "The input"), "The input")
    return rows


def assert_same_features(preprocessor, data, expected):
    actual = read_rows(preprocessor, data).features[expected.columns]
    pd.testing.assert_frame_equal(actual.astype(object), expected.reset_index(drop=True).astype(object))


def omit_field(record, name):
    return {key: value for key, value in record.items() if key != name}


def test_mapping_of_records_equals_the_directory(preprocessor, mapping, expected):
    assert_same_features(preprocessor, mapping, expected)


@pytest.mark.parametrize("convert_table", [pd.DataFrame, pl.from_pandas, lambda table: table.to_dict("list")])
def test_mapping_of_other_containers_equals_the_directory(preprocessor, tables, expected, convert_table):
    assert_same_features(preprocessor, {name: convert_table(table) for name, table in tables.items()}, expected)


def test_table_names_may_have_their_suffix_and_the_main_table_any_name(preprocessor, mapping, expected):
    renamed = {f"{name.upper()}.csv": table for name, table in omit_field(mapping, "customers").items()}
    assert_same_features(preprocessor, renamed | {"june": mapping["customers"]}, expected)


@pytest.mark.parametrize("convert_records", [list, pd.DataFrame, pl.DataFrame])
def test_nested_records_equal_the_directory(preprocessor, records, expected, convert_records):
    assert_same_features(preprocessor, convert_records(records), expected)


def test_nested_records_need_no_key(preprocessor, records, expected):
    for record in records:
        record["orders"] = [omit_field(order, "id") for order in record["orders"]]
    assert_same_features(preprocessor, [omit_field(record, "id") for record in records], expected)


@pytest.mark.parametrize("index", [0, 7, ROW_COUNT - 1])
def test_row_alone_equals_the_row_in_a_batch(preprocessor, records, mapping, expected, index):
    assert_same_features(preprocessor, records[index], expected.iloc[[index]])
    own_rows = {
        name: [row for row in table if row.get("id") in (None, records[index]["id"])] for name, table in mapping.items()
    }
    assert_same_features(preprocessor, own_rows, expected.iloc[[index]])


def test_nested_rows_belong_only_to_their_record(preprocessor, records):
    orders = [{"when": "2024-01-01", "amount": 5, "fee": 1, "way": "card"}]
    record = records[0] | {"day": "2024-06-01"}
    data = [record | {"orders": orders}, record | {"orders": orders * 2}, record | {"orders": []}]
    data.append(record | {"orders": orders, "day": "2024-01-01"})
    assert read_rows(preprocessor, data).features["orders.count"].tolist() == [1, 2, 0, 0]


def test_duplicates_follow_the_evidence_of_training(preprocessor, records):
    order = {"order_id": 1, "when": "2020-01-01", "amount": 5, "fee": 1, "way": "card"}
    call = {"call_id": 1, "minutes": 2}  # unique in this request alone
    features = read_rows(preprocessor, records[0] | {"orders": [order, order], "calls": [call, call]}).features
    assert features[["amount.sum", "minutes.sum"]].iloc[0].tolist() == [5, 4]


def test_nested_lookup_replaces_the_stored_one(preprocessor, records):
    rows = read_rows(preprocessor, records[0] | {"store.csv": {"area": 77}})
    assert rows.features["area"].tolist() == [77]


def test_flat_rows_equal_the_directory(preprocessor, expected):
    assert_same_features(preprocessor, expected, expected)


def test_request_without_rows_gives_no_rows(preprocessor, mapping):
    assert read_rows(preprocessor, mapping | {"customers": []}).features.empty
    assert read_rows(preprocessor, {name: [] for name in mapping}).features.empty


def test_null_table_counts_as_absent(preprocessor, mapping):
    with pytest.raises(InputError, match="lacks the table 'orders'"):
        read_rows(preprocessor, mapping | {"orders": None})


@pytest.mark.parametrize("name", ["orders", "profiles", "customers"])
def test_mapping_without_a_table_names_it(preprocessor, mapping, name):
    with pytest.raises(InputError, match=f"lacks the table '{name}'"):
        read_rows(preprocessor, omit_field(mapping, name))


@pytest.mark.parametrize(
    ("change_record", "message"),
    [
        (lambda record: omit_field(record, "orders"), "row 1 lacks the table 'orders'"),
        (lambda record: record | {"amount.sum": 3}, "both the rows of the table 'orders' and .*'amount.sum'"),
        (lambda record: record | {"orders": 3}, "row 1: 'orders' must be a record or a list of records, not 3"),
        (lambda record: record | {"orders.csv": []}, "the table 'orders' twice"),
        (lambda record: record | {"id": "999"}, "row 1 has the 'id' '999', but one of its rows in 'profiles' has"),
        (lambda record: record | {"profiles": [{"age": 1}, {"age": 2}]}, "'profiles' has conflicting rows"),
    ],
)
def test_invalid_record_is_refused(preprocessor, records, change_record, message):
    with pytest.raises(InputError, match=message):
        read_rows(preprocessor, [change_record(records[0]), records[1]])


def test_keys_without_their_leading_zeros_get_a_note(preprocessor, mapping):
    mapping["calls"] = [call | {"id": int(call["id"])} for call in mapping["calls"]]
    assert "No 'id' in 'calls' matches a row" in " ".join(read_rows(preprocessor, mapping).notes)


@pytest.mark.parametrize(
    ("names", "expected_record"),
    [
        (["x", "area"], None),
        (["x", "age"], {"x": "a number", "profiles": {"age": "a number"}}),
        (["calls.count"], {"calls": [{}]}),
        (["amount.sum"], {"day": "a date", "orders": [ORDER_SHAPE]}),
        (["net.max"], {"day": "a date", "orders": [ORDER_SHAPE | {"fee": "a number"}]}),
    ],
)
def test_request_needs_only_the_used_tables_and_columns(preprocessor, records, expected, names, expected_record):
    narrowed = preprocessor.with_used_inputs(names, keep_unfilled=False)
    assert describe_nested_record(narrowed) == expected_record

    def select_fields(value, shape):
        if isinstance(value, list):
            return [select_fields(row, shape[0]) for row in value]
        return {name: select_fields(value[name], shape[name]) for name in shape} if isinstance(value, dict) else value

    shape = expected_record or dict.fromkeys(narrowed.required_inputs)
    assert_same_features(narrowed, [select_fields(record, shape) for record in records], expected[names])


def test_flat_rows_need_neither_the_cutoff_nor_an_unused_key(preprocessor):
    assert preprocessor.with_used_inputs(["x", "amount.sum"], keep_unfilled=False).required_inputs == [
        "x",
        "amount.sum",
    ]


def test_directory_needs_only_the_used_tables_and_columns(preprocessor, tables, expected, tmp_path):
    tables["customers"][["id", "day"]].to_csv(tmp_path / "customers.csv", index=False)
    tables["orders"].drop(columns=["fee", "way"]).to_csv(tmp_path / "orders.csv", index=False)
    narrowed = preprocessor.with_used_inputs(["amount.sum"], keep_unfilled=False)
    features = narrowed.transform_directory(tmp_path, FileConfig(file="customers.csv")).features
    pd.testing.assert_series_equal(features["amount.sum"], expected["amount.sum"])


def test_missing_cutoff_and_missing_event_time_are_reported(preprocessor, records):
    first, second = records[:2]
    undated_orders = [order | {"when": None} for order in second["orders"]]
    notes = read_rows(preprocessor, [first | {"day": None}, second | {"orders": undated_orders}]).notes
    assert any("1 row(s) have events but no 'day'" in note for note in notes)
    assert any(f"{len(undated_orders)} event(s) have no 'when'" in note for note in notes)
