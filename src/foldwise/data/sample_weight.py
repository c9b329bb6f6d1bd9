"""Parsing and validation of the column that the config's `sample_weight` names."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.tables import ColumnConfig
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.schema.inference import infer_column
from foldwise.data.schema.parsing import ColumnParseError
from foldwise.data.schema.text_column import TextColumn
from foldwise.data.schema.type_detection import parse_quantities
from foldwise.errors import InputError
from foldwise.io.table import Table
from foldwise.utils.weights import compute_effective_size


def read_weight_column(table: Table, name: str, config: DataConfig) -> tuple[ColumnSchema, pd.Series]:
    """Parse the column `name` of a training table as numbers, whatever type its values suggest."""
    column_config = config.columns.get(name, ColumnConfig()).model_copy(update={"type": "number"})
    try:
        return infer_column(table, name, column_config, config.missing)
    except ColumnParseError as error:
        text_column = TextColumn(table, name, [*config.missing, *column_config.missing])
        is_invalid = text_column.is_value & np.isnan(parse_quantities(text_column))
        is_invalid |= (text_column.raw_texts == error.text).to_numpy()
        raise InputError(
            f"sample_weight: {name!r} is not a number in {text_column.counts[is_invalid].sum():,} row(s), such as "
            f"{error.text!r} ({error.location})."
        ) from None


def check_weights(weights: pd.Series, main_table: Table) -> None:
    """Raise an error unless the `weights` of the labelled rows are finite, non-negative and not all 0.

    `weights` is indexed by the line numbers of `main_table`.
    """
    subject = f"sample_weight: {weights.name!r}"
    invalid_masks = {"missing or infinite": ~np.isfinite(weights), "negative": weights < 0}
    for problem, is_invalid in invalid_masks.items():
        if is_invalid.any():
            location = main_table.format_location(weights.index[is_invalid].min())
            raise InputError(
                f"{subject} is {problem} in {is_invalid.sum():,} labelled row(s), such as {location}. "
                "Each needs a weight of at least 0; a weight of 0 excludes the row."
            )
    if not weights.any():
        raise InputError(f"{subject} is 0 in all {len(weights):,} labelled row(s).")


def check_class_weights(weights: pd.Series, y: np.ndarray, classes: Sequence[str], main_table: Table) -> None:
    """Raise an error if all rows of one of `classes` have weight 0. `y` has the class index of each weight's row."""
    for class_index, label in enumerate(classes):
        class_weights = weights[y == class_index]
        if len(class_weights) and not class_weights.any():
            raise InputError(
                f"sample_weight: {weights.name!r} is 0 in all {len(class_weights):,} row(s) of the class {label!r}, "
                f"such as {main_table.format_location(class_weights.index.min())}. Weight them, or remove their labels."
            )


def describe_weights(name: str, weights: np.ndarray, zero_count: int) -> str:
    """Return a note on the positive `weights` of the column `name`, and on the `zero_count` rows of weight 0."""
    effective_count = compute_effective_size(weights)
    note = (
        f"Fits and scores are weighted by {name!r} ({weights.min():,.4g} to {weights.max():,.4g}). The effective "
        f"sample size is {effective_count:,.0f} of {len(weights):,} rows."
    )
    return f"{note} {zero_count:,} row(s) of weight 0 are excluded." if zero_count else note
