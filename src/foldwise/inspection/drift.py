"""A compact profile of the training data, and the drift of a batch from it.

The profile holds only proportions: of missing values, of the most frequent categories, and of the values beyond some
quantiles. A proportion in a batch has drifted if it exceeds a tolerance by more than the batch's sampling error.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from foldwise.data.anonymity import MIN_ENTITY_COUNT, compute_inner_quantiles, count_entities
from foldwise.data.category_digests import CategoryDigests
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.summary import JoinStatistics
from foldwise.utils.sampling import sample_indices

QUANTILES = (0.005, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.995)
MAX_CATEGORIES = 12
MIN_BATCH_ROWS = 2
MAX_BATCH_ROWS = 20_000
MAX_SWAP_CANDIDATES = 12
# Dates advance with the calendar, and the other two have no fixed categories.
UNPROFILED_TYPES = ("date", "text", "choices")
# Tolerances in Cohen's h. The first is a change from 50% to 70%, from 10% to 25%, or from 0% to 4%.
ALERT_TOLERANCE = 0.4
SHIFT_TOLERANCE = 0.08
ALPHA = 0.01  # for each type of check, divided among the columns

Alternative = Literal["two-sided", "less", "greater"]


@dataclass
class Proportions:
    """The relative frequencies of some events in a sample of rows.

    Attributes
    ----------
    events : list of str
        A verb phrase for each event, which completes "40% of the rows ...".
    values : ndarray of shape (n_events,)
        The proportion of the rows with each event.
    row_count : int
        The size of the sample.
    """

    events: list[str]
    values: np.ndarray
    row_count: int

    @classmethod
    def from_counts(cls, counts: Mapping[str, float], row_count: int) -> Self:
        """Create the proportions from the number of rows with each event."""
        return cls(list(counts), np.array(list(counts.values()), dtype=float) / max(row_count, 1), row_count)

    def compute_distance(self, batch: Proportions) -> float:
        """Return the largest absolute change of any proportion, or 0 if either sample is empty."""
        if not batch.row_count or not self.row_count:
            return 0.0
        return float(np.abs(batch.values - self.values).max(initial=0))

    def describe_drift(
        self,
        batch: Proportions,
        alpha: float,
        *,
        tolerance: float = ALERT_TOLERANCE,
        alternative: Alternative = "two-sided",
    ) -> str | None:
        """Describe the largest significant change from these proportions, or return None if there is none.

        Parameters
        ----------
        batch : Proportions
            The proportions of the same events in a batch.
        alpha : float
            The significance level, which is divided among the events.
        tolerance : float, default=ALERT_TOLERANCE
            The change, in Cohen's h, that the null hypothesis allows.
        alternative : {"two-sided", "less", "greater"}, default="two-sided"
            The direction of change to detect.
        """
        if batch.row_count < MIN_BATCH_ROWS or not self.row_count or not self.events:
            return None
        is_drifted = self._compute_p_values(batch, tolerance, alternative) < alpha / 2 / len(self.events)
        if not is_drifted.any():
            return None
        index = int((np.abs(batch.values - self.values) * is_drifted).argmax())
        return (
            f"{batch.values[index]:.0%} of the rows {self.events[index]}, against {self.values[index]:.0%} in training"
        )

    def compute_bounds(self, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the lowest and the highest proportions within `tolerance`, in Cohen's h."""
        total_tolerance = tolerance + 2 / np.sqrt(self.row_count)  # the training rows have a sampling error too
        return _shift_proportions(self.values, -total_tolerance), _shift_proportions(self.values, total_tolerance)

    def _compute_p_values(self, batch: Proportions, tolerance: float, alternative: Alternative) -> np.ndarray:
        """Return each event's binomial tail probability at the bounds of the tolerated range."""
        lower_bounds, upper_bounds = self.compute_bounds(tolerance)
        counts = np.rint(batch.values * batch.row_count).astype(int)
        tails = []
        if alternative != "greater":
            tails.append(bdtr(counts, batch.row_count, lower_bounds))
        if alternative != "less":
            tails.append(bdtrc(counts - 1, batch.row_count, upper_bounds))
        return np.asarray(np.min(tails, axis=0))


