"""Conversion between a typed DataFrame and the float matrix on which the estimators compute.

In the matrix a category is its integer code, a date is the number of days since 1970, and a missing value is NaN.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from foldwise.io.dates import convert_days_to_dates, convert_to_days
from foldwise.utils.frames import ColumnArray, convert_to_floats, list_column_arrays

# Keys of `DataFrame.attrs`, which passes between steps the metadata that dtypes cannot express.
SOURCES_KEY = "foldwise.sources"
CATEGORY_STATISTICS_KEY = "foldwise.level_codes"
CONSTRAINED_KEY = "foldwise.constrained"

FLAG_DTYPE = pd.CategoricalDtype(["no", "yes"])
MISSING_CATEGORY = "(missing)"


def is_numeric_dtype(dtype: Any) -> bool:
    """Return whether `dtype` is an integer or float type. Unlike in pandas, boolean is not numeric."""
    return dtype.kind in "iuf"


def is_date_dtype(dtype: Any) -> bool:
    """Return whether `dtype` is a datetime type."""
    return dtype.kind == "M"


def get_category_codes(values: pd.Series | ColumnArray, categories: pd.Index) -> np.ndarray:
    """Return the index of each value in `categories`, or -1 for a missing or unknown value."""
    categorical = values if isinstance(values, pd.Categorical) else pd.Categorical(values)
    if categorical.categories.array.equals(categories.array):
        return np.asarray(categorical.codes)
    # `Index.get_indexer` has a fixed cost that would dominate the prediction of a small batch.
    codes_by_category = {category: code for code, category in enumerate(categories.tolist())}
    # The appended element maps the code -1 of a missing value to itself.
    code_mapping = np.array([*(codes_by_category.get(value, -1) for value in categorical.categories.tolist()), -1])
    return np.asarray(code_mapping[categorical.codes])


@dataclass(frozen=True)
class FeatureSpec:
    """Description of one column of the matrix.

    Parameters
    ----------
    name : hashable
        Name of the feature.
    source : hashable
        Name of the input column from which the feature is derived.
    categories : CategoricalDtype, default=None
        Categories of a categorical feature. None for any other feature.
    is_date : bool, default=False
        Whether the feature is a date.
    is_category_statistic : bool, default=False
        Whether the feature is one of the statistics that encode a high-cardinality column or free text, such as a
        frequency or a text score.
    is_constrained : bool, default=False
        Whether the model must be monotone in the feature, so that no step may compute another feature from it.
    """

    name: Hashable
    source: Hashable
    categories: pd.CategoricalDtype | None = None
    is_date: bool = False
    is_category_statistic: bool = False
    is_constrained: bool = False

    @property
    def is_categorical(self) -> bool:
        """Whether the feature has categories, ordered or not."""
        return self.categories is not None

    @property
    def is_nominal(self) -> bool:
        """Whether the feature has unordered categories."""
        return self.categories is not None and not self.categories.ordered

    def encode_values(self, values: pd.Series | ColumnArray) -> np.ndarray:
        """Convert typed values to floats. An unknown category becomes NaN."""
        if self.is_date:
            return convert_to_days(pd.Series(values))
        if self.categories is None:
            return convert_to_floats(values)
        codes = get_category_codes(values, self.categories.categories)
        return np.where(codes < 0, np.nan, codes)

    def decode_values(self, values: np.ndarray) -> ColumnArray:
        """Convert floats to values of the feature's type."""
        if self.is_date:
            return convert_days_to_dates(values).array
        if self.categories is None:
            return values
        codes = np.where(np.isnan(values), -1, values).astype(np.int32)
        return pd.Categorical.from_codes(codes, dtype=self.categories, validate=False)


