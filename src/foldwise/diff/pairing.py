"""The paired tests between two snapshots."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldwise.comparison.criteria import create_criteria
from foldwise.comparison.differences import Criterion
from foldwise.comparison.outcomes import PairedOutcome
from foldwise.comparison.paired_rows import PairedTest, are_identical
from foldwise.comparison.paired_tests import ALPHA, VARIANCE_INFLATION
from foldwise.config.objective import Objective
from foldwise.data.grouping import merge_partitions
from foldwise.diff.row_matching import SharedRows, has_unchanged_column, have_id_columns, map_classes, match_rows
from foldwise.diff.snapshot import FINAL_MODEL, Snapshot
from foldwise.diff.validation_bias import find_validation_biases, withhold_biased_outcome
from foldwise.metrics.sample_weights import describe_weight_column, normalize_weights
from foldwise.model_selection.blocks import assign_blocks
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.registry import get_task
from foldwise.utils.formatting import format_count, format_values
from foldwise.utils.weights import take_weights

# A useless column costs a little of every score. A difference below this is never significant, however many rows.
MIN_DIFFERENCE_IN_MARGINS = 2 / 3
# With other folds, two runs also differ in which rows train the models that score each row. That term is a degenerate
# U-statistic, which has twice the variance that the rows show.
OTHER_FOLDS_WIDTH_FACTOR = math.sqrt(2 / VARIANCE_INFLATION)
# The family-wise error rate of the pipelines' outcomes, as in the verdict.
PIPELINES_ALPHA = ALPHA / 2


@dataclass(frozen=True, kw_only=True)
class PairedRuns:
    """The outcomes of run B against run A.

    Attributes
    ----------
    final : PairedOutcome
        That of the final model.
    pipelines : dict of str to PairedOutcome
        That of each pipeline that has a score in both runs, and other predictions.
    notes : list of str
        Sentences that qualify the outcomes.
    """

    final: PairedOutcome
    pipelines: dict[str, PairedOutcome]
    notes: list[str]


def compare_snapshots(snapshot_a: Snapshot, snapshot_b: Snapshot) -> PairedRuns:
    """Test run B against run A on the rows that they share, by B's metric and with B's row weights.

    The final model is tested at the error rate `ALPHA`, and the pipelines together at `PIPELINES_ALPHA`.

    Raises
    ------
    IncomparableRunsError
        If the runs have different targets, or share too few rows.
    """
    class_mapping = map_classes(snapshot_a.header.target, snapshot_b.header.target)
    shared_rows = match_rows(snapshot_a, snapshot_b, class_mapping)
    test = _create_test(snapshot_a, snapshot_b, shared_rows)
    biases = find_validation_biases(snapshot_a, snapshot_b, shared_rows)

    def read_predictions(name: str) -> tuple[list[Predictions], list[Predictions]]:
        predictions_a = [repeat.take(shared_rows.indices_a) for repeat in snapshot_a.predictions[name]]
        predictions_b = [repeat.take(shared_rows.indices_b) for repeat in snapshot_b.predictions[name]]
        return list(map(class_mapping.convert_predictions, predictions_a)), predictions_b

    def compare_model(predictions: tuple[list[Predictions], list[Predictions]], alpha: float) -> PairedOutcome:
        return withhold_biased_outcome(test.compare_predictions(*predictions, alpha=alpha), biases)

    names_a = set(snapshot_a.predictions) - {FINAL_MODEL}
    shared_predictions = ((name, read_predictions(name)) for name in snapshot_b.predictions if name in names_a)
    changed_predictions = {name: pair for name, pair in shared_predictions if not are_identical(*pair)}
    bias_reasons = dict.fromkeys(bias.reason for bias in biases)
    return PairedRuns(
        final=compare_model(read_predictions(FINAL_MODEL), ALPHA),
        pipelines={
            name: compare_model(pair, PIPELINES_ALPHA / len(changed_predictions))
            for name, pair in changed_predictions.items()
        },
        notes=[*bias_reasons, *_list_notes(snapshot_a, snapshot_b, shared_rows)],
    )


def _create_test(snapshot_a: Snapshot, snapshot_b: Snapshot, shared_rows: SharedRows) -> PairedTest:
    header_a = snapshot_a.header
    header_b = snapshot_b.header
    target = header_b.target
    definition = get_task(target.task)
    labels = pd.Series(definition.target_reader.decode(snapshot_b.rows.y, target.classes))
    task = definition.fit_labels(labels, target.classes or [target.name])
    # An operating point constrains the decisions, which are already made.
    metric = task.scorer.create_metric(Objective(metric=header_b.objective.metric, costs=header_b.objective.costs))
    y = snapshot_b.rows.y[shared_rows.indices_b]
    sample_weight = take_weights(snapshot_b.rows.sample_weight, shared_rows.indices_b)
    criteria = create_criteria(
        task,
        y,
        metric,
        sample_weight=sample_weight,
        tune_decisions=header_a.tune_decisions and header_b.tune_decisions,
        margin=header_b.margin,
        partial_scoring=header_b.validation.partial_scoring or header_a.validation.partial_scoring,
    )

    sides = [(snapshot_a.rows, shared_rows.indices_a), (snapshot_b.rows, shared_rows.indices_b)]
    groups = [rows.groups[indices] for rows, indices in sides if rows.groups is not None]
    times = [rows.times[indices] for rows, indices in sides if rows.times is not None]
    folds_a, folds_b = [_renumber_folds(rows.fold_assignments[:, indices]) for rows, indices in sides]
    has_same_folds = np.array_equal(folds_a, folds_b)
    return PairedTest(
        task=task,
        metric=metric,
        criteria=[_allow_for_refitting(criterion, has_same_folds=has_same_folds) for criterion in criteria],
        y=y,
        block_assignments=assign_blocks(
            len(y), groups=merge_partitions(groups) if groups else None, times=times[-1] if times else None
        ),
        fold_layouts=[folds_b] if has_same_folds else [folds_a, folds_b],
        sample_weight=sample_weight,
    )


def _allow_for_refitting(criterion: Criterion, *, has_same_folds: bool) -> Criterion:
    return replace(
        criterion,
        seed_tolerance=max(criterion.seed_tolerance, MIN_DIFFERENCE_IN_MARGINS * criterion.margin),
        width_factor=criterion.width_factor * (1 if has_same_folds else OTHER_FOLDS_WIDTH_FACTOR),
    )


def _renumber_folds(fold_assignments: np.ndarray) -> np.ndarray:
    """Number each repeat's folds from 0, since a fold may have no shared row."""
    return np.array([np.unique_inverse(folds).inverse_indices for folds in fold_assignments])


