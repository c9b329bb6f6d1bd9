"""Imputing new rows with an imputer that is fitted on a project's training rows."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Protocol, Self

import pandas as pd

from foldwise.completion.columns import ColumnFill, ParsedColumn
from foldwise.completion.features import create_fill
from foldwise.completion.methods import TypedImputer
from foldwise.completion.selection import FLAG_REASON, FREE_TEXT_REASON
from foldwise.data.schema.columns import UNFILLED_PREFIX, ColumnSchema
from foldwise.data.schema.dtypes import convert_dates_to_days
from foldwise.data.schema.parsing import parse_column
from foldwise.io.table import Table
from foldwise.utils.formatting import format_values

NOT_FEATURE_REASON = "it is not a feature of the project"
MAX_LISTED_NAMES = 100


class RowReader(Protocol):
    """Parses new rows as a project's training rows were parsed."""

    @property
    def input_columns(self) -> Mapping[str, ColumnSchema]:
        """The schema of each column that is read from the new rows."""

    @property
    def feature_columns(self) -> Mapping[str, ColumnSchema]:
        """The schema of each feature."""

    def read_rows(self, table: Table) -> tuple[pd.DataFrame, list[str]]:
        """Return the typed features, raw columns and other inputs after the project's rules, and any notes."""


@dataclass(frozen=True)
class FittedTableImputer:
    """An imputer of a project, fitted on the typed features that the encoder would replace.

    Attributes
    ----------
    imputer : TypedImputer
        The fitted imputer.
    reader : RowReader
        Parses the new rows.
    training_rows : DataFrame
        What `imputer` was fitted on, with dates as days.
    """

    imputer: TypedImputer
    reader: RowReader
    training_rows: pd.DataFrame

    @classmethod
    def fit(cls, imputer: TypedImputer, reader: RowReader, pipeline_input: pd.DataFrame) -> Self:
        """Fit `imputer` on the training rows, without their free text."""
        text_names = [name for name, column in reader.feature_columns.items() if column.type == "text"]
        unfilled_names = [name for name in pipeline_input if name.startswith(UNFILLED_PREFIX)]
        X = pipeline_input.drop(columns=[*text_names, *unfilled_names])
        return cls(imputer.fit(X), reader, convert_dates_to_days(X))

    def impute(self, table: Table, *, protected_names: Collection[str]) -> tuple[list[ColumnFill], list[str]]:
        """Return the values for the missing ones in `table`, and notes. No column in `protected_names` is filled."""
        rows, notes = self.reader.read_rows(table)
        imputed = self.imputer.transform(rows[[name for name in self.training_rows if name in rows]])
        fills = []
        names_by_reason: dict[str, list[str]] = {}
        for name in table.frame:
            if name in protected_names or table.column_indices[name] < 0:
                continue
            column = self._parse_column(table, name)
            if not len(column.missing_indices):
                continue
            reason = self._find_exclusion_reason(name)
            filled_count = 0
            if name in self.reader.input_columns and reason != FLAG_REASON:
                values = rows[name] if reason else _combine_values(rows[name], imputed[name])
                fill = create_fill(column, values)
                filled_count = len(fill.row_indices)
                fills += [fill] if filled_count else []
            if filled_count < len(column.missing_indices):
                names_by_reason.setdefault(reason or NOT_FEATURE_REASON, []).append(name)
        for reason, names in names_by_reason.items():
            notes.append(f"Missing values remain because {reason}: {format_values(names, MAX_LISTED_NAMES)}.")
        return fills, notes

    def _parse_column(self, table: Table, name: str) -> ParsedColumn:
        if name not in self.reader.input_columns:
            # Only its blanks matter, so it is not interpreted.
            values = pd.Series(0.0, table.frame.index)
            return ParsedColumn(table=table, schema=ColumnSchema(name, "text"), values=values, training_values=values)
        schema = self.reader.input_columns[name]
        values = parse_column(replace(table, notes=[]), schema)
        return ParsedColumn(
            table=table, schema=schema, values=values, training_values=self.training_rows.get(name, values)
        )

    def _find_exclusion_reason(self, name: str) -> str | None:
        feature = self.reader.feature_columns.get(name)
        if feature is None or name not in self.reader.input_columns:
            return NOT_FEATURE_REASON
        if feature.flag_digest:
            return FLAG_REASON
        return FREE_TEXT_REASON if feature.type == "text" else None


def _combine_values(rule_values: pd.Series, imputed_values: pd.Series) -> pd.Series:
    """Return the values that rules have filled, and elsewhere the imputer's. Their categories may differ."""
    if isinstance(rule_values.dtype, pd.CategoricalDtype):
        return rule_values.astype(object).fillna(imputed_values.astype(object))
    return rule_values.where(rule_values.notna(), imputed_values)
