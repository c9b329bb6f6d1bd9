"""Meta-estimators that some imputers require around the resampler and the model."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, get_tags
from sklearn.utils._param_validation import InvalidParameterError
from sklearn.utils.metaestimators import available_if

from foldwise.errors import NotApplicableError
from foldwise.features.row_metadata import copy_row_metadata, drop_row_metadata
from foldwise.features.schema import FeatureSchema
from foldwise.steps.base.fitting import take_rows
from foldwise.steps.base.model import TableModel
from foldwise.steps.base.parameters import PositiveInt, declare_parameters
from foldwise.tasks.base import CLASSIFICATION, TaskName
from foldwise.tasks.registry import get_task

MIN_COMPLETE_ROWS = 30
# A class or target bin of at least MIN_CHECKED_STRATUM_SIZE rows must keep MIN_COMPLETE_ROWS_PER_STRATUM of them.
MIN_COMPLETE_ROWS_PER_STRATUM = 5
MIN_CHECKED_STRATUM_SIZE = 10


def _slice_columns(X: Any, start: int, count: int) -> Any:
    """Return `count` columns of `X` from index `start`. A DataFrame gets the names and types of its first columns."""
    if not isinstance(X, pd.DataFrame):
        return X[:, start : start + count]
    features = drop_row_metadata(X)
    schema = FeatureSchema.from_frame(features)
    matrix = schema.to_matrix(features)[:, start : start + count]
    return copy_row_metadata(X, FeatureSchema(schema.features[:count]).to_frame(matrix, X.index))


class BasePipelineWrapper(TableModel):
    """Base class of the meta-estimators that fit clones of a pipeline and average their predictions.

    The wrapper is a classifier if the step "model" of the pipeline `estimator` is one, and otherwise a regressor.
    """

    estimator: Any
    estimators_: list[Any]

    @property
    def classes_(self) -> np.ndarray:
        """Class labels of the first fitted pipeline."""
        return np.asarray(self.estimators_[0].classes_)

    @property
    def class_count_(self) -> np.ndarray:
        """Total training weight of each class in the first fitted pipeline."""
        return np.asarray(self.estimators_[0]["model"].class_count_)

    @available_if(is_classifier)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the mean of the pipelines' class probabilities."""
        return self._average_predictions("predict_proba", X)

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of highest mean probability, or the mean of the pipelines' predicted values."""
        if is_classifier(self):
            class_indices = self.predict_proba(X).argmax(axis=1)
            return self.classes_[class_indices]
        return self._average_predictions("predict", X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of a classifier, or the R² of a regressor."""
        score_function = accuracy_score if is_classifier(self) else r2_score
        return float(score_function(y, self.predict(X), sample_weight=sample_weight))

    def _validate_params(self) -> None:
        super()._validate_params()
        if "model" not in getattr(self.estimator, "named_steps", {}):
            raise InvalidParameterError(
                f"The 'estimator' parameter of {type(self).__name__} must be a Pipeline with a step named 'model'. "
                f"Got {self.estimator!r} instead."
            )

    def _split_input(self, X: Any) -> list[Any]:
        """Return the input of each pipeline in `estimators_`."""
        raise NotImplementedError

    def _average_predictions(self, method_name: str, X: Any) -> np.ndarray:
        tables = self._split_input(self._validate_input(X, reset=False))
        predictions = [
            getattr(pipeline, method_name)(table) for pipeline, table in zip(self.estimators_, tables, strict=True)
        ]
        return np.asarray(np.mean(predictions, axis=0))

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator["model"])


@declare_parameters(kw_only=False)
class Pooled(BasePipelineWrapper):
    """Fit a pipeline on each imputation of a `MultipleImputer`, and average the predictions.

    Parameters
    ----------
    estimator : Pipeline
        Pipeline whose last step is named "model".
    m : int, default=5
        Number of imputations that the input has side by side.

    Attributes
    ----------
    estimators_ : list of Pipeline
        The `m` fitted pipelines.
    classes_ : ndarray of shape (n_classes,)
        Class labels, if the model is a classifier.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import Pipeline
    >>> from foldwise.steps.multiple import MultipleImputer
    >>> from foldwise.steps.wrappers import Pooled
    >>> X = MultipleImputer(m=3, random_state=0).fit_transform([[1, 2], [2, np.nan], [8, 9], [9, 8]])
    >>> model = Pooled(Pipeline([("model", LogisticRegression())]), m=3).fit(X, [0, 0, 1, 1])
    >>> model.predict(X)
    array([0, 0, 1, 1])
    """

    estimator: Any
    m: PositiveInt = 5

    @classmethod
    def from_imputer(cls, estimator: Any, imputer: Any, task: TaskName) -> Self:
        """Wrap `estimator` for the output of the `MultipleImputer` `imputer`."""
        return cls(estimator, m=imputer.m)

    def fit(self, X: Any, y: Any) -> Self:
        """Fit a clone of `estimator` on each imputation in `X`."""
        self._validate_params()
        tables = self._split_input(self._validate_input(X, reset=True))
        self.estimators_ = [clone(self.estimator).fit(table, y) for table in tables]
        return self

    def _split_input(self, X: Any) -> list[Any]:
        n_features, remainder = divmod(self.n_features_in_, self.m)
        if remainder:
            raise ValueError(
                f"X has {self.n_features_in_} columns, which is not a multiple of m={self.m}. Use the imputer's m."
            )
        return [_slice_columns(X, index * n_features, n_features) for index in range(self.m)]


@declare_parameters(kw_only=False)
class CompleteRows(BasePipelineWrapper):
    """Fit a pipeline on the rows that the last column, from a `CompleteCaseImputer`, flags as complete.

    `fit` raises `NotApplicableError` if fewer than 30 rows remain, or fewer than 5 of a class or target bin that had
    at least 10.

    Parameters
    ----------
    estimator : Pipeline
        Pipeline whose last step is named "model".
    task : {"classification", "regression"}, default="classification"
        Type of the target.

    Attributes
    ----------
    estimators_ : list of Pipeline
        The one fitted pipeline.
    rows_kept_ : int
        Number of complete training rows.
    classes_ : ndarray of shape (n_classes,)
        Class labels, if the model is a classifier.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import Pipeline
    >>> from foldwise.steps.imputers import CompleteCaseImputer
    >>> from foldwise.steps.wrappers import CompleteRows
    >>> X = np.arange(50.0)[:, None]
    >>> X[::10] = np.nan
    >>> model = CompleteRows(Pipeline([("model", LogisticRegression())]))
    >>> model.fit(CompleteCaseImputer().fit_transform(X), np.arange(50) > 25).rows_kept_
    45
    """

    estimator: Any
    task: TaskName = CLASSIFICATION

    @classmethod
    def from_imputer(cls, estimator: Any, imputer: Any, task: TaskName) -> Self:
        """Wrap `estimator` for the output of a `CompleteCaseImputer`."""
        return cls(estimator, task=task)

    def fit(self, X: Any, y: Any) -> Self:
        """Fit a clone of `estimator` on the complete rows of `X`."""
        self._validate_params()
        X = self._validate_input(X, reset=True)
        # The flag is a category in a DataFrame, and its code in an array.
        complete_indices = np.flatnonzero(pd.DataFrame(drop_row_metadata(X)).iloc[:, -1].isin(["yes", 1]))
        _check_complete_rows(get_task(self.task).modeling.get_strata(y), complete_indices)
        (table,) = self._split_input(X)
        pipeline = clone(self.estimator).fit(take_rows(table, complete_indices), np.asarray(y)[complete_indices])
        self.estimators_ = [pipeline]
        self.rows_kept_ = len(complete_indices)
        return self

    def _split_input(self, X: Any) -> list[Any]:
        return [_slice_columns(X, 0, self.n_features_in_ - 1)]


def _check_complete_rows(strata: np.ndarray, complete_indices: np.ndarray) -> None:
    """Raise NotApplicableError if too few rows are complete, overall or in a stratum."""
    row_count = len(strata)
    complete_count = len(complete_indices)
    if complete_count < min(MIN_COMPLETE_ROWS, row_count):
        raise NotApplicableError(f"only {complete_count:,} of the {row_count:,} training rows of a fold are complete")

    stratum_sizes = np.bincount(strata)
    complete_sizes = np.bincount(strata[complete_indices], minlength=len(stratum_sizes))
    is_depleted = (stratum_sizes >= MIN_CHECKED_STRATUM_SIZE) & (complete_sizes < MIN_COMPLETE_ROWS_PER_STRATUM)
    if is_depleted.any():
        raise NotApplicableError(
            f"the {complete_count:,} complete rows of a fold's {row_count:,} include fewer than "
            f"{MIN_COMPLETE_ROWS_PER_STRATUM} of some class or target bin"
        )
