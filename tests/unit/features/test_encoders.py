"""Encoders of single columns."""

import pickle

import numpy as np
import pandas as pd

from foldwise.features.encoders import (
    DateEncoder,
    HighCardinalityEncoder,
    MultipleChoiceEncoder,
    PoolingEncoder,
    TargetSummary,
)
from foldwise.features.inner_folds import InnerFolds
from foldwise.tasks.registry import get_task


def get_feature_names(encoder):
    return [feature.name for feature in encoder.features]


def fit_date_encoder(table, y=None):
    modeling = get_task("regression").modeling
    return DateEncoder("day", table, y, reference_columns=[], is_only_date=True, modeling=modeling)


def test_month_is_omitted_for_less_than_one_year():
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=100)})
    assert get_feature_names(fit_date_encoder(table)) == ["day (weekday)"]


def test_trend_adds_whole_years_before_last_training_day():
    table = pd.DataFrame({"day": pd.date_range("2020-01-06", periods=200, freq="7D")})
    encoder = fit_date_encoder(table, y=np.arange(200.0))
    assert get_feature_names(encoder) == ["day (month)", "day (years back)"]
    new_rows = pd.DataFrame({"day": pd.to_datetime(["2021-03-01", "2030-07-01", None])})
    np.testing.assert_array_equal(encoder.transform(new_rows), [[3, 2], [7, 0], [np.nan, np.nan]])


def test_choices_are_encoded_by_flags():
    encoder = MultipleChoiceEncoder("pets", pd.Series(["cat; dog", "dog"] * 5 + ["eel"]), np.arange(11))
    assert get_feature_names(encoder) == ["pets (has “cat”)", "pets (has “dog”)"]
    encoded = encoder.transform(pd.DataFrame({"pets": ["cat; fish", None]}))
    np.testing.assert_array_equal(encoded, [[1, 0], [np.nan, np.nan]])


def test_high_cardinality_encoder_gives_frequency_and_target_mean():
    table = pd.DataFrame({"town": ["north"] * 15 + ["south"] * 5})
    summary = TargetSummary(["mean"], np.repeat([1.0, 5.0], [15, 5]), "continuous", smooth=0)
    encoder = HighCardinalityEncoder("town", table["town"], np.arange(20))
    training_values = encoder.fit_transform(table, [summary], InnerFolds(table, random_state=0))
    # The frequency of a training row excludes the row itself.
    np.testing.assert_allclose(training_values[0], [np.log1p(14), 1])
    new_values = encoder.transform(pd.DataFrame({"town": ["south", "unknown", None]}))
    np.testing.assert_allclose(new_values, [[np.log1p(5), 5], [0, 2], [np.nan, np.nan]])
    assert encoder.transform(table.head(0)).shape == (0, 2)


def test_rare_and_unknown_categories_share_one_code():
    values = pd.Series(["a"] * 5 + ["b"] * 4 + ["c"])
    encoder = PoolingEncoder("v", values, np.arange(10))
    assert encoder.features[0].categories.categories.tolist() == ["a", "(rare)"]
    encoded = encoder.transform(pd.DataFrame({"v": ["a", "b", "c", "new", None]}))
    np.testing.assert_array_equal(encoded.ravel(), [0, 1, 1, 1, np.nan])


def test_rows_of_one_entity_count_once():
    values = pd.Series(["a"] * 5 + ["b"] * 5)
    encoder = PoolingEncoder("v", values, np.array([0, 1, 2, 3, 4, 5, 5, 5, 5, 5]))
    assert encoder.features[0].categories.categories.tolist() == ["a", "(rare)"]


def test_high_cardinality_encoder_stores_no_name_and_no_label_of_a_single_row():
    table = pd.DataFrame({"name": ["Northtown"] * 18 + ["Ann", "Bob"]})
    summary = TargetSummary(["mean"], np.array([0.0] * 19 + [1.0]), "continuous")
    encoder = HighCardinalityEncoder("name", table["name"], np.arange(20))
    encoder.fit_transform(table, [summary], InnerFolds(table, random_state=0))
    encoded = encoder.transform(pd.DataFrame({"name": ["Ann", "Bob", "unknown", "northtown"]}))
    np.testing.assert_allclose(encoded[:3], [[0, (1 + 10 * 0.05) / (2 + 10)]] * 3)
    assert encoded[3, 0] == np.log1p(18)
    assert b"orthtown" not in pickle.dumps(encoder)
