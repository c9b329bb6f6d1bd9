"""The output format of class probabilities and their SHAP values."""

from dataclasses import dataclass
from typing import Any, override

import numpy as np

from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.classification.target import ClassificationTarget
from foldwise.tasks.parts import Formatter

PROBABILITY_DECIMALS = 6
MAX_PLOTTED_CLASSES = 6


@dataclass(frozen=True)
class ClassificationFormatter(Formatter):
    """Writes a column `p_LABEL` for each class, and explains a row by its predicted class."""

    target: ClassificationTarget

    signature_type = "string"

    @override
    def get_output_columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        column_names = [f"p_{label}" for label in self.target.classes]
        return dict(zip(column_names, predictions.y_score.T, strict=True))

    @override
    def round_predictions(self, predictions: Predictions) -> Predictions:
        return Predictions(predictions.y_score.round(PROBABILITY_DECIMALS), predictions.y_pred)

    @override
    def get_row_attributions(self, shap_values: np.ndarray, predicted_value: Any) -> tuple[np.ndarray, np.ndarray]:
        """Rank by the signed effect on the predicted class, so that the reasons are those in favor of it."""
        effects = shap_values[:, predicted_value]
        return effects, effects

    @override
    def aggregate_shap_values(self, shap_values: np.ndarray) -> tuple[np.ndarray, str]:
        effects = shap_values[..., self.target.event_mask].sum(axis=-1)
        return effects, f"the probability of {self.target.event_name}"

    @override
    def select_plotted_outputs(self, y: np.ndarray) -> list[int]:
        """Return the positive class of two, and otherwise the largest classes."""
        if self.target.is_binary:
            return [self.target.focus_index]
        classes_by_size = np.argsort(-self.target.count_classes(y), kind="stable")
        return list(classes_by_size[:MAX_PLOTTED_CLASSES].tolist())