@dataclass(frozen=True)
class FeatureSchema:
    """Description of all columns of the matrix.

    Parameters
    ----------
    features : sequence of FeatureSpec
        The features, in column order.
    is_from_frame : bool, default=True
        Whether the schema describes a DataFrame rather than an array.
    """

    features: Sequence[FeatureSpec]
    is_from_frame: bool = True

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        """Infer the schema of `frame`. A column that holds neither numbers nor dates is categorical."""
        sources = frame.attrs.get(SOURCES_KEY, {})
        statistic_names = set(frame.attrs.get(CATEGORY_STATISTICS_KEY, []))
        constrained_names = set(frame.attrs.get(CONSTRAINED_KEY, []))
        features = []
        for index, (name, dtype) in enumerate(frame.dtypes.items()):
            is_date = is_date_dtype(dtype)
            if is_date or is_numeric_dtype(dtype):
                categories = None
            elif isinstance(dtype, pd.CategoricalDtype):
                categories = dtype
            else:
                categories = frame.iloc[:, index].astype("category").dtype
            feature = FeatureSpec(
                name,
                source=sources.get(name, name),
                categories=categories,
                is_date=is_date,
                is_category_statistic=name in statistic_names,
                is_constrained=name in constrained_names,
            )
            features.append(feature)
        return cls(features)

    @classmethod
    def from_feature_count(cls, n_features: int) -> Self:
        """Create the schema of a numeric array, with features named x0, x1, ..."""
        features = [FeatureSpec(f"x{index}", source=f"x{index}") for index in range(n_features)]
        return cls(features, is_from_frame=False)

    @property
    def names(self) -> list[Hashable]:
        """Names of the features."""
        return [feature.name for feature in self.features]

    @property
    def sources(self) -> list[Any]:
        """Distinct names of the input columns, in order of first use."""
        return list(dict.fromkeys(feature.source for feature in self.features))

    @property
    def categorical_mask(self) -> np.ndarray:
        """Boolean array of shape (n_features,) that marks the categorical features."""
        return np.array([feature.is_categorical for feature in self.features])

    def to_matrix(self, frame: pd.DataFrame) -> np.ndarray:
        """Convert `frame`, whose columns are in schema order, to a column-major matrix (n_samples, n_features)."""
        matrix = np.empty(frame.shape, order="F")
        for index, (feature, values) in enumerate(zip(self.features, list_column_arrays(frame), strict=True)):
            matrix[:, index] = feature.encode_values(values)
        return matrix

    def to_frame(self, matrix: np.ndarray, index: pd.Index | None = None) -> pd.DataFrame:
        """Convert `matrix` to a typed DataFrame, from which `from_frame` recovers the schema."""
        numeric_mask = np.array([not (feature.is_categorical or feature.is_date) for feature in self.features], bool)
        numeric_indices = np.flatnonzero(numeric_mask)
        # Each block has the transposed values of some columns, and the indices of those columns.
        blocks = [
            (self.features[column_index].decode_values(matrix[:, column_index]), np.array([column_index]))
            for column_index in np.flatnonzero(~numeric_mask).tolist()
        ]
        if len(numeric_indices):
            blocks.append((np.ascontiguousarray(matrix.T[numeric_indices]), numeric_indices))
        row_index = pd.RangeIndex(len(matrix)) if index is None else index
        frame = create_dataframe_from_blocks(blocks, row_index, pd.Index(self.names))
        frame.attrs[SOURCES_KEY] = {
            feature.name: feature.source for feature in self.features if feature.name != feature.source
        }
        frame.attrs[CATEGORY_STATISTICS_KEY] = [
            feature.name for feature in self.features if feature.is_category_statistic
        ]
        frame.attrs[CONSTRAINED_KEY] = [feature.name for feature in self.features if feature.is_constrained]
        return frame

    def wrap_like(self, matrix: np.ndarray, X: Any) -> Any:
        """Return `matrix` as a DataFrame with the index of `X` if `X` is a DataFrame, and otherwise unchanged."""
        if isinstance(X, pd.DataFrame):
            return self.to_frame(matrix, X.index)
        return matrix

    def add_features(self, features: Sequence[FeatureSpec]) -> FeatureSchema:
        """Return a new schema with `features` appended."""
        return FeatureSchema([*self.features, *features], is_from_frame=self.is_from_frame)
