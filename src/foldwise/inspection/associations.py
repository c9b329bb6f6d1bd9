"""Tests of whether each column, and its missingness, is associated with the target.

The usual tests are asymptotic, and a rare class or a sparse column makes their p-values far too small. Where their
assumptions do not hold, Fisher's exact test replaces them.
"""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from foldwise.data.anonymity import find_shared_values
from foldwise.data.schema.columns import MAX_CATEGORY_COUNT
from foldwise.utils.frames import assign_columns

OTHER_CATEGORIES = "(other levels)"
# In a high-cardinality column, a category with fewer rows is pooled.
MIN_CATEGORY_SIZE = 10
# The chi-square test requires this expected frequency throughout the contingency table.
MIN_EXPECTED_FREQUENCY = 20
# A test of means requires this many rows per class, and more for skewed or heavy-tailed values. This is Cochran's
# rule, with a wider margin for the small p-values that Holm's correction requires.
MIN_ROWS_FOR_MEANS = 50
ROWS_PER_SQUARED_SKEWNESS = 200
ROWS_PER_EXCESS_KURTOSIS = 10


class _TestResult(NamedTuple):
    name: str
    statistic: float
    p_value: float


def adjust_holm(p_values: Sequence[float] | np.ndarray) -> np.ndarray:
    """Adjust p-values for multiple testing by Holm's method.

    The result equals that of statsmodels' `multipletests`, which is slow because it runs the garbage collector.
    """
    order = np.argsort(p_values)
    multipliers = np.arange(len(p_values), 0, -1)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values, float)[order] * multipliers)
    return adjusted.clip(max=1)


def sample_independent_rows(indices: np.ndarray, groups: np.ndarray | None, *, random_state: int) -> np.ndarray:
    """Select one random row of each group, because the tests assume independent rows.

    Parameters
    ----------
    indices : ndarray of shape (n_candidates,)
        The rows to select from.
    groups : ndarray of shape (n_samples,) or None
        The group of every row of the data set. With None, `indices` is returned.
    random_state : int
        The seed of the selection.
    """
    if groups is None:
        return indices
    shuffled_indices = np.random.default_rng(random_state).permutation(indices)
    _, first_occurrences = np.unique(groups[shuffled_indices], return_index=True)
    return np.sort(shuffled_indices[first_occurrences])


def pool_rare_categories(values: pd.Series) -> pd.Series:
    """Return the observed values as text, with rare categories pooled so that no test rests on near-zero counts."""
    counts = values.value_counts()
    is_retained = (counts >= MIN_CATEGORY_SIZE) | (len(counts) <= MAX_CATEGORY_COUNT)
    frequent_categories = counts.index[is_retained][:MAX_CATEGORY_COUNT]
    observed = values.dropna().astype("str")
    return observed.where(observed.isin(frequent_categories), OTHER_CATEGORIES)


def pool_identifying_categories(
    features: pd.DataFrame, training_features: pd.DataFrame, entities: np.ndarray
) -> pd.DataFrame:
    """Replace each nominal category in `features` that is rare in `training_features` by `OTHER_CATEGORIES`.

    `entities` has the entity code of each row of `training_features`.
    """
    pooled_columns = {}
    for name, values in features.select_dtypes("category").items():
        if name in training_features and not values.cat.ordered:
            is_retained = values.isna() | values.isin(find_shared_values(training_features[name], entities))
            pooled_columns[str(name)] = values.astype("str").where(is_retained, OTHER_CATEGORIES).astype("category")
    return assign_columns(features, pooled_columns)


