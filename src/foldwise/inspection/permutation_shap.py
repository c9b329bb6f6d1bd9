"""Model-agnostic SHAP values, from permutations of the columns.

They equal those of shap's permutation explainer, which seeds numpy's global generator and so cannot serve concurrent
requests.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.inspection.mixed_rows import Matrices, PredictFunction, RowMixer
from foldwise.inspection.occlusion import rank_columns

# Number of background rows for a pipeline of the grid, and for the final model.
PIPELINE_BACKGROUND_SIZE = 8
FINAL_BACKGROUND_SIZE = 16
MAX_PERMUTED_COLUMNS = 128
SCREENED_COLUMN_COUNT = 40


def compute_permutation_shap(
    predict: PredictFunction, tables: Sequence[pd.DataFrame], backgrounds: Sequence[pd.DataFrame]
) -> np.ndarray:
    """Estimate SHAP values with one antithetic permutation of the columns per background row.

    All rows share the permutations, so a row's values do not depend on its batch. They sum to the row's output minus
    the mean output of the background.

    A permutation takes two predictions per column, each of which reads every column. So beyond `MAX_PERMUTED_COLUMNS`
    only the `SCREENED_COLUMN_COUNT` most influential columns of each row are permuted singly. All others form one
    group, and share its value equally.

    Parameters
    ----------
    predict : callable
        Maps a list of tables, formatted like `tables`, to an array of shape (n_samples, n_outputs).
    tables : sequence of DataFrame
        The rows to explain. An ensemble has one table per preprocessor, all with the same rows.
    backgrounds : sequence of DataFrame
        The background rows for each of `tables`.

    Returns
    -------
    ndarray of shape (n_samples, n_columns, n_outputs)
        The columns are those of `get_source_columns(tables)`.
    """
    mixer = RowMixer(predict, backgrounds)
    rows = mixer.to_matrices(tables)
    background = mixer.to_matrices(backgrounds)
    groups = _assign_groups(mixer, rows, background)
    group_count = int(groups.max()) + 1
    background_size = len(background[0])
    ranks = np.array(
        [np.random.RandomState(seed).permutation(group_count).argsort() for seed in range(background_size)]
    )

    values_by_chunk = []
    for *chunk, chunk_groups in mixer.list_chunks([*rows, groups], 2 * ranks.size):
        values_by_chunk.append(_explain_chunk(mixer, chunk, background, chunk_groups, ranks))
    return np.concatenate(values_by_chunk)


def _assign_groups(mixer: RowMixer, rows: Matrices, background: Matrices) -> np.ndarray:
    """Return the index of each column's group, of shape (n_samples, n_columns). A group is masked as a whole."""
    if mixer.column_count <= MAX_PERMUTED_COLUMNS:
        return np.tile(np.arange(mixer.column_count), (len(rows[0]), 1))
    return rank_columns(mixer, rows, background).clip(max=SCREENED_COLUMN_COUNT)


def _explain_chunk(
    mixer: RowMixer, rows: Matrices, background: Matrices, groups: np.ndarray, ranks: np.ndarray
) -> np.ndarray:
    """Unmask the groups in order, and mask them again in that order. Return each column's mean effect on the output.

    `ranks`, of shape (n_backgrounds, n_groups), has the position of each group in each background row's order. The
    result has shape (n_samples, n_columns, n_outputs).
    """
    group_count = ranks.shape[1]
    # Both have shape (n_samples, n_backgrounds, n_columns).
    column_ranks = ranks[:, groups].swapaxes(0, 1).astype(np.int16)
    is_different = mixer.find_differences([matrix[:, np.newaxis] for matrix in rows], background)

    # The number of differing columns at each position, of shape (n_samples, n_backgrounds, n_groups).
    row_indices, background_indices, _ = np.nonzero(is_different)
    counts = np.zeros((len(groups), *ranks.shape), int)
    np.add.at(counts, (row_indices, background_indices, column_ranks[is_different]), 1)

    changes = np.diff(_predict_steps(mixer, rows, background, column_ranks, counts), axis=2)
    group_values = (changes[:, :, :group_count] - changes[:, :, group_count:]) / 2
    shares = group_values / counts.clip(min=1)[..., np.newaxis]
    column_values = np.take_along_axis(shares, column_ranks[..., np.newaxis], axis=2)
    return np.asarray((column_values * is_different[..., np.newaxis]).mean(axis=1))


def _predict_steps(
    mixer: RowMixer, rows: Matrices, background: Matrices, column_ranks: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Return the outputs before and after each step, of shape (n_samples, n_backgrounds, 2 * n_groups + 1, n_outputs).

    A step that leaves the input unchanged reuses the preceding output. An input that equals a row or a background row
    is predicted once, and not once per permutation.
    """
    row_count, background_size, group_count = counts.shape
    count_changes = np.concatenate([np.zeros_like(counts[..., :1]), counts, -counts], axis=2)
    unmasked_counts = count_changes.cumsum(axis=2)
    equals_background = unmasked_counts == 0
    equals_row = unmasked_counts == counts.sum(axis=2, keepdims=True)
    is_new = (count_changes != 0) & ~equals_background & ~equals_row

    # The mixtures are the rows, then the background rows, then the new inputs.
    row_indices, background_indices, steps = np.nonzero(is_new)
    steps = steps.astype(np.int16)[:, np.newaxis]
    new_ranks = column_ranks[row_indices, background_indices]
    masks = [
        np.ones((row_count, mixer.column_count), bool),
        np.zeros((background_size, mixer.column_count), bool),
        (new_ranks < steps) & (new_ranks >= steps - group_count),
    ]
    outputs = mixer.predict_mixtures(
        rows,
        np.concatenate([np.arange(row_count), np.zeros(background_size, int), row_indices]),
        background,
        np.concatenate([np.zeros(row_count, int), np.arange(background_size), background_indices]),
        np.vstack(masks),
    )
    all_row_indices, all_background_indices, _ = np.indices(is_new.shape, sparse=True)
    output_indices = np.select(
        [equals_row, equals_background],
        [all_row_indices, row_count + all_background_indices],
        default=row_count + background_size + is_new.cumsum().reshape(is_new.shape) - 1,
    )
    return np.asarray(outputs[output_indices])
