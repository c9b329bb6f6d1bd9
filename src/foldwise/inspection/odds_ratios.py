"""Unadjusted odds ratios of categorical features."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit
from statsmodels.stats.proportion import proportion_confint

from foldwise.comparison.paired_tests import ALPHA
from foldwise.inspection.associations import pool_rare_categories

# Replaces a count of zero, whose log-odds are infinite.
CONTINUITY_CORRECTION = 0.5


class _LogOdds(NamedTuple):
    """Log-odds, with the distances to the limits of their Clopper-Pearson interval."""

    estimate: pd.Series
    lower_error: pd.Series
    upper_error: pd.Series


def compute_odds_ratios(features: pd.DataFrame, is_event: np.ndarray) -> pd.DataFrame:
    """Compute the odds ratio of each category against the other categories of its column.

    The 95% confidence intervals are simultaneous. Each combines the Clopper-Pearson limits of its two sides by the
    method of Zou and Donner.

    Parameters
    ----------
    features : DataFrame
        Only its categorical columns are used.
    is_event : ndarray of shape (n_samples,)
        Whether each row has the outcome of interest.

    Returns
    -------
    DataFrame
        The columns `column`, `level`, `rows`, `odds_ratio`, `low` and `high`, with the intervals furthest from 1
        first. Empty if no column has two categories.
    """
    counts = _count_events_by_category(features, is_event)
    if counts.empty:
        return counts
    alpha = ALPHA / len(counts)
    category = _estimate_log_odds(counts["events"], counts["rows"], alpha)
    reference = _estimate_log_odds(counts["other_events"], counts["other_rows"], alpha)
    log_ratio = category.estimate - reference.estimate
    low = log_ratio - np.hypot(category.lower_error, reference.upper_error)
    high = log_ratio + np.hypot(category.upper_error, reference.lower_error)
    table = counts[["column", "level", "rows"]].assign(odds_ratio=np.exp(log_ratio), low=np.exp(low), high=np.exp(high))
    distance_from_null = np.maximum(low, -high).to_numpy()
    return table.iloc[np.argsort(-distance_from_null, kind="stable")]


def _count_events_by_category(features: pd.DataFrame, is_event: np.ndarray) -> pd.DataFrame:
    """Count the rows and events inside and outside each category."""
    rows = []
    for name, values in features.select_dtypes("category").items():
        codes, categories = pd.factorize(pool_rare_categories(values).to_numpy(), sort=True)
        if len(categories) <= 1:
            continue
        observed_events = is_event[values.notna().to_numpy()]
        counts = np.column_stack([np.bincount(codes), np.bincount(codes, observed_events).astype(int)])
        other_counts = counts.sum(axis=0) - counts
        # Of two categories, the first one's odds ratio is the reciprocal of the second's.
        start = 1 if len(categories) == 2 else 0
        for index in range(start, len(categories)):
            rows.append((name, categories[index], *counts[index], *other_counts[index]))
    return pd.DataFrame(rows, columns=["column", "level", "rows", "events", "other_rows", "other_events"])


def _estimate_log_odds(event_counts: pd.Series, row_counts: pd.Series, alpha: float) -> _LogOdds:
    corrected_counts = event_counts.clip(CONTINUITY_CORRECTION, row_counts - CONTINUITY_CORRECTION)
    estimate = logit(corrected_counts / row_counts)
    low, high = proportion_confint(event_counts, row_counts, alpha, method="beta")
    return _LogOdds(estimate, lower_error=estimate - logit(low), upper_error=logit(high) - estimate)
