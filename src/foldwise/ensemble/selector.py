"""Selection of an ensemble from out-of-fold predictions, and a nested estimate of its score."""

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace

import numpy as np
import pandas as pd

from foldwise.comparison.contributions import ScoreContributions
from foldwise.ensemble.weighted import WeightedEnsemble, search_weights
from foldwise.metrics.base import Metric
from foldwise.metrics.estimate import Estimate
from foldwise.metrics.estimation import estimate_score
from foldwise.model_selection.folds import Folds, concatenate_folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions, make_prediction_table
from foldwise.model_selection.periods import assign_scored_periods
from foldwise.pipeline.grid import PipelineSpec
from foldwise.postprocessing.decision_rule import MAX_FIT_ROWS, DecisionRule
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.sampling import sample_stratified_indices
from foldwise.utils.weights import scale_to_unit_mean

# The values of the config key `final`, other than the name of a pipeline.
ENSEMBLE_STRATEGY = "ensemble"
BEST_STRATEGY = "best"


@dataclass
class EnsembleSelection:
    """The selected ensemble, and the nested cross-validation of the procedure that selected it.

    The arrays cover the scored folds of the first repeat, concatenated. Each fold is predicted by an ensemble that was
    selected without it.

    Attributes
    ----------
    ensemble : WeightedEnsemble
        The ensemble that was selected on all folds.
    estimate : Estimate
        The nested estimate of its score.
    fold_indices : list of int
        The scored folds of the first repeat.
    row_indices : ndarray of shape (n_samples,)
        The positions of their test rows among the labelled rows.
    y_true : ndarray of shape (n_samples,)
        The target of those rows.
    predictions : Predictions
        Their nested predictions.
    contributions : dict of str to ScoreContributions
        The decomposition of the nested score, by the primary metric and by each signal metric.
    sorted_predictions : list of Predictions
        The nested predictions of every repeat, in the order of `Folds.scored_indices`.
    pipelines : list of PipelineSpec
        The pipelines of the ensemble. This and the next two are set by `select_ensemble`.
    pipelines_with_training_rows : list of str
        The pipelines of the ensemble that store training rows.
    excluded_pipelines : list of str
        The pipelines that were not candidates because they store training rows.
    """

    ensemble: WeightedEnsemble
    estimate: Estimate
    fold_indices: list[int]
    row_indices: np.ndarray
    y_true: np.ndarray
    predictions: Predictions
    contributions: dict[str, ScoreContributions]
    sorted_predictions: list[Predictions]
    pipelines: list[PipelineSpec] = field(default_factory=list)
    pipelines_with_training_rows: list[str] = field(default_factory=list)
    excluded_pipelines: list[str] = field(default_factory=list)

    def to_frame(self, ids: pd.Series, folds: Folds) -> pd.DataFrame:
        """Return the nested predictions as the table of `held_out.csv`. `ids` are those of all labelled rows."""
        table = make_prediction_table(ids, folds, self.fold_indices, self.predictions)
        return table.rename(columns={"predicted": "prediction"})


@dataclass
class CandidateExclusion:
    """The `pipeline_names` that the nested selection does not use for the labelled rows at `row_indices`."""

    row_indices: np.ndarray
    pipeline_names: Collection[str]


@dataclass
class _SelectionSample:
    """The rows that one selection is based on, with each candidate's uncalibrated output and its decision rule."""

    y_true: np.ndarray
    sample_weight: np.ndarray
    y_scores: dict[str, np.ndarray]
    decision_rules: dict[str, DecisionRule]


