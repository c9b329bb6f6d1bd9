"""The signature and the input example of a saved model."""

import pandas as pd
lazy from mlflow.models import ModelSignature
lazy from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema

from foldwise.data.nested_record import build_nested_record, describe_nested_record
from foldwise.data.schema.columns import ColumnSchema
from foldwise.ensemble.model import FinalModel
from foldwise.ensemble.prediction_table import get_output_columns
from foldwise.serving.metadata import EXPLAIN_PARAM

SIGNATURE_TYPES: dict[type, str] = {bool: "boolean", int: "long", float: "double"}
EXAMPLE_CATEGORY = "level"
EXAMPLE_VALUES: dict[str, object] = {"number": 10.0, "time": "12:30", "date": "2024-01-31", "text": "some text"}


def make_input_example(model: FinalModel) -> pd.DataFrame:
    """Return one row with all that the model requires, and with the raw rows of its side tables nested in it.

    Each value is synthetic or the most frequent category, so that the example discloses no training row.
    """
    preprocessor = model.data_preprocessor
    # The keys of a table that the model does not store may identify entities.
    stored_keys = {*lookup.key_names for lookup in preprocessor.lookups_}
    private_keys = {table.key for table in preprocessor.config.tables} - stored_keys

    def make_value(column: ColumnSchema) -> object:
        if column.type in EXAMPLE_VALUES:
            return EXAMPLE_VALUES[column.type]
        if column.name in private_keys and column.type == "category":
            return EXAMPLE_CATEGORY
        return next(reversed(column.categories.values()), EXAMPLE_CATEGORY)

    flat_record = {name: make_value(preprocessor.input_columns_[name]) for name in preprocessor.required_inputs}
    return pd.DataFrame([build_nested_record(preprocessor, make_value) or flat_record])


def make_signature(model: FinalModel) -> ModelSignature:
    """List the inputs that the model uses. One is optional if a stored lookup or another shape of request replaces it.

    They accept any type, which the data preprocessor then checks. MLflow's types would refuse missing values among
    integers, and an empty column.
    """
    preprocessor = model.data_preprocessor
    flat_names = preprocessor.required_inputs
    nested_names = list(describe_nested_record(preprocessor) or flat_names)
    stored_names = [*lookup.output_names for lookup in preprocessor.lookups_]
    required_names = set(flat_names).intersection(nested_names)
    input_names = dict.fromkeys([*nested_names, *flat_names, *stored_names])
    inputs = Schema([ColSpec(AnyType(), name, required=name in required_names) for name in input_names])

    label_type = type(next(iter(preprocessor.typed_classes_), None))
    prediction_type = SIGNATURE_TYPES.get(label_type, model.task.formatter.signature_type)
    prediction_column = ColSpec(prediction_type, preprocessor.config.target)
    output_names = get_output_columns(model, model.predict(model.synthetic_rows))
    outputs = Schema([prediction_column, *(ColSpec("double", name) for name in output_names)])
    return ModelSignature(inputs, outputs, ParamSchema([ParamSpec(EXPLAIN_PARAM, "boolean", default=False)]))
