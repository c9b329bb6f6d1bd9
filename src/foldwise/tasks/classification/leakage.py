"""Detection of columns that leak a class label."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.utils.binning import assign_quantile_bins
from foldwise.utils.formatting import format_values

# Equivalence. A match on fewer rows may be a coincidence.
MIN_ROW_COUNT = 30
MIN_ROWS_PER_SIDE = 10
MIN_ROWS_PER_CATEGORY = 10
# A column restates the target if at most this fraction of the rows are exceptions.
MAX_EXCEPTION_RATE = 0.01

# Leakage. A column is a candidate if it alone removes this fraction of the baseline's balanced error.
MIN_ERROR_REDUCTION = 0.9
MIN_CLASS_SIZE = 5
# A column that is observed in one class only is a candidate if that is less probable than this under independence.
MAX_SINGLE_CLASS_PROBABILITY = 1e-12

# A numeric column with more distinct values than FINE_BIN_COUNT is binned, coarsely if the table is small.
FINE_BIN_COUNT = 100
COARSE_BIN_COUNT = 20
MAX_SMALL_TABLE_ROWS = 2000


def describe_equivalence(values: pd.Series, y: np.ndarray, classes: Sequence[str]) -> str | None:
    """Return how the column `values` restates the label, or None if it does not.

    It does if one of its values, or its missingness, marks whole classes and no other rows, or if each of its
    categories maps to one class. A numeric column that merely separates the classes well does not.
    """
    if len(y) < MIN_ROW_COUNT:
        return None
    codes, distinct_values = pd.factorize(values)  # a missing value has the code -1
    class_counts = np.bincount(y, minlength=len(classes))

    codes_by_frequency = np.argsort(-np.bincount(codes + 1), kind="stable") - 1
    for code in codes_by_frequency[: len(classes) + 1]:
        is_marked = _find_marked_classes(y[codes == code], class_counts)
        if is_marked is not None:
            value_text = "missing" if code < 0 else repr(np.asarray(distinct_values).item(code))
            return f"it is {value_text} for exactly the rows of {format_values(np.array(classes, object)[is_marked])}"

    is_low_cardinality = values.dtype != float and len(distinct_values) <= len(y) / MIN_ROWS_PER_CATEGORY
    if is_low_cardinality and _determines_class(codes + 1, y, class_counts):
        return "each of its categories maps to one class"
    return None


def find_leakage(features: pd.DataFrame, y: np.ndarray, classes: Sequence[str]) -> dict[str, str]:
    """Return the columns that appear to be recorded after the outcome, each with the reason."""
    class_counts = np.bincount(y, minlength=len(classes))
    is_scored = class_counts >= MIN_CLASS_SIZE
    if is_scored.sum() < 2:
        return {}
    baseline_error = 1 - 1 / is_scored.sum()
    max_error = (1 - MIN_ERROR_REDUCTION) * baseline_error

    reasons = {}
    for name, values in features.items():
        is_observed = values.notna().to_numpy()
        value_recalls = _compute_leave_one_out_recalls(_assign_bins(values), y, len(classes))
        missingness_recalls = _compute_leave_one_out_recalls(is_observed.astype(int), y, len(classes))
        balanced_accuracy = max(value_recalls[is_scored].mean(), missingness_recalls[is_scored].mean())
        y_observed = y[is_observed]
        if 1 - balanced_accuracy <= max_error:
            reasons[str(name)] = f"on its own it reaches a balanced accuracy of {balanced_accuracy:.0%}"
        elif _is_improbably_pure(y_observed, class_counts):
            reasons[str(name)] = f"it is observed in {len(y_observed):,} rows, all of class {classes[y_observed[0]]!r}"
    return reasons


def _find_marked_classes(y_with_value: np.ndarray, class_counts: np.ndarray) -> np.ndarray | None:
    """Return a mask of the classes that the rows with one value make up, or None if they are not whole classes."""
    counts_with_value = np.bincount(y_with_value, minlength=len(class_counts))
    counts_without_value = class_counts - counts_with_value
    is_marked = counts_with_value > class_counts / 2
    smaller_side_count = min(class_counts[is_marked].sum(), class_counts[~is_marked].sum())
    exception_count = counts_with_value[~is_marked].sum() + counts_without_value[is_marked].sum()
    return is_marked if _has_few_exceptions(exception_count, smaller_side_count) else None


def _determines_class(codes: np.ndarray, y: np.ndarray, class_counts: np.ndarray) -> bool:
    """Return whether nearly every row has the majority class of its code."""
    contingency_table = _count_classes_by_code(codes, y, len(class_counts))
    exception_count = len(y) - contingency_table.max(axis=1).sum()
    minority_row_count = len(y) - class_counts.max()
    return _has_few_exceptions(exception_count, minority_row_count)


def _has_few_exceptions(exception_count: int, row_count: int) -> bool:
    return bool(row_count >= MIN_ROWS_PER_SIDE and exception_count <= MAX_EXCEPTION_RATE * row_count)


def _is_improbably_pure(y_observed: np.ndarray, class_counts: np.ndarray) -> bool:
    """Return whether `y_observed` has one class only, and too many rows for that to be a coincidence."""
    if len(np.unique(y_observed)) != 1:
        return False
    class_prior = class_counts[y_observed[0]] / class_counts.sum()
    return bool(class_prior ** len(y_observed) < MAX_SINGLE_CLASS_PROBABILITY)


def _assign_bins(values: pd.Series) -> np.ndarray:
    """Return a code per category or quantile bin, with 0 for a missing value."""
    if values.dtype == float and values.nunique() > FINE_BIN_COUNT:
        bin_count = FINE_BIN_COUNT if len(values) > MAX_SMALL_TABLE_ROWS else COARSE_BIN_COUNT
        return assign_quantile_bins(values.to_numpy(), bin_count) + 1
    codes, _ = pd.factorize(values)
    return np.asarray(codes + 1)


def _count_classes_by_code(codes: np.ndarray, y: np.ndarray, n_classes: int) -> np.ndarray:
    """Return the contingency table of shape (n_codes, n_classes), for non-negative `codes`."""
    code_count = codes.max() + 1
    return np.bincount(codes * n_classes + y, minlength=code_count * n_classes).reshape(code_count, n_classes)


def _compute_leave_one_out_recalls(bins: np.ndarray, y: np.ndarray, n_classes: int) -> np.ndarray:
    """Return each class's recall if a row is predicted as the most likely class given the other rows of its bin."""
    counts = _count_classes_by_code(bins, y, n_classes)
    class_counts = np.maximum(counts.sum(axis=0), 1)
    likelihoods = counts / class_counts
    correct_counts = np.zeros(n_classes, int)
    for class_index in range(n_classes):
        leave_one_out_likelihoods = (counts[:, class_index] - 1) / class_counts[class_index]
        rival_likelihoods = np.delete(likelihoods, class_index, axis=1).max(axis=1)
        correct_counts[class_index] = counts[leave_one_out_likelihoods > rival_likelihoods, class_index].sum()
    return np.asarray(correct_counts / class_counts)
