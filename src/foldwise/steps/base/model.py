"""Base classes of the classifiers and regressors."""

from dataclasses import field
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from foldwise.boosting.libraries import WeightedRows
from foldwise.features.numeric import BINARY_CATEGORY_COUNT, NumericEncoder, Scaling
from foldwise.features.row_metadata import (
    VALIDATION_COLUMN,
    WEIGHT_COLUMN,
    combine_weights,
    drop_row_metadata,
    get_row_metadata,
)
from foldwise.features.schema import FeatureSchema
from foldwise.steps.base.column_parameters import InputLayout, bind_column_parameters
from foldwise.steps.base.fitting import accepts_sample_weight, fit_weighted
from foldwise.steps.base.monotone import check_constrainable, fit_monotone, list_constrained_dimensions
from foldwise.steps.base.parameters import NonNegativeInt, declare_parameters
from foldwise.steps.base.validation import validate_array, validate_columns, validate_matrix, validate_sample_weight
from foldwise.utils.sampling import resample_by_weight, sample_stratified_indices
from foldwise.utils.weights import take_weights


def _needs_weighted_sample(estimator: Any, X: Any) -> bool:
    """Return whether `X` has row weights that `estimator` cannot take, so that rows are drawn by weight instead."""
    has_weights = get_row_metadata(X, WEIGHT_COLUMN) is not None
    return has_weights and estimator is not None and not accepts_sample_weight(estimator)


class TableModel(BaseEstimator):
    """Base class of the meta-estimators that predict from an array or a DataFrame with categorical columns."""

    schema_: FeatureSchema  # of the subclasses that call validate_matrix

    def _validate_input(self, X: Any, *, reset: bool) -> Any:
        """Validate `X` for passing it to an inner estimator. A DataFrame is returned unchanged."""
        if not isinstance(X, pd.DataFrame):
            return validate_array(self, X, reset=reset, dtype="numeric")
        validate_columns(self, drop_row_metadata(X), reset=reset)
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False  # X is validated without y
        estimators = [value for value in self.get_params(deep=False).values() if isinstance(value, BaseEstimator)]
        tags.input_tags.allow_nan = all(get_tags(estimator).input_tags.allow_nan for estimator in estimators)
        return tags


