from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, t

from foldwise.pipeline.context import StepContext
from foldwise.postprocessing.conformal import ConformalIntervalEstimator
from foldwise.postprocessing.intervals import OutOfFoldRows
from foldwise.postprocessing.predictions import Predictions


def fit_estimator(rows):
    return ConformalIntervalEstimator(StepContext(task="regression"), coverage=0.9).fit(rows)


def predict_bounds(estimator, features):
    zeros = np.zeros(len(features))
    _, low, high = estimator.add_intervals(features, Predictions(zeros[:, None], zeros)).y_score.T
    return low, high


def test_a_new_row_gets_the_interval_of_its_category_frequency():
    rng = np.random.default_rng(0)
    row_indices = np.arange(2000)
    is_singleton = row_indices >= 1000
    features = pd.DataFrame({"ticket": np.where(is_singleton, row_indices, row_indices // 5).astype(str)})
    y = rng.normal(0, np.where(is_singleton, 10, 1))
    order = rng.permutation(2000)
    estimator = fit_estimator(OutOfFoldRows(features.iloc[order], y[order], np.zeros(2000), fold_sizes=[400] * 5))

    low, high = predict_bounds(estimator, pd.DataFrame({"ticket": ["100", "new"]}))

    assert (high - low).tolist() == pytest.approx([3.3, 33], rel=0.35)


@pytest.fixture(scope="module")
def single_fold_estimator():
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"x": rng.random(1000)})
    return fit_estimator(OutOfFoldRows(features, rng.normal(size=1000), np.zeros(1000), fold_sizes=[1000]))


def test_a_single_scored_fold_gives_the_width_of_the_normal_interval(single_fold_estimator):
    assert single_fold_estimator.describe() == {"coverage": 0.9, "median_width": pytest.approx(3.29, rel=0.1)}


def test_no_rows_give_empty_bounds(single_fold_estimator):
    low, high = predict_bounds(single_fold_estimator, pd.DataFrame({"x": []}))
    assert low.shape == high.shape == (0,)


@pytest.mark.parametrize("period_count", [1, 2, 4])
def test_intervals_cover_the_next_period_if_each_has_its_own_bias(period_count):
    rng = np.random.default_rng(0)
    features = pd.DataFrame({"x": rng.random(100 * period_count)})
    y_pred = np.full(len(features), -1e3)  # A non-negative target would clip the intervals at 0.
    coverages = []
    for _ in range(40):
        y = y_pred + rng.normal(0, 2, period_count).repeat(100) + rng.normal(size=len(features))
        rows = OutOfFoldRows(features, y, y_pred, fold_sizes=[100] * period_count, is_time_ordered=True)
        low, high = predict_bounds(fit_estimator(rows), features)
        next_period = norm(scale=np.hypot(2, 1))
        coverages.append(np.mean(next_period.cdf(high) - next_period.cdf(low)))
    assert 0.85 <= np.mean(coverages) <= 0.96


@pytest.mark.parametrize(("group_count", "expected_ratio"), [(5, t.ppf(0.95, 4) / norm.ppf(0.95)), (500, 1)])
def test_few_groups_widen_the_intervals_by_the_t_quantile(group_count, expected_ratio):
    groups = np.arange(1000) % group_count
    y = np.random.default_rng(0).normal(size=group_count)[groups]
    rows = OutOfFoldRows(pd.DataFrame({"x": np.arange(1000.0) // 500}), y, np.zeros(1000), fold_sizes=[200] * 5)
    ratio = fit_estimator(replace(rows, groups=groups)).median_width_ / fit_estimator(rows).median_width_
    assert ratio == pytest.approx(expected_ratio, rel=0.05)
