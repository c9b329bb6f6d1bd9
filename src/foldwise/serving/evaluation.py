"""Checking a batch for drift, and scoring the final model on the rows that have a label."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from foldwise.data.rows import PreprocessedRows
from foldwise.diagnostics.checks import is_significantly_worse
from foldwise.ensemble.model import FinalModel
from foldwise.errors import InputError
from foldwise.metrics.base import Metric
from foldwise.metrics.estimate import Estimate
from foldwise.metrics.estimation import estimate_score
from foldwise.postprocessing.predictions import Predictions
from foldwise.serving.batch_weights import BatchWeights, read_batch_weights
from foldwise.serving.results import EvaluationResult
from foldwise.utils.formatting import format_values
from foldwise.utils.frames import assign_columns
lazy from foldwise.inspection.subgroups import score_subgroups

MAX_PERMUTED_VALUES = 4_000_000  # rows × columns that the permutation importance predicts
MIN_SWAP_COUNT = 4  # per column, however many there are


@dataclass
class DriftReport:
    """How a batch differs from the training data: a row per column, and a sentence per large change."""

    columns: pd.DataFrame
    alerts: list[str]


def check_drift(model: FinalModel, rows: PreprocessedRows, y_pred: np.ndarray) -> DriftReport:
    """Compare `rows` and their predictions with the model's profile of its training data."""
    profile = model.training_profile
    drift = profile.compute_drift(rows.features, model.data_preprocessor.feature_columns_)
    prediction_counts = model.task.summarizer.count_predictions(y_pred)
    alerts = profile.get_alerts(drift, matches=rows.joins, prediction_counts=prediction_counts, row_count=len(y_pred))
    return DriftReport(columns=drift, alerts=alerts)


class _Swaps(NamedTuple):
    """Pairs of rows with different values in one column, and the weight of each in the mean over all pairs."""

    row_indices: np.ndarray
    donor_indices: np.ndarray
    weight: float


