"""The first step of every pipeline, which encodes dates, free text and high-cardinality columns."""

import copy
from collections.abc import Hashable, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from foldwise.data.raw_columns import copy_raw_columns, list_raw_columns
from foldwise.data.schema.columns import MAX_CATEGORY_COUNT, UNFILLED_PREFIX
from foldwise.errors import InputError
from foldwise.features.encoders import (
    ColumnEncoder,
    DateEncoder,
    HighCardinalityEncoder,
    MultipleChoiceEncoder,
    PassthroughEncoder,
    PoolingEncoder,
    TargetSummary,
)
from foldwise.features.inner_folds import ENTITY_COLUMN, GROUP_COLUMN, TIME_COLUMN, InnerFolds
from foldwise.features.numeric import NumericEncoder, get_observed_values
from foldwise.features.row_metadata import drop_row_metadata
from foldwise.features.schema import FeatureSchema, is_date_dtype, is_numeric_dtype
from foldwise.features.text_encoder import TextEncoder
from foldwise.io.dates import convert_to_days
from foldwise.steps.base.parameters import declare_parameters
from foldwise.steps.base.transformer import TableTransformer
from foldwise.steps.base.validation import validate_array, validate_columns
from foldwise.tasks.base import CLASSIFICATION, TaskName
from foldwise.tasks.registry import get_task
from foldwise.utils.formatting import format_suggestion
from foldwise.utils.frames import assign_columns
from foldwise.utils.text import reserve_unique_name

# With more date columns than this, each is compared only with the latest one rather than with every later one.
MAX_PAIRWISE_DATE_COLUMNS = 5


