"""ForestImputer."""

import numpy as np
import pandas as pd
import pytest

from foldwise.steps.missforest import ForestImputer


@pytest.fixture(scope="module")
def imputed_rows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.uniform(-1, 1, 600)})
    table["square"] = table["a"] ** 2
    table["c"] = np.where(table["a"] > 0.5, "m", rng.choice(["a", "z"], 600))
    missing_mask = rng.random(600) < 0.3
    table.loc[missing_mask, ["square", "c"]] = np.nan
    return ForestImputer(random_state=0).fit_transform(table)[missing_mask]


def test_categories_are_imputed_by_classification(imputed_rows):
    """A regression on the codes would impute "m", whose code is the mean of the other two, for every row."""
    assert ((imputed_rows["c"] == "m") == (imputed_rows["a"] > 0.5)).mean() > 0.93


def test_nonlinear_relation_is_restored(imputed_rows):
    assert (imputed_rows["square"] - imputed_rows["a"] ** 2).abs().mean() < 0.1


def test_single_column_gets_its_mean():
    assert ForestImputer().fit_transform([[1], [3], [np.nan]]).ravel().tolist() == [1, 3, 2]
