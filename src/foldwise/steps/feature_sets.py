"""Transformers that select or construct features. They precede the imputer, so they see the missing values."""

import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_consistent_length, column_or_1d

from foldwise.data.raw_columns import copy_raw_columns
from foldwise.features.pairs import BOOSTER_FOLD_COUNT, compute_pair_matrix, search_pairs
from foldwise.features.schema import FeatureSchema, FeatureSpec
from foldwise.features.stagewise import bin_columns, select_forward
from foldwise.steps.base.parameters import PositiveInt, declare_parameters
from foldwise.steps.base.transformer import TableTransformer
from foldwise.steps.base.validation import validate_matrix
from foldwise.tasks.base import CLASSIFICATION, TargetModeling, TaskName
from foldwise.tasks.registry import get_task
from foldwise.utils.sampling import sample_stratified_indices
from foldwise.utils.text import reserve_unique_name

# A numeric column with fewer distinct values is a flag or a rating, which trees combine well without a pair feature.
MIN_DISTINCT_VALUES = 5


@declare_parameters(kw_only=True)
class BaseSupervisedTransformer(TableTransformer):
    """Base class of the transformers that screen features against the target, on a sample of `max_rows` rows."""

    max_rows: PositiveInt = 5_000
    task: TaskName = CLASSIFICATION
    random_state: int | None = None

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the transformer on an array or DataFrame `X` and the target `y`."""
        self._validate_params()
        matrix = validate_matrix(self, X, reset=True)
        y = column_or_1d(y, warn=True)
        check_consistent_length(matrix, y)
        modeling = get_task(self.task).modeling
        y_encoded = modeling.encode_for_screening(y)
        indices, _ = sample_stratified_indices(modeling.get_strata(y_encoded), self.max_rows, self.random_state)
        self._fit_matrix(matrix[indices], y_encoded[indices], modeling)
        return self

    def _fit_matrix(self, matrix: np.ndarray, y: np.ndarray, modeling: TargetModeling) -> None:
        """Learn from the sample, and set `output_schema_`. `y` holds class indices or normal scores."""
        raise NotImplementedError


@declare_parameters(kw_only=True)
class ColumnSelector(BaseSupervisedTransformer):
    """Select the best `k` input columns by forward stagewise selection.

    Each column is selected for what it adds to those before it. All features that the encoder has derived from one
    column are kept or dropped together.

    Parameters
    ----------
    max_rows : int, default=20_000
        Size of the stratified sample on which the columns are selected.
    task : {"classification", "regression"}, default="classification"
        Type of the target.
    random_state : int, default=None
        Seed of the sample.
    k : int, default=10
        Number of columns to select.

    Attributes
    ----------
    selected_features_ : list of str
        Names of the selected columns, in order of selection.
    feature_indices_ : ndarray of int
        Indices of the features that are kept.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import pandas as pd
    >>> from foldwise.steps.feature_sets import ColumnSelector
    >>> X = pd.DataFrame({"noise": [0, 1] * 20, "age": range(40)})
    >>> selector = ColumnSelector(k=1).fit(X, X["age"] > 25)
    >>> selector.selected_features_
    ['age']
    """

    k: PositiveInt = 10
    max_rows: PositiveInt = 20_000

    def _fit_matrix(self, matrix: np.ndarray, y: np.ndarray, modeling: TargetModeling) -> None:
        features = self.schema_.features
        sources = self.schema_.sources
        source_indices = pd.Index(sources).get_indexer([feature.source for feature in features])

        bins = bin_columns(matrix)
        # Each category of a nominal feature is a bin of its own, after the bin 0 of the missing values.
        nominal_mask = np.array([feature.is_nominal for feature in features])
        bins[:, nominal_mask] = np.nan_to_num(matrix[:, nominal_mask] + 1).clip(max=np.iinfo(bins.dtype).max)

        residuals = modeling.create_residuals(y, modeling.predict_baseline(y))
        selected_indices = select_forward(bins, source_indices, residuals, max_count=self.k)
        self.selected_features_ = [sources[index] for index in selected_indices]
        self.feature_indices_ = np.flatnonzero(np.isin(source_indices, selected_indices))
        output_features = [features[index] for index in self.feature_indices_.tolist()]
        self.output_schema_ = FeatureSchema(output_features, is_from_frame=self.schema_.is_from_frame)

    def transform(self, X: Any) -> Any:
        """Reduce `X` to the selected columns, in their original order."""
        matrix = validate_matrix(self, X, reset=False)
        return copy_raw_columns(X, self.output_schema_.wrap_like(matrix[:, self.feature_indices_], X))


@declare_parameters(kw_only=True)
class PairFeatures(BaseSupervisedTransformer):
    """Append ratios, differences and products of two numeric features.

    The pairs are those that best explain the out-of-fold residuals of a small booster. A pair that does not explain
    significantly more than noise is not added. A ratio or product of positive features is added as its logarithm.
    A feature that `TableEncoder` has marked as constrained is in no pair.

    Parameters
    ----------
    max_rows : int, default=5_000
        Size of the stratified sample on which the pairs are selected.
    task : {"classification", "regression"}, default="classification"
        Type of the target.
    random_state : int, default=None
        Seed of the sample and of the booster.
    k : int, default=12
        Maximum number of pairs.
    max_columns : int, default=40
        Number of features to combine: those of highest importance in the booster.

    Attributes
    ----------
    selected_features_ : list of str
        Names of the pairs, in order of selection.
    pairs_ : list of FeaturePair
        Their definitions.
    schema_, output_schema_ : FeatureSchema
        Input and output features.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from foldwise.steps.feature_sets import PairFeatures
    >>> rng = np.random.default_rng(0)
    >>> income = rng.lognormal(8, 2, size=500)
    >>> X = pd.DataFrame({"debt": income * rng.lognormal(0, 0.3, size=500), "income": income})
    >>> pair_features = PairFeatures(k=1, random_state=0).fit(X, X["debt"] > 1.2 * X["income"])
    >>> pair_features.get_feature_names_out().tolist()
    ['debt', 'income', 'log(debt / income)']
    """

    k: PositiveInt = 12
    max_columns: PositiveInt = 40

    def _fit_matrix(self, matrix: np.ndarray, y: np.ndarray, modeling: TargetModeling) -> None:
        operand_indices = [
            index
            for index, feature in enumerate(self.schema_.features)
            if not feature.is_constrained and _is_continuous(feature, matrix[:, index])
        ]
        self.pairs_ = []
        if len(operand_indices) > 1 and _can_cross_validate(modeling.get_strata(y)):
            self.pairs_ = search_pairs(
                np.asfortranarray(matrix),
                y,
                operand_indices,
                modeling=modeling,
                max_pairs=self.k,
                max_features=self.max_columns,
                random_state=self.random_state,
            )
        pair_features = self._describe_pairs()
        self.selected_features_ = [feature.source for feature in pair_features]
        self.output_schema_ = self.schema_.add_features(pair_features)

    def _describe_pairs(self) -> list[FeatureSpec]:
        """Describe the new features. Each is its own source, under its name without the logarithm."""
        names = self.schema_.names
        used_names = {*names, *self.schema_.sources}
        features = []
        for pair in self.pairs_:
            expression = f"{names[pair.left_index]} {pair.operator} {names[pair.right_index]}"
            source = reserve_unique_name(expression, used_names)
            name = reserve_unique_name(f"log({source})", used_names) if pair.use_log else source
            features.append(FeatureSpec(name, source=source))
        return features

    def transform(self, X: Any) -> Any:
        """Append the pair features to `X`. An undefined result is a missing value."""
        matrix = validate_matrix(self, X, reset=False)
        extended_matrix = np.hstack([matrix, compute_pair_matrix(self.pairs_, matrix)])
        return copy_raw_columns(X, self.output_schema_.wrap_like(extended_matrix, X))

    def compute_pair_values(self, X: Any) -> dict[Any, np.ndarray]:
        """Return the values of each pair by its name in `selected_features_`, without taking logarithms."""
        matrix = validate_matrix(self, X, reset=False)
        return {
            name: copy.replace(pair, use_log=False).compute_values(matrix)
            for name, pair in zip(self.selected_features_, self.pairs_, strict=True)
        }


def _is_continuous(feature: FeatureSpec, values: np.ndarray) -> bool:
    if feature.is_categorical or feature.is_category_statistic:
        return False
    return bool(pd.Series(values).nunique() >= MIN_DISTINCT_VALUES)


def _can_cross_validate(strata: np.ndarray) -> bool:
    """Return whether at least two strata have a row for every fold of the booster."""
    return bool(np.sum(np.bincount(strata) >= BOOSTER_FOLD_COUNT) > 1)
