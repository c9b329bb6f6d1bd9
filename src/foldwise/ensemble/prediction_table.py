"""The tables in which the final model's predictions are written."""

import numpy as np
import pandas as pd

from foldwise.data.rows import PreprocessedRows
from foldwise.ensemble.model import FinalModel
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.text import reserve_unique_name
lazy from foldwise.ensemble.explanation import build_reason_table

ID_COLUMN_INDEX = 0
PREDICTION_COLUMN_INDEX = 1


def build_prediction_table(
    model: FinalModel,
    rows: PreprocessedRows,
    predictions: Predictions,
    *,
    with_reasons: bool = False,
    n_threads: int = 1,
) -> pd.DataFrame:
    """Build the table of `predictions.csv`.

    Parameters
    ----------
    model : FinalModel
        The model that made the predictions.
    rows : PreprocessedRows
        The predicted rows.
    predictions : Predictions
        The result of `model.predict` for those rows.
    with_reasons : bool, default=False
        Whether to append the features that contribute most to each prediction.
    n_threads : int, default=1
        The number of threads for computing the reasons.

    Returns
    -------
    DataFrame
        One row per input row, in order: the id, the prediction, the output columns and any reasons.
    """
    preprocessor = model.data_preprocessor
    rounded = model.task.formatter.round_predictions(predictions)
    table = pd.DataFrame(get_output_columns(model, rounded))
    table.insert(0, preprocessor.config.target, np.asarray(model.task.target.decode(rounded.y_pred)))
    table.insert(0, preprocessor.id_name, rows.ids, allow_duplicates=True)
    if not with_reasons or table.empty:
        return table
    reasons = build_reason_table(model, rows.to_pipeline_input(), predictions.y_pred, n_threads)
    return pd.concat([table, reasons], axis=1)


def get_output_columns(model: FinalModel, predictions: Predictions) -> dict[str, np.ndarray]:
    """Return the columns that follow the prediction: the class probabilities, or the bounds of the interval.

    The id and the target keep their names. If the target is named `high`, the upper bound is `high_`.
    """
    used_names = {model.data_preprocessor.config.target, model.data_preprocessor.id_name}
    columns = model.task.formatter.get_output_columns(predictions)
    return {reserve_unique_name(name, used_names): values for name, values in columns.items()}


def build_submission_table(model: FinalModel, prediction_table: pd.DataFrame, *, as_codes: bool) -> pd.DataFrame:
    """Reduce a prediction table to its ids and predictions. With `as_codes`, each label becomes its class index."""
    # The two columns may have the same name, so they are accessed by position.
    submission = prediction_table.iloc[:, [ID_COLUMN_INDEX, PREDICTION_COLUMN_INDEX]].copy()
    if as_codes:
        labels = submission.iloc[:, PREDICTION_COLUMN_INDEX]
        submission.isetitem(PREDICTION_COLUMN_INDEX, labels.map(model.task.target.output_names.index))
    return submission
