"""A ranking of the input columns for each row, by how much the output changes when one column is replaced."""

import numpy as np

from foldwise.inspection.mixed_rows import Matrices, RowMixer

# A replacement can miss an effect in one row, so the mean over this many background rows counts for every row.
MAX_SCREENED_BACKGROUND_ROWS = 8
# A rounding error depends on the other rows of the batch, so it must not decide a rank.
SCORE_DECIMALS = 9


def rank_columns(mixer: RowMixer, rows: Matrices, background: Matrices) -> np.ndarray:
    """Return the rank of each column in each row, of shape (n_samples, n_columns). The most influential has rank 0.

    It takes one prediction per row and column, and a row's ranks do not depend on the other `rows`.
    """
    screened_rows = [matrix[:MAX_SCREENED_BACKGROUND_ROWS] for matrix in background]
    scores = _measure_occlusions(mixer, rows, background)
    scores += _measure_occlusions(mixer, screened_rows, background).mean(axis=0)
    max_scores = scores.max(axis=1, keepdims=True)
    relative_scores = (scores / np.where(max_scores > 0, max_scores, 1)).round(SCORE_DECIMALS)
    return np.argsort(-relative_scores, axis=1, kind="stable").argsort(axis=1)


def _measure_occlusions(mixer: RowMixer, rows: Matrices, background: Matrices) -> np.ndarray:
    """Return the mean absolute change of the outputs when a column is replaced, of shape (n_samples, n_columns)."""
    changes_by_chunk = []
    for chunk in mixer.list_chunks(rows, mixer.column_count):
        replacements = [*map(_find_farthest_values, chunk, background, strict=True)]
        # The first mixture of each row replaces no column.
        is_predicted = np.insert(mixer.find_differences(chunk, replacements), 0, True, axis=1)
        row_indices, mixture_indices = np.nonzero(is_predicted)
        masks = np.arange(1, mixer.column_count + 1) != mixture_indices[:, np.newaxis]
        outputs = mixer.predict_mixtures(chunk, row_indices, replacements, row_indices, masks)
        changes = np.zeros(is_predicted.shape)
        changes[is_predicted] = np.abs(outputs - outputs[mixture_indices == 0][row_indices]).mean(axis=1)
        changes_by_chunk.append(changes[:, 1:])
    return np.concatenate(changes_by_chunk)


def _find_farthest_values(matrix: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Return, for each value of `matrix`, the minimum or maximum of its background column, whichever is farther.

    A column that only varies by being missing gives NaN for an observed value.
    """
    minima = np.fmin.reduce(background)
    maxima = np.fmax.reduce(background)
    farthest = np.where(matrix - minima > maxima - matrix, minima, maxima)
    return np.where((farthest == matrix) & np.isnan(background).any(axis=0), np.nan, farthest)
