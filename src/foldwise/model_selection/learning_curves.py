"""Learning curves: a pipeline's scores as a function of the size of its training set."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from foldwise.metrics.base import Metric
from foldwise.metrics.sample_weights import center_contributions
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.preprocessing import FoldPreprocessor
from foldwise.model_selection.results import PipelineResult
from foldwise.model_selection.splits import Split
from foldwise.model_selection.training import Trainer
from foldwise.model_selection.training_data import TrainingData
from foldwise.utils.class_count import compute_class_factor
from foldwise.utils.formatting import format_number
from foldwise.utils.limits import MAX_NARROW_COLUMN_COUNT

TRAINING_FRACTIONS = (0.125, 0.25, 0.5)
MAX_FIT_COUNT = 3
MIN_ROWS_PER_STRATUM = 2
MIN_STANDARD_ERRORS = 2  # for an improvement to be significant

# Thresholds, as fractions of the range from the baseline's score to a perfect score.
MIN_OVERFITTING_GAP = 0.15
MAX_UNDERFITTING_GAP = 0.06
MIN_RELEVANT_IMPROVEMENT = 0.01
NEAR_PERFECT_DISTANCE = 0.1


class _CurvePoint(NamedTuple):
    """A row of a learning curve. The field names are its CSV columns."""

    fold: int
    share: float
    rows: int
    training: float
    held_out: float
    error: float


def compute_learning_curve(
    result: PipelineResult, data: TrainingData, metric: Metric, *, shard_index: int = 0, shard_count: int = 1
) -> pd.DataFrame:
    """Refit a pipeline on fractions of the training rows of its first folds.

    Parameters
    ----------
    result : PipelineResult
        The pipeline's cross-validation, which provides its tuned parameters and the points for all training rows.
    data : TrainingData
        The data that it was cross-validated on.
    metric : Metric
        The metric, which is applied to uncalibrated predictions.
    shard_index, shard_count : int, default=0 and 1
        Which of how many consecutive parts of the folds to refit. The concatenated results are the whole curve.

    Returns
    -------
    DataFrame
        A row for each `fold` and `share` of its training set, with the number of `rows`, the `training` and `held_out`
        scores, and the pipeline's name in `cell`. `error` is the standard error of the improvement over the smallest
        share, from the paired test rows.
    """
    folds = data.folds
    fold_preprocessor = data.make_fold_preprocessor_for(result.spec)
    folds_by_fit = itertools.batched(folds.scored_folds_by_repeat[0], folds.splits_per_fit, strict=False)
    fit_count = 1
    if fold_preprocessor.X.shape[1] <= MAX_NARROW_COLUMN_COUNT:
        fit_count = math.ceil(MAX_FIT_COUNT / compute_class_factor(folds.task.target.n_outputs))
    points = []
    refitted_folds = list(itertools.islice(folds_by_fit, fit_count))
    for fit_index in np.array_split(range(len(refitted_folds)), shard_count)[shard_index]:
        fold_indices = refitted_folds[fit_index]
        points += _compute_subsample_points(result, fold_preprocessor, folds, metric, fold_indices)
        points += _get_full_size_points(result, folds, metric, fold_indices)
    return pd.DataFrame(points, columns=_CurvePoint._fields, dtype=float).assign(cell=result.pipeline_name)


def _compute_subsample_points(
    result: PipelineResult,
    fold_preprocessor: FoldPreprocessor,
    folds: Folds,
    metric: Metric,
    fold_indices: Sequence[int],
) -> list[_CurvePoint]:
    """Return the points for each of `TRAINING_FRACTIONS`, for folds that share one training set."""
    predictor = folds.task.predictor
    trainer = Trainer.from_spec(result.spec)
    fit_index = fold_indices[0] // folds.splits_per_fit
    train_indices, test_indices = folds.fit_splits[fit_index]
    end_offsets = np.cumsum([len(folds.splits[index].test_indices) for index in fold_indices])

    points = []
    smallest_sample_contributions: dict[int, np.ndarray] = {}
    for fraction in TRAINING_FRACTIONS:
        sample_indices = _sample_each_stratum(train_indices, folds.splitter.strata, fraction, result.spec.seed)
        _, fold = fold_preprocessor.preprocess(Split(sample_indices, test_indices))
        _, fit = trainer.fit_and_predict(fold, result.best_params[fit_index])
        training_predictions = predictor.predict_uncalibrated(fit.train_y_score)
        training_score = metric.score(fit.y_train, training_predictions, fit.train_sample_weight)

        for fold_index, y_score in zip(fold_indices, np.split(fit.y_score, end_offsets[:-1]), strict=True):
            y_test = folds.get_y_test(fold_index)
            sample_weight = folds.get_test_weights(fold_index)
            predictions = predictor.predict_uncalibrated(y_score)
            contributions = metric.compute_row_contributions(y_test, predictions, sample_weight)
            differences = contributions - smallest_sample_contributions.setdefault(fold_index, contributions)
            point = _CurvePoint(
                fold=fold_index,
                share=fraction,
                rows=len(sample_indices),
                training=training_score,
                held_out=metric.score(y_test, predictions, sample_weight),
                error=np.std(center_contributions(differences, sample_weight)) / np.sqrt(len(differences)),
            )
            points.append(point)
    return points


def _get_full_size_points(
    result: PipelineResult, folds: Folds, metric: Metric, fold_indices: Sequence[int]
) -> list[_CurvePoint]:
    """Return the points for the whole training set that `fold_indices` share, from the stored scores."""
    fold_scores = pd.DataFrame(result.fold_scores, index=folds.scored_folds)
    first_fold = fold_indices[0]
    return [
        _CurvePoint(
            fold=fold_index,
            share=1.0,
            rows=len(folds.splits[first_fold].train_indices),
            training=fold_scores.loc[first_fold, f"{metric.name}_train"],
            held_out=fold_scores.loc[fold_index, f"{metric.name}_plain"],
            error=np.nan,
        )
        for fold_index in fold_indices
    ]


def _sample_each_stratum(indices: np.ndarray, strata: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """Return a sorted sample of `indices`. `strata` has the strata of all labelled rows."""
    rng = np.random.default_rng(seed)
    samples = []
    for stratum in np.unique(strata[indices]):
        shuffled_indices = rng.permutation(indices[strata[indices] == stratum])
        sample_size = max(round(fraction * len(shuffled_indices)), MIN_ROWS_PER_STRATUM)
        samples.append(shuffled_indices[:sample_size])
    return np.sort(np.concatenate(samples))


def describe_learning_curve(curve: pd.DataFrame, metric: Metric, *, score_range: float, perfect_score: float) -> str:
    """Describe whether a pipeline overfits or underfits, and whether more data would help.

    Parameters
    ----------
    curve : DataFrame
        The output of `compute_learning_curve`.
    metric : Metric
        The metric of the curve.
    score_range : float
        The distance from the baseline's score to `perfect_score`.
    perfect_score : float
        The score of perfect predictions.
    """
    full_size = _select_fraction(curve, 1.0)
    half_size = _select_fraction(curve, TRAINING_FRACTIONS[-1])
    generalization_gap = metric.sign * (full_size["training"] - full_size["held_out"]).mean()
    improvements = metric.sign * (full_size["held_out"] - half_size["held_out"])
    min_improvement = max(MIN_RELEVANT_IMPROVEMENT * score_range, np.nan_to_num(improvements.sem()))
    more_data_helps = _improves_significantly(curve, metric) and improvements.mean() > min_improvement
    is_near_perfect = abs(perfect_score - full_size["held_out"].mean()) <= NEAR_PERFECT_DISTANCE * score_range

    if generalization_gap > MIN_OVERFITTING_GAP * score_range:
        diagnosis = (
            f"Overfitting: the training score is {format_number(generalization_gap)} better than the test score."
        )
    elif generalization_gap < MAX_UNDERFITTING_GAP * score_range and not more_data_helps and not is_near_perfect:
        diagnosis = "Underfitting, or at the limit of these features: the training score is close to the test score."
    else:
        diagnosis = f"Good fit: the training and test scores differ by {format_number(abs(generalization_gap))}."

    advice = "More data would help" if more_data_helps else "More data is not shown to help"
    score_change = format_number(metric.sign * improvements.mean())
    return f"{diagnosis} {advice}: the last doubling changed the score by {score_change}."


def _select_fraction(curve: pd.DataFrame, fraction: float) -> pd.DataFrame:
    return curve[curve["share"] == fraction].set_index("fold")


def _improves_significantly(curve: pd.DataFrame, metric: Metric) -> bool:
    """Compare the largest subsample with the smallest. The full-size score is biased, as it selected the pipeline."""
    smallest = _select_fraction(curve, TRAINING_FRACTIONS[0])
    largest = _select_fraction(curve, TRAINING_FRACTIONS[-1])
    improvements = metric.sign * (largest["held_out"] - smallest["held_out"])
    within_fold_error = np.linalg.norm(largest["error"]) / len(largest)
    between_fold_error = np.nan_to_num(improvements.sem())
    return bool(improvements.mean() > MIN_STANDARD_ERRORS * max(within_fold_error, between_fold_error))
