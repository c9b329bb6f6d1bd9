"""Adapters for custom imputers and resamplers."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from foldwise.errors import InputError
from foldwise.steps.adapters import CustomImputer, CustomResampler

X = pd.DataFrame({"age": [20, 30, 70, None], "plan": ["basic", "plus", "plus", None]})


def test_rescaled_values_are_mapped_back():
    imputer = CustomImputer(estimator=make_pipeline(SimpleImputer(), StandardScaler()))
    assert imputer.fit_transform(X).iloc[-1].tolist() == pytest.approx([40, "plus"])


def test_reordered_columns_are_matched_by_name():
    estimator = make_column_transformer(
        (SimpleImputer(strategy="most_frequent"), ["plan"]), (SimpleImputer(strategy="median"), ["age"])
    )
    assert CustomImputer(estimator=estimator, as_frame=True).fit_transform(X).iloc[-1].tolist() == [30, "plus"]


@pytest.mark.parametrize("estimator", [FunctionTransformer(), SimpleImputer(add_indicator=True)])
def test_output_with_missing_values_or_other_columns_is_rejected(estimator):
    with pytest.raises(InputError, match="must return its input columns without missing values"):
        CustomImputer(estimator=estimator).fit(X)


@pytest.mark.parametrize("as_frame", [False, True])
def test_custom_resampler_returns_typed_rows(as_frame):
    sampler = CustomResampler(estimator=RandomOverSampler(), as_frame=as_frame)
    X_resampled, y_resampled = sampler.fit_resample(X.dropna(), np.array([0, 0, 1]))
    assert X_resampled[y_resampled == 1].to_numpy().tolist() == [[70, "plus"], [70, "plus"]]
