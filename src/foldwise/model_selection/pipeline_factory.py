"""What a study's pipelines are constructed from."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline

from foldwise.config.components import ComponentConfig
from foldwise.pipeline.context import LargeTable, StepContext
from foldwise.pipeline.factory import make_preprocessor
from foldwise.tasks.task import Task


@dataclass(frozen=True, kw_only=True)
class PipelineFactory:
    """Constructs the step contexts and the unfitted preprocessors of one study.

    Attributes
    ----------
    task : Task
        The task, fitted to the target.
    y : ndarray of shape (n_samples,)
        The encoded target of the labelled rows.
    sample_weight : ndarray of shape (n_samples,) or None
        Their weights.
    classes : list of str
        The class names, which are empty for regression.
    text_columns, choice_columns : tuple of str
        The features that hold free text, and those that hold multiple-choice answers.
    feature_names : tuple of str
        The names of all features.
    feature_signs : mapping of str to int
        The direction of each feature that `monotone` constrains.
    unlabelled_features : DataFrame
        The rows of the training file that have no label, for imputers with `use_unlabelled`.
    new_features : DataFrame or None
        The rows to predict, for the same imputers.
    project_directory : Path
        The directory that the paths of stored estimators are relative to.
    large_table : LargeTable or None
        None if the table is too small for early stopping.
    """

    task: Task
    y: np.ndarray
    sample_weight: np.ndarray | None = None
    classes: list[str]
    text_columns: tuple[str, ...]
    choice_columns: tuple[str, ...]
    feature_names: tuple[str, ...] = ()
    feature_signs: Mapping[str, int] = frozendict()
    unlabelled_features: pd.DataFrame
    new_features: pd.DataFrame | None = None
    project_directory: Path = Path()
    large_table: LargeTable | None = None

    def make_context(self, seed: int) -> StepContext:
        """Return the context for constructing steps with the random state `seed`."""
        majority_class = int(np.bincount(self.y, self.sample_weight).argmax()) if self.classes else None
        return StepContext(
            classes=self.classes,
            majority_class=majority_class,
            positive_class=self.task.target.focus_index if self.task.target.positive_class else None,
            is_weighted=self.sample_weight is not None,
            seed=seed,
            text_columns=self.text_columns,
            choice_columns=self.choice_columns,
            feature_names=self.feature_names,
            feature_signs=self.feature_signs,
            project_directory=self.project_directory,
            task=self.task.name,
            large_table=self.large_table,
        )

    def make_preprocessor(
        self, feature_set: ComponentConfig, imputer: ComponentConfig, *, many_levels: str, seed: int
    ) -> tuple[Pipeline, StepContext]:
        """Return an unfitted preprocessor, and the context for the steps that follow it."""
        unlabelled_tables = [self.unlabelled_features]
        if self.new_features is not None and not self.new_features.equals(self.unlabelled_features):
            unlabelled_tables.append(self.new_features)
        context = copy.replace(self.make_context(seed), imputer=imputer)
        return make_preprocessor(feature_set, imputer, many_levels, context, unlabelled_tables), context
