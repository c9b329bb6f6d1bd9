"""Refitting of a selected pipeline on the whole development set, or on given splits."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from foldwise.ensemble.model import FittedPipeline
from foldwise.ensemble.synthetic_rows import make_synthetic_rows
from foldwise.features.schema import FeatureSchema
from foldwise.model_selection.splits import Split
from foldwise.model_selection.training import Trainer
from foldwise.model_selection.training_data import TrainingData
from foldwise.pipeline.grid import PipelineSpec
from foldwise.utils.frames import assign_columns


def refit_pipeline(pipeline: PipelineSpec, data: TrainingData) -> FittedPipeline:
    """Fit `pipeline` on the development set of `data`, including its hyperparameter search if it has one."""
    indices = data.folds.development_indices
    split = Split(train_indices=indices, test_indices=indices[:0])
    inner_fold_count = pipeline.search.folds if pipeline.search else 0
    preprocessor, fold = data.make_fold_preprocessor_for(pipeline).preprocess(split, inner_fold_count)
    estimator, best_params = Trainer.from_spec(pipeline).fit(fold)
    features = data.dataset.labelled.to_pipeline_input().iloc[indices]
    return FittedPipeline(
        spec=pipeline,
        preprocessor=preprocessor,
        estimator=estimator,
        background=_make_background(preprocessor, features, fold.X_train, pipeline.seed),
        best_params=best_params,
        selected_columns=fold.selected_columns,
    )


def predict_test_rows(pipeline: PipelineSpec, data: TrainingData, splits: Iterable[Split]) -> list[np.ndarray]:
    """Fit `pipeline`, with its search if it has one, on each split, and return its output for the test rows."""
    inner_fold_count = pipeline.search.folds if pipeline.search else 0
    preprocessor = data.make_fold_preprocessor_for(pipeline)
    y_scores = []
    for split in splits:
        _, fold = preprocessor.preprocess(split, inner_fold_count)
        estimator, _ = Trainer.from_spec(pipeline).fit(fold)
        y_scores.append(fold.task.predictor.predict_scores(estimator, fold.X_test))
    return y_scores


def _make_background(
    preprocessor: Pipeline, features: pd.DataFrame, X_train: pd.DataFrame, random_state: int
) -> pd.DataFrame:
    """Preprocess synthetic rows into a SHAP background.

    The ratio of two independently shuffled values would be unrealistic, so a constructed column takes its own
    quantiles from `X_train`, the preprocessed `features`.
    """
    background = preprocessor.transform(make_synthetic_rows(features, random_state))
    constructed_names = [
        feature.name for feature in FeatureSchema.from_frame(background).features if feature.source not in features
    ]
    return assign_columns(background, make_synthetic_rows(X_train[constructed_names], random_state))
