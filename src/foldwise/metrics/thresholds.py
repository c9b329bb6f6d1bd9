"""How well the probability of an event ranks the rows, and the effect of each threshold on it."""

import numpy as np
import pandas as pd

from foldwise.metrics.sample_weights import apply_weights, normalize_weights
from foldwise.utils.weights import take_weights

DECILE_COUNT = 10
THRESHOLDS = np.array([0.01, 0.02, *np.arange(5, 100, 5) / 100])


def compute_gains_table(
    is_event: np.ndarray, probability: np.ndarray, sample_weight: np.ndarray | None = None
) -> pd.DataFrame:
    """Return the lift and the cumulative gain by decile of `probability`, highest first.

    Rows with equal probabilities share their events equally, so the result is independent of the row order.
    `sample_weight` is rescaled to mean 1, and a row's weight is divided between the deciles that it spans.
    """
    sample_weight = normalize_weights(sample_weight)
    row_count = len(is_event)
    ranks = np.unique_inverse(-probability).inverse_indices
    rows_by_rank = np.bincount(ranks, sample_weight)
    events_by_rank = np.bincount(ranks, apply_weights(is_event, sample_weight))
    boundaries = np.ceil(np.arange(DECILE_COUNT + 1) * row_count / DECILE_COUNT).astype(int)
    events = np.interp(boundaries, np.append(0, rows_by_rank.cumsum()), np.append(0, events_by_rank.cumsum()))
    table = pd.DataFrame({"rows": np.diff(boundaries), "events": np.diff(events)}, index=range(1, DECILE_COUNT + 1))
    table = table[table["rows"] > 0]

    event_rate = np.average(is_event, weights=sample_weight) or np.nan
    cumulative_events = table["events"].cumsum()
    table["lift"] = table["events"] / table["rows"] / event_rate
    table["gain"] = cumulative_events / row_count / event_rate
    table["cumulative_lift"] = cumulative_events / table["rows"].cumsum() / event_rate
    return table.reset_index(names="decile")


def compute_threshold_table(
    is_event: np.ndarray, probability: np.ndarray, sample_weight: np.ndarray | None = None
) -> pd.DataFrame:
    """Return the effect of flagging the rows at or above each threshold, with Vickers and Elkin's net benefit.

    In the counts, `sample_weight` is rescaled to mean 1.
    """
    sample_weight = normalize_weights(sample_weight)
    row_count = len(is_event)
    event_count, true_positives = _count_flagged(probability[is_event], take_weights(sample_weight, is_event))
    non_event_count, false_positives = _count_flagged(probability[~is_event], take_weights(sample_weight, ~is_event))
    flagged_counts = true_positives + false_positives
    threshold_odds = THRESHOLDS / (1 - THRESHOLDS)
    return pd.DataFrame(
        {
            "threshold": THRESHOLDS,
            "flagged_share": flagged_counts / row_count,
            "recall": true_positives / (event_count or 1),
            "precision": true_positives / np.where(flagged_counts > 0, flagged_counts, np.nan),
            "specificity": 1 - false_positives / (non_event_count or 1),
            "missed": event_count - true_positives,
            "false_alarms": false_positives,
            "net_benefit": (true_positives - false_positives * threshold_odds) / row_count,
            "net_benefit_of_all": (event_count - non_event_count * threshold_odds) / row_count,
        }
    )


def _count_flagged(probability: np.ndarray, sample_weight: np.ndarray | None) -> tuple[float, np.ndarray]:
    """Return the weighted number of all values, and of those at or above each of THRESHOLDS."""
    bins = np.searchsorted(THRESHOLDS, probability, side="right")
    counts = np.bincount(bins, sample_weight, len(THRESHOLDS) + 1)[::-1].cumsum()[::-1]
    return counts[0].item(), counts[1:]