def _list_swaps(values: pd.Series, max_count: int) -> _Swaps:
    """Pair the rows by cyclic shifts, and return at most `max_count` of the pairs whose `values` differ."""
    shift_count = int(np.clip(max_count // len(values), 1, len(values) - 1))
    shifts, row_indices = np.indices((shift_count, len(values))).reshape(2, -1)
    donor_indices = (row_indices - shifts - 1) % len(values)
    codes, _ = pd.factorize(values)
    differing_indices = np.flatnonzero(codes[row_indices] != codes[donor_indices])
    indices = differing_indices[:max_count]
    weight = len(differing_indices) / len(row_indices) / max(len(indices), 1)
    return _Swaps(row_indices[indices], donor_indices[indices], weight)


def compute_permutation_importance(model: FinalModel) -> pd.Series:
    """Return each column's share of the change in the outputs when the model's synthetic rows swap its values."""
    rows = model.synthetic_rows
    column_names = list(model.training_profile.columns)
    max_swap_count = max(MAX_PERMUTED_VALUES // rows.shape[1] // len(column_names), MIN_SWAP_COUNT)
    swaps = [_list_swaps(rows[name], max_swap_count) for name in column_names]

    # The original rows are followed by one row per swap.
    row_indices = np.concatenate([np.arange(len(rows)), *(swap.row_indices for swap in swaps)])
    donor_indices = np.concatenate([np.arange(len(rows)), *(swap.donor_indices for swap in swaps)])
    column_indices = np.repeat(np.arange(-1, len(swaps)), [len(rows), *(len(swap.row_indices) for swap in swaps)])
    permuted_columns = {name: values.array.take(row_indices) for name, values in rows.items()}
    for index, name in enumerate(column_names):
        permuted_columns[name] = rows[name].array.take(np.where(column_indices == index, donor_indices, row_indices))

    scores = model.predict(pd.DataFrame(permuted_columns)).y_score[:, : model.task.target.n_outputs]
    changes = np.abs(scores - scores[row_indices]).mean(axis=1)
    change_sums = np.bincount(column_indices + 1, changes, minlength=len(swaps) + 1)[1:]
    mean_changes = change_sums * [swap.weight for swap in swaps]
    return pd.Series(mean_changes / (mean_changes.sum() or 1), index=column_names)


def encode_groups(values: pd.Series) -> np.ndarray:
    """Return the group code of each row. A row without a value is its own group."""
    codes, names = pd.factorize(values)
    return np.where(codes < 0, len(names) + np.arange(len(codes)), codes)


def is_mostly_missing(values: pd.Series) -> bool:
    """Return whether more than half of `values` are missing."""
    return bool(values.isna().mean() > 0.5)


@dataclass(kw_only=True)
class LabelledBatch:
    """The rows of a batch whose label the model knows, and that have a positive weight if it has weights.

    Attributes
    ----------
    model : FinalModel
        The model that predicted them.
    auxiliary : DataFrame
        Their target, group and subgroup columns, as far as the batch has them.
    y : ndarray of shape (n_samples,)
        Their encoded target.
    predictions : Predictions
        The model's predictions for them.
    weights : BatchWeights
        Their weights.
    unknown_labels : list of str
        The batch's labels that the model does not know. Their rows are left out.
    training_overlap : float
        The estimated fraction of them on which the model was trained.
    """

    model: FinalModel
    auxiliary: pd.DataFrame
    y: np.ndarray
    predictions: Predictions
    weights: BatchWeights
    unknown_labels: list[str]
    training_overlap: float

    @cached_property
    def groups(self) -> np.ndarray | None:
        """The group code of each row, if the batch has the group column."""
        if self.model.group_column not in self.auxiliary:
            return None
        return encode_groups(self.auxiliary[self.model.group_column])

    def score(self, metric: Metric) -> Estimate:
        """Return the score with its interval, which resamples whole groups if the batch has the group column."""
        return estimate_score(
            metric,
            self.y,
            [self.predictions],
            groups=self.groups,
            sample_weight=self.weights.sample_weight,
            random_state=0,
        )

    def describe_score(self, score: Estimate) -> str:
        """Compare `score`, in the model's metric, with the estimate that the model was saved with."""
        sentences = [
            f"On {len(self.y):,} labelled row(s), {self.model.metric.title} is {score.format()}: "
            f"{self._compare_with_estimate(score)} the estimate of {self.model.estimate.format()}.",
            *self.weights.notes,
            *(f"Warning: {warning}" for warning in self.weights.warnings),
        ]
        if self.training_overlap:
            sentences.append(
                f"Warning: about {self.training_overlap:.0%} of these rows are training rows, so the score is "
                "optimistic. Evaluate on rows that the model was not trained on."
            )
        if self._is_group_mostly_missing():
            sentences.append(
                f"Warning: {self.model.group_column!r} is missing in most rows, which count as independent. The "
                "interval is too narrow if they share groups."
            )
        if self.unknown_labels:
            sentences.append(f"Rows labelled {format_values(self.unknown_labels)} are left out.")
        return " ".join(sentences)

    def _compare_with_estimate(self, score: Estimate) -> str:
        estimate = self.model.estimate
        if self.training_overlap or self.weights.warnings or not score.has_interval or not estimate.has_interval:
            return "not testable against"
        if is_significantly_worse(score, estimate, self.model.metric):
            return "significantly worse than"
        if is_significantly_worse(estimate, score, self.model.metric):
            return "significantly better than"
        return "consistent with"

    def _is_group_mostly_missing(self) -> bool:
        name = self.model.group_column
        if name is None:
            return False
        return name not in self.auxiliary or is_mostly_missing(self.auxiliary[name])


def select_labelled(model: FinalModel, rows: PreprocessedRows, predictions: Predictions) -> LabelledBatch | None:
    """Return the rows whose label the model knows, or None if there are none."""
    target_name = model.data_preprocessor.config.target
    if rows.auxiliary is None or target_name not in rows.auxiliary:
        return None
    labels = rows.auxiliary[target_name]
    y, is_valid = model.task.target.encode(labels)
    if not is_valid.any():
        return None
    auxiliary = assign_columns(rows.auxiliary, rows.features.filter(model.subgroups))
    weights = read_batch_weights(auxiliary[is_valid], model.weight_column, int(is_valid.sum()))
    indices = np.flatnonzero(is_valid)[weights.indices]
    return LabelledBatch(
        model=model,
        auxiliary=auxiliary.iloc[indices],
        y=y[indices],
        predictions=predictions.take(indices),
        weights=weights,
        unknown_labels=list(labels[~is_valid].dropna().unique()),
        training_overlap=model.training_row_filter.estimate_overlap(rows.features.iloc[indices]),
    )


def _describe_missing_labels(rows: PreprocessedRows, target_name: str, source_name: str) -> str:
    """Return why `select_labelled` found no rows."""
    if target_name in rows.auxiliary_errors:
        error = rows.auxiliary_errors[target_name]
        return f"{source_name} cannot be evaluated, because its target column {target_name!r} is not used: {error}"
    if rows.auxiliary is None or target_name not in rows.auxiliary:
        return f"{source_name} has no target column {target_name!r}. Add it, or use `foldwise predict`."
    labels = rows.auxiliary[target_name].dropna()
    if labels.empty:
        return f"The target column {target_name!r} of {source_name} is empty."
    return f"{source_name} has no label that the model knows: {target_name!r} has {format_values(labels.unique())}."


@dataclass(kw_only=True)
class Evaluation:
    """All that the files of an evaluation show. `y`, `predictions` and `sample_weight` are of the scored rows."""

    model: FinalModel
    y: np.ndarray
    predictions: Predictions
    sample_weight: np.ndarray | None
    result: EvaluationResult
    drift: pd.DataFrame
    subgroups: pd.DataFrame


def evaluate_model(
    model: FinalModel, rows: PreprocessedRows, predictions: Predictions, *, source_name: str
) -> Evaluation:
    """Score the model on a batch: metrics, calibration, subgroups and drift.

    Parameters
    ----------
    model : FinalModel
        The model to evaluate.
    rows : PreprocessedRows
        The batch. At least one row must have a label that the model knows.
    predictions : Predictions
        The model's predictions for all of `rows`.
    source_name : str
        The name of the batch's file or directory.
    """
    batch = select_labelled(model, rows, predictions)
    if batch is None:
        raise InputError(_describe_missing_labels(rows, model.data_preprocessor.config.target, source_name))
    task = model.task
    sample_weight = batch.weights.sample_weight
    scores = {metric.name: batch.score(metric) for metric in task.metrics.list_reported(model.metric)}

    drift_report = check_drift(model, rows, predictions.y_pred)
    drift = drift_report.columns
    drift.insert(1, "importance", compute_permutation_importance(model))
    drift.insert(2, "weighted_drift", drift["drift"] * drift["importance"])

    subgroup_columns = batch.auxiliary.filter(model.subgroups)
    subgroups = score_subgroups(
        subgroup_columns,
        batch.y,
        batch.predictions,
        task=task,
        metric=model.metric,
        groups=batch.groups,
        sample_weight=sample_weight,
    )
    subgroup_notes = [
        f"{source_name} has no column {name!r}, so that subgroup is not scored."
        for name in model.subgroups
        if name not in subgroup_columns
    ]

    result = EvaluationResult(
        source=source_name,
        model_id=model.model_id,
        row_count=len(batch.y),
        metric=model.metric.name,
        summary=batch.describe_score(scores[model.metric.name]),
        metrics={name: estimate for name, estimate in scores.items() if np.isfinite(estimate.score)},
        estimate=model.estimate,
        calibration=task.summarizer.compute_calibration(batch.y, batch.predictions.y_score, sample_weight),
        subgroups=subgroups.astype(object).where(subgroups.notna(), None).to_dict("records"),
        weighted_drift=float(drift["weighted_drift"].sum()),
        drift_alerts=drift_report.alerts,
        notes=[*rows.notes, *subgroup_notes],
        is_generated=model.is_generated,
    )
    return Evaluation(
        model=model,
        y=batch.y,
        predictions=batch.predictions,
        sample_weight=sample_weight,
        result=result,
        drift=drift.sort_values("weighted_drift", ascending=False).reset_index(),
        subgroups=subgroups,
    )
