"""Encoders that each turn one column of a typed table into numeric or low-cardinality features.

All keep missing values missing. All but `HighCardinalityEncoder` are fitted by their constructors. None stores a
category or choice that fewer than `MIN_ENTITY_COUNT` entities have.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, override

import numpy as np
import pandas as pd
from sklearn.preprocessing import TargetEncoder

from foldwise.data.anonymity import (
    MIN_ENTITY_COUNT,
    RARE_CATEGORY,
    count_entities_by_value,
    find_frequent_values,
    find_shared_terms,
    find_shared_values,
)
from foldwise.data.category_digests import CategoryDigests
from foldwise.data.row_dates import is_age_like
from foldwise.data.schema.columns import CHOICE_SEPARATOR
from foldwise.features.inner_folds import INNER_FOLD_COUNT, InnerFolds
from foldwise.features.numeric import get_observed_values
from foldwise.features.schema import FLAG_DTYPE, MISSING_CATEGORY, FeatureSpec
from foldwise.features.weighted_target_encoder import WeightedTargetEncoder
from foldwise.io.dates import convert_to_days
from foldwise.tasks.base import TargetModeling
from foldwise.utils.frames import ColumnArray, get_column_array
from foldwise.utils.sampling import create_independent_rng
from foldwise.utils.text import reserve_unique_name

MAX_MAGNITUDE = 1e100  # so that a square does not overflow

# Name of a calendar feature -> attribute of `Series.dt`.
CALENDAR_ATTRIBUTES = {"month": "month", "weekday": "day_of_week", "hour": "hour"}
MIN_DAYS_FOR_MONTH = 350
DAYS_PER_YEAR = 365.25
DATE_OUTLIER_FRACTION = 0.005  # fraction of the training dates that may lie after the reference day

PRIOR_ROWS = 10  # weight, in rows, with which a category's target mean is shrunk towards the overall mean
MASKED_ROW_FRACTION = 0.5
MISSING_VALUE_CODE = -2  # distinct from -1, the code of the pooled categories


class ColumnEncoder(Protocol):
    """Interface of the encoders. `features` describes the columns that `transform` returns."""

    column_name: Hashable
    features: list[FeatureSpec]

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        """Encode the column of `table` as an array of shape (n_samples, len(features))."""
        ...


def derive_feature(column_name: Hashable, suffix: str, **attributes: Any) -> FeatureSpec:
    """Describe the feature `column_name (suffix)`, with further `attributes` of `FeatureSpec`."""
    return FeatureSpec(f"{column_name} ({suffix})", source=column_name, **attributes)


class PassthroughEncoder:
    """Keep a numeric column, or a categorical column with the given `categories`, as one feature."""

    def __init__(self, column_name: Hashable, categories: pd.CategoricalDtype | None = None) -> None:
        self.column_name = column_name
        self.features = [FeatureSpec(column_name, source=column_name, categories=categories)]

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        """Return the values or the category codes."""
        (feature,) = self.features
        values = feature.encode_values(get_column_array(table, self.column_name))
        return values.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE)[:, None]


class PoolingEncoder(PassthroughEncoder):
    """Keep a nominal column as one feature, in which the categories of few `entities` are pooled into one.

    An unknown category joins the pool, or is a missing value if no training category was pooled.
    """

    def __init__(self, column_name: Hashable, values: pd.Series, entities: np.ndarray) -> None:
        distinct_values, entity_counts = count_entities_by_value(values, entities)
        shared_values = distinct_values[entity_counts >= MIN_ENTITY_COUNT]
        categories = sorted(shared_values, key=lambda category: str(category).casefold())
        self.unknown_code = np.nan
        if len(categories) < len(distinct_values):
            self.unknown_code = len(categories)
            categories.append(reserve_unique_name(RARE_CATEGORY, set(categories)))
        super().__init__(column_name, pd.CategoricalDtype(categories or [MISSING_CATEGORY]))

    @override
    def transform(self, table: pd.DataFrame) -> np.ndarray:
        codes = super().transform(table)
        values = get_column_array(table, self.column_name)
        return _mask_missing_rows(np.where(np.isnan(codes), self.unknown_code, codes), values)


class DateEncoder:
    """Encode a date by calendar features and by differences to other dates, which stay valid for later rows.

    The month is used only if the training dates span a year. The only date column of a table is also kept as a number
    if it spans decades, because it then measures an age.

    If the target has a trend, as prices do, the whole years before the last training day are added. Whole years do
    not duplicate the seasonality that the month encodes, and any later row counts as one of the last training year.

    Parameters
    ----------
    column_name : hashable
        Name of the date column.
    table : DataFrame
        Training rows.
    y : array-like of shape (n_samples,) or None
        Target. Without it no trend is encoded.
    reference_columns : sequence of hashable
        Date columns to which the difference in days is computed.
    is_only_date : bool
        Whether `table` has no other date column.
    modeling : TargetModeling
        Provides the test for a trend.
    """

    def __init__(
        self,
        column_name: Hashable,
        table: pd.DataFrame,
        y: Any,
        *,
        reference_columns: Sequence[Hashable],
        is_only_date: bool,
        modeling: TargetModeling,
    ) -> None:
        self.column_name = column_name
        self.reference_columns = reference_columns
        dates = table[column_name].dropna()
        days = convert_to_days(dates)

        self.calendar_parts = [
            part for part, attribute in CALENDAR_ATTRIBUTES.items() if getattr(dates.dt, attribute).nunique() > 1
        ]
        if "month" in self.calendar_parts and np.ptp(days) < MIN_DAYS_FOR_MONTH:
            self.calendar_parts.remove("month")
        self.is_age = is_only_date and is_age_like(days)
        self.reference_day = np.quantile(get_observed_values(days), 1 - DATE_OUTLIER_FRACTION)
        self.has_trend = False
        if y is not None and not self.is_age:
            self.has_trend = modeling.has_trend(y, self._count_years_back(table[column_name]))
        self.features = self._describe_features()

    def _describe_features(self) -> list[FeatureSpec]:
        features = []
        if self.is_age:
            features.append(FeatureSpec(self.column_name, source=self.column_name))
        features += [derive_feature(self.column_name, f"days to {name}") for name in self.reference_columns]
        features += [derive_feature(self.column_name, part) for part in self.calendar_parts]
        if self.has_trend:
            features.append(derive_feature(self.column_name, "years back"))
        return features

    def _count_years_back(self, dates: pd.Series) -> np.ndarray:
        years = (self.reference_day - convert_to_days(dates)) / DAYS_PER_YEAR
        return np.asarray(np.floor(years).clip(0))

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        """Return the date features."""
        dates = table[self.column_name]
        columns = []
        if self.is_age:
            columns.append(convert_to_days(dates))
        columns += [convert_to_days(table[name]) - convert_to_days(dates) for name in self.reference_columns]
        columns += [getattr(dates.dt, CALENDAR_ATTRIBUTES[part]).to_numpy(float) for part in self.calendar_parts]
        if self.has_trend:
            columns.append(self._count_years_back(dates))
        return np.array(columns).reshape(len(columns), len(table)).T


class MultipleChoiceEncoder:
    """Encode values that list several choices, such as "a; b", by a flag for each shared choice in `values`."""

    def __init__(self, column_name: Hashable, values: pd.Series, entities: np.ndarray) -> None:
        self.column_name = column_name
        self.choices = find_shared_terms(values, entities, lambda text: text.split(CHOICE_SEPARATOR))
        self.features = [
            derive_feature(column_name, f"has “{choice}”", categories=FLAG_DTYPE) for choice in self.choices
        ]

    @staticmethod
    def _split_choices(values: pd.Series) -> pd.DataFrame:
        """Return flags with a row per distinct value and a column per choice."""
        distinct_values = values.dropna().unique().tolist()
        return pd.Series(distinct_values, index=distinct_values, dtype="str").str.get_dummies(CHOICE_SEPARATOR)

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        """Return the choice flags. Unknown choices are ignored."""
        values = table[self.column_name]
        flags = self._split_choices(values).reindex(columns=self.choices, fill_value=0)
        return np.asarray(flags.reindex(values.astype(object)).to_numpy(float))


@dataclass
class TargetSummary:
    """A function of the target, whose mean per category encodes a high-cardinality column.

    Parameters
    ----------
    names : list of str
        Suffixes of the resulting features: one, or one per class of a multiclass target.
    values : ndarray of shape (n_samples,)
        Value for each training row.
    target_type : str
        Passed to `TargetEncoder`.
    smooth : float or "auto", default=PRIOR_ROWS
        Passed to `TargetEncoder`.
    """

    names: list[str]
    values: np.ndarray
    target_type: str
    smooth: float | str = PRIOR_ROWS


class HighCardinalityEncoder:
    """Encode a category by its log frequency and by its mean of each `TargetSummary`.

    It is fitted by `fit_transform`, because training rows need cross-fitted values. It stores a hash of each category
    in `values` that has enough `entities` or rows, and pools the others with the unknown categories.
    """

    def __init__(self, column_name: Hashable, values: pd.Series, entities: np.ndarray) -> None:
        self.column_name = column_name
        categories = {*find_shared_values(values, entities), *find_frequent_values(values)}
        self.digests = CategoryDigests(sorted(categories, key=str), values.dropna().unique())
        self.features = [derive_feature(column_name, "frequency", is_category_statistic=True)]
        self.target_encoders: list[TargetEncoder | WeightedTargetEncoder] = []

    def fit_transform(self, table: pd.DataFrame, summaries: Sequence[TargetSummary], folds: InnerFolds) -> np.ndarray:
        """Fit, and encode each training row like a new row: without its own label, its own group or later rows.

        If the column itself names the groups, that would mask every category. A random half of the rows are then
        encoded from the other rows of their group, so that the model learns to predict both seen and unseen groups.
        """
        values = table[self.column_name]
        if not folds.is_nested(values):
            return self._cross_fit(values, summaries, folds)
        encoded = self._cross_fit(values, summaries, folds.remove_groups())
        is_masked = create_independent_rng(folds.random_state or 0).random(len(values)) < MASKED_ROW_FRACTION
        unknown_encoding = self._encode_codes(np.array([-1]))
        return _mask_missing_rows(np.where(is_masked[:, None], unknown_encoding, encoded), values)

    def _cross_fit(self, values: pd.Series, summaries: Sequence[TargetSummary], folds: InnerFolds) -> np.ndarray:
        codes = self._get_codes(values)
        # The pool has the code -1, and so the last count, which is zero.
        self.category_counts = np.bincount(codes[codes >= 0], minlength=len(self.digests) + 1)
        counts_within_group = pd.Series(codes).groupby([codes, folds.groups]).transform("size").to_numpy()
        blocks = [np.log1p(np.maximum(self.category_counts[np.maximum(codes, -1)] - counts_within_group, 0))]
        for summary in summaries:
            encoder, means = _fit_target_encoder(codes[:, None], summary, folds)
            means[folds.cold_start_indices] = encoder.target_mean_
            blocks.append(means)
            self.target_encoders.append(encoder)
            self.features += [
                derive_feature(self.column_name, name, is_category_statistic=True) for name in summary.names
            ]
        return _mask_missing_rows(np.column_stack(blocks), values)

    def transform(self, table: pd.DataFrame) -> np.ndarray:
        """Return the statistics of each row's category. An unknown category gets the means of the pool."""
        values = table[self.column_name]
        if values.empty:
            return np.empty((0, len(self.features)))
        return _mask_missing_rows(self._encode_codes(self._get_codes(values)), values)

    def _get_codes(self, values: pd.Series) -> np.ndarray:
        return np.where(values.isna(), MISSING_VALUE_CODE, self.digests.get_codes(values))

    def _encode_codes(self, codes: np.ndarray) -> np.ndarray:
        blocks = [np.log1p(self.category_counts[np.maximum(codes, -1)])]
        blocks += [encoder.transform(codes[:, None]) for encoder in self.target_encoders]
        return np.column_stack(blocks)


def _fit_target_encoder(
    codes: np.ndarray, summary: TargetSummary, folds: InnerFolds
) -> tuple[TargetEncoder | WeightedTargetEncoder, np.ndarray]:
    """Return an encoder that is fitted on `codes`, of shape (n_samples, 1), and their cross-fitted means."""
    if folds.weights is not None:
        weighted_encoder = WeightedTargetEncoder(
            is_continuous=summary.target_type == "continuous", smooth=summary.smooth
        )
        return weighted_encoder, weighted_encoder.cross_fit(codes, summary.values, folds)
    encoder = TargetEncoder(target_type=summary.target_type, smooth=summary.smooth, cv=folds.splits)
    means = encoder.set_output(transform="default").fit_transform(codes, summary.values)
    # Otherwise a saved model would contain the fold of every training row.
    return encoder.set_params(cv=INNER_FOLD_COUNT), means


def _mask_missing_rows(encoded: np.ndarray, values: pd.Series | ColumnArray) -> np.ndarray:
    return np.where(np.asarray(pd.isna(values))[:, None], np.nan, encoded)
