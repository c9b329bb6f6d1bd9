"""Validation of the column names in the config against the merged table."""

from collections.abc import Collection
from typing import NoReturn

from foldwise.config.data import DataConfig
from foldwise.data.derived_features import get_column_terms
from foldwise.data.joins.join import MergedTable
from foldwise.errors import InputError
from foldwise.utils.formatting import format_suggestion, format_values


def check_column_references(config: DataConfig, merged: MergedTable) -> None:
    """Raise an error if the config refers to a column that does not exist, or that a rule or feature cannot use."""
    constant_terms = _find_constant_terms(config, merged.all_column_names)
    _check_columns_exist(config, merged, constant_terms)
    _check_operands_available(config, merged, constant_terms)


def _find_constant_terms(config: DataConfig, column_names: Collection[str]) -> set[str]:
    all_terms = {*feature.of for feature in config.features}
    column_terms = {*get_column_terms(feature, column_names) for feature in config.features}
    return all_terms - column_terms


def _check_columns_exist(config: DataConfig, merged: MergedTable, constant_terms: set[str]) -> None:
    file_names = format_values([config.train.file, *(table.file for table in config.tables)], max_count=10)
    if config.target not in merged.frame:
        suggestion = format_suggestion(config.target, merged.frame.columns)
        raise InputError(f"The target {config.target!r} is not a column of {file_names}. {suggestion}")

    side_table_features = [*table.features for table in config.tables]
    derived_names = {feature.name for feature in (*config.features, *side_table_features)}
    valid_names = merged.all_column_names | derived_names | constant_terms
    for name in config.referenced_columns:
        if name not in valid_names:
            suggestion = format_suggestion(name, merged.all_column_names)
            raise InputError(f"The config names {name!r}, which is not a column of {file_names}. {suggestion}")


def _check_operands_available(config: DataConfig, merged: MergedTable, constant_terms: set[str]) -> None:
    """Check that rules use only merged columns, and features only those and earlier features."""
    available_names = set(merged.frame.columns) - {config.target}
    rule_operands = config.model_copy(update={"features": []}).auxiliary_columns
    unavailable_names = [name for name in rule_operands if name not in available_names]
    for feature in config.features:
        if feature.name in available_names or feature.name == config.target:
            raise InputError(f"config: features: a column named {feature.name!r} already exists.")
        unavailable_names += [term for term in feature.of if term not in available_names | constant_terms]
        available_names.add(feature.name)
    if unavailable_names:
        _raise_unavailable(unavailable_names[0], config)


def _raise_unavailable(name: str, config: DataConfig) -> NoReturn:
    reason = "it is the target, which would leak" if name == config.target else "it is not available at that step"
    raise InputError(f"config: an imputation rule, feature or lookup cannot use {name!r}: {reason}.")
