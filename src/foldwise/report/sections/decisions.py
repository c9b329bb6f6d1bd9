"""Decision analysis of a classifier: gains, thresholds, net benefit and calibration."""

import numpy as np
import pandas as pd

from foldwise.metrics.calibration import compute_calibration_scores
from foldwise.metrics.thresholds import compute_gains_table, compute_threshold_table
from foldwise.postprocessing.predictions import Predictions
from foldwise.report.page import Page
from foldwise.report.plots.decisions import plot_cumulative_gains, plot_decision_curve
from foldwise.tasks.classification.task import ClassificationTask

CALIBRATION_EXPLANATION = (
    "The Brier score is the mean squared error of the probabilities. A slope below 1 means that they are "
    "overconfident, and an intercept above 0 that they are too low."
)


def add_decisions(
    page: Page, task: ClassificationTask, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None
) -> None:
    """Add the analysis of the predicted probability of the task's event."""
    page.add_subsection("Decisions")
    event_name = task.target.event_name
    is_event = task.target.is_event(y)
    if is_event.all() or not is_event.any():
        page.add_text(f"These rows do not include both {event_name} and its complement, so they cannot be ranked.")
        return

    probability = task.target.get_event_probability(predictions.y_score)
    gains = compute_gains_table(is_event, probability, sample_weight)
    thresholds = compute_threshold_table(is_event, probability, sample_weight)
    top_decile = gains.iloc[0]
    page.add_text(
        f"The 10% of rows with the highest probability contain {top_decile['gain']:.0%} of {event_name}, "
        f"which is {top_decile['lift']:.1f} times as many as a random selection would."
    )
    page.add_figure(
        "gains",
        plot_cumulative_gains(gains, event_name=event_name),
        caption="Cumulative gains from acting on the most probable rows.",
    )
    page.add_figure(
        "decision_curve",
        plot_decision_curve(thresholds),
        caption="Net benefit is true positives minus false positives, the latter weighted by the odds at which acting "
        "is worthwhile. Use the policy with the highest curve.",
    )
    page.write_table("gains", gains)
    page.add_table(
        "thresholds",
        thresholds,
        caption=f"The effect of each threshold on the probability of {event_name}",
        collapsed=True,
    )
    page.add_table(
        "calibration",
        pd.DataFrame([compute_calibration_scores(is_event, probability, sample_weight)]),
        caption=f"Calibration of the probabilities. {CALIBRATION_EXPLANATION}",
    )
