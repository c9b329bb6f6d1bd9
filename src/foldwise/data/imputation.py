"""Application of deterministic imputation rules to a table."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from foldwise.config.tables import FeatureConfig
from foldwise.data.derived_features import OperandFloors, add_derived_features
from foldwise.data.imputation_rules import CompiledIdentity, CompiledLookup, CompiledRule, get_rounding_tolerance
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.summary import ImputationRuleStatistics
from foldwise.utils.frames import get_column_array

# An observed number agrees with a rule if it is within these tolerances of the implied value.
RELATIVE_TOLERANCE = 1e-4
ABSOLUTE_TOLERANCE = 1e-6
# A rule that contradicts a larger fraction of the observed values is reported as not deterministic.
MAX_CONFLICT_RATE = 0.01


def apply_rules(frame: pd.DataFrame, rules: Sequence[CompiledRule]) -> list[dict[str, int]]:
    """Impute missing values in place, cycling through the rules until none has an effect.

    Returns, for each rule, the number of values that it imputed in each of its output columns.
    """
    imputed_counts = [dict.fromkeys(rule.output_names, 0) for rule in rules]
    output_names = {*rule.output_names for rule in rules}
    missing_masks = {name: np.array(pd.isna(get_column_array(frame, name))) for name in output_names}
    rule_count_since_change = 0
    for rule, counts in itertools.cycle(zip(rules, imputed_counts, strict=True)):
        if rule_count_since_change == len(rules):
            break
        rule_count_since_change += 1
        incomplete_names = [name for name in rule.output_names if missing_masks[name].any()]
        if not incomplete_names:
            continue
        for name, implied_values in rule.infer_values(frame, incomplete_names):
            missing_indices = np.flatnonzero(missing_masks[name])
            imputed_indices = missing_indices[pd.notna(implied_values[missing_indices])]
            if len(imputed_indices):
                frame[name] = _replace_values(frame[name], imputed_indices, implied_values[imputed_indices])
                missing_masks[name][imputed_indices] = False
                counts[name] += len(imputed_indices)
                rule_count_since_change = 0
    return imputed_counts


def _replace_values(values: pd.Series, indices: np.ndarray, new_values: np.ndarray) -> np.ndarray | pd.Categorical:
    if values.dtype == float:
        numbers = values.to_numpy(copy=True)
        numbers[indices] = new_values
        return numbers
    categories = values.cat.categories.union(pd.Index(pd.unique(new_values), dtype="str"))
    # The code -1 of a missing value selects the appended -1.
    codes = np.append(categories.get_indexer(values.cat.categories), -1)[values.cat.codes]
    codes[indices] = categories.get_indexer(new_values)
    return pd.Categorical.from_codes(codes, categories)


def apply_and_evaluate_rules(frame: pd.DataFrame, rules: Sequence[CompiledRule]) -> list[ImputationRuleStatistics]:
    """Check the rules against the observed values, then apply them in place. Returns a record per rule and column."""
    statistics_by_rule = [_check_rule(rule, frame) for rule in rules]
    imputed_counts_by_rule = apply_rules(frame, rules)
    all_statistics = []
    for statistics_by_column, imputed_counts in zip(statistics_by_rule, imputed_counts_by_rule, strict=True):
        for name, statistics in statistics_by_column.items():
            all_statistics.append(statistics.model_copy(update={"imputed_count": imputed_counts[name]}))
    return all_statistics


def _check_rule(rule: CompiledRule, frame: pd.DataFrame) -> dict[str, ImputationRuleStatistics]:
    # A learned lookup implies no value for the keys that had conflicts, so those are counted separately.
    key_conflict_count = rule.conflict_count if isinstance(rule, CompiledLookup) else 0
    statistics = {}
    for name, implied_values in rule.infer_values(frame, rule.output_names):
        is_comparable = frame[name].notna().to_numpy() & pd.notna(implied_values)
        observed_values = frame[name].to_numpy()[is_comparable]
        is_equal = _compare_values(observed_values, implied_values[is_comparable], _get_tolerance(rule, name))
        statistics[name] = ImputationRuleStatistics(
            column=name,
            rule=rule.title,
            checked_count=int(is_comparable.sum()) + key_conflict_count,
            conflict_count=int((~is_equal).sum()) + key_conflict_count,
            imputed_count=0,
        )
    return statistics


def _get_tolerance(rule: CompiledRule, name: str) -> float:
    """Return the absolute difference up to which an observed value of column `name` agrees with `rule`."""
    if not isinstance(rule, CompiledIdentity) or name not in rule.rule.decimals:
        return ABSOLUTE_TOLERANCE
    return get_rounding_tolerance(rule.rule.decimals[name], len(rule.rule.column_names))


def _compare_values(observed_values: np.ndarray, implied_values: np.ndarray, tolerance: float) -> np.ndarray:
    if observed_values.dtype == float:
        implied_numbers = implied_values.astype(float)
        return np.isclose(observed_values, implied_numbers, rtol=RELATIVE_TOLERANCE, atol=tolerance)
    return np.asarray(observed_values == implied_values)


def _is_contradicted(statistics: ImputationRuleStatistics) -> bool:
    return statistics.conflict_count > MAX_CONFLICT_RATE * statistics.checked_count


def describe_rule_conflicts(rule_statistics: Sequence[ImputationRuleStatistics]) -> list[str]:
    """Return a note for each rule and column where the observed values contradict the rule too often."""
    return [
        f"The imputation rule '{statistics.rule}' disagrees with {statistics.conflict_count:,} of "
        f"{statistics.checked_count:,} observed values of {statistics.column!r}, so it is not deterministic."
        for statistics in rule_statistics
        if _is_contradicted(statistics)
    ]


def describe_omitted_keys(rules: Sequence[CompiledRule]) -> list[str]:
    """Return a note for each lookup rule that omits keys."""
    return [
        f"The lookup rule for {rule.output_names[0]!r} {rule.title} omits {rule.omitted_key_count:,} key(s) that may "
        "identify an entity, because a saved model would store them. Its `embed: true` uses and stores all keys."
        for rule in rules
        if isinstance(rule, CompiledLookup) and rule.omitted_key_count
    ]


def compute_unfilled_frame(
    frame: pd.DataFrame,
    lookups: Sequence[CompiledLookup],
    features: Sequence[FeatureConfig],
    columns: Mapping[str, ColumnSchema],
    operand_floors: OperandFloors = frozendict(),
) -> pd.DataFrame:
    """Return a copy of `frame` with the side-table lookups and derived features, but without the config's `fills`."""
    unfilled_frame = frame.copy()
    apply_rules(unfilled_frame, lookups)
    add_derived_features(unfilled_frame, features, columns, operand_floors)
    return unfilled_frame