@dataclass
class ColumnDrift:
    """The drift of one column of a batch.

    Attributes
    ----------
    distance : float
        The largest absolute change of any of the column's proportions.
    missing_rate : float
        The proportion of missing values in the batch.
    alert : str
        The description of a change beyond `ALERT_TOLERANCE`, or an empty string.
    is_shifted : bool
        Whether the distribution of the observed values changed by more than `SHIFT_TOLERANCE`.
    """

    distance: float
    missing_rate: float
    alert: str
    is_shifted: bool


@dataclass
class ColumnProfile:
    """The proportions of one column in the training data.

    Attributes
    ----------
    missing_rate : Proportions
        The proportion of missing values. A column of `UNPROFILED_TYPES`, or the time column, has nothing else.
    quantiles : ndarray or None
        The distinct quantiles of a numeric column.
    categories : list of str or None
        The most frequent categories of a categorical column.
    distribution : Proportions or None
        The proportions of the observed values beyond each quantile, or in each of those categories.
    unseen_rate : Proportions or None
        The expected proportion of rows whose category is not in `known_categories`.
    known_categories : CategoryDigests or None
        The categories that are not rare in the training data.
    """

    missing_rate: Proportions
    quantiles: np.ndarray | None = None
    categories: list[str] | None = None
    distribution: Proportions | None = None
    unseen_rate: Proportions | None = None
    known_categories: CategoryDigests | None = None

    @classmethod
    def from_values(
        cls, values: pd.Series, column: ColumnSchema, entities: np.ndarray, *, is_time: bool = False
    ) -> Self:
        """Profile a training column, naming only categories that `column` names.

        `entities` has the entity code of each row. `is_time` marks the column of `time_by`, whose values are expected
        to advance.
        """
        profile = cls(_measure_missing_rate(values))
        observed = values.dropna()
        if is_time or observed.empty or column.type in UNPROFILED_TYPES:
            return profile
        if values.dtype == float:
            profile.quantiles = np.unique(compute_inner_quantiles(observed.to_numpy(), QUANTILES))
        else:
            profile._fit_categories(values, column, entities)
        profile.distribution = profile.measure_distribution(values)
        return profile

    def _fit_categories(self, values: pd.Series, column: ColumnSchema, entities: np.ndarray) -> None:
        entity_counts = count_entities(values, entities)
        shared_categories = entity_counts.index[entity_counts >= MIN_ENTITY_COUNT]
        self.known_categories = CategoryDigests(shared_categories, entity_counts.index)
        named_categories = set(shared_categories).intersection(column.categories.values())
        row_counts = values.value_counts()
        self.categories = [category for category in row_counts.index if category in named_categories][:MAX_CATEGORIES]
        # The leave-one-out estimate: a new entity's category is not known if it would be rare without that entity.
        unseen_count = values.isin(entity_counts.index[entity_counts <= MIN_ENTITY_COUNT]).sum()
        event = (
            "have a rare or unseen category"
            if len(shared_categories) < len(entity_counts)
            else "have an unseen category"
        )
        self.unseen_rate = Proportions.from_counts({event: int(unseen_count)}, int(values.count()))

    def measure_distribution(self, values: pd.Series) -> Proportions:
        """Measure the proportions of the observed `values` beyond this profile's quantiles, or in its categories."""
        observed = values.dropna()
        if self.quantiles is not None and values.dtype == float:
            return _measure_quantile_tails(observed, self.quantiles)
        counts = observed.value_counts()
        event_counts = {f"are {category!r}": counts.get(category, 0) for category in self.categories or []}
        return Proportions.from_counts(event_counts, len(observed))

    def measure_drift(self, values: pd.Series, alpha: float) -> ColumnDrift:
        """Compare a batch's `values` with this profile, at the significance level `alpha` for each check."""
        missing_rate = _measure_missing_rate(values)
        distances = [self.missing_rate.compute_distance(missing_rate)]
        alert = self.missing_rate.describe_drift(missing_rate, alpha)
        is_shifted = False
        if self.unseen_rate is not None and self.known_categories is not None:
            is_unseen = self.known_categories.get_codes(values.dropna()) < 0
            unseen_rate = Proportions.from_counts({self.unseen_rate.events[0]: int(is_unseen.sum())}, len(is_unseen))
            distances.append(self.unseen_rate.compute_distance(unseen_rate))
            alert = alert or self.unseen_rate.describe_drift(unseen_rate, alpha, alternative="greater")
        if self.distribution is not None:
            distribution = self.measure_distribution(values)
            distances.append(self.distribution.compute_distance(distribution))
            alert = alert or self.distribution.describe_drift(distribution, alpha)
            is_shifted = self.distribution.describe_drift(distribution, alpha, tolerance=SHIFT_TOLERANCE) is not None
        return ColumnDrift(max(distances), missing_rate.values[0], alert or "", is_shifted)


