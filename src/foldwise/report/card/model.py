"""The card's sections on the model itself: its purpose, its composition, its constraints and what it stores."""

from foldwise.config.axes import parse_pipeline_name
from foldwise.diagnostics.model_description import describe_contents, describe_stored_rows
from foldwise.report.card.entries import Entry, ListEntry, TextEntry
from foldwise.report.glossary import describe_component
from foldwise.report.inputs import ReportInputs
from foldwise.report.plots.style import truncate_label
from foldwise.utils.formatting import format_count

MAX_COLUMN_NAME_LENGTH = 60
NO_PURPOSE_MESSAGE = "The intended use is not stated. The config key `purpose` states it."


def list_purpose_entries(inputs: ReportInputs) -> list[Entry]:
    """Return the config's `purpose`, `name` and `note`."""
    config = inputs.config
    texts_by_term = {"Intended use:": config.purpose, "Run name:": config.name, "Note:": config.note}
    entries: list[Entry] = [] if config.purpose else [TextEntry(NO_PURPOSE_MESSAGE)]
    return entries + [TextEntry(text, term=term, source="the config") for term, text in texts_by_term.items() if text]


def list_composition_entries(inputs: ReportInputs) -> list[Entry]:
    """Return the pipelines of the final model with their weights, and what their estimators are."""
    summary = inputs.model_summary
    bagging_texts = {name: f", {format_count(count, 'bag')}" for name, count in summary.bag_counts.items()}
    members = [
        f"{name} ({weight:.0%}{bagging_texts.get(name, '')})" for name, weight in summary.pipeline_weights.items()
    ]
    descriptions = {
        parse_pipeline_name(spec.name)["model"]: describe_component("model", spec.components["model"])
        for spec in inputs.selection.pipelines
    }
    estimators = [f"{name} {description}" for name, description in descriptions.items()]
    return [
        ListEntry("Pipelines (imputer/resampler/model) and weights:", members, source="final.json", limit_factor=2),
        ListEntry("Estimators:", estimators, source="report.html"),
    ]


def list_constraint_entries(inputs: ReportInputs) -> list[Entry]:
    """Return the monotone constraints, with the result of their verification."""
    checks = inputs.model_summary.constraints
    if not checks:
        return [TextEntry("There are no monotone constraints.")]
    constraints = [f"{truncate_label(check.column, MAX_COLUMN_NAME_LENGTH)} {check.direction}" for check in checks]
    violations = format_count(sum(check.violations for check in checks), "violation")
    rows = format_count(min(check.checked_rows for check in checks), "training row")
    return [
        ListEntry(
            f"Monotone toward {truncate_label(checks[0].toward)}:", constraints, source="final.json", limit_factor=2
        ),
        TextEntry(f"{violations} when each column was swept on {rows}", term="Verified:", source="final.json"),
    ]


def list_storage_entries(inputs: ReportInputs) -> list[Entry]:
    """Return the training data that the model stores."""
    summary = inputs.model_summary
    stored_rows = describe_stored_rows(summary) or ["The model stores no whole training row."]
    return [TextEntry(text, source="final.json") for text in [*stored_rows, describe_contents(summary)]]
