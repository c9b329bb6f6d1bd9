"""The shape of one record of a request in which the rows of the side tables are nested."""

from collections.abc import Callable
from typing import Any

from foldwise.data.preprocessor import DataPreprocessor
from foldwise.data.request_tables import select_main_source
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.table_names import list_table_names


def build_nested_record(
    preprocessor: DataPreprocessor, make_value: Callable[[ColumnSchema], object]
) -> dict[str, Any] | None:
    """Return a record with all that the model requires, or None if it requires no side table that it does not store.

    `make_value` gives each column's value. A one-to-many table is a list of one record, and any other is a record.
    It includes the columns by which duplicate events are detected.
    """
    stored_sources = preprocessor.stored_sources
    stored_configs = [source.file_config for source in stored_sources]
    other_sources = [source for source in preprocessor.sources_[1:] if source.file_config not in stored_configs]
    names = preprocessor.find_required_columns(keyed_sources=stored_sources, nested_sources=other_sources)
    nested_sources = [source for source in other_sources if not names.isdisjoint(source.output_names)]
    if not nested_sources:
        return None

    main_columns = select_main_source(preprocessor, nested_sources=nested_sources).input_columns | {
        name: preprocessor.input_columns_[name] for name in sorted(preprocessor.raw_only_inputs_ & names)
    }
    record: dict[str, Any] = {name: make_value(column) for name, column in main_columns.items()}
    side_records: dict[str, dict[str, object]] = {}
    for source in nested_sources:
        table_name, *_ = list_table_names(preprocessor, source.file_config)
        side_record = side_records.setdefault(table_name, {})  # a file may be joined twice
        side_record |= {name: make_value(column) for name, column in source.input_columns.items()}
        for name in source.deduplication_columns:
            side_record.setdefault(name, make_value(ColumnSchema(name, "text")))
        record[table_name] = [side_record] if source.aggregations else side_record
    return record


def describe_nested_record(preprocessor: DataPreprocessor) -> dict[str, Any] | None:
    """Return the result of `build_nested_record` with a description in place of each value."""
    return build_nested_record(preprocessor, ColumnSchema.describe_type)
