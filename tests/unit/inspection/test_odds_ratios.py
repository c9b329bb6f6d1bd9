import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.contingency_tables import Table2x2

from foldwise.inspection.odds_ratios import compute_odds_ratios
from tests.support.associations import make_associated_features


def test_odds_ratio_and_interval_match_statsmodels():
    features, y = make_associated_features()
    expected = Table2x2(pd.crosstab(features["category"], y > 0).to_numpy())
    [row] = compute_odds_ratios(features, y > 0).to_dict("records")
    assert row["odds_ratio"] == pytest.approx(expected.oddsratio, rel=0.03)
    assert (row["low"], row["high"]) == pytest.approx(expected.oddsratio_confint(), rel=0.03)


def test_zero_count_is_replaced_by_half_a_row():
    features = pd.DataFrame({"category": pd.Categorical(["a"] * 10 + ["b"] * 10)})
    [odds_ratio] = compute_odds_ratios(features, np.arange(20) < 5)["odds_ratio"]
    assert odds_ratio == pytest.approx(0.5 / 9.5)


def test_table_is_empty_without_categorical_columns():
    assert compute_odds_ratios(pd.DataFrame({"number": [1.0, 2.0]}), np.array([True, False])).empty
