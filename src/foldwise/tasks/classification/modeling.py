"""What supervised steps need to know about class labels."""

from collections.abc import Sequence
from typing import Any, override

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from foldwise.features.encoders import TargetSummary
from foldwise.features.schema import FeatureSpec
from foldwise.features.screening import create_screening_classifier
from foldwise.features.stagewise import ClassificationResiduals
from foldwise.steps.base.fitting import predict_class_probabilities
from foldwise.steps.classifiers import EncodedClassifier, TwoPhaseClassifier
from foldwise.tasks.base import TargetModeling
from foldwise.utils.class_count import MAX_ORDINARY_CLASS_COUNT


class ClassificationModeling(TargetModeling):
    """The estimators and target transformations for class labels."""

    missing_label = -1  # as in scikit-learn's semi-supervised estimators
    model_class = EncodedClassifier
    two_phase_class = TwoPhaseClassifier

    @override
    def get_strata(self, y: Any) -> np.ndarray:
        return np.unique_inverse(column_or_1d(y)).inverse_indices

    @override
    def encode_for_screening(self, y: Any) -> np.ndarray:
        check_classification_targets(y)
        return self.get_strata(y)

    @override
    def pool_rare_targets(self, y: np.ndarray) -> np.ndarray:
        """Number many classes by descending size, and give the rarest ones the last index.

        A screening model fits a tree per class and round, but only the most frequent classes have residuals.
        """
        class_counts = np.bincount(y)
        if len(class_counts) <= MAX_ORDINARY_CLASS_COUNT:
            return y
        ranks = np.argsort(np.argsort(-class_counts, kind="stable"))
        return np.asarray(np.minimum(ranks, MAX_ORDINARY_CLASS_COUNT - 1)[y])

    @override
    def has_trend(self, y: Any, periods: np.ndarray) -> bool:
        return False

    @override
    def create_screening_model(self, **hyperparameters: Any) -> Any:
        return create_screening_classifier(**hyperparameters)

    @override
    def create_residuals(self, y: np.ndarray, y_score: np.ndarray) -> ClassificationResiduals:
        return ClassificationResiduals(y, y_score)

    @override
    def predict_baseline(self, y: np.ndarray) -> np.ndarray:
        class_priors = np.bincount(y) / len(y)
        return np.tile(class_priors, (len(y), 1))

    @override
    def predict_scores(self, model: Any, X: Any, n_outputs: int) -> np.ndarray:
        return predict_class_probabilities(model, X, np.arange(n_outputs))

    @override
    def create_score_targets(self, y: np.ndarray, class_names: Sequence[str] | None) -> pd.DataFrame:
        labels = _name_encoded_classes(y, class_names)
        return pd.DataFrame({f"score of {label}": y == value for value, label in labels.items()}, dtype=np.float32)

    @override
    def create_summaries(
        self,
        y: np.ndarray,
        class_names: Sequence[str] | None,
        other_values: np.ndarray,
        other_features: Sequence[FeatureSpec],
    ) -> list[TargetSummary]:
        """Return the class labels, which TargetEncoder turns into the proportion of each class."""
        labels = _name_encoded_classes(y, class_names).values()
        return [TargetSummary([f"share of {label}" for label in labels], y, target_type="auto")]


def _name_encoded_classes(y: np.ndarray, class_names: Sequence[str] | None) -> dict[Any, Any]:
    """Return the label of each class in `y`. Of two classes only the second is encoded, as in TargetEncoder."""
    encoded_classes = np.unique(y)
    if len(encoded_classes) == 2:
        encoded_classes = encoded_classes[1:]
    return {value: class_names[value] if class_names else value for value in encoded_classes}
