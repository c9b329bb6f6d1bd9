import numpy as np
import pytest

from foldwise.postprocessing.linear_correction import LinearCorrection


@pytest.mark.parametrize(("error_power", "expected_shift"), [(2, 3), (1, 3 * np.log(2))], ids=["mean", "median"])
def test_predictions_are_shifted_to_the_optimum_of_the_loss(error_power, expected_shift):
    rng = np.random.default_rng(0)
    y_pred = rng.uniform(10, 20, 5000)
    y = y_pred + rng.exponential(3, 5000)
    [corrected] = LinearCorrection.from_predictions(y_pred, y, error_power).predict(np.array([[15.0]])).y_pred
    assert corrected - 15 == pytest.approx(expected_shift, abs=0.15)


@pytest.mark.parametrize(("minimum", "expected"), [(0, 0), (-1, -50)])
def test_predictions_are_clipped_at_zero_only_for_a_non_negative_target(minimum, expected):
    y = np.linspace(minimum, 10, 100)
    correction = LinearCorrection.from_predictions(y, y, error_power=2)
    assert correction.predict(np.array([[-50.0]])).y_pred == pytest.approx([expected])


def get_parameters(correction):
    return correction.intercept, correction.slope


def is_identity(correction):
    return get_parameters(correction) == (0, 1)


@pytest.mark.parametrize("error_power", [1, 2])
@pytest.mark.parametrize("degrees_of_freedom", [2.5, 100])
def test_unbiased_predictions_are_rarely_changed(error_power, degrees_of_freedom):
    rng = np.random.default_rng(0)
    y_preds = rng.normal(size=(100, 400))
    targets = y_preds + rng.standard_t(degrees_of_freedom, (100, 400))
    corrections = [
        LinearCorrection.from_predictions(y_pred, y, error_power) for y_pred, y in zip(y_preds, targets, strict=True)
    ]
    assert sum(map(is_identity, corrections)) >= 90


@pytest.mark.parametrize("error_power", [1, 2])
@pytest.mark.parametrize("slope", [0.5, 1.5])
def test_wrong_slope_is_corrected(error_power, slope):
    rng = np.random.default_rng(0)
    y_pred = rng.normal(10, 2, 1000)
    correction = LinearCorrection.from_predictions(y_pred, 3 + slope * y_pred + rng.normal(size=1000), error_power)
    assert correction.slope == pytest.approx(slope, abs=0.05)
    assert correction.intercept == pytest.approx(3, abs=0.5)


def test_one_extreme_prediction_does_not_change_the_slope():
    rng = np.random.default_rng(0)
    y_pred = rng.normal(size=400)
    y = y_pred + rng.normal(0, 0.3, 400)
    y_pred[0] = 200
    assert LinearCorrection.from_predictions(y_pred, y, error_power=2).slope == 1


def test_error_that_the_rows_of_a_fold_share_is_not_a_bias():
    rng = np.random.default_rng(0)
    y_pred = rng.normal(size=2000)
    y = y_pred + np.repeat([2, -1, 1.5, -0.5], 500) + rng.normal(size=2000)
    assert is_identity(LinearCorrection.from_predictions(y_pred, y, error_power=2))


@pytest.mark.parametrize("error_power", [1, 2])
def test_intercept_follows_a_trend_within_a_single_fold(error_power):
    rng = np.random.default_rng(0)
    y_pred = rng.normal(size=100)
    y = y_pred + np.linspace(0, 4, 100) + rng.normal(size=100)
    assert LinearCorrection.from_predictions(y_pred, y, error_power).intercept == pytest.approx(2, abs=0.3)


def test_order_of_the_predictions_is_never_reversed():
    y_pred = np.linspace(0, 1, 100)
    assert LinearCorrection.from_predictions(y_pred, -4 * y_pred, error_power=2).slope == 0


@pytest.mark.parametrize("scale", [1e-12, 1e40])
def test_correction_is_independent_of_the_scale(scale):
    rng = np.random.default_rng(0)
    y_pred = rng.normal(size=300)
    y = 1 + 2 * y_pred + rng.normal(size=300)
    expected = LinearCorrection.from_predictions(y_pred, y, error_power=2)
    scaled = LinearCorrection.from_predictions(scale * y_pred, scale * y, error_power=2)
    assert (scaled.intercept / scale, scaled.slope) == pytest.approx(get_parameters(expected))


def test_too_few_rows_give_the_identity():
    assert is_identity(LinearCorrection.from_predictions(np.arange(3.0), np.array([5.0, 8, 11]), error_power=2))


def test_offset_between_two_fits_of_a_nearly_constant_model_is_not_amplified():
    signal, noise = np.random.default_rng(0).normal(size=(2, 1000))
    y = signal + 0.3 * noise
    correction = LinearCorrection.from_predictions(0.01 * signal, y, error_power=2)
    errors = correction.calibrate(0.01 * signal + 0.03) - y
    assert np.sqrt(np.mean(errors**2)) < y.std()
