"""The definition of the columns that summarize a side table with many rows per key."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from foldwise.config.tables import AggregateName, SideTableConfig
from foldwise.data.schema.columns import ColumnSchema
from foldwise.errors import InputError

# `share` gives one column for each of this many most frequent categories.
MAX_SHARE_CATEGORY_COUNT = 20
# These functions give 0 for an empty set of values.
TOTAL_FUNCTIONS = ("count", "sum", "distinct")


@dataclass(frozen=True)
class Aggregation:
    """One output column of a one-to-many side table.

    Attributes
    ----------
    name : str
        The name of the output column.
    function : AggregateName
        The aggregate function.
    column_name : str or None
        The aggregated column; None to count the rows.
    category : str or None
        For `share`, the category whose fraction is computed.
    window : float or None
        The length of the period before the cutoff that is aggregated; None for all earlier rows.
    """

    name: str
    function: AggregateName
    column_name: str | None = None
    category: str | None = None
    window: float | None = None

    def get_output_schema(self, columns: Mapping[str, ColumnSchema]) -> ColumnSchema:
        """Return the schema of the output column, given the `columns` of the side table."""
        if self.column_name:
            column = columns[self.column_name]
            gives_date = column.type == "date" and self.function not in TOTAL_FUNCTIONS
            if self.function == "latest" or gives_date:
                return replace(column, name=self.name)
        return ColumnSchema(self.name, "number")

    def format_description(self, file_name: str, cutoff_column: str | None) -> str:
        """Describe the output column, so that a user can compute it."""
        description = f"the {self._describe_statistic()} in {file_name}"
        if not cutoff_column:
            return description
        if self.window:
            return f"{description}, from {self.window:g} before {cutoff_column!r} up to it"
        return f"{description}, before {cutoff_column!r}"

    def _describe_statistic(self) -> str:
        match self.function:
            case "count" if not self.column_name:
                return "number of rows"
            case "count":
                return f"number of observed values of {self.column_name!r}"
            case "distinct":
                return f"number of distinct values of {self.column_name!r}"
            case "share":
                return f"share of {self.category!r} in {self.column_name!r}"
            case _:
                return f"{self.function} of {self.column_name!r}"


def plan_aggregations(
    side_config: SideTableConfig, table_stem: str, columns: Mapping[str, ColumnSchema]
) -> list[Aggregation]:
    """List the aggregations of a side table: its row count, those in `aggregate`, and then all of them per window."""
    aggregations = [Aggregation(f"{table_stem}.count", "count")]
    for name, functions in (side_config.aggregate or {}).items():
        for function in functions:
            if not _is_applicable(function, columns[name]):
                raise InputError(
                    f"{side_config.file}: the {function} of {name!r} cannot be computed: it is of type "
                    f"{columns[name].type}."
                )
            aggregations += _expand_function(function, name, columns[name])

    windowed_aggregations = []
    for window in side_config.windows:
        for aggregation in aggregations:
            windowed_aggregations.append(replace(aggregation, name=f"{aggregation.name}.last{window:g}", window=window))
    return aggregations + windowed_aggregations


def _is_applicable(function: AggregateName, column: ColumnSchema) -> bool:
    match function:
        case "sum":
            return column.type in ("number", "time")
        case "mean" | "min" | "max":
            return column.is_numeric
        case "share":
            return column.type in ("category", "ordered", "boolean")
        case _:
            return True


def _expand_function(function: AggregateName, name: str, column: ColumnSchema) -> list[Aggregation]:
    if function != "share":
        return [Aggregation(f"{name}.{function}", function, name)]
    frequent_categories = list(column.categories.values())[-MAX_SHARE_CATEGORY_COUNT:]
    return [
        Aggregation(f"{name}.share.{category}", function, name, category) for category in sorted(frequent_categories)
    ]
