"""The final model, which maps rows of features to calibrated predictions.

Every prediction imports this module, so it imports nothing that only training or explanation needs.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import InitVar, dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from foldwise.config.axes import get_preprocessor_name, parse_pipeline_name
from foldwise.data.preprocessor import DataPreprocessor
from foldwise.ensemble.weighted import WeightedEnsemble
from foldwise.inspection.drift import TrainingProfile
from foldwise.inspection.overlap import TrainingRowFilter
from foldwise.metrics.base import Metric
from foldwise.metrics.estimate import Estimate
from foldwise.pipeline.grid import PipelineSpec
from foldwise.postprocessing.intervals import IntervalEstimator
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.task import Task

PREDICTION_CHUNK_ROWS = 10_000


@dataclass
class FittedPipeline:
    """One pipeline, refitted on all labelled rows.

    Attributes
    ----------
    spec : PipelineSpec
        The pipeline's definition.
    preprocessor : Pipeline
        The fitted encoder, feature set (if any) and imputer.
    estimator : estimator
        The fitted model.
    background : DataFrame
        A few preprocessed synthetic rows, which SHAP values are measured against.
    best_params : dict
        The hyperparameters that a search selected; empty without a search.
    selected_columns : list of str or None
        The columns that the feature set selected or constructed.
    """

    spec: PipelineSpec
    preprocessor: Pipeline
    estimator: BaseEstimator
    background: pd.DataFrame
    best_params: dict[str, Any]
    selected_columns: list[str] | None


@dataclass(kw_only=True)
class FinalModel:
    """The fitted ensemble, with everything needed to read, check and score new rows.

    Parameters
    ----------
    data_preprocessor : DataPreprocessor
        Converts raw tables to features.
    task : Task
        The task, fitted to the target.
    ensemble : WeightedEnsemble
        Combines the outputs of the pipelines.
    fitted_pipelines : sequence of FittedPipeline
        The pipelines of `ensemble`. They are stored as the three attributes below.
    interval_estimator : IntervalEstimator
        Adds prediction intervals, if the task has them.
    metric : Metric
        The primary metric.
    estimate : Estimate
        The cross-validated score, which scores on new rows are compared with.
    training_profile : TrainingProfile
        The reference for drift detection.
    training_row_filter : TrainingRowFilter
        Detects a batch that contains training rows.
    synthetic_rows : DataFrame
        A few rows that follow the marginal distributions of the training features.
    subgroups : list of str
        The columns by which new rows are scored separately.
    group_column : str or None
        The column that identifies groups of dependent rows, if the folds kept them apart.
    time_column : str or None, default=None
        The column by which the folds were ordered in time, if they were.
    is_generated : bool
        Whether the model was trained on the generated example data.
    model_id : str, default=""
        A hash that identifies the fitted model.

    Attributes
    ----------
    estimators : dict of str to estimator
        The fitted models, by pipeline name.
    preprocessors : dict of str to Pipeline
        The fitted preprocessors, by preprocessor name. Pipelines with the same feature set and imputer share one.
    backgrounds : dict of str to DataFrame
        The SHAP backgrounds, by preprocessor name.
    """

    data_preprocessor: DataPreprocessor
    task: Task
    ensemble: WeightedEnsemble
    fitted_pipelines: InitVar[Sequence[FittedPipeline]]
    interval_estimator: IntervalEstimator
    metric: Metric
    estimate: Estimate
    training_profile: TrainingProfile
    training_row_filter: TrainingRowFilter
    synthetic_rows: pd.DataFrame
    subgroups: list[str]
    group_column: str | None
    time_column: str | None = None
    is_generated: bool
    model_id: str = ""

    def __post_init__(self, fitted_pipelines: Sequence[FittedPipeline]) -> None:
        self.estimators: dict[str, BaseEstimator] = {}
        self.preprocessors: dict[str, Pipeline] = {}
        self.backgrounds: dict[str, pd.DataFrame] = {}
        for pipeline in fitted_pipelines:
            preprocessor_name = get_preprocessor_name(pipeline.spec.name)
            self.estimators[pipeline.spec.name] = pipeline.estimator
            self.preprocessors[preprocessor_name] = pipeline.preprocessor
            self.backgrounds[preprocessor_name] = pipeline.background

    @property
    def weight_column(self) -> str | None:
        """The config's `sample_weight`. It is an auxiliary column of `data_preprocessor`, and never required."""
        return self.data_preprocessor.config.sample_weight

    def predict(self, features: pd.DataFrame, n_threads: int = 1) -> Predictions:
        """Predict rows of features.

        Parameters
        ----------
        features : DataFrame
            The output of `data_preprocessor`, as `PreprocessedRows.to_pipeline_input` returns it.
        n_threads : int, default=1
            The number of threads. The rows are predicted in chunks, which bounds the memory, and the model libraries
            release the GIL, so the chunks can run in parallel.

        Returns
        -------
        Predictions
            For classification, the calibrated probabilities and the class indices. For regression, `y_score` has the
            prediction and its two bounds, and `y_pred` the prediction.
        """
        if features.empty:
            empty = Predictions(np.zeros((0, self.task.target.n_outputs)), np.zeros(0, dtype=int))
            return self.interval_estimator.add_intervals(features, empty)
        preprocess_rows = self.create_batch_preprocessor(features)

        def predict_chunk(chunk: slice) -> Predictions:
            predictions = self.predict_preprocessed(preprocess_rows(chunk))
            return self.interval_estimator.add_intervals(features.iloc[chunk], predictions)

        chunks = list_chunks(len(features), PREDICTION_CHUNK_ROWS)
        return Predictions.concatenate(_map_in_threads(predict_chunk, chunks, n_threads))

    def create_batch_preprocessor(
        self, features: pd.DataFrame
    ) -> Callable[[slice | np.ndarray], dict[str, pd.DataFrame]]:
        """Return a function from row positions in `features` to those rows of `preprocess_features(features)`.

        An imputer with raw columns reads other rows of the batch, so the batch is then preprocessed whole, and once.
        """
        if not self.data_preprocessor.raw_sources_:
            return lambda indices: self.preprocess_features(features.iloc[indices])
        tables = self.preprocess_features(features)
        return lambda indices: {name: table.iloc[indices] for name, table in tables.items()}

    def preprocess_features(self, features: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """Return the output of each preprocessor for `features`, by preprocessor name."""
        feature_sets = {
            get_preprocessor_name(name): parse_pipeline_name(name)["feature_set"] for name in self.estimators
        }
        # The preprocessors of one feature set were fitted on the same rows, so they differ only in the last step.
        encoders = {feature_sets[name]: preprocessor[:-1] for name, preprocessor in self.preprocessors.items()}
        encoded = {feature_set: encoder.transform(features) for feature_set, encoder in encoders.items()}
        return {
            name: preprocessor["imputer"].transform(encoded[feature_sets[name]])
            for name, preprocessor in self.preprocessors.items()
        }

    def predict_preprocessed(self, tables: Mapping[str, pd.DataFrame], n_threads: int = 1) -> Predictions:
        """Predict from the result of `preprocess_features`, without intervals. The threads share the estimators."""

        def predict_scores(pipeline_name: str) -> np.ndarray:
            X = tables[get_preprocessor_name(pipeline_name)]
            return self.task.predictor.predict_scores(self.estimators[pipeline_name], X)

        y_scores = _map_in_threads(predict_scores, self.estimators, n_threads)
        return self.ensemble.predict(dict(zip(self.estimators, y_scores, strict=True)))


def list_chunks(row_count: int, max_rows: int) -> list[slice]:
    """Split `row_count` rows into consecutive slices of at most `max_rows` rows."""
    return [slice(start, start + max_rows) for start in range(0, row_count, max_rows)]


def _map_in_threads[T, R](function: Callable[[T], R], items: Iterable[T], n_threads: int) -> list[R]:
    if n_threads == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(n_threads) as executor:
        return list(executor.map(function, items))
