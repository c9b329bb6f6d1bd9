"""Conversion of discovered rules to entries of the config's `fills`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.features.schema import FeatureSchema
from foldwise.imputation.rules.dependencies import Dependency
from foldwise.imputation.rules.identities import Identity
from foldwise.imputation.rules.implications import Condition, Implication
from foldwise.imputation.rules.table import EncodedTable
from foldwise.io.dates import convert_days_to_dates

# Larger floats are not written as integers, since not every integer is a float there.
MAX_EXACT_INTEGER = 2**53
FLOAT_DIGIT_COUNT = 17

Entry = dict[str, Any]


@dataclass(frozen=True)
class EntryWriter:
    """Writes rules about the columns of `table` with the names and the category labels of `schema`."""

    table: EncodedTable
    schema: FeatureSchema

    def write_implications(self, implications: Sequence[Implication]) -> list[Entry]:
        """Return an entry for each condition. Its complement is the else branch."""
        branches: dict[tuple[int, int], tuple[Condition, Entry]] = {}
        for implication in implications:
            condition = implication.condition
            _, values = branches.setdefault((condition.column, condition.get_bitmask(self.table)), (condition, {}))
            values[self._get_name(implication.target)] = self._get_literal(implication.target, implication.code)

        entries: list[Entry] = []
        # The entry without an else branch for each column and consequence, to which further values are added.
        value_entries: dict[tuple[int, str], Entry] = {}
        for key in sorted(branches, key=lambda key: (key[0], branches[key][0].is_negated, key[1])):
            if key not in branches:
                continue
            condition, then_values = branches.pop(key)
            complement = branches.pop((condition.column, condition.negate().get_bitmask(self.table)), None)
            name = self._get_name(condition.column)
            operand = self._write_condition(condition, has_else=complement is not None)
            entry = {"if": {name: operand}, "then": then_values}
            if complement:
                entry["else"] = complement[1]
            elif isinstance(operand, list):
                entry = value_entries.setdefault((condition.column, repr(then_values)), entry)
                if entry["if"][name] is not operand:
                    entry["if"][name] += operand
                    continue
            entries.append(entry)
        for entry in entries:
            entry["if"] = {name: _unwrap_single(operand) for name, operand in entry["if"].items()}
        return entries

    def write_dependency(self, dependency: Dependency, *, embed: bool) -> Entry:
        """Return the entry of a lookup."""
        key_names = [self._get_name(key) for key in dependency.keys]
        entry = {"lookup": self._get_name(dependency.target), "by": _unwrap_single(key_names)}
        return entry | {"embed": True} if embed else entry

    def write_identity(self, identity: Identity) -> Entry:
        """Return the entry of a sum or a product."""
        total, *names = map(self._get_name, identity.columns)
        entry: Entry
        if identity.is_product:
            entry = {"product": total, "of": names}
        else:
            plus_count = identity.signs.count(1)
            entry = {"sum": total, "plus": names[:plus_count], "minus": names[plus_count:]}
        if identity.solved_columns != identity.columns:
            entry["solve"] = [self._get_name(column) for column in identity.solved_columns]
        entry["decimals"] = {self._get_name(column): count for column, count in identity.decimals.items()}
        return {key: value for key, value in entry.items() if value not in ([], {})}

    def _write_condition(self, condition: Condition, *, has_else: bool) -> list[Any] | dict[str, float]:
        """Return the values or the bounds that meet `condition`."""
        values = self.table.distinct_values[condition.column]
        has_lower_bound = condition.start > 0
        has_upper_bound = condition.stop < len(values)
        is_threshold = has_lower_bound != has_upper_bound and len(values) > 2 and (has_else or condition.is_negated)
        if self.table.is_categorical[condition.column] or (condition.stop - condition.start == 1 and not is_threshold):
            codes = range(condition.start, condition.stop)
            if condition.is_negated:
                return [self._get_literal(condition.column, code) for code in range(len(values)) if code not in codes]
            return [self._get_literal(condition.column, code) for code in codes]
        bounds = {}
        for index, is_upper in ((condition.start, False), (condition.stop, True)):
            if 0 < index < len(values):
                bound = select_round_number(values[index - 1], values[index])
                lower_key, upper_key = ("above", "at_most") if bound == values[index - 1] else ("at_least", "below")
                bounds[upper_key if is_upper != condition.is_negated else lower_key] = _convert_number(bound)
        return bounds

    def _get_name(self, column: int) -> str:
        return str(self.schema.features[self.table.feature_indices[column]].name)

    def _get_literal(self, column: int, code: int) -> str | float:
        feature = self.schema.features[self.table.feature_indices[column]]
        value = self.table.distinct_values[column][code]
        if feature.categories is not None:
            return str(feature.categories.categories[int(value)])
        if feature.is_date:
            return str(convert_days_to_dates(np.array([value]))[0]).removesuffix(" 00:00:00")
        return _convert_number(value)


def select_round_number(low: float, high: float) -> float:
    """Return the roundest number from `low` to `high`: 0, or else a multiple of the largest step 10, 5, 1, 0.5, ..."""
    if low <= 0 <= high:
        return 0.0
    max_exponent = math.floor(math.log10(max(abs(low), abs(high))))
    middle = low / 2 + high / 2
    for exponent in range(max_exponent, max_exponent - FLOAT_DIGIT_COUNT, -1):
        for multiplier in (10, 5):
            step = float(f"{multiplier}e{exponent - 1}")
            if step and low <= (number := float(f"{round(middle / step) * multiplier}e{exponent - 1}")) <= high:
                return number
    return float(high)


def _convert_number(value: float) -> float:
    return int(value) if value % 1 == 0 and abs(value) < MAX_EXACT_INTEGER else float(value)


def _unwrap_single(operand: Any) -> Any:
    return operand[0] if isinstance(operand, list) and len(operand) == 1 else operand
