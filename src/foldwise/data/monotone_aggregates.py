"""What `monotone` means for a one-to-many side table, whose columns reach the models only as aggregates."""

from collections.abc import Iterator, Mapping

from foldwise.data.joins.aggregations import Aggregation
from foldwise.data.joins.join import MergedTable
from foldwise.errors import InputError
from foldwise.utils.formatting import format_values

# No rise of an aggregated value lowers these functions.
INCREASING_FUNCTIONS = ("sum", "mean", "min", "max", "latest")


def expand_directions[Direction](directions: Mapping[str, Direction], merged: MergedTable) -> dict[str, Direction]:
    """Return `directions` with each column of a one-to-many table replaced by its aggregates.

    Raises
    ------
    InputError
        If such a column also has an aggregate or a derived feature that may fall as it rises, or an aggregate that is
        given the other direction.
    """
    expanded = dict(directions)
    for column_name, aggregations, derived_names in _iterate_aggregated_columns(merged):
        if column_name not in directions or column_name in merged.columns:
            continue
        direction = directions[column_name]
        functions = {name: item.function for name, item in aggregations.items() if item.function != "count"}
        conflicting_names = derived_names + [
            name
            for name, function in functions.items()
            if function not in INCREASING_FUNCTIONS or directions.get(name, direction) != direction
        ]
        if conflicting_names:
            raise InputError(
                f"config: monotone: {column_name!r} cannot be {direction}, because {format_values(conflicting_names)} "
                "may move the other way. Remove those from its table's config, or constrain single aggregates."
            )
        expanded.pop(column_name, None)
        expanded |= dict.fromkeys(functions, direction)
    return expanded


def describe_unconstrained_aggregates(directions: Mapping[str, object], merged: MergedTable) -> list[str]:
    """Return a note for each aggregated column of which `directions` constrains some aggregates and not others."""
    notes = []
    for column_name, aggregations, _ in _iterate_aggregated_columns(merged):
        names = [name for name, item in aggregations.items() if item.function in INCREASING_FUNCTIONS]
        unconstrained_names = [name for name in names if name not in directions]
        if 0 < len(unconstrained_names) < len(names):
            notes.append(
                f"`monotone` does not constrain {format_values(unconstrained_names)}, so a change of a raw "
                f"{column_name!r} may move a prediction either way. Name {column_name!r} to constrain all of them."
            )
    return notes


def _iterate_aggregated_columns(merged: MergedTable) -> Iterator[tuple[str, dict[str, Aggregation], list[str]]]:
    """Yield each aggregated column's name, its aggregations by output name, and the features derived from it."""
    for source in merged.sources:
        aggregations_by_column: dict[str, dict[str, Aggregation]] = {}
        for name, aggregation in zip(source.output_names, source.aggregations, strict=False):
            if aggregation.column_name:
                aggregations_by_column.setdefault(aggregation.column_name, {})[name] = aggregation
        for column_name, aggregations in aggregations_by_column.items():
            features = source.get_event_config().features
            yield column_name, aggregations, [feature.name for feature in features if column_name in feature.of]
