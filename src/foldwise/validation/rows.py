"""The rows from which the validation scheme is selected."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.data.schema.columns import ColumnSchema


@dataclass(frozen=True)
class Rows:
    """The `ids` of some rows, and a `frame` of their parsed values: floats, with dates in days, or categories."""

    ids: pd.Series
    frame: pd.DataFrame


@dataclass(frozen=True)
class LabelledRows(Rows):
    """The labelled rows, with all of their columns, whether or not they are features.

    Attributes
    ----------
    direct_columns : dict of str to ColumnSchema
        The columns that describe the row itself, being neither aggregated, looked up nor derived.
    feature_columns : list of ColumnSchema
        The columns that the models may use.
    classes : list of str
        The class labels; empty for regression.
    strata : ndarray of shape (n_samples,)
        The class, or the quantile bin of the target, of each row.
    targets : ndarray of shape (n_samples, n_outputs)
        The class indicators, or the normal scores of the target. They are centered, with a total variance of 1.
    """

    direct_columns: dict[str, ColumnSchema]
    feature_columns: list[ColumnSchema]
    classes: list[str]
    strata: np.ndarray
    targets: np.ndarray

    @property
    def features(self) -> pd.DataFrame:
        """The columns of `frame` that the models may use."""
        return self.frame[[column.name for column in self.feature_columns]]
