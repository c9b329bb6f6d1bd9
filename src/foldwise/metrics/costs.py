"""The metric `cost`, which is built from the config's misclassification costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.errors import InputError
from foldwise.metrics.classification import ClassificationMetric
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.text import find_class_index


@dataclass(frozen=True, eq=False)
class CostMatrix:
    """The cost of each prediction.

    Attributes
    ----------
    costs : ndarray of shape (n_classes, n_classes)
        The true classes are in rows, and the predicted classes in columns.
    """

    costs: np.ndarray

    @classmethod
    def from_mapping(cls, costs_by_label: Mapping[str, Mapping[str, float]], classes: Sequence[str]) -> Self:
        """Read `costs_by_label[true][predicted]`. By default an error costs 1, and a correct prediction 0."""
        costs = 1 - np.eye(len(classes))
        for true_label, row_costs in costs_by_label.items():
            for predicted_label, cost in row_costs.items():
                costs[find_class_index(true_label, classes), find_class_index(predicted_label, classes)] = cost
        is_row_minimum = costs == costs.min(axis=1, keepdims=True)
        if is_row_minimum.all(axis=0).any():
            raise InputError("one prediction has the lowest cost for every true class, so no model is needed.")
        return cls(costs)

    def compute_mean_cost(self, y: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
        """Return the weighted mean cost per row."""
        return float(np.average(self.costs[y, y_pred], weights=sample_weight))

    def compute_row_costs(
        self, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None
    ) -> np.ndarray:
        """Return the cost of each row, which is its contribution to the mean."""
        return np.asarray(self.costs[y, predictions.y_pred])

    def get_utilities(self, y_score: np.ndarray, y: np.ndarray, sample_weight: np.ndarray) -> np.ndarray:
        """Return the negated costs. With calibrated probabilities, the minimum expected cost needs no tuning."""
        return -self.costs

    def create_metric(self) -> ClassificationMetric:
        """Return the metric `cost` for this matrix."""
        return ClassificationMetric(
            name="cost",
            title="cost per row",
            description="is the cost of the prediction errors, averaged over all rows. Lower is better.",
            score_function=self.compute_mean_cost,
            higher_is_better=False,
            bounds=(float(self.costs.min()), float(self.costs.max())),
            influence_function=self.compute_row_costs,
            decision_weighting=self.get_utilities,
        )
