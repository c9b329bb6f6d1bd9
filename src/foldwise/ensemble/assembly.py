"""Assembly of the final model from the refitted pipelines, and of its summary."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise import FORMAT_VERSION
from foldwise.config.tables import FileConfig
from foldwise.data.anonymity import resolve_entities
from foldwise.data.nested_record import describe_nested_record
from foldwise.data.preprocessor import DataPreprocessor
from foldwise.data.raw_columns import format_raw_name
from foldwise.data.redaction import TrainingValues, redact_preprocessor
from foldwise.data.schema.dtypes import convert_dates_to_days
from foldwise.ensemble.contents import list_model_contents
from foldwise.ensemble.model import FinalModel, FittedPipeline
from foldwise.ensemble.selector import EnsembleSelection
from foldwise.ensemble.summary import Baseline, ConstraintCheck, ModelSummary, OperatingPointScores
from foldwise.ensemble.synthetic_rows import make_synthetic_rows, redact_rows
from foldwise.features.encoders import ColumnEncoder, DateEncoder
from foldwise.inspection.drift import ColumnProfile, Proportions, TrainingProfile, measure_match_rates
from foldwise.inspection.overlap import TrainingRowFilter
from foldwise.metrics.base import Metric
from foldwise.metrics.estimate import Estimate
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.training_data import TrainingData
from foldwise.postprocessing.intervals import IntervalEstimator, OutOfFoldRows
from foldwise.tasks.task import Task
from foldwise.utils.hashing import hash_values
from foldwise.utils.object_hashing import hash_object
from foldwise.utils.sampling import sample_indices

# The final model predicts this many training rows, as a reference for drift.
MAX_PROFILED_PREDICTIONS = 1_000


def assemble_final_model(
    fitted_pipelines: Sequence[FittedPipeline],
    selection: EnsembleSelection,
    data: TrainingData,
    *,
    metric: Metric,
    subgroups: list[str],
    predict_file: FileConfig | None,
    coverage: float,
    is_generated: bool,
    code_key: str,
    random_state: int,
) -> FinalModel:
    """Combine the refitted pipelines with the selected ensemble and the data preprocessor.

    Parameters
    ----------
    fitted_pipelines : sequence of FittedPipeline
        The result of `refit_pipeline` for each of `selection.pipelines`.
    selection : EnsembleSelection
        The selected ensemble.
    data : TrainingData
        The data that the pipelines were fitted on.
    metric : Metric
        The primary metric.
    subgroups : list of str
        The columns by which new rows are scored separately.
    predict_file : FileConfig or None
        The file that has the rows to predict, when the model is given a directory.
    coverage : float
        The nominal coverage of the prediction intervals, if the task has them.
    is_generated : bool
        Whether `data` is the generated example data.
    code_key : str
        A hash of the code that the model runs. The model id is a hash of this and of the model's whole state.
    random_state : int
        The seed of the synthetic rows and of the interval estimator.
    """
    data = _remove_unused_rules(data, fitted_pipelines)
    preprocessor = data.dataset.get_preprocessor(subgroups).with_predict_file(predict_file)
    evaluated_names = [*subgroups, *filter(None, [data.dataset.grouping.time_column])]
    preprocessor = _restrict_to_used_inputs(preprocessor, fitted_pipelines, evaluated_names)
    training = _get_training_values(data)
    encoders = [*pipeline.preprocessor["encoder"].encoders_ for pipeline in fitted_pipelines]
    preprocessor = redact_preprocessor(preprocessor, training, _list_encoded_categories(encoders))
    features = data.dataset.labelled.to_pipeline_input()
    synthetic_rows = make_synthetic_rows(features.iloc[data.folds.development_indices], random_state)
    model = FinalModel(
        data_preprocessor=preprocessor,
        task=data.folds.task,
        ensemble=selection.ensemble,
        fitted_pipelines=fitted_pipelines,
        interval_estimator=_fit_interval_estimator(preprocessor, selection, data, coverage, random_state),
        metric=metric,
        estimate=selection.estimate,
        training_profile=_build_training_profile(preprocessor, selection, data, training),
        training_row_filter=_build_training_row_filter(preprocessor, data),
        synthetic_rows=redact_rows(synthetic_rows, preprocessor.feature_columns_, encoders),
        subgroups=subgroups,
        group_column=None if data.folds.splitter.groups is None else data.dataset.grouping.group_column,
        time_column=data.dataset.grouping.time_column,
        is_generated=is_generated,
    )
    y_pred = model.predict(features.iloc[_sample_recent_rows(data.folds, random_state)]).y_pred
    model.training_profile.prediction_rates.append(_measure_prediction_rates(model.task, y_pred))
    model.model_id = hash_values(code_key, hash_object(model))
    return model


def summarize_final_model(
    model: FinalModel,
    fitted_pipelines: Sequence[FittedPipeline],
    selection: EnsembleSelection,
    data: TrainingData,
    *,
    holdout: Estimate | None,
    constraints: Sequence[ConstraintCheck] = (),
) -> ModelSummary:
    """Build the record of the final model.

    Parameters
    ----------
    model : FinalModel
        The result of `assemble_final_model`.
    fitted_pipelines : sequence of FittedPipeline
        Its pipelines.
    selection : EnsembleSelection
        Its ensemble, with the nested predictions.
    data : TrainingData
        The data that it was fitted on.
    holdout : Estimate or None
        The result of `score_holdout`.
    constraints : sequence of ConstraintCheck, default=()
        The result of `verify_constraints`.
    """
    # The task determines which of the optional fields exist.
    optional_fields: dict[str, Any] = {
        **selection.ensemble.decision_rule.describe(model.task.target.output_names),
        **model.interval_estimator.describe(),
    }
    contents = list_model_contents(model, _get_training_values(data))
    entity_lookup_names = [lookup.name for lookup in contents.lookups if lookup.has_entity_rows]
    sample_weight = data.folds.get_weights(selection.row_indices)
    return ModelSummary(
        format_version=FORMAT_VERSION,
        is_generated=model.is_generated,
        model_id=model.model_id,
        metric=model.metric.name,
        estimate=selection.estimate,
        baseline=_score_baseline(model, selection, sample_weight),
        holdout=holdout,
        operating_point=_score_operating_point(model.metric, selection, sample_weight),
        pipeline_weights=selection.ensemble.weights,
        parts_with_training_rows=[*selection.pipelines_with_training_rows, *entity_lookup_names],
        contents=contents,
        columns=model.data_preprocessor.describe_inputs(),
        nested_record=describe_nested_record(model.data_preprocessor),
        excluded_pipelines=selection.excluded_pipelines,
        selected_columns={
            pipeline.spec.name: pipeline.selected_columns for pipeline in fitted_pipelines if pipeline.selected_columns
        },
        best_params={pipeline.spec.name: pipeline.best_params for pipeline in fitted_pipelines if pipeline.best_params},
        constraints=list(constraints),
        weight_column=model.weight_column,
        bag_counts={pipeline.name: pipeline.bag_count for pipeline in selection.pipelines if pipeline.bag_count},
        **optional_fields,
    )


def _get_entities(data: TrainingData, indices: np.ndarray) -> np.ndarray:
    """Return the entity code of each labelled row at `indices`, as the encoders determine it."""
    splitter = data.folds.splitter
    if splitter.entities is not None:
        return splitter.entities[indices]
    return resolve_entities(None if splitter.groups is None else splitter.groups[indices], len(indices))


def _get_training_values(data: TrainingData) -> TrainingValues:
    indices = data.folds.development_indices
    frame = pd.concat([data.dataset.labelled.features, data.dataset.excluded_columns], axis=1)
    entities = _get_entities(data, indices)
    return TrainingValues(convert_dates_to_days(frame.iloc[indices]), entities, data.dataset.grouping.group_column)


def _list_encoded_categories(encoders: Sequence[ColumnEncoder]) -> dict[str, set[Hashable]]:
    categories: dict[str, set[Hashable]] = {}
    for feature in [*encoder.features for encoder in encoders]:
        if feature.categories is not None:
            categories.setdefault(str(feature.name), set()).update(feature.categories.categories)
    return categories


def _remove_unused_rules(data: TrainingData, fitted_pipelines: Sequence[FittedPipeline]) -> TrainingData:
    """If no pipeline uses the imputation rules, return the data without them, so that their inputs are not required."""
    dataset = data.dataset
    uses_rules = any(pipeline.preprocessor["encoder"].certain_fills for pipeline in fitted_pipelines)
    if uses_rules or dataset.labelled.unfilled_features is None:
        return data
    labelled = replace(dataset.labelled, features=dataset.labelled.unfilled_features, unfilled_features=None)
    preprocessor = dataset.preprocessor.without_imputation_rules()
    return replace(data, dataset=replace(dataset, labelled=labelled, preprocessor=preprocessor))


def _restrict_to_used_inputs(
    preprocessor: DataPreprocessor, fitted_pipelines: Sequence[FittedPipeline], evaluated_names: Sequence[str]
) -> DataPreprocessor:
    """Return a preprocessor that neither requires nor derives a column that the pipelines' feature sets exclude."""
    used_names: set[str] = set()
    for pipeline in fitted_pipelines:
        source_names = set(pipeline.preprocessor["imputer"].schema_.sources)
        used_names |= source_names
        for encoder in pipeline.preprocessor["encoder"].encoders_:
            if isinstance(encoder, DateEncoder) and encoder.column_name in source_names:
                used_names.update(map(str, encoder.reference_columns))
    keep_unfilled = not all(pipeline.preprocessor["encoder"].certain_fills for pipeline in fitted_pipelines)
    raw_names = {*map(format_raw_name, pipeline.preprocessor["imputer"].raw_columns_) for pipeline in fitted_pipelines}
    return preprocessor.with_used_inputs(
        used_names, keep_unfilled=keep_unfilled, raw_names=raw_names, evaluated_names=evaluated_names
    )


