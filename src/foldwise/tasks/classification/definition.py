"""The definition of classification. This module imports no numpy."""

from collections.abc import Sequence
from typing import override

lazy import pandas as pd

from foldwise.tasks.base import CLASSIFICATION, ErrorPlot, ReportView, TaskDefinition, TaskName
from foldwise.tasks.defaults import TaskDefaults
lazy from foldwise.data.dataset import Dataset
lazy from foldwise.metrics.collection import MetricCollection
lazy from foldwise.tasks.classification.modeling import ClassificationModeling
lazy from foldwise.tasks.classification.reader import ClassificationTargetReader
lazy from foldwise.tasks.classification.scorer import METRICS
lazy from foldwise.tasks.classification.target import ClassificationTarget
lazy from foldwise.tasks.classification.task import ClassificationTask


class ClassificationDefinition(TaskDefinition):
    """The task of predicting one of two or more classes."""

    name: TaskName = CLASSIFICATION
    defaults = TaskDefaults(
        metric="macro_f1",
        alternative_metrics=("balanced_accuracy", "accuracy", "log_loss", "roc_auc", "cost"),
        # SMOTE interpolates between rows, so it benefits from accurate imputation.
        imputers_by_resampler={"class_weight": ("mean",), "smote": ("mean", "iterative")},
        linear_model="logistic",
    )
    report_views = (ReportView.ERRORS, ReportView.DECISIONS)
    error_plot = ErrorPlot.CONFUSION

    @property
    @override
    def target_reader(self) -> ClassificationTargetReader:
        return ClassificationTargetReader()

    @property
    @override
    def modeling(self) -> ClassificationModeling:
        return ClassificationModeling()

    @property
    @override
    def metrics(self) -> MetricCollection:
        return METRICS

    @override
    def fit(self, dataset: Dataset, positive_class: object = None) -> ClassificationTask:
        return ClassificationTask.from_labels(
            dataset.preprocessor.classes_, dataset.y, positive_class, sample_weight=dataset.sample_weight
        )

    @override
    def fit_labels(self, labels: pd.Series, output_names: Sequence[str]) -> ClassificationTask:
        y, is_valid = ClassificationTarget(list(output_names)).encode(labels)
        return ClassificationTask.from_labels(output_names, y[is_valid])
