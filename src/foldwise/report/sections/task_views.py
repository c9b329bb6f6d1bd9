"""The views that compare predictions with true values. Each task names the views that apply to it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foldwise.metrics.sample_weights import normalize_weights
from foldwise.postprocessing.predictions import Predictions
from foldwise.report.page import Page
from foldwise.report.sections.class_errors import add_class_errors_section
from foldwise.report.sections.decisions import add_decisions
from foldwise.report.sections.residuals import add_residuals_section
from foldwise.tasks.base import ReportView
from foldwise.tasks.task import Task

# The second parameter is a task of the subclass that names the view. The last is the weights, with mean 1.
VIEW_BUILDERS: dict[ReportView, Callable[[Page, Any, np.ndarray, Predictions, np.ndarray | None], None]] = {
    ReportView.ERRORS: add_class_errors_section,
    ReportView.DECISIONS: add_decisions,
    ReportView.RESIDUALS: add_residuals_section,
}


def add_task_views(
    page: Page, task: Task, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None
) -> None:
    """Add each view of `task`. The first one starts the section on the errors."""
    sample_weight = normalize_weights(sample_weight)
    for view in task.definition.report_views:
        VIEW_BUILDERS[view](page, task, y, predictions, sample_weight)
