"""Scoring one pipeline over all folds, both uncalibrated and with tuned decisions."""

import functools
import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise import FORMAT_VERSION
from foldwise.errors import Failure
from foldwise.metrics.base import Metric
from foldwise.model_selection.folds import Folds, concatenate_folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions
from foldwise.model_selection.results import PipelineResult, PipelineStatus
from foldwise.model_selection.stopping_split import describe_large_table
from foldwise.model_selection.training import FoldResult
from foldwise.pipeline.coefficients import summarize_odds_ratios
from foldwise.pipeline.grid import PipelineSpec
from foldwise.pipeline.hyperparameters import get_pipeline_params
from foldwise.postprocessing.predictions import Predictions


def score_pipeline(
    spec: PipelineSpec,
    results_by_job: Sequence[list[FoldResult] | Failure],
    folds: Folds,
    metric: Metric,
    *,
    tune_decisions: bool,
    is_generated: bool,
    pool_splits_by_fit: bool = False,
) -> tuple[PipelineResult, OutOfFoldPredictions | None]:
    """Combine the results of a pipeline's training jobs.

    Parameters
    ----------
    spec : PipelineSpec
        The pipeline.
    results_by_job : sequence of (list of FoldResult or Failure)
        The output of each job. If any job failed, so has the pipeline.
    folds : Folds
        The folds that the jobs were assigned.
    metric : Metric
        The study's metric.
    tune_decisions : bool
        Whether to calibrate the scores and tune the decisions for `metric`.
    is_generated : bool
        Whether the data is the synthetic example.
    pool_splits_by_fit : bool, default=False
        Whether the splits that share a fit have one fold score.

    Returns
    -------
    result : PipelineResult
        The scores, or the reason why there are none.
    out_of_fold : OutOfFoldPredictions or None
        The predictions, if every job succeeded.
    """
    make_result = functools.partial(
        PipelineResult,
        pipeline_name=spec.name,
        params=get_pipeline_params(spec, describe_large_table(folds.splitter), folds.task.target.output_names),
        spec=spec,
        format_version=FORMAT_VERSION,
        classes=folds.task.target.output_names,
        positive_class=folds.task.target.positive_class,
        is_generated=is_generated,
    )
    successful_jobs = []
    for job_results in results_by_job:
        if isinstance(job_results, Failure):
            status = PipelineStatus.SKIPPED if job_results.not_applicable else PipelineStatus.FAILED
            reason = job_results.format_reason()
            return make_result(status=status, reason=reason, is_over_budget=job_results.over_budget), None
        successful_jobs.append(job_results)

    fit_results = folds.merge_job_results(successful_jobs)
    y_scores = folds.partition_by_split([fit.y_score for fit in fit_results])
    out_of_fold = OutOfFoldPredictions.from_scores(y_scores, folds, metric if tune_decisions else None)
    scorer = _PipelineScorer(fit_results, out_of_fold, folds, metric)
    y_first_repeat, first_repeat_predictions, sample_weight = scorer.pool_folds(folds.scored_folds_by_repeat[0])
    result = make_result(
        status=PipelineStatus.OK,
        fold_scores=scorer.compute_fold_scores(folds.splits_per_fit if pool_splits_by_fit else 1),
        overall_scores=scorer.compute_overall_scores(),
        stores_rows=any(fit.stores_rows for fit in fit_results),
        best_params=[fit.best_params for fit in fit_results],
        column_frequencies=_compute_column_frequencies(fit_results),
        odds_ratios=summarize_odds_ratios([fit.coefficients for fit in fit_results]),
        **folds.task.summarizer.get_error_plot_data(y_first_repeat, first_repeat_predictions.y_pred, sample_weight),
    )
    return result, out_of_fold


class _PipelineScorer:
    """Computes the scores of one pipeline on any set of folds."""

    def __init__(
        self, fit_results: Sequence[FoldResult], out_of_fold: OutOfFoldPredictions, folds: Folds, metric: Metric
    ) -> None:
        self.folds = folds
        self.task = folds.task
        self.metric = metric
        self.test_indices = [split.test_indices for split in folds.splits]
        self.y_scores = out_of_fold.y_scores
        self.fold_predictions = out_of_fold.predict_folds()
        self.fit_statistics = [self._compute_fit_statistics(fit) for fit in fit_results]

    def pool_folds(self, fold_indices: Sequence[int]) -> tuple[np.ndarray, Predictions, np.ndarray | None]:
        """Return the target, the calibrated predictions and the weights of the test rows of the given folds."""
        predictions = Predictions.concatenate([self.fold_predictions[index] for index in fold_indices])
        row_indices = concatenate_folds(self.test_indices, fold_indices)
        return self.folds.y[row_indices], predictions, self.folds.get_weights(row_indices)

    def compute_fold_scores(self, splits_per_score: int) -> dict[str, list[float | None]]:
        """Return each score for every `splits_per_score` scored folds. A fit's statistics go with its first split."""
        rows = []
        for fold_indices in itertools.batched(self.folds.scored_folds, splits_per_score, strict=True):
            scores = self._compute_test_scores(fold_indices)
            fit_index, index_in_fit = divmod(fold_indices[0], self.folds.splits_per_fit)
            if index_in_fit == 0:
                scores |= self.fit_statistics[fit_index]
            rows.append(scores)
        table = pd.DataFrame(rows, dtype=float)
        return dict(table.astype(object).where(table.notna(), None).to_dict("list"))

    def compute_overall_scores(self) -> dict[str, float | None]:
        """Return each test score on the pooled rows of a repeat, averaged over repeats, and the mean fit statistics."""
        repeat_scores = [self._compute_test_scores(repeat) for repeat in self.folds.scored_folds_by_repeat]
        means = pd.concat([pd.DataFrame(repeat_scores).mean(), pd.DataFrame(self.fit_statistics).mean()])
        return {name: None if np.isnan(mean) else mean for name, mean in means.items()}

    def _compute_test_scores(self, fold_indices: Sequence[int]) -> dict[str, float]:
        y, calibrated, sample_weight = self.pool_folds(fold_indices)
        scores = self.task.scorer.compute_all_scores(y, calibrated, self.metric, sample_weight)
        uncalibrated = self.task.predictor.predict_uncalibrated(concatenate_folds(self.y_scores, fold_indices))
        if calibrated.equals(uncalibrated):  # as with `decisions: false`, where scoring again would be redundant
            reported_metrics = self.task.metrics.list_reported(self.metric)
            uncalibrated_scores = {metric.name: scores[metric.name] for metric in reported_metrics}
        else:
            uncalibrated_scores = self.task.scorer.compute_main_scores(y, uncalibrated, self.metric, sample_weight)
        return scores | _add_suffix(uncalibrated_scores, "plain")

    def _compute_fit_statistics(self, fit: FoldResult) -> dict[str, float]:
        """Return the training scores, durations and row counts of one fit."""
        predictions = self.task.predictor.predict_uncalibrated(fit.train_y_score)
        scores = self.task.scorer.compute_main_scores(fit.y_train, predictions, self.metric, fit.train_sample_weight)
        return _add_suffix(scores, "train") | _add_suffix(fit.seconds, "seconds") | fit.row_counts


def _add_suffix(values: dict[str, float], suffix: str) -> dict[str, float]:
    return {f"{name}_{suffix}": value for name, value in values.items()}


def _compute_column_frequencies(fit_results: Sequence[FoldResult]) -> dict[str, float]:
    fit_counts: Counter[str] = Counter()
    for fit in fit_results:
        fit_counts.update(fit.selected_columns or [])
    return {name: count / len(fit_results) for name, count in fit_counts.most_common()}
