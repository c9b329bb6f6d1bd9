"""ColumnSelector and PairFeatures."""

import numpy as np
import pandas as pd
import pytest

from foldwise.steps.feature_sets import ColumnSelector, PairFeatures
from tests.support.steps import make_loans_table


@pytest.fixture(scope="module")
def pair_features():
    table = make_loans_table()
    return PairFeatures(random_state=0).fit(table.drop(columns="y"), table["y"])


@pytest.fixture
def extreme_rows():
    rows = make_loans_table().drop(columns="y").head(4)
    return rows.assign(debt=[6, 0, -1, np.nan], income=[3, 0, 1e-300, 1])


def test_pair_features_finds_ratio(pair_features):
    assert pair_features.selected_features_[0] == "debt / income"


def test_pair_feature_is_finite_or_missing(pair_features, extreme_rows):
    values = pair_features.transform(extreme_rows)["log(debt / income)"]
    assert values[0] == pytest.approx(np.log(2))
    assert not np.isinf(values).any()
    assert values[[1, 3]].isna().all()


def test_pair_values_are_not_logarithms(pair_features, extreme_rows):
    assert pair_features.compute_pair_values(extreme_rows)["debt / income"][0] == 2


def test_column_selector_skips_noise_and_duplicate_columns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 200))).add_prefix("x")
    X["category"] = rng.choice([*"uvwz"], 600)
    X["duplicate"] = X["x0"]
    y = 2 * X["x0"] + 1.2 * X["x1"] ** 2 + 2 * (X["category"] == "v") + rng.logistic(size=600) > 2
    selector = ColumnSelector(k=3).fit(X, y)
    assert set(selector.selected_features_) == {"x0", "x1", "category"}
    assert list(selector.transform(X)) == ["x0", "x1", "category"]
