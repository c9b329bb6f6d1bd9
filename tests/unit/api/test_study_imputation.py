"""The fallbacks of `Study.impute`."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from foldwise.api.study_imputation import impute_new_rows, select_imputer
from foldwise.completion.methods import TypedImputer
from foldwise.completion.new_rows import FittedTableImputer
from foldwise.completion.row_readers import FeatureReader
from foldwise.config.components import ComponentConfig
from foldwise.errors import InputWarning
from foldwise.steps.imputers import MeanImputer


@pytest.mark.parametrize(
    ("methods", "expected"), [(["native"], "auto"), (["native", "constant", "knn", "mean"], "knn")]
)
def test_default_without_best_restoring_imputer_estimates_values(methods, expected):
    imputers = {method: ComponentConfig(method=method) for method in methods}
    assert select_imputer(imputers, None, best_name=None).method == expected


def test_project_without_preprocessor_imputes_its_features():
    features = pd.DataFrame(
        {
            "fee": [1.5, 2.5, 3.5],
            "plan": pd.Categorical(["a", "a", "b"]),
            "paid": pd.Categorical(["True", "True", "False"]),
            "derived": [1.0, 2, 3],
        }
    )
    imputer = FittedTableImputer.fit(TypedImputer(MeanImputer()), FeatureReader(features, {}), features)
    rows = pd.DataFrame({"plan": ["new", None], "fee": [None, 9.0], "paid": pd.array([False, None])})
    with pytest.warns(InputWarning, match="earlier version"):
        imputed = impute_new_rows(imputer, rows, target_name="y", indicators=False)
    assert_frame_equal(imputed, rows.fillna({"plan": "a", "fee": 2.5, "paid": True}))


@pytest.mark.parametrize("empty_value", [None, float("nan")])
def test_empty_boolean_column_gets_booleans(empty_value):
    features = pd.DataFrame({"fee": [1.5, 2.5, 3.5], "paid": pd.Categorical(["False", "True", "False"])})
    imputer = FittedTableImputer.fit(TypedImputer(MeanImputer()), FeatureReader(features, {}), features)
    rows = pd.DataFrame({"fee": [9.0], "paid": [empty_value]})
    with pytest.warns(InputWarning, match="earlier version"):
        imputed = impute_new_rows(imputer, rows, target_name="y", indicators=False)
    assert imputed["paid"].tolist()[0] is False
