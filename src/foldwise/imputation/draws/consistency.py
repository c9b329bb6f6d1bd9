"""The correction of drawn rows that contradict a discovered rule."""

import numpy as np

from foldwise.imputation.rules.discovery import DiscoveredRules

MAX_DONOR_ATTEMPTS = 4
RELATIVE_TOLERANCE = 1e-9


class RuleEnforcer:
    """Makes the completions of `matrix`, whose values in `drawn_mask` are drawn, satisfy `rules`."""

    def __init__(self, rules: DiscoveredRules, matrix: np.ndarray, drawn_mask: np.ndarray) -> None:
        self.rules = rules
        self.drawn_mask = drawn_mask & np.isin(np.arange(matrix.shape[1]), rules.feature_indices)
        self.row_indices = np.flatnonzero(self.drawn_mask.any(axis=1))
        # For each feature that a rule determines: the rule's largest error on observed values, which is rounding.
        self.tolerances: dict[int, float] = {}
        self.lower_bounds: dict[int, float] = {}
        for index in rules.feature_indices if len(self.row_indices) else ():
            values = matrix[:, index]
            errors = np.abs(self._derive_values(matrix, index) - values)
            is_derived = np.isfinite(errors)
            if is_derived.any():
                self.tolerances[index] = errors[is_derived].max() + RELATIVE_TOLERANCE * np.ptp(values[is_derived])
                self.lower_bounds[index] = 0 if np.nanmin(values) >= 0 else -np.inf

    def enforce_rules(self, completed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Correct `completed` in place, and return it.

        A drawn value that a rule determines is replaced. A row whose drawn values contradict an observed one takes
        them from a random row with that observed value.
        """
        row_indices = self.row_indices
        for attempt in range(MAX_DONOR_ATTEMPTS + 1):
            if not len(row_indices):
                break
            self._replace_determined_values(completed, row_indices)
            violated_indices = self._find_violated_features(completed[row_indices])
            row_indices = row_indices[violated_indices >= 0]
            if attempt < MAX_DONOR_ATTEMPTS:
                self._copy_from_donors(completed, row_indices, violated_indices[violated_indices >= 0], rng)
        return completed

    def _derive_values(self, rows: np.ndarray, feature_index: int) -> np.ndarray:
        """Return the value of a feature that the rules derive from the rest of each row, or NaN."""
        masked = rows.copy()
        masked[:, feature_index] = np.nan
        return self.rules.apply(masked)[:, feature_index]

    def _replace_determined_values(self, completed: np.ndarray, row_indices: np.ndarray) -> None:
        for index, lower_bound in self.lower_bounds.items():
            drawn_indices = row_indices[self.drawn_mask[row_indices, index]]
            if len(drawn_indices):
                derived = self._derive_values(completed[drawn_indices], index)
                # If a part of a sum would become negative, another drawn part is corrected instead.
                is_valid = derived >= lower_bound
                completed[drawn_indices[is_valid], index] = derived[is_valid]

    def _find_violated_features(self, rows: np.ndarray) -> np.ndarray:
        """Return for each row the index of a feature whose value contradicts a rule, or -1."""
        violated_indices = np.full(len(rows), -1)
        for index, tolerance in self.tolerances.items():
            violated_indices[np.abs(self._derive_values(rows, index) - rows[:, index]) > tolerance] = index
        return violated_indices

    def _copy_from_donors(
        self, completed: np.ndarray, row_indices: np.ndarray, violated_indices: np.ndarray, rng: np.random.Generator
    ) -> None:
        candidates = rng.permutation(np.setdiff1d(np.arange(len(completed)), row_indices))
        for index in np.unique(violated_indices):
            recipients = row_indices[violated_indices == index]
            donors = candidates[np.argsort(completed[candidates, index], kind="stable")]
            starts = np.searchsorted(completed[donors, index], completed[recipients, index], side="left")
            stops = np.searchsorted(completed[donors, index], completed[recipients, index], side="right")
            has_donor = starts < stops
            recipients = recipients[has_donor]
            donor_rows = completed[donors[rng.integers(starts[has_donor], stops[has_donor])]]
            completed[recipients] = np.where(self.drawn_mask[recipients], donor_rows, completed[recipients])
