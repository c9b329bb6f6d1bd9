"""Class rebalancing by sample weights. A sampler cannot pass weights down a pipeline, so these wrap the classifier."""

from typing import Any, ClassVar, Self

import numpy as np
from imblearn.over_sampling import RandomOverSampler
from sklearn.utils import compute_sample_weight

from foldwise.features.row_metadata import WEIGHT_COLUMN, combine_weights, get_row_metadata
from foldwise.steps.base.fitting import clone_estimator, fit_weighted
from foldwise.steps.base.model import TableClassifier
from foldwise.steps.base.parameters import ClassRatio, declare_parameters
from foldwise.steps.base.resampler import compute_oversampled_totals, compute_oversampling_targets
from foldwise.utils.arrays import safe_divide
from foldwise.utils.weights import rescale_class_totals


@declare_parameters(kw_only=False)
class BaseWeightedClassifier(TableClassifier):
    """Base class of the meta-estimators that fit `estimator` with the weights of `compute_sample_weight`."""

    estimator: Any = None

    shap_unit: ClassVar[str] = ""  # empty: SHAP values keep the unit of the inner estimator

    def compute_sample_weight(self, y: np.ndarray) -> np.ndarray:
        """Return weights of shape (n_samples,) for the class indices `y`."""
        raise NotImplementedError

    def _compute_target_totals(self, class_totals: np.ndarray) -> np.ndarray:
        """Return the relative total weight that each class should have, given the totals of its row weights."""
        raise NotImplementedError

    def transform_inputs(self, X: Any) -> Any:
        """Return `X` as the inner estimator receives it, which is unchanged."""
        return X

    def fit(self, X: Any, y: Any) -> Self:
        """Fit a clone of `estimator` on the weighted rows. It multiplies in the weight column of `X`, if any."""
        self._validate_params()
        X = self._validate_input(X, reset=True)
        y_encoded, _ = self._fit_classes(X, y)
        sample_weight = self.compute_sample_weight(y_encoded)
        row_weights = get_row_metadata(X, WEIGHT_COLUMN)
        if row_weights is not None:
            target_totals = self._compute_target_totals(np.bincount(y_encoded, row_weights))
            total_weights = rescale_class_totals(sample_weight * row_weights, y_encoded, target_totals)
            sample_weight = safe_divide(total_weights * sample_weight.sum() / total_weights.sum(), row_weights)
        self.class_count_ = np.bincount(y_encoded, weights=combine_weights(X, sample_weight))
        self.estimator_ = fit_weighted(clone_estimator(self.estimator), X, self.classes_[y_encoded], sample_weight)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the inner estimator's probabilities, of shape (n_samples, n_classes)."""
        X = self._validate_input(X, reset=False)
        return np.asarray(self.estimator_.predict_proba(X))


@declare_parameters(kw_only=False)
class ClassWeighted(BaseWeightedClassifier):
    """Fit a classifier with sample weights that give all classes the same total weight.

    Parameters
    ----------
    estimator : classifier, default=None
        Classifier that accepts `sample_weight`. It must be set before `fit`.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone of `estimator`.
    classes_ : ndarray of shape (n_classes,)
        Class labels.
    class_count_ : ndarray of shape (n_classes,)
        Total weight of each class.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from foldwise.steps.weighting import ClassWeighted
    >>> model = ClassWeighted(LogisticRegression()).fit([[1], [2], [3], [9]], ["no", "no", "no", "yes"])
    >>> model.class_count_
    array([2., 2.])
    """

    def compute_sample_weight(self, y: np.ndarray) -> np.ndarray:
        """Return weights that are inversely proportional to the class sizes."""
        return np.asarray(compute_sample_weight("balanced", y))

    def _compute_target_totals(self, class_totals: np.ndarray) -> np.ndarray:
        return np.ones(len(class_totals))


@declare_parameters(kw_only=False)
class RandomOverWeighted(BaseWeightedClassifier):
    """Fit a classifier on a random oversample, passed as integer weights rather than as repeated rows.

    Parameters
    ----------
    estimator : classifier, default=None
        The classifier. It must be set before `fit`. If it does not accept `sample_weight`, it gets repeated rows.
    ratio : float, default=1
        Target size of the smaller classes relative to the largest, in (0, 1].
    random_state : int, default=None
        Seed of `RandomOverSampler`.

    Attributes
    ----------
    estimator_ : classifier
        The fitted clone of `estimator`.
    classes_ : ndarray of shape (n_classes,)
        Class labels.
    class_count_ : ndarray of shape (n_classes,)
        Size of each class after oversampling.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from foldwise.steps.weighting import RandomOverWeighted
    >>> model = RandomOverWeighted(LogisticRegression(), random_state=0)
    >>> model.fit([[1], [2], [3], [9]], ["no", "no", "no", "yes"]).class_count_
    array([3., 3.])
    """

    ratio: ClassRatio = 1
    random_state: int | None = None

    def compute_sample_weight(self, y: np.ndarray) -> np.ndarray:
        """Return how often each row occurs in the oversample."""
        target_counts = compute_oversampling_targets(y, self.ratio)
        if not target_counts:
            return np.ones(len(y), int)
        sampler = RandomOverSampler(sampling_strategy=target_counts, random_state=self.random_state)
        # Only the indices are needed, so one column stands in for X.
        sampler.fit_resample(y[:, None], y)
        return np.bincount(sampler.sample_indices_)

    def _compute_target_totals(self, class_totals: np.ndarray) -> np.ndarray:
        return compute_oversampled_totals(class_totals, self.ratio)
