"""Pseudo-random numbers derived from the values of a row."""

import numpy as np
from scipy.stats import kstest

from foldwise.features.row_hashing import draw_row_uniforms

MATRIX = np.arange(2000.0).reshape(1000, 2)


def test_draws_are_uniform():
    assert kstest(draw_row_uniforms(MATRIX, seed=0).ravel(), "uniform").pvalue > 0.01


def test_draws_are_independent_of_batch():
    np.testing.assert_array_equal(draw_row_uniforms(MATRIX[5:8], seed=0), draw_row_uniforms(MATRIX, seed=0)[5:8])


def test_draws_depend_on_seed():
    assert (draw_row_uniforms(MATRIX, seed=0) != draw_row_uniforms(MATRIX, seed=1)).all()


def test_sign_of_zero_and_nan_does_not_affect_draws():
    first_row, second_row = draw_row_uniforms(np.array([[0.0, np.nan], [-0.0, -np.nan]]), seed=0)
    np.testing.assert_array_equal(first_row, second_row)
