"""A whole pipeline as one unfitted estimator, which scikit-learn fits exactly as the workflow does."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from foldwise.features.inner_folds import GROUP_COLUMN, TIME_COLUMN
from foldwise.features.row_metadata import WEIGHT_COLUMN
from foldwise.model_selection.pipeline_factory import PipelineFactory
from foldwise.model_selection.preprocessing import FoldPreprocessor
from foldwise.model_selection.splits import Split, Splitter
from foldwise.model_selection.training import Trainer
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.factory import make_estimator_pipeline
from foldwise.pipeline.grid import PipelineSpec
from foldwise.pipeline.model_factory import uses_early_stopping
from foldwise.tasks.task import Task


@dataclass(repr=False, eq=False)
class PipelineSearch(BaseEstimator):
    """A pipeline with a hyperparameter search or row weights. The preprocessor is refitted in every inner fold.

    Parameters
    ----------
    preprocessor : Pipeline
        The unfitted encoder, feature set and imputer.
    trainer : Trainer
        The resampler, the model and the search.
    context : StepContext
        The context for constructing the resampler and the model.
    task : Task
        The task, fitted to the target.

    Attributes
    ----------
    best_params_ : dict
        The model's parameters that the search selected.
    best_estimator_ : Pipeline
        The pipeline with those parameters, fitted on all rows.
    """

    preprocessor: Pipeline
    trainer: Trainer
    context: StepContext
    task: Task

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        """Search and refit. Any group, time and weight columns of `X` apply to the inner folds and the fits."""
        splitter = Splitter(
            self.task,
            np.asarray(y),
            groups=_get_optional_column(X, GROUP_COLUMN),
            times=_get_optional_column(X, TIME_COLUMN),
            weights=_get_optional_column(X, WEIGHT_COLUMN),
        )
        fold_preprocessor = FoldPreprocessor(self.preprocessor, X, splitter, self.context)
        split = Split(train_indices=np.arange(len(X)), test_indices=np.arange(0))
        inner_fold_count = self.trainer.search.folds if self.trainer.search else 0
        preprocessor, fold = fold_preprocessor.preprocess(split, inner_fold_count)
        model, self.best_params_ = self.trainer.fit(fold)
        self.best_estimator_ = Pipeline([*preprocessor.steps, ("model", model)])
        return self

    @property
    def classes_(self) -> np.ndarray:
        """The class labels of `best_estimator_`."""
        return np.asarray(self.best_estimator_.classes_)

    @available_if(is_classifier)
    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """Return the class probabilities of `best_estimator_`, of shape (n_samples, n_classes)."""
        return np.asarray(self.best_estimator_.predict_proba(X))

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Return the predictions of `best_estimator_`, of shape (n_samples,)."""
        return np.asarray(self.best_estimator_.predict(X))

    def __sklearn_tags__(self) -> Tags:
        pipeline = make_estimator_pipeline(self.trainer.resampler, self.trainer.model, self.context)
        return get_tags(pipeline["model"])


def _get_optional_column(X: pd.DataFrame, name: str) -> np.ndarray | None:
    return X[name].to_numpy() if name in X else None


def make_estimator(factory: PipelineFactory, spec: PipelineSpec) -> Pipeline:
    """Return the whole pipeline of `spec`, unfitted.

    With a search, weights or early stopping, which need row metadata, its only step is a `PipelineSearch`.
    """
    preprocessor, context = factory.make_preprocessor(
        spec.feature_set, spec.imputer, many_levels=spec.many_levels, seed=spec.seed
    )
    if spec.search or factory.sample_weight is not None or uses_early_stopping(spec.model, context):
        return Pipeline([("search", PipelineSearch(preprocessor, Trainer.from_spec(spec), context, factory.task))])
    estimator_pipeline = make_estimator_pipeline(spec.resampler, spec.model, context)
    return Pipeline([*preprocessor.steps, *estimator_pipeline.steps])
