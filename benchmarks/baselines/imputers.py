"""Imputers of other libraries, as functions from an incomplete table of floats and categories to a complete one."""

import warnings

import miceforest
import numpy as np
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.preprocessing import StandardScaler

MICEFOREST_ITERATION_COUNT = 3


def impute_with_miceforest(table: pd.DataFrame) -> pd.DataFrame:
    """Run miceforest without mean matching. Its default, which draws a donor, has a larger error."""
    renamed = table.set_axis([f"x{index}" for index in range(table.shape[1])], axis=1)
    with warnings.catch_warnings(action="ignore"):
        kernel = miceforest.ImputationKernel(renamed, mean_match_candidates=0, random_state=0)
        kernel.mice(MICEFOREST_ITERATION_COUNT, num_threads=1)
        return kernel.complete_data().set_axis(table.columns, axis=1)


def impute_with_iterative_imputer(table: pd.DataFrame) -> pd.DataFrame:
    """Run scikit-learn's IterativeImputer, within the observed ranges."""
    imputed = _impute_encoded(table, IterativeImputer(max_iter=5, n_nearest_features=64, random_state=0))
    numbers = table.select_dtypes("number")
    imputed[numbers.columns] = imputed[numbers.columns].clip(numbers.min(), numbers.max(), axis=1)
    return imputed


def impute_with_knn_imputer(table: pd.DataFrame) -> pd.DataFrame:
    """Run scikit-learn's KNNImputer."""
    return _impute_encoded(table, KNNImputer())


def _impute_encoded(table: pd.DataFrame, imputer: IterativeImputer | KNNImputer) -> pd.DataFrame:
    """Apply `imputer` to standardized numbers and one-hot encoded categories, and decode the result."""
    numbers = table.select_dtypes("number")
    scaler = StandardScaler().fit(numbers)
    blocks = [scaler.transform(numbers)]
    categorical_names = table.columns.drop(numbers.columns)
    for name in categorical_names:
        # The first indicator follows from the others.
        indicators = pd.get_dummies(table[name], drop_first=True, dtype=float)
        blocks.append(indicators.where(table[name].notna(), axis=0).to_numpy())
    with warnings.catch_warnings(action="ignore"):
        encoded = imputer.fit_transform(np.hstack(blocks))
    number_block, *indicator_blocks = np.hsplit(encoded, np.cumsum([block.shape[1] for block in blocks[:-1]]))
    imputed = pd.DataFrame(scaler.inverse_transform(number_block), index=table.index, columns=numbers.columns)
    for name, block in zip(categorical_names, indicator_blocks, strict=True):
        codes = np.column_stack([1 - block.sum(axis=1), block]).argmax(axis=1)
        imputed[name] = pd.Categorical.from_codes(codes, dtype=table[name].dtype)
    return imputed[table.columns]
