"""The output format of predicted values and their SHAP values."""

from dataclasses import dataclass
from typing import Any, override

import numpy as np

from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.parts import Formatter
from foldwise.tasks.regression.target import RegressionTarget


@dataclass(frozen=True)
class RegressionFormatter(Formatter):
    """Writes the columns `low` and `high`, and explains a row by its largest effects in either direction."""

    target: RegressionTarget

    signature_type = "double"

    @override
    def get_output_columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        """Return the interval bounds, which only the final model's predictions have."""
        bounds = predictions.y_score[:, 1:]
        return dict(zip(("low", "high"), bounds.T, strict=False))

    @override
    def round_predictions(self, predictions: Predictions) -> Predictions:
        decimals = self.target.decimals
        return Predictions(predictions.y_score.round(decimals), predictions.y_pred.round(decimals))

    @override
    def get_row_attributions(self, shap_values: np.ndarray, predicted_value: Any) -> tuple[np.ndarray, np.ndarray]:
        effects = shap_values[:, 0]
        return np.abs(effects), effects

    @override
    def aggregate_shap_values(self, shap_values: np.ndarray) -> tuple[np.ndarray, str]:
        return shap_values[..., 0], f"the predicted {self.target.name}"

    @override
    def select_plotted_outputs(self, y: np.ndarray) -> list[int]:
        return [self.target.focus_index]
