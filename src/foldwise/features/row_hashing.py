"""Pseudo-random numbers derived from the values of a row, so that a draw does not depend on the batch."""

import numpy as np
import pandas as pd

from foldwise.utils.arrays import canonicalize_floats

HASH_BITS = 64
MANTISSA_BITS = 53


def draw_row_uniforms(matrix: np.ndarray, seed: int, column_count: int | None = None) -> np.ndarray:
    """Draw uniform numbers in [0, 1) by hashing each row.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        The rows. Equal rows get equal numbers.
    seed : int
        Seed of the hash function.
    column_count : int, default=None
        Number of draws per row, at most `n_features`, which is the default.

    Returns
    -------
    uniforms : ndarray of shape (n_samples, column_count)
        The numbers.
    """
    salts = np.asarray(np.random.default_rng(seed).integers(2**63, size=matrix.shape[1], dtype=np.uint64))
    row_hashes = _hash_elements(_hash_elements(canonicalize_floats(matrix)) + salts).sum(axis=1, keepdims=True)
    random_bits = _hash_elements(row_hashes + salts[:column_count])
    return np.asarray((random_bits >> (HASH_BITS - MANTISSA_BITS)) / 2**MANTISSA_BITS)


def _hash_elements(values: np.ndarray) -> np.ndarray:
    return np.asarray(pd.util.hash_array(values.ravel()).reshape(values.shape))
