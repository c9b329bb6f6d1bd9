"""Classification meta-estimators: input encoding for any classifier, and the two-phase model."""

from dataclasses import field
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from foldwise.errors import InputError
from foldwise.steps.base.class_parameters import ClassTranslator
from foldwise.steps.base.fitting import clone_estimator, fit_weighted, predict_class_probabilities, take_rows
from foldwise.steps.base.model import BaseEncodedModel, TableClassifier
from foldwise.steps.base.parameters import declare_parameters
from foldwise.steps.base.validation import validate_matrix
from foldwise.utils.weights import take_weights


@declare_parameters(kw_only=False)
class EncodedClassifier(TableClassifier, BaseEncodedModel):
    """Fit any classifier on scaled numbers and encoded categories.

    If the training data has a single class, that class is predicted without fitting `estimator`.

    Parameters
    ----------
    estimator : classifier
        Classifier with `predict_proba`, or with `decision_function`, whose softmax then gives the probabilities.
    encoding : {"one_hot", "ordinal"}, default="one_hot"
        Encoding of the nominal features.
    scaling : {"standard", "centred", "none"}, default="standard"
        "standard" clips outliers and standardizes the numeric features. "centred" also centers the one-hot indicators.
        "none" is for trees.
    as_frame : bool, default=False
        Whether `estimator` receives a typed DataFrame, without scaling or encoding.
    max_rows : int, default=None
        A larger training set is reduced to a stratified sample that keeps the rare classes. None or 0 uses all rows.
    random_state : int, default=None
        Seed of that sample.
    monotone : dict, default=None
        By feature name, 1 or -1: the direction in which the probability of the second class changes with the feature.
    early_stopping : EarlyStopping, default=None
        Fits a LightGBM or XGBoost `estimator` with as many rounds as a validation set supports.
    reverse_classes : bool, default=False
        Whether `estimator` is fitted on the class indices in descending order. Of two classes, the first is then
        positive for `monotone` and for parameters such as `scale_pos_weight`. The predictions keep their order.

    Attributes
    ----------
    estimator_ : classifier or None
        The clone of `estimator`, fitted on class indices. None if there is a single class.
    classes_ : ndarray of shape (n_classes,)
        Class labels.
    class_count_ : ndarray of shape (n_classes,)
        Total training weight of each class.
    numeric_encoder_ : NumericEncoder
        Scales and encodes the features.
    schema_ : FeatureSchema
        Input features.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> from foldwise.steps.classifiers import EncodedClassifier
    >>> X = pd.DataFrame({"fee": [10, 12, 50, 48], "plan": ["basic", "basic", "plus", "family"]})
    >>> model = EncodedClassifier(LogisticRegression()).fit(X, ["no", "no", "yes", "yes"])
    >>> model.predict(X).tolist()
    ['no', 'no', 'yes', 'yes']
    """

    reverse_classes: bool = field(default=False, kw_only=True)

    @property
    def estimator_class_order(self) -> slice:
        """The index that converts between the order of `classes_` and that of `estimator_`, in either direction."""
        return slice(None, None, -1 if self.reverse_classes else 1)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the encoding and a clone of `estimator`."""
        self._validate_params()
        matrix = validate_matrix(self, X, reset=True)
        y_encoded, sample_weight = self._fit_classes(matrix, y, sample_weight)
        estimator = None
        if len(self.classes_) > 1:
            estimator = clone_estimator(self.estimator)
            ClassTranslator(self.classes_[self.estimator_class_order].tolist()).translate_estimator(estimator)
        y_estimator = np.arange(len(self.classes_))[self.estimator_class_order][y_encoded]
        self._fit_encoded(estimator, X, matrix, y_estimator, sample_weight, strata=y_encoded)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return probabilities of shape (n_samples, n_classes)."""
        inputs = self.encode_inputs(X)
        if self.estimator_ is None:
            return np.ones((len(inputs), 1))
        if hasattr(self.estimator_, "predict_proba"):
            probabilities = np.asarray(self.estimator_.predict_proba(inputs), float)
        else:
            margins = self.estimator_.decision_function(inputs)
            if margins.ndim == 1:
                margins = np.column_stack([-margins, margins])
            probabilities = softmax(margins, axis=1)
        if not np.isfinite(probabilities).all():
            raise InputError(f"{type(self.estimator_).__name__} returned non-finite probabilities.")
        return np.ascontiguousarray(probabilities[:, self.estimator_class_order])

    def align_shap_values(self, values: np.ndarray, unit: str, n_outputs: int) -> tuple[np.ndarray, str]:
        """Return one output per class of the task, with zeros for a class that is absent in training.

        The labels in `classes_` must be the task's class indices.
        """
        has_single_output = values.ndim == 2  # that of the second class of a binary classifier
        if has_single_output:
            values = np.stack([-values, values], axis=-1)
        n_samples, n_dimensions, _ = values.shape
        aligned_values = np.zeros((n_samples, n_dimensions, n_outputs))
        aligned_values[:, :, self.classes_[self.estimator_class_order]] = values
        return aligned_values, unit


@declare_parameters(kw_only=False)
class TwoPhaseClassifier(TableClassifier):
    """Separate the `negative` class from the rest with one classifier, and the other classes with a second one.

    Parameters
    ----------
    gate : classifier
        Predicts the probability that a row is not of the `negative` class.
    reason : classifier
        Predicts the class of such a row. It is fitted on those rows only.
    negative : label, default=None
        The negative class. None means the most frequent one.

    Attributes
    ----------
    gate_ : classifier
        The fitted clone of `gate`.
    reason_ : classifier or None
        The fitted clone of `reason`. None if all training rows are negative.
    negative_ : label
        The negative class.
    classes_ : ndarray of shape (n_classes,)
        Class labels.
    class_count_ : ndarray of shape (n_classes,)
        Total training weight of each class.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> from foldwise.steps.classifiers import TwoPhaseClassifier
    >>> model = TwoPhaseClassifier(gate=DecisionTreeClassifier(), reason=DecisionTreeClassifier())
    >>> model.fit([[1], [2], [5], [9]], ["stayed", "stayed", "moved", "price"]).predict([[0], [10]]).tolist()
    ['stayed', 'price']
    >>> model.reason_.classes_.tolist()
    ['moved', 'price']
    """

    gate: Any
    reason: Any
    negative: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit clones of `gate` and `reason`."""
        self._validate_params()
        X = self._validate_input(X, reset=True)
        y_encoded, sample_weight = self._fit_classes(X, y, sample_weight)
        y = self.classes_[y_encoded]
        self.negative_ = self.negative
        if self.negative is None:
            self.negative_ = self.classes_[np.bincount(y_encoded).argmax()]

        is_positive = y != self.negative_
        self.gate_ = fit_weighted(clone_estimator(self.gate), X, is_positive.astype(int), sample_weight)
        self.reason_ = None
        if is_positive.any():
            indices = np.flatnonzero(is_positive)
            self.reason_ = fit_weighted(
                clone_estimator(self.reason), take_rows(X, indices), y[indices], take_weights(sample_weight, indices)
            )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return probabilities of shape (n_samples, n_classes): the products of those of the two phases."""
        X = self._validate_input(X, reset=False)
        negative_probability, positive_probability = predict_class_probabilities(self.gate_, X, np.arange(2)).T
        probabilities = negative_probability[:, None] * (self.classes_ == self.negative_)
        if self.reason_ is not None:
            probabilities += positive_probability[:, None] * predict_class_probabilities(self.reason_, X, self.classes_)
        return np.asarray(probabilities)
