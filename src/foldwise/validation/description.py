"""A plain-text description of the training data, for `foldwise init`."""

from pathlib import Path

from foldwise.config.data import DataConfig
from foldwise.data.summary import DataSummary
from foldwise.validation.preparation import prepare_dataset

MAX_LISTED_COLUMN_COUNT = 60


def describe_data(config: DataConfig, data_directory: Path) -> str:
    """Load the data, and describe its size, target and columns, followed by all notes and warnings."""
    dataset = prepare_dataset(config, data_directory)
    summary = dataset.summary
    prediction_count = len(dataset.load_prediction_rows(data_directory, config.predict).ids)
    lines = [
        f"{summary.row_count:,} rows, {summary.labelled_count:,} of them labelled; {prediction_count:,} to predict.",
        summary.target_description,
        "",
        *_format_column_table(summary),
        "",
    ]
    if config.drop:
        lines.append(f"Dropped: {', '.join(config.drop)}.")
    lines += [*summary.notes, *summary.validity_warnings, *summary.leakage_warnings]
    return "\n".join(lines).rstrip()


def _format_column_table(summary: DataSummary) -> list[str]:
    listed_columns = summary.columns[:MAX_LISTED_COLUMN_COUNT]
    name_width = max(len("column"), *(len(column.name) for column in listed_columns))
    lines = [f"{'column':<{name_width}}  type      distinct  missing"]
    for column in listed_columns:
        missing_rate = column.missing_count / summary.row_count
        line = f"{column.name:<{name_width}}  {column.type:<8}  {column.distinct_count:>8,}  {missing_rate:>7.1%}"
        if not column.is_feature:
            line += f"  excluded: {column.exclusion_description}"
        lines.append(line)
    omitted_count = len(summary.columns) - len(listed_columns)
    if omitted_count:
        lines.append(f"... and {omitted_count:,} more columns")
    return lines
