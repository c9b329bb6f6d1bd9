"""Fitting the schema of one column, and parsing other values by it."""

import pandas as pd

from foldwise.config.tables import ColumnConfig
from foldwise.data.schema.inference import infer_column
from foldwise.data.schema.parsing import parse_column
from foldwise.io.frames import read_frame


def parse_by_training_schema(training_values, new_values):
    """Return the parsed `new_values`, and the notes on them."""
    column, _ = infer_column(read_frame(pd.DataFrame({"v": training_values}), "train"), "v", ColumnConfig(), ())
    table = read_frame(pd.DataFrame({"v": new_values}), "The input")
    return parse_column(table, column), table.notes
