"""Search for ratios, differences and products of two features that explain the residuals of a booster."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from foldwise.features.stagewise import Residuals, bin_columns, score_columns, select_forward
from foldwise.tasks.base import TargetModeling

OPERATIONS = {"/": np.divide, "−": np.subtract, "×": np.multiply}
MAX_PAIR_MAGNITUDE = 1e30

BOOSTER_FOLD_COUNT = 3
BOOSTER_HYPERPARAMETERS = frozendict(
    n_estimators=40,
    learning_rate=0.2,
    num_leaves=12,
    min_child_samples=10,
    reg_lambda=3,
    colsample_bytree=0.5,
    max_bin=63,
    importance_type="gain",
)

CANDIDATES_PER_BLOCK = 500
SHORTLIST_SIZE = 200
# The selection threshold is the score that this many candidates would exceed if all were noise.
EXPECTED_FALSE_POSITIVES = 10
MAX_SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class FeaturePair:
    """An arithmetic combination of two columns of a feature matrix.

    Parameters
    ----------
    left_index : int
        Column index of the left operand.
    operator : {"/", "−", "×"}
        The operation.
    right_index : int
        Column index of the right operand.
    use_log : bool, default=False
        Whether to take the logarithm, which makes a ratio or product of positive columns suit a linear model.
    """

    left_index: int
    operator: Literal["/", "−", "×"]
    right_index: int
    use_log: bool = False

    def compute_values(self, matrix: np.ndarray) -> np.ndarray:
        """Return an array of shape (n_samples,), with NaN where the result is undefined or too large."""
        operation = OPERATIONS[self.operator]
        with np.errstate(all="ignore"):
            values = operation(matrix[:, self.left_index], matrix[:, self.right_index])
            if self.use_log:
                values = np.log(values.clip(1 / MAX_PAIR_MAGNITUDE))
        return np.where(np.abs(values) < MAX_PAIR_MAGNITUDE, values, np.nan)


def compute_pair_matrix(pairs: Sequence[FeaturePair], matrix: np.ndarray, dtype: type = float) -> np.ndarray:
    """Return the values of `pairs` as an array of shape (n_samples, n_pairs)."""
    values = np.array([pair.compute_values(matrix) for pair in pairs], dtype)
    return values.reshape(len(pairs), len(matrix)).T


def search_pairs(
    matrix: np.ndarray,
    y: np.ndarray,
    feature_indices: Sequence[int],
    *,
    modeling: TargetModeling,
    max_pairs: int,
    max_features: int,
    random_state: int | None,
) -> list[FeaturePair]:
    """Select the pairs that best explain the out-of-fold residuals of a booster.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        Feature matrix. Column-major order is fastest.
    y : ndarray of shape (n_samples,)
        Target, as returned by `modeling.encode_for_screening`.
    feature_indices : sequence of int
        Indices of the features that may be operands.
    modeling : TargetModeling
        Provides the booster and the residuals for the task.
    max_pairs : int
        Maximum number of pairs to select.
    max_features : int
        Only this many of `feature_indices` are combined: those of highest importance in the booster.
    random_state : int or None
        Seed of the folds and of the booster.

    Returns
    -------
    pairs : list of FeaturePair
        The pairs that explain significantly more than noise, in order of selection.
    """
    residuals, importances = _cross_validate_booster(matrix, modeling.pool_rare_targets(y), modeling, random_state)
    ranked_indices = sorted(feature_indices, key=lambda index: -importances[index])
    candidates = _list_candidates(matrix, sorted(ranked_indices[:max_features]))

    # Blocks bound the memory of the floating-point intermediates.
    blocks = list(itertools.batched(candidates, CANDIDATES_PER_BLOCK, strict=False))
    bins = np.hstack([bin_columns(compute_pair_matrix(block, matrix, np.float32)) for block in blocks])
    bin_blocks = np.array_split(bins, len(blocks), axis=1)
    scores = np.concatenate([score_columns(bin_block, residuals) for bin_block in bin_blocks])

    shortlist = np.argsort(-scores, kind="stable")[:SHORTLIST_SIZE]
    significance_level = min(EXPECTED_FALSE_POSITIVES / len(candidates), MAX_SIGNIFICANCE_LEVEL)
    selected_indices = select_forward(
        bins[:, shortlist], shortlist, residuals, max_count=max_pairs, min_score=-ndtri(significance_level)
    )
    return [candidates[index] for index in selected_indices]


def _cross_validate_booster(
    matrix: np.ndarray, y: np.ndarray, modeling: TargetModeling, random_state: int | None
) -> tuple[Residuals, np.ndarray]:
    """Return the out-of-fold residuals of a booster, and its feature importances summed over the folds."""
    # Round-robin assignment in order of the target, with ties in random order, stratifies the folds.
    tie_breakers = np.random.default_rng(random_state).random(len(y))
    row_folds = np.empty(len(y), int)
    row_folds[np.lexsort((tie_breakers, y))] = np.arange(len(y)) % BOOSTER_FOLD_COUNT

    y_score = modeling.predict_baseline(y)
    importances = np.zeros(matrix.shape[1])
    for fold in range(BOOSTER_FOLD_COUNT):
        test_mask = row_folds == fold
        booster = modeling.create_screening_model(**BOOSTER_HYPERPARAMETERS, random_state=random_state)
        booster.fit(matrix[~test_mask], y[~test_mask])
        y_score[test_mask] = modeling.predict_scores(booster, matrix[test_mask], y_score.shape[1])
        importances += booster.feature_importances_
    return modeling.create_residuals(y, y_score), importances


def _list_candidates(matrix: np.ndarray, feature_indices: Sequence[int]) -> list[FeaturePair]:
    """List the ratio, difference and product of every two features."""
    non_positive_counts = (matrix <= 0).sum(axis=0)
    candidates = []
    for operand_indices in itertools.combinations(feature_indices, 2):
        # The feature with fewer non-positive values is the better divisor.
        left_index, right_index = sorted(operand_indices, key=lambda index: -non_positive_counts[index])
        are_both_positive = bool(non_positive_counts[left_index] == 0)
        candidates.append(FeaturePair(left_index, "/", right_index, use_log=are_both_positive))
        candidates.append(FeaturePair(left_index, "−", right_index))
        candidates.append(FeaturePair(left_index, "×", right_index, use_log=are_both_positive))
    return candidates
