"""Preprocessing in which the imputer also learns from unlabelled rows."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from foldwise.steps.base.parameters import declare_parameters


@declare_parameters(kw_only=False)
class SemiSupervisedPreprocessor(TransformerMixin, BaseEstimator):
    """Chain an encoder, fitted on the labelled rows, and an imputer, fitted on labelled and unlabelled rows.

    Parameters
    ----------
    encoder : transformer
        The steps before the imputer.
    imputer : transformer
        The imputer.
    unlabelled_tables : sequence of DataFrame, default=()
        Additional rows for the imputer, with the columns of `X`.
    missing_label : float, default=-1
        Target value that the imputer receives for those rows.

    Attributes
    ----------
    encoder_, imputer_ : transformer
        The fitted clones of `encoder` and `imputer`.
    """

    encoder: Any
    imputer: Any
    unlabelled_tables: Sequence[pd.DataFrame] = ()
    missing_label: float = -1

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        """Fit the encoder and the imputer."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any) -> pd.DataFrame:
        """Fit the encoder and the imputer, and return the preprocessed labelled rows."""
        self._validate_params()
        self.encoder_ = clone(self.encoder)
        self.imputer_ = clone(self.imputer)
        labelled_rows = self.encoder_.fit_transform(X, y)
        unlabelled_rows = [self.encoder_.transform(table) for table in self.unlabelled_tables if len(table)]
        all_rows = pd.concat([labelled_rows, *unlabelled_rows])
        y_padded = np.pad(y, (0, len(all_rows) - len(X)), constant_values=self.missing_label)
        return self.imputer_.fit_transform(all_rows, y_padded).iloc[: len(X)]

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Encode and impute `X`."""
        check_is_fitted(self)
        return self.imputer_.transform(self.encoder_.transform(X))
