"""One-to-many side tables are aggregated over the events before each row's cutoff."""

import pytest

from foldwise.errors import InputError
from tests.support.datasets import build_dataset_from_tables, get_feature_values, join_notes

TRAIN_CSV = "id,day,y\na,2024-03-01,p\nb,2024-02-01,q\nc,2024-01-01,p\n"
BILLS_CSV = """id,due,paid,amount,method
a,2023-06-01,2023-06-11,100,card
a,2024-01-15,2024-01-17,10,cash
a,2024-02-20,2024-03-10,30,card
a,2024-03-01,2024-03-01,1000,bank
b,2024-01-20,2024-01-20,5,cash
b,2024-04-01,2024-04-09,7,cash
c,2024-05-01,2024-05-01,9,card
"""
AMOUNT_SUM = {"aggregate": {"amount": ["sum"]}}
AMOUNT_SUM_BY_DUE_DATE = AMOUNT_SUM | {"order_by": "due"}


def aggregate_bills(directory, side_config, train_csv=TRAIN_CSV, **config):
    files = {"train.csv": train_csv, "bills.csv": BILLS_CSV}
    return build_dataset_from_tables(directory, files, id="id", tables=[{"file": "bills.csv", **side_config}], **config)


@pytest.mark.parametrize(
    ("side_config", "config"),
    [({}, {"time_by": "day"}), ({}, {}), ({}, {"drop": ["day"]}), ({"as_of": "day"}, {"drop": ["day"]})],
)
def test_aggregates_use_only_events_before_the_row_date(tmp_path, side_config, config):
    side_config = {"aggregate": {"amount": ["sum", "latest"]}, "order_by": "due"} | side_config
    dataset = aggregate_bills(tmp_path, side_config, **config)
    assert get_feature_values(dataset, "bills.count") == [3, 1, 0]
    assert get_feature_values(dataset, "amount.sum") == [140, 5, None]
    assert get_feature_values(dataset, "amount.latest") == [30, 5, None]


def test_event_time_without_order_by_is_its_latest_date(tmp_path):
    dataset = aggregate_bills(tmp_path, AMOUNT_SUM, time_by="day")
    assert get_feature_values(dataset, "amount.sum") == [110, 5, None]


def test_date_before_all_events_is_not_a_cutoff(tmp_path):
    dataset = aggregate_bills(tmp_path, AMOUNT_SUM_BY_DUE_DATE, TRAIN_CSV.replace("2024", "2020"))
    assert get_feature_values(dataset, "amount.sum") == [1140, 12, 9]


def test_as_of_false_disables_the_cutoff(tmp_path):
    dataset = aggregate_bills(tmp_path, AMOUNT_SUM_BY_DUE_DATE | {"as_of": False}, time_by="day")
    assert get_feature_values(dataset, "amount.sum") == [1140, 12, 9]


def test_time_by_on_another_scale_is_not_a_cutoff_and_adds_a_warning(tmp_path):
    train_csv = "id,year,y\na,2022,p\nb,2023,q\nc,2024,p\n"
    dataset = aggregate_bills(tmp_path, AMOUNT_SUM | {"order_by": "amount"}, train_csv, time_by="year")
    [warning] = dataset.summary.validity_warnings
    assert get_feature_values(dataset, "amount.sum") == [1140, 12, 9]
    assert "bills.csv has no time column to compare with 'year'" in warning


@pytest.mark.parametrize(
    ("side_config", "train_csv", "message"),
    [
        ({"windows": [9]}, TRAIN_CSV.replace("2024-", "x"), "`windows` need the time of each row"),
        ({"as_of": "day"}, TRAIN_CSV.replace("2024-", "x"), "'day', must be a date or number column"),
        ({"as_of": "day"}, "id,day,y\na,1,p\nb,2,q\n", "no number column to compare with 'day'"),
    ],
)
def test_unusable_cutoff_raises(tmp_path, side_config, train_csv, message):
    with pytest.raises(InputError, match=message):
        aggregate_bills(tmp_path, AMOUNT_SUM | side_config, train_csv)


@pytest.fixture(scope="module")
def windowed_dataset(tmp_path_factory):
    side_config = {
        "order_by": "due",
        "features": [{"name": "delay", "method": "difference", "of": ["paid", "due"]}],
        "aggregate": {"delay": ["mean"], "method": ["share", "distinct"], "amount": ["sum"]},
        "windows": [90],
    }
    return aggregate_bills(tmp_path_factory.mktemp("windows"), side_config)


def test_derived_value_is_unavailable_until_its_dates_have_passed(windowed_dataset):
    # The bill that was due on 20 February was paid after the cutoff.
    assert get_feature_values(windowed_dataset, "delay.mean") == [6, 0, None]


def test_only_categories_that_are_not_rare_get_a_share(tmp_path):
    files = {"train.csv": TRAIN_CSV, "bills.csv": "id,method\n" + "a,card\n" * 6 + "a,cash\na,cash\nb,cash\n"}
    dataset = build_dataset_from_tables(
        tmp_path, files, id="id", tables=[{"file": "bills.csv", "aggregate": {"method": ["share"]}}]
    )
    assert get_feature_values(dataset, "method.share.card") == [0.75, 0, None]
    assert dataset.preprocessor.describe_inputs()["method.share.card"] == "the share of 'card' in 'method' in bills.csv"
    assert "method.share.cash" not in dataset.labelled.features


