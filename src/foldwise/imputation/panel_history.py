"""The training rows of a panel, stored so that new rows are imputed from them and from the rest of their batch."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.data.category_digests import CategoryDigests
from foldwise.features.schema import FeatureSchema
from foldwise.imputation.panel import PanelIndex, PanelStatistics, compute_panel_statistics, convert_to_times


def _convert_to_key(value: Hashable) -> Hashable:
    """Make 7.0 equal to 7 as text, since a missing value turns a column of integers into floats."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _list_keys(values: pd.Series) -> list[str]:
    return list(dict.fromkeys(str(_convert_to_key(value)) for value in values.dropna().unique().tolist()))


class GroupEncoder:
    """Assign codes to the values of a raw column. It stores only a hash of each value that `stored_mask` marks."""

    def __init__(self, values: pd.Series, stored_mask: np.ndarray | None = None) -> None:
        stored_values = values if stored_mask is None else values[stored_mask]
        self.digests = CategoryDigests(_list_keys(stored_values), _list_keys(values))

    def encode(self, values: pd.Series) -> np.ndarray:
        """Return a code per value: that of training, a higher one for an unseen value, or -1 for a missing value."""
        value_indices, distinct_values = pd.factorize(values)
        codes_by_digest = dict(self.digests.indices)
        digests = [self.digests.compute_digest(_convert_to_key(value)) for value in distinct_values.tolist()]
        codes = [codes_by_digest.setdefault(digest, len(codes_by_digest)) for digest in digests]
        return np.array([*codes, -1])[value_indices]


@dataclass(frozen=True)
class Panel:
    """The rows to fit or impute, followed by the stored training rows of their groups.

    Attributes
    ----------
    all_values : ndarray of shape (n_samples + n_stored, n_features)
        The values of all these rows.
    all_index : PanelIndex
        Their groups and times.
    row_count : int
        The number of rows to fit or impute, n_samples.
    categorical_mask : ndarray of shape (n_features,)
        Marks the categorical features.
    causal : bool
        Whether a row may read only earlier times.
    """

    all_values: np.ndarray
    all_index: PanelIndex
    row_count: int
    categorical_mask: np.ndarray
    causal: bool

    @property
    def index(self) -> PanelIndex:
        """The groups and times of the rows to fit or impute."""
        return self.all_index.take(slice(self.row_count))

    def compute_statistics(self, feature_index: int) -> PanelStatistics:
        """Return the statistics of one feature for the rows to fit or impute, from each other and the stored rows."""
        values = self.all_values[:, feature_index]
        return self.summarize_values(values, is_categorical=self.categorical_mask[feature_index])

    def summarize_values(self, values: np.ndarray, *, is_categorical: bool = False) -> PanelStatistics:
        """Do as `compute_statistics` for `values` that are derived from a column of `all_values`."""
        statistics = compute_panel_statistics(values, self.all_index, is_categorical=is_categorical, causal=self.causal)
        return PanelStatistics(*(statistic[: self.row_count] for statistic in statistics))


class PanelHistory:
    """The training rows with their groups and times.

    The statistics that encode a high-cardinality column are withheld from every `Panel`. They are cross-fitted on the
    labels, so a neighbouring row's statistic may contain the label of the row that is imputed.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        The training rows.
    schema : FeatureSchema
        Their features.
    groups, times : Series or None
        Their raw group and time. Without `groups`, all rows are one series.
    """

    def __init__(
        self, matrix: np.ndarray, schema: FeatureSchema, groups: pd.Series | None, times: pd.Series | None
    ) -> None:
        self.categorical_mask = schema.categorical_mask
        self.withheld_mask = np.array([feature.is_category_statistic for feature in schema.features])
        self.group_encoder = None if groups is None else GroupEncoder(groups)
        self.values = np.where(self.withheld_mask, np.nan, matrix)
        self.index = self._create_index(len(matrix), groups, times)

    def create_training_panel(self, *, causal: bool) -> Panel:
        """Return the panel of the training rows."""
        return Panel(self.values, self.index.take(slice(None)), len(self.values), self.categorical_mask, causal)

    def create_panel(
        self, matrix: np.ndarray, groups: pd.Series | None, times: pd.Series | None, *, causal: bool
    ) -> Panel:
        """Return the panel of a batch. A stored row that is also in the batch counts once."""
        values = np.where(self.withheld_mask, np.nan, matrix)
        index = self._create_index(len(matrix), groups, times)
        stored_indices = np.flatnonzero(np.isin(self.index.groups, index.groups))
        stored_hashes = _hash_rows(self.values[stored_indices], self.index.take(stored_indices))
        stored_indices = stored_indices[~np.isin(stored_hashes, _hash_rows(values, index))]
        all_index = _concatenate_indices(index, self.index.take(stored_indices))
        all_values = np.concatenate([values, self.values[stored_indices]])
        return Panel(all_values, all_index, len(matrix), self.categorical_mask, causal)

    def _create_index(self, row_count: int, groups: pd.Series | None, times: pd.Series | None) -> PanelIndex:
        codes = np.zeros(row_count, int)
        if self.group_encoder is not None and groups is not None:
            codes = self.group_encoder.encode(groups)
        return PanelIndex(codes, None if times is None else convert_to_times(times))


def _concatenate_indices(first: PanelIndex, second: PanelIndex) -> PanelIndex:
    groups = np.concatenate([first.groups, second.groups])
    if first.times is None or second.times is None:
        return PanelIndex(groups)
    return PanelIndex(groups, np.concatenate([first.times, second.times]))


def _hash_rows(values: np.ndarray, index: PanelIndex) -> np.ndarray:
    keys = [index.groups] if index.times is None else [index.groups, index.times]
    # NaN has several bit patterns, which would hash differently.
    rows = pd.DataFrame(np.column_stack([*keys, values])).fillna(np.inf)
    return np.asarray(pd.util.hash_pandas_object(rows, index=False))
