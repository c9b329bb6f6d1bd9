"""One model's predictions for a labelled batch, in a form that is independent of the code that the model runs on."""

import json
import pickle
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.ensemble.model import FinalModel
from foldwise.errors import InputError
from foldwise.inspection.overlap import FilterMatches
from foldwise.postprocessing.predictions import Predictions
from foldwise.serving.batch import THREAD_COUNT, BatchSource
from foldwise.serving.bundled_code import can_run_in_process, run_bundled_python
from foldwise.serving.metadata import CODE_DIRECTORY, read_model_metadata
from foldwise.serving.persistence import load_model
from foldwise.serving.results import ModelReference
from foldwise.tasks.base import TaskName

SCORING_PROCESS_SCRIPT = Path(__file__).with_name("scoring_process.py")
COST_METRIC_NAME = "cost"


@dataclass(frozen=True, kw_only=True)
class ScoredBatch:
    """The rows of a batch as one model has read and predicted them.

    Attributes
    ----------
    model : ModelReference
        The model.
    task_name, target_name : str
        Its config's `task` and `target`.
    output_names : list of str
        Its classes, or the name of a numeric target.
    id_column, group_column, time_column : str or None
        The columns that identify a row, its group and its time, if the model has them.
    weight_column : str or None
        Its config's `sample_weight`.
    metric_name : str or None
        Its primary metric. Format 1 does not store it.
    costs : ndarray of shape (n_classes, n_classes) or None
        With `metric: cost`, the cost by true class and predicted class.
    ids : Series of shape (n_samples,)
        The ids as written, or the row numbers.
    features : DataFrame of shape (n_samples, n_features)
        The features.
    auxiliary : DataFrame
        The target, weight and group columns, as far as the batch has them. Format 1 reads neither.
    y_score, y_pred : ndarray
        See `Predictions`.
    filter_matches : FilterMatches or None
        The result of the model's `TrainingRowFilter`. Formats 1 and 2 have none.
    """

    model: ModelReference
    task_name: TaskName
    target_name: str
    output_names: list[str]
    id_column: str | None
    group_column: str | None = None
    time_column: str | None = None
    weight_column: str | None = None
    metric_name: str | None = None
    costs: np.ndarray | None = None
    ids: pd.Series
    features: pd.DataFrame
    auxiliary: pd.DataFrame = field(default_factory=pd.DataFrame)
    y_score: np.ndarray
    y_pred: np.ndarray
    filter_matches: FilterMatches | None = None

    @property
    def labels(self) -> pd.Series | None:
        """The parsed target column, if it was read."""
        return self.get_column(self.target_name)

    def get_column(self, name: str | None) -> pd.Series | None:
        """Return the auxiliary column or the feature `name`, or None if the rows have neither."""
        return next((frame[name] for frame in (self.auxiliary, self.features) if name in frame), None)

    def take(self, indices: np.ndarray) -> Self:
        """Select rows by their integer indices."""
        return replace(
            self,
            ids=self.ids.iloc[indices].reset_index(drop=True),
            features=self.features.iloc[indices].reset_index(drop=True),
            auxiliary=self.auxiliary.reset_index(drop=True).reindex(indices).reset_index(drop=True),
            y_score=self.y_score[indices],
            y_pred=self.y_pred[indices],
            filter_matches=self.filter_matches and self.filter_matches.take(indices),
        )


def _compute_cost_matrix(model: FinalModel) -> np.ndarray | None:
    if model.metric.name != COST_METRIC_NAME:
        return None
    class_count = model.task.target.n_outputs
    y_true, y_pred = np.divmod(np.arange(class_count**2), class_count)
    costs = model.metric.compute_row_contributions(y_true, Predictions(np.eye(class_count)[y_pred], y_pred))
    return costs.reshape(class_count, class_count)


def collect_fields(
    model_directory: Path, path: Path, options: Mapping[str, object], table_files: Mapping[str, str]
) -> dict[str, Any]:
    """Return the fields of a `ScoredBatch` but `model`, without any class of foldwise. See `BatchSource`.

    Later versions call this function in a model's bundled code, so its path and its parameters cannot change.
    """
    model = load_model(model_directory)
    config = model.data_preprocessor.config
    rows = BatchSource(path, options, table_files).read(model.data_preprocessor, labelled=True)
    if config.target in rows.auxiliary_errors:
        raise InputError(rows.auxiliary_errors[config.target])
    predictions = model.predict(rows.to_pipeline_input(), n_threads=THREAD_COUNT)
    return {
        "task_name": model.task.name,
        "target_name": config.target,
        "output_names": model.task.target.output_names,
        "id_column": config.id,
        "group_column": model.group_column,
        "time_column": model.time_column,
        "weight_column": model.weight_column,
        "metric_name": model.metric.name,
        "costs": _compute_cost_matrix(model),
        "ids": rows.ids,
        "features": rows.features,
        "auxiliary": rows.auxiliary,
        "y_score": predictions.y_score,
        "y_pred": predictions.y_pred,
        "filter_matches": asdict(model.training_row_filter.match_rows(rows.features)),
    }


def _collect_fields_in_subprocess(model_directory: Path, source: BatchSource) -> dict[str, Any]:
    request = {
        "format_version": read_model_metadata(model_directory).format_version,
        "path": str(source.path.absolute()),
        "options": dict(source.options),
        "tables": dict(source.table_files),
    }
    with tempfile.TemporaryDirectory() as temporary_directory:
        output_path = Path(temporary_directory, "fields.pkl")
        arguments = [SCORING_PROCESS_SCRIPT, model_directory / CODE_DIRECTORY, json.dumps(request), output_path]
        run_bundled_python(model_directory, list(map(str, arguments)))
        fields: dict[str, Any] = pickle.loads(output_path.read_bytes())
    return fields


def score_batch(model: ModelReference, source: BatchSource) -> ScoredBatch:
    """Read and predict `source` with `model`, in a subprocess unless its bundled code is the running code."""
    try:
        if can_run_in_process(model.directory):
            fields = collect_fields(model.directory, source.path, source.options, source.table_files)
        else:
            fields = _collect_fields_in_subprocess(model.directory, source)
    except InputError as error:
        raise InputError(f"The comparison needs the predictions of {model.name}, which failed: {error}") from None
    if "filter_matches" in fields:
        fields["filter_matches"] = FilterMatches(**fields["filter_matches"])
    return ScoredBatch(model=model, **fields)
