"""The confidence intervals of score differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_rel

from foldwise.comparison.contributions import ScoreContributions
from foldwise.comparison.paired_tests import SMALL_SAMPLE_INFLATION, VARIANCE_INFLATION, compute_pairwise_differences
from foldwise.metrics.classification import LOG_LOSS
from foldwise.model_selection.folds import make_folds
from foldwise.postprocessing.predictions import Predictions
from tests.support.training import make_splitter


def test_log_loss_interval_is_an_inflated_paired_t_interval():
    rng = np.random.default_rng(1)
    y = rng.integers(2, size=900)
    y_scores = rng.dirichlet([3, 3], (2, 900))
    folds = make_folds(make_splitter(y), fold_count=3, repeat_count=1, holdout_fraction=0, seed=0)
    indices = np.concatenate([split.test_indices for split in folds.splits])
    contributions = []
    for y_score in y_scores:
        decomposition = ScoreContributions.from_predictions(LOG_LOSS, [Predictions(y_score, y).take(indices)], folds)
        contributions.append(replace(decomposition, by_fold=np.zeros(3)))
    low, high = ttest_rel(*np.log(y_scores[:, np.arange(900), y])).confidence_interval()
    inflation = VARIANCE_INFLATION + SMALL_SAMPLE_INFLATION / 900

    differences, half_widths = compute_pairwise_differences(contributions, alpha=0.05)

    assert differences[0, 1] == pytest.approx((low + high) / 2)
    assert half_widths[0, 1] == pytest.approx((high - low) / 2 * inflation**0.5)


def test_variance_between_folds_widens_the_interval():
    """A poor initialization affects all rows of its fold alike, so they count as one observation."""
    first_blocks, second_blocks = np.random.default_rng(0).normal(0, 1e-5, (2, 1000))
    reference = ScoreContributions(0, [second_blocks], np.zeros(5))
    uniform = ScoreContributions(0.05, [first_blocks], np.zeros(5))
    with_outlier_fold = replace(uniform, by_fold=np.array([0.04, -0.01, -0.01, -0.01, -0.01]))

    _, half_widths = compute_pairwise_differences([reference, uniform, with_outlier_fold], alpha=0.05)

    assert half_widths[0, 1] < 0.002
    assert half_widths[0, 2] > 0.05
