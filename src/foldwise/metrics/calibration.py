"""How well the probability of an event is calibrated."""

import warnings

import numpy as np
from scipy.special import logit
from sklearn.metrics import brier_score_loss

# A model that only predicts does not need statsmodels, which is slow to import.
lazy from statsmodels.genmod.families import Binomial
lazy from statsmodels.genmod.generalized_linear_model import GLM

from foldwise.metrics.sample_weights import normalize_weights

MIN_PROBABILITY = 1e-6


def compute_calibration_scores(
    is_event: np.ndarray, probability: np.ndarray, sample_weight: np.ndarray | None = None
) -> dict[str, float]:
    """Return the `brier_score`, and the `calibration_intercept` and `calibration_slope` where they are defined.

    The slope is ideally 1. The intercept, with the slope fixed at 1, is ideally 0 (Van Calster et al. 2016).
    """
    sample_weight = normalize_weights(sample_weight)
    brier_score = brier_score_loss(is_event, probability.clip(0, 1), pos_label=True, sample_weight=sample_weight)
    scores = {"brier_score": float(brier_score)}
    log_odds = logit(probability.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY))
    y = is_event.astype(float)
    if np.ptp(y) == 0 or np.ptp(log_odds) == 0:
        return scores

    constant = np.ones((len(y), 1))
    # Perfectly separated classes have no finite slope.
    classes_overlap = log_odds[is_event].min() < log_odds[~is_event].max()
    with warnings.catch_warnings(action="ignore"):
        [intercept] = GLM(y, constant, Binomial(), offset=log_odds, var_weights=sample_weight).fit().params
        scores["calibration_intercept"] = float(intercept)
        if classes_overlap:
            _, slope = GLM(y, np.column_stack([constant, log_odds]), Binomial(), var_weights=sample_weight).fit().params
            scores["calibration_slope"] = float(slope)
    return scores
