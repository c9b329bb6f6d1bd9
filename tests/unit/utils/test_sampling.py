import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from foldwise.utils.sampling import create_independent_rng, sample_indices, sample_stratified_indices

IMBALANCED_LABELS = np.repeat([0, 1], [990, 10])


def test_independent_rng_differs_from_default_rng():
    assert create_independent_rng(0).random() != np.random.default_rng(0).random()


def test_small_input_is_not_subsampled():
    assert_array_equal(sample_indices(3, max_rows=5, random_state=0), [0, 1, 2])


def test_sampled_indices_are_sorted_and_unique():
    indices = sample_indices(100, max_rows=20, random_state=0)
    assert len(indices) == 20
    assert (np.diff(indices) > 0).all()


def test_stratified_sample_keeps_every_row_of_a_rare_class():
    indices, _ = sample_stratified_indices(IMBALANCED_LABELS, max_rows=100, random_state=0)
    assert_array_equal(np.bincount(IMBALANCED_LABELS[indices]), [90, 10])


def test_stratified_weights_restore_class_proportions():
    indices, sample_weight = sample_stratified_indices(IMBALANCED_LABELS, max_rows=100, random_state=0)
    assert_allclose(np.bincount(IMBALANCED_LABELS[indices], sample_weight), [99, 1])
