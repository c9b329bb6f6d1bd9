"""Validation of `monotone`, and what it does to imputation rules and derived features."""

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.utils.object_hashing import hash_object
from tests.support.constraints import CREDIT_CONFIG, make_credit_table
from tests.support.datasets import build_dataset_from_tables, transform_new_rows

MONOTONE = {"income": "decreasing", "debt": "increasing"}
HEADER = "region,income,spending,debt,grade,arrears,balance\n"


def build_credit_dataset(directory, extra_columns=frozendict(), **config):
    table = make_credit_table(row_count=100).assign(balance=np.linspace(-50, 50, 100).round(1), **extra_columns)
    return build_dataset_from_tables(directory, table, **CREDIT_CONFIG | {"monotone": MONOTONE} | config)


def make_feature(method, *terms):
    return {"name": "derived", "method": method, "of": list(terms)}


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("incom", "'incom' is not an input column. Did you mean 'income'"),
        ("y", "'y' is not an input column"),
        ("region", "'region' is of type category, whose values have no order"),
        ("opened", "'opened' is a date"),
        ("fee", "'fee' has only one value"),
    ],
)
def test_column_without_a_direction_is_refused(tmp_path, column, message):
    extra_columns = {"opened": ["2024-01-15", "2024-03-20"] * 50, "fee": [25, None] * 50}
    with pytest.raises(InputError, match=message):
        build_credit_dataset(tmp_path, extra_columns, monotone={column: "increasing"})


def test_more_than_two_classes_are_refused(tmp_path):
    with pytest.raises(InputError, match="needs two classes or a numeric target, but 'y' has 3 classes"):
        build_credit_dataset(tmp_path, {"y": np.resize(["a", "b", "c"], 100)})


def test_group_of_an_imputer_is_refused(tmp_path):
    imputer = {"method": "per_column", "columns": {"spending": {"within": ["grade"]}}}
    with pytest.raises(InputError, match="'grade' cannot be constrained, because it is also a column by which"):
        build_credit_dataset(tmp_path, monotone={"grade": "decreasing"}, imputers=[imputer])


def test_key_of_a_side_table_is_refused(tmp_path):
    files = {"train.csv": make_credit_table(), "rates.csv": "grade,rate\nlow,9\nmedium,2\nhigh,7\ntop,1\n"}
    config = CREDIT_CONFIG | {"tables": [{"file": "rates.csv", "key": "grade"}], "monotone": {"grade": "decreasing"}}
    with pytest.raises(InputError, match="'grade' cannot be constrained, because it is also the key"):
        build_dataset_from_tables(tmp_path, files, **config)


@pytest.mark.parametrize(
    ("feature", "expected_sign"),
    [
        (make_feature("sum", "debt", "balance"), 1),
        (make_feature("difference", "income", "debt"), -1),
        (make_feature("ratio", "debt", "income"), 1),
        (make_feature("ratio", "spending", "income"), 1),
        (make_feature("product", "debt", "spending", "-2"), -1),
        (make_feature("count", "arrears") | {"equals": "no"}, -1),
        (make_feature("sum", "debt", "income"), None),
        (make_feature("product", "debt", "balance"), None),
        (make_feature("count", "debt") | {"equals": "10"}, None),
    ],
    ids=str,
)
def test_derived_feature_is_signed_or_excluded(tmp_path, feature, expected_sign):
    dataset = build_credit_dataset(tmp_path, features=[feature], monotone=MONOTONE | {"arrears": "increasing"})
    is_excluded = expected_sign is None
    assert dataset.preprocessor.constraints_.signs.get("derived") == expected_sign
    assert ("derived" not in dataset.labelled.features) == is_excluded
    assert any("may both rise and fall" in note for note in dataset.summary.notes) == is_excluded


def test_feature_of_an_excluded_feature_is_excluded(tmp_path):
    features = [make_feature("sum", "debt", "income"), {"name": "second", "method": "sum", "of": ["derived", "1"]}]
    assert "second" not in build_credit_dataset(tmp_path, features=features).labelled.features


def test_feature_that_contradicts_its_terms_is_refused(tmp_path):
    with pytest.raises(InputError, match="'derived' cannot be decreasing"):
        build_credit_dataset(
            tmp_path, features=[make_feature("ratio", "debt", "income")], monotone=MONOTONE | {"derived": "decreasing"}
        )


def test_ratio_has_no_pole(tmp_path):
    dataset = build_credit_dataset(tmp_path, features=[make_feature("ratio", "debt", "income")])
    rows = [f"north,{income},1,{debt},low,No,0\n" for income, debt in [(50, 10), (0, 10), (-50, 10), (50, -10)]]
    highest_ratio = 10 / dataset.labelled.features["income"].min()
    features = transform_new_rows(dataset, tmp_path, HEADER + "".join(rows))
    assert features["derived"].tolist() == [0.2, highest_ratio, highest_ratio, 0]


def test_rule_imputes_a_constrained_column_but_nothing_from_it(tmp_path):
    dataset = build_credit_dataset(tmp_path, fills=[{"sum": "income", "plus": ["spending", "balance"]}])
    features = transform_new_rows(dataset, tmp_path, HEADER + "north,,30,1,low,No,5\nnorth,35,,1,low,No,5\n")
    np.testing.assert_array_equal(features[["income", "spending"]], [[35, 30], [35, np.nan]])
    assert "Rule(s) 1 of `fills` impute no value from a column that `monotone` constrains." in dataset.summary.notes


def test_directions_are_part_of_the_cache_key(tmp_path):
    configs = [{}, {"debt": "increasing"}, {"debt": "decreasing"}]
    keys = {hash_object(build_credit_dataset(tmp_path, monotone=monotone).get_fit_inputs()) for monotone in configs}
    assert len(keys) == len(configs)


def build_payments_dataset(directory, monotone, functions=("mean", "max", "count")):
    table = make_credit_table(row_count=100).assign(id=range(100))
    rng = np.random.default_rng(0)
    payments = pd.DataFrame({"id": rng.choice(table["id"], 400), "days_late": rng.integers(60, size=400)})
    tables = [{"file": "payments.csv", "aggregate": {"days_late": list(functions)}, "as_of": False}]
    files = {"train.csv": table, "payments.csv": payments}
    config = {"id": "id", "tables": tables, "monotone": monotone}
    return build_dataset_from_tables(directory, files, **CREDIT_CONFIG | config)


def test_column_of_a_side_table_constrains_its_aggregates(tmp_path):
    dataset = build_payments_dataset(tmp_path, {"days_late": "increasing"})
    assert dataset.preprocessor.constraints_.signs == {"days_late.mean": 1, "days_late.max": 1}


def test_unconstrained_aggregate_of_the_same_column_is_named(tmp_path):
    dataset = build_payments_dataset(tmp_path, {"days_late.mean": "increasing"})
    assert any("does not constrain 'days_late.max'" in note for note in dataset.summary.notes)


def test_column_with_an_aggregate_that_may_fall_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"'days_late\.distinct' may move the other way"):
        build_payments_dataset(tmp_path, {"days_late": "increasing"}, functions=["mean", "distinct"])
