"""A saved model as an MLflow `python_function` model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from foldwise.errors import InputError
from foldwise.final.mlflow_hooks import convert_input_errors, install_hooks
from foldwise.io.containers import convert_to_tables
from foldwise.serving.frames import INPUT_NAME, load_frame_model
from foldwise.serving.import_state import isolate_imports
from foldwise.serving.metadata import EXPLAIN_PARAM


class PyfuncModel:
    """What `mlflow.pyfunc.load_model` and `mlflow models serve` call."""

    validates_input = True

    def __init__(self, directory: Path) -> None:
        self.model = load_frame_model(directory)

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """Predict raw rows. Invalid input raises the exception that MLflow's server answers with status 400."""
        with convert_input_errors():
            return self.model.predict(convert_to_tables(model_input, INPUT_NAME), explain=_read_explain_param(params))


def _read_explain_param(params: Any) -> bool:
    if params is None:
        return False
    if not isinstance(params, Mapping) or params.keys() - {EXPLAIN_PARAM}:
        raise InputError(f"`params` must be a mapping whose only key is {EXPLAIN_PARAM!r}, not {params!r}.")
    explain = params.get(EXPLAIN_PARAM, False)
    if not pd.api.types.is_bool(explain):
        raise InputError(f"The param {EXPLAIN_PARAM!r} must be true or false, not {explain!r}.")
    return bool(explain)


@isolate_imports
def _load_pyfunc(path: str) -> PyfuncModel:
    """Load the model whose pickle file is at `path`. MLflow calls this function by name."""
    install_hooks()
    return PyfuncModel(Path(path).parents[1])
