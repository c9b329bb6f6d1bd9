"""Verification of the implications from a value or a range of one column to a value of another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldwise.data.anonymity import MIN_ENTITY_COUNT
from foldwise.imputation.rules.evidence import MIN_SUPPORT, SAFE_SUPPORT, STRONG_EVIDENCE, is_reliable, is_significant
from foldwise.imputation.rules.screening import screen_implications
from foldwise.imputation.rules.table import EncodedTable

# A step function with more ranges is left to the search for dependencies.
MAX_RANGE_COUNT = 12
# Beyond a threshold without an else branch, this fraction of the nearest rows must have another target value.
# Otherwise the threshold is only the first exception in the tail of a smooth association.
MIN_JUMP_FRACTION = 0.3
JUMP_ROW_COUNT = 50
MIN_BOUNDARY_SUPPORT = 5


@dataclass(frozen=True)
class Condition:
    """The codes of `column` from `start` to before `stop`, or all other codes if `is_negated`."""

    column: int
    start: int
    stop: int
    is_negated: bool = False

    def negate(self) -> Self:
        """Return the complementary condition."""
        return replace(self, is_negated=not self.is_negated)

    def get_bitmask(self, table: EncodedTable) -> int:
        """Return an integer with a set bit for each code that meets the condition."""
        all_codes = (1 << len(table.distinct_values[self.column])) - 1
        return ((1 << self.stop) - (1 << self.start)) ^ (all_codes if self.is_negated else 0)


@dataclass(frozen=True)
class Implication:
    """The column `target` has the value with index `code` wherever `condition` holds.

    `is_total` marks one of the implications that together determine the target for every value of the key.
    """

    condition: Condition
    target: int
    code: int
    evidence: float
    is_total: bool = False


def find_implications(table: EncodedTable) -> list[Implication]:
    """Return the reliable implications that have no exception in `table`."""
    implications: list[Implication] = []
    for (key,), target in screen_implications(table):
        pair = _ColumnPair(table, key, target)
        if len(pair.present_codes) > 1 and np.count_nonzero(pair.target_counts) > 1:
            implications += pair.find_steps() or pair.find_equivalence() or [*pair.find_tails(), *pair.find_values()]
    return implications


class _ColumnPair:
    """The rows in which a key and a target are both observed, summarized for each key value that they have."""

    def __init__(self, table: EncodedTable, key: int, target: int) -> None:
        self.table = table
        self.key = key
        self.target = target
        self.rows = np.flatnonzero((table.codes[:, key] >= 0) & (table.codes[:, target] >= 0))
        self.key_codes = table.codes[:, key][self.rows]
        self.target_codes = table.codes[:, target][self.rows]
        self.key_count = len(table.distinct_values[key])
        self.target_counts = np.bincount(self.target_codes)
        self.candidate_count = 2 * table.column_count**2 * self.key_count

        supports = table.count_observations(self.rows, self.key_codes, self.key_count)
        self.present_codes = np.flatnonzero(supports)
        self.supports = supports[self.present_codes]
        implied_codes = np.full(self.key_count, -1, dtype=np.int32)
        implied_codes[self.key_codes] = self.target_codes
        implied_codes[self.key_codes[implied_codes[self.key_codes] != self.target_codes]] = -1
        # The only target code of each present key value, or -1 if it has several.
        self.implied_codes = implied_codes[self.present_codes]
        self.run_starts: list[int] = np.flatnonzero(np.diff(self.implied_codes, prepend=-2)).tolist()

    def find_steps(self) -> list[Implication]:
        """Return an implication for each range of a numeric key, if the target is a step function of it."""
        if self.table.is_categorical[self.key] or self.implied_codes.min() < 0:
            return []
        range_count = len(self.run_starts)
        if range_count > MAX_RANGE_COUNT or len(self.present_codes) < 2 * range_count:
            return []
        stops = [*self.run_starts[1:], len(self.present_codes)]
        steps = [self._create_implication(start, stop) for start, stop in zip(self.run_starts, stops, strict=True)]
        evidence = sum(step.evidence for step in steps)
        # Each boundary between two ranges misclassifies up to one new row in `supports.sum()`.
        support = self.supports.sum() // (range_count - 1)
        candidate_count = self.candidate_count * float(self.key_count) ** (range_count - 2)
        if not is_reliable(support, evidence, candidate_count, is_complete=True):
            return []
        if np.add.reduceat(self.supports, self.run_starts).min() < MIN_ENTITY_COUNT:
            return []
        if range_count == 2:
            steps[1] = replace(steps[1], condition=steps[0].condition.negate())
        return [replace(step, is_total=True) for step in steps] if all(map(self._is_shared, steps)) else []

    def find_equivalence(self) -> list[Implication]:
        """Return the two branches, if one key value implies one target value and all others imply a second."""
        if self.implied_codes.min() < 0 or np.count_nonzero(self.target_counts) != 2:
            return []
        is_first = self.implied_codes == self.implied_codes[0]
        is_selected = is_first if is_first.sum() == 1 else ~is_first
        if is_selected.sum() != 1 or self._has_unverified_category():
            return []
        index = int(is_selected.argmax())
        branch = self._create_implication(index, index + 1, is_range=False)
        else_code = int(self.implied_codes[~is_selected][0])
        else_support = self.supports[~is_selected].sum()
        else_evidence = self._compute_evidence(else_code, else_support)
        if min(else_support, self.supports[index]) < MIN_ENTITY_COUNT:
            return []
        if not is_reliable(
            self.supports.sum(), branch.evidence + else_evidence, self.candidate_count, is_complete=True
        ):
            return []
        else_branch = Implication(branch.condition.negate(), self.target, else_code, else_evidence, is_total=True)
        return [replace(branch, is_total=True), else_branch]

    def find_tails(self) -> Iterator[Implication]:
        """Yield the implications from the lowest or the highest values of a numeric key."""
        if self.table.is_categorical[self.key] or len(self.run_starts) < 2:
            return
        for start, stop in ((0, self.run_starts[1]), (self.run_starts[-1], len(self.present_codes))):
            support = self.supports[start:stop].sum()
            # A tail that consists mostly of one key value is left to `find_values`.
            other_support = support - self.supports[start:stop].max()
            if self.implied_codes[start] < 0 or other_support < MIN_SUPPORT:
                continue
            tail = self._create_implication(start, stop)
            is_complete = self._is_complete(tail)
            # The threshold is fitted to the rows. With little support it needs a tested boundary and more evidence.
            has_tested_boundary = self.supports[start if start else stop - 1] >= MIN_BOUNDARY_SUPPORT
            is_strong = has_tested_boundary and (is_complete or tail.evidence >= STRONG_EVIDENCE)
            is_supported = (is_strong or support >= SAFE_SUPPORT) and is_significant(
                tail.evidence, self.candidate_count
            )
            if is_supported and self._has_jump(tail) and self._is_shared(tail):
                yield tail

    def find_values(self) -> Iterator[Implication]:
        """Yield the implications from single key values."""
        for index in np.flatnonzero((self.implied_codes >= 0) & (self.supports >= MIN_SUPPORT)).tolist():
            implication = self._create_implication(index, index + 1, is_range=False)
            is_complete = self._is_complete(implication)
            if is_reliable(self.supports[index], implication.evidence, self.candidate_count, is_complete=is_complete):
                yield implication

    def _create_implication(self, start: int, stop: int, *, is_range: bool = True) -> Implication:
        """Create the implication of `present_codes[start:stop]`. The first and the last range are unbounded."""
        start_code = 0 if is_range and start == 0 else int(self.present_codes[start])
        is_last = is_range and stop == len(self.present_codes)
        stop_code = self.key_count if is_last else int(self.present_codes[stop - 1]) + 1
        code = int(self.implied_codes[start])
        evidence = self._compute_evidence(code, self.supports[start:stop].sum())
        return Implication(Condition(self.key, start_code, stop_code), self.target, code, evidence)

    def _is_complete(self, implication: Implication) -> bool:
        """Return whether the implied value occurs only where the condition holds."""
        condition = implication.condition
        row_count = np.count_nonzero((self.key_codes >= condition.start) & (self.key_codes < condition.stop))
        return bool(row_count == self.target_counts[implication.code])

    def _compute_evidence(self, code: int, support: int) -> float:
        return float(-support * np.log(self.target_counts[code] / len(self.rows)))

    def _has_unverified_category(self) -> bool:
        """Return whether the target is missing in all rows of a key category that is not rare."""
        absent_counts = np.delete(self.table.count_values(self.key), self.present_codes)
        return bool(self.table.is_categorical[self.key] and (absent_counts >= MIN_ENTITY_COUNT).any())

    def _has_jump(self, tail: Implication) -> bool:
        distances = np.maximum(tail.condition.start - self.key_codes, self.key_codes - tail.condition.stop + 1)
        outer_rows = np.flatnonzero(distances > 0)
        nearest_rows = outer_rows[np.argsort(distances[outer_rows], kind="stable")[:JUMP_ROW_COUNT]]
        return bool(np.mean(self.target_codes[nearest_rows] != tail.code) >= MIN_JUMP_FRACTION)

    def _is_shared(self, implication: Implication) -> bool:
        """Return whether enough entities have the implied value that a model may store it."""
        if self.table.entities is None:
            return True
        entities = self.table.entities[self.rows[self.target_codes == implication.code]]
        return len(np.unique(entities)) >= MIN_ENTITY_COUNT
