"""The imputers of the registry, applied to typed columns without the encoder."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats

from foldwise.config.components import ComponentConfig
from foldwise.data.raw_columns import drop_raw_columns
from foldwise.errors import InputError
from foldwise.features.schema import FeatureSchema
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.factory import make_step
from foldwise.pipeline.registry import IMPUTERS, METHOD_ALIASES
from foldwise.steps.base.parameters import get_parameter_names
from foldwise.steps.missforest import ForestImputer
from foldwise.steps.multiple import MultipleImputer
from foldwise.steps.multivariate import BaseMultivariateImputer
from foldwise.utils.formatting import format_suggestion, join_words
from foldwise.utils.frames import assign_columns

DEFAULT_METHOD = "auto"
UNUSABLE_METHODS = frozendict(
    native="fills nothing", complete_case="drops rows instead of filling them", label_conditional="needs labels"
)
DRAW_METHODS = ("auto", "mice")
# The whole table is known and no model is saved, so any row and any key may be used, and only for its own columns.
WHOLE_TABLE_PARAMS = frozendict(max_complete=0, embed=True, causal=False)
# These need memory for each category in each row, so they choose among the most frequent categories.
ONE_HOT_IMPUTERS = (BaseMultivariateImputer, MultipleImputer, ForestImputer)
MAX_ONE_HOT_CATEGORY_COUNT = 100


def get_canonical_name(method: str) -> str:
    """Return the name of a method in the registry, given that name or an alias."""
    return METHOD_ALIASES.get(method, method)


def check_method(method: str, *, has_draws: bool) -> None:
    """Raise `InputError` if `method` cannot impute a table without labels, or cannot give the requested draws."""
    name = get_canonical_name(method)
    usable_names = [name for name in IMPUTERS if name not in UNUSABLE_METHODS]
    choices = f"The methods are {join_words(usable_names, len(usable_names))}."
    if name in UNUSABLE_METHODS:
        raise InputError(f"The method {method!r} {UNUSABLE_METHODS[name]}. {choices}")
    if name not in IMPUTERS:
        raise InputError(f"Unknown method {method!r}. {format_suggestion(method, usable_names)}")
    if has_draws and name not in DRAW_METHODS:
        raise InputError(
            f"The method {method!r} cannot give draws that are valid for inference. Omit `method`, or omit `draws`."
        )


def make_whole_table_imputer(method: str, seed: int) -> TypedImputer:
    """Return an unfitted imputer for completing the table that it is fitted on."""
    step = make_step("imputer", ComponentConfig(method=method), StepContext(seed=seed))
    param_names = get_parameter_names(type(step))
    step.set_params(**{name: value for name, value in WHOLE_TABLE_PARAMS.items() if name in param_names})
    return TypedImputer(step)


class TypedImputer:
    """Adapts an imputer of the grid to return exactly the features of its input, with their types.

    Parameters
    ----------
    step : BaseImputer
        The unfitted imputer, without `indicators`.

    Attributes
    ----------
    schema_ : FeatureSchema
        The features, with the categories that `step` can impute.
    """

    def __init__(self, step: Any) -> None:
        self.step = step

    def fit(self, X: pd.DataFrame) -> Self:
        """Fit on typed features, which raw columns may follow."""
        self.step.fit(self._prepare_training_rows(X))
        return self

    def fit_transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Fit, and impute the training rows. The output is valid only where `X` is missing."""
        return self._pool_imputations(self.step.fit_transform(self._prepare_training_rows(X)))

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Impute other rows. The output is valid only where `X` is missing."""
        return self._pool_imputations(self.step.transform(self._apply_categories(X)))

    def _prepare_training_rows(self, X: pd.DataFrame) -> pd.DataFrame:
        features = drop_raw_columns(X)
        if isinstance(self.step, ONE_HOT_IMPUTERS):
            features = assign_columns(features, _drop_rare_categories(features))
        self.schema_ = FeatureSchema.from_frame(features)
        return self._apply_categories(X)

    def _apply_categories(self, X: pd.DataFrame) -> pd.DataFrame:
        categorical_columns = {
            str(feature.name): feature.decode_values(feature.encode_values(X[feature.name]))
            for feature in self.schema_.features
            if feature.is_categorical
        }
        return assign_columns(X, categorical_columns)

    def _pool_imputations(self, output: pd.DataFrame) -> pd.DataFrame:
        """Reduce several imputations side by side, as `mice` returns them, to their mean or mode."""
        feature_count = len(self.schema_.features)
        if len(output.columns) == feature_count:
            return output
        pooled = np.empty((len(output), feature_count), order="F")
        for index, feature in enumerate(self.schema_.features):
            imputations = output.iloc[:, index::feature_count]
            values = np.array([feature.encode_values(column) for _, column in imputations.items()])
            pooled[:, index] = stats.mode(values).mode if feature.is_categorical else values.mean(axis=0)
        return self.schema_.to_frame(pooled, output.index)


def _drop_rare_categories(features: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        str(name): values.cat.set_categories(values.value_counts().index[:MAX_ONE_HOT_CATEGORY_COUNT].tolist())
        for name, values in features.select_dtypes("category").items()
        if not values.cat.ordered and len(values.cat.categories) > MAX_ONE_HOT_CATEGORY_COUNT
    }