def test_categories_give_distinct_counts(windowed_dataset):
    assert get_feature_values(windowed_dataset, "method.distinct") == [2, 1, None]


def test_windowed_totals_are_zero_without_events(windowed_dataset):
    assert get_feature_values(windowed_dataset, "amount.sum.last90") == [40, 5, 0]
    assert get_feature_values(windowed_dataset, "bills.count.last90") == [2, 1, 0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("day", "a date"),
        ("bills.count", "the number of rows in bills.csv, before 'day'"),
        ("method.distinct", "the number of distinct values of 'method' in bills.csv, before 'day'"),
        ("amount.sum.last90", "the sum of 'amount' in bills.csv, from 90 before 'day' up to it"),
    ],
)
def test_inputs_are_described(windowed_dataset, name, expected):
    assert windowed_dataset.preprocessor.describe_inputs()[name] == expected


UNDATED_TRAIN_CSV = "id,size,y\na,1,p\nb,2,q\nc,4,p\n"
UNDATED_BILLS_CSV = "id,amount\na,1\na,2\nb,4\nc,8\n"


def get_join_warnings(directory, train_csv, bills_csv, side_config):
    files = {"train.csv": train_csv, "bills.csv": bills_csv}
    dataset = build_dataset_from_tables(directory, files, id="id", tables=[{"file": "bills.csv", **side_config}])
    return dataset.summary.validity_warnings


@pytest.mark.parametrize(
    ("train_csv", "bills_csv", "cause"),
    [
        (UNDATED_TRAIN_CSV, UNDATED_BILLS_CSV, "bills.csv has no date column"),
        (TRAIN_CSV, UNDATED_BILLS_CSV, "bills.csv has no date column"),
        (UNDATED_TRAIN_CSV, BILLS_CSV, "The rows have no date to use as a cutoff for bills.csv"),
        (TRAIN_CSV.replace("2024", "2020"), BILLS_CSV, "The rows have no date to use as a cutoff for bills.csv"),
    ],
    ids=["no dates", "undated events", "undated rows", "start date"],
)
def test_aggregates_without_a_cutoff_add_a_warning(tmp_path, train_csv, bills_csv, cause):
    [warning] = get_join_warnings(tmp_path, train_csv, bills_csv, AMOUNT_SUM)
    assert warning.startswith(cause)
    assert "`as_of: false`" in warning


@pytest.mark.parametrize(
    ("train_csv", "bills_csv", "side_config"),
    [
        (UNDATED_TRAIN_CSV, UNDATED_BILLS_CSV, AMOUNT_SUM | {"as_of": False}),
        (TRAIN_CSV, BILLS_CSV, AMOUNT_SUM),
        (TRAIN_CSV.replace("2024", "2025"), BILLS_CSV, AMOUNT_SUM),
        (UNDATED_TRAIN_CSV, "id,amount\na,1\nb,4\nc,8\n", {}),
        (UNDATED_TRAIN_CSV, "size,amount\n1,1\n2,4\n4,8\n", {"key": "size"}),
    ],
    ids=["as_of false", "cutoff", "only earlier events", "one-to-one", "lookup"],
)
def test_other_joins_add_no_warning(tmp_path, train_csv, bills_csv, side_config):
    assert get_join_warnings(tmp_path, train_csv, bills_csv, side_config) == []


def aggregate_early_payment(directory, **side_config):
    """The second bill of `a` is paid before the row's day, and is due after it."""
    bills_csv = "id,paid,due\na,2024-01-10,2024-01-08\na,2024-02-25,2024-03-06\nb,2024-01-05,2024-01-05\n"
    side_config |= {
        "file": "bills.csv",
        "features": [{"name": "delay", "method": "difference", "of": ["paid", "due"]}],
        "aggregate": {"delay": ["mean"]},
        "as_of": "day",
    }
    files = {"train.csv": TRAIN_CSV, "bills.csv": bills_csv}
    return build_dataset_from_tables(directory, files, id="id", tables=[side_config])


@pytest.mark.parametrize("side_config", [{}, {"order_by": "paid"}])
def test_date_after_the_cutoff_is_blanked_with_a_note(tmp_path, side_config):
    dataset = aggregate_early_payment(tmp_path, **side_config)
    assert get_feature_values(dataset, "delay.mean") == [2, 0, None]
    assert "in 1 event(s), 'due' is not before the row's 'day', so it is blanked" in join_notes(dataset)
    assert "`known_in_advance: [due]`" in join_notes(dataset)
    assert "[paid]" not in join_notes(dataset)


@pytest.mark.parametrize("side_config", [{}, {"order_by": "paid"}])
def test_date_known_in_advance_is_kept(tmp_path, side_config):
    dataset = aggregate_early_payment(tmp_path, known_in_advance=["due"], **side_config)
    assert get_feature_values(dataset, "delay.mean") == [-4, 0, None]
    assert "blanked" not in join_notes(dataset)


def test_known_in_advance_requires_a_date_column(tmp_path):
    with pytest.raises(InputError, match="known_in_advance lists 'amount', which is not a date"):
        aggregate_bills(tmp_path, AMOUNT_SUM | {"known_in_advance": ["amount"]})
