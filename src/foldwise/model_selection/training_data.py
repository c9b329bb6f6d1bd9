"""The data that every pipeline of a study is fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from foldwise.config.components import ComponentConfig
from foldwise.data.dataset import Dataset
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.pipeline_factory import PipelineFactory
from foldwise.model_selection.preprocessing import FoldPreprocessor, add_split_columns, mask_columns
from foldwise.model_selection.stopping_split import describe_large_table
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.factory import get_column_options
from foldwise.pipeline.grid import PipelineSpec


@dataclass
class TrainingData:
    """A dataset with its folds.

    What it reads from the dataset must be in `Dataset.get_fit_inputs`, on which the cache keys of the fits depend.

    Attributes
    ----------
    dataset : Dataset
        The labelled and unlabelled rows.
    folds : Folds
        The splits of the labelled rows.
    new_features : DataFrame or None
        The rows to predict, for imputers with `use_unlabelled`.
    project_directory : Path
        The directory that the paths of stored estimators are relative to.
    masked_columns : sequence of str
        The features whose values are all replaced with missing values.
    """

    dataset: Dataset
    folds: Folds
    new_features: pd.DataFrame | None = None
    project_directory: Path = Path()
    masked_columns: Sequence[str] = ()

    @property
    def pipeline_factory(self) -> PipelineFactory:
        """The factory of this study's unfitted pipelines."""
        columns = self.dataset.preprocessor.feature_columns_
        return PipelineFactory(
            task=self.folds.task,
            y=self.dataset.y,
            sample_weight=self.folds.sample_weight,
            classes=self.dataset.preprocessor.classes_,
            text_columns=tuple(column.name for column in columns if column.type == "text"),
            choice_columns=tuple(column.name for column in columns if column.type == "choices"),
            feature_names=tuple(column.name for column in columns),
            feature_signs=self.dataset.preprocessor.constraints_.signs,
            unlabelled_features=self.dataset.unlabelled.to_pipeline_input(),
            new_features=self.new_features,
            project_directory=self.project_directory,
            large_table=describe_large_table(self.folds.splitter),
        )

    def get_features(self, *, include_unfilled: bool = False, include_raw: bool = False) -> pd.DataFrame:
        """Return the features of the labelled rows, with their group and time codes.

        With `include_unfilled`, the columns as they were before the deterministic imputation rules are included.
        With `include_raw`, so are the raw columns.
        """
        features = self.dataset.labelled.to_pipeline_input(include_unfilled=include_unfilled, include_raw=include_raw)
        return add_split_columns(mask_columns(features, self.masked_columns), self.folds.splitter)

    def make_context(self, seed: int) -> StepContext:
        """Return the context for constructing steps with the random state `seed`."""
        return self.pipeline_factory.make_context(seed)

    def make_fold_preprocessor(
        self, feature_set: ComponentConfig, imputer: ComponentConfig, *, many_levels: str, seed: int
    ) -> FoldPreprocessor:
        """Return the fold preprocessor of a feature set and an imputer."""
        preprocessor, context = self.pipeline_factory.make_preprocessor(
            feature_set, imputer, many_levels=many_levels, seed=seed
        )
        X = self.get_features(include_unfilled=not get_column_options(feature_set).certain_fills, include_raw=True)
        return FoldPreprocessor(preprocessor, X, self.folds.splitter, context)

    def make_fold_preprocessor_for(self, spec: PipelineSpec) -> FoldPreprocessor:
        """Return the fold preprocessor of a pipeline."""
        return self.make_fold_preprocessor(spec.feature_set, spec.imputer, many_levels=spec.many_levels, seed=spec.seed)
