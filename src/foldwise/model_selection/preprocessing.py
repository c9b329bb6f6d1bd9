"""Fitting the preprocessor on a fold's training rows, once for all the pipelines that share it."""

import copy
import hashlib
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline
from sklearn.base import clone

from foldwise.config.components import ComponentConfig
from foldwise.data.raw_columns import RAW_PREFIX
from foldwise.data.schema.columns import UNFILLED_PREFIX
from foldwise.errors import InputError
from foldwise.features.inner_folds import ENTITY_COLUMN, GROUP_COLUMN, TIME_COLUMN
from foldwise.features.row_metadata import METADATA_COLUMNS, VALIDATION_COLUMN, WEIGHT_COLUMN, copy_row_metadata
from foldwise.features.schema import FeatureSchema
from foldwise.model_selection.splits import Split, Splitter
from foldwise.model_selection.stopping_split import select_validation_rows
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.factory import get_fitted_steps
from foldwise.pipeline.lookup import get_step_spec
from foldwise.pipeline.model_factory import uses_early_stopping
from foldwise.pipeline.privacy import contains_training_rows
from foldwise.tasks.task import Task
from foldwise.utils.frames import assign_columns
from foldwise.utils.hashing import hash_values
from foldwise.utils.heartbeat import restart_timeout
from foldwise.utils.object_hashing import hash_object
from foldwise.utils.weights import scale_to_unit_mean, take_weights


class InnerFold(NamedTuple):
    """A fold of an outer fold's training rows, with the labels and weights by which a search scores it."""

    fold: PreprocessedFold
    y_test: np.ndarray
    test_weights: np.ndarray | None = None


class PreprocessingSummary(NamedTuple):
    """The properties of a `PreprocessedFold` that its fingerprint does not cover, and that no fit depends on."""

    imputation_seconds: float
    imputer_stores_rows: bool
    selected_columns: list[str] | None


@dataclass(kw_only=True)
class PreprocessedFold:
    """One fold, encoded and imputed. It holds no test label: those are read only where predictions are scored.

    Attributes
    ----------
    context : StepContext
        The context for constructing the resampler and the model.
    task : Task
        The task, fitted to the target.
    X_train : DataFrame
        The preprocessed training rows.
    y_train : ndarray of shape (n_train_samples,)
        Their encoded target.
    train_metadata : DataFrame
        Their row metadata, which may have no column; see `foldwise.features.row_metadata`.
    X_test : DataFrame
        The preprocessed test rows.
    test_missing_mask : DataFrame of bool
        Where the test rows had no value before imputation, by input column.
    imputation_seconds : float
        The time taken to fit and apply the preprocessor.
    imputer_stores_rows : bool
        Whether the fitted imputer holds whole training rows.
    selected_columns : list of str or None
        The columns that the feature set selected or constructed.
    inner_folds : list of InnerFold
        The folds of a hyperparameter search, each with its own fit of the preprocessor.
    """

    context: StepContext
    task: Task
    X_train: pd.DataFrame
    y_train: np.ndarray
    train_metadata: pd.DataFrame = field(default_factory=pd.DataFrame)
    X_test: pd.DataFrame
    test_missing_mask: pd.DataFrame
    imputation_seconds: float
    imputer_stores_rows: bool = False
    selected_columns: list[str] | None = None
    inner_folds: list[InnerFold] = field(default_factory=list)

    @property
    def summary(self) -> PreprocessingSummary:
        """The properties that belong to this preprocessor, even if another has the same fingerprint."""
        return PreprocessingSummary(self.imputation_seconds, self.imputer_stores_rows, self.selected_columns)

    def get_fit_input(self, model: ComponentConfig) -> pd.DataFrame:
        """Return the training rows with the metadata for `model`, as it and its resampler take them in `fit`."""
        metadata = self.train_metadata
        if not uses_early_stopping(model, self.context):
            metadata = metadata.drop(columns=VALIDATION_COLUMN, errors="ignore")
        return copy_row_metadata(metadata, self.X_train)

    def compute_fingerprint(self) -> str:
        """Hash all that a fit reads. It is equal for imputers with identical output, as without missing values."""
        imputer = self.context.imputer
        wrapper_config = None
        if imputer and get_step_spec("imputer", imputer).wrapper_path:
            wrapper_config = imputer.to_dict()

        # The mask is included because a pipeline's beeswarm plot marks the imputed values.
        source_columns = FeatureSchema.from_frame(self.X_train).sources
        missing_mask = self.test_missing_mask.filter(source_columns).astype(float)
        table_hashes = [_hash_table(table) for table in (self.X_train, self.X_test, missing_mask)]
        inner_fingerprints = [inner.fold.compute_fingerprint() for inner in self.inner_folds]
        targets = [self.y_train, *(inner.y_test for inner in self.inner_folds)]
        metadata = {name: values.to_numpy() for name, values in self.train_metadata.items()}
        study_hash = hash_object([copy.replace(self.context, imputer=None), self.task, targets, metadata])
        return hash_values(table_hashes, inner_fingerprints, wrapper_config, study_hash)


