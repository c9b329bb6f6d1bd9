"""Replacements for the parts of MLflow that would change the input before the model reads it.

MLflow's parsers read the category `None` as missing, shift the columns after a trailing comma, pad short rows and round
long integers. Its signature enforcement infers each column's type again, and refuses every container but pandas'.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, BinaryIO, TextIO

import pandas as pd
lazy from mlflow.exceptions import MlflowException
lazy from mlflow.types.schema import Schema

from foldwise.errors import InputError
from foldwise.serving.frames import WARNINGS_KEY
lazy from foldwise.io.requests import read_csv_request, read_json_request, read_parquet_request


@contextmanager
def convert_input_errors() -> Iterator[None]:
    """Raise an `InputError` as the exception that MLflow's server answers with status 400."""
    try:
        yield
    except InputError as error:
        raise MlflowException.invalid_parameter_value(str(error)) from None


@convert_input_errors()
def _parse_csv_input(csv_input: TextIO, schema: Schema | None = None) -> pd.DataFrame:
    expected_columns = [] if schema is None else list(map(str, schema.input_names()))
    return read_csv_request(csv_input.read(), expected_columns)


@convert_input_errors()
def _parse_json_input(data: dict[str, Any], schema: Schema | None = None) -> pd.DataFrame | dict[str, pd.DataFrame]:
    return read_json_request(data)


@convert_input_errors()
def _parse_parquet_input(parquet_input: BinaryIO) -> pd.DataFrame:
    return read_parquet_request(parquet_input)


def _add_warnings(predictions_to_json: Callable[..., None]) -> Callable[..., None]:
    """Return a writer of the response that puts the model's warnings beside the predictions."""

    @wraps(predictions_to_json)
    def write_response(raw_predictions: Any, output: TextIO, metadata: dict[str, Any] | None = None) -> None:
        messages = getattr(raw_predictions, "attrs", {}).get(WARNINGS_KEY)
        if messages:
            metadata = {**(metadata or {}), WARNINGS_KEY: messages}
        predictions_to_json(raw_predictions, output, metadata)

    return write_response


def _skip_enforcement(predict: Callable[..., Any]) -> Callable[..., Any]:
    """Return a method that passes the input on unchanged if the model validates it, and is `predict` for any other."""

    @wraps(predict)
    def predict_unchanged_input(self: Any, data: Any, params: dict[str, Any] | None = None) -> Any:
        if getattr(self._model_impl, "validates_input", False):
            return self._model_impl.predict(data, params)
        return predict(self, data, params)

    return predict_unchanged_input


def _wrap_once(owner: Any, name: str, wrap: Callable[[Callable[..., Any]], Callable[..., Any]]) -> None:
    function = getattr(owner, name)
    if not hasattr(function, "__wrapped__"):
        setattr(owner, name, wrap(function))


def install_hooks() -> None:
    """Install the replacements in those of MLflow's modules that the process has imported."""
    if pyfunc := sys.modules.get("mlflow.pyfunc"):
        _wrap_once(pyfunc.PyFuncModel, "_predict", _skip_enforcement)
    if scoring_server := sys.modules.get("mlflow.pyfunc.scoring_server"):
        vars(scoring_server).update(
            parse_csv_input=_parse_csv_input,
            infer_and_parse_data=_parse_json_input,
            parse_parquet_input=_parse_parquet_input,
        )
        _wrap_once(scoring_server, "predictions_to_json", _add_warnings)
