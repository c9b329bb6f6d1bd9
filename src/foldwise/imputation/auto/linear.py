"""Linear predictions of any column from those that a row has, by two normal distributions of the table.

One is of the standardized values. The other is of their normal scores (a Gaussian copula), which suits skewed columns.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from foldwise.features.schema import FeatureSpec
from foldwise.imputation.auto.blending import Candidate
from foldwise.imputation.auto.gaussian import ConditionalMoments, GaussianModel, estimate_prior_share
from foldwise.imputation.auto.targets import CategoricalTarget, NumericTarget, Target
from foldwise.imputation.folds import FOLD_COUNT

METHOD = "linear"
MAX_ROW_COUNT = 3_000
MAX_DIMENSION_COUNT = 200
MAX_INDICATOR_COUNT = 8
MAX_KNOT_COUNT = 500
QUADRATURE_NODES, QUADRATURE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
# The fold of a row that was not a training row.
NO_FOLD = -1


class _NumericDimension:
    """The dimension of a numeric feature."""

    def __init__(self, target: NumericTarget, observed_values: np.ndarray) -> None:
        self.target = target
        values = np.sort(target.encode_values(observed_values)[:, 0])
        normal_scores = ndtri((rankdata(values) - 0.5) / len(values))
        knot_indices = np.linspace(0, len(values) - 1, MAX_KNOT_COUNT).astype(int)
        self.knot_values, distinct_indices = np.unique(values[knot_indices], return_index=True)
        self.knot_scores = normal_scores[knot_indices][distinct_indices]
        self.count = 1

    def encode_values(self, values: np.ndarray) -> np.ndarray:
        return self.target.encode_values(values)

    def compute_scores(self, values: np.ndarray) -> np.ndarray:
        return np.interp(self.encode_values(values), self.knot_values, self.knot_scores)

    def decode_scores(self, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """Return the expected value, which for a skewed feature is not the value of the expected score."""
        values = np.interp(means + np.sqrt(variances) * QUADRATURE_NODES, self.knot_scores, self.knot_values)
        return np.asarray(np.average(values, axis=1, weights=QUADRATURE_WEIGHTS, keepdims=True))


class _IndicatorDimensions:
    """The dimensions of a categorical feature: one for each frequent category but the first."""

    def __init__(self, target: CategoricalTarget, max_count: int) -> None:
        self.output_count = target.output_count
        self.codes = target.codes[1 : max_count + 1]
        self.count = len(self.codes)

    def encode_values(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values[:, None]), np.nan, values[:, None] == self.codes)

    compute_scores = encode_values

    def decode_scores(self, means: np.ndarray, variances: np.ndarray) -> np.ndarray:
        """Return class probabilities. Those of the categories without a dimension go to the first."""
        probabilities = np.zeros((len(means), self.output_count))
        probabilities[:, 0] = 1 - means.sum(axis=1)
        probabilities[:, 1 : self.count + 1] = means
        probabilities = probabilities.clip(0, 1)
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))


class LinearPrediction(NamedTuple):
    """The `candidates` for one feature, and the expected normal `scores` of all dimensions."""

    candidates: list[Candidate]
    scores: np.ndarray

    def take_first(self, count: int) -> LinearPrediction:
        """Return the prediction of the first `count` rows."""
        candidates = [item._replace(predictions=item.predictions[:count]) for item in self.candidates]
        return LinearPrediction(candidates, self.scores[:count])

    @property
    def mean_prediction(self) -> np.ndarray:
        """The mean of the candidates."""
        return np.asarray(np.mean([candidate.predictions for candidate in self.candidates], axis=0))


class _CrossFittedGaussian:
    """A normal distribution for each fold, estimated without that fold's rows, and their mean for new rows."""

    def __init__(self, rows: np.ndarray, folds: np.ndarray, prior_share: float) -> None:
        fold_models = [
            GaussianModel.from_rows(rows[folds != fold][:MAX_ROW_COUNT], prior_share) for fold in range(FOLD_COUNT)
        ]
        self.models = dict(enumerate(fold_models)) | {NO_FOLD: GaussianModel.from_models(fold_models)}

    def predict_moments(self, rows: np.ndarray, folds: np.ndarray) -> ConditionalMoments:
        moments = ConditionalMoments(np.empty(rows.shape), np.empty(rows.shape))
        for fold in np.unique(folds).tolist():
            is_in_fold = folds == fold
            fold_moments = self.models[fold].predict_moments(rows[is_in_fold])
            moments.means[is_in_fold] = fold_moments.means
            moments.variances[is_in_fold] = fold_moments.variances
        return moments


