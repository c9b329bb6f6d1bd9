"""A simulation of the family-wise error rates of the report's association tests."""

import numpy as np
import pytest

from foldwise.inspection.associations import compute_feature_associations, compute_missingness_associations
from foldwise.inspection.odds_ratios import compute_odds_ratios
from tests.support.associations import make_irregular_noise

SIMULATION_COUNT = 40


@pytest.mark.parametrize(
    ("row_count", "class_proportions"), [(500, [0.98, 0.02]), (3000, [0.98, 0.02]), (600, [0.8, 0.18, 0.02])]
)
def test_noise_is_rarely_significant_with_a_rare_class(row_count, class_proportions):
    rng = np.random.default_rng(0)
    n_classes = len(class_proportions)
    has_feature_error = []
    has_missingness_error = []
    has_odds_ratio_error = []
    for _ in range(SIMULATION_COUNT):
        features = make_irregular_noise(rng, row_count)
        y = rng.choice(n_classes, row_count, p=class_proportions)
        has_feature_error.append(compute_feature_associations(features, y)["p_holm"].min() < 0.05)
        has_missingness_error.append(compute_missingness_associations(features.isna(), y)["p_holm"].min() < 0.05)
        odds_ratios = compute_odds_ratios(features, y == n_classes - 1)
        has_odds_ratio_error.append(((odds_ratios["low"] > 1) | (odds_ratios["high"] < 1)).any())
    assert np.mean(has_feature_error) <= 0.1
    assert np.mean(has_missingness_error) <= 0.1
    assert np.mean(has_odds_ratio_error) <= 0.1
