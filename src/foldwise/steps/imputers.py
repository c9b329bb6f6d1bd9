"""Imputers that treat one column at a time. Each accepts an array or a DataFrame."""

import copy
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypedDict, get_args

import numpy as np
import pandas as pd
from sklearn.utils._param_validation import InvalidParameterError
from sklearn.utils.validation import column_or_1d

from foldwise.config.base import Text, TextList
from foldwise.data.anonymity import MIN_ENTITY_COUNT, compute_inner_quantiles, names_entities
from foldwise.data.raw_columns import RAW_TIME_COLUMN, get_raw_column
from foldwise.data.schema.columns import MAX_CATEGORY_COUNT
from foldwise.errors import InputError
from foldwise.features.numeric import get_observed_values
from foldwise.features.row_hashing import draw_row_uniforms
from foldwise.features.schema import FLAG_DTYPE, MISSING_CATEGORY, FeatureSchema, FeatureSpec
from foldwise.features.statistics import compute_column_statistics, compute_robust_mean
from foldwise.imputation.panel import convert_to_times
from foldwise.imputation.panel_keys import KeyedAverages
from foldwise.steps.base.imputer import BaseImputer, replace_missing
from foldwise.steps.base.parameters import declare_parameters
from foldwise.tasks.base import CLASSIFICATION, TaskName
from foldwise.tasks.registry import get_task
from foldwise.utils.formatting import format_suggestion, format_values
from foldwise.utils.text import reserve_unique_name

ColumnStrategy = Literal["median", "mean", "zero", "rarer", "drop"]

MAX_QUANTILE_COUNT = 200


@declare_parameters(kw_only=True)
class NativeImputer(BaseImputer):
    """Keep the missing values, for a model that handles them natively.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.

    Attributes
    ----------
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.imputers import NativeImputer
    >>> imputer = NativeImputer(indicators=True)
    >>> imputer.fit_transform(pd.DataFrame({"age": [20, None]}))
        age age (was missing)
    0  20.0                no
    1   NaN               yes
    """

    def _impute_matrix(self, matrix: np.ndarray) -> np.ndarray:
        return matrix.copy()


@declare_parameters(kw_only=True)
class MeanImputer(BaseImputer):
    """Impute the mean of a numeric column, excluding extreme outliers, or the most frequent category.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.

    Attributes
    ----------
    statistics_ : ndarray of shape (n_features,)
        Imputed value or category code of each feature; 0 for a feature without observed values.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.imputers import MeanImputer
    >>> X = pd.DataFrame({"age": [20, 30, 70, None], "plan": ["basic", "basic", "plus", None]})
    >>> imputer = MeanImputer().fit(X)
    >>> imputer.transform(X.tail(1))
        age   plan
    3  40.0  basic
    """

    def _fit_matrix(self, matrix: np.ndarray, y: Any) -> None:
        self.statistics_ = compute_column_statistics(matrix, self.schema_.categorical_mask, compute_robust_mean)

    def _predict_values(self, matrix: np.ndarray) -> np.ndarray:
        return self.statistics_


@declare_parameters(kw_only=True)
class MedianImputer(MeanImputer):
    """Impute the median of a numeric column, or the most frequent category.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.

    Attributes
    ----------
    statistics_ : ndarray of shape (n_features,)
        Imputed value or category code of each feature; 0 for a feature without observed values.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import numpy as np
    >>> from foldwise.steps.imputers import MedianImputer
    >>> imputer = MedianImputer().fit([[20], [30], [70]])
    >>> imputer.transform([[np.nan]])
    array([[30.]])
    """

    def _fit_matrix(self, matrix: np.ndarray, y: Any) -> None:
        self.statistics_ = compute_column_statistics(matrix, self.schema_.categorical_mask, "median")


