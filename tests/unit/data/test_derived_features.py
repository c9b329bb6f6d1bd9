"""The derived columns of the config's `features`."""

import pytest

from foldwise.errors import InputError
from tests.support.datasets import build_dataset_from_tables, get_feature_values, transform_new_rows

TRAIN_CSV = "p,q,a,b,y\nYes,yes,6,3,m\nNo,,1,0,n\n,,2,,m\nYes,No,1,4,n\n"


def test_count_is_missing_only_if_all_terms_are(tmp_path):
    feature = {"name": "count", "method": "count", "of": ["p", "q"]}
    dataset = build_dataset_from_tables(tmp_path, TRAIN_CSV, features=[feature])
    assert get_feature_values(dataset, "count") == [2, 0, None, 1]


def test_ratio_is_missing_for_a_zero_or_missing_divisor(tmp_path):
    feature = {"name": "ratio", "method": "ratio", "of": ["a", "b"]}
    dataset = build_dataset_from_tables(tmp_path, TRAIN_CSV, features=[feature])
    assert get_feature_values(dataset, "ratio") == [2, None, None, 0.25]


def test_term_that_names_no_column_is_a_constant(tmp_path):
    features = [
        {"name": "days", "method": "difference", "of": ["2024-01-01", "born"]},
        {"name": "age", "method": "ratio", "of": ["days", 365.25]},
        {"name": "double", "method": "product", "of": [2020, 2]},
    ]
    text = "born,2020,y\n1984-01-01,1,p\n2004-01-01,3,q\n"
    dataset = build_dataset_from_tables(tmp_path, text, features=features, drop=["days", "born"])
    assert get_feature_values(dataset, "age") == [40, 20]
    assert get_feature_values(dataset, "double") == [2, 6]
    assert transform_new_rows(dataset, tmp_path, text).equals(dataset.labelled.features)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([{"name": "a", "method": "sum", "of": ["b"]}], "a column named 'a' already exists"),
        (
            [{"name": "first", "method": "sum", "of": ["second"]}, {"name": "second", "method": "sum", "of": ["a"]}],
            "cannot use 'second': it is not available at that step",
        ),
    ],
)
def test_invalid_feature_raises(tmp_path, features, message):
    with pytest.raises(InputError, match=message):
        build_dataset_from_tables(tmp_path, TRAIN_CSV, features=features)
