"""EncodedRegressor, LogTarget and HurdleRegressor."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression

from foldwise.errors import NotApplicableError
from foldwise.steps.regressors import EncodedRegressor, HurdleRegressor, LogTarget

X = np.arange(101.0)[:, None]
LINEAR_TARGET = 10 * X.ravel()
SKEWED_TARGET = np.exp(X.ravel() / 10)


def test_clip_share_prevents_extrapolation():
    model = EncodedRegressor(LinearRegression(), clip_share=0.25).fit(X, LINEAR_TARGET)
    assert model.predict([[-1e6], [1e6]]) == pytest.approx([250, 750])


def test_shap_values_are_scaled_to_target_unit():
    model = EncodedRegressor(LinearRegression(), scale_target=True).fit(X, LINEAR_TARGET)
    values, unit = model.align_shap_values(np.array([[2.0]]), "log-odds", n_outputs=1)
    np.testing.assert_allclose(values, [[[2 * LINEAR_TARGET.std()]]])
    assert unit == "units"


@pytest.mark.parametrize(
    "y", [LINEAR_TARGET, SKEWED_TARGET - 2, np.ones(101)], ids=["symmetric", "negative", "constant"]
)
def test_log_target_requires_skewed_non_negative_target(y):
    with pytest.raises(NotApplicableError, match="requires a skewed, non-negative target"):
        LogTarget(LinearRegression()).fit(X, y)


def test_log_target_with_zeros_preserves_mean():
    y = SKEWED_TARGET - 1
    assert LogTarget(DummyRegressor()).fit(X, y).predict(X).mean() == pytest.approx(y.mean())


def test_log_target_fits_power_law_of_skewed_feature():
    model = LogTarget(LinearRegression()).fit(SKEWED_TARGET[:, None], SKEWED_TARGET**2)
    assert model.predict([[30]]) == pytest.approx([900])


def test_hurdle_weights_phases_by_gate_probability():
    model = HurdleRegressor(DummyClassifier(), DummyRegressor()).fit(X[:4], [2, 2, 10, 30])
    assert model.reason_.constant_.item() == 20
    assert model.predict(X[:1]) == pytest.approx([11])


def test_hurdle_without_point_mass_fits_reason_on_all_rows():
    model = HurdleRegressor(DummyClassifier(), DummyRegressor()).fit(X, LINEAR_TARGET)
    assert model.reason_.constant_.item() == LINEAR_TARGET.mean()
