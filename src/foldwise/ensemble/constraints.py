"""Verification of the config's `monotone` on the assembled model, by sweeping each constrained column."""

import numpy as np
import pandas as pd

from foldwise.data.dataset import Dataset
from foldwise.data.monotone import SIGNS
from foldwise.data.rows import PreprocessedRows
from foldwise.data.schema.columns import UNFILLED_PREFIX, ColumnSchema
from foldwise.data.schema.dtypes import convert_dates_to_days
from foldwise.ensemble.model import FinalModel
from foldwise.ensemble.summary import ConstraintCheck
from foldwise.errors import InputError
from foldwise.features.numeric import get_observed_values
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.frames import assign_columns
from foldwise.utils.sampling import sample_indices

MAX_CHECKED_ROWS = 200
SWEEP_QUANTILES = np.linspace(0, 1, 13)
# The sweep extends beyond each end of the training range by these multiples of the range.
EXTRAPOLATION_FACTORS = np.array([0.5, 100])
ROUNDING_TOLERANCE = 1e-9  # relative to the largest output


def verify_constraints(model: FinalModel, dataset: Dataset, random_state: int) -> list[ConstraintCheck]:
    """Sweep each constrained column on a sample of the training rows, from the parsed inputs to the decision.

    Raises
    ------
    InputError
        If the probability, the decision or the predicted value of any row moves against a constraint.
    """
    directions = model.data_preprocessor.constraints_.directions
    if not directions:
        return []
    inputs = _restore_inputs(dataset)
    indices = sample_indices(len(inputs), MAX_CHECKED_ROWS, random_state)
    rows = inputs.iloc[indices].reset_index(drop=True)
    raw_columns = dataset.labelled.raw_columns
    if raw_columns is not None:
        raw_columns = raw_columns.iloc[indices].reset_index(drop=True)

    target = model.task.target
    checks = []
    for name, direction in directions.items():
        values = _list_sweep_values(inputs[name], dataset.preprocessor.input_columns_.get(name))
        predictions = _predict_sweep(model, rows, raw_columns, name, values)
        outputs = [predictions.y_score[:, target.focus_index], target.is_event(predictions.y_pred)]
        violation_masks = [_find_violations(output.reshape(len(values), -1), SIGNS[direction]) for output in outputs]
        violation_count = int(np.any(violation_masks, axis=0).sum())
        if violation_count:
            raise InputError(
                f"The final model is not {direction} in {name!r} on {violation_count} of {len(rows)} checked rows, so "
                f"it is not saved. Remove the pipeline that breaks `monotone`: {', '.join(model.estimators)}."
            )
        checks.append(
            ConstraintCheck(
                column=name,
                direction=direction,
                toward=target.output_names[target.focus_index],
                checked_rows=len(rows),
                violations=violation_count,
            )
        )
    return checks


def _restore_inputs(dataset: Dataset) -> pd.DataFrame:
    """Return the labelled rows as parsed values, with the features as they were before the imputation rules."""
    labelled = dataset.labelled
    features = labelled.features if labelled.unfilled_features is None else labelled.unfilled_features
    inputs = convert_dates_to_days(pd.concat([features, dataset.excluded_columns], axis=1))
    for name, values in inputs.select_dtypes("category").items():
        inputs[name] = values.cat.as_unordered()
    for column in dataset.preprocessor.feature_columns_:
        input_column = dataset.preprocessor.input_columns_.get(column.name)
        if column.flag_digest and input_column and input_column.is_numeric:  # only a hash of its number is stored
            inputs[column.name] = np.nan
    return inputs


def _list_sweep_values(values: pd.Series, column: ColumnSchema | None) -> np.ndarray | pd.Categorical:
    """Return ascending values: all categories, or else quantiles, zero, and numbers outside the training range."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        if column is None:  # the model does not read it
            return pd.Categorical(values.cat.categories)
        return pd.Categorical([label for label in column.categories.values() if label in column.category_labels])
    quantiles = np.quantile(get_observed_values(values.to_numpy(float)), SWEEP_QUANTILES)
    distances = EXTRAPOLATION_FACTORS * np.ptp(quantiles)
    return np.unique([0, *quantiles, *(quantiles[0] - distances), *(quantiles[-1] + distances)])


def _predict_sweep(
    model: FinalModel,
    rows: pd.DataFrame,
    raw_columns: pd.DataFrame | None,
    name: str,
    values: np.ndarray | pd.Categorical,
) -> Predictions:
    """Predict all `rows` with column `name` set to the first of `values`, then to the second, and so on."""
    row_indices = np.tile(np.arange(len(rows)), len(values))
    swept_values = values.repeat(len(rows))
    frame = assign_columns(rows.iloc[row_indices].reset_index(drop=True), {name: swept_values})
    preprocessed: PreprocessedRows = model.data_preprocessor.transform_parsed(frame)
    if raw_columns is not None:
        preprocessed.raw_columns = raw_columns.iloc[row_indices].reset_index(drop=True)
    features = preprocessed.to_pipeline_input()
    if any(feature.name == name for feature in model.data_preprocessor.config.features):
        # A derived feature has just been computed from its terms again.
        features = assign_columns(
            features, dict.fromkeys(features.filter([name, UNFILLED_PREFIX + name]), swept_values)
        )
    if not model.data_preprocessor.raw_sources_:
        return model.predict_preprocessed(model.preprocess_features(features))
    # An imputer with raw columns reads the other rows of a batch, which must not include copies of a row.
    batches = np.split(np.arange(len(features)), len(values))
    return Predictions.concatenate(
        [model.predict_preprocessed(model.preprocess_features(features.iloc[batch])) for batch in batches]
    )


def _find_violations(outputs: np.ndarray, sign: int) -> np.ndarray:
    """Return a mask of the rows that move against `sign`, given `outputs` of shape (n_values, n_rows)."""
    signed_outputs = sign * outputs.astype(float)
    tolerance = ROUNDING_TOLERANCE * np.abs(signed_outputs).max()
    return np.asarray((np.diff(signed_outputs, axis=0) < -tolerance).any(axis=0))
