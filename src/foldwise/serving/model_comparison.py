"""The paired comparison of two saved models on labelled rows that neither was trained on."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from foldwise.comparison.criteria import create_criteria
from foldwise.comparison.outcomes import PairedOutcome, RelativeOutcome
from foldwise.comparison.paired_rows import PairedTest
from foldwise.config.objective import Objective
from foldwise.errors import InputError
from foldwise.metrics.base import Metric
from foldwise.metrics.classification import LOG_LOSS
from foldwise.metrics.estimation import find_no_interval_reason
from foldwise.metrics.sample_weights import describe_weight_column
from foldwise.model_selection.blocks import MIN_PERIOD_COUNT, assign_blocks
from foldwise.postprocessing.predictions import Predictions
from foldwise.serving.batch import BatchSource
from foldwise.serving.batch_weights import read_batch_weights
from foldwise.serving.evaluation import encode_groups, is_mostly_missing
from foldwise.serving.pairing import (
    align_rows,
    check_same_labels,
    check_same_target,
    create_incomparable_error,
    merge_output_names,
    rename_outputs,
    reorder_outputs,
)
from foldwise.serving.results import ModelComparison, ModelReference
from foldwise.serving.scored_batch import ScoredBatch, score_batch
from foldwise.serving.training_digests import TrainingDigest, load_training_digests
from foldwise.serving.training_rows import TrainingTable, find_training_rows, load_training_tables
from foldwise.tasks.registry import get_task
from foldwise.tasks.task import Task
from foldwise.utils.formatting import format_count, format_values

MIN_ROW_COUNT = 30
# The nominal error rate. With few rows or a rare class the actual rate is higher, and it must stay within 5%.
NOMINAL_ALPHA = 0.03


def compare_models(model: ModelReference, against: ModelReference, source: BatchSource) -> ModelComparison:
    """Compare `model` with `against` on the rows of `source`, by the metric of `model`."""
    batch = score_batch(model, source)
    other = score_batch(against, source)
    tables = load_training_tables([model.directory, against.directory])
    return compare_batches(batch, other, tables, load_training_digests([model.model_id, against.model_id]))


def compare_batches(
    batch: ScoredBatch,
    other: ScoredBatch,
    training_tables: Sequence[TrainingTable] = (),
    training_digests: Mapping[str, TrainingDigest] = frozendict(),
) -> ModelComparison:
    """Test the model of `batch` against that of `other`.

    Parameters
    ----------
    batch, other : ScoredBatch
        One batch, as each model has read and predicted it. The labels, weights, metric and costs are those of `batch`.
    training_tables, training_digests
        The rows to exclude; see `find_training_rows`.

    Raises
    ------
    InputError
        If the models predict different things, or too few rows remain.
    """
    check_same_target(batch, other)
    other = rename_outputs(other, batch.output_names)
    output_names = merge_output_names(batch, other)
    task = _create_task(batch, output_names)
    labelled_count = int(_get_labels(batch).notna().sum())

    batch, other = align_rows(reorder_outputs(batch, output_names), reorder_outputs(other, output_names))
    check_same_labels(batch, other)
    _, is_valid = task.target.encode(_get_labels(batch))
    is_valid = is_valid & np.isfinite(batch.y_score).all(axis=1) & np.isfinite(other.y_score).all(axis=1)
    batches = [item.take(np.flatnonzero(is_valid)) for item in (batch, other)]
    unscored_count = labelled_count - int(is_valid.sum())

    training_rows = find_training_rows(batches, _get_labels(batches[0]), training_tables, training_digests)
    training_count = int(training_rows.mask.sum())
    batch, other = [item.take(np.flatnonzero(~training_rows.mask)) for item in batches]
    weights = read_batch_weights(batch.auxiliary, batch.weight_column, len(batch.ids))
    batch, other = [item.take(weights.indices) for item in (batch, other)]
    y, _ = task.target.encode(_get_labels(batch))
    notes = [*_describe_exclusions(training_count, unscored_count), *weights.notes]
    if len(y) < MIN_ROW_COUNT or np.ptp(y) == 0:
        reason = (
            f"{len(y):,} of the {labelled_count:,} labelled rows can be used, with {len(np.unique(y))} distinct "
            f"label(s). A comparison needs {MIN_ROW_COUNT} rows that neither model was trained on, and 2 labels."
        )
        raise create_incomparable_error(batch, other, " ".join([reason, *notes]))

    metric = _create_metric(batch, other, task, y)
    notes += _describe_differences(batch, other, task, metric)
    return ModelComparison(
        **_run_paired_test(batch, other, task, metric, y, weights.sample_weight).to_dict(),
        model=batch.model,
        against=other.model,
        training_row_count=training_count,
        unscored_row_count=unscored_count,
        notes=notes,
        warnings=[*training_rows.warnings, *weights.warnings],
    )


def _get_labels(batch: ScoredBatch) -> pd.Series:
    if batch.labels is None:
        raise InputError(f"The rows have no target column {batch.target_name!r}. Add it, or use `foldwise predict`.")
    return batch.labels


def _create_task(batch: ScoredBatch, output_names: list[str]) -> Task:
    labels = _get_labels(batch).dropna()
    if labels.nunique() < 2:
        raise InputError(f"A comparison needs 2 distinct labels, and {batch.target_name!r} has {labels.nunique()}.")
    return get_task(batch.task_name).fit_labels(labels, output_names)


def _list_missing_classes(batch: ScoredBatch, task: Task) -> list[str]:
    return [name for name in task.target.output_names if name not in batch.output_names]


def _create_metric(batch: ScoredBatch, other: ScoredBatch, task: Task, y: np.ndarray) -> Metric:
    """Return the metric of `batch`, with its costs. Raise InputError if it is undefined for a class that one lacks."""
    assert batch.metric_name is not None
    costs = {}
    if batch.costs is not None:
        if missing_classes := _list_missing_classes(batch, task):
            reason = f"the costs of the first do not cover {format_values(missing_classes)}. Swap the two models."
            raise create_incomparable_error(batch, other, reason)
        costs = pd.DataFrame(batch.costs, index=batch.output_names, columns=batch.output_names).to_dict("index")
    missing_classes = [*_list_missing_classes(batch, task), *_list_missing_classes(other, task)]
    if batch.metric_name == LOG_LOSS.name and np.isin(task.target.decode(y), missing_classes).any():
        reason = f"one of them lacks {format_values(missing_classes)}, so its log loss on those rows is infinite."
        raise create_incomparable_error(batch, other, reason)
    return task.scorer.create_metric(Objective(metric=batch.metric_name, costs=costs))


def _describe_exclusions(training_count: int, unscored_count: int) -> list[str]:
    notes = []
    if training_count:
        notes.append(f"Excluded {format_count(training_count, 'row')} matching the training data.")
    if unscored_count:
        rows = format_count(unscored_count, "row")
        notes.append(f"Excluded {rows} with a label that neither model knows, or without a prediction from both.")
    return notes


def _describe_differences(batch: ScoredBatch, other: ScoredBatch, task: Task, metric: Metric) -> list[str]:
    notes = []
    if batch.model.model_id == other.model.model_id:
        notes.append("The two are the same model.")
    if other.metric_name not in (None, batch.metric_name):
        notes.append(
            f"Both are scored by {metric.title}, although {other.model.name} has `metric: {other.metric_name}`."
        )
    elif batch.costs is not None and other.costs is not None and not _have_same_costs(batch, other):
        notes.append(f"Both are scored with the costs of {batch.model.name}, although {other.model.name} has others.")
    if batch.weight_column != other.weight_column:
        notes.append(
            f"Both are scored {describe_weight_column(batch.weight_column)}, although {other.model.name} was trained "
            f"{describe_weight_column(other.weight_column)}."
        )
    for item in (batch, other):
        if missing_classes := _list_missing_classes(item, task):
            notes.append(f"Rows labelled {format_values(missing_classes)} count as errors of {item.model.name}.")
    return notes


def _have_same_costs(batch: ScoredBatch, other: ScoredBatch) -> bool:
    costs, other_costs = [pd.DataFrame(item.costs, item.output_names, item.output_names) for item in (batch, other)]
    return bool(costs.reindex_like(other_costs).equals(other_costs))


def _assign_blocks(
    batches: Sequence[ScoredBatch], row_count: int, sample_weight: np.ndarray | None
) -> tuple[list[np.ndarray], str]:
    """Return the block assignments by each model's groups and periods, and why they allow no test, if so."""
    assignments = assign_blocks(row_count)
    if reason := find_no_interval_reason(0, row_count, None, None, sample_weight):
        return assignments, f"There is no interval: {reason}."
    for batch in batches:
        times = batch.get_column(batch.time_column)
        if times is not None and times.nunique() >= MIN_PERIOD_COUNT:
            time_codes, _ = pd.factorize(times, sort=True)
            assignments += assign_blocks(row_count, times=time_codes)
        if batch.group_column is None:
            continue
        values = batch.get_column(batch.group_column)
        if values is None or is_mostly_missing(values):
            return assignments, f"The test needs the groups, but {batch.group_column!r} is missing in most rows."
        groups = encode_groups(values)
        if reason := find_no_interval_reason(0, row_count, groups, None, sample_weight):
            return assignments, f"There is no interval: {reason}."
        assignments += assign_blocks(row_count, groups=groups)
    return assignments, ""


def _run_paired_test(
    batch: ScoredBatch, other: ScoredBatch, task: Task, metric: Metric, y: np.ndarray, sample_weight: np.ndarray | None
) -> PairedOutcome:
    block_assignments, reason = _assign_blocks([batch, other], len(y), sample_weight)
    if reason:
        block_assignments = [np.zeros(len(y), int)]  # One block gives the scores without an interval.
    # The log loss of a class that a model lacks is infinite, so it is a secondary criterion only for equal classes.
    has_same_classes = set(batch.output_names) == set(other.output_names)
    criteria = create_criteria(task, y, metric, sample_weight=sample_weight, tune_decisions=has_same_classes)
    test = PairedTest(
        task=task,
        metric=metric,
        criteria=criteria,
        y=y,
        block_assignments=block_assignments,
        sample_weight=sample_weight,
    )
    outcome = test.compare_predictions(
        [Predictions(other.y_score, other.y_pred)], [Predictions(batch.y_score, batch.y_pred)], alpha=NOMINAL_ALPHA
    )
    if batch.model.model_id == other.model.model_id:
        return outcome.model_copy(update={"outcome": RelativeOutcome.EQUIVALENT, "reason": ""})
    return outcome.model_copy(update={"reason": reason or outcome.reason})
