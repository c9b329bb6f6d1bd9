"""The card's sections on the final model's scores, and on the validation scheme behind them."""

import copy

from foldwise.diagnostics.checks import describe_schemes
from foldwise.report.card.entries import Entry, TextEntry
from foldwise.report.inputs import ReportInputs
from foldwise.report.plots.style import truncate_label
from foldwise.utils.formatting import format_count, format_number, format_values


def list_score_entries(inputs: ReportInputs) -> list[Entry]:
    """Return the verdict's headline, and each estimate beside the baseline's score."""
    summary = inputs.model_summary
    metric = inputs.metric
    direction = f"{'Higher' if metric.higher_is_better else 'Lower'} is better."
    estimates = {"Cross-validation:": summary.estimate, "Holdout set:": summary.holdout}
    if without := inputs.verdict.other_scores.without:
        estimates[f"Leakage check, without {truncate_label(format_values(without.columns))}:"] = without
    texts_by_term = {
        "Metric:": f"{metric.title} {metric.description}" if metric.description else f"{metric.title}. {direction}"
    }
    for term, estimate in estimates.items():
        if estimate is not None:
            texts_by_term[term] = f"{estimate.format()}, on {format_count(estimate.row_count, 'row')}"
    texts_by_term["Baseline:"] = f"{format_number(summary.baseline.score)}, by {summary.baseline.policy}"
    return [
        TextEntry(inputs.verdict.headline, limit_factor=5),
        *(TextEntry(text, term=term, limit_factor=2) for term, text in texts_by_term.items()),
    ]


def list_validation_entries(inputs: ReportInputs) -> list[Entry]:
    """Return the folds, the reason for their scheme, and the scores under the other schemes."""
    procedure = f"{inputs.folds.describe()}. Each fold is scored by a final model that was selected without it."
    if inputs.model_summary.holdout is not None:
        procedure += " The holdout set was scored once."
    procedure += " The deployed model was then refitted on all labelled rows."
    reasons = list_scheme_notes(inputs) or [inputs.verdict.validation.reason]
    return [TextEntry(procedure, limit_factor=3), *(TextEntry(text, limit_factor=2) for text in reasons)]


def list_scheme_notes(inputs: ReportInputs) -> list[str]:
    """Return those of the verdict's notes that describe the validation schemes."""
    plan = inputs.dataset.validation
    scores = inputs.verdict.validation.scores
    scored_alternatives = [alternative for alternative in plan.alternatives if alternative.grouping.scheme in scores]
    return describe_schemes(copy.replace(plan, alternatives=scored_alternatives), scores, inputs.metric).notes
