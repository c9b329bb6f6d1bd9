"""The effect of a structure on the score of a quick model, against random folds of the same sizes.

The model is a small forest of extremely randomized trees, since it can memorize rows as the grid's best models do. Its
loss is the squared error of `LabelledRows.targets`: 1 for the baseline, and 0 for perfect predictions.
"""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold

from foldwise.metrics.base import skip_validation
from foldwise.utils.frames import assign_columns
from foldwise.utils.sampling import create_independent_rng

MAX_ROW_COUNT = 4_000
FOLD_COUNT = 3
TREE_COUNT = 16
SPLIT_FEATURE_FRACTION = 0.4
MAX_SPLIT_FEATURE_COUNT = 20
# A change over time needs no memorizing, and larger leaves make the test more powerful.
SMOOTH_LEAF_SIZE = 5
MISSING_RANK = -0.2

# Several structures may be tested, and the standard error leaves out the variance of the fits.
MIN_Z_SCORE = 3
MARGIN = 0.02  # of the baseline's root mean squared error, as in the verdict


@dataclass(frozen=True)
class Effect:
    """The quick model's loss on random folds, and the `increase` under a structure with its standard error."""

    random_loss: float
    increase: float
    standard_error: float

    @classmethod
    def from_losses(cls, random_losses: np.ndarray, losses: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Pair the losses by row. The differences are independent between the `groups`, or else between the rows."""
        differences = losses - random_losses
        deviations = differences - differences.mean()
        if groups is not None:
            deviations = np.bincount(groups, weights=deviations)
        standard_error = np.linalg.norm(deviations) / len(differences)
        return cls(float(random_losses.mean()), float(differences.mean()), float(standard_error))

    @property
    def is_significant(self) -> bool:
        """Whether the increase is statistically significant."""
        return self.increase > MIN_Z_SCORE * self.standard_error

    @property
    def is_material(self) -> bool:
        """Whether the increase is statistically significant and beyond the margin."""
        root_increase = np.sqrt(self.random_loss + self.increase) - np.sqrt(self.random_loss)
        return bool(self.is_significant and root_increase > MARGIN)

    @property
    def is_material_for_similar_rows(self) -> bool:
        """Whether the margin holds for the loss too, since any model loses a little without the nearest rows."""
        return self.is_material and self.increase >= MARGIN


NO_EFFECT = Effect(random_loss=1, increase=0, standard_error=0)


def encode_for_trees(frame: pd.DataFrame) -> np.ndarray:
    """Return ranks and category codes of shape (n_samples, n_columns + 1). A constant keeps it from being empty."""
    columns = [np.zeros(len(frame))]
    for _, values in frame.items():
        if values.dtype == float:
            columns.append(values.rank(pct=True).fillna(MISSING_RANK).to_numpy())
        else:
            columns.append(values.cat.codes.to_numpy())
    return np.column_stack(columns).astype(np.float32)


def predict_targets(X_train: np.ndarray, targets: np.ndarray, X_test: np.ndarray, *, leaf_size: int = 1) -> np.ndarray:
    """Fit the quick model, and return its predictions of shape (n_test_rows, n_outputs)."""
    split_feature_count = min(int(np.ceil(SPLIT_FEATURE_FRACTION * X_train.shape[1])), MAX_SPLIT_FEATURE_COUNT)
    model = ExtraTreesRegressor(
        TREE_COUNT, max_features=split_feature_count, min_samples_leaf=leaf_size, random_state=0
    )
    with skip_validation():
        model.fit(X_train, targets[:, 0] if targets.shape[1] == 1 else targets)
        return np.asarray(model.predict(X_test)).reshape(len(X_test), -1)


def compute_losses(predictions: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return each row's squared error. Both arguments have shape (n_samples, n_outputs)."""
    return np.asarray(((predictions - targets) ** 2).sum(axis=1))


def measure_group_effect(
    frame: pd.DataFrame, targets: np.ndarray, codes: np.ndarray, *, uses_group_means: bool = False
) -> Effect:
    """Compare folds that keep the groups together with random folds.

    Only the rows that share a group change folds, and only they are compared. The standard error is that of the null
    hypothesis, under which the rows of a group are independent; so a few groups suffice.

    Parameters
    ----------
    frame : DataFrame of shape (n_samples, n_features)
        The features.
    targets : ndarray of shape (n_samples, n_outputs)
        As in `LabelledRows`.
    codes : ndarray of shape (n_samples,)
        The group of each row, from 0.
    uses_group_means : bool, default=False
        Whether a model may know each row's group. On random folds it could then add the group's mean residual, and
        the gain from that is detected with far fewer rows than a difference between two forests.
    """
    is_linked = np.bincount(codes)[codes] > 1
    if len(np.unique(codes)) < FOLD_COUNT or not is_linked.any():
        return NO_EFFECT
    X = encode_for_trees(frame)
    grouped_folds = _assign_grouped_folds(codes)
    grouped_predictions = _predict_out_of_fold(X, targets, grouped_folds)
    if uses_group_means:
        effect = measure_group_mean_effect(targets - grouped_predictions, codes)
        if effect.is_material:
            return effect
    random_folds = grouped_folds.copy()
    random_folds[is_linked] = create_independent_rng(0).permutation(grouped_folds[is_linked])
    random_losses = compute_losses(_predict_out_of_fold(X, targets, random_folds), targets)
    grouped_losses = compute_losses(grouped_predictions, targets)
    return Effect.from_losses(random_losses, np.where(is_linked, grouped_losses, random_losses))


def measure_group_mean_effect(residuals: np.ndarray, codes: np.ndarray) -> Effect:
    """Estimate the loss that a group's other rows would save, from the covariance of the residuals within groups.

    `residuals` has shape (n_samples, n_outputs), and `codes` the group of each row, from 0.
    """
    sizes = np.bincount(codes)
    pair_count = np.sum(sizes * (sizes - 1) / 2)
    centered = pd.DataFrame(residuals - residuals.mean(axis=0))
    square_sum = float((centered**2).sum(axis=None))
    if not pair_count or not square_sum:
        return NO_EFFECT
    loss = square_sum / len(codes)
    covariance = ((centered.groupby(codes).sum() ** 2).sum(axis=None) - square_sum) / (2 * pair_count)
    covariance = float(np.clip(covariance, 0, loss))
    standard_error = np.linalg.norm(centered.cov()) / np.sqrt(pair_count)
    # The fraction of a group's effect that the mean of its other rows reveals.
    signal = (sizes[codes] - 1) * covariance
    reliability = float(np.mean(signal / (signal + loss - covariance).clip(np.finfo(float).tiny)))
    return Effect(loss - reliability * covariance, reliability * covariance, float(reliability * standard_error))


def measure_column_effect(frame: pd.DataFrame, targets: np.ndarray, codes: np.ndarray, name: str) -> Effect:
    """Measure the effect of shuffling the column `name`, under folds that keep the groups of `codes` together."""
    if len(np.unique(codes)) < FOLD_COUNT:
        return NO_EFFECT
    folds = _assign_grouped_folds(codes)
    losses_with = compute_losses(_predict_out_of_fold(encode_for_trees(frame), targets, folds), targets)
    X_without = encode_for_trees(assign_columns(frame, {name: create_independent_rng(0).permutation(frame[name])}))
    losses_without = compute_losses(_predict_out_of_fold(X_without, targets, folds), targets)
    return Effect.from_losses(losses_with, losses_without, codes)


def measure_time_effect(frame: pd.DataFrame, targets: np.ndarray, times: np.ndarray, groups: np.ndarray) -> Effect:
    """Predict each half of the period from its own rows, and from equally many rows of the other half.

    The distance in time is then about that between the middle of the training rows and the next period. Both
    directions count, which cancels any difference in how well the two halves train a model. No training set has a row
    from the test rows' `groups`, whose similarity would be taken for an effect of time.
    """
    distinct_times, counts = np.unique(times, return_counts=True)
    boundary_index = np.abs(counts.cumsum()[:-1] - len(times) / 2).argmin()
    is_late = times > distinct_times[boundary_index]
    if len(np.unique(groups)) < FOLD_COUNT:
        return NO_EFFECT
    folds = _assign_grouped_folds(groups)
    rng = create_independent_rng(0)
    X = encode_for_trees(frame)
    X_with_time = np.column_stack([X, times - times.min()])
    # Shuffled times give the other half's forest as many features to choose from.
    X_with_noise = np.column_stack([X, rng.permutation(X_with_time[:, -1])])

    losses = np.zeros((2, len(times)))
    for fold_index, is_in_half in itertools.product(range(FOLD_COUNT), (is_late, ~is_late)):
        is_test = (folds == fold_index) & is_in_half
        same_period = rng.permutation(np.flatnonzero((folds != fold_index) & is_in_half))
        other_period = rng.permutation(np.flatnonzero((folds != fold_index) & ~is_in_half))
        size = min(len(same_period), len(other_period))
        if size == 0 or not is_test.any():
            continue
        for side, (matrix, train) in enumerate(
            [(X_with_time, same_period[:size]), (X_with_noise, other_period[:size])]
        ):
            predictions = predict_targets(matrix[train], targets[train], matrix[is_test], leaf_size=SMOOTH_LEAF_SIZE)
            losses[side, is_test] = compute_losses(predictions, targets[is_test])
    return Effect.from_losses(losses[0], losses[1], groups)


def _assign_grouped_folds(codes: np.ndarray) -> np.ndarray:
    """Return the fold of each row. The codes are shuffled, so that groups of equal size are assigned at random."""
    shuffled_codes = create_independent_rng(1).permutation(codes.max() + 1)[codes]
    folds = np.zeros(len(codes), int)
    for fold_index, (_, test_indices) in enumerate(GroupKFold(FOLD_COUNT).split(codes, groups=shuffled_codes)):
        folds[test_indices] = fold_index
    return folds


def _predict_out_of_fold(X: np.ndarray, targets: np.ndarray, folds: np.ndarray) -> np.ndarray:
    predictions = np.zeros(targets.shape)
    for fold_index in range(FOLD_COUNT):
        is_test = folds == fold_index
        predictions[is_test] = predict_targets(X[~is_test], targets[~is_test], X[is_test])
    return predictions
