"""SHAP values of a pipeline, aggregated to the input columns."""

from collections import ChainMap
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.features.schema import FeatureSchema
from foldwise.inspection.exact_shap import find_exact_explainer
from foldwise.inspection.permutation_shap import PIPELINE_BACKGROUND_SIZE, compute_permutation_shap
from foldwise.inspection.source_columns import get_source_columns, get_source_indices
from foldwise.model_selection.preprocessing import PreprocessedFold
from foldwise.tasks.task import Task
from foldwise.utils.sampling import sample_indices

# The linear explainer's background is the mean of at most this many training rows.
MAX_TRAINING_ROWS = 5_000


@dataclass
class ShapExplanation:
    """SHAP values by input column, with the data that a beeswarm plot needs.

    Attributes
    ----------
    columns : list of str
        The input columns and the constructed columns.
    output_names : list of str
        The classes, or the name of a numeric target.
    values : ndarray of shape (n_samples, n_columns, n_outputs)
        The SHAP values.
    value_ranks : ndarray of shape (n_samples, n_columns)
        The rank of each feature value within its column, scaled to [0, 1]. NaN for a column without an order.
    missing_mask : ndarray of shape (n_samples, n_columns)
        Whether the feature value was missing before imputation.
    unit : str
        The unit of `values`, such as "log-odds".
    focus_index : int
        The output to plot where only one is shown.
    """

    columns: list[str]
    output_names: list[str]
    values: np.ndarray
    value_ranks: np.ndarray
    missing_mask: np.ndarray
    unit: str
    focus_index: int

    @classmethod
    def from_values(
        cls, values: np.ndarray, *, unit: str, tables: Sequence[pd.DataFrame], missing_mask: pd.DataFrame, task: Task
    ) -> Self:
        """Create an explanation from SHAP values and the rows that they explain.

        Parameters
        ----------
        values : ndarray of shape (n_samples, n_columns, n_outputs)
            The SHAP values of the source columns of `tables`.
        unit : str
            The unit of `values`.
        tables : sequence of DataFrame
            The explained rows after preprocessing, one table per preprocessor.
        missing_mask : DataFrame
            Which input values were missing. A column that it lacks counts as complete.
        task : Task
            The task, which names the outputs.
        """
        columns = get_source_columns(tables)
        ranks_by_column = ChainMap(*map(_compute_value_ranks, tables))
        undefined_ranks = np.full(len(values), np.nan)
        return cls(
            columns=columns,
            output_names=task.target.output_names,
            values=values.astype(task.predictor.score_dtype),
            value_ranks=np.column_stack([ranks_by_column.get(column, undefined_ranks) for column in columns]),
            missing_mask=missing_mask.reindex(columns=columns, fill_value=False).to_numpy(bool),
            unit=unit,
            focus_index=task.target.focus_index,
        )

    def compute_importance(self) -> pd.DataFrame:
        """Return the mean absolute SHAP value of each column (index) and output, the most important column first."""
        importance = pd.DataFrame(np.abs(self.values).mean(axis=0), index=self.columns, columns=self.output_names)
        order = np.argsort(-importance.mean(axis=1).to_numpy(), kind="stable")
        return importance.iloc[order]


def explain_pipeline(model: Any, fold: PreprocessedFold, *, max_rows: int) -> ShapExplanation:
    """Compute SHAP values on test rows, with a model-specific explainer if there is one and by permutation otherwise.

    Parameters
    ----------
    model : estimator
        The resampler and model of a pipeline, fitted on the training rows of `fold`.
    fold : PreprocessedFold
        The preprocessed training and test rows.
    max_rows : int
        The maximum number of test rows to explain.

    Returns
    -------
    ShapExplanation
    """
    random_state = fold.context.seed
    task = fold.task
    test_indices = sample_indices(len(fold.X_test), max_rows, random_state)
    X = fold.X_test.iloc[test_indices]
    X_train = fold.X_train.iloc[sample_indices(len(fold.X_train), MAX_TRAINING_ROWS, random_state)]

    wrapper_unit = ""
    if hasattr(model, "transform_inputs"):  # a class-weight or log-target wrapper: explain the model inside it
        X = model.transform_inputs(X)
        X_train = model.transform_inputs(X_train)
        wrapper_unit = model.shap_unit
        model = model.estimator_

    explainer = find_exact_explainer(model)
    if explainer is None:
        background = X_train.iloc[sample_indices(len(X_train), PIPELINE_BACKGROUND_SIZE, random_state)]
        values = compute_permutation_shap(
            lambda tables: task.predictor.predict_scores(model, *tables), [X], [background]
        )
        unit = task.target.output_unit
    else:
        encoded_values, unit = explainer(model.estimator_, model.encode_inputs(X), model.encode_inputs(X_train))
        encoded_values, unit = model.align_shap_values(encoded_values, unit, task.target.n_outputs)
        schema = FeatureSchema.from_frame(fold.X_train)
        values = _sum_by_source_column(encoded_values, schema, model.numeric_encoder_.feature_indices)

    missing_mask = fold.test_missing_mask.iloc[test_indices]
    return ShapExplanation.from_values(
        values, unit=wrapper_unit or unit, tables=[X], missing_mask=missing_mask, task=task
    )


def _sum_by_source_column(encoded_values: np.ndarray, schema: FeatureSchema, feature_indices: np.ndarray) -> np.ndarray:
    """Reduce SHAP values from shape (n_samples, n_dimensions, n_outputs) to (n_samples, n_columns, n_outputs).

    `feature_indices`, of shape (n_dimensions,), is the index in `schema` of each encoded dimension's feature.
    """
    n_samples, _, n_outputs = encoded_values.shape
    source_indices = get_source_indices(schema, schema.sources)[feature_indices]
    values = np.zeros((len(schema.sources), n_samples, n_outputs))
    np.add.at(values, source_indices, encoded_values.swapaxes(0, 1))
    return values.swapaxes(0, 1)


def _compute_value_ranks(X: pd.DataFrame) -> dict[Hashable, np.ndarray]:
    """Return ranks scaled to [0, 1] for each source column whose order a feature of `X` preserves."""
    schema = FeatureSchema.from_frame(X)
    ranks = pd.DataFrame(schema.to_matrix(X)).rank()
    scaled_ranks = np.array((ranks - ranks.min()) / (ranks.max() - ranks.min()))
    ranks_by_column: dict[Hashable, np.ndarray] = {}
    for index, feature in enumerate(schema.features):
        is_ordered = not feature.is_nominal or _is_binary(X.iloc[:, index])
        is_monotonic_in_source = feature.name in (feature.source, f"log({feature.source})")
        if is_ordered and is_monotonic_in_source:
            ranks_by_column[feature.source] = scaled_ranks[:, index]
    return ranks_by_column


def _is_binary(values: pd.Series) -> bool:
    return values.cat.categories.size <= 2
