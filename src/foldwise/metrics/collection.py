"""The metrics of one task, and the role of each."""

from dataclasses import dataclass

import numpy as np

from foldwise.errors import InputError
from foldwise.metrics.base import Metric
from foldwise.metrics.sample_weights import normalize_weights
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.formatting import format_suggestion


@dataclass(frozen=True, kw_only=True)
class MetricCollection:
    """The metrics of one task.

    Attributes
    ----------
    task_name : str
        The name of the task, for error messages.
    standard : tuple of Metric
        The metrics that are computed for every pipeline.
    optional : tuple of Metric
        The metrics that are computed only if the config selects them.
    displayed_names : tuple of str
        The metrics that summaries show beside the primary metric.
    secondary_criteria : tuple of Metric
        The metrics by which pipelines are compared in addition to the primary metric.
    signal_metrics : tuple of Metric
        The metrics by which a model is tested against the baseline.
    """

    task_name: str
    standard: tuple[Metric, ...]
    optional: tuple[Metric, ...] = ()
    displayed_names: tuple[str, ...]
    secondary_criteria: tuple[Metric, ...] = ()
    signal_metrics: tuple[Metric, ...]

    def get_metric(self, name: str) -> Metric:
        """Return the metric called `name`, or raise an InputError if this task has none."""
        metrics_by_name = {metric.name: metric for metric in self.standard + self.optional}
        if name not in metrics_by_name:
            suggestion = format_suggestion(name, metrics_by_name)
            raise InputError(f"config: metric: {name!r} is not allowed with `task: {self.task_name}`. {suggestion}")
        return metrics_by_name[name]

    def list_reported(self, primary_metric: Metric) -> list[Metric]:
        """Return the standard metrics and `primary_metric`, which replaces a standard metric of the same name."""
        metrics_by_name = {metric.name: metric for metric in self.standard}
        metrics_by_name[primary_metric.name] = primary_metric
        return list(metrics_by_name.values())

    def list_compared(self, primary_metric: Metric) -> list[Metric]:
        """Return the metrics by which pipelines are compared, `primary_metric` first."""
        other_metrics = [metric for metric in self.secondary_criteria if metric.can_supplement(primary_metric)]
        return [primary_metric, *other_metrics]

    def compute_scores(
        self, y: np.ndarray, predictions: Predictions, primary_metric: Metric, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        """Return the score of each metric of `list_reported`, by name."""
        sample_weight = normalize_weights(sample_weight)
        reported_metrics = self.list_reported(primary_metric)
        return {metric.name: metric.score(y, predictions, sample_weight) for metric in reported_metrics}
