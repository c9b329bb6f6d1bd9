import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.metrics import log_loss

from foldwise.postprocessing import calibration
from foldwise.postprocessing.calibration import ProbabilityCalibrator
from tests.support.probabilities import simulate_classes


@pytest.mark.parametrize("priors", [[0.95, 0.05], [0.8, 0.12, 0.05, 0.03]])
def test_calibration_undoes_resampling_and_overconfidence(priors):
    y, true_probabilities = simulate_classes(8000, priors)
    distorted = (true_probabilities / priors) ** 1.5
    distorted /= distorted.sum(axis=1, keepdims=True)

    calibrator = ProbabilityCalibrator.from_scores(distorted[:4000], y[:4000], np.ones(4000))
    calibrated = calibrator.transform(distorted[4000:])

    assert log_loss(y[4000:], calibrated) < log_loss(y[4000:], true_probabilities[4000:]) + 0.01
    assert calibrated.mean(axis=0) == pytest.approx(priors, abs=0.012)


@pytest.mark.parametrize("shrinkage", [1e-5, 1e-4, 1e-3, 1e-2, 1e-1])
def test_the_offset_of_another_fit_is_not_amplified_in_nearly_constant_scores(shrinkage):
    y, true_probabilities = simulate_classes(400, [0.6, 0.4])
    y_score = np.array([0.6, 0.4]) + shrinkage * (true_probabilities - [0.6, 0.4])

    calibrator = ProbabilityCalibrator.from_scores(y_score, y, np.ones(400))
    calibrated = calibrator.transform(y_score + np.array([0.005, -0.005]))

    assert log_loss(y, calibrated) < log_loss(y, y_score) + 0.03


def test_a_mixing_weight_of_zero_leaves_probabilities_unchanged():
    _, y_score = simulate_classes(10, [0.5, 0.5])
    calibrator = ProbabilityCalibrator(3 * np.eye(2), np.ones((2, 1)), probability_offset=0, mixing_weight=0)
    np.testing.assert_array_equal(calibrator.transform(y_score), y_score)


def test_order_of_two_classes_is_never_reversed():
    probabilities = np.linspace(0.01, 0.99, 1000)
    y = (np.random.default_rng(0).random(1000) > probabilities).astype(int)
    y_score = np.column_stack([1 - probabilities, probabilities])
    calibrated = ProbabilityCalibrator.from_scores(y_score, y, np.ones(1000)).transform(y_score)[:, 1]
    assert (np.diff(calibrated) > 0).all()
    np.testing.assert_allclose(calibrated, y.mean(), atol=0.01)


def test_many_classes_reach_the_loss_of_the_plain_solver_in_fewer_evaluations(monkeypatch):
    priors = 1 / np.arange(1, 31) ** 1.3
    y, true_probabilities = simulate_classes(3000, priors / priors.sum(), signal=2)
    distorted = (true_probabilities / priors) ** 0.7
    distorted /= distorted.sum(axis=1, keepdims=True)
    evaluation_counts = []

    def count_evaluations(*args, **kwargs):
        solution = minimize(*args, **kwargs)
        evaluation_counts.append(solution.nfev)
        return solution

    def compute_test_loss():
        calibrator = ProbabilityCalibrator.from_scores(distorted[:2000], y[:2000], np.ones(2000))
        return log_loss(y[2000:], calibrator.transform(distorted[2000:]), labels=range(30))

    monkeypatch.setattr(calibration, "minimize", count_evaluations)
    loss = compute_test_loss()
    monkeypatch.setattr(calibration, "MAX_ORDINARY_CLASS_COUNT", 30)
    assert loss < 1.02 * compute_test_loss()
    assert evaluation_counts[0] < evaluation_counts[1] / 2
