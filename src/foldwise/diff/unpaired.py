"""The scores of two runs that cannot be paired, side by side and without a test."""

import math

from foldwise.comparison.outcomes import PairedOutcome, RelativeOutcome
from foldwise.diff.pairing import PairedRuns
from foldwise.diff.stored_runs import StoredRun
from foldwise.metrics.sample_weights import describe_weight_column
from foldwise.tasks.base import CLASSIFICATION
from foldwise.tasks.registry import get_task
from foldwise.utils.formatting import format_number

# Scores are subtracted only if these config values are equal, and so are the data files.
SCORE_DEFINITION_KEYS = ("target", "classes", "costs", "sample_weight")


def list_unpaired_scores(run_a: StoredRun, run_b: StoredRun, *, reason: str) -> PairedRuns:
    """Return each run's own scores by B's metric. Every outcome is inconclusive, for this `reason`."""
    # The configs are not validated, since an earlier release may have accepted what this one refuses.
    config_a = run_a.provenance.config
    config_b = run_b.provenance.config
    metric = get_task(config_b.get("task", CLASSIFICATION)).metrics.get_metric(config_b["metric"])
    is_same_data = list(run_a.provenance.data_sha256.values()) == list(run_b.provenance.data_sha256.values())
    is_same_scale = all((config_a.get(key) or None) == (config_b.get(key) or None) for key in SCORE_DEFINITION_KEYS)

    def create_outcome(value_a: str | float | None, value_b: str | float | None) -> PairedOutcome:
        score_a = _parse_score(value_a)
        score_b = _parse_score(value_b)
        difference = None
        if is_same_data and is_same_scale and score_a is not None and score_b is not None:
            difference = score_b - score_a
        return PairedOutcome(
            metric=metric.name,
            metric_title=metric.title,
            higher_is_better=metric.higher_is_better,
            score_a=score_a,
            score_b=score_b,
            difference=difference,
            outcome=RelativeOutcome.INCONCLUSIVE,
            reason=reason,
        )

    pipelines = {
        name: create_outcome(run_a.leaderboard[name].get(metric.name), row.get(metric.name))
        for name, row in run_b.leaderboard.items()
        if name in run_a.leaderboard
    }
    estimate_name = f"estimate_{metric.name}"
    notes = []
    if config_a["metric"] != metric.name:
        own_score = format_number(run_a.metrics[f"estimate_{config_a['metric']}"])
        notes.append(f"Run A has `metric: {config_a['metric']}`, with an estimate of {own_score}.")
    weighting_a, weighting_b = [describe_weight_column(config.get("sample_weight")) for config in (config_a, config_b)]
    if weighting_a != weighting_b:
        notes.append(f"The scores are for different populations: run A's {weighting_a}, and run B's {weighting_b}.")
    return PairedRuns(
        final=create_outcome(run_a.metrics.get(estimate_name), run_b.metrics.get(estimate_name)),
        pipelines={name: result for name, result in pipelines.items() if result.difference != 0},
        notes=notes,
    )


def _parse_score(value: str | float | None) -> float | None:
    if value is None or value == "" or not math.isfinite(float(value)):
        return None
    return float(value)
