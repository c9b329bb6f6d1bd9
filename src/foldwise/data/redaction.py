"""Reduction of a fitted preprocessor to what a saved model may store: no entity's key or attribute."""

import copy
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np
import pandas as pd

from foldwise.config.tables import SideTableConfig
from foldwise.data.anonymity import (
    MIN_HIGH_CARDINALITY_ROW_COUNT,
    find_frequent_values,
    find_shared_terms,
    find_shared_values,
    names_entities,
)
from foldwise.data.imputation_rules import CompiledLookup, compile_rule, find_key_indices
from foldwise.data.joins.sources import SourceSchema
from foldwise.data.personal_columns import has_personal_columns
from foldwise.data.preprocessor import DataPreprocessor
from foldwise.data.schema.columns import CHOICE_SEPARATOR, MAX_CATEGORY_COUNT, ColumnSchema
from foldwise.io.parsing import MISSING_MARKERS

# The categories of the other types are declared, and not taken from the rows.
REDACTED_TYPES = ("category", "choices")
MAGNITUDE_SIGNIFICANT_DIGITS = 2


@dataclass(frozen=True)
class TrainingValues:
    """The rows that a model is fitted on.

    Attributes
    ----------
    frame : DataFrame of shape (n_samples, n_columns)
        The features and the excluded columns.
    entities : ndarray of shape (n_samples,)
        The entity code of each row.
    group_column : str or None
        The column that identifies the groups of the folds.
    """

    frame: pd.DataFrame
    entities: np.ndarray
    group_column: str | None

    def find_nameable_categories(self, column: ColumnSchema) -> set[Hashable]:
        """Return the categories of `column` that identify no entity."""
        if column.name not in self.frame or names_entities([column.name], None):
            return set()
        values = self.frame[column.name]
        if column.type == "choices":
            return set(find_shared_terms(values, self.entities, lambda text: text.split(CHOICE_SEPARATOR)))
        shared_values = set(find_shared_values(values, self.entities))
        if values.nunique() <= MAX_CATEGORY_COUNT:
            return shared_values
        return shared_values.intersection(find_frequent_values(values))

    def is_keyed_by_entity(self, lookup: CompiledLookup) -> bool:
        """Return whether a row of a side table's `lookup` may describe an entity."""
        if names_entities(lookup.key_names, self.group_column) or has_personal_columns(lookup.table, lookup.key_names):
            return True
        [key_name] = lookup.key_names
        is_matched = find_key_indices(lookup.table.index, self.frame, lookup.key_names) >= 0
        keys = self.frame[key_name][is_matched]
        key_count = keys.nunique()
        if len(find_shared_values(keys, self.entities[is_matched])) < key_count:
            return True
        return key_count > MAX_CATEGORY_COUNT and len(keys) < MIN_HIGH_CARDINALITY_ROW_COUNT * key_count