def _fit_interval_estimator(
    preprocessor: DataPreprocessor, selection: EnsembleSelection, data: TrainingData, coverage: float, random_state: int
) -> IntervalEstimator:
    used_names = [column.name for column in preprocessor.used_feature_columns]
    groups = data.folds.splitter.groups
    rows = OutOfFoldRows(
        features=data.dataset.labelled.to_pipeline_input().iloc[selection.row_indices].filter(used_names),
        y=selection.y_true,
        y_pred=selection.predictions.y_pred,
        fold_sizes=[len(data.folds.splits[fold_index].test_indices) for fold_index in selection.fold_indices],
        entities=_get_entities(data, selection.row_indices),
        groups=None if groups is None else groups[selection.row_indices],
        is_time_ordered=data.folds.splitter.times is not None,
        sample_weight=data.folds.get_weights(selection.row_indices),
    )
    return data.folds.task.predictor.fit_interval_estimator(
        rows, context=data.make_context(random_state), coverage=coverage
    )


def _build_training_profile(
    preprocessor: DataPreprocessor, selection: EnsembleSelection, data: TrainingData, training: TrainingValues
) -> TrainingProfile:
    grouping = data.dataset.grouping
    split_columns = (grouping.time_column, grouping.group_column)
    columns = {
        column.name: ColumnProfile.from_values(
            training.frame[column.name], column, training.entities, is_time=column.name in split_columns
        )
        for column in preprocessor.used_feature_columns
    }
    return TrainingProfile(
        columns=columns,
        match_rates=measure_match_rates(data.dataset.summary.joins, data.dataset.summary.row_count),
        prediction_rates=[_measure_prediction_rates(data.folds.task, selection.predictions.y_pred)],
    )


