"""SHAP values of the final model, and the reasons for single predictions that are derived from them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.data.raw_columns import drop_raw_columns
from foldwise.data.rows import PreprocessedRows
from foldwise.ensemble.model import FinalModel, list_chunks
from foldwise.inspection.permutation_shap import compute_permutation_shap
from foldwise.inspection.shap_values import ShapExplanation
from foldwise.tasks.task import Task
from foldwise.utils.class_count import compute_class_factor
from foldwise.utils.formatting import format_feature_value, format_number
from foldwise.utils.frames import assign_columns
from foldwise.utils.sampling import sample_indices

REASON_COUNT = 3
REASON_COLUMNS = [f"reason_{number}" for number in range(1, REASON_COUNT + 1)]
REASON_CHUNK_ROWS = 500
STRENGTH_DECIMALS = 9
MIN_NEW_ROWS = 50
MAX_SAMPLE_ROWS = 500  # divided by the class factor, since a booster predicts with a tree per class and round
MAX_SAMPLE_VALUES = 14_000  # rows × columns
MAX_SAMPLE_FACTOR = 5  # relative to the rows that are explained per pipeline
MAX_FULL_SAMPLE_COLUMNS = 800  # beyond it the sample shrinks, so that the time stays linear in the columns


@dataclass
class ModelExplanation:
    """The SHAP values of the final model on a sample of rows.

    Attributes
    ----------
    explanation : ShapExplanation
        The SHAP values.
    features : DataFrame
        The sampled rows before preprocessing, with the constructed columns.
    sample_description : str
        The origin of the rows, worded to follow their count.
    tables : list of DataFrame
        The sampled rows after each preprocessor.
    """

    explanation: ShapExplanation
    features: pd.DataFrame
    sample_description: str
    tables: list[pd.DataFrame]


def explain_predictions(
    model: FinalModel, features: pd.DataFrame, n_threads: int = 1
) -> tuple[ShapExplanation, pd.DataFrame]:
    """Compute the SHAP values of the model's calibrated output.

    Returns
    -------
    explanation : ShapExplanation
        The SHAP values of each row of `features`.
    features : DataFrame
        The rows, with the columns that the model's feature sets construct.
    """
    return _explain_preprocessed(model, features, model.preprocess_features(features), n_threads)


def _explain_preprocessed(
    model: FinalModel, features: pd.DataFrame, preprocessed: Mapping[str, pd.DataFrame], n_threads: int = 1
) -> tuple[ShapExplanation, pd.DataFrame]:
    """Do as `explain_predictions` for a part of a batch, given its `preprocessed` rows."""

    def predict_scores(perturbed_tables: list[pd.DataFrame]) -> np.ndarray:
        tables_by_name = dict(zip(model.preprocessors, perturbed_tables, strict=True))
        return model.predict_preprocessed(tables_by_name, n_threads).y_score

    tables = list(preprocessed.values())
    shap_values = compute_permutation_shap(predict_scores, tables, list(model.backgrounds.values()))
    extended_features = _add_constructed_columns(model, features)
    explanation = ShapExplanation.from_values(
        shap_values,
        unit=model.task.target.output_unit,
        tables=tables,
        missing_mask=extended_features.isna(),
        task=model.task,
    )
    return explanation, extended_features


def explain_sample(
    model: FinalModel,
    new_rows: PreprocessedRows,
    labelled_rows: PreprocessedRows,
    *,
    rows_per_pipeline: int,
    random_state: int,
    shard_index: int = 0,
    shard_count: int = 1,
) -> ModelExplanation | None:
    """Explain a sample of rows, preferably of rows that the model was not trained on.

    Parameters
    ----------
    model : FinalModel
        The model to explain.
    new_rows : PreprocessedRows
        The rows to predict. They are sampled if there are enough of them.
    labelled_rows : PreprocessedRows
        The rows that are sampled otherwise.
    rows_per_pipeline : int
        The number of rows that are explained for each pipeline of the grid. A stable ranking of the features requires
        more, so up to `MAX_SAMPLE_FACTOR` times as many are sampled from a narrow table. Fewer are sampled from a table
        of more than `MAX_FULL_SAMPLE_COLUMNS` columns.
    random_state : int
        The seed of the sample.
    shard_index, shard_count : int, default=0 and 1
        Which of how many consecutive parts of the sample to explain. `merge_shards` combines the results.

    Returns
    -------
    ModelExplanation or None
        None if the shard has no row.
    """
    column_count = new_rows.features.shape[1]
    min_size = np.ceil(rows_per_pipeline * min(MAX_FULL_SAMPLE_COLUMNS / column_count, 1))
    sample_size = int(np.clip(MAX_SAMPLE_VALUES / column_count, min_size, MAX_SAMPLE_FACTOR * rows_per_pipeline))
    sample_size = min(sample_size, round(MAX_SAMPLE_ROWS / compute_class_factor(model.task.target.n_outputs)))
    required_new_rows = max(MIN_NEW_ROWS, min(sample_size, len(labelled_rows.ids)) / 2)
    if len(new_rows.ids) >= required_new_rows:
        rows = new_rows
        sample_description = "of the rows to predict"
    else:
        rows = labelled_rows
        sample_description = "labelled rows"
    indices = np.array_split(sample_indices(len(rows.ids), sample_size, random_state), shard_count)[shard_index]
    if not len(indices):
        return None
    batch = rows.to_pipeline_input()
    preprocessed = model.create_batch_preprocessor(batch)(indices)
    explanation, features = _explain_preprocessed(model, batch.iloc[indices], preprocessed)
    return ModelExplanation(explanation, features, sample_description, list(preprocessed.values()))


def merge_shards(results: Iterable[ModelExplanation | None], task: Task) -> ModelExplanation:
    """Concatenate results of `explain_sample` for a model of `task`, and rank the feature values among all rows."""
    shards = [shard for shard in results if shard is not None]
    features = pd.concat([shard.features for shard in shards])
    tables = [pd.concat(parts) for parts in zip(*(shard.tables for shard in shards), strict=True)]
    explanation = ShapExplanation.from_values(
        np.concatenate([shard.explanation.values for shard in shards]),
        unit=task.target.output_unit,
        tables=tables,
        missing_mask=features.isna(),
        task=task,
    )
    return ModelExplanation(explanation, features, shards[0].sample_description, tables)


def build_reason_table(
    model: FinalModel, features: pd.DataFrame, y_pred: np.ndarray, n_threads: int = 1
) -> pd.DataFrame:
    """List the features that contribute most to each prediction, as `column = value (+effect)`.

    `features` must be indexed by position in `y_pred`. The result has `REASON_COLUMNS`, padded with empty strings.
    """
    if features.empty:
        return pd.DataFrame([], columns=REASON_COLUMNS)
    reasons = []
    preprocess_rows = model.create_batch_preprocessor(features)
    for indices in list_chunks(len(features), REASON_CHUNK_ROWS):
        chunk = features.iloc[indices]
        explanation, extended_features = _explain_preprocessed(model, chunk, preprocess_rows(indices), n_threads)
        feature_values = extended_features[explanation.columns].to_numpy(object)
        for row, shap_values, prediction in zip(feature_values, explanation.values, y_pred[chunk.index], strict=True):
            strengths, effects = model.task.formatter.get_row_attributions(shap_values, prediction)
            reasons.append(_format_reasons(explanation.columns, row, strengths, effects))
    return pd.DataFrame(reasons, columns=REASON_COLUMNS)


def _add_constructed_columns(model: FinalModel, features: pd.DataFrame) -> pd.DataFrame:
    constructed: dict[str, np.ndarray] = {}
    for preprocessor in model.preprocessors.values():
        feature_set = preprocessor.named_steps.get("features")
        if hasattr(feature_set, "compute_pair_values"):
            constructed |= feature_set.compute_pair_values(preprocessor["encoder"].transform(features))
    return assign_columns(drop_raw_columns(features), constructed)


def _format_reasons(columns: list[str], values: np.ndarray, strengths: np.ndarray, effects: np.ndarray) -> list[str]:
    """Format the `REASON_COUNT` strongest reasons of one row. Each array has shape (n_columns,)."""
    # A rounding error depends on the other rows of the batch, so it must neither be a reason nor break a tie.
    strengths = (strengths / (np.abs(strengths).max() or 1)).round(STRENGTH_DECIMALS)
    strongest_indices = np.argsort(-strengths, kind="stable")[:REASON_COUNT].tolist()
    reasons = [
        f"{columns[index]} = {_format_value(values[index])} ({_format_effect(effects[index])})"
        for index in strongest_indices
        if strengths[index] > 0
    ]
    padding = [""] * (REASON_COUNT - len(reasons))
    return reasons + padding


def _format_effect(effect: float) -> str:
    sign = "+" if effect > 0 else ""
    return sign + format_number(effect)


def _format_value(value: object) -> str:
    if pd.isna(value):
        return "missing"
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    if isinstance(value, float):
        return format_feature_value(value)
    return str(value)