def redact_preprocessor(
    preprocessor: DataPreprocessor, training: TrainingValues, encoded_categories: Mapping[str, Collection[Hashable]]
) -> DataPreprocessor:
    """Return a copy of `preprocessor` without side tables keyed by entity, rare categories and extreme values.

    Parameters
    ----------
    preprocessor : DataPreprocessor
        The fitted preprocessor, restricted to the inputs that the model uses.
    training : TrainingValues
        The rows that the model is fitted on.
    encoded_categories : mapping of str to collection
        By feature, the categories that the model's encoders recognize by name.
    """
    redacted = copy.copy(preprocessor)
    redacted.lookups_ = _select_lookups(preprocessor, training)
    columns = preprocessor.auxiliary_columns_ | preprocessor.input_columns_
    labels: dict[str, set[Hashable]] = defaultdict(set)
    for name, column in columns.items():
        if column.type in REDACTED_TYPES:
            labels[name] = training.find_nameable_categories(column).union(encoded_categories.get(name, ()))
    labels[preprocessor.config.target] = set(columns[preprocessor.config.target].categories.values())
    for lookup in [*redacted.lookups_, *preprocessor.imputation_rules_]:
        if isinstance(lookup, CompiledLookup):
            for name, values in [
                *lookup.table.index.to_frame().set_axis(lookup.key_names, axis=1).items(),
                *lookup.table.items(),
            ]:
                labels[str(name)].update(values.dropna())

    redacted.input_columns_ = _redact_columns(preprocessor.input_columns_, labels)
    redacted.auxiliary_columns_ = _redact_columns(preprocessor.auxiliary_columns_, labels)
    redacted.feature_columns_ = [
        _redact_column(column, labels[column.name]) for column in preprocessor.feature_columns_
    ]
    redacted.sources_ = [_redact_source(source, labels) for source in preprocessor.sources_]
    redacted.evaluation_sources_ = [_redact_source(source, labels) for source in preprocessor.evaluation_sources_]
    redacted.unnamed_category_counts_ = {
        column.name: len(column.categories) - len(redacted_column.categories)
        for column, redacted_column in zip(preprocessor.feature_columns_, redacted.feature_columns_, strict=True)
        if len(redacted_column.categories) < len(column.categories)
    }
    # The values in a rule must be parsed like those in the data.
    redacted.imputation_rules_ = [
        rule if isinstance(rule, CompiledLookup) else compile_rule(rule_config, redacted.input_columns_, pd.DataFrame())
        for rule, rule_config in zip(preprocessor.imputation_rules_, preprocessor.config.fills, strict=False)
    ]
    return redacted


def _select_lookups(preprocessor: DataPreprocessor, training: TrainingValues) -> list[CompiledLookup]:
    """Return the side tables to store, with only the columns that the model uses."""
    lookups = []
    for full_lookup in preprocessor.lookups_:
        lookup = full_lookup.select_outputs(set(full_lookup.output_names) - preprocessor.unused_inputs)
        side_config = lookup.config
        assert isinstance(side_config, SideTableConfig)
        if not lookup.output_names or side_config.embed is False:
            continue
        if side_config.embed:
            lookups.append(lookup)
        elif not training.is_keyed_by_entity(full_lookup):
            row_indices = find_key_indices(lookup.table.index, training.frame, lookup.key_names)
            lookups.append(lookup.select_rows(np.isin(np.arange(len(lookup.table)), row_indices)))
    return lookups


def _redact_source(source: SourceSchema, labels: Mapping[str, set[Hashable]]) -> SourceSchema:
    """`labels` has the categories to keep by output column."""
    input_labels: dict[str, set[Hashable]] = defaultdict(set)
    input_names = [aggregation.column_name for aggregation in source.aggregations] or list(source.input_columns)
    for input_name, output_name in zip(input_names, source.output_names, strict=True):
        input_labels[input_name or ""] |= labels[output_name]
    for aggregation in source.aggregations:
        input_labels[aggregation.column_name or ""].add(aggregation.category)
    return replace(
        source,
        input_columns=_redact_columns(source.input_columns, input_labels),
        output_columns=[_redact_column(column, labels[column.name]) for column in source.output_columns],
    )


def _redact_columns(
    columns: Mapping[str, ColumnSchema], labels: Mapping[str, set[Hashable]]
) -> dict[str, ColumnSchema]:
    return {name: _redact_column(column, labels[name]) for name, column in columns.items()}


def _redact_column(column: ColumnSchema, labels: Collection[Hashable]) -> ColumnSchema:
    """Keep only the categories in `labels`, and widen the range of the numbers to round bounds."""
    if column.magnitude_range is not None:
        low, high = column.magnitude_range
        return replace(
            column, magnitude_range=(_round_magnitude(low, ROUND_FLOOR), _round_magnitude(high, ROUND_CEILING))
        )
    if column.type not in REDACTED_TYPES:
        return column
    # A word such as `None` would be parsed as a missing value if the schema did not list it.
    categories = {
        key: label for key, label in column.categories.items() if label in labels or key.lower() in MISSING_MARKERS
    }
    return replace(column, categories=categories)


def _round_magnitude(magnitude: float, rounding: str) -> float:
    return float(Context(prec=MAGNITUDE_SIGNIFICANT_DIGITS, rounding=rounding).create_decimal(str(magnitude)))