@dataclass
class EnsembleSelector:
    """The procedure that selects the final model from the pipelines' out-of-fold predictions.

    Parameters
    ----------
    candidates : dict of str to OutOfFoldPredictions
        By pipeline name, best first.
    folds : Folds
        The splits that produced the predictions.
    metric : Metric
        The primary metric.
    strategy : str, default="ensemble"
        "ensemble" for a weighted average, "best" for the best single pipeline, or the name of a pipeline.
    tune_decisions : bool, default=True
        Whether to calibrate the outputs and tune the decision rule for `metric`.
    max_size : int
        The maximum number of pipelines in the ensemble.
    exclusions : sequence of CandidateExclusion
        They repeat a selection that preceded this one, as racing does. If there are any, their rows are a partition.
    """

    candidates: dict[str, OutOfFoldPredictions]
    folds: Folds
    _: KW_ONLY
    metric: Metric
    strategy: str = ENSEMBLE_STRATEGY
    tune_decisions: bool = True
    max_size: int
    exclusions: Sequence[CandidateExclusion] = ()

    def fit_ensemble(self, excluded_fold: int | None = None) -> WeightedEnsemble:
        """Select an ensemble on all folds, or only on the calibration folds of `excluded_fold`."""
        sample = self._collect_sample(excluded_fold)
        if self.strategy == ENSEMBLE_STRATEGY:
            return self._fit_weighted_average(sample)

        if self.strategy != BEST_STRATEGY:
            name = self.strategy
        elif excluded_fold is None:
            name = next(iter(self.candidates))
        else:
            name = self._find_best_candidate(sample)
        # A single pipeline keeps the decision rule that it was ranked with.
        identity_rule = self.folds.task.predictor.create_identity_rule()
        return WeightedEnsemble({name: 1.0}, {name: identity_rule}, sample.decision_rules[name])

    def cross_validate(self, random_state: int) -> EnsembleSelection:
        """Select an ensemble on all folds, and estimate its score by repeating the selection without each fold.

        `random_state` seeds the bootstrap of the estimate's interval.
        """
        folds_by_repeat = self.folds.scored_folds_by_repeat
        row_indices = self.folds.get_test_indices(folds_by_repeat[0])
        predictions_by_repeat = [self._predict_with_exclusions(fold_indices) for fold_indices in folds_by_repeat]
        contributions = {
            metric.name: ScoreContributions.from_predictions(metric, predictions_by_repeat, self.folds)
            for metric in (*self.folds.task.metrics.list_compared(self.metric), *self.folds.task.metrics.signal_metrics)
        }
        sorted_predictions = self.folds.sort_predictions(predictions_by_repeat)
        estimate = estimate_score_on_rows(
            self.metric,
            self.folds,
            self.folds.scored_indices,
            sorted_predictions,
            periods=assign_scored_periods(self.folds),
            random_state=random_state,
        )
        return EnsembleSelection(
            ensemble=self.fit_ensemble(),
            estimate=estimate,
            fold_indices=folds_by_repeat[0],
            row_indices=row_indices,
            y_true=self.folds.y[row_indices],
            predictions=predictions_by_repeat[0],
            contributions=contributions,
            sorted_predictions=sorted_predictions,
        )

    def _collect_sample(self, excluded_fold: int | None) -> _SelectionSample:
        fold_indices: Sequence[int]
        if excluded_fold is None:
            fold_indices = range(len(self.folds.splits))
            rules = {name: candidate.decision_rule for name, candidate in self.candidates.items()}
        else:
            fold_indices = self.folds.get_calibration_folds(excluded_fold)
            rules = {name: candidate.fold_decision_rules[excluded_fold] for name, candidate in self.candidates.items()}

        row_indices = self.folds.get_test_indices(fold_indices)
        y_true = self.folds.y[row_indices]
        strata = self.folds.task.target.get_strata(y_true)
        indices, sample_weight = sample_stratified_indices(strata, MAX_FIT_ROWS, random_state=0)
        if self.folds.sample_weight is not None:
            sample_weight = sample_weight * scale_to_unit_mean(self.folds.sample_weight[row_indices[indices]])
        y_scores = {
            name: concatenate_folds(candidate.y_scores, fold_indices)[indices]
            for name, candidate in self.candidates.items()
        }
        return _SelectionSample(y_true[indices], sample_weight, y_scores, rules)

    def _find_best_candidate(self, sample: _SelectionSample) -> str:
        def compute_signed_score(name: str) -> float:
            predictions = sample.decision_rules[name].predict(sample.y_scores[name])
            return self.metric.compute_signed_score(sample.y_true, predictions, sample.sample_weight)

        # Ties are broken by name, because the order of the candidates depends on the excluded fold's labels.
        return max(sorted(self.candidates), key=compute_signed_score)

    def _fit_weighted_average(self, sample: _SelectionSample) -> WeightedEnsemble:
        predictor = self.folds.task.predictor
        if self.tune_decisions:
            weights = self._search_calibrated_weights(sample)
            decision_metric = self.metric
        else:
            weights = self._search_uncalibrated_weights(sample)
            decision_metric = None

        names = [name for name, weight in weights.items() if weight > 0]
        names.sort(key=lambda name: -weights[name])
        ensemble = WeightedEnsemble(
            weights={name: weights[name] for name in names},
            calibrators={name: sample.decision_rules[name] for name in names},
            decision_rule=predictor.create_identity_rule(),
        )
        ensemble.decision_rule = predictor.fit_decision_rule(
            ensemble.average_scores(sample.y_scores),
            sample.y_true,
            decision_metric,
            sample_weight=sample.sample_weight,
            is_calibrated=True,
        )
        return ensemble

    def _search_calibrated_weights(self, sample: _SelectionSample) -> dict[str, float]:
        """Weight all candidates by the task's ensemble loss."""
        # A generator, since the loss keeps only a value per row of each candidate.
        calibrated = (sample.decision_rules[name].calibrate(y_score) for name, y_score in sample.y_scores.items())
        loss = self.folds.task.predictor.create_ensemble_loss(
            calibrated, sample.y_true, sample.sample_weight, self.metric
        )
        weights = search_weights(loss.candidate_values, loss.compute_losses, self.max_size)
        return dict(zip(sample.y_scores, weights.tolist(), strict=True))

    def _search_uncalibrated_weights(self, sample: _SelectionSample) -> dict[str, float]:
        """Weight the `max_size` best candidates by the primary metric.

        Without tuning, the most probable class is predicted. Log loss would then reject the resampled pipelines.
        """

        def compute_loss(y_score: np.ndarray) -> float:
            predictions = self.folds.task.predictor.predict_uncalibrated(y_score)
            return -self.metric.compute_signed_score(sample.y_true, predictions, sample.sample_weight)

        def compute_losses(averages: np.ndarray) -> np.ndarray:
            return np.array([compute_loss(y_score) for y_score in averages])

        losses = {name: compute_loss(y_score) for name, y_score in sample.y_scores.items()}
        # Ties are broken by name, as in `_find_best_candidate`.
        names = sorted(sorted(losses), key=losses.__getitem__)[: self.max_size]
        weights = search_weights(np.array([sample.y_scores[name] for name in names]), compute_losses, self.max_size)
        return dict(zip(names, weights.tolist(), strict=True))

    def _predict_with_exclusions(self, fold_indices: Sequence[int]) -> Predictions:
        if not self.exclusions:
            return self.predict_nested(fold_indices)
        row_indices = self.folds.get_test_indices(fold_indices)
        parts = []
        positions = []
        for exclusion in self.exclusions:
            candidates = {name: item for name, item in self.candidates.items() if name not in exclusion.pipeline_names}
            selector = replace(self, candidates=candidates or self.candidates)
            positions.append(np.flatnonzero(np.isin(row_indices, exclusion.row_indices)))
            parts.append(selector.predict_nested(fold_indices).take(positions[-1]))
        return Predictions.concatenate(parts).take(np.argsort(np.concatenate(positions)))

    def predict_nested(self, fold_indices: Sequence[int]) -> Predictions:
        """Predict each fold with an ensemble that was selected without it."""
        predictions = []
        for fold_index in fold_indices:
            y_scores = {name: candidate.y_scores[fold_index] for name, candidate in self.candidates.items()}
            predictions.append(self.fit_ensemble(excluded_fold=fold_index).predict(y_scores))
        return Predictions.concatenate(predictions)


def estimate_score_on_rows(
    metric: Metric,
    folds: Folds,
    row_indices: np.ndarray,
    predictions_by_repeat: Sequence[Predictions],
    *,
    periods: np.ndarray | None = None,
    random_state: int,
) -> Estimate:
    """Apply `estimate_score` to the labelled rows at `row_indices`, with any groups and weights of the folds."""
    groups = folds.splitter.groups
    if groups is not None:
        groups = groups[row_indices]
    return estimate_score(
        metric,
        folds.y[row_indices],
        predictions_by_repeat,
        groups=groups,
        periods=periods,
        sample_weight=folds.get_weights(row_indices),
        random_state=random_state,
    )
