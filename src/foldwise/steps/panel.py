"""Imputers for a panel: a table of groups, such as patients or countries, that are observed over time.

A row is imputed from the other rows of its group, both in the same call and among the training rows.
"""

from typing import Any, ClassVar, Literal

import numpy as np

from foldwise.errors import NotApplicableError
from foldwise.features.numeric import get_observed_values
from foldwise.features.statistics import InlierRange
from foldwise.imputation.panel import compute_panel_statistics
from foldwise.imputation.panel_fallback import RunningAverages
from foldwise.imputation.panel_history import Panel
from foldwise.steps.base.imputer import replace_missing
from foldwise.steps.base.panel import BasePanelImputer
from foldwise.steps.base.parameters import declare_parameters


@declare_parameters(kw_only=True)
class BaseStatisticImputer(BasePanelImputer):
    """Base class of the imputers that use one panel statistic, and the average of all groups where it is unknown."""

    required_key: ClassVar[Literal["group", "time"]]

    def _predict_feature(self, panel: Panel, feature_index: int) -> np.ndarray:
        """Return the imputed value of each row, or NaN where the fallback applies."""
        raise NotImplementedError

    def _fit_panel(self, matrix: np.ndarray, panel: Panel | None, y: Any) -> None:
        key = self.required_key
        if panel is None or {"group": self.group_column_, "time": self.time_column_}[key] is None:
            raise NotApplicableError(
                f"The imputer needs a {key} column, and none is configured or inferred. Name it in the imputer's "
                f"parameter `{key}_by`."
            )
        categorical_mask = self.schema_.categorical_mask
        self.inlier_ranges_ = [
            InlierRange() if is_categorical else InlierRange.from_values(get_observed_values(column))
            for column, is_categorical in zip(matrix.T, categorical_mask, strict=True)
        ]
        inliers = np.column_stack(list(map(InlierRange.mask_outliers, self.inlier_ranges_, matrix.T, strict=True)))
        self.fallback_ = RunningAverages(inliers, categorical_mask, self._get_cutoff_times(panel), backfill=True)

    def _impute_panel(self, matrix: np.ndarray, panel: Panel | None) -> np.ndarray:
        assert panel is not None, "`fit` refuses rows without a group and a time."
        imputed = matrix.copy(order="F")
        for index in np.flatnonzero(np.isnan(matrix).any(axis=0)).tolist():
            imputed[:, index] = replace_missing(matrix[:, index], self._predict_feature(panel, index))
        return replace_missing(imputed, self.fallback_.get_averages(self._get_cutoff_times(panel), len(matrix)))

    def _get_cutoff_times(self, panel: Panel) -> np.ndarray | None:
        """Return the latest time that each row may read, or None if there is no limit."""
        return panel.index.times if self.causal else None


@declare_parameters(kw_only=True)
class GroupMeanImputer(BaseStatisticImputer):
    """Impute the mean or mode of the other rows of the group: of its earlier rows, if there are times and `causal`.

    The mean excludes the column's extreme outliers, unless most of these rows have one.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    group_by, time_by : str, default=None
        Names of the group column and of the time column. The defaults are `(raw group)` and `(raw time)`.
    causal : bool, default=True
        Whether a row is imputed without reading a later time.

    Attributes
    ----------
    history_ : PanelHistory
        The training rows.
    fallback_ : RunningAverages
        Mean or mode of all groups, for a row about which its own group says nothing.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.panel import GroupMeanImputer
    >>> X = pd.DataFrame({"patient": [1, 1, 1, 1, 2], "day": [0, 1, 2, 3, 0], "dose": [2, 4, 6, None, 50]})
    >>> imputer = GroupMeanImputer(group_by="patient", time_by="day")
    >>> imputer.fit_transform(X)["dose"].tolist()
    [2.0, 4.0, 6.0, 4.0, 50.0]
    """

    required_key: ClassVar[Literal["group", "time"]] = "group"

    def _predict_feature(self, panel: Panel, feature_index: int) -> np.ndarray:
        means = panel.compute_statistics(feature_index).group_mean
        values = panel.all_values[:, feature_index]
        inliers = self.inlier_ranges_[feature_index].mask_outliers(values)
        outlier_flags = np.where(np.isnan(values), np.nan, np.isnan(inliers))
        if not np.nansum(outlier_flags):
            return means
        # A group that consists mostly of outliers is a large one, such as the largest firm, and not a typing error.
        is_large_group = panel.summarize_values(outlier_flags).group_mean > 0.5
        return np.where(is_large_group, means, panel.summarize_values(inliers).group_mean)


