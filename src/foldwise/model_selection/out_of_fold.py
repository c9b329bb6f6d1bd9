"""A pipeline's out-of-fold predictions, and their tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldwise.metrics.base import Metric
from foldwise.model_selection.folds import Folds, concatenate_folds
from foldwise.postprocessing.decision_rule import DecisionRule
from foldwise.postprocessing.predictions import Predictions


@dataclass
class OutOfFoldPredictions:
    """A pipeline's output for the test rows of each fold, with the decision rules that apply to it.

    Attributes
    ----------
    y_scores : list of ndarray of shape (n_test_samples, n_outputs)
        The uncalibrated output, by fold.
    fold_decision_rules : list of DecisionRule
        For each fold, the rule that was fitted on its calibration folds, and so without its labels.
    decision_rule : DecisionRule
        The rule that was fitted on all folds, for new rows.
    """

    y_scores: list[np.ndarray]
    fold_decision_rules: list[DecisionRule]
    decision_rule: DecisionRule

    @classmethod
    def from_scores(cls, y_scores: list[np.ndarray], folds: Folds, metric: Metric | None) -> Self:
        """Fit the decision rules for `metric`. With None they leave the scores unchanged."""
        predictor = folds.task.predictor
        all_folds = range(len(y_scores))

        def fit_decision_rule(fold_indices: Sequence[int]) -> DecisionRule:
            if not fold_indices:
                return predictor.create_identity_rule()
            y_score = concatenate_folds(y_scores, fold_indices)
            indices = folds.get_test_indices(fold_indices)
            return predictor.fit_decision_rule(
                y_score, folds.y[indices], metric, sample_weight=folds.get_weights(indices)
            )

        return cls(
            y_scores=y_scores,
            fold_decision_rules=[fit_decision_rule(folds.get_calibration_folds(index)) for index in all_folds],
            decision_rule=fit_decision_rule(all_folds),
        )

    def predict_folds(self) -> list[Predictions]:
        """Return the calibrated predictions of each fold."""
        return [rule.predict(y_score) for rule, y_score in zip(self.fold_decision_rules, self.y_scores, strict=True)]

    def predict_repeats(self, folds: Folds) -> list[Predictions]:
        """Return the calibrated predictions of each repeat: its scored folds, concatenated."""
        fold_predictions = self.predict_folds()
        return [
            Predictions.concatenate([fold_predictions[fold_index] for fold_index in fold_indices])
            for fold_indices in folds.scored_folds_by_repeat
        ]


def make_prediction_table(
    ids: pd.Series, folds: Folds, fold_indices: Sequence[int], predictions: Predictions
) -> pd.DataFrame:
    """Return the id, fold, label, prediction, scores and, with weights, `weight` of each test row.

    Parameters
    ----------
    ids : Series
        The ids of all labelled rows.
    folds : Folds
        The folds.
    fold_indices : sequence of int
        The folds to include.
    predictions : Predictions
        The predictions for the test rows of those folds, in that order.
    """
    task = folds.task
    test_indices_by_fold = [split.test_indices for split in folds.splits]
    row_indices = concatenate_folds(test_indices_by_fold, fold_indices)
    fold_sizes = [len(test_indices_by_fold[index]) for index in fold_indices]
    columns = {
        "id": ids.array[row_indices],
        "fold": np.repeat(fold_indices, fold_sizes),
        "label": task.target.decode(folds.y[row_indices]),
        "predicted": task.target.decode(predictions.y_pred),
    }
    columns |= task.formatter.get_output_columns(predictions)
    if folds.sample_weight is not None:
        columns["weight"] = folds.sample_weight[row_indices]
    return pd.DataFrame(columns)


def make_out_of_fold_table(out_of_fold: OutOfFoldPredictions | None, folds: Folds, ids: pd.Series) -> pd.DataFrame:
    """Return the tuned decisions and uncalibrated scores of every repeat. A failed pipeline's table is empty."""
    if out_of_fold is None:
        return pd.DataFrame()
    scored_folds = folds.scored_folds
    y_preds = [predictions.y_pred for predictions in out_of_fold.predict_folds()]
    predictions = Predictions(
        y_score=concatenate_folds(out_of_fold.y_scores, scored_folds),
        y_pred=concatenate_folds(y_preds, scored_folds),
    )
    return make_prediction_table(ids, folds, scored_folds, predictions)