class LinearModel:
    """Predicts each feature from the observed values of the others.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        The training rows, in random order.
    features : sequence of FeatureSpec
        Its columns.
    targets : sequence of Target
        The target of each column.
    folds : ndarray of shape (n_samples,)
        The fold of each row. A prediction for a training row comes from a fit without its fold.

    Attributes
    ----------
    feature_indices : ndarray of shape (n_dimensions,)
        The feature to which each dimension belongs.
    is_indicator : ndarray of shape (n_dimensions,)
        Marks the dimensions of the categorical features.
    """

    def __init__(
        self, matrix: np.ndarray, features: Sequence[FeatureSpec], targets: Sequence[Target], folds: np.ndarray
    ) -> None:
        categorical_mask = np.array([feature.is_categorical for feature in features])
        free_count = MAX_DIMENSION_COUNT - np.count_nonzero(~categorical_mask)
        indicator_count = int(np.clip(free_count // max(int(categorical_mask.sum()), 1), 1, MAX_INDICATOR_COUNT))
        self.dimensions = [
            _create_dimensions(target, column, indicator_count)
            for target, column in zip(targets, matrix.T, strict=True)
        ]
        self.feature_indices = np.arange(len(features)).repeat([item.count for item in self.dimensions])
        self.is_indicator = categorical_mask[self.feature_indices]
        scores = self.compute_scores(matrix)
        prior_share = estimate_prior_share(scores[:MAX_ROW_COUNT])
        self.score_model = _CrossFittedGaussian(scores, folds, prior_share)
        self.value_model = _CrossFittedGaussian(self._encode_values(matrix), folds, prior_share)

    def compute_scores(self, matrix: np.ndarray) -> np.ndarray:
        """Return the normal scores and indicators of `matrix`, of shape (n_samples, n_dimensions), with its NaN."""
        return np.hstack([item.compute_scores(column) for item, column in zip(self.dimensions, matrix.T, strict=True)])

    def predict_score_moments(self, matrix: np.ndarray) -> ConditionalMoments:
        """Return the moments of `compute_scores(matrix)`, given its observed values."""
        return self.score_model.predict_moments(self.compute_scores(matrix), np.full(len(matrix), NO_FOLD))

    def predict_feature(self, matrix: np.ndarray, feature_index: int, folds: np.ndarray) -> LinearPrediction:
        """Predict a feature that is missing in all rows of `matrix`, whose `folds` are `NO_FOLD` for new rows."""
        dimensions = self.dimensions[feature_index]
        is_own = self.feature_indices == feature_index
        moments = self.score_model.predict_moments(self.compute_scores(matrix), folds)
        predictions = [dimensions.decode_scores(moments.means[:, is_own], moments.variances[:, is_own])]
        if isinstance(dimensions, _NumericDimension):
            values = self.value_model.predict_moments(self._encode_values(matrix), folds).means[:, is_own]
            predictions.append(values.clip(*dimensions.knot_values[[0, -1]]))
        candidates = [Candidate(METHOD, values, is_booster_feature=True) for values in predictions]
        return LinearPrediction(candidates, moments.means)

    def extrapolate_feature(self, matrix: np.ndarray, feature_index: int) -> np.ndarray:
        """Predict a numeric feature from the other values of each row, in its own unit and without limits."""
        dimensions = self.dimensions[feature_index]
        assert isinstance(dimensions, _NumericDimension)
        is_own = self.feature_indices == feature_index
        rows = np.where(is_own, np.nan, self._encode_values(matrix))
        means = self.value_model.models[NO_FOLD].predict_moments(rows).means[:, is_own]
        return np.asarray(means[:, 0] * dimensions.target.scale + dimensions.target.baseline)

    def _encode_values(self, matrix: np.ndarray) -> np.ndarray:
        return np.hstack([item.encode_values(column) for item, column in zip(self.dimensions, matrix.T, strict=True)])


def _create_dimensions(
    target: Target, column: np.ndarray, indicator_count: int
) -> _NumericDimension | _IndicatorDimensions:
    if isinstance(target, NumericTarget):
        return _NumericDimension(target, column[~np.isnan(column)])
    assert isinstance(target, CategoricalTarget)
    return _IndicatorDimensions(target, indicator_count)
