"""The imputer `boosted`: LightGBM per column, on the other columns with their missing values."""

from typing import Any, NamedTuple

import numpy as np

from foldwise.features.statistics import compute_column_statistics, compute_robust_mean
from foldwise.imputation.auto.block_model import create_tree_encoder
from foldwise.imputation.auto.blocks import find_nominal_indices, partition_features, select_modelled_features
from foldwise.imputation.auto.boosting import BoosterEnsemble
from foldwise.imputation.auto.targets import create_target, sort_codes_by_frequency
from foldwise.imputation.folds import FOLD_COUNT
from foldwise.imputation.masking import mask_like_missing_rows
from foldwise.steps.base.imputer import BaseImputer
from foldwise.steps.base.parameters import NonNegativeInt, PositiveInt, declare_parameters

# A classifier fits one tree per class and round, so it learns only the most frequent categories.
MAX_CLASS_COUNT = 32


class BoostedColumn(NamedTuple):
    """The `ensemble` of one feature, which reads the features `predictor_indices` and starts from `mean`."""

    ensemble: BoosterEnsemble
    predictor_indices: np.ndarray
    mean: np.ndarray


@declare_parameters(kw_only=True)
class BoostedImputer(BaseImputer):
    """Impute each feature by LightGBM on the other features as they are, in one pass.

    A categorical feature has a classifier. Each prediction is the mean of two fits that stop early on different rows.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    max_rows : int, default=30_000
        Maximum number of training rows.
    max_complete : int, default=50
        Maximum number of models for features that are complete in training, which new rows may still lack.
    random_state : int, default=None
        Seed of the row sample and of the masks.

    Attributes
    ----------
    columns_ : dict of int to BoostedColumn
        Model by feature index. A feature has none if it has few values, or if LightGBM is no better than its mean.
    statistics_ : ndarray of shape (n_features,)
        Imputed value or category code of a feature without a model.
    numeric_encoder_ : NumericEncoder
        Converts the features to single precision.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.boosted import BoostedImputer
    >>> X = pd.DataFrame({"fee": range(100), "plan": ["basic"] * 50 + ["plus"] * 49 + [None]})
    >>> imputer = BoostedImputer(random_state=0)
    >>> imputer.fit_transform(X).tail(1)
         fee  plan
    99  99.0  plus
    """

    max_rows: PositiveInt = 30_000
    max_complete: NonNegativeInt = 50
    random_state: int | None = None

    def _fit_matrix(self, matrix: np.ndarray, y: Any) -> None:
        self.statistics_ = compute_column_statistics(matrix, self.schema_.categorical_mask, compute_robust_mean)
        self.numeric_encoder_ = create_tree_encoder(matrix, self.schema_.features)
        modelled_indices = select_modelled_features(matrix, self.max_complete)
        rng = np.random.default_rng(self.random_state)
        sample = matrix[rng.permutation(len(matrix))[: self.max_rows]]
        self.columns_: dict[int, BoostedColumn] = {}
        for block_indices in partition_features(sample):
            for index in sorted(modelled_indices.intersection(block_indices.tolist())):
                column = self._fit_column(sample, index, block_indices, rng)
                if column.ensemble.boosters:
                    self.columns_[index] = column

    def _fit_column(
        self, sample: np.ndarray, feature_index: int, block_indices: np.ndarray, rng: np.random.Generator
    ) -> BoostedColumn:
        feature = self.schema_.features[feature_index]
        values = sample[:, feature_index]
        is_example = ~np.isnan(values)
        if feature.is_categorical:
            is_example = np.isin(values, sort_codes_by_frequency(values)[:MAX_CLASS_COUNT])
        row_indices = np.flatnonzero(is_example)
        block = sample[:, block_indices]
        local_index = int(np.searchsorted(block_indices, feature_index))
        mask = mask_like_missing_rows(np.isnan(block), local_index, row_indices, rng)
        predictors = self.numeric_encoder_.scale_values(np.where(mask, np.nan, block[row_indices]), block_indices)
        target = create_target(values[row_indices], feature)
        expected = target.encode_values(values[row_indices])
        mean = expected.mean(axis=0)
        ensemble, _ = BoosterEnsemble.from_training_rows(
            target,
            predictors.astype(np.float32),
            expected,
            np.tile(mean, (len(expected), 1)),
            folds=np.arange(len(expected)) % FOLD_COUNT,
            nominal_indices=find_nominal_indices([self.schema_.features[index] for index in block_indices]),
        )
        return BoostedColumn(ensemble, block_indices, mean)

    def _predict_values(self, matrix: np.ndarray) -> np.ndarray:
        values = np.tile(self.statistics_, (len(matrix), 1))
        predictors = self.numeric_encoder_.transform(matrix, np.float32)
        for index, (ensemble, predictor_indices, mean) in self.columns_.items():
            row_indices = np.flatnonzero(np.isnan(matrix[:, index]))
            if len(row_indices):
                features = predictors[np.ix_(row_indices, predictor_indices)]
                predictions = ensemble.predict(features, np.tile(mean, (len(row_indices), 1)))
                values[row_indices, index] = ensemble.target.decode_predictions(predictions)
        return values
