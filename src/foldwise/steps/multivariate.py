"""scikit-learn's KNNImputer and IterativeImputer, applied to scaled numbers and one-hot encoded categories."""

import math
import warnings
from typing import Any, NamedTuple, override

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.linear_model import Ridge

from foldwise.features.numeric import NumericEncoder, get_observed_values, quantize_values
from foldwise.features.related import MAX_UNSCREENED_FEATURES, find_related_dimensions
from foldwise.steps.base.imputer import BaseImputer, replace_missing
from foldwise.steps.base.parameters import PositiveFloat, PositiveInt, declare_parameters
from foldwise.utils.limits import MAX_NARROW_COLUMN_COUNT
from foldwise.utils.sampling import sample_indices

WORKING_MEMORY_MB = 16  # so that a block of distances fits in the CPU cache
MIN_RANGE_WIDTH = 1e-9  # IterativeImputer requires min_value < max_value


@declare_parameters(kw_only=True)
class BaseMultivariateImputer(BaseImputer):
    """Base class of the imputers that work on the output of a `NumericEncoder`.

    Imputed values are clipped to the observed range of their feature, and rounded to a category where applicable.
    """

    random_state: int | None = None

    def _get_max_rows(self) -> int:
        """Return the maximum number of rows that `_fit_encoded` receives."""
        raise NotImplementedError

    def _fit_encoded(self, encoded: np.ndarray) -> None:
        """Learn from training rows of shape (n_samples, n_dimensions)."""
        raise NotImplementedError

    def _impute_encoded(self, encoded: np.ndarray) -> np.ndarray:
        """Return an imputed copy of `encoded`."""
        raise NotImplementedError

    def _fit_matrix(self, matrix: np.ndarray, y: Any) -> None:
        self.numeric_encoder_ = NumericEncoder.from_matrix(matrix, self.schema_.features)
        observed_columns = [get_observed_values(column) for column in matrix.T]
        self.data_min_ = np.array([values.min() for values in observed_columns])
        self.data_max_ = np.array([values.max() for values in observed_columns])
        indices = sample_indices(len(matrix), self._get_max_rows(), self.random_state)
        # On many small matrices, scikit-learn's validation would take longer than its arithmetic.
        with config_context(assume_finite=True, skip_parameter_validation=True, transform_output="default"):
            self._fit_encoded(self.numeric_encoder_.transform(matrix[indices]))

    def _predict_values(self, matrix: np.ndarray) -> np.ndarray:
        with config_context(assume_finite=True, working_memory=WORKING_MEMORY_MB, transform_output="default"):
            imputed = self._impute_encoded(self.numeric_encoder_.transform(matrix))
        return self.numeric_encoder_.inverse_transform(imputed).clip(self.data_min_, self.data_max_)


@declare_parameters(kw_only=True)
class NeighbourImputer(BaseMultivariateImputer):
    """Impute the mean, or the majority category, of the `k` nearest training rows.

    The fitted imputer stores up to `max_donors` training rows.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    random_state : int, default=None
        Seed of the sample of donors.
    k : int, default=5
        Number of neighbors.
    max_donors : int, default=4_000
        Maximum number of training rows among which neighbors are searched.

    Attributes
    ----------
    imputer_ : KNNImputer
        The fitted imputer of the encoded rows.
    numeric_encoder_ : NumericEncoder
        Scales and one-hot encodes the features.
    data_min_, data_max_ : ndarray of shape (n_features,)
        Observed range of each feature.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.multivariate import NeighbourImputer
    >>> X = pd.DataFrame({"fee": [10, 12, 50, 48], "plan": ["basic", "basic", "plus", None]})
    >>> imputer = NeighbourImputer(k=1)
    >>> imputer.fit_transform(X)["plan"].tolist()
    ['basic', 'basic', 'plus', 'plus']
    """

    k: PositiveInt = 5
    max_donors: PositiveInt = 4_000

    def _get_max_rows(self) -> int:
        return self.max_donors

    def _fit_encoded(self, encoded: np.ndarray) -> None:
        self.imputer_ = KNNImputer(n_neighbors=self.k, keep_empty_features=True).fit(quantize_values(encoded))

    def _impute_encoded(self, encoded: np.ndarray) -> np.ndarray:
        return np.asarray(self.imputer_.transform(quantize_values(encoded)))


