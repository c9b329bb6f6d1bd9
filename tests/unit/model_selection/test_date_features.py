"""Date features must not make the model depend on the calendar, which would cause drift on later rows."""

import numpy as np
import pandas as pd
import pytest

from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table
from tests.support.training import make_trainer, preprocess_fold


@pytest.mark.parametrize("model", ["logistic", "lightgbm"])
def test_shifting_all_dates_by_a_year_barely_changes_predictions(tmp_path, model):
    rng = np.random.default_rng(0)
    time = rng.random(3000)
    tenure = rng.integers(1000, size=3000)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta((1095 * time).round(), "D")
    y = 1 - 2 * time - tenure / 250 + rng.logistic(size=3000) > 0
    table = pd.DataFrame({"joined": day - pd.to_timedelta(tenure, "D"), "day": day, "y": y})
    dataset = build_dataset_from_tables(tmp_path, table)
    preprocessor, fold = preprocess_fold(dataset)
    estimator, _ = make_trainer(model).fit(fold)
    features = dataset.labelled.features

    original = estimator.predict_proba(preprocessor.transform(features))[:, 1]
    shifted = estimator.predict_proba(preprocessor.transform(features + pd.DateOffset(years=1)))[:, 1]

    assert shifted.mean() == pytest.approx(original.mean(), abs=0.01)
    # The interval between the two dates is still learned.
    assert np.corrcoef(original, tenure)[0, 1] < -0.6


@pytest.fixture
def dataset(tmp_path):
    born = pd.date_range("1940-01-01", "2005-01-01", periods=300).floor("D")
    table = make_classification_table(300).assign(born=born, year=np.arange(300) % 7)
    return build_dataset_from_tables(tmp_path, table, id="id", time_by="year")


def test_single_birth_date_is_a_feature(dataset):
    _, fold = preprocess_fold(dataset)
    assert "born" in fold.X_train


def test_numeric_time_column_is_not_a_feature(dataset):
    assert "year" not in dataset.labelled.features