class TableClassifier(ClassifierMixin, TableModel):
    """Base class of the classifiers. A subclass implements `fit` and `predict_proba`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels.
    class_count_ : ndarray of shape (n_classes,)
        Total training weight of each class.
    """

    def _fit_classes(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[np.ndarray, np.ndarray | None]:
        """Set `classes_` and `class_count_`. Return `y` as class indices, and the validated `sample_weight`."""
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        check_consistent_length(X, y)
        sample_weight = validate_sample_weight(X, sample_weight)
        self.classes_, y_encoded = np.unique(y, return_inverse=True)
        self.class_count_ = np.bincount(y_encoded, weights=sample_weight).astype(float)
        return y_encoded, sample_weight

    def predict(self, X: Any) -> np.ndarray:
        """Predict the most probable class of each row."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[class_indices])


@declare_parameters(kw_only=False)
class BaseEncodedModel(TableModel):
    """Base class of `EncodedClassifier` and `EncodedRegressor`, which document its parameters."""

    estimator: Any
    encoding: Literal["one_hot", "ordinal"] = "one_hot"
    scaling: Scaling = "standard"
    as_frame: bool = False
    max_rows: NonNegativeInt | None = None
    random_state: int | None = None
    monotone: dict[Any, int] | None = field(default=None, kw_only=True)
    early_stopping: Any = field(default=None, kw_only=True)

    def encode_inputs(self, X: Any) -> Any:
        """Return `X` as the inner estimator receives it.

        Values are rounded to single precision as in training, but returned in double precision, because sums in single
        precision depend on the batch.
        """
        inputs = self._encode_matrix(validate_matrix(self, X, reset=False))
        if self.as_frame:
            return inputs
        return inputs.astype(float)

    def align_shap_values(self, values: np.ndarray, unit: str, n_outputs: int) -> tuple[np.ndarray, str]:
        """Map SHAP values of the inner estimator to the outputs of the task.

        Parameters
        ----------
        values : ndarray of shape (n_samples, n_dimensions) or (n_samples, n_dimensions, n_estimator_outputs)
            SHAP values of `estimator_` for the result of `encode_inputs`.
        unit : str
            Unit of `values`.
        n_outputs : int
            Number of outputs of the task: its classes, or 1 for regression.

        Returns
        -------
        values : ndarray of shape (n_samples, n_dimensions, n_outputs)
            The aligned values.
        unit : str
            Their unit.
        """
        raise NotImplementedError

    def _fit_encoded(
        self,
        estimator: Any,
        X: Any,
        matrix: np.ndarray,
        y: np.ndarray,
        sample_weight: np.ndarray | None,
        strata: np.ndarray,
    ) -> None:
        """Fit the encoder, and `estimator` unless it is None, on about `max_rows` rows sampled by `strata`.

        `matrix` has the features of `X`, which is read only for its row metadata.
        """
        sample_weight = combine_weights(X, sample_weight)
        validation_mask = get_row_metadata(X, VALIDATION_COLUMN)
        if sample_weight is not None and _needs_weighted_sample(estimator, X):
            indices = resample_by_weight(strata, sample_weight, self.random_state)
            matrix = matrix[indices]
            y = y[indices]
            strata = strata[indices]
            sample_weight = None
        if self.max_rows and len(y) > self.max_rows:
            indices, sampling_weight = sample_stratified_indices(strata, self.max_rows, self.random_state)
            matrix = matrix[indices]
            y = y[indices]
            sample_weight = take_weights(sample_weight, indices)
            validation_mask = take_weights(validation_mask, indices)
            if estimator is not None and accepts_sample_weight(estimator):
                # The sample overrepresents rare strata. These weights restore the original proportions.
                sample_weight = sampling_weight if sample_weight is None else sampling_weight * sample_weight

        self.numeric_encoder_ = NumericEncoder.from_matrix(
            matrix, self.schema_.features, one_hot=self.encoding == "one_hot", scaling=self.scaling
        )
        if estimator is not None:
            rows = WeightedRows(self._encode_matrix(matrix), y, sample_weight)
            estimator = self._fit_estimator(estimator, rows, validation_mask)
        self.estimator_ = estimator

    def _fit_estimator(self, estimator: Any, rows: WeightedRows, validation_mask: np.ndarray | None) -> Any:
        """Fit `estimator` on the encoded `rows`, with its column parameters and `monotone` bound to them."""

        def fit_model(model: Any, X: Any) -> Any:
            if self.early_stopping is None:
                return fit_weighted(model, X, rows.y, rows.sample_weight)
            # A yes or no has a third category after constant imputation, and LightGBM constrains no category.
            nominal_indices = sorted({*self._list_code_dimensions()} - {*list_constrained_dimensions(model)})
            return self.early_stopping.fit_booster(model, rows._replace(X=X), validation_mask, nominal_indices)

        layout = InputLayout(self.schema_.features, None if self.as_frame else self.numeric_encoder_)
        bind_column_parameters(estimator, layout)
        if not self.monotone:
            return fit_model(estimator, rows.X)
        check_constrainable(estimator)
        return fit_monotone(estimator, rows.X, layout.expand_signs(self.monotone), fit_model)

    def _list_code_dimensions(self) -> list[int]:
        """Return the encoded dimensions that hold the codes of a nominal feature with more than two categories."""
        encoder = self.numeric_encoder_
        return [
            dimension
            for dimension, index in enumerate(encoder.scaled_indices)
            if self.schema_.features[index].is_nominal and len(encoder.category_codes[index]) > BINARY_CATEGORY_COUNT
        ]

    def _encode_matrix(self, matrix: np.ndarray) -> Any:
        if self.as_frame:
            return self.schema_.to_frame(matrix)
        return self.numeric_encoder_.transform(matrix, np.float32)
