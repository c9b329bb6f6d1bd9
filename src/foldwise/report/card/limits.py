"""The card's section on the conditions under which the scores may not hold."""

from foldwise.comparison.findings import FINAL_MODEL
from foldwise.data.anonymity import names_entities
from foldwise.diagnostics.model_description import (
    describe_constraints,
    describe_contents,
    describe_intervals,
    describe_stored_rows,
    describe_threshold,
)
from foldwise.report.card.entries import Entry, ListEntry, TextEntry, WarningsEntry
from foldwise.report.card.ranges import describe_range
from foldwise.report.card.scores import list_scheme_notes
from foldwise.report.inputs import ReportInputs
from foldwise.report.plots.style import truncate_label
from foldwise.report.sections.verdict import NO_WARNINGS_MESSAGE

GENERATED_DATA_WARNING = "The model was trained on generated data. It says nothing about real customers."
MAX_RANGE_COUNT = 30


def list_limit_entries(inputs: ReportInputs) -> list[Entry]:
    """Return the verdict's warnings, its notes that no other section has, and the ranges of the training data."""
    verdict_warnings = [*inputs.verdict.warnings, *_describe_better_pipelines(inputs)]
    warnings = [GENERATED_DATA_WARNING] if inputs.model_summary.is_generated else []
    warnings += verdict_warnings
    entries: list[Entry] = [WarningsEntry(warnings)] if warnings else []
    if not verdict_warnings:
        entries.append(TextEntry(NO_WARNINGS_MESSAGE, limit_factor=2))
    if notes := _list_remaining_notes(inputs):
        entries.append(TextEntry(" ".join(notes), limit_factor=4))
    if notices := inputs.folds.get_notices():
        entries.append(ListEntry("Small classes:", [text.rstrip(".") for text in notices], source="data.json"))
    return entries + _list_range_entries(inputs)


def _describe_better_pipelines(inputs: ReportInputs) -> list[str]:
    names = [pair.better for pair in inputs.verdict.ensemble if pair.better not in (None, FINAL_MODEL)]
    return [f"This model is significantly worse than the single pipeline {name}." for name in names]


def _list_remaining_notes(inputs: ReportInputs) -> list[str]:
    summary = inputs.model_summary
    shown_notes = {
        *list_scheme_notes(inputs),
        *describe_intervals(summary),
        *describe_threshold(summary, inputs.task.target.positive_class),
        *describe_constraints(summary, inputs.task.target.positive_class),
        describe_contents(summary),
        *describe_stored_rows(summary),
    }
    return [note for note in inputs.verdict.notes if note not in shown_notes]


def _list_range_entries(inputs: ReportInputs) -> list[Entry]:
    features = inputs.dataset.labelled.features
    names = [
        name
        for name in inputs.get_column_names("number")
        if name in inputs.model_summary.columns and not names_entities([name], inputs.dataset.grouping.group_column)
    ]
    ranges = [
        f"{truncate_label(name)} from {describe_range(features[name].dropna().to_numpy(float))}"
        for name in names[:MAX_RANGE_COUNT]
    ]
    if not ranges:
        return []
    term = "Training ranges (central 99%), beyond which the model is untested:"
    return [ListEntry(term, ranges, source="merged.parquet", unlisted_count=len(names) - len(ranges), limit_factor=2)]