def _measure_prediction_rates(task: Task, y_pred: np.ndarray) -> Proportions:
    return Proportions.from_counts(task.summarizer.count_predictions(y_pred), len(y_pred))


def _sample_recent_rows(folds: Folds, random_state: int) -> np.ndarray:
    """Return a sample of the development set or, with time-ordered folds, of its latest period."""
    indices = folds.development_indices if folds.splitter.times is None else folds.splits[-1].test_indices
    return np.asarray(indices[sample_indices(len(indices), MAX_PROFILED_PREDICTIONS, random_state)])


def _build_training_row_filter(preprocessor: DataPreprocessor, data: TrainingData) -> TrainingRowFilter:
    indices = data.folds.development_indices
    used_names = [column.name for column in preprocessor.used_feature_columns]
    groups = data.folds.splitter.groups
    return TrainingRowFilter.from_features(
        data.dataset.labelled.features[used_names].iloc[indices], None if groups is None else groups[indices]
    )


def _score_baseline(model: FinalModel, selection: EnsembleSelection, sample_weight: np.ndarray | None) -> Baseline:
    predictions = model.task.scorer.predict_baseline(selection.y_true, model.metric, sample_weight)
    return Baseline(
        score=model.metric.score(selection.y_true, predictions, sample_weight),
        policy=model.task.scorer.describe_baseline(predictions, model.metric),
    )


def _score_operating_point(
    metric: Metric, selection: EnsembleSelection, sample_weight: np.ndarray | None
) -> OperatingPointScores | None:
    if metric.operating_point is None:
        return None
    rates = metric.operating_point.compute_rates(selection.y_true, selection.predictions.y_pred, sample_weight)
    return OperatingPointScores.from_dict(rates)
