"""The target reader for classification."""

from collections.abc import Sequence
from typing import override

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.data.schema.columns import ColumnSchema
from foldwise.errors import InputError
from foldwise.io.table import Table
from foldwise.tasks.base import TargetDescription, TargetReader
from foldwise.tasks.classification import leakage
from foldwise.tasks.classification.labels import read_labels, sort_labels
from foldwise.utils.limits import Limit, check_limit


class ClassificationTargetReader(TargetReader):
    """Reads the target as class labels, which it encodes as indices into the list of classes."""

    @override
    def read_column(self, table: Table, config: DataConfig) -> tuple[ColumnSchema, pd.Series]:
        return read_labels(table, config)

    @override
    def find_classes(self, labels: pd.Series, config: DataConfig, column: ColumnSchema) -> list[str]:
        subject = f"The target {config.target!r}"
        observed_labels = labels.dropna().unique().tolist()
        if len(observed_labels) < 2:
            problem = f"only one class, {observed_labels[0]!r}" if observed_labels else "no labels"
            raise InputError(f"{subject} has {problem}. At least two classes are required.")
        if config.classes:
            classes = list(column.categories.values())
        elif column.type == "ordered":
            classes = [label for label in column.categories.values() if label in observed_labels]
        else:
            classes = sort_labels(observed_labels)
        check_limit(Limit.CLASSES, len(classes), subject)
        return classes

    @override
    def encode(self, labels: pd.Series, classes: Sequence[str]) -> np.ndarray:
        return np.asarray(pd.Index(classes).get_indexer(labels))

    @override
    def decode(self, y: np.ndarray, classes: Sequence[str]) -> pd.Categorical:
        return pd.Categorical.from_codes(y, classes)

    @override
    def get_strata(self, y: np.ndarray) -> np.ndarray:
        return y

    @override
    def describe(self, y: np.ndarray, classes: Sequence[str], target_name: str) -> TargetDescription:
        class_counts = dict(zip(classes, np.bincount(y, minlength=len(classes)).tolist(), strict=True))
        counts_text = ", ".join(f"{label} ({row_count:,})" for label, row_count in class_counts.items())
        return TargetDescription(
            class_counts=class_counts,
            target_type=f"{len(classes)} classes",
            description=f"Classes of {target_name}: {counts_text}.",
        )

    @override
    def describe_equivalence(self, values: pd.Series, y: np.ndarray, classes: Sequence[str]) -> str | None:
        return leakage.describe_equivalence(values, y, classes)

    @override
    def find_leakage(self, features: pd.DataFrame, y: np.ndarray, classes: Sequence[str]) -> dict[str, str]:
        return leakage.find_leakage(features, y, classes)
