"""The card's section on how the model's output becomes a decision."""

import numpy as np

from foldwise.diagnostics.model_description import describe_any_threshold, describe_intervals
from foldwise.metrics.confusion import compute_confusion_matrix
from foldwise.report.card.entries import Entry, ListEntry, TextEntry
from foldwise.report.glossary import get_heading
from foldwise.report.inputs import ReportInputs
from foldwise.report.plots.style import truncate_label
from foldwise.utils.formatting import format_number

BINARY_CLASS_COUNT = 2
DECISION_RATES = ("flagged", "recall", "false_alarm_rate")


def list_decision_entries(inputs: ReportInputs) -> list[Entry]:
    """Return the decision rule with its costs, its operating point and its rates, or the prediction intervals."""
    summary = inputs.model_summary
    entries: list[Entry] = [TextEntry(text, limit_factor=2) for text in describe_intervals(summary)]
    if summary.decision_weights is None:
        return entries

    entries += _list_rule_entries(inputs, summary.decision_weights)
    if operating_point := inputs.config.objective.operating_point:
        key, value = operating_point
        entries.append(TextEntry(f"{key} {value:g}", term="Operating point:"))
    if inputs.config.costs:
        costs = [
            f"{truncate_label(true_label)} predicted as {truncate_label(predicted_label)} costs {cost:,.12g}"
            for true_label, row_costs in inputs.config.costs.items()
            for predicted_label, cost in row_costs.items()
        ]
        entries.append(ListEntry("Costs (any other error costs 1):", costs, source="the config", limit_factor=2))
    if summary.operating_point is None:
        entries.append(_build_rates_entry(inputs))
    if len(summary.decision_weights) > BINARY_CLASS_COUNT:
        entries.append(_build_recall_entry(inputs))
    return entries


def _list_rule_entries(inputs: ReportInputs, weights: dict[str, float | list[float]]) -> list[Entry]:
    paragraphs = describe_any_threshold(inputs.model_summary, inputs.task.target.positive_class)
    entries: list[Entry] = [
        TextEntry(text, term="Threshold:", source="final.json", limit_factor=3) for text in paragraphs
    ]
    if len(weights) == BINARY_CLASS_COUNT:
        return entries

    term = "Other rows:" if entries else "Rule:"
    if inputs.config.costs:
        return [*entries, TextEntry("the class with the lowest expected cost is predicted", term=term)]
    if np.ptp(list(weights.values())) == 0:
        return [*entries, TextEntry("the most probable class is predicted", term=term)]
    class_weights = [
        f"{truncate_label(label)} {format_number(float(np.asarray(weight)))}" for label, weight in weights.items()
    ]
    return [
        *entries,
        TextEntry("the class with the highest probability × weight is predicted", term=term),
        ListEntry("Class weights:", class_weights, source="final.json"),
    ]


def _build_rates_entry(inputs: ReportInputs) -> Entry:
    selection = inputs.selection
    rates = inputs.task.summarizer.compute_subgroup_rates(selection.y_true, selection.predictions, inputs.sample_weight)
    text = ", ".join(f"{get_heading(name)} {rates[name]:.3f}" for name in DECISION_RATES)
    event_name = truncate_label(inputs.task.target.event_name, 48)
    return TextEntry(f"for {event_name}, {text}", term="Out-of-fold rates:", limit_factor=2)


def _build_recall_entry(inputs: ReportInputs) -> Entry:
    selection = inputs.selection
    classes = inputs.task.target.output_names
    confusion = compute_confusion_matrix(
        selection.y_true, selection.predictions.y_pred, len(classes), inputs.sample_weight
    )
    recalls = [(row[index] / row.sum(), classes[index]) for index, row in enumerate(confusion) if row.any()]
    items = [f"{truncate_label(label)} {recall:.3f}" for recall, label in sorted(recalls)]
    return ListEntry("Recall by class, lowest first:", items, source="report/classes.csv")
