"""Base class of the transformers."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from foldwise.features.schema import FeatureSchema


class TableTransformer(TransformerMixin, BaseEstimator):
    """Base class of the transformers that accept missing values and return a DataFrame for a DataFrame.

    Attributes
    ----------
    schema_ : FeatureSchema
        Input features, set by `validate_matrix`.
    output_schema_ : FeatureSchema
        Output features, which `fit` of a subclass must set.
    """

    schema_: FeatureSchema
    output_schema_: FeatureSchema

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the output features. `input_features` is ignored."""
        check_is_fitted(self)
        return np.array(self.output_schema_.names, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
