"""What the other rows of a group predict for a column, as candidates of the blend and features of the booster."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.imputation.auto.blending import Candidate
from foldwise.imputation.auto.targets import Target
from foldwise.imputation.folds import FOLD_COUNT, ColumnFolds
from foldwise.imputation.panel import PanelIndex, PanelStatistics, compute_panel_statistics

# The weight of an interpolation halves at these multiples of the median distance to an observed value.
DISTANCE_SCALES = (1, 8)


def _compute_statistics(
    values: np.ndarray, index: PanelIndex, folds: ColumnFolds | None, *, is_categorical: bool
) -> PanelStatistics:
    """Return the statistics of each row. With `folds`, they omit the row's fold where the row alone is not enough."""
    statistics = compute_panel_statistics(values, index, is_categorical=is_categorical, causal=False)
    if folds is None:
        return statistics
    out_of_fold = np.empty((len(statistics), len(values)))
    for fold in range(FOLD_COUNT):
        is_in_fold = folds.indices == fold
        fold_values = np.where(is_in_fold, np.nan, values)
        fold_statistics = _compute_statistics(fold_values, index, None, is_categorical=is_categorical)
        out_of_fold[:, is_in_fold] = np.array(fold_statistics)[:, is_in_fold]
    fold_statistics = PanelStatistics(*out_of_fold)
    # Trees would recover a row's own value from a leave-one-out mean and the group's identity.
    return fold_statistics if folds.is_clustered else statistics._replace(group_mean=fold_statistics.group_mean)


@dataclass(frozen=True)
class PanelPredictors:
    """The statistics of one column over the other rows of each row's group.

    Attributes
    ----------
    values : PanelStatistics
        Those of the column.
    residuals : PanelStatistics
        Those of the errors of its linear prediction. They are NaN for a categorical column.
    """

    values: PanelStatistics
    residuals: PanelStatistics

    @classmethod
    def from_column(
        cls,
        values: np.ndarray,
        residuals: np.ndarray | None,
        index: PanelIndex,
        folds: ColumnFolds | None,
    ) -> Self:
        """Compute the predictors of all rows. `residuals` is None for a categorical column."""
        value_statistics = _compute_statistics(values, index, folds, is_categorical=residuals is None)
        if residuals is None:
            return cls(value_statistics, PanelStatistics(*np.full_like(value_statistics, np.nan)))
        return cls(value_statistics, _compute_statistics(residuals, index, folds, is_categorical=False))

    def take(self, indices: np.ndarray) -> Self:
        """Return the predictors of the rows `indices`."""
        values = PanelStatistics(*[column[indices] for column in self.values])
        residuals = PanelStatistics(*[column[indices] for column in self.residuals])
        return type(self)(values, residuals)

    @property
    def distances(self) -> np.ndarray:
        """The time to the nearest observed value of the group, or NaN."""
        return np.asarray(np.fmin(self.values.previous_distance, self.values.following_distance))

    @property
    def nearest_values(self) -> np.ndarray:
        """The interpolated value, or else the group's mean, or NaN."""
        return np.where(np.isnan(self.values.interpolated), self.values.group_mean, self.values.interpolated)

    def create_candidates(
        self, target: Target, fallback: np.ndarray, linear_prediction: np.ndarray, median_distance: float
    ) -> list[Candidate]:
        """Return the candidates. Where the group has no other value, they equal the prediction `fallback`."""
        interpolated = target.encode_values(self.values.interpolated)
        candidates = [
            Candidate("group_mean", target.encode_values(self.values.group_mean)),
            Candidate("group_mean", linear_prediction + self.residuals.group_mean[:, None]),
            Candidate("locf", target.encode_values(self.values.previous), is_booster_feature=True),
            Candidate("interpolate", target.encode_values(self.values.following)),
            Candidate("interpolate", interpolated, is_booster_feature=True),
            Candidate("interpolate", linear_prediction + self.residuals.interpolated[:, None], is_booster_feature=True),
        ]
        for scale in DISTANCE_SCALES:
            weights = 1 / (1 + self.distances[:, None] / (scale * median_distance))
            candidates.append(Candidate("interpolate", weights * interpolated + (1 - weights) * fallback))
        return [
            item._replace(predictions=np.where(np.isnan(item.predictions), fallback, item.predictions))
            for item in candidates
        ]

    def get_booster_features(self) -> np.ndarray:
        """Return the distances to the adjacent values, and whether the group has any other value."""
        has_group = ~np.isnan(self.values.group_mean)
        return np.column_stack([self.values.previous_distance, self.values.following_distance, has_group])
