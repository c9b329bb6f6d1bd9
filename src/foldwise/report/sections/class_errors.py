"""The final model's errors by class."""

import numpy as np
import pandas as pd

from foldwise.metrics.confusion import compute_class_scores, compute_confusion_matrix
from foldwise.postprocessing.predictions import Predictions
from foldwise.report.page import Page
from foldwise.report.plots.classification import MIN_CALIBRATION_BIN_SIZE, plot_class_curves, plot_confusion_matrix
from foldwise.tasks.classification.task import ClassificationTask
from foldwise.utils.arrays import safe_divide
from foldwise.utils.frames import move_index_to_column

WEIGHTED_COUNTS_CAPTION = "Weighted counts, which sum to the number of rows."


def add_class_errors_section(
    page: Page, task: ClassificationTask, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None
) -> None:
    """Add the confusion matrix, the scores of each class, and the one-vs-rest curves."""
    classes = task.target.classes
    confusion = compute_confusion_matrix(y, predictions.y_pred, len(classes), sample_weight)
    class_scores = _build_class_table(classes, y, predictions.y_score, confusion, sample_weight)
    page.add_section("Errors", describe_class_errors(class_scores, task.target.positive_class))
    counts_caption = "Numbers of rows." if sample_weight is None else WEIGHTED_COUNTS_CAPTION
    page.add_figure(
        "confusion_counts",
        plot_confusion_matrix(confusion, classes, title="Confusion matrix"),
        caption=f"{counts_caption} Darker is a larger proportion of the true class.",
    )
    page.write_table(
        "confusion", move_index_to_column(pd.DataFrame(confusion, index=classes, columns=classes), "true class")
    )
    page.add_table(
        "classes",
        class_scores,
        caption="Each class, by ascending F1. Recall is the proportion of its rows that are predicted correctly, "
        "precision is the proportion of its predictions that are correct, and F1 is their harmonic mean.",
    )
    _add_curves(page, classes, y, predictions.y_score, sample_weight)


def _build_class_table(
    classes: list[str], y: np.ndarray, y_score: np.ndarray, confusion: np.ndarray, sample_weight: np.ndarray | None
) -> pd.DataFrame:
    """Return the scores and the most frequent error of each class that occurs in `y`, by ascending F1."""
    support = confusion.sum(axis=1)
    error_counts = confusion * (1 - np.eye(len(classes), dtype=int))
    most_confused_classes = np.array(classes, object)[error_counts.argmax(axis=1)]
    table = pd.DataFrame(
        {
            "class": classes,
            "rows": np.bincount(y, minlength=len(classes)),
            **compute_class_scores(y, y_score, confusion, sample_weight),
            "most_taken_for": np.where(error_counts.any(axis=1), most_confused_classes, ""),
            "how_often": safe_divide(error_counts.max(axis=1), support),
        }
    )
    return table[table["rows"] > 0].sort_values("f1", kind="stable")


def describe_class_errors(class_scores: pd.DataFrame, positive_class: str | None) -> str:
    """State the recall and precision of `positive_class`, or else of the class with the lowest F1, which is first."""
    if not class_scores["how_often"].any():
        return "Every row is predicted correctly."
    positive_scores = class_scores[class_scores["class"] == positive_class]
    if not positive_scores.empty:
        scores = positive_scores.iloc[0]
        return (
            f"The model finds {scores['recall']:.0%} of the rows of class {positive_class!r} (recall), and is right in "
            f"{scores['precision']:.0%} of the rows that it predicts as such (precision)."
        )
    scores = class_scores[class_scores["how_often"] > 0].iloc[0]
    return (
        f"The hardest class is {scores['class']!r}: the model finds {scores['recall']:.0%} of its rows, and predicts "
        f"{scores['how_often']:.0%} of them as {scores['most_taken_for']!r}."
    )


def _add_curves(
    page: Page, classes: list[str], y: np.ndarray, y_score: np.ndarray, sample_weight: np.ndarray | None
) -> None:
    figures = plot_class_curves(y, y_score, classes, sample_weight)
    page.add_figure(
        "roc",
        figures.roc,
        caption="Each class's recall against its false positive rate. The top left corner is perfect.",
    )
    page.add_figure(
        "precision_recall",
        figures.precision_recall,
        caption="Each class's precision against its recall. The top right corner is perfect.",
    )
    page.add_figure(
        "calibration_curve",
        figures.calibration,
        caption="Calibrated probabilities lie on the diagonal. "
        f"Each point represents at least {MIN_CALIBRATION_BIN_SIZE} rows.",
    )
