"""The definition of regression. This module imports no numpy."""

from collections.abc import Sequence
from typing import override

lazy import pandas as pd

from foldwise.tasks.base import REGRESSION, ErrorPlot, ReportView, TaskDefinition, TaskName
from foldwise.tasks.defaults import TaskDefaults
lazy from foldwise.data.dataset import Dataset
lazy from foldwise.metrics.collection import MetricCollection
lazy from foldwise.tasks.regression.modeling import RegressionModeling
lazy from foldwise.tasks.regression.reader import RegressionTargetReader
lazy from foldwise.tasks.regression.scorer import METRICS
lazy from foldwise.tasks.regression.task import RegressionTask


class RegressionDefinition(TaskDefinition):
    """The task of predicting a number."""

    name: TaskName = REGRESSION
    defaults = TaskDefaults(
        metric="rmse",
        alternative_metrics=("mae", "r2"),
        imputers_by_resampler={"log_target": ("mean",)},
        linear_model="linear",
        note="SMOTE and class weights are omitted, since a numeric target has no classes to rebalance.",
        unsupported_keys=("classes", "positive", "costs", "min_recall", "min_precision", "flag_share", "submission"),
    )
    report_views = (ReportView.RESIDUALS,)
    error_plot = ErrorPlot.RESIDUALS

    @property
    @override
    def target_reader(self) -> RegressionTargetReader:
        return RegressionTargetReader()

    @property
    @override
    def modeling(self) -> RegressionModeling:
        return RegressionModeling()

    @property
    @override
    def metrics(self) -> MetricCollection:
        return METRICS

    @override
    def fit(self, dataset: Dataset, positive_class: object = None) -> RegressionTask:
        return RegressionTask.from_values(dataset.preprocessor.config.target, dataset.y)

    @override
    def fit_labels(self, labels: pd.Series, output_names: Sequence[str]) -> RegressionTask:
        [target_name] = output_names
        return RegressionTask.from_values(target_name, labels.to_numpy(float))
