"""Mapping of encoded features to the input columns that they are derived from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.features.schema import FeatureSchema


def get_source_columns(tables: Sequence[pd.DataFrame]) -> list[str]:
    """Return the input and constructed columns behind the features of `tables`, in order of first appearance."""
    sources = [*FeatureSchema.from_frame(table).sources for table in tables]
    return list(dict.fromkeys(sources))


def get_source_indices(schema: FeatureSchema, columns: Sequence[str]) -> np.ndarray:
    """Return the index in `columns` of each feature's source column, as an array of shape (n_features,)."""
    sources = [feature.source for feature in schema.features]
    return np.asarray(pd.Index(columns).get_indexer(sources))