@dataclass
class TrainingProfile:
    """The reference that a final model compares each batch with.

    Attributes
    ----------
    columns : dict of str to ColumnProfile
        By name, the features that the model uses.
    match_rates : dict of str to Proportions
        The proportion of rows that have a match in each side table, by the table's `file` in the config.
    prediction_rates : list of Proportions
        Distributions of predictions for training rows: out of fold, and by the final model. They differ where many
        predictions are near a threshold, and any proportion between them is expected of a batch.
    """

    columns: dict[str, ColumnProfile]
    match_rates: dict[str, Proportions]
    prediction_rates: list[Proportions]

    def compute_drift(self, features: pd.DataFrame, columns: Sequence[ColumnSchema]) -> pd.DataFrame:
        """Compare each profiled column of a batch with the training data.

        Parameters
        ----------
        features : DataFrame
            The batch. At most `MAX_BATCH_ROWS` of its rows are sampled.
        columns : sequence of ColumnSchema
            The schemas of the features. Those without a profile are ignored.

        Returns
        -------
        DataFrame
            One row per column: `drift` (see `ColumnDrift.distance`), the missing rates `gaps_in_training` and `gaps`,
            and `alarm`, which is the drift alert or an empty string.
        """
        features = features.iloc[sample_indices(len(features), MAX_BATCH_ROWS, random_state=0)]
        alpha = ALPHA / len(self.columns)
        drifts = {
            column.name: self.columns[column.name].measure_drift(features[column.name], alpha)
            for column in columns
            if column.name in self.columns
        }
        shifted_names = [name for name, drift in drifts.items() if drift.is_shifted]
        swap_alerts = self._detect_swapped_columns(features, shifted_names, alpha)
        rows = {
            name: {
                "drift": drift.distance,
                "gaps_in_training": self.columns[name].missing_rate.values[0],
                "gaps": drift.missing_rate,
                "alarm": swap_alerts.get(name, drift.alert),
            }
            for name, drift in drifts.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("column")

    def get_alerts(
        self,
        drift: pd.DataFrame,
        *,
        matches: Sequence[JoinStatistics],
        prediction_counts: Mapping[str, float],
        row_count: int,
    ) -> list[str]:
        """Return the drift alerts of a batch: those on its side tables, its columns and its predictions.

        Parameters
        ----------
        drift : DataFrame
            The result of `compute_drift`.
        matches : sequence of JoinStatistics
            The batch's joins with the side tables.
        prediction_counts : mapping of str to float
            The batch's predictions, as the task's summarizer counts them.
        row_count : int
            The number of rows in the batch.
        """
        alerts = [f"In {name!r}, {alert}." for name, alert in drift["alarm"].items() if alert]
        table_names = {join.file: join.table_name for join in matches}
        for file, match_rate in measure_match_rates(matches, row_count).items():
            alert = self.match_rates[file].describe_drift(match_rate, ALPHA / len(table_names), alternative="less")
            if alert:
                alerts.insert(0, f"In {table_names[file]}, {alert}. Is it the right table?")
        prediction_rates = Proportions.from_counts(prediction_counts, row_count)
        alert = _find_nearest_in_range(self.prediction_rates, prediction_rates).describe_drift(prediction_rates, ALPHA)
        if alert:
            alerts.append(f"In the predictions, {alert}.")
        return alerts

    def _detect_swapped_columns(self, features: pd.DataFrame, shifted_names: list[str], alpha: float) -> dict[str, str]:
        """Return an alert for both columns of each pair in which either has the other's training distribution."""
        alerts = {}
        for first, second in itertools.combinations(shifted_names[:MAX_SWAP_CANDIDATES], 2):
            if not _matches_other_profile(features[first], self.columns[first], self.columns[second], alpha):
                continue
            if not _matches_other_profile(features[second], self.columns[second], self.columns[first], alpha):
                continue
            alerts[first] = f"the values appear to be swapped with {second!r}"
            alerts[second] = f"the values appear to be swapped with {first!r}"
        return alerts


def measure_match_rates(joins: Sequence[JoinStatistics], row_count: int) -> dict[str, Proportions]:
    """Measure the proportion of `row_count` rows that have a match in each side table, by the table's `file`."""
    return {
        join.file: Proportions.from_counts({"have a matching key": join.matched_count}, row_count) for join in joins
    }


def _find_nearest_in_range(references: Sequence[Proportions], batch: Proportions) -> Proportions:
    """Return the proportions nearest to those of `batch` within the range that `references` span."""
    values = np.array([reference.values for reference in references])
    nearest_values = batch.values.clip(values.min(axis=0), values.max(axis=0))
    return Proportions(batch.events, nearest_values, min(reference.row_count for reference in references))


def _matches_other_profile(values: pd.Series, profile: ColumnProfile, other: ColumnProfile, alpha: float) -> bool:
    """Return whether `values` are consistent with `other`, and less than half as far from it as from `profile`."""
    has_same_type = (other.quantiles is not None) == (values.dtype == float)
    if not has_same_type or profile.distribution is None or other.distribution is None:
        return False
    distance = profile.distribution.compute_distance(profile.measure_distribution(values))
    distribution = other.measure_distribution(values)
    if other.distribution.compute_distance(distribution) >= distance / 2:
        return False
    return other.distribution.describe_drift(distribution, alpha, tolerance=SHIFT_TOLERANCE) is None


def _shift_proportions(proportions: np.ndarray, effect_size: float) -> np.ndarray:
    """Return the proportions that differ from `proportions` by `effect_size` in Cohen's h."""
    angles = 2 * np.arcsin(np.sqrt(proportions))
    return np.asarray(np.sin((angles + effect_size).clip(0, np.pi) / 2) ** 2)


def _measure_missing_rate(values: pd.Series) -> Proportions:
    return Proportions.from_counts({"have a missing value": values.isna().sum()}, len(values))


def _measure_quantile_tails(observed: pd.Series, quantiles: np.ndarray) -> Proportions:
    """Measure the proportion of values below the lowest quantile, and that above each quantile."""
    sorted_values = np.sort(observed.to_numpy())
    below_count = np.searchsorted(sorted_values, quantiles[0])
    above_counts = len(observed) - np.searchsorted(sorted_values, quantiles, side="right")
    events = [f"are below {quantiles[0]:.6g}", *(f"are above {quantile:.6g}" for quantile in quantiles)]
    return Proportions(events, np.append(below_count, above_counts) / max(len(observed), 1), len(observed))
