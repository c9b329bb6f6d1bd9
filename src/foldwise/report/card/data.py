"""The card's sections on the training data, and on the input that the model requires."""

from collections import Counter
from pathlib import Path

from foldwise.inspection.bin_labels import format_bound
from foldwise.report.card.entries import Entry, ListEntry, TextEntry
from foldwise.report.card.ranges import describe_range
from foldwise.report.inputs import ReportInputs
from foldwise.report.plots.style import truncate_label
from foldwise.utils.formatting import format_count


def list_data_entries(inputs: ReportInputs) -> list[Entry]:
    """Return the size of the training data, its target, its period and its files."""
    summary = inputs.data_summary
    feature_count = sum(column.is_feature for column in summary.columns)
    size = (
        f"{summary.labelled_count:,} labelled of {summary.row_count:,}, with {format_count(feature_count, 'feature')}"
    )
    file_hashes = inputs.provenance.file_hashes
    file_names = dict.fromkeys(table.file for table in (inputs.config.train, *inputs.config.tables))
    files = [f"{truncate_label(Path(name).name)} {file_hashes[name]}" for name in file_names]
    return [
        TextEntry(size, term="Rows:", source="data.json"),
        _build_target_entry(inputs),
        _build_period_entry(inputs),
        TextEntry(_describe_weights(inputs), term="Row weights:", source="the config", limit_factor=2),
        ListEntry("Files and SHA-256:", files, source="report/data_hashes.csv", limit_factor=2),
    ]


def list_input_entries(inputs: ReportInputs) -> list[Entry]:
    """Return the required columns, and the side tables that they come from or that the model stores."""
    columns = inputs.model_summary.columns
    types = [inputs.dataset.preprocessor.input_columns_[name].type for name in columns]
    type_counts = ", ".join(f"{count:,} {column_type}" for column_type, count in Counter(types).most_common())
    entries: list[Entry] = [
        ListEntry(
            f"{format_count(len(columns), 'required column')} ({type_counts}):",
            list(columns),
            source="final.json",
            limit_factor=2,
        )
    ]
    if side_tables := _describe_side_tables(inputs):
        entries.append(ListEntry("Side tables:", side_tables, source="final.json"))
    return entries


def _build_target_entry(inputs: ReportInputs) -> Entry:
    summary = inputs.data_summary
    term = f"Target {truncate_label(inputs.config.target)}"
    if summary.class_counts is None:
        return TextEntry(f"{describe_range(inputs.dataset.y)} (central 99%)", term=f"{term}:", limit_factor=2)
    classes = [f"{truncate_label(label)} ({count:,})" for label, count in Counter(summary.class_counts).most_common()]
    return ListEntry(f"{term}, {summary.target_type}:", classes, source="data.json", limit_factor=2)


def _build_period_entry(inputs: ReportInputs) -> Entry:
    """Return the range of the column that orders the folds, or else the months of each date feature."""
    grouping = inputs.dataset.grouping
    if grouping.time_column and grouping.time_codes is not None:
        times = inputs.dataset.get_subgroup_columns([grouping.time_column]).squeeze("columns")
        first, last = map(format_bound, times.iloc[[grouping.time_codes.argmin(), grouping.time_codes.argmax()]])
        periods = [f"{truncate_label(grouping.time_column)} from {first} to {last}"]
    else:
        periods = [
            f"{truncate_label(name)} from {dates.min():%Y-%m} to {dates.max():%Y-%m}"
            for name, dates in inputs.dataset.labelled.features.select_dtypes("datetime").items()
        ]
    return ListEntry("Period:", periods or ["unknown, since no feature is a date"], source="merged.parquet")


def _describe_weights(inputs: ReportInputs) -> str:
    column_name = inputs.config.sample_weight
    if column_name is None:
        return "none"
    return f"{truncate_label(column_name)}, in the fits and in all scores and rates; counts of rows are unweighted"


def _describe_side_tables(inputs: ReportInputs) -> list[str]:
    summary = inputs.model_summary
    stored_names = {lookup.name for lookup in summary.contents.lookups}
    keys_by_file = {join.file: join.key for join in inputs.data_summary.joins}
    descriptions = []
    _, *side_sources = inputs.dataset.preprocessor.sources_
    for source in side_sources:
        file_name = Path(source.file_config.file).name
        required_count = len(summary.columns.keys() & source.output_names)
        table = f"{file_name} by {keys_by_file[source.file_config.file]}"
        if required_count:
            verb = "is aggregated to" if source.aggregations else "has"
            descriptions.append(f"{table} {verb} {required_count:,} of those columns")
        elif file_name in stored_names:
            descriptions.append(f"{table} is stored in the model")
    return descriptions
