"""Stress tests: the score with additional missing values, and with an important column missing at prediction time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.comparison.contributions import ScoreContributions
from foldwise.comparison.leaderboard import build_leaderboard, select_scored_rows
from foldwise.comparison.paired_tests import ALPHA, compute_pairwise_differences
from foldwise.diagnostics.cross_validation import (
    ScoresBySplit,
    cross_validate_pipelines,
    fit_without_search,
    group_by_preprocessor,
    make_selector,
    partition_scores,
    select_first_repeat,
)
from foldwise.diagnostics.masking import mask_values
from foldwise.ensemble.selector import EnsembleSelection
from foldwise.ensemble.weighted import WeightedEnsemble
from foldwise.metrics.base import Metric
from foldwise.metrics.estimate import Estimate
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.preprocessing import mask_columns
from foldwise.model_selection.results import PipelineResult
from foldwise.model_selection.training_data import TrainingData
from foldwise.pipeline.grid import PipelineSpec
from foldwise.postprocessing.predictions import Predictions

MAX_TESTED_COLUMNS = 5


def select_pipeline_per_imputer(results: Sequence[PipelineResult], metric: Metric) -> dict[str, str]:
    """Return the name of the pipeline that represents each imputer in the stress test.

    The combination of the other components that the most imputers share is preferred, and then that with the best mean
    score, so the pipelines differ only in their imputer as far as the grid allows. A pipeline that racing has stopped
    is eligible, but its score is not used.
    """
    leaderboard = build_leaderboard([result for result in results if result.has_scores] or results, metric)
    ranked_scores = select_scored_rows(leaderboard)[metric.name]
    leaderboard = leaderboard.assign(signed_score=metric.sign * ranked_scores)
    combinations = leaderboard.groupby(["feature_set", "resampler", "model"])["signed_score"]
    order = np.lexsort((-combinations.transform("mean"), -combinations.transform("size")))
    imputers = leaderboard["imputer"].iloc[order].drop_duplicates()
    return {imputer: pipeline_name for pipeline_name, imputer in imputers.items()}


def score_with_masked_values(
    pipeline: PipelineSpec,
    data: TrainingData,
    *,
    mechanism: str,
    missing_rate: float,
    metric: Metric,
    tune_decisions: bool,
    random_state: int,
) -> Estimate:
    """Cross-validate a pipeline after masking values in the training and test rows alike.

    Parameters
    ----------
    pipeline : PipelineSpec
        The pipeline to score. The same values are masked for every pipeline.
    data : TrainingData
        The data of the study. Only the first repeat of its folds is used.
    mechanism : {"mcar", "mar", "mnar"}
        The missingness mechanism.
    missing_rate : float
        The fraction of the observed values to mask.
    metric : Metric
        The primary metric.
    tune_decisions : bool
        Whether to calibrate the outputs and tune the decision rule for `metric`.
    random_state : int
        The seed of the mask and of the bootstrap.
    """
    features = mask_values(data.dataset.labelled.features, mechanism, missing_rate, random_state)
    masked_rows = replace(data.dataset.labelled, features=features, unfilled_features=None)
    masked_data = replace(data, dataset=replace(data.dataset, labelled=masked_rows))
    return cross_validate_pipelines(
        [pipeline], masked_data, metric=metric, tune_decisions=tune_decisions, random_state=random_state
    )


def score_column_loss(
    selection: EnsembleSelection,
    ranked_columns: Sequence[str],
    data: TrainingData,
    *,
    metric: Metric,
    tune_decisions: bool,
) -> pd.DataFrame:
    """Score the final model's pipelines with one column masked in the test rows, without refitting or recalibrating.

    Parameters
    ----------
    selection : EnsembleSelection
        The selection whose pipelines are scored.
    ranked_columns : sequence of str
        Column names, most important first. The first `MAX_TESTED_COLUMNS` that are input features are tested.
    data : TrainingData
        The data of the study. Only the first repeat of its folds is used.
    metric : Metric
        The primary metric.
    tune_decisions : bool
        Whether to calibrate the outputs and tune the decision rule for `metric`.

    Returns
    -------
    DataFrame
        One row per tested `column`: the score without it, the `loss` in score, and the bounds `low` and `high` of that
        loss.
    """
    columns = [name for name in ranked_columns if name in data.dataset.labelled.features][:MAX_TESTED_COLUMNS]
    folds = select_first_repeat(data.folds)
    scores_by_scenario = _predict_with_masked_columns(selection.pipelines, data, folds, columns)
    selector = make_selector(scores_by_scenario[0], folds, metric=metric, tune_decisions=tune_decisions)
    ensembles = {fold_index: selector.fit_ensemble(excluded_fold=fold_index) for fold_index in folds.scored_folds}
    contributions = [
        ScoreContributions.from_predictions(metric, [_apply_ensembles(ensembles, y_scores)], folds)
        for y_scores in scores_by_scenario
    ]

    differences, half_widths = compute_pairwise_differences(contributions, ALPHA)
    losses = differences[0, 1:]
    loss_half_widths = half_widths[0, 1:]
    return pd.DataFrame(
        {
            "column": columns,
            metric.name: [metric.sign * item.signed_score for item in contributions[1:]],
            "loss": losses,
            "low": losses - loss_half_widths,
            "high": losses + loss_half_widths,
        }
    )


def _predict_with_masked_columns(
    pipelines: Sequence[PipelineSpec], data: TrainingData, folds: Folds, columns: Sequence[str]
) -> list[ScoresBySplit]:
    """Return the test outputs in each scenario: first with all columns, then with each of `columns` masked."""
    scores_by_scenario: list[dict[str, list[np.ndarray]]] = []
    for _ in range(len(columns) + 1):
        scores_by_scenario.append({pipeline.name: [] for pipeline in pipelines})

    for split in folds.fit_splits:
        for group in group_by_preprocessor(pipelines):
            fold_preprocessor = data.make_fold_preprocessor_for(group[0])
            preprocessor, fold = fold_preprocessor.preprocess(split)
            test_features = fold_preprocessor.X.iloc[split.test_indices]
            masked_tables = [preprocessor.transform(mask_columns(test_features, [column])) for column in columns]
            for pipeline in group:
                estimator = fit_without_search(pipeline, fold)
                for y_scores, X_test in zip(scores_by_scenario, [fold.X_test, *masked_tables], strict=True):
                    y_scores[pipeline.name].append(folds.task.predictor.predict_scores(estimator, X_test))
    return [partition_scores(y_scores, folds) for y_scores in scores_by_scenario]


def _apply_ensembles(ensembles: dict[int, WeightedEnsemble], y_scores: ScoresBySplit) -> Predictions:
    """Predict each fold with its ensemble in `ensembles`, and concatenate the folds."""
    predictions = []
    for fold_index, ensemble in ensembles.items():
        fold_scores = {name: arrays[fold_index] for name, arrays in y_scores.items()}
        predictions.append(ensemble.predict(fold_scores))
    return Predictions.concatenate(predictions)