@declare_parameters(kw_only=True)
class LastValueImputer(BaseStatisticImputer):
    """Carry the group's last observation forward. Unless `causal`, its first observation is also carried backward.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    group_by, time_by : str, default=None
        Names of the group column and of the time column. The defaults are `(raw group)` and `(raw time)`.
    causal : bool, default=True
        Whether a row is imputed without reading a later time.

    Attributes
    ----------
    history_ : PanelHistory
        The training rows.
    fallback_ : RunningAverages
        Mean or mode of all groups, for a row about which its own group says nothing.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.panel import LastValueImputer
    >>> X = pd.DataFrame({"patient": [1, 1, 1, 1, 2], "day": [0, 1, 2, 3, 0], "dose": [2, 4, 6, None, 50]})
    >>> imputer = LastValueImputer(group_by="patient", time_by="day")
    >>> imputer.fit_transform(X)["dose"].tolist()
    [2.0, 4.0, 6.0, 6.0, 50.0]
    """

    required_key: ClassVar[Literal["group", "time"]] = "time"

    def _predict_feature(self, panel: Panel, feature_index: int) -> np.ndarray:
        statistics = panel.compute_statistics(feature_index)
        return replace_missing(statistics.previous, statistics.interpolated)


@declare_parameters(kw_only=True)
class InterpolationImputer(BaseStatisticImputer):
    """Interpolate linearly in time between the group's observations, or take the nearest category.

    If `causal`, there is no later observation. The line through the last two is then extended, with its slope damped
    by the factor from 0 to 1 that has best predicted the training values up to that time. With 0, as on noise, that
    is the last observation.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    group_by, time_by : str, default=None
        Names of the group column and of the time column. The defaults are `(raw group)` and `(raw time)`.
    causal : bool, default=True
        Whether a row is imputed without reading a later time.

    Attributes
    ----------
    history_ : PanelHistory
        The training rows.
    fallback_ : RunningAverages
        Mean or mode of all groups, for a row about which its own group says nothing.
    trend_moments_ : list of RunningAverages
        Numerator and denominator of each feature's least-squares damping factor; empty unless `causal`.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.panel import InterpolationImputer
    >>> X = pd.DataFrame({"patient": [1, 1, 1, 1, 2], "day": [0, 1, 2, 3, 0], "dose": [2, 4, 6, None, 50]})
    >>> imputer = InterpolationImputer(group_by="patient", time_by="day")
    >>> imputer.fit_transform(X)["dose"].tolist()
    [2.0, 4.0, 6.0, 8.0, 50.0]
    """

    required_key: ClassVar[Literal["group", "time"]] = "time"

    def _fit_panel(self, matrix: np.ndarray, panel: Panel | None, y: Any) -> None:
        super()._fit_panel(matrix, panel, y)
        assert panel is not None, "The base class refuses rows without a time."
        self.trend_moments_ = []
        if self.causal:
            self.trend_moments_ = [_fit_trend_moments(panel, index) for index in range(matrix.shape[1])]

    def _predict_feature(self, panel: Panel, feature_index: int) -> np.ndarray:
        if not self.causal:
            return panel.compute_statistics(feature_index).interpolated
        previous, trend = _extend_trend(panel, feature_index)
        products, squares = self.trend_moments_[feature_index].get_averages(panel.index.times, panel.row_count).T
        damping = np.divide(products, squares, out=np.zeros(panel.row_count), where=squares > 0).clip(0, 1)
        return np.asarray(previous + damping * np.nan_to_num(trend))


def _extend_trend(panel: Panel, feature_index: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's previous value, and the change since then if the slope before it had continued."""
    values = panel.all_values[:, feature_index]
    is_categorical = panel.categorical_mask[feature_index]
    statistics = compute_panel_statistics(values, panel.all_index, is_categorical=is_categorical, causal=True)
    trend = np.full(len(values), np.nan)
    if not is_categorical:
        slopes = (values - statistics.previous) / statistics.previous_distance
        previous_slopes = compute_panel_statistics(slopes, panel.all_index, is_categorical=False, causal=True).previous
        trend = previous_slopes * statistics.previous_distance
    return statistics.previous[: panel.row_count], trend[: panel.row_count]


def _fit_trend_moments(panel: Panel, feature_index: int) -> RunningAverages:
    """Average trend × observed change, and trend², over the training rows that have both."""
    previous, trend = _extend_trend(panel, feature_index)
    changes = panel.all_values[:, feature_index] - previous
    moments = np.column_stack([trend * changes, np.where(np.isnan(changes), np.nan, trend**2)])
    return RunningAverages(moments, np.zeros(2, bool), panel.index.times, backfill=False)
