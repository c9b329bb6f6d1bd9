"""Multiple imputation by chained equations (MICE)."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import ndtri
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import BayesianRidge

from foldwise.features.numeric import quantize_values
from foldwise.features.row_hashing import draw_row_uniforms
from foldwise.features.schema import FeatureSchema, FeatureSpec
from foldwise.steps.base.imputer import BaseImputer
from foldwise.steps.base.parameters import PositiveInt, declare_parameters
from foldwise.steps.multivariate import ChainedImputer
from foldwise.utils.text import reserve_unique_name

MIN_PROBABILITY = 1e-9


class PosteriorSamplingRegressor(RegressorMixin, BaseEstimator):
    """`BayesianRidge` that predicts a draw from its posterior. The draw depends on the row but not on the batch."""

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit the regression."""
        self.estimator_ = BayesianRidge().fit(X, y)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Draw one value per row from the posterior predictive distribution."""
        mean, std = self.estimator_.predict(X, return_std=True)
        hashed_values = np.column_stack([quantize_values(mean), quantize_values(X)])
        uniforms = draw_row_uniforms(hashed_values, self.random_state, column_count=1)[:, 0]
        return quantize_values(mean + std * ndtri(uniforms.clip(MIN_PROBABILITY)))


@declare_parameters(kw_only=True)
class StochasticChainedImputer(ChainedImputer):
    """One chain of `MultipleImputer`, whose `estimator` is a `PosteriorSamplingRegressor`.

    It draws the category of a one-hot encoded feature in proportion to the predicted indicators.
    """

    def _impute_encoded(self, encoded: np.ndarray) -> np.ndarray:
        imputed = super()._impute_encoded(encoded)
        uniforms = draw_row_uniforms(encoded, self.estimator.random_state)
        for dimensions in self.numeric_encoder_.get_one_hot_dimensions().values():
            cumulative_weights = imputed[:, dimensions].clip(MIN_PROBABILITY).cumsum(axis=1)
            thresholds = uniforms[:, [dimensions.start]] * cumulative_weights[:, -1:]
            category_indices = (cumulative_weights > thresholds).argmax(axis=1)
            imputed[:, dimensions] = np.eye(cumulative_weights.shape[1])[category_indices]
        return imputed


@declare_parameters(kw_only=True)
class MultipleImputer(BaseImputer):
    """Draw `m` imputations, each from an independent chain of Bayesian regressions.

    The output has the `m` imputed tables side by side. `foldwise.steps.wrappers.Pooled` fits a model on each of them.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append to each imputation a missing indicator for each column that has missing values in training.
    m : int, default=5
        Number of imputations.
    max_iter : int, default=3
        Maximum number of rounds of each chain.
    n_nearest_features : int or None, default=64
        Maximum number of predictors of each feature. None uses all.
    max_rows : int, default=10_000
        Maximum number of training rows of each chain.
    random_state : int, default=None
        Seed of the chains.

    Attributes
    ----------
    chains_ : list of StochasticChainedImputer
        The `m` fitted chains.
    n_iter_ : int
        Largest number of rounds that a chain has run.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.multiple import MultipleImputer
    >>> X = pd.DataFrame({"age": [20, 30, 40, 50], "fee": [11, 19, None, 42]})
    >>> imputer = MultipleImputer(m=2, random_state=0)
    >>> imputer.fit_transform(X).columns.tolist()
    ['age', 'fee', 'age (imputation 2)', 'fee (imputation 2)']
    """

    m: PositiveInt = 5
    max_iter: PositiveInt = 3
    n_nearest_features: PositiveInt | None = 64
    max_rows: PositiveInt = 10_000
    random_state: int | None = None

    def _fit_matrix(self, matrix: np.ndarray, y: Any) -> None:
        seeds = np.random.default_rng(self.random_state).integers(2**31, size=self.m).tolist()
        self.chains_ = []
        for seed in seeds:
            chain = StochasticChainedImputer(
                estimator=PosteriorSamplingRegressor(seed),
                max_iter=self.max_iter,
                n_nearest_features=self.n_nearest_features,
                max_rows=self.max_rows,
                random_state=seed,
            )
            self.chains_.append(chain.fit(self.schema_.to_frame(matrix)))
        self.n_iter_ = max(chain.n_iter_ for chain in self.chains_)

    def _create_output_schema(self, indicators: Sequence[FeatureSpec]) -> FeatureSchema:
        schema = super()._create_output_schema(indicators)
        used_names = set(schema.names)
        repeated_features = []
        for imputation_number in range(2, self.m + 1):
            for feature in schema.features:
                name = reserve_unique_name(f"{feature.name} (imputation {imputation_number})", used_names)
                repeated_features.append(copy.replace(feature, name=name))
        return schema.add_features(repeated_features)

    def _impute_matrix(self, matrix: np.ndarray) -> np.ndarray:
        indicators = np.isnan(matrix[:, self.indicator_indices_])
        blocks = []
        for chain in self.chains_:
            blocks += [chain._impute_matrix(matrix), indicators]
        return np.hstack(blocks)

    def _append_indicators(self, imputed: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        # `_impute_matrix` has already appended them to each imputation.
        return imputed
