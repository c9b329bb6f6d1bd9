"""The card's section on the final model's score by subgroup."""

import pandas as pd

from foldwise.report.card.entries import Entry, TableEntry, TextEntry
from foldwise.report.card.measurement import truncate_text
from foldwise.report.inputs import ReportInputs

NO_SUBGROUPS_MESSAGE = "No subgroups were scored. The config key `subgroups` names their columns."
# Of a column's name, and of its value. The table then fits the page.
MAX_NAME_WIDTH = 110
MAX_VALUE_WIDTH = 160


def list_subgroup_entries(inputs: ReportInputs) -> list[Entry]:
    """Return the rows of the report's subgroup table."""
    scores = inputs.subgroup_scores
    return [TextEntry(NO_SUBGROUPS_MESSAGE) if scores.empty else _build_table_entry(scores, inputs)]


def _build_table_entry(scores: pd.DataFrame, inputs: ReportInputs) -> Entry:
    labels = [
        f"{truncate_text(name, MAX_NAME_WIDTH)}: {truncate_text(level, MAX_VALUE_WIDTH)}"
        for name, level in zip(scores["column"], scores["level"], strict=True)
    ]
    frame = scores.drop(columns=["column", "level"])
    frame.insert(0, "subgroup", labels)
    signed_scores = inputs.metric.sign * scores[inputs.metric.name].to_numpy()
    return TableEntry("subgroups", frame, ranks=signed_scores, selection_description="with the worst scores")