@dataclass
class FoldPreprocessor:
    """Applies one preprocessor to any split of a table. It is fitted on the split's training rows only.

    Attributes
    ----------
    preprocessor : Pipeline
        The unfitted encoder, feature set and imputer.
    X : DataFrame
        The features of all labelled rows.
    splitter : Splitter
        Provides the target and the inner folds.
    context : StepContext
        The context that `preprocessor` was constructed with.
    """

    preprocessor: Pipeline
    X: pd.DataFrame
    splitter: Splitter
    context: StepContext

    def fit(self, train_indices: np.ndarray) -> tuple[Pipeline, pd.DataFrame]:
        """Return a fitted clone of the preprocessor, and its output for the training rows."""
        preprocessor = clone(self.preprocessor)
        restart_timeout()
        X_train = preprocessor.fit_transform(self.X.iloc[train_indices], self.splitter.y[train_indices])
        return get_fitted_steps(preprocessor), X_train

    def preprocess(self, split: Split, inner_fold_count: int = 0) -> tuple[Pipeline, PreprocessedFold]:
        """Return the fitted preprocessor and the preprocessed fold. The test set of `split` may be empty."""
        train_indices, test_indices = split
        start_time = time.perf_counter()
        preprocessor, X_train = self.fit(train_indices)
        X_test = X_train.iloc[:0]
        if len(test_indices) > 0:
            X_test = preprocessor.transform(self.X.iloc[test_indices])
        imputation_seconds = time.perf_counter() - start_time

        fold = PreprocessedFold(
            context=self.context,
            task=self.splitter.task,
            X_train=X_train,
            y_train=self.splitter.y[train_indices],
            train_metadata=self._create_metadata(train_indices),
            X_test=X_test,
            test_missing_mask=_get_missing_mask(self.X.iloc[test_indices]),
            imputation_seconds=imputation_seconds,
        )
        if "features" in preprocessor.named_steps:
            fold.selected_columns = preprocessor["features"].selected_features_
        if inner_fold_count:
            fold.inner_folds = self._preprocess_inner_folds(train_indices, inner_fold_count)
        return preprocessor, fold

    def _create_metadata(self, train_indices: np.ndarray) -> pd.DataFrame:
        """Return the row metadata. The weights have mean 1, so that their unit does not affect any penalty."""
        metadata = {}
        if self.splitter.weights is not None:
            metadata[WEIGHT_COLUMN] = scale_to_unit_mean(self.splitter.weights[train_indices])
        if self.context.large_table is not None:
            metadata[VALIDATION_COLUMN] = select_validation_rows(self.splitter, train_indices, self.context.seed)
        return pd.DataFrame(metadata)

    def _preprocess_inner_folds(self, train_indices: np.ndarray, fold_count: int) -> list[InnerFold]:
        inner_folds = []
        for split in self.splitter.split(train_indices, fold_count, self.context.seed):
            _, fold = self.preprocess(split)
            test_weights = take_weights(self.splitter.weights, split.test_indices)
            inner_folds.append(InnerFold(fold, y_test=self.splitter.y[split.test_indices], test_weights=test_weights))
        return inner_folds


def mask_columns(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Return `table` with every value of `columns`, and of their unfilled and raw copies, set to missing."""
    keep_mask = np.zeros(len(table), bool)
    masked_columns = {}
    for column in columns:
        for name in (column, UNFILLED_PREFIX + column, RAW_PREFIX + column):
            if name in table:
                masked_columns[name] = table[name].where(keep_mask)
    return assign_columns(table, masked_columns)


def add_split_columns(features: pd.DataFrame, splitter: Splitter) -> pd.DataFrame:
    """Append the group, time and entity codes and the weights of all labelled rows, for the steps that use them."""
    for name in METADATA_COLUMNS:
        if name in features:
            raise InputError(f"The column name {name!r} is reserved. Rename the column, or add it to `drop`.")
    split_columns = {}
    if splitter.groups is not None:
        split_columns[GROUP_COLUMN] = splitter.groups
    if splitter.times is not None:
        split_columns[TIME_COLUMN] = splitter.times
    if splitter.entities is not None:
        split_columns[ENTITY_COLUMN] = splitter.entities
    if splitter.weights is not None:
        split_columns[WEIGHT_COLUMN] = splitter.weights
    return assign_columns(features, split_columns)


def _get_missing_mask(X: pd.DataFrame) -> pd.DataFrame:
    """Mark the missing values. An unfilled copy is present only if the feature set uses it, so it takes precedence."""
    missing_mask = X.isna()
    unfilled_names = [name for name in missing_mask if name.startswith(UNFILLED_PREFIX)]
    unfilled_masks = {name.removeprefix(UNFILLED_PREFIX): missing_mask[name] for name in unfilled_names}
    return assign_columns(missing_mask, unfilled_masks)


def _hash_table(table: pd.DataFrame) -> str:
    schema = FeatureSchema.from_frame(table)
    # The repr of a dtype abbreviates a long list of categories, so they are listed separately.
    categories = [
        feature.categories.categories.tolist() for feature in schema.features if feature.categories is not None
    ]
    value_hash = hashlib.sha256(schema.to_matrix(table).T).hexdigest()
    return hash_values(repr(schema.features), repr(categories), value_hash)


def preprocess_splits(
    fold_preprocessor: FoldPreprocessor, splits: Iterable[Split], *, inner_fold_count: int
) -> list[PreprocessedFold]:
    """Preprocess each split, and record whether its fitted imputer holds training rows."""
    imputer = fold_preprocessor.context.imputer
    assert imputer is not None, "The context of a FoldPreprocessor names its imputer."
    folds = []
    for split in splits:
        preprocessor, fold = fold_preprocessor.preprocess(split, inner_fold_count)
        fold.imputer_stores_rows = contains_training_rows(
            "imputer", imputer, preprocessor["imputer"], len(fold.y_train)
        )
        folds.append(fold)
    return folds