@declare_parameters(kw_only=True)
class TableEncoder(TableTransformer):
    """Encode a typed table as numeric and low-cardinality categorical features, keeping missing values.

    Dates become calendar features and differences in days. Free text becomes its length, and linear scores and SVD
    components of its word and character n-grams. A nominal column of more than 30 categories becomes its frequency and
    target means. The categories of fewer than 5 entities are pooled, and their n-grams are ignored. An entity is a row,
    or a value of the column `(entity)` or else `(group)` if that has more than 30.

    Those two columns and `(time)` are not features. They make the cross-fitting of the target means and the text scores
    respect groups and time order. Because of it, `fit_transform(X, y)` differs from `fit(X, y).transform(X)`.
    The column `(weight)` is not a feature, and weights the target means and the text scores.
    Raw columns, such as `(raw group)`, are not features either, and are appended to the output for the imputer.

    Parameters
    ----------
    keep : sequence of str, default=None
        Columns to use. None uses all.
    drop : sequence of str, default=()
        Columns to ignore.
    certain_fills : bool, default=True
        Whether to use the values that deterministic imputation rules have filled in. If False, a column
        `(unfilled) NAME` replaces the column NAME.
    many_levels : {"target", "frequency", "drop"}, default="target"
        Encoding of a high-cardinality column: its frequency and target means, its frequency only, or nothing.
    text_columns : sequence of str, default=()
        Columns of free text.
    choice_columns : sequence of str, default=()
        Columns whose values list several choices, such as "a; b".
    constrained_columns : sequence of str, default=()
        Columns in which the model must be monotone. They are marked, so that no later step derives a value from them.
    class_names : sequence of str, default=None
        Names of the labels 0, 1, ..., for the names of the target means and the text scores.
    task : {"classification", "regression"}, default="classification"
        Type of the target.
    random_state : int, default=None
        Seed of the cross-fitting folds.

    Attributes
    ----------
    encoders_ : list of ColumnEncoder
        Encoder of each column that yields a feature.
    date_columns_ : list of str
        Date columns, in ascending order of their medians.
    output_schema_ : FeatureSchema
        Output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.encoder import TableEncoder
    >>> X = pd.DataFrame({"age": [31, None], "joined": pd.to_datetime(["2024-01-01", "2024-01-06"])})
    >>> encoder = TableEncoder()
    >>> encoder.fit_transform(X)
        age  joined (weekday)
    0  31.0               0.0
    1   NaN               5.0
    """

    keep: Sequence[str] | None = None
    drop: Sequence[str] = ()
    certain_fills: bool = True
    many_levels: Literal["target", "frequency", "drop"] = "target"
    text_columns: Sequence[str] = ()
    choice_columns: Sequence[str] = ()
    constrained_columns: Sequence[str] = ()
    class_names: Sequence[str] | None = None
    task: TaskName = CLASSIFICATION
    random_state: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the encoder. Without `y` it computes no target means, no text scores and no trend."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit the encoder, and encode the training rows with cross-fitted target means and text scores."""
        self._validate_params()
        table = self._validate_table(X, reset=True)
        self.date_columns_ = _find_date_columns(table)
        # `table` no longer has the group and time columns.
        folds = InnerFolds(X if isinstance(X, pd.DataFrame) else table, self.random_state)
        encoders = [self._create_encoder(name, table, y, folds) for name in table.columns]
        self.encoders_ = [encoder for encoder in encoders if encoder is not None and encoder.features]
        if not self.encoders_:
            raise ValueError(
                "No feature remains after encoding the dates and the high-cardinality columns "
                f"(many_levels={self.many_levels!r})."
            )
        matrix = self._encode_training_rows(table, y, folds)
        self.output_schema_ = self._create_output_schema(table)
        return copy_raw_columns(X, self.output_schema_.wrap_like(matrix, X))

    def transform(self, X: Any) -> Any:
        """Encode new rows. An unknown category is encoded like a rare one, or as a missing value if none was rare."""
        check_is_fitted(self)
        table = self._validate_table(X, reset=False)
        matrix = np.hstack([encoder.transform(table) for encoder in self.encoders_])
        return copy_raw_columns(X, self.output_schema_.wrap_like(matrix, X))

    def _validate_table(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """Return the columns of `X` that are to be encoded, as a DataFrame."""
        if isinstance(X, pd.DataFrame):
            table = self._select_columns(X)
            validate_columns(self, table, reset=reset)
            return table
        matrix = validate_array(self, X, reset=reset)
        default_names = [f"x{index}" for index in range(matrix.shape[1])]
        return pd.DataFrame(matrix, columns=getattr(self, "feature_names_in_", default_names))

    def _select_columns(self, X: pd.DataFrame) -> pd.DataFrame:
        """Apply `certain_fills`, `keep` and `drop`, and remove the columns that are not features."""
        unfilled_names = [name for name in X.columns.tolist() if str(name).startswith(UNFILLED_PREFIX)]
        reserved_names = [GROUP_COLUMN, TIME_COLUMN, ENTITY_COLUMN, *unfilled_names, *list_raw_columns(X)]
        table = drop_row_metadata(X)
        if present_names := [name for name in reserved_names if name in table]:
            table = table.drop(columns=present_names)
        if not self.certain_fills:
            table = assign_columns(table, {name.removeprefix(UNFILLED_PREFIX): X[name] for name in unfilled_names})
        for name in [*(self.keep or []), *self.drop]:
            if name not in table:
                raise InputError(
                    f"The feature set lists {name!r}, which is not a feature. {format_suggestion(name, table)}"
                )
        if self.keep is not None:
            table = table.loc[:, table.columns.isin(self.keep)]
        if self.drop:
            table = table.drop(columns=list(self.drop), errors="ignore")
        return table

    def _create_encoder(self, name: Hashable, table: pd.DataFrame, y: Any, folds: InnerFolds) -> ColumnEncoder | None:
        """Return the encoder of column `name`, or None if the column is dropped."""
        values = table[name]
        if name in self.text_columns:
            return TextEncoder(name)
        if name in self.choice_columns:
            return MultipleChoiceEncoder(name, values, folds.entities)
        if is_numeric_dtype(values.dtype):
            return PassthroughEncoder(name)
        if name in self.date_columns_:
            return self._create_date_encoder(name, table, y)
        return self._create_categorical_encoder(name, values.astype("category"), folds)

    def _create_date_encoder(self, name: Hashable, table: pd.DataFrame, y: Any) -> DateEncoder:
        reference_columns = self.date_columns_[self.date_columns_.index(name) + 1 :]
        if len(self.date_columns_) > MAX_PAIRWISE_DATE_COLUMNS:
            reference_columns = reference_columns[-1:]
        return DateEncoder(
            name,
            table,
            y,
            reference_columns=reference_columns,
            is_only_date=len(self.date_columns_) == 1,
            modeling=get_task(self.task).modeling,
        )

    def _create_categorical_encoder(self, name: Hashable, values: pd.Series, folds: InnerFolds) -> ColumnEncoder | None:
        if values.cat.ordered:
            return PassthroughEncoder(name, values.dtype)
        has_few_categories = len(values.cat.categories) <= MAX_CATEGORY_COUNT or values.nunique() <= MAX_CATEGORY_COUNT
        # No indicator of a column that names the groups would apply to a new group.
        if has_few_categories and not folds.is_nested(values):
            return PoolingEncoder(name, values, folds.entities)
        if self.many_levels == "drop":
            return None
        return HighCardinalityEncoder(name, values, folds.entities)

    def _encode_training_rows(self, table: pd.DataFrame, y: Any, folds: InnerFolds) -> np.ndarray:
        """Encode free text and then the high-cardinality columns last, because both depend on the other features."""
        text_encoders = [encoder for encoder in self.encoders_ if isinstance(encoder, TextEncoder)]
        category_encoders = [encoder for encoder in self.encoders_ if isinstance(encoder, HighCardinalityEncoder)]
        unfitted_encoders = [*text_encoders, *category_encoders]
        blocks = {encoder: encoder.transform(table) for encoder in self.encoders_ if encoder not in unfitted_encoders}
        if text_encoders:
            targets = self._create_score_targets(y)
            covariates = _standardize_blocks(blocks, len(table))
            for text_encoder in text_encoders:
                blocks[text_encoder] = text_encoder.fit_transform(table, targets, covariates, folds)
        if category_encoders:
            summaries = self._create_target_summaries(y, blocks)
            for encoder in category_encoders:
                blocks[encoder] = encoder.fit_transform(table, summaries, folds)
        return np.hstack([blocks[encoder] for encoder in self.encoders_])

    def _create_score_targets(self, y: Any) -> pd.DataFrame | None:
        """Return what the text scores predict, or None if `y` is absent or constant."""
        if y is None or len(np.unique(y)) <= 1:
            return None
        return get_task(self.task).modeling.create_score_targets(np.asarray(y), self.class_names)

    def _create_target_summaries(self, y: Any, blocks: dict[ColumnEncoder, np.ndarray]) -> list[TargetSummary]:
        """Return what the target means average. `blocks` has the encoded values of all other columns."""
        if self.many_levels != "target" or y is None or len(np.unique(y)) <= 1:
            return []
        y = np.asarray(y)
        # The empty block gives the result its shape if there is no other column.
        other_values = np.hstack([np.zeros((len(y), 0)), *blocks.values()])
        other_features = [*encoder.features for encoder in blocks]
        return get_task(self.task).modeling.create_summaries(y, self.class_names, other_values, other_features)

    def _create_output_schema(self, table: pd.DataFrame) -> FeatureSchema:
        """Collect the features of all encoders, renaming a derived feature whose name is in use."""
        used_names = set(table.columns)
        features = [*encoder.features for encoder in self.encoders_]
        for index, feature in enumerate(features):
            if feature.name != feature.source:
                features[index] = copy.replace(feature, name=reserve_unique_name(str(feature.name), used_names))
            elif feature.name in self.constrained_columns:
                features[index] = copy.replace(feature, is_constrained=True)
        return FeatureSchema(features)


def _standardize_blocks(blocks: dict[ColumnEncoder, np.ndarray], row_count: int) -> np.ndarray:
    """Return the encoded columns in `blocks` as scaled numbers and indicators, with zeros for missing values."""
    if not blocks:
        return np.zeros((row_count, 0))
    values = np.hstack(list(blocks.values()))
    numeric_encoder = NumericEncoder.from_matrix(values, [*encoder.features for encoder in blocks])
    return np.asarray(np.nan_to_num(numeric_encoder.transform(values, np.float32)))


def _find_date_columns(table: pd.DataFrame) -> list[Hashable]:
    """Return the names of the date columns, in ascending order of their medians."""
    names = [name for name, dtype in table.dtypes.items() if is_date_dtype(dtype)]
    return sorted(names, key=lambda name: np.median(get_observed_values(convert_to_days(table[name]))))
