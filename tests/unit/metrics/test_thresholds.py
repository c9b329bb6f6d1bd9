import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.metrics import confusion_matrix, precision_score, recall_score

from foldwise.metrics.thresholds import compute_gains_table, compute_threshold_table
from tests.support.probabilities import simulate_rare_event

Y, Y_SCORE = simulate_rare_event(3000)
IS_EVENT = Y == 0
PROBABILITY = expit(1.4 * logit(Y_SCORE[:, 0]) + 0.3)


def test_the_threshold_table_matches_scikit_learn():
    for row in compute_threshold_table(IS_EVENT, PROBABILITY).itertuples():
        is_flagged = row.threshold <= PROBABILITY
        true_negatives, false_positives, false_negatives, true_positives = confusion_matrix(IS_EVENT, is_flagged).flat
        threshold_odds = row.threshold / (1 - row.threshold)
        assert row.recall == pytest.approx(recall_score(IS_EVENT, is_flagged))
        assert row.precision == pytest.approx(precision_score(IS_EVENT, is_flagged))
        assert row.missed == false_negatives
        assert row.false_alarms == false_positives
        assert row.specificity == pytest.approx(true_negatives / (true_negatives + false_positives))
        assert row.net_benefit == pytest.approx((true_positives - false_positives * threshold_odds) / 3000)


def test_gain_and_lift_are_the_recall_and_relative_precision_of_the_top_deciles():
    is_in_top_three = np.quantile(PROBABILITY, 0.7) <= PROBABILITY
    third_decile = compute_gains_table(IS_EVENT, PROBABILITY).set_index("decile").loc[3]
    assert third_decile["gain"] == pytest.approx(recall_score(IS_EVENT, is_in_top_three))
    expected_lift = precision_score(IS_EVENT, is_in_top_three) / IS_EVENT.mean()
    assert third_decile["cumulative_lift"] == pytest.approx(expected_lift)


def test_tied_probabilities_have_no_lift_whatever_the_row_order():
    table = compute_gains_table(np.sort(IS_EVENT), np.full(3000, 0.2))
    assert table["lift"].tolist() == pytest.approx([1] * 10)
