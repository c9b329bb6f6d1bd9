"""The detection of drift between the training data and a batch."""

import numpy as np
import pandas as pd
import pytest

from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.summary import JoinStatistics
from foldwise.inspection.drift import ColumnProfile, Proportions, TrainingProfile, measure_match_rates

ROW_COUNT = 500
COLUMNS = [
    ColumnSchema("height", "number"),
    ColumnSchema("weight", "number"),
    ColumnSchema("colour", "category", categories={"red": "red", "green": "green"}),
]
PREDICTION_COUNTS = {"are predicted as 'no'": 400, "are predicted as 'yes'": 100}


def make_features(seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "height": rng.normal(170, 10, ROW_COUNT),
            "weight": rng.normal(70, 10, ROW_COUNT),
            "colour": pd.Categorical(rng.choice(["red", "green"], ROW_COUNT)),
        }
    )


def make_join(matched_count):
    return JoinStatistics(
        table_name="plans", key="id", row_count=10, matched_count=matched_count, unused_key_count=0, file="plans.csv"
    )


@pytest.fixture(scope="module")
def profile():
    features = make_features(seed=0)
    return TrainingProfile(
        columns={
            column.name: ColumnProfile.from_values(features[column.name], column, np.arange(ROW_COUNT))
            for column in COLUMNS
        },
        match_rates=measure_match_rates([make_join(450)], ROW_COUNT),
        prediction_rates=[Proportions.from_counts(PREDICTION_COUNTS, ROW_COUNT)],
    )


@pytest.fixture
def batch():
    return make_features(seed=1)


def get_alerts(profile, batch, matched_count=450, prediction_counts=PREDICTION_COUNTS):
    drift = profile.compute_drift(batch, COLUMNS)
    return profile.get_alerts(
        drift, matches=[make_join(matched_count)], prediction_counts=prediction_counts, row_count=ROW_COUNT
    )


def test_batch_from_the_training_distribution_has_no_alert(profile, batch):
    assert get_alerts(profile, batch) == []


def test_single_row_has_no_alert(profile, batch):
    assert get_alerts(profile, batch.head(1).assign(height=np.nan)) == []


def test_missing_values_are_reported(profile, batch):
    batch.loc[:199, "height"] = np.nan
    assert profile.compute_drift(batch, COLUMNS).loc["height"].to_dict() == {
        "drift": 0.4,
        "gaps_in_training": 0,
        "gaps": 0.4,
        "alarm": "40% of the rows have a missing value, against 0% in training",
    }


def test_change_of_unit_is_reported(profile, batch):
    [alert] = get_alerts(profile, batch.assign(height=batch["height"] / 100))
    assert alert.startswith("In 'height', ")


def test_unseen_category_is_reported(profile, batch):
    [alert] = get_alerts(profile, batch.assign(colour=batch["colour"].cat.rename_categories({"red": "blue"})))
    assert "of the rows have an unseen category, against 0% in training" in alert


def test_swapped_columns_are_reported(profile, batch):
    assert get_alerts(profile, batch.rename(columns={"height": "weight", "weight": "height"})) == [
        "In 'height', the values appear to be swapped with 'weight'.",
        "In 'weight', the values appear to be swapped with 'height'.",
    ]


def test_lower_match_rate_is_reported(profile, batch):
    assert get_alerts(profile, batch, matched_count=50) == [
        "In plans, 10% of the rows have a matching key, against 90% in training. Is it the right table?"
    ]


def test_higher_match_rate_is_not_reported(profile, batch):
    assert get_alerts(profile, batch, matched_count=ROW_COUNT) == []


def test_change_in_predictions_is_reported(profile, batch):
    [alert] = get_alerts(profile, batch, prediction_counts=dict(zip(PREDICTION_COUNTS, [100, 400], strict=True)))
    assert alert.startswith("In the predictions, ")


def test_time_column_may_advance():
    column = ColumnSchema("year", "number")
    years = pd.Series(np.arange(100.0))
    profile = ColumnProfile.from_values(years, column, np.arange(len(years)), is_time=True)
    assert profile.measure_drift(years + 100, alpha=0.01).alert == ""


@pytest.mark.parametrize(("positive_count", "alert_count"), [(10, 1), (300, 0), (500, 1)])
def test_predictions_raise_an_alert_only_outside_the_range_of_the_references(positive_count, alert_count):
    references = [Proportions.from_counts({"are above 0": count}, ROW_COUNT) for count in (150, 400)]
    profile = TrainingProfile(columns={}, match_rates={}, prediction_rates=references)
    counts = {"are above 0": positive_count}
    alerts = profile.get_alerts(pd.DataFrame({"alarm": []}), matches=[], prediction_counts=counts, row_count=ROW_COUNT)
    assert len(alerts) == alert_count
