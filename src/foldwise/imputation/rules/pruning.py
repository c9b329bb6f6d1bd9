"""Removal of the rules whose values the remaining rules impute, since rules are applied to a fixed point."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from foldwise.imputation.rules.dependencies import Dependency
from foldwise.imputation.rules.implications import Implication
from foldwise.imputation.rules.table import EncodedTable

# Only this many dependencies are kept, those with the most support, since each lookup is slow to learn.
MAX_DEPENDENCY_COUNT = 100


def prune_implications(
    table: EncodedTable, implications: Sequence[Implication], dependencies: Sequence[Dependency]
) -> list[Implication]:
    """Return `implications` without those that a chain of the others and of `dependencies` derives.

    Those with an else branch are removed last, and then those whose key has the fewest distinct values.
    """

    def get_priority(implication: Implication) -> tuple[bool, int, float]:
        return implication.is_total, -len(table.distinct_values[implication.condition.column]), implication.evidence

    # For each column, the bitmask of each remaining implication with a condition on it.
    bitmasks: dict[int, dict[Implication, int]] = defaultdict(dict)
    for implication in implications:
        bitmasks[implication.condition.column][implication] = implication.condition.get_bitmask(table)
    mappings: dict[int, dict[int, np.ndarray]] = defaultdict(dict)
    for dependency in dependencies:
        if len(dependency.keys) == 1:
            mappings[dependency.keys[0]][dependency.target] = _map_codes(table, dependency.keys[0], dependency.target)
    for implication in sorted(implications, key=get_priority):
        bitmask = bitmasks[implication.condition.column].pop(implication)
        if not _is_derivable(implication, bitmask, bitmasks, mappings):
            bitmasks[implication.condition.column][implication] = bitmask
    return [implication for implication in implications if implication in bitmasks[implication.condition.column]]


def _is_derivable(
    goal: Implication,
    bitmask: int,
    bitmasks: dict[int, dict[Implication, int]],
    mappings: dict[int, dict[int, np.ndarray]],
) -> bool:
    known_columns = {goal.condition.column}
    pending = [(goal.condition.column, bitmask)]
    while pending:
        column, possible_codes = pending.pop()
        implied_codes = {
            implication.target: implication.code
            for implication, accepted_codes in bitmasks[column].items()
            if not possible_codes & ~accepted_codes
        }
        if possible_codes.bit_count() == 1 and not goal.is_total:
            code = possible_codes.bit_length() - 1
            implied_codes |= {
                target: int(codes[code]) for target, codes in mappings[column].items() if codes[code] >= 0
            }
        if goal.target in implied_codes:
            return True
        pending += [(target, 1 << code) for target, code in implied_codes.items() if target not in known_columns]
        known_columns.update(implied_codes)
    return False


def _map_codes(table: EncodedTable, key: int, target: int) -> np.ndarray:
    """Return the code of `target` for each code of `key`, which determines it, or -1 if it was never observed."""
    is_observed = table.codes[:, key] >= 0
    mapping = np.full(len(table.distinct_values[key]), -1, dtype=np.int32)
    np.maximum.at(mapping, table.codes[is_observed, key], table.codes[is_observed, target])
    return mapping


def prune_dependencies(dependencies: Sequence[Dependency]) -> list[Dependency]:
    """Return `dependencies` without the transitive ones. Composite keys and the least support are removed first."""
    remaining = dict.fromkeys(dependencies)
    for dependency in sorted(dependencies, key=lambda item: (-len(item.keys), item.support)):
        del remaining[dependency]
        known_columns = set(dependency.keys)
        while new_columns := {item.target for item in remaining if known_columns.issuperset(item.keys)} - known_columns:
            known_columns |= new_columns
        if dependency.target not in known_columns:
            remaining[dependency] = None
    strongest = heapq.nlargest(MAX_DEPENDENCY_COUNT, remaining, key=lambda item: item.support)
    return sorted(strongest, key=lambda item: (item.keys, item.target))
