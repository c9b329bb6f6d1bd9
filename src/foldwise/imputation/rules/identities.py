"""Verification of sums and products, and of the terms for which each can be solved accurately."""

import itertools
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from foldwise.data.imputation import RELATIVE_TOLERANCE
from foldwise.data.imputation_rules import SOLUTION_DECIMALS, get_rounding_tolerance, solve_product, solve_sum
from foldwise.imputation.rules.evidence import is_significant
from foldwise.imputation.rules.signed_sums import SignedSum, find_signed_sums
from foldwise.imputation.rules.table import EncodedTable

SAMPLE_ROW_COUNT = 1000
MAX_PRODUCT_TERM_COUNT = 4
MAX_VERIFICATION_COUNT = 200
# The number of distinct complete rows that an identity needs. An exact match of numbers is rarely a mere association.
MIN_IDENTITY_SUPPORT = 30
# The squares of values outside this range of magnitudes may overflow or underflow.
MAX_MAGNITUDE = 1e100
# A difference of at most this fraction of a column's largest magnitude is floating-point error.
FLOAT_TOLERANCE = 1e-13
FLOAT32_TOLERANCE = 5e-7
# Rounding error is tolerated up to this fraction of a column's standard deviation.
MAX_ROUNDING_FRACTION = 0.05


@dataclass(frozen=True)
class Identity:
    """A sum or a product.

    Attributes
    ----------
    is_product : bool
        Whether the terms are multiplied.
    columns : list of int
        The total or the product, followed by the other terms.
    signs : list of int
        The coefficient of each column in a sum that is zero; for a product, in the sum of the logarithms.
    solved_columns : list of int
        The columns that the identity restores accurately.
    decimals : dict of int to int
        The number of decimals of each solved column whose solutions need rounding.
    """

    is_product: bool
    columns: list[int]
    signs: list[int]
    solved_columns: list[int] = field(default_factory=list)
    decimals: dict[int, int] = field(default_factory=dict)


def find_identities(table: EncodedTable) -> list[Identity]:
    """Return linearly independent sums and products that have no exception in `table`, the shortest first."""
    columns = [
        column
        for column, values in enumerate(table.distinct_values)
        if not table.is_categorical[column] and 1 / MAX_MAGNITUDE < np.abs(values).max() < MAX_MAGNITUDE
    ]
    if len(columns) < 2:
        return []
    sample = table.get_values(columns, slice(SAMPLE_ROW_COUNT))
    logarithms = np.log(np.abs(np.where(sample == 0, np.nan, sample)))
    identities = []
    for is_product, signed_sums in (
        (False, find_signed_sums(sample)),
        (True, find_signed_sums(logarithms, MAX_PRODUCT_TERM_COUNT)),
    ):
        basis = np.empty((0, len(columns)))
        for signed_sum in itertools.islice(signed_sums, MAX_VERIFICATION_COUNT):
            coefficients = np.zeros(len(columns))
            coefficients[[index for index, _ in signed_sum]] = [sign for _, sign in signed_sum]
            remainder = coefficients - basis.T @ (basis @ coefficients)
            candidate = _arrange_terms(signed_sum, columns, is_product=is_product)
            if candidate and not np.allclose(remainder, 0) and (identity := _verify_identity(table, candidate)):
                basis = np.vstack([basis, remainder / np.linalg.norm(remainder)])
                identities.append(identity)
    return identities


def _arrange_terms(signed_sum: SignedSum, columns: list[int], *, is_product: bool) -> Identity | None:
    """Make a term with the rarer sign the total. Returns None if no rule of the config can express the result."""
    sides = [[columns[index] for index, sign in signed_sum if sign == side_sign] for side_sign in (-1, 1)]
    left, right = sorted(sides, key=len)
    if not left or (is_product and (len(left) > 1 or len(right) < 2)):
        return None
    *subtracted, total = left
    return Identity(is_product, [total, *right, *subtracted], [-1, *(1 for _ in right), *(-1 for _ in subtracted)])


def _verify_identity(table: EncodedTable, candidate: Identity) -> Identity | None:
    terms = table.get_values(candidate.columns)
    is_complete = ~np.isnan(terms).any(axis=1)
    if is_complete.sum() < MIN_IDENTITY_SUPPORT:
        return None
    is_distinct = ~pd.DataFrame(terms).duplicated().to_numpy()
    candidate_count = float(2 * table.column_count) ** len(candidate.columns)
    solved_columns = []
    decimals = {}
    for index, column in enumerate(candidate.columns):
        other_terms = np.delete(terms, index, axis=1)
        with np.errstate(all="ignore"):
            if candidate.is_product:
                solutions = solve_product(other_terms, index)
            else:
                solutions = solve_sum(np.array(candidate.signs), other_terms, index)
        is_checked = ~np.isnan(solutions) & ~np.isnan(terms[:, index])
        if (is_checked & is_distinct).sum() < MIN_IDENTITY_SUPPORT:
            continue
        observed = terms[is_checked, index]
        solutions = solutions[is_checked]
        decimal_count = count_decimals(table.distinct_values[column])
        tolerances = _compute_tolerances(observed, decimal_count, len(candidate.columns))
        rounded_solutions = solutions.round(decimal_count)
        if (np.abs(rounded_solutions - observed) > tolerances).any():
            continue
        if not is_significant(_compute_evidence(observed, tolerances, is_distinct[is_checked]), candidate_count):
            continue
        solved_columns.append(column)
        default_errors = np.abs(solutions.round(SOLUTION_DECIMALS) - rounded_solutions)
        if decimal_count == 0 or default_errors.max() > 10.0**-SOLUTION_DECIMALS * np.abs(observed).max():
            decimals[column] = decimal_count
    if not solved_columns:
        return None
    return Identity(candidate.is_product, candidate.columns, candidate.signs, solved_columns, decimals)


def count_decimals(values: np.ndarray) -> int:
    """Return the number of decimals with which `values`, which are not all zero, were stored."""
    magnitude = np.abs(values).max()
    for decimal_count in itertools.count(max(0, -int(np.log10(magnitude)) - 1)):
        rounded_values = values.round(decimal_count)
        with np.errstate(over="ignore"):
            is_equal_as_float32 = rounded_values.astype(np.float32) == values
        if (is_equal_as_float32 | (np.abs(rounded_values - values) <= FLOAT_TOLERANCE * magnitude)).all():
            break
    return decimal_count


def _compute_tolerances(observed: np.ndarray, decimal_count: int, term_count: int) -> np.ndarray:
    """Return the error up to which a solution counts as equal to each observed value."""
    deviation = observed.std()
    rounding_tolerance = get_rounding_tolerance(decimal_count, term_count)
    if rounding_tolerance > MAX_ROUNDING_FRACTION * deviation:
        rounding_tolerance = 0
    scale = min(deviation, np.abs(observed).mean())
    return np.maximum(max(rounding_tolerance, RELATIVE_TOLERANCE * scale), FLOAT32_TOLERANCE * np.abs(observed))


def _compute_evidence(observed: np.ndarray, tolerances: np.ndarray, is_distinct: np.ndarray) -> float:
    """Return the evidence against a random value of the column matching the solution in each distinct row."""
    sorted_values = np.sort(observed)
    match_counts = np.searchsorted(sorted_values, observed + 2 * tolerances, side="right")
    match_counts -= np.searchsorted(sorted_values, observed - 2 * tolerances)
    return float(-np.log(match_counts[is_distinct] / len(observed)).sum())
