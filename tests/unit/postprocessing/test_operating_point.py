import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.postprocessing.class_decisions import ClassDecisionRule
from foldwise.postprocessing.decision_weights import compute_f1_weights
from foldwise.postprocessing.operating_point import OperatingPoint
from tests.support.probabilities import simulate_rare_event


@pytest.mark.parametrize(
    ("key", "value", "rate_name"),
    [("min_recall", 0.9, "recall"), ("min_precision", 0.7, "precision"), ("flag_share", 0.1, "share")],
)
def test_an_operating_point_holds_on_new_rows(key, value, rate_name):
    operating_point = OperatingPoint(key, value, class_index=0)
    y_test, y_score_test = simulate_rare_event(20_000, seed=99)
    rates = []
    for seed in range(20):
        y, y_score = simulate_rare_event(600, seed)
        rule = ClassDecisionRule.from_scores(y_score, y, compute_f1_weights, operating_point=operating_point)
        rates.append(operating_point.compute_rates(y_test, rule.predict(y_score_test).y_pred)[rate_name])
    assert value - 0.005 < np.mean(rates) < value + 0.04


@given(st.integers(0, 99), st.floats(0.05, 0.95))
def test_tied_rows_are_flagged_together_and_within_the_share(seed, share):
    y, y_score = simulate_rare_event(200, seed)
    y_score = y_score.round(1)
    threshold = OperatingPoint("flag_share", share, class_index=0).find_threshold(y_score, y, np.ones(200))
    assert np.mean(y_score[:, 0] >= threshold) <= share + 1e-9


def test_an_unreachable_precision_flags_no_row():
    y_score = np.array([[0.4, 0.6], [0.3, 0.7]])
    operating_point = OperatingPoint("min_precision", 0.9, class_index=0)
    assert operating_point.find_threshold(y_score, np.array([1, 0]), np.ones(2)) > 1
