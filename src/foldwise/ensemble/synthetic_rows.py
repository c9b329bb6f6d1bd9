"""Synthetic rows that follow the marginal distributions of the training features."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from foldwise.data.anonymity import RARE_CATEGORY, blur_values
from foldwise.data.raw_columns import drop_raw_columns, list_raw_columns
from foldwise.data.schema.columns import CHOICE_SEPARATOR, UNFILLED_PREFIX, ColumnSchema
from foldwise.features.encoders import ColumnEncoder, HighCardinalityEncoder
from foldwise.features.text_encoder import TextEncoder
from foldwise.inspection.permutation_shap import FINAL_BACKGROUND_SIZE
from foldwise.utils.frames import assign_columns


def make_synthetic_rows(table: pd.DataFrame, random_state: int) -> pd.DataFrame:
    """Return `FINAL_BACKGROUND_SIZE` evenly spaced quantiles of each column, each column shuffled independently.

    Missing values are included. So few rows represent the table far better than a random sample does, and the model
    stores no complete training row. The raw columns are missing values, so that the rows belong to no real group.
    """
    probabilities = (np.arange(FINAL_BACKGROUND_SIZE) + 0.5) / FINAL_BACKGROUND_SIZE
    ranks = (probabilities * len(table)).astype(int)
    rng = np.random.default_rng(random_state)
    features = drop_raw_columns(table)
    rows = pd.DataFrame({name: _take_ranks(values, rng.permutation(ranks)) for name, values in features.items()})
    return assign_columns(rows, {name: _make_missing_values(table[name]) for name in list_raw_columns(table)})


def _make_missing_values(values: pd.Series) -> pd.Series:
    """Return missing values of the type of `values`, without its categories."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.iloc[:0].cat.remove_unused_categories()
    return pd.Series(None, index=range(FINAL_BACKGROUND_SIZE), dtype=values.dtype)


def _take_ranks(values: pd.Series, ranks: np.ndarray) -> np.ndarray | ExtensionArray:
    sorted_values = values.sort_values()
    if values.dtype == float:
        return blur_values(sorted_values.to_numpy(), ranks)
    return sorted_values.array.take(ranks)


def redact_rows(rows: pd.DataFrame, columns: Sequence[ColumnSchema], encoders: Sequence[ColumnEncoder]) -> pd.DataFrame:
    """Replace each text, and each category that its schema does not name, by a value that is encoded alike.

    Parameters
    ----------
    rows : DataFrame
        The result of `make_synthetic_rows` for the input of the pipelines.
    columns : sequence of ColumnSchema
        The redacted schemas of the features.
    encoders : sequence of ColumnEncoder
        The fitted encoders of the model.
    """
    columns_by_name = {column.name: column for column in columns}
    encoders_by_name = {encoder.column_name: encoder for encoder in encoders}
    redacted_values = {}
    for name, values in drop_raw_columns(rows).items():
        column = columns_by_name[str(name).removeprefix(UNFILLED_PREFIX)]
        if column.type in ("category", "choices", "text"):
            encoder = encoders_by_name.get(column.name)
            texts = [None if pd.isna(value) else _redact_value(value, column, encoder) for value in values]
            redacted_values[str(name)] = pd.Categorical(pd.array(texts, dtype="str"))
    return assign_columns(rows, redacted_values)


def _redact_value(value: str, column: ColumnSchema, encoder: ColumnEncoder | None) -> str:
    if isinstance(encoder, TextEncoder):
        return encoder.create_substitute(value)
    if column.type == "choices":
        options = [option for option in value.split(CHOICE_SEPARATOR) if option in column.categories.values()]
        return CHOICE_SEPARATOR.join(options) or RARE_CATEGORY
    if value in column.categories.values():
        return value
    if isinstance(encoder, HighCardinalityEncoder) and encoder.digests.compute_digest(value) in encoder.digests.indices:
        return encoder.digests.compute_digest(value)
    return RARE_CATEGORY
