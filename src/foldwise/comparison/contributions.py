"""Decomposition of a cross-validated score into the contributions of blocks of rows and of folds.

The paired tests estimate the variance of a score difference from these contributions (Bayle et al. 2020).
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.comparison.design_effects import DesignEffect, sum_by_block
from foldwise.metrics.base import Metric
from foldwise.metrics.bootstrap import compute_mean_score
from foldwise.metrics.sample_weights import center_contributions, normalize_weights
from foldwise.model_selection.folds import Folds, concatenate_folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions
from foldwise.postprocessing.predictions import Predictions

UNCALIBRATED_SUFFIX = "_plain"  # appended to a metric's name for its value before calibration


@dataclass
class ScoreContributions:
    """One model's score by one metric, and the centered terms whose sum is the score's sampling error.

    Attributes
    ----------
    signed_score : float
        The score, multiplied by the metric's sign so that higher is better.
    by_block : list of ndarray of shape (n_blocks,)
        The sum of the row contributions in each block, for each assignment of `assign_blocks`.
    by_fold : ndarray of shape (n_scored_folds,)
        The sum of the row contributions in each scored fold of each repeat. It is empty for a fixed model.
    design_effects : sequence of DesignEffect
        The effect of the row weights on each item of `by_block`. It is empty without weights.
    weighting_effect : float
        The linear approximation of `signed_score` minus its value without the row weights.
    """

    signed_score: float
    by_block: list[np.ndarray]
    by_fold: np.ndarray
    design_effects: Sequence[DesignEffect] = ()
    weighting_effect: float = 0

    @classmethod
    def from_predictions(cls, metric: Metric, predictions: Sequence[Predictions], folds: Folds) -> Self:
        """Decompose the score of out-of-fold predictions.

        Parameters
        ----------
        metric : Metric
            The metric to decompose.
        predictions : sequence of Predictions
            One item per repeat: the test rows of its scored folds, concatenated in fold order.
        folds : Folds
            The splits that produced the predictions.
        """
        return cls.from_rows(
            metric,
            folds.y[folds.scored_indices],
            folds.sort_predictions(predictions),
            block_assignments=folds.block_assignments,
            fold_assignments=folds.fold_assignments,
            sample_weight=folds.get_weights(folds.scored_indices),
        )

    @classmethod
    def from_rows(
        cls,
        metric: Metric,
        y: np.ndarray,
        predictions: Sequence[Predictions],
        *,
        block_assignments: Sequence[np.ndarray],
        fold_assignments: Collection[np.ndarray] = (),
        sample_weight: np.ndarray | None = None,
    ) -> Self:
        """Decompose the mean score of one or more sets of predictions for the same rows.

        Parameters
        ----------
        metric : Metric
            The metric to decompose.
        y : ndarray of shape (n_samples,)
            The true values.
        predictions : sequence of Predictions
            One item per repeat, in the order of `y`.
        block_assignments : sequence of ndarray of shape (n_samples,)
            The result of `assign_blocks`.
        fold_assignments : collection of ndarray of shape (n_samples,)
            Each row's fold, from 0, in each repeat of a cross-validation. It is empty for a model that is fixed. If
            `predictions` has another number of repeats, their mean is divided among these folds.
        sample_weight : ndarray of shape (n_samples,), optional
            The positive weight of each row, in any unit.
        """
        sample_weight = normalize_weights(sample_weight)
        values = metric.sign * np.array(
            [metric.compute_row_contributions(y, item, sample_weight) for item in predictions]
        )
        by_repeat = center_contributions(values, sample_weight) / values.size
        # The repeats of a row are not independent, so they are summed into one observation.
        by_row = by_repeat.sum(axis=0)
        if len(fold_assignments) != len(predictions):
            by_repeat = np.array([by_row / len(fold_assignments) for _ in fold_assignments])
        by_fold = [*np.bincount(folds, weights=row) for folds, row in zip(fold_assignments, by_repeat, strict=True)]
        signed_score = metric.sign * compute_mean_score(metric, y, predictions, sample_weight)
        if sample_weight is None:
            return cls(signed_score, [np.bincount(blocks, by_row) for blocks in block_assignments], np.array(by_fold))
        return cls(
            signed_score=signed_score,
            by_block=[sum_by_block(by_row, blocks, sample_weight) for blocks in block_assignments],
            by_fold=np.array(by_fold),
            design_effects=[DesignEffect.from_blocks(blocks, sample_weight) for blocks in block_assignments],
            weighting_effect=float(np.mean(values * (sample_weight - 1))),
        )

    @classmethod
    def from_mean(cls, contributions: Sequence[ScoreContributions]) -> Self:
        """Decompose the mean of several scores that were computed on the same folds."""
        by_assignment = zip(*(item.by_block for item in contributions), strict=True)
        return cls(
            signed_score=float(np.mean([item.signed_score for item in contributions])),
            by_block=[np.mean(block_sums, axis=0) for block_sums in by_assignment],
            by_fold=np.mean([item.by_fold for item in contributions], axis=0),
            design_effects=contributions[0].design_effects,
            weighting_effect=float(np.mean([item.weighting_effect for item in contributions])),
        )


ContributionsByMetric = Mapping[str, ScoreContributions]


def compute_contributions(out_of_fold: OutOfFoldPredictions, folds: Folds, metric: Metric) -> ContributionsByMetric:
    """Decompose each score by which a pipeline is compared with the others.

    Parameters
    ----------
    out_of_fold : OutOfFoldPredictions
        The pipeline's predictions.
    folds : Folds
        The splits that produced them.
    metric : Metric
        The primary metric.

    Returns
    -------
    mapping of str to ScoreContributions
        By metric name: the primary metric and the task's secondary metrics after calibration, and the primary metric
        before calibration, whose name ends with `UNCALIBRATED_SUFFIX`.
    """
    calibrated = out_of_fold.predict_repeats(folds)
    uncalibrated = []
    for fold_indices in folds.scored_folds_by_repeat:
        y_score = concatenate_folds(out_of_fold.y_scores, fold_indices)
        uncalibrated.append(folds.task.predictor.predict_uncalibrated(y_score))

    contributions = {
        compared_metric.name: ScoreContributions.from_predictions(compared_metric, calibrated, folds)
        for compared_metric in folds.task.metrics.list_compared(metric)
    }
    contributions[metric.name + UNCALIBRATED_SUFFIX] = ScoreContributions.from_predictions(metric, uncalibrated, folds)
    return contributions
