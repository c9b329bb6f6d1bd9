import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from statsmodels.discrete.discrete_model import Logit

from foldwise.metrics.calibration import compute_calibration_scores
from tests.support.probabilities import simulate_rare_event

Y, Y_SCORE = simulate_rare_event(3000)
IS_EVENT = Y == 0
OVERCONFIDENT_PROBABILITY = expit(1.4 * logit(Y_SCORE[:, 0]) + 0.3)


@pytest.fixture(scope="module")
def scores():
    return compute_calibration_scores(IS_EVENT, OVERCONFIDENT_PROBABILITY)


def test_the_brier_score_is_the_mean_squared_error(scores):
    assert scores["brier_score"] == pytest.approx(np.mean((OVERCONFIDENT_PROBABILITY - IS_EVENT) ** 2))


def test_the_slope_matches_scikit_learn_and_the_distortion(scores):
    model = LogisticRegression(C=np.inf, tol=1e-9).fit(logit(OVERCONFIDENT_PROBABILITY)[:, None], IS_EVENT)
    expected = model.coef_.item()
    assert scores["calibration_slope"] == pytest.approx(expected, rel=1e-3)
    assert expected == pytest.approx(1 / 1.4, abs=0.06)


def test_the_intercept_matches_statsmodels(scores):
    [expected] = Logit(IS_EVENT, np.ones(3000), offset=logit(OVERCONFIDENT_PROBABILITY)).fit(disp=False).params
    assert scores["calibration_intercept"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("probability", "expected_names"),
    [([0.3, 0.3, 0.3], ["brier_score"]), ([0.1, 0.2, 0.9], ["brier_score", "calibration_intercept"])],
    ids=["constant", "separated"],
)
def test_undefined_scores_are_omitted(probability, expected_names):
    assert list(compute_calibration_scores(np.array([False, False, True]), np.array(probability))) == expected_names