@declare_parameters(kw_only=True)
class CompleteCaseImputer(MeanImputer):
    """Append a column `(complete)` that flags the rows without missing values, on which `CompleteRows` trains.

    A row to predict cannot be dropped, so missing values are also imputed as by `MeanImputer`.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.

    Attributes
    ----------
    statistics_ : ndarray of shape (n_features,)
        Imputed value or category code of each feature.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.imputers import CompleteCaseImputer
    >>> imputer = CompleteCaseImputer()
    >>> imputer.fit_transform(pd.DataFrame({"age": [20, None, 40]}))
        age (complete)
    0  20.0        yes
    1  30.0         no
    2  40.0        yes
    """

    def _create_output_schema(self, indicators: Sequence[FeatureSpec]) -> FeatureSchema:
        schema = super()._create_output_schema(indicators)
        name = reserve_unique_name("(complete)", set(schema.names))
        return schema.add_features([FeatureSpec(name, source=schema.features[0].source, categories=FLAG_DTYPE)])

    def _append_indicators(self, imputed: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        is_complete = ~np.isnan(matrix).any(axis=1)
        flags = np.column_stack([np.isnan(matrix[:, self.indicator_indices_]), is_complete])
        return np.hstack([imputed, flags])


@declare_parameters(kw_only=True)
class ConstantImputer(BaseImputer):
    """Impute a constant in a numeric column, or a new first category `(missing)` in a categorical column.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    value : float, default=-1
        Imputed value of the numeric columns.

    Attributes
    ----------
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.imputers import ConstantImputer
    >>> imputer = ConstantImputer(value=0)
    >>> imputer.fit_transform(pd.DataFrame({"age": [20, None], "plan": ["basic", None]}))
        age       plan
    0  20.0      basic
    1   0.0  (missing)
    """

    value: float = -1

    def _create_output_schema(self, indicators: Sequence[FeatureSpec]) -> FeatureSchema:
        features = [_prepend_missing_category(feature) for feature in self.schema_.features]
        return copy.replace(self.schema_, features=features).add_features(indicators)

    def _impute_matrix(self, matrix: np.ndarray) -> np.ndarray:
        categorical_mask = self.schema_.categorical_mask
        # The new category has the code 0, which shifts the other codes by one.
        shifted = np.where(categorical_mask, matrix + 1, matrix)
        return replace_missing(shifted, np.where(categorical_mask, 0, self.value))


def _prepend_missing_category(feature: FeatureSpec) -> FeatureSpec:
    if feature.categories is None:
        return feature
    categories = list(feature.categories.categories)
    missing_category = reserve_unique_name(MISSING_CATEGORY, set(categories))
    dtype = pd.CategoricalDtype([missing_category, *categories], ordered=feature.categories.ordered)
    return copy.replace(feature, categories=dtype)


def _compute_quantile_grid(column: np.ndarray) -> np.ndarray:
    values = get_observed_values(column)
    count = int(np.clip(len(values) // MIN_ENTITY_COUNT, 1, MAX_QUANTILE_COUNT))
    return compute_inner_quantiles(values, (np.arange(count) + 0.5) / count)


@declare_parameters(kw_only=True)
class DistributionImputer(BaseImputer):
    """Impute a random draw from a grid of quantiles of the column's training values.

    The draw is a hash of the seed and of the row's values, so it does not depend on the batch.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    random_state : int, default=None
        Seed of the draws.

    Attributes
    ----------
    quantiles_ : list of ndarray
        Evenly spaced quantiles of each feature: one per five training values, and at most 200.
    seed_ : int
        Seed of the row hash.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import numpy as np
    >>> from foldwise.steps.imputers import DistributionImputer
    >>> imputer = DistributionImputer(random_state=0).fit([[20], [30], [70]])
    >>> imputer.transform([[np.nan]]).item() in (20, 30, 70)
    True
    """

    random_state: int | None = None

    def _fit_matrix(self, matrix: np.ndarray, y: Any) -> None:
        self.quantiles_ = [_compute_quantile_grid(column) for column in matrix.T]
        self.seed_ = int(np.random.default_rng(self.random_state).integers(2**31))

    def _predict_values(self, matrix: np.ndarray) -> np.ndarray:
        return self._draw_values(matrix, self.quantiles_)

    def _draw_values(self, matrix: np.ndarray, values_by_feature: list[np.ndarray]) -> np.ndarray:
        """Return an array of the shape of `matrix`, each column drawn from its array in `values_by_feature`."""
        uniforms = draw_row_uniforms(matrix, self.seed_)
        columns = []
        for values, column_uniforms in zip(values_by_feature, uniforms.T, strict=True):
            columns.append(values[(column_uniforms * len(values)).astype(int)])
        return np.column_stack(columns)


@declare_parameters(kw_only=True)
class LabelConditionalImputer(DistributionImputer):
    """Impute a training row by a draw from the rows of the same label group.

    Only `fit_transform` uses the labels. `transform` has none, and draws from all training rows.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    random_state : int, default=None
        Seed of the draws.
    groups : sequence of sequences of labels, default=None
        Classes that form each group. The classes that are not listed form one more group. By default each class is a
        group, or each quintile of a numeric target.
    task : {"classification", "regression"}, default="classification"
        Type of the target.

    Attributes
    ----------
    quantiles_ : list of ndarray
        Evenly spaced quantiles of each feature: one per five training values, and at most 200.
    seed_ : int
        Seed of the row hash.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import numpy as np
    >>> from foldwise.steps.imputers import LabelConditionalImputer
    >>> imputer = LabelConditionalImputer(random_state=0)
    >>> imputer.fit_transform([[20], [np.nan], [70], [np.nan]], ["no", "no", "yes", "yes"]).ravel()
    array([20., 20., 70., 70.])
    """

    groups: Sequence[Sequence[Any]] | None = None
    task: TaskName = CLASSIFICATION

    def _validate_params(self) -> None:
        super()._validate_params()
        for group in self.groups or []:
            if not pd.api.types.is_list_like(group):
                raise InvalidParameterError(
                    f"Each item of the 'groups' parameter of {type(self).__name__} must be a list of classes. "
                    f"Got {group!r} instead."
                )

    def _assign_groups(self, y: Any) -> np.ndarray:
        """Return the group index of each row, which is -1 for a class that `groups` does not list."""
        if self.groups is None:
            return get_task(self.task).modeling.get_strata(y)
        labels = pd.Series(column_or_1d(y))
        row_groups = np.full(len(labels), -1)
        for group_index, group in enumerate(self.groups):
            row_groups[labels.isin(group)] = group_index
        return row_groups

    def _impute_training_matrix(self, matrix: np.ndarray, y: Any) -> np.ndarray:
        if y is None:
            raise ValueError("LabelConditionalImputer requires y to be passed, but the target y is None.")
        row_groups = self._assign_groups(y)
        imputed = matrix.copy()
        for group_index in np.unique(row_groups):
            group_mask = row_groups == group_index
            rows = matrix[group_mask]
            # A feature that is never observed in the group is drawn from all rows.
            values_by_feature = [
                overall_values if np.isnan(column).all() else np.sort(get_observed_values(column))
                for column, overall_values in zip(rows.T, self.quantiles_, strict=True)
            ]
            imputed[group_mask] = replace_missing(rows, self._draw_values(rows, values_by_feature))
        return imputed


class GroupedStrategy(TypedDict):
    """Strategy of `PerColumnImputer`: the mean or most frequent category among the rows that agree on `within`."""

    within: TextList


class GroupedStatistics(NamedTuple):
    """Imputed values of one feature, by the values of the raw columns that define the groups."""

    feature_index: int
    key_names: list[str]
    averages: KeyedAverages


@declare_parameters(kw_only=True)
class PerColumnImputer(BaseImputer):
    """Impute each column by a strategy of its own.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    columns : dict, default=None
        Strategy by column name:

        - "median" or "mean": that statistic, or the most frequent category;
        - "zero": 0, or the first category;
        - "rarer": the least frequent value;
        - "drop": the whole column becomes constant;
        - `{"within": [names]}`: as "mean", among the rows with the same values in the named columns, if at
          least five training rows have a value. Any other group with five rows in `X` is averaged over those, or over
          the earlier ones if `X` has `(raw time)`.
    default : {"median", "mean"}, default="median"
        Strategy of the columns that `columns` does not list.

    Attributes
    ----------
    statistics_ : ndarray of shape (n_features,)
        Imputed value or category code of each feature. For "within" it is the fallback for an unknown group.
    grouped_statistics_ : list of GroupedStatistics
        Imputed values of the features with the strategy "within".
    dropped_mask_ : ndarray of shape (n_features,)
        Marks the features with the strategy "drop".
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.imputers import PerColumnImputer
    >>> X = pd.DataFrame({"plan": ["basic", "plus", "plus"], "fee": [10, 30, None], "calls": [4, 2, None]})
    >>> imputer = PerColumnImputer(columns={"fee": {"within": ["plan"]}, "calls": "zero"}).fit(pd.concat([X] * 5))
    >>> imputer.transform(X.tail(1))
       plan   fee  calls
    2  plus  30.0    0.0
    """

    columns: dict[Text, ColumnStrategy | GroupedStrategy] | None = None
    default: Literal["median", "mean"] = "median"

    def _validate_params(self) -> None:
        super()._validate_params()
        strategy_names = get_args(ColumnStrategy)
        for name, strategy in (self.columns or {}).items():
            is_grouped = isinstance(strategy, dict) and "within" in strategy
            if not is_grouped and strategy not in strategy_names:
                raise InvalidParameterError(
                    f"The 'columns' parameter of {type(self).__name__} must map {name!r} to one of "
                    f"{format_values(strategy_names)} or to a dict with the key 'within'. Got {strategy!r} instead."
                )

    def _fit_table(self, table: pd.DataFrame, matrix: np.ndarray, y: Any) -> None:
        strategies = self._list_strategies()
        categorical_mask = self.schema_.categorical_mask
        means = compute_column_statistics(matrix, categorical_mask, compute_robust_mean)
        medians = compute_column_statistics(matrix, categorical_mask, "median")
        self.statistics_ = np.where([strategy == "median" for strategy in strategies], medians, means)
        self.dropped_mask_ = np.array([strategy == "drop" for strategy in strategies])
        self.grouped_statistics_ = []
        for index, strategy in enumerate(strategies):
            if strategy == "zero":
                self.statistics_[index] = 0
            elif strategy == "rarer":
                values, counts = np.unique(get_observed_values(matrix[:, index]), return_counts=True)
                self.statistics_[index] = values[counts.argmin()]
            elif isinstance(strategy, dict) and strategy["within"]:
                keys = [get_raw_column(table, name) for name in strategy["within"]]
                averages = KeyedAverages(matrix[:, index], keys, is_categorical=categorical_mask[index])
                self.grouped_statistics_.append(GroupedStatistics(index, strategy["within"], averages))
                self.stores_entity_values_ |= bool(averages.averages) and any(map(_may_identify_entities, keys))

        self.raw_columns_ = [*statistics.key_names for statistics in self.grouped_statistics_]
        if self.raw_columns_ and RAW_TIME_COLUMN in table:
            self.raw_columns_.append(RAW_TIME_COLUMN)

    def _list_strategies(self) -> list[ColumnStrategy | GroupedStrategy]:
        """Return the strategy of each feature. Raise InputError if `columns` lists an unknown one."""
        strategies_by_column: dict[Any, ColumnStrategy | GroupedStrategy] = self.columns or {}
        sources = self.schema_.sources
        for column_name, strategy in strategies_by_column.items():
            if strategy != "drop" and column_name not in sources:
                suggestion = format_suggestion(column_name, map(str, sources))
                raise InputError(f"columns: {column_name!r} is not among the features. {suggestion}")
        return [strategies_by_column.get(feature.source, self.default) for feature in self.schema_.features]

    def _impute_table(self, table: pd.DataFrame, matrix: np.ndarray) -> np.ndarray:
        times = None
        if RAW_TIME_COLUMN in self.raw_columns_:
            times = convert_to_times(get_raw_column(table, RAW_TIME_COLUMN))
        imputed = matrix.copy(order="F")
        for index, key_names, averages in self.grouped_statistics_:
            keys = [get_raw_column(table, name) for name in key_names]
            imputed[:, index] = replace_missing(matrix[:, index], averages.predict(matrix[:, index], keys, times))
        return np.where(self.dropped_mask_, 0.0, replace_missing(imputed, self.statistics_))

    def _impute_training_table(self, table: pd.DataFrame, matrix: np.ndarray, y: Any) -> np.ndarray:
        return self._impute_table(table, matrix)


def _may_identify_entities(key: pd.Series) -> bool:
    return key.nunique() > MAX_CATEGORY_COUNT or names_entities([str(key.name)], None)
