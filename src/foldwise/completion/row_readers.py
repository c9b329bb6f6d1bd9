"""The two sources of a project's schema: its stored preprocessor, or only its typed training rows."""

import copy
from collections.abc import Mapping

import pandas as pd

from foldwise.config.tables import ColumnConfig
from foldwise.data.preprocessor import DataPreprocessor
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.schema.dtypes import convert_to_model_dtype
from foldwise.data.schema.inference import infer_column
from foldwise.data.schema.parsing import parse_column
from foldwise.io.frames import read_frame
from foldwise.io.table import Table


class PreprocessorReader:
    """Reads new rows with a project's schema, lookup tables, `fills` and derived features."""

    def __init__(self, preprocessor: DataPreprocessor) -> None:
        self.preprocessor = preprocessor
        self.input_columns = preprocessor.input_columns_
        self.feature_columns = {column.name: column for column in preprocessor.feature_columns_}

    def read_rows(self, table: Table) -> tuple[pd.DataFrame, list[str]]:
        """Return the features and raw columns, with the other inputs that `table` has, since rules may fill them."""
        other_inputs = [
            column
            for name, column in self.input_columns.items()
            if name in table.frame and name not in self.feature_columns
        ]
        extended = copy.copy(self.preprocessor)
        extended.feature_columns_ = [*self.feature_columns.values(), *other_inputs]
        rows = extended.transform(table)
        return rows.to_pipeline_input(), self.preprocessor.get_notes(rows)


class FeatureReader:
    """Reads new rows with the types of the training `features`, for a project whose preprocessor cannot be loaded."""

    def __init__(self, features: pd.DataFrame, column_configs: Mapping[str, ColumnConfig]) -> None:
        table = read_frame(features, "The training data", features.columns)
        self.feature_columns: dict[str, ColumnSchema] = {}
        for name in features:
            self.feature_columns[name], _ = infer_column(table, name, column_configs.get(name, ColumnConfig()), ())
        self.input_columns = self.feature_columns
        self.empty_rows = features.iloc[:0]

    def read_rows(self, table: Table) -> tuple[pd.DataFrame, list[str]]:
        """Return the features. One that `table` lacks, as a joined or derived one, is missing."""
        rows = self.empty_rows.reindex(range(len(table.frame)))
        for name, column in self.feature_columns.items():
            if name in table.frame:
                rows[name] = convert_to_model_dtype(column, parse_column(table, column)).array
        note = "An earlier version ran this project, so its joins, `fills` and `missing` are not applied. Run it again."
        return rows, [*table.notes, note]