class ScreenedIterativeImputer(IterativeImputer):
    """`IterativeImputer` with given predictors of each dimension.

    The base class samples them in proportion to their correlations. Among many columns that mostly draws unrelated
    ones, and needs a matrix of all correlations.
    """

    predictor_indices: list[np.ndarray]

    @override
    def _get_abs_corr_mat(self, X_filled: np.ndarray, tolerance: float = 0) -> None:
        return None

    @override
    def _get_neighbor_feat_idx(self, n_features: int, feat_idx: int, abs_corr_mat: None) -> np.ndarray:
        return self.predictor_indices[feat_idx]


class CategoryModel(NamedTuple):
    """A regression of the indicators `dimensions` of one feature on the dimensions `predictor_indices`."""

    dimensions: slice
    predictor_indices: np.ndarray
    regressor: Ridge


@declare_parameters(kw_only=True)
class ChainedImputer(BaseMultivariateImputer):
    """Impute by chained equations, with scikit-learn's `IterativeImputer`, within the observed range of each feature.

    A nominal feature of more than two categories is predicted after the chain, by ridge regression on the others.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    random_state : int, default=None
        Seed of the row sample and of `IterativeImputer`.
    estimator : regressor, default=None
        Predicts each feature from the others. None means `BayesianRidge`.
    sample_posterior : bool, default=False
        Whether `fit_transform` draws from the posterior. `transform` always imputes the expected value, so that a
        prediction is deterministic and does not depend on the batch.
    max_iter : int, default=3
        Maximum number of rounds. It is reduced in proportion on a table of more than 500 features.
    tol : float, default=1e-3
        Tolerance of the stopping criterion.
    n_nearest_features : int or None, default=64
        Maximum number of predictors of each feature. None uses all. On a table of more than 128 features they are the
        most correlated ones, and otherwise a sample.
    max_rows : int, default=10_000
        Maximum number of training rows.

    Attributes
    ----------
    imputer_ : IterativeImputer
        The fitted imputer of the encoded rows.
    category_models_ : list of CategoryModel
        Model of each one-hot encoded feature.
    category_frequencies_ : ndarray
        Training mean of each one-hot dimension.
    n_iter_ : int
        Number of rounds that were run.
    numeric_encoder_ : NumericEncoder
        Scales and one-hot encodes the features.
    data_min_, data_max_ : ndarray of shape (n_features,)
        Observed range of each feature.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import numpy as np
    >>> from foldwise.steps.multivariate import ChainedImputer
    >>> imputer = ChainedImputer().fit([[1, 10], [2, 20], [4, 40], [5, 50]])
    >>> imputer.transform([[4.5, np.nan]]).round(1)
    array([[ 4.5, 45. ]])
    """

    estimator: Any = None
    sample_posterior: bool = False
    max_iter: PositiveInt = 3
    tol: PositiveFloat = 1e-3
    n_nearest_features: PositiveInt | None = 64
    max_rows: PositiveInt = 10_000

    def _get_max_rows(self) -> int:
        return self.max_rows

    def _fit_encoded(self, encoded: np.ndarray) -> None:
        is_empty = np.isnan(encoded).all(axis=0)
        encoded = np.where(is_empty, 0, encoded)
        self.category_frequencies_ = np.nanmean(self._get_one_hot_block(encoded), axis=0)
        min_values = np.nanmin(encoded, axis=0)
        max_values = np.nanmax(encoded, axis=0)
        feature_count = len(self.schema_.features)
        related = self._screen_predictors(encoded)
        imputer_class = IterativeImputer if related is None else ScreenedIterativeImputer
        self.imputer_ = imputer_class(
            self.estimator,
            sample_posterior=self.sample_posterior,
            max_iter=min(math.ceil(self.max_iter * MAX_NARROW_COLUMN_COUNT / feature_count), self.max_iter),
            tol=self.tol,
            n_nearest_features=self.n_nearest_features,
            skip_complete=True,
            min_value=min_values,
            max_value=np.maximum(max_values, min_values + MIN_RANGE_WIDTH),
            random_state=self.random_state,
        )
        if related is not None:
            self.imputer_.predictor_indices = [related[index] for index in self.numeric_encoder_.feature_indices]
        # An extra row of missing values makes the chain fit a model for every scaled feature. New rows may lack a
        # feature that is complete in training.
        chain_input = self._create_chain_input(encoded, extra_row_value=np.nan)
        # `max_iter` is a time budget, so convergence is not expected.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            chain_output = self.imputer_.fit_transform(chain_input)[:-1]
        self.n_iter_ = max(self.imputer_.n_iter_, 1)
        self.imputer_.set_params(sample_posterior=False)
        self.category_models_ = self._fit_category_models(encoded, chain_output, related)

    def _screen_predictors(self, encoded: np.ndarray) -> dict[int, np.ndarray] | None:
        """Return the dimensions that predict each feature of a wide table, or None if all are eligible."""
        if self.n_nearest_features is None or len(self.schema_.features) <= MAX_UNSCREENED_FEATURES:
            return None
        return find_related_dimensions(encoded, self.numeric_encoder_.feature_indices, self.n_nearest_features)

    def _fit_category_models(
        self, encoded: np.ndarray, chain_output: np.ndarray, related: dict[int, np.ndarray] | None
    ) -> list[CategoryModel]:
        """Regress the indicators of each one-hot encoded feature on its `related` dimensions, or on all others."""
        models = []
        all_dimensions = np.arange(encoded.shape[1])
        for feature_index, dimensions in self.numeric_encoder_.get_one_hot_dimensions().items():
            predictor_indices = np.delete(all_dimensions, dimensions) if related is None else related[feature_index]
            if len(predictor_indices) == 0:
                continue
            observed_mask = ~np.isnan(encoded[:, dimensions.start])
            predictors = chain_output[np.ix_(observed_mask, predictor_indices)]
            regressor = Ridge().fit(predictors, encoded[observed_mask, dimensions])
            models.append(CategoryModel(dimensions, predictor_indices, regressor))
        return models

    def _get_one_hot_block(self, encoded: np.ndarray) -> np.ndarray:
        """Return a view of the one-hot dimensions of `encoded`."""
        return encoded[:, len(self.numeric_encoder_.scaled_indices) :]

    def _create_chain_input(self, encoded: np.ndarray, *, extra_row_value: float) -> np.ndarray:
        """Append a constant row, and replace missing one-hot indicators by their training means.

        The indicators of a feature are missing together and sum to 1, so the chain would only predict each of them
        from the initial values of the others.
        """
        chain_input = np.vstack([encoded, np.full(encoded.shape[1], extra_row_value)])
        one_hot_block = self._get_one_hot_block(chain_input)
        one_hot_block[:] = replace_missing(one_hot_block, self.category_frequencies_)
        return chain_input

    def _impute_encoded(self, encoded: np.ndarray) -> np.ndarray:
        # The extra row is complete, because IterativeImputer skips the chain for a batch of only missing values.
        chain_output = self.imputer_.transform(self._create_chain_input(encoded, extra_row_value=0))[:-1]
        imputed: np.ndarray = chain_output.copy()
        for dimensions, predictor_indices, regressor in self.category_models_:
            missing_mask = np.isnan(encoded[:, dimensions.start])
            if missing_mask.any():
                predictors = chain_output[np.ix_(missing_mask, predictor_indices)]
                imputed[missing_mask, dimensions] = regressor.predict(predictors)
        return imputed

    def _impute_training_matrix(self, matrix: np.ndarray, y: Any) -> np.ndarray:
        self.imputer_.set_params(sample_posterior=self.sample_posterior)
        imputed = self._impute_matrix(matrix)
        self.imputer_.set_params(sample_posterior=False)
        return imputed
