"""Differences in validation that favor one run's score, whatever its models are."""

from dataclasses import dataclass

import numpy as np

from foldwise.comparison.outcomes import PairedOutcome, RelativeOutcome
from foldwise.data.scheme import Scheme
from foldwise.diff.row_matching import SharedRows
from foldwise.diff.snapshot import Snapshot, ValidationInfo

# The sizes of grouped folds vary by about this much with the seed.
MAX_TRAINING_FRACTION_RATIO = 1.03


@dataclass(frozen=True)
class ValidationBias:
    """An `outcome` that the folds alone may explain, with the reason as a sentence."""

    outcome: RelativeOutcome
    reason: str


def find_validation_biases(snapshot_a: Snapshot, snapshot_b: Snapshot, shared_rows: SharedRows) -> list[ValidationBias]:
    """Return the outcomes that the two runs' folds may explain."""
    validation_a = snapshot_a.header.validation
    validation_b = snapshot_b.header.validation
    if validation_a.scheme == validation_b.scheme == Scheme.TIME:
        folds_a = snapshot_a.rows.fold_assignments[:, shared_rows.indices_a]
        folds_b = snapshot_b.rows.fold_assignments[:, shared_rows.indices_b]
        if not np.array_equal(folds_a, folds_b):
            reason = (
                "The runs' time-ordered folds start at different times, which changes the scores by itself. "
                "`foldwise evaluate --against` compares their models on later rows."
            )
            return [ValidationBias(RelativeOutcome.BETTER, reason), ValidationBias(RelativeOutcome.WORSE, reason)]
    reasons = {
        RelativeOutcome.BETTER: _describe_advantage(validation_b, validation_a, "B", "A"),
        RelativeOutcome.WORSE: _describe_advantage(validation_a, validation_b, "A", "B"),
    }
    return [ValidationBias(outcome, reason) for outcome, reason in reasons.items() if reason]


def withhold_biased_outcome(result: PairedOutcome, biases: list[ValidationBias]) -> PairedOutcome:
    """Make `result` inconclusive if one of `biases` may explain it. An outcome against the bias stands."""
    for bias in biases:
        if bias.outcome == result.outcome:
            update = {"outcome": RelativeOutcome.INCONCLUSIVE, "decided_by": None, "reason": bias.reason}
            return result.model_copy(update=update)
    return result


def _describe_advantage(validation: ValidationInfo, other: ValidationInfo, name: str, other_name: str) -> str:
    """Return why the folds of the run `name` are easier than those of the other run, or an empty string."""
    ignores_time = other.time_column not in (None, validation.time_column)
    is_other_grouped = other.scheme == Scheme.GROUPED or other.group_column is not None
    ignores_groups = is_other_grouped and (
        validation.scheme == Scheme.RANDOM or validation.group_column != other.group_column
    )
    if ignores_time or ignores_groups:
        return (
            f"Run {name}'s folds are {_describe_scheme(validation)} and run {other_name}'s are "
            f"{_describe_scheme(other)}, which may favor {name} by itself."
        )
    if validation.training_fraction > MAX_TRAINING_FRACTION_RATIO * other.training_fraction:
        return (
            f"Run {name}'s folds train on {validation.training_fraction:.0%} of the rows and run {other_name}'s on "
            f"{other.training_fraction:.0%}, which favors {name} by itself."
        )
    return ""


def _describe_scheme(validation: ValidationInfo) -> str:
    constraints = []
    if validation.group_column is not None:
        constraints.append(f"grouped by {validation.group_column!r}")
    if validation.time_column is not None:
        constraints.append(f"ordered by {validation.time_column!r}")
    return " and ".join(constraints) or validation.scheme.value
