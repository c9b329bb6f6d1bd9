"""Imputing a table that has no project: fitting on its own rows, and measuring the result."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from foldwise.completion.columns import ColumnFill, ParsedColumn
from foldwise.completion.features import convert_to_feature, create_fill, create_raw_columns
from foldwise.completion.measurement import Measurement, measure_imputer
from foldwise.completion.methods import TypedImputer, check_method, make_whole_table_imputer
from foldwise.completion.options import ImputationOptions
from foldwise.completion.precision import has_whole_numbers
from foldwise.completion.selection import find_exclusion_reason, parse_columns
from foldwise.completion.summary import (
    ImputationSummary,
    compute_uncertainty,
    create_column_table,
    describe_measurement,
)
from foldwise.data.column_notes import describe_suspected_markers
from foldwise.data.raw_columns import RAW_GROUP_COLUMN, RAW_TIME_COLUMN, drop_raw_columns
from foldwise.data.schema.columns import MAX_CATEGORY_COUNT
from foldwise.errors import InputError
from foldwise.features.schema import FeatureSchema
from foldwise.imputation.panel import PanelIndex
from foldwise.io.table import Table
from foldwise.utils.formatting import format_count
lazy from foldwise.imputation.draws.sampler import draw_imputations

DRAWS_METHOD = "draws"
KEY_REASON = "it is the group or the time"


@dataclass(frozen=True, kw_only=True)
class TableImputation:
    """The result of `impute_table`.

    Attributes
    ----------
    columns : list of ParsedColumn
        All columns of the table.
    fills : list of list of ColumnFill
        For each draw, or for the single imputation, the values of each filled column.
    summary : ImputationSummary
        The counts, errors and rules.
    """

    columns: list[ParsedColumn]
    fills: list[list[ColumnFill]]
    summary: ImputationSummary


@dataclass(frozen=True, kw_only=True)
class _Outcome:
    """What the imputer gives for the incomplete columns. `rule_counts` and `measurements` are by column name."""

    fills: list[list[ColumnFill]]
    measurements: dict[str, Measurement] = field(default_factory=dict)
    rule_counts: dict[str, int] = field(default_factory=dict)
    rules: list[dict[str, Any]] = field(default_factory=list)


def impute_table(table: Table, options: ImputationOptions) -> TableImputation:
    """Impute the missing values of `table` from its own rows."""
    check_method(options.method, has_draws=bool(options.draws))
    if table.frame.empty:
        raise InputError(f"{table.name} has no values.")
    columns = {column.name: column for column in parse_columns(table, options)}
    reasons = {name: find_exclusion_reason(column, options) for name, column in columns.items()}
    features = {
        name: convert_to_feature(column, is_group=name == options.group_by)
        for name, column in columns.items()
        if _is_predictor(column, reasons[name], options)
    }
    skipped = {name: reason for name, reason in reasons.items() if reason and name not in options.key_names}
    skipped |= {name: KEY_REASON for name in options.key_names if len(columns[name].missing_indices)}
    incomplete_columns = [
        columns[name] for name in features if name not in skipped and len(columns[name].missing_indices)
    ]

    X = pd.DataFrame(features | create_raw_columns(columns, options), copy=False).reset_index(drop=True)
    outcome = _Outcome(fills=[[] for _ in range(options.draws or 1)])
    if incomplete_columns:
        outcome = _run_imputer(X, incomplete_columns, options)
    summary = ImputationSummary(
        columns=_summarize_columns(outcome, features),
        skipped=skipped,
        rules=outcome.rules,
        notes=[*table.notes, *(note for name in features for note in _describe_column(columns[name], options))],
    )
    return TableImputation(columns=list(columns.values()), fills=outcome.fills, summary=summary)


def _is_predictor(column: ParsedColumn, exclusion_reason: str | None, options: ImputationOptions) -> bool:
    if column.name not in options.key_names or column.name in options.exclude:
        return exclusion_reason is None
    distinct_count = column.values.nunique()
    if column.name == options.time_by and column.schema.is_numeric:
        return distinct_count > 0
    return 0 < distinct_count <= MAX_CATEGORY_COUNT


def _describe_column(column: ParsedColumn, options: ImputationOptions) -> Iterator[str]:
    if note := describe_suspected_markers(column.schema, column.values, options.columns.get(column.name)):
        yield note
    unbounded_count = len(column.values) - len(column.observed_indices) - len(column.missing_indices)
    if unbounded_count:
        yield (
            f"In {column.name!r}, {format_count(unbounded_count, 'infinite or sentinel value')} stay unchanged and "
            "unused. To fill them, add them to `missing`."
        )


def _run_imputer(X: pd.DataFrame, columns: Sequence[ParsedColumn], options: ImputationOptions) -> _Outcome:
    imputer = make_whole_table_imputer(options.method, options.seed)
    imputations: Iterable[pd.DataFrame] = [imputer.fit_transform(X)]
    measurements = _get_measurements(imputer, X, [column.name for column in columns], options)

    features = drop_raw_columns(X)
    schema = FeatureSchema.from_frame(features)
    matrix = schema.to_matrix(features)
    rules = getattr(imputer.step, "rules_", None)
    if rules is not None:
        matrix = rules.apply(matrix)
    if options.draws:
        panel = PanelIndex.from_columns(X.get(RAW_GROUP_COLUMN), X.get(RAW_TIME_COLUMN))
        matrices = draw_imputations(matrix, schema, options.draws, panel=panel, random_state=options.seed)
        imputations = map(schema.to_frame, matrices)
        measurements = {name: measurement._replace(method=DRAWS_METHOD) for name, measurement in measurements.items()}
    return _Outcome(
        fills=[[create_fill(column, frame[column.name]) for column in columns] for frame in imputations],
        measurements=measurements,
        rule_counts={
            column.name: int(np.isfinite(matrix[column.missing_indices, schema.names.index(column.name)]).sum())
            for column in columns
        },
        rules=[] if rules is None else rules.to_config([schema.names.index(column.name) for column in columns]),
    )


def _get_measurements(
    imputer: TypedImputer, X: pd.DataFrame, names: Sequence[str], options: ImputationOptions
) -> dict[str, Measurement]:
    """Return the errors that a fitted `imputer` has measured itself, or else measure them."""
    if not hasattr(imputer.step, "column_results_"):
        return measure_imputer(imputer, X, names, method=options.method, seed=options.seed)
    measurements = {}
    for name in names:
        # A column without a model gets its mean or mode, which is exact if the column is constant.
        errors = np.zeros(X[name].count() if X[name].nunique() == 1 else 0)
        measurements[name] = Measurement("mean", errors, errors)
    for index, result in imputer.step.column_results_.items():
        measurements[str(imputer.schema_.names[index])] = Measurement(
            result.method, result.errors, result.baseline_errors
        )
    return measurements


def _summarize_columns(outcome: _Outcome, features: Mapping[str, pd.Series]) -> pd.DataFrame:
    rows = {}
    for fills in zip(*outcome.fills, strict=True):
        name = fills[0].column.name
        is_categorical = isinstance(features[name].dtype, pd.CategoricalDtype)
        measurement = outcome.measurements[name]
        if has_whole_numbers(fills[0].column):
            measurement = measurement.round_errors()
        rows[name] = describe_measurement(measurement, is_categorical=is_categorical) | {
            "filled": len(fills[0].row_indices),
            "by_rules": outcome.rule_counts.get(name, 0),
            "uncertainty": compute_uncertainty(
                np.array([fill.values for fill in fills]), is_categorical=is_categorical
            ),
        }
    return create_column_table(rows)
