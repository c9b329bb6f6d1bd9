"""The output of preprocessing: rows that are ready for a pipeline."""

from dataclasses import dataclass, field

import pandas as pd

from foldwise.data.schema.columns import UNFILLED_PREFIX
from foldwise.data.summary import JoinStatistics


@dataclass
class PreprocessedRows:
    """The ids and typed features of a set of rows.

    Attributes
    ----------
    ids : Series of shape (n_samples,)
        The ids as written, or the row numbers from 1.
    features : DataFrame of shape (n_samples, n_features)
        The features, after the imputation rules.
    notes : list of str
        Messages on how the files were read.
    unfilled_features : DataFrame of shape (n_samples, n_features) or None
        The features without the imputation rules, if there are rules and a pipeline may need these values.
    auxiliary : DataFrame or None
        The target, subgroup and group columns that the input has; None for the training rows.
    auxiliary_errors : dict of str to str
        Why each auxiliary column that the input has could not be parsed.
    joins : list of JoinStatistics
        How each side table matched these rows.
    raw_columns : DataFrame or None
        The raw columns that the imputers ask for; see `foldwise.data.raw_columns`.
    """

    ids: pd.Series
    features: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    unfilled_features: pd.DataFrame | None = None
    auxiliary: pd.DataFrame | None = None
    auxiliary_errors: dict[str, str] = field(default_factory=dict)
    joins: list[JoinStatistics] = field(default_factory=list)
    raw_columns: pd.DataFrame | None = None

    def to_pipeline_input(self, *, include_unfilled: bool = True, include_raw: bool = True) -> pd.DataFrame:
        """Return the features, followed by any unfilled features under prefixed names, and by any raw columns."""
        extra_frames = []
        if include_unfilled and self.unfilled_features is not None:
            extra_frames.append(self.unfilled_features.add_prefix(UNFILLED_PREFIX))
        if include_raw and self.raw_columns is not None:
            extra_frames.append(self.raw_columns)
        return pd.concat([self.features, *extra_frames], axis=1) if extra_frames else self.features
