"""The final model's performance on the out-of-fold predictions behind its estimate."""

from foldwise.report.inputs import DraftInputs
from foldwise.report.page import Page
from foldwise.report.sections.subgroups import add_subgroups
from foldwise.report.sections.task_views import add_task_views


def add_errors_section(page: Page, inputs: DraftInputs) -> None:
    """Add the task's error analysis, and the scores of the configured subgroups."""
    selection = inputs.selection
    add_task_views(page, inputs.task, selection.y_true, selection.predictions, inputs.sample_weight)
    overall_score = inputs.metric.score(selection.y_true, selection.predictions, inputs.sample_weight)
    add_subgroups(page, inputs.subgroup_scores, inputs.metric, overall_score=overall_score)