def _have_same_weights(snapshot_a: Snapshot, snapshot_b: Snapshot, shared_rows: SharedRows) -> bool:
    """Return whether the runs' weights of the shared rows differ at most in their unit."""
    weights_a = normalize_weights(take_weights(snapshot_a.rows.sample_weight, shared_rows.indices_a))
    weights_b = normalize_weights(take_weights(snapshot_b.rows.sample_weight, shared_rows.indices_b))
    if weights_a is None or weights_b is None:
        return weights_a is weights_b
    return bool(np.allclose(weights_a, weights_b))


def _list_notes(snapshot_a: Snapshot, snapshot_b: Snapshot, shared_rows: SharedRows) -> list[str]:
    header_a = snapshot_a.header
    header_b = snapshot_b.header
    notes = []
    has_ids = have_id_columns(snapshot_a, snapshot_b)
    if has_ids and not has_unchanged_column(snapshot_a.rows, snapshot_b.rows, shared_rows):
        notes.append("No column has the same values in both runs, so check that an id denotes the same row in both.")
    if header_a.objective != header_b.objective:
        notes.append("Both runs are scored by run B's metric, although run A was selected and tuned for its own.")
    if not _have_same_weights(snapshot_a, snapshot_b, shared_rows):
        notes.append(
            "The runs weight the rows differently. Both are scored as in run B, "
            f"{describe_weight_column(header_b.weight_column)}, so the outcome holds only for B's population."
        )
    if shared_rows.relabelled_count:
        notes.append(f"The label differs in {format_count(shared_rows.relabelled_count, 'row')}, which are not scored.")
    for name, header, other in (("A", header_a, header_b), ("B", header_b, header_a)):
        columns = [column for column in header.leakage_candidates if column not in other.feature_hashes]
        if columns:
            notes.append(f"Only run {name} uses {format_values(columns)}, which may leak the target.")
    return notes
