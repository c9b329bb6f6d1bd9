"""Forward stagewise selection on binned columns."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.features.stagewise import (
    ClassificationResiduals,
    RegressionResiduals,
    bin_columns,
    score_columns,
    select_forward,
)


@given(st.lists(st.sampled_from([0, 0, 0, 1, 2.5, np.nan]), min_size=1, max_size=30).map(np.array))
def test_bins_preserve_order_ties_and_missing_values(values):
    bins = bin_columns(values[:, None]).ravel().astype(int)
    observed_mask = ~np.isnan(values)
    np.testing.assert_array_equal(bins > 0, observed_mask)
    assert pd.Series(bins).groupby(values).nunique().le(1).all()
    bins_by_value = bins[observed_mask][np.argsort(values[observed_mask])]
    assert (np.diff(bins_by_value) >= 0).all()


def test_scores_of_noise_are_standard_normal():
    rng = np.random.default_rng(0)
    residuals = ClassificationResiduals(rng.integers(2, size=1000), np.full((1000, 2), 0.5))
    scores = score_columns(bin_columns(rng.normal(size=(1000, 400))), residuals)
    assert scores.mean() == pytest.approx(0, abs=0.2)
    assert scores.std() == pytest.approx(1, abs=0.2)


def test_selection_orders_groups_by_effect_and_stops_at_min_score():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(600, 4))
    y = matrix[:, 0] + 2 * matrix[:, 2] + rng.normal(size=600)
    residuals = RegressionResiduals(y, np.zeros((600, 1)))
    column_groups = np.array([10, 11, 12, 13])
    assert select_forward(bin_columns(matrix), column_groups, residuals, max_count=4, min_score=3) == [12, 10]


@pytest.mark.parametrize("row_count", [150, 2000])
@pytest.mark.parametrize("mass_values", [[0.0], [-1.0, 0.3], [-9.0, 9.0]])
def test_point_mass_has_its_own_bin(row_count, mass_values):
    values = np.random.default_rng(0).normal(size=row_count)
    for offset, mass_value in enumerate(mass_values):
        values[offset::8] = mass_value
    bins = bin_columns(values[:, None]).ravel()
    for offset, mass_value in enumerate(mass_values):
        np.testing.assert_array_equal(bins == bins[offset], values == mass_value)


def test_effect_of_a_point_mass_is_not_cancelled_by_the_values_below_it():
    rng = np.random.default_rng(0)
    values = rng.uniform(size=2000)
    is_mass = (values > 0.49) & (values < 0.63)
    event_rates = np.select([is_mass, (values > 0.38) & (values <= 0.49)], [0.36, 0], 0.2)
    y = (rng.random(2000) < event_rates).astype(int)
    residuals = ClassificationResiduals(y, np.tile([0.8, 0.2], (2000, 1)))
    [score] = score_columns(bin_columns(np.where(is_mass, 0.5, values)[:, None]), residuals)
    assert score > 6
