import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import Pipeline

from foldwise.features.row_metadata import VALIDATION_COLUMN, WEIGHT_COLUMN
from foldwise.steps.classifiers import EncodedClassifier
from foldwise.steps.regressors import EncodedRegressor
from foldwise.steps.resamplers import RandomUnder, Smote
from foldwise.steps.wrappers import Pooled


def test_weight_column_weights_the_fit_and_is_no_feature():
    X = pd.DataFrame({"x": [0.0, 1.0]})
    model = EncodedClassifier(DummyClassifier()).fit(X.assign(**{WEIGHT_COLUMN: [1.0, 3.0]}), [0, 1])
    assert model.predict_proba(X)[0].tolist() == [0.25, 0.75]


def test_weight_column_reaches_the_model_inside_a_pipeline_wrapper():
    X = pd.DataFrame({"x": [0.0, 1.0], "x2": [0.0, 1.0]})
    model = Pooled(Pipeline([("model", EncodedRegressor(DummyRegressor()))]), m=2)
    model.fit(X.assign(**{WEIGHT_COLUMN: [1.0, 3.0]}), [0.0, 4.0])
    assert model.predict(X).tolist() == [3.0, 3.0]


@pytest.mark.parametrize("sampler_class", [Smote, RandomUnder])
def test_resampler_weights_validation_rows_and_derives_no_row_from_them(sampler_class):
    y = np.tile(np.repeat([0, 1], [80, 20]), 2)
    validation_mask = np.arange(200) >= 100
    X = pd.DataFrame({"x": np.arange(200.0), VALIDATION_COLUMN: validation_mask})
    X_resampled, y_resampled = sampler_class(random_state=0).fit_resample(X, y)

    is_validation = X_resampled[VALIDATION_COLUMN].to_numpy()
    assert X_resampled["x"][is_validation].tolist() == list(range(100, 200))
    assert X_resampled["x"][~is_validation].max() < 100
    class_totals = np.bincount(y_resampled[is_validation], weights=X_resampled[WEIGHT_COLUMN][is_validation])
    assert class_totals[0] == pytest.approx(class_totals[1])
