"""Fitting a pipeline's resampler and model on one preprocessed fold."""

import copy
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foldwise.config.components import ComponentConfig
from foldwise.features.row_metadata import WEIGHT_COLUMN
from foldwise.model_selection.preprocessing import PreprocessedFold, PreprocessingSummary
from foldwise.model_selection.search import search_hyperparameters
from foldwise.pipeline.capacity import drop_length_params
from foldwise.pipeline.coefficients import Coefficients, get_coefficients
from foldwise.pipeline.factory import make_estimator_pipeline
from foldwise.pipeline.grid import PipelineSpec, SearchSpec
from foldwise.pipeline.privacy import contains_training_rows
from foldwise.pipeline.specs import Params
from foldwise.utils.heartbeat import restart_timeout
from foldwise.utils.sampling import sample_stratified_indices
from foldwise.utils.serialization import CompressedPickle

MAX_TRAINING_SCORE_ROWS = 1_000


@dataclass(kw_only=True)
class FoldResult:
    """The outcome of one fit of one pipeline.

    Attributes
    ----------
    y_score : ndarray of shape (n_test_samples, n_outputs)
        The model's uncalibrated output for the test rows.
    y_train : ndarray of shape (n_sampled,)
        The target of a stratified sample of the training rows, for the training score.
    train_y_score : ndarray of shape (n_sampled, n_outputs)
        The model's output for that sample.
    train_sample_weight : ndarray of shape (n_sampled,)
        The row weights of that sample, times the weights that restore the proportions of its strata.
    row_counts : dict of str to float
        The number of training rows that the imputer kept, and the class counts before and after resampling.
    seconds : dict of str to float
        The duration of the stages `impute`, `fit` and `predict`.
    best_params : dict
        The parameters that a hyperparameter search selected.
    model_stores_rows, imputer_stores_rows : bool
        Whether the fitted step holds whole training rows.
    selected_columns : list of str or None
        The columns that the feature set selected or constructed.
    coefficients : dict or None
        The coefficients, if the model is logistic.
    model : CompressedPickle or None
        The fitted model. It is kept only for the fold that is explained.
    """

    y_score: np.ndarray
    y_train: np.ndarray
    train_y_score: np.ndarray
    train_sample_weight: np.ndarray
    row_counts: dict[str, float]
    seconds: dict[str, float]
    best_params: Params
    model_stores_rows: bool
    imputer_stores_rows: bool
    selected_columns: list[str] | None
    coefficients: Coefficients | None
    model: CompressedPickle | None = None

    @property
    def stores_rows(self) -> bool:
        """Whether the imputer or the model holds whole training rows."""
        return self.imputer_stores_rows or self.model_stores_rows

    def with_preprocessing(self, summary: PreprocessingSummary) -> FoldResult:
        """Return this result for the preprocessor that has `summary`, and whose output has the same fingerprint."""
        return copy.replace(
            self,
            seconds=self.seconds | {"impute": summary.imputation_seconds},
            imputer_stores_rows=summary.imputer_stores_rows,
            selected_columns=summary.selected_columns,
        )


@dataclass
class Trainer:
    """Fits a resampler and a model on preprocessed folds, with an optional hyperparameter search."""

    resampler: ComponentConfig
    model: ComponentConfig
    search: SearchSpec | None = None
    bag_count: int = 0

    @classmethod
    def from_spec(cls, spec: PipelineSpec) -> Self:
        """Return the trainer of a pipeline."""
        return cls(resampler=spec.resampler, model=spec.model, search=spec.search, bag_count=spec.bag_count)

    def fit(self, fold: PreprocessedFold, best_params: Params | None = None) -> tuple[Any, Params]:
        """Fit on the training rows of `fold`.

        Parameters
        ----------
        fold : PreprocessedFold
            The fold. It needs inner folds if a search is run.
        best_params : dict or None
            The result of an earlier search, to use in place of a new one.

        Returns
        -------
        model : estimator
            The fitted step `model`.
        best_params : dict
            The parameters that the search selected, which are empty without a search.
        """
        if best_params is None:
            best_params = search_hyperparameters(self.resampler, self.model, self.search, fold) if self.search else {}
        if self.bag_count:
            best_params = drop_length_params(best_params)
        model = self.model.with_params(best_params)
        pipeline = make_estimator_pipeline(self.resampler, model, copy.replace(fold.context, bag_count=self.bag_count))
        restart_timeout()
        pipeline.fit(fold.get_fit_input(model), fold.y_train)
        return pipeline["model"], best_params

    def fit_and_predict(self, fold: PreprocessedFold, best_params: Params | None = None) -> tuple[Any, FoldResult]:
        """Fit as `fit` does, and predict the test rows and a sample of the training rows."""
        task = fold.task
        make_estimator_pipeline(self.resampler, self.model, fold.context)  # keeps library imports out of the fit time

        fit_start_time = time.perf_counter()
        model, best_params = self.fit(fold, best_params)
        predict_start_time = time.perf_counter()
        y_score = task.predictor.predict_scores(model, fold.X_test)
        seconds = {
            "impute": fold.imputation_seconds,
            "fit": predict_start_time - fit_start_time,
            "predict": time.perf_counter() - predict_start_time,
        }

        strata = task.target.get_strata(fold.y_train)
        sample_indices, sample_weight = sample_stratified_indices(strata, MAX_TRAINING_SCORE_ROWS, fold.context.seed)
        if WEIGHT_COLUMN in fold.train_metadata:
            sample_weight = sample_weight * fold.train_metadata[WEIGHT_COLUMN].to_numpy()[sample_indices]
        train_y_score = task.predictor.predict_scores(model, fold.X_train.iloc[sample_indices])

        training_row_count = len(fold.y_train)
        row_counts = {"rows_kept": getattr(model, "rows_kept_", training_row_count)}
        row_counts |= task.summarizer.count_training_rows(fold.y_train, model)
        tuned_model = self.model.with_params(best_params)
        result = FoldResult(
            y_score=y_score.astype(task.predictor.score_dtype),
            y_train=fold.y_train[sample_indices],
            train_y_score=train_y_score.astype(task.predictor.score_dtype),
            train_sample_weight=sample_weight,
            row_counts=row_counts,
            seconds=seconds,
            best_params=best_params,
            model_stores_rows=contains_training_rows("model", tuned_model, model, training_row_count),
            imputer_stores_rows=fold.imputer_stores_rows,
            selected_columns=fold.selected_columns,
            coefficients=get_coefficients(model, task.target.output_names, task.target.focus_index),
        )
        return model, result


def train_folds(
    trainer: Trainer, preprocessed_folds: Iterable[PreprocessedFold], *, keep_first_model: bool
) -> list[FoldResult]:
    """Fit and predict on each fold. With `keep_first_model`, the first result holds its fitted model."""
    results = []
    for index, fold in enumerate(preprocessed_folds):
        model, result = trainer.fit_and_predict(fold)
        if keep_first_model and index == 0:
            result.model = CompressedPickle.from_object(model)
        results.append(result)
    return results
