"""Verification of functional dependencies, in which one or two key columns determine a target column."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.data.anonymity import MIN_ENTITY_COUNT
from foldwise.imputation.rules.evidence import MIN_SUPPORT, SAFE_SUPPORT, compute_surprisals, is_reliable
from foldwise.imputation.rules.screening import Candidate, combine_codes, screen_dependencies
from foldwise.imputation.rules.table import EncodedTable


@dataclass(frozen=True)
class Dependency:
    """The columns `keys` determine the column `target`. `support` rows repeat a key and so confirm that."""

    keys: tuple[int, ...]
    target: int
    support: int


def find_dependencies(table: EncodedTable, explained: Collection[Candidate], *, embed: bool) -> list[Dependency]:
    """Return the reliable dependencies with a minimal key that have no exception in `table`.

    Parameters
    ----------
    table : EncodedTable
        The rows.
    explained : collection of Candidate
        The dependencies that other rules express.
    embed : bool
        Whether a key of few entities may be stored. If so, the rows of one entity confirm each other.
    """
    known = set(explained)
    dependencies = []
    for keys, target in screen_dependencies(table):
        if (keys, target) in known or any(((key,), target) in known for key in keys):
            continue
        if dependency := _verify_dependency(table, keys, target, embed=embed):
            known.add((keys, target))
            dependencies.append(dependency)
    return dependencies


def _verify_dependency(table: EncodedTable, keys: tuple[int, ...], target: int, *, embed: bool) -> Dependency | None:
    combined_codes = combine_codes(table.codes[:, keys])
    rows = np.flatnonzero((combined_codes >= 0) & (table.codes[:, target] >= 0))
    key_codes, distinct_keys = pd.factorize(combined_codes[rows])
    target_codes = table.codes[:, target][rows]
    # The index in `rows` of one row with each key.
    key_rows = np.empty(len(distinct_keys), dtype=int)
    key_rows[key_codes] = np.arange(len(rows))
    if len(rows) < MIN_SUPPORT or (target_codes[key_rows][key_codes] != target_codes).any():
        return None
    counts = np.bincount(key_codes) if embed else table.count_observations(rows, key_codes, len(distinct_keys))
    if not embed and counts.max() < MIN_ENTITY_COUNT:
        return None

    # The first row of a key defines its value, and each further row tests it.
    repeat_counts = counts - 1
    support = int(repeat_counts.sum())
    candidate_count = table.column_count ** (len(keys) + 1)
    has_mostly_untested_keys = support < len(distinct_keys)
    if has_mostly_untested_keys and support < SAFE_SUPPORT:
        return None
    if len(keys) == 1:
        evidences = repeat_counts * compute_surprisals(target_codes)[key_rows]
        # One frequent key is an implication, and no evidence about the other keys.
        evidence = evidences.sum() - evidences[counts.argmax()]
    else:
        # Each key column must be significant given the other one.
        evidence = min(
            repeat_counts @ _compute_conditional_surprisals(target_codes, table.codes[:, key][rows])[key_rows]
            for key in keys
        )
    if not is_reliable(support, evidence, candidate_count, is_complete=len(keys) == 1):
        return None
    return Dependency(keys, target, support)


def _compute_conditional_surprisals(target_codes: np.ndarray, given_codes: np.ndarray) -> np.ndarray:
    joint_codes, _ = pd.factorize(combine_codes(np.column_stack([given_codes, target_codes])))
    return np.asarray(compute_surprisals(joint_codes) - compute_surprisals(given_codes))
