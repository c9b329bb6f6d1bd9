"""The fitted schema of one input file, and a table that was parsed by it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from foldwise.config.tables import FileConfig, SideTableConfig
from foldwise.data.derived_features import get_column_terms
from foldwise.data.joins.aggregations import Aggregation
from foldwise.data.schema.columns import ColumnSchema
from foldwise.io.table import Table

# In a side table whose rows were nested in those of the main table, the index of the row that each belongs to.
PARENT_INDEX_COLUMN = "(parent index)"


@dataclass(frozen=True)
class DuplicateEvidence:
    """Why equal rows of a one-to-many table cannot be separate events, and the column that shows it.

    Without such a column, it holds for the rows that are equal in all the columns of the training table.
    """

    reason: str
    column_name: str | None = None


@dataclass(frozen=True)
class SourceSchema:
    """The columns that are read from one file, and those that it contributes to the merged table.

    Attributes
    ----------
    file_config : FileConfig
        The file's entry in the config.
    input_columns : dict of str to ColumnSchema
        The columns that are read, by their names in the file.
    output_columns : list of ColumnSchema
        One column per aggregation, or else per input column. A name that an earlier file uses gets a prefix.
    aggregations : list of Aggregation
        Empty unless the file is a one-to-many side table.
    cutoff_column : str or None
        The column of the merged table that limits the aggregated events to earlier ones.
    time_columns : list of str
        The columns whose latest value is compared with the cutoff.
    event_columns : list of str
        All columns of a one-to-many table in training, read or not, except its key.
    duplicate_evidence : DuplicateEvidence or None
        What the training table showed about its equal rows.
    """

    file_config: FileConfig
    input_columns: dict[str, ColumnSchema]
    output_columns: list[ColumnSchema]
    aggregations: list[Aggregation] = field(default_factory=list)
    cutoff_column: str | None = None
    time_columns: list[str] = field(default_factory=list)
    event_columns: list[str] = field(default_factory=list)
    duplicate_evidence: DuplicateEvidence | None = None

    @property
    def output_names(self) -> list[str]:
        """The names of the output columns."""
        return [column.name for column in self.output_columns]

    @property
    def deduplication_columns(self) -> list[str]:
        """The columns that tell equal events from duplicates."""
        if self.duplicate_evidence is None:
            return []
        return [self.duplicate_evidence.column_name] if self.duplicate_evidence.column_name else self.event_columns

    def get_event_config(self) -> SideTableConfig:
        """Return the config of a one-to-many table, without the `features` and `order_by` whose inputs are not read."""
        assert isinstance(self.file_config, SideTableConfig)
        names = set(self.input_columns)
        features = []
        for feature in self.file_config.features:
            if names.issuperset(get_column_terms(feature, names)):
                features.append(feature)
                names.add(feature.name)
        order_by = self.file_config.order_by if self.file_config.order_by in names else None
        return self.file_config.model_copy(update={"features": features, "order_by": order_by})

    def select_outputs(self, names: Collection[str]) -> Self:
        """Return a copy with only the output columns in `names`, and the input columns that they need."""
        if self.aggregations:
            return self._select_aggregations(names)
        outputs_by_input = {
            input_name: column
            for input_name, column in zip(self.input_columns, self.output_columns, strict=True)
            if column.name in names
        }
        return replace(
            self,
            input_columns={name: self.input_columns[name] for name in outputs_by_input},
            output_columns=list(outputs_by_input.values()),
        )

    def _select_aggregations(self, names: Collection[str]) -> Self:
        """The row count stays with any other aggregation, since it tells which keys have events."""
        side_config = self.file_config
        assert isinstance(side_config, SideTableConfig)
        indices = {index for index, name in enumerate(self.output_names) if name in names}
        if not indices:
            return replace(self, input_columns={}, output_columns=[], aggregations=[])
        sorted_indices = sorted({0, *indices})
        aggregations = [self.aggregations[index] for index in sorted_indices]
        input_names = {*self.time_columns, *(aggregation.column_name for aggregation in aggregations)}
        if any(aggregation.function == "latest" for aggregation in aggregations):
            input_names.add(side_config.order_by)
        for feature in reversed(side_config.features):
            if feature.name in input_names:
                input_names.update(feature.of)
        return replace(
            self,
            input_columns={name: column for name, column in self.input_columns.items() if name in input_names},
            output_columns=[self.output_columns[index] for index in sorted_indices],
            aggregations=aggregations,
        )

    def describe_aggregations(self) -> dict[str, str]:
        """Return a description of each aggregated output column."""
        file_name = Path(self.file_config.file).name
        return {
            name: aggregation.format_description(file_name, self.cutoff_column)
            for name, aggregation in zip(self.output_names, self.aggregations, strict=False)
        }


@dataclass(frozen=True)
class ParsedTable:
    """A table with its parsed columns.

    Attributes
    ----------
    table : Table
        The table as read, which supplies the line numbers for messages and collects the notes.
    source : SourceSchema
        Its schema.
    frame : DataFrame
        The parsed input columns.
    keys : Series
        The ids as written, or a lookup key parsed like the column that it joins, or the `PARENT_INDEX_COLUMN`.
    """

    table: Table
    source: SourceSchema
    frame: pd.DataFrame
    keys: pd.Series

    @property
    def is_nested(self) -> bool:
        """Whether `keys` are indices of rows of the main table."""
        return PARENT_INDEX_COLUMN in self.table.frame
