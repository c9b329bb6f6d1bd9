import numpy as np
import pytest

from foldwise.imputation.auto.blending import Candidate, fit_blend_weights


def fit_weights(noise_scales):
    rng = np.random.default_rng(0)
    expected = rng.normal(size=(20_000, 1))
    candidates = [Candidate("noisy", expected + rng.normal(0, scale, expected.shape)) for scale in noise_scales]
    return fit_blend_weights(candidates, expected, np.ones(len(expected), bool))


def test_independent_errors_are_weighted_by_their_inverse_variances():
    assert fit_weights([1, 2]) == pytest.approx([0.8, 0.2], abs=0.01)


def test_exact_candidate_has_all_weight():
    assert fit_weights([1, 0, 0.1]).tolist() == [0, 1, 0]
