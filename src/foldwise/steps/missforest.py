"""MissForest (Stekhoven and Bühlmann 2012) with scikit-learn's random forests.

It cannot be built on IterativeImputer, which uses one regressor for all features, because a categorical feature needs
a classifier.
"""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from foldwise.features.numeric import NumericEncoder
from foldwise.features.related import MAX_UNSCREENED_FEATURES, find_related_dimensions
from foldwise.features.statistics import compute_column_statistics, compute_robust_mean
from foldwise.steps.base.imputer import BaseImputer, replace_missing
from foldwise.steps.base.parameters import NonNegativeInt, PositiveInt, declare_parameters
from foldwise.utils.sampling import sample_indices

SCREENED_PREDICTOR_COUNT = 64


@declare_parameters(kw_only=True)
class ForestImputer(BaseImputer):
    """Impute each feature by a random forest on the other features.

    Starting from the means, each round predicts the features in ascending order of their number of missing values.
    `transform` runs the same number of rounds with the forests of the last training round. On a table of more than
    128 features, each forest reads the 64 most correlated ones.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    n_estimators : int, default=20
        Number of trees of each forest.
    min_samples_leaf : int, default=3
        Minimum number of rows in a leaf.
    max_iter : int, default=2
        Number of rounds.
    max_rows : int, default=5_000
        Maximum number of training rows.
    max_complete : int, default=50
        Maximum number of forests for features that are complete in training, which new rows may still lack.
    random_state : int, default=None
        Seed of the row sample and of the forests.

    Attributes
    ----------
    forests_ : dict of int to RandomForestClassifier or RandomForestRegressor
        Forest by feature index.
    predictor_indices_ : dict of int to ndarray
        The features that each forest reads.
    statistics_ : ndarray of shape (n_features,)
        Initial value of each feature, and the imputed value of a feature without a forest.
    n_iter_ : int
        Number of rounds that were run.
    numeric_encoder_ : NumericEncoder
        Converts the features to single precision.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.missforest import ForestImputer
    >>> X = pd.DataFrame({"fee": range(20), "plan": ["basic"] * 10 + ["plus"] * 9 + [None]})
    >>> imputer = ForestImputer(random_state=0)
    >>> imputer.fit_transform(X).tail(1)
         fee  plan
    19  19.0  plus
    """

    n_estimators: PositiveInt = 20
    min_samples_leaf: PositiveInt = 3
    max_iter: PositiveInt = 2
    max_rows: PositiveInt = 5_000
    max_complete: NonNegativeInt = 50
    random_state: int | None = None

    def _fit_matrix(self, matrix: np.ndarray, y: Any) -> None:
        self.statistics_ = compute_column_statistics(matrix, self.schema_.categorical_mask, compute_robust_mean)
        self.numeric_encoder_ = NumericEncoder.from_matrix(matrix, self.schema_.features, one_hot=False, scaling="none")
        self.n_iter_ = self.max_iter

        matrix = matrix[sample_indices(len(matrix), self.max_rows, self.random_state)]
        missing_mask = np.isnan(matrix)
        imputed = replace_missing(matrix, self.statistics_)
        self.predictor_indices_ = self._select_predictors(matrix)
        self.forests_: dict[int, RandomForestClassifier | RandomForestRegressor] = {}
        for feature_index in self._schedule_fits(missing_mask):
            predictors = self._encode_predictors(imputed, np.arange(len(imputed)), feature_index)
            is_missing = missing_mask[:, feature_index]
            forest = self._create_forest(feature_index)
            forest.fit(predictors[~is_missing], matrix[~is_missing, feature_index])
            if is_missing.any():
                imputed[is_missing, feature_index] = forest.predict(predictors[is_missing])
            self.forests_[feature_index] = forest

    def _predict_values(self, matrix: np.ndarray) -> np.ndarray:
        missing_mask = np.isnan(matrix)
        imputed = replace_missing(matrix, self.statistics_)
        incomplete_indices = [index for index in self.forests_ if missing_mask[:, index].any()]
        for _ in range(self.max_iter):
            for feature_index in incomplete_indices:
                is_missing = missing_mask[:, feature_index]
                predictors = self._encode_predictors(imputed, is_missing, feature_index)
                imputed[is_missing, feature_index] = self.forests_[feature_index].predict(predictors)
        return imputed

    def _schedule_fits(self, missing_mask: np.ndarray) -> list[int]:
        """Return feature indices in order of fitting: `max_iter` rounds of the incomplete ones, then complete ones."""
        n_samples, n_features = missing_mask.shape
        if n_features == 1:  # There are no predictors.
            return []
        missing_counts = missing_mask.sum(axis=0)
        sorted_indices = np.argsort(missing_counts, kind="stable").tolist()
        incomplete_indices = [index for index in sorted_indices if 0 < missing_counts[index] < n_samples]
        complete_indices = [index for index in sorted_indices if missing_counts[index] == 0]
        return incomplete_indices * self.max_iter + complete_indices[: self.max_complete]

    def _select_predictors(self, matrix: np.ndarray) -> dict[int, np.ndarray]:
        indices = np.arange(matrix.shape[1])
        if len(indices) <= MAX_UNSCREENED_FEATURES:
            return {index: np.delete(indices, index) for index in range(len(indices))}
        encoder = NumericEncoder.from_matrix(matrix, self.schema_.features)
        related = find_related_dimensions(encoder.transform(matrix), encoder.feature_indices, SCREENED_PREDICTOR_COUNT)
        return {index: np.unique(encoder.feature_indices[dimensions]) for index, dimensions in related.items()}

    def _encode_predictors(self, matrix: np.ndarray, rows: np.ndarray, feature_index: int) -> np.ndarray:
        """Encode the predictors of `feature_index` in `rows`, which are row indices or a mask."""
        indices = self.predictor_indices_[feature_index]
        return self.numeric_encoder_.scale_values(matrix[np.ix_(rows, indices)], indices).astype(np.float32)

    def _create_forest(self, feature_index: int) -> RandomForestClassifier | RandomForestRegressor:
        is_categorical = self.schema_.features[feature_index].is_categorical
        forest_class = RandomForestClassifier if is_categorical else RandomForestRegressor
        return forest_class(
            n_estimators=self.n_estimators,
            min_samples_leaf=self.min_samples_leaf,
            max_features="sqrt",
            random_state=self.random_state,
        )
