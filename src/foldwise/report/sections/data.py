"""The data: its tables, its missing values, and the association of each column with the target."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldwise.comparison.paired_tests import ALPHA
from foldwise.data.schema.dtypes import convert_dates_to_days
from foldwise.data.summary import DataSummary
from foldwise.inspection.associations import (
    compute_feature_associations,
    compute_missingness_associations,
    pool_identifying_categories,
    sample_independent_rows,
)
from foldwise.inspection.odds_ratios import compute_odds_ratios
from foldwise.io.dates import convert_days_to_years
from foldwise.report.inputs import DraftInputs
from foldwise.report.page import Page
from foldwise.report.plots.distributions import plot_feature_by_outcome
from foldwise.report.plots.missing_values import plot_missing_rates
from foldwise.utils.formatting import format_count, format_values

MAX_MISSING_PATTERNS = 10
MAX_PLOTTED_FEATURES = 6


@dataclass
class _DevelopmentSet:
    """The labelled rows outside the holdout set.

    `features` keeps the row indices of the data set, and `outcome_codes` holds the class or target bin of the same
    rows. `tested_indices` selects one row per group, whose outcomes are `tested_outcome_codes`.
    """

    features: pd.DataFrame
    outcome_codes: np.ndarray
    outcome_names: list[str]
    tested_indices: np.ndarray
    tested_outcome_codes: np.ndarray

    @classmethod
    def from_inputs(cls, inputs: DraftInputs) -> Self:
        indices = inputs.folds.development_indices
        outcome_codes, outcome_names = inputs.task.target.get_outcome_groups(inputs.dataset.y)
        tested_indices = sample_independent_rows(indices, inputs.folds.splitter.groups, random_state=inputs.config.seed)
        features = convert_dates_to_days(inputs.dataset.labelled.features.iloc[indices])
        entities = inputs.dataset.grouping.get_row_entities(len(inputs.dataset.y))
        return cls(
            features=pool_identifying_categories(features, features, entities[indices]),
            outcome_codes=outcome_codes[indices],
            outcome_names=outcome_names,
            tested_indices=tested_indices,
            tested_outcome_codes=outcome_codes[tested_indices],
        )


def add_data_section(page: Page, inputs: DraftInputs) -> None:
    """Add the summary of the data, and the descriptive statistics and tests of the development set."""
    development_set = _DevelopmentSet.from_inputs(inputs)
    features = development_set.features.drop(columns=inputs.get_column_names("text"))
    tested_features = features.loc[development_set.tested_indices]
    tests = compute_feature_associations(tested_features, development_set.tested_outcome_codes)
    page.add_section("Data", _describe_data(inputs.data_summary, _get_significant_columns(tests)))
    _add_summary(page, inputs.data_summary, holdout_row_count=len(inputs.folds.holdout_indices))
    _add_missing_values(page, inputs, development_set)
    _add_feature_associations(page, inputs, development_set, tested_features, tests)


def _describe_data(summary: DataSummary, significant_columns: list[str]) -> str:
    features = [column for column in summary.columns if column.is_feature]
    incomplete_count = sum(column.missing_count > 0 for column in features)
    size = (
        f"There are {format_count(summary.labelled_count, 'labelled row')} and {format_count(len(features), 'feature')}"
    )
    missing = f"missing values in {incomplete_count:,}" if incomplete_count else "no missing values"
    if not significant_columns:
        return f"{size}, with {missing}. No single feature is significantly associated with the target."
    return f"{size}, with {missing}. The target is significantly associated with {len(significant_columns):,} of them."


def _add_summary(page: Page, summary: DataSummary, *, holdout_row_count: int) -> None:
    overview = f"The table has {format_count(summary.row_count, 'row')} in all. The target: {summary.target_type}."
    if holdout_row_count:
        overview += f" The {holdout_row_count:,} rows of the holdout set are excluded from the tests."
    page.add_text(overview)
    for warning in summary.leakage_warnings:
        page.add_warning(warning)
    for note in summary.notes:
        page.add_text(note)
    if summary.joins:
        page.add_table(
            "tables",
            pd.DataFrame([join.to_dict() for join in summary.joins]).drop(columns="file"),
            caption=f"Side tables: how many of the {summary.row_count:,} rows each one matched, and how many of its "
            "keys matched none.",
        )
    page.add_table(
        "columns",
        pd.DataFrame([column.to_dict() for column in summary.columns]),
        caption="Every column: its type, its missing values, and any reason for excluding it",
        collapsed=True,
    )


def _add_missing_values(page: Page, inputs: DraftInputs, development_set: _DevelopmentSet) -> None:
    summary = inputs.data_summary
    incomplete_columns = [column for column in summary.columns if column.is_feature and column.missing_count > 0]
    if not incomplete_columns:
        return
    page.add_subsection("Missing values")
    _add_missingness_tests(page, inputs, development_set)
    page.add_figure(
        "gaps",
        plot_missing_rates(incomplete_columns, row_count=summary.row_count),
        caption="The features with the most missing values.",
    )
    page.add_table(
        "gap_patterns",
        count_missing_patterns(development_set.features.isna()),
        caption="The most frequent missingness patterns in the labelled rows, as the imputers receive them",
        collapsed=True,
    )
    _add_imputation_rules(page, summary)


def _add_missingness_tests(page: Page, inputs: DraftInputs, development_set: _DevelopmentSet) -> None:
    missing_mask = inputs.dataset.missing_mask.iloc[development_set.tested_indices]
    tests = compute_missingness_associations(missing_mask, development_set.tested_outcome_codes)
    significant_columns = _get_significant_columns(tests)
    if significant_columns:
        page.add_text(
            f"Missingness is associated with the target in {format_values(significant_columns, max_count=8)}. The "
            "imputer `native` and the option `indicators: true` preserve that information."
        )
    else:
        page.add_text("In no column is missingness significantly associated with the target.")
    page.add_table(
        "gap_tests",
        tests,
        caption="Tests of each column's missingness in the raw data against the target",
        collapsed=True,
    )


def _add_imputation_rules(page: Page, summary: DataSummary) -> None:
    if not summary.imputation_rules:
        return
    features = [column for column in summary.columns if column.is_feature]
    missing_count = sum(column.missing_count for column in features)
    remaining_count = sum(column.missing_count_after_rules for column in features)
    imputed_fraction = 1 - remaining_count / max(missing_count, 1)
    page.add_text(
        f"The deterministic rules imputed {missing_count - remaining_count:,} of the {missing_count:,} missing values "
        f"in the features ({imputed_fraction:.0%})."
    )
    table = pd.DataFrame([rule.to_dict() for rule in summary.imputation_rules])
    page.add_table(
        "certain_fills",
        table[["column", "rule", "filled", "checked", "disagrees"]].sort_values("filled", ascending=False),
        caption="Each rule: the values that it imputed, and its conflicts with the observed values that it was "
        "checked on",
        collapsed=True,
    )


def count_missing_patterns(missing_mask: pd.DataFrame) -> pd.DataFrame:
    """Return the most frequent sets of missing columns, with their numbers of rows (`rows`) and columns (`gaps`)."""
    # One byte string per row is much faster to deduplicate than the rows of a matrix.
    packed_rows = np.packbits(np.ascontiguousarray(missing_mask), axis=1)
    row_keys = packed_rows.view(f"V{packed_rows.shape[1]}")
    _, first_rows, row_counts = np.unique(row_keys, return_index=True, return_counts=True)
    most_frequent = np.argsort(-row_counts, kind="stable")[:MAX_MISSING_PATTERNS]
    patterns = [missing_mask.columns[missing_mask.iloc[row].to_numpy()] for row in first_rows[most_frequent]]
    return pd.DataFrame(
        {
            "rows": row_counts[most_frequent],
            "gaps": list(map(len, patterns)),
            "columns": [format_values(pattern, max_count=6) or "(none)" for pattern in patterns],
        }
    )


def _get_significant_columns(tests: pd.DataFrame) -> list[str]:
    return list(tests.loc[tests["p_holm"] < ALPHA, "column"].unique())


def _add_feature_associations(
    page: Page,
    inputs: DraftInputs,
    development_set: _DevelopmentSet,
    tested_features: pd.DataFrame,
    tests: pd.DataFrame,
) -> None:
    page.add_subsection("Features by target")
    page.add_text("Each feature is tested on its own here, whether or not the final model relies on it.")
    if len(tested_features) < len(development_set.features):
        page.add_text(f"The tests use one row from each of the {len(tested_features):,} groups.")
    _add_distribution_plots(page, inputs, development_set, _get_significant_columns(tests)[:MAX_PLOTTED_FEATURES])
    page.add_table(
        "feature_tests",
        tests,
        caption=f"Tests of each feature against the target. An adjusted p below {ALPHA} is statistically significant",
        collapsed=True,
    )

    target = inputs.task.target
    is_event = target.is_event(inputs.dataset.y[development_set.tested_indices])
    odds_ratios = compute_odds_ratios(tested_features, is_event)
    if not odds_ratios.empty:
        page.add_table(
            "odds_ratios",
            odds_ratios,
            caption=f"The odds of {target.event_name} in each category, against the column's other categories. The "
            "95% intervals are simultaneous",
            collapsed=True,
        )


def _add_distribution_plots(
    page: Page, inputs: DraftInputs, development_set: _DevelopmentSet, columns: list[str]
) -> None:
    date_columns = inputs.get_column_names("date")
    for number, column in enumerate(columns, start=1):
        values = development_set.features[column]
        if column in date_columns:
            values = pd.Series(convert_days_to_years(values.to_numpy()), index=values.index, name=column)
        is_numeric = values.dtype == float
        page.add_figure(
            f"feature_by_label_{number}",
            plot_feature_by_outcome(values, development_set.outcome_codes, development_set.outcome_names),
            caption="The median and the quartiles." if is_numeric else "Proportions of the most frequent categories.",
        )
