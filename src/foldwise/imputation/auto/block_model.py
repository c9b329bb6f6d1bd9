"""What the column models of one block of features share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foldwise.features.numeric import NumericEncoder
from foldwise.features.schema import FeatureSpec
from foldwise.imputation.auto.blocks import find_nominal_indices
from foldwise.imputation.auto.boosting import VALIDATION_FOLD_COUNT, compute_relevances
from foldwise.imputation.auto.linear import NO_FOLD, LinearModel
from foldwise.imputation.auto.neighbors import NeighborIndex
from foldwise.imputation.auto.panel_predictors import PanelPredictors
from foldwise.imputation.auto.targets import create_target

MAX_DONOR_COUNT = 5_000
# The blend is fitted and the error measured on this many examples. Only the booster on the plain values uses all.
MAX_BLENDED_COUNT = 3_000
# A dimension's weight in the distance is its relevance to this power, plus a minimum.
RELEVANCE_POWER = 0.7
MIN_DIMENSION_WEIGHT = 0.03
# An indicator varies less than a normal score.
INDICATOR_WEIGHT = 2
MAX_KEY_COUNT = 4


class ColumnRows(NamedTuple):
    """The rows in which one feature is to be predicted.

    Attributes
    ----------
    matrix : ndarray of shape (n_samples, n_block_features)
        The rows, in which that feature is NaN.
    folds : ndarray of shape (n_samples,)
        The linear model's fold of a training row, or `NO_FOLD`.
    panel : PanelPredictors or None
        What the other rows of their groups say about the feature.
    """

    matrix: np.ndarray
    folds: np.ndarray
    panel: PanelPredictors | None = None

    def take_first(self, count: int) -> ColumnRows:
        """Return the first `count` rows."""
        panel = None if self.panel is None else self.panel.take(np.arange(len(self.matrix))[:count])
        return ColumnRows(self.matrix[:count], self.folds[:count], panel)


class ColumnExamples(NamedTuple):
    """The training rows of one feature, in random order.

    Attributes
    ----------
    rows : ColumnRows
        The predictors.
    values : ndarray of shape (n_samples,)
        The feature's observed values.
    sample_indices : ndarray of shape (n_samples,)
        The index of each row among those of the `BlockModel`.
    folds : ndarray of shape (n_samples,)
        The folds of all other predictors; at least two.
    fit_mask : ndarray of shape (n_samples,)
        Marks the rows to fit on. The others, whose value follows from a rule, serve only as neighbors.
    """

    rows: ColumnRows
    values: np.ndarray
    sample_indices: np.ndarray
    folds: np.ndarray
    fit_mask: np.ndarray

    def take_first(self, count: int) -> ColumnExamples:
        """Return the first `count` examples."""
        return ColumnExamples(self.rows.take_first(count), *[array[:count] for array in self[1:]])


class BlockModel:
    """The targets, the linear model and the neighbors' coordinates of a block.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_block_features)
        The training rows, in random order. Each column has at least two distinct values.
    features : sequence of FeatureSpec
        Its columns.
    folds : ndarray of shape (n_samples,)
        The fold of each row.
    """

    def __init__(self, matrix: np.ndarray, features: Sequence[FeatureSpec], folds: np.ndarray) -> None:
        self.features = features
        self.nominal_indices = find_nominal_indices(features)
        self.targets = [
            create_target(column[~np.isnan(column)], feature)
            for column, feature in zip(matrix.T, features, strict=True)
        ]
        self.linear_model = LinearModel(matrix, features, self.targets, folds)
        self.moments = self.linear_model.predict_score_moments(matrix)
        self.tree_encoder = create_tree_encoder(matrix, features)

    def create_neighbor_index(
        self, feature_index: int, examples: ColumnExamples, rng: np.random.Generator
    ) -> NeighborIndex:
        """Index all `examples` by the features that matter for `feature_index` outside the validation folds."""
        model = self.linear_model
        if self.features[feature_index].is_categorical:
            # A feature that separates the categories also predicts a random number per category.
            _, inverse = np.unique(examples.values, return_inverse=True)
            labels = rng.normal(size=inverse.max() + 1)[inverse]
        else:
            labels = model.dimensions[feature_index].compute_scores(examples.values)[:, 0]
        is_training = examples.folds >= VALIDATION_FOLD_COUNT
        features = self.tree_encoder.transform(examples.rows.matrix[is_training], np.float32)
        relevances = compute_relevances(features, labels[is_training], self.nominal_indices)
        weights = relevances[model.feature_indices] ** RELEVANCE_POWER + MIN_DIMENSION_WEIGHT
        weights[model.is_indicator] *= INDICATOR_WEIGHT
        return NeighborIndex(self.moments, examples.sample_indices, examples.folds, weights)

    def find_key_indices(self, feature_index: int) -> list[int]:
        """Return the other nominal features that have categories without a dimension, those with the most first."""
        category_counts = {index: self.targets[index].output_count for index in self.nominal_indices}
        indices = [
            index
            for index, count in category_counts.items()
            if index != feature_index and count > self.linear_model.dimensions[index].count + 1
        ]
        return sorted(indices, key=lambda index: -category_counts[index])[:MAX_KEY_COUNT]

    def compute_residuals(self, matrix: np.ndarray, feature_index: int) -> np.ndarray | None:
        """Return the encoded errors of the linear prediction of a numeric feature, or None for a categorical one."""
        if self.features[feature_index].is_categorical:
            return None
        encoded_values = self.targets[feature_index].encode_values(matrix[:, feature_index])
        predictors = matrix.copy()
        predictors[:, feature_index] = np.nan
        prediction = self.linear_model.predict_feature(predictors, feature_index, np.full(len(matrix), NO_FOLD))
        return np.asarray(encoded_values - prediction.mean_prediction)[:, 0]


def create_tree_encoder(matrix: np.ndarray, features: Sequence[FeatureSpec]) -> NumericEncoder:
    """Return an encoder to single precision that keeps the order of the features, and their codes nonnegative."""
    return NumericEncoder.from_matrix(matrix, features, one_hot=False, scaling="none")
