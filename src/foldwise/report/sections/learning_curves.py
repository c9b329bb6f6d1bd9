"""The learning curves of the leading pipelines."""

import pandas as pd

from foldwise.errors import Failure
from foldwise.model_selection.learning_curves import describe_learning_curve
from foldwise.report.inputs import ReportInputs
from foldwise.report.page import Page
from foldwise.report.plots.learning_curves import plot_learning_curve


def add_learning_curves(page: Page, inputs: ReportInputs) -> None:
    """Add each learning curve with its interpretation."""
    page.add_subsection("Learning curves")
    for reason in dict.fromkeys(
        curve.format_reason() for curve in inputs.learning_curves if isinstance(curve, Failure)
    ):
        page.add_warning(f"A learning curve could not be computed: {reason}")
    curves = [curve for curve in inputs.learning_curves if isinstance(curve, pd.DataFrame)]
    if not curves:
        return

    page.add_text(
        "These show whether more rows would help. The best pipeline of each leading model is refitted on subsets of "
        "the training rows of up to three folds. Scores are uncalibrated, and the bands span the folds."
    )
    metric = inputs.metric
    scorer = inputs.task.scorer
    y = inputs.selection.y_true
    score_range = scorer.compute_score_range(y, metric, inputs.folds.get_weights(inputs.selection.row_indices))
    perfect_score = metric.score(y, scorer.predict_perfectly(y))
    for number, curve in enumerate(curves, start=1):
        page.add_figure(
            f"learning_curve_{number}",
            plot_learning_curve(curve, metric),
            caption=describe_learning_curve(curve, metric, score_range=score_range, perfect_score=perfect_score),
        )
    points = pd.concat(curves).astype({"fold": int, "rows": int})
    page.write_table("learning_curves", points[["cell", "fold", "rows", "training", "held_out"]])
