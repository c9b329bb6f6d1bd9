"""The derived columns of the config's `features`."""

import functools
import operator
import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from foldwise.config.tables import FeatureConfig
from foldwise.data.imputation_rules import check_numeric_operands, parse_config_values
from foldwise.data.schema.columns import ColumnSchema
from foldwise.io.dates import parse_dates
from foldwise.io.parsing import parse_numbers
from foldwise.utils.frames import find_matches, get_column_array

OPERATORS = frozendict(sum=operator.add, difference=operator.sub, product=operator.mul, ratio=operator.truediv)
ISO_DATE_PATTERN = re.compile(r"\d{4}-\d\d-\d\d")
MAX_BOUNDED_OPERAND = 1e60  # so that a product does not overflow, which would make it missing

# By derived feature, the lower bound of each of its terms that has one; see `foldwise.data.monotone`.
OperandFloors = Mapping[str, Mapping[str, float]]


def parse_constant(term: str) -> float | None:
    """Parse a term as a number, or as an ISO date in days since 1970. Returns None if it is neither."""
    texts = pd.Series([term], dtype="str")
    if ISO_DATE_PATTERN.fullmatch(term):
        [value] = parse_dates(texts, day_first=False)
    else:
        [value] = parse_numbers(texts, ".")
    return None if np.isnan(value) else float(value)


def get_column_terms(feature: FeatureConfig, column_names: Collection[str]) -> list[str]:
    """Return the terms of `feature` that refer to columns. A term in `column_names` is never a constant."""
    if feature.method == "count":
        return list(feature.of)
    return [term for term in feature.of if term in column_names or parse_constant(term) is None]


def _count_matches(feature: FeatureConfig, frame: pd.DataFrame, columns: Mapping[str, ColumnSchema]) -> pd.Series:
    """Count the terms that equal `feature.equals`. The count is missing if all terms are."""
    terms = [(columns[name], get_column_array(frame, name)) for name in feature.of]
    counts = sum(find_matches(values, parse_config_values(column, [feature.equals])) for column, values in terms)
    are_all_missing = np.all([pd.isna(values) for _, values in terms], axis=0)
    return pd.Series(np.where(are_all_missing, np.nan, counts), index=frame.index)


def _combine_terms(
    feature: FeatureConfig, frame: pd.DataFrame, columns: Mapping[str, ColumnSchema], floors: Mapping[str, float]
) -> pd.Series:
    """Apply the feature's operator from left to right. An infinite result is missing."""
    check_numeric_operands(columns, get_column_terms(feature, columns))
    operands = []
    for term in feature.of:
        operand = frame[term] if term in columns else pd.Series(parse_constant(term), index=frame.index)
        operands.append(operand.clip(floors[term], MAX_BOUNDED_OPERAND) if term in floors else operand)
    values = functools.reduce(OPERATORS[feature.method], operands)
    return values.where(np.isfinite(values))


def add_derived_features(
    frame: pd.DataFrame,
    features: Sequence[FeatureConfig],
    columns: Mapping[str, ColumnSchema],
    operand_floors: OperandFloors = frozendict(),
) -> dict[str, ColumnSchema]:
    """Add the derived features to `frame` in place, and return `columns` extended by their schemas."""
    all_columns = dict(columns)
    for feature in features:
        if feature.method == "count":
            frame[feature.name] = _count_matches(feature, frame, all_columns)
        else:
            frame[feature.name] = _combine_terms(feature, frame, all_columns, operand_floors.get(feature.name, {}))
        all_columns[feature.name] = ColumnSchema(feature.name, "number")
    return all_columns
