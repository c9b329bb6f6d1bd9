"""MultipleImputer."""

import numpy as np
import pandas as pd
import pytest

from foldwise.steps.multiple import MultipleImputer


@pytest.fixture(scope="module")
def imputed_rows():
    """Eight imputations of the incomplete rows, where `b` is `2 * a` plus unit noise and 60% of `c` is "u"."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=2000)})
    categories = np.where(rng.random(2000) < 0.6, "u", rng.choice(["v", "w"], 2000))
    table["b"] = 2 * table["a"] + rng.normal(size=2000)
    table["c"] = categories
    missing_mask = rng.random(2000) < 0.3
    table.loc[missing_mask, ["b", "c"]] = np.nan
    return MultipleImputer(m=8, random_state=0).fit_transform(table)[missing_mask]


def test_imputations_vary_by_residual_standard_deviation(imputed_rows):
    assert imputed_rows.filter(regex="^b").std(axis=1).mean() == pytest.approx(1, abs=0.1)


def test_imputations_follow_regression_line(imputed_rows):
    slope, _ = np.polyfit(imputed_rows["a"], imputed_rows.filter(regex="^b").mean(axis=1), deg=1)
    assert slope == pytest.approx(2, abs=0.1)


def test_categories_are_drawn_by_frequency(imputed_rows):
    assert (imputed_rows.filter(regex="^c") == "u").mean(axis=None) == pytest.approx(0.6, abs=0.05)