def compute_feature_associations(features: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    """Test each feature against the target, on the rows where the feature is observed.

    Parameters
    ----------
    features : DataFrame
        Float columns are tested as numeric, and all others as categorical.
    y : ndarray of shape (n_samples,)
        The code of each row's class or target bin.

    Returns
    -------
    DataFrame
        One row per test, by ascending p-value, with the columns `column`, `test`, `statistic`, `p` and `p_holm`.
    """
    results_by_column = {}
    # SciPy warns about a column that is constant within a class.
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for name, values in features.items():
            is_observed = values.notna().to_numpy()
            if values.dtype == float:
                results = _run_numeric_tests(values.to_numpy()[is_observed], y[is_observed])
            else:
                results = _run_categorical_tests(pool_rare_categories(values).to_numpy(), y[is_observed])
            results_by_column[name] = results
    return _build_result_table(results_by_column)


def compute_missingness_associations(missing_mask: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    """Test each column of `missing_mask` against `y`, with results as in `compute_feature_associations`."""
    results_by_column = {
        name: _run_categorical_tests(is_missing.to_numpy(), y) for name, is_missing in missing_mask.items()
    }
    return _build_result_table(results_by_column)


def _build_result_table(results_by_column: Mapping[Hashable, list[_TestResult]]) -> pd.DataFrame:
    rows = []
    for column, results in results_by_column.items():
        rows += [(column, *result) for result in results]
    table = pd.DataFrame(rows, columns=["column", "test", "statistic", "p"]).dropna(subset="p")
    return table.assign(p_holm=adjust_holm(table["p"].to_numpy())).sort_values("p", kind="stable")


def _run_categorical_tests(categories: np.ndarray, y: np.ndarray) -> list[_TestResult]:
    codes, _ = pd.factorize(categories)
    counts = stats.contingency.crosstab(codes, y).count
    has_constant_variable = min(counts.shape) <= 1
    if has_constant_variable:
        return []
    if stats.contingency.expected_freq(counts).min() < MIN_EXPECTED_FREQUENCY:
        return [_run_fisher_test(counts)]
    result = stats.chi2_contingency(counts, correction=False)
    return [_TestResult("chi-square", result.statistic, result.pvalue)]


def _run_fisher_test(counts: np.ndarray) -> _TestResult:
    """Test each entry of `counts`, of shape (n_categories, n_classes), for enrichment, with Bonferroni's correction."""
    p_values = stats.hypergeom.sf(counts - 1, counts.sum(), counts.sum(axis=1, keepdims=True), counts.sum(axis=0))
    # In a 2 × 2 table, the two entries of a diagonal are the same test.
    test_count = 2 if counts.shape == (2, 2) else counts.size
    return _TestResult("Fisher's exact", np.nan, min(p_values.min() * test_count, 1))


def _run_numeric_tests(values: np.ndarray, y: np.ndarray) -> list[_TestResult]:
    samples = [values[y == label] for label in np.unique(y)]
    if len(samples) <= 1 or np.ptp(values) == 0:
        return []
    min_sample_size = min(map(len, samples))
    if not _has_normal_mean(stats.rankdata(values), min_sample_size):  # many ties, as in a column of mostly zeros
        return _run_categorical_tests(_assign_terciles(values), y)

    can_compare_means = min_sample_size >= MIN_ROWS_FOR_MEANS and _has_normal_mean(values, min_sample_size)
    is_binary = len(samples) == 2
    if is_binary:
        results = []
        if can_compare_means:
            results.append(_TestResult("Welch's t", *stats.ttest_ind(*samples, equal_var=False)))
        results.append(_TestResult("Mann-Whitney U", *stats.mannwhitneyu(*samples)))
        return results
    if can_compare_means:
        return [_TestResult("one-way ANOVA", *stats.f_oneway(*samples))]
    return [_TestResult("Kruskal-Wallis", *stats.kruskal(*samples))]


def _has_normal_mean(values: np.ndarray, sample_size: int) -> bool:
    """Return whether the mean of `sample_size` draws from `values` is approximately normal."""
    skewness_term = ROWS_PER_SQUARED_SKEWNESS * stats.skew(values) ** 2
    kurtosis_term = ROWS_PER_EXCESS_KURTOSIS * stats.kurtosis(values)
    return bool(sample_size >= skewness_term + kurtosis_term)


def _assign_terciles(values: np.ndarray) -> np.ndarray:
    """Return -1 below the first tercile, 1 above the second, and 0 otherwise."""
    lower_tercile, upper_tercile = np.quantile(values, [1 / 3, 2 / 3])
    return (values > upper_tercile).astype(int) - (values < lower_tercile)
