"""The config of input files, side tables, columns and derived features."""

import codecs
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator, model_validator

from foldwise.config.base import ConfigSection, Text, TextList

ColumnType = Literal["number", "category", "ordered", "boolean", "date", "time", "choices", "text"]
AggregateName = Literal["count", "sum", "mean", "min", "max", "latest", "share", "distinct"]


class FileConfig(ConfigSection):
    """A delimited text file, a workbook, or a typed file such as Parquet. The short form is a file name."""

    file: Text
    """The path, relative to `data_dir`."""
    missing: TextList = []
    """Additional missing-value markers, for this file only."""
    drop: TextList = []
    """Columns of this file to exclude."""
    decimal: Literal[".", ","] | None = None
    """The decimal separator, if it cannot be inferred from the numbers in the file."""
    encoding: str | None = None
    """The encoding, such as `gbk` or `cp1251`, if it is not UTF-8, UTF-16 or Windows-1252."""
    sheet: Text | None = None
    """The sheet of a workbook, if several sheets contain the columns."""
    header: Literal[False] | PositiveInt | None = None
    """The number of header rows, the first of which has the column names; `false` for none. The default is 1."""
    footer: NonNegativeInt | None = None
    """The number of rows to skip at the end. By default, rows that are clearly totals or notes are skipped."""

    @classmethod
    def expand_short_form(cls, value: Any) -> Any:
        """Accept a bare file name."""
        return {"file": value} if isinstance(value, str) else value

    @field_validator("header", mode="before")
    @classmethod
    def _parse_absent_header(cls, value: Any) -> Any:
        return False if str(value).lower() in ("0", "false") else value

    @field_validator("encoding")
    @classmethod
    def _normalize_encoding(cls, encoding: str | None) -> str | None:
        if not encoding:
            return encoding
        try:
            return codecs.lookup(encoding).name
        except LookupError:
            raise ValueError(f"unknown encoding {encoding!r}.") from None


class FeatureConfig(ConfigSection):
    """A derived column. Those of the merged table are computed after the imputation rules in `fills`."""

    name: Text
    """The name of the new column."""
    method: Literal["count", "sum", "difference", "product", "ratio"]
    """How `of` is combined, from left to right. `count` counts the observed values that equal `equals`."""
    of: TextList = Field(min_length=1)
    """The input columns. A number or an ISO date that is not a column name is a constant."""
    equals: Text = "yes"
    """The value that `count` counts."""


class SideTableConfig(FileConfig):
    """A table that is joined to the rows. It accepts the keys of a file, and the following."""

    key: Text | None = None
    """The column to join on. The default is `id`; any other column makes the table a lookup table."""
    aggregate: dict[Text, list[AggregateName]] | None = None
    """For several rows per key: column → `count`, `sum`, `mean`, `min`, `max`, `latest`, `share`, `distinct`."""
    order_by: Text | None = None
    """The date or numeric column that gives the time of each row, and so determines which is `latest`."""
    as_of: Literal[False] | Text | None = None
    """The main table's column with the cutoff for aggregates, or `false`. Default: `time_by`, else the row's date."""
    windows: list[PositiveFloat] = []
    """Also aggregate over this many days (or units of a numeric column) before the cutoff: `[30, 90]`."""
    features: list[FeatureConfig] = []
    """Columns that are derived from each row of the side table before aggregation."""
    known_in_advance: TextList = []
    """Date columns that are known when a row is recorded, such as a due date. Other dates count once they pass."""
    deduplicate: bool | None = None
    """Whether equal rows are aggregated once. Default: only if the table shows it, for example by an event id."""
    embed: bool | None = None
    """Whether the model stores this lookup table. Default: only a small one whose keys many entities share."""

    @model_validator(mode="after")
    def _check_aggregation_keys(self) -> Self:
        uses_latest = any("latest" in names for names in (self.aggregate or {}).values())
        if uses_latest and not self.order_by:
            raise ValueError("the aggregate 'latest' needs order_by.")
        if self.aggregate is None and (self.as_of or self.windows or self.features):
            raise ValueError("as_of, windows and features require aggregate, which is not set.")
        if self.aggregate is None and (self.known_in_advance or self.deduplicate is not None):
            raise ValueError("known_in_advance and deduplicate require aggregate, which is not set.")
        return self


class ColumnConfig(ConfigSection):
    """Properties of one column that cannot be inferred. The short form is a type."""

    type: ColumnType | None = None
    """Overrides the inferred type, and keeps a column that looks like an id."""
    levels: TextList | None = None
    """The categories of an `ordered` column, in ascending order."""
    missing: TextList = []
    """Additional missing-value markers, for this column only."""
    valid_values: list[float] = []
    """Numbers that are real values, although they are frequent and far from the others, as missing-value codes are."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February, for a date column in which that is ambiguous."""
    latest_year: int | None = None
    """The latest year that a two-digit year can represent, in a date column."""
    keep_case: bool = False
    """Treat categories that differ only in letter case as distinct."""

    @classmethod
    def expand_short_form(cls, value: Any) -> Any:
        """Accept a bare column type."""
        return {"type": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_ordered_categories(self) -> Self:
        if (self.type == "ordered") != bool(self.levels):
            raise ValueError("`type: ordered` and `levels` require each other; set both or neither.")
        return self
