"""The input of the main report and of the model card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from foldwise.comparison.marginal_means import MarginalMean, compute_marginal_means
from foldwise.comparison.results import ComparisonResults
from foldwise.config.axes import ALL_FEATURES, AXIS_NAMES, Axis
from foldwise.config.components import ComponentConfig
from foldwise.config.schema import Config
from foldwise.data.dataset import Dataset
from foldwise.data.summary import DataSummary
from foldwise.diagnostics.imputer_findings import compare_imputers
from foldwise.diagnostics.verdict import ImputerComparison, Verdict
from foldwise.ensemble.explanation import ModelExplanation
from foldwise.ensemble.selector import EnsembleSelection
from foldwise.ensemble.summary import ModelSummary
from foldwise.errors import Failure
from foldwise.inspection.imputation_error import ImputationScores
from foldwise.inspection.shap_values import ShapExplanation
from foldwise.inspection.subgroups import score_subgroups
from foldwise.metrics.base import Metric
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.preprocessing import PreprocessedFold
from foldwise.tasks.task import Task


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """What a run was computed from.

    Attributes
    ----------
    config : mapping
        The config as it is shown: with all defaults, and without credentials.
    file_hashes : mapping of str to str
        The SHA-256 hash of each data file, by file name.
    skipped_pipelines : mapping of str to str
        The reason why the grid omits a pipeline, by pipeline name.
    """

    config: Mapping[str, object]
    file_hashes: Mapping[str, str]
    skipped_pipelines: Mapping[str, str]


@dataclass(frozen=True, kw_only=True)
class DraftInputs:
    """The results that exist before the final model is fitted. A `Failure` stands for a result whose job failed.

    Attributes
    ----------
    config : Config
        The validated config.
    dataset : Dataset
        The merged data.
    data_summary : DataSummary
        The statistics of its tables and columns.
    comparison_results : ComparisonResults
        The scores of the pipelines, and their paired comparison.
    explanations : mapping of str to ShapExplanation or Failure
        The SHAP values, by pipeline name.
    imputation_scores : mapping of str to ImputationScores, Failure or None
        The imputation error, by imputer name. None for an imputer that leaves values missing.
    first_fold : sequence of PreprocessedFold, or Failure
        The output of the first preprocessing job, whose first fold illustrates the resamplers.
    selection : EnsembleSelection
        The final ensemble, with its out-of-fold predictions.
    """

    config: Config
    dataset: Dataset
    data_summary: DataSummary
    comparison_results: ComparisonResults
    explanations: Mapping[str, ShapExplanation | Failure]
    imputation_scores: Mapping[str, ImputationScores | Failure | None]
    first_fold: Sequence[PreprocessedFold] | Failure
    selection: EnsembleSelection

    @property
    def folds(self) -> Folds:
        """The cross-validation folds that all pipelines share."""
        return self.comparison_results.folds

    @property
    def task(self) -> Task:
        """The task, fitted to the target."""
        return self.folds.task

    @property
    def metric(self) -> Metric:
        """The metric that the config selects."""
        return self.comparison_results.metric

    @cached_property
    def marginal_means(self) -> list[MarginalMean]:
        """Each component's mean score over its matched pipelines. Empty if no axis has two components."""
        return compute_marginal_means(self.comparison_results)

    @cached_property
    def has_missing_values(self) -> bool:
        """Whether a feature of the labelled rows has a missing value after the imputation rules."""
        return bool(self.dataset.labelled.features.isna().any(axis=None))

    @cached_property
    def relevant_axis_names(self) -> list[str]:
        """The axes, except the imputer if no value is missing, and the feature set if `all` is the only one."""
        is_relevant = {
            "imputer": self.has_missing_values,
            "feature_set": self.comparison_results.components_by_axis["feature_set"] != [ALL_FEATURES],
        }
        return [name for name in AXIS_NAMES if is_relevant.get(name, True)]

    @cached_property
    def imputer_comparison(self) -> ImputerComparison:
        """The comparison of the imputers, as the verdict states it."""
        missing_counts = self.dataset.labelled.features.isna().sum()
        return compare_imputers(self.comparison_results.comparison, self.imputation_scores, missing_counts).comparison

    @property
    def sample_weight(self) -> np.ndarray | None:
        """The weights of the rows of the final model's out-of-fold predictions, or None without weights."""
        return self.folds.get_weights(self.selection.row_indices)

    @cached_property
    def subgroup_scores(self) -> pd.DataFrame:
        """The result of `score_subgroups` for the config's `subgroups` and those predictions."""
        selection = self.selection
        dataset = self.dataset
        groups = self.folds.splitter.groups
        if groups is not None:
            groups = groups[selection.row_indices]
        return score_subgroups(
            dataset.get_subgroup_columns(self.config.subgroups).iloc[selection.row_indices],
            selection.y_true,
            selection.predictions,
            task=self.task,
            metric=self.metric,
            groups=groups,
            entities=dataset.grouping.get_row_entities(len(dataset.y))[selection.row_indices],
            sample_weight=self.sample_weight,
        )

    def get_scored_components(self, axis: Axis) -> list[ComponentConfig]:
        """Return the components of `axis` that are part of a scored pipeline, in the config's order."""
        scored_names = self.comparison_results.components_by_axis[axis.name]
        return [component for component in getattr(self.config, axis.config_key) if component.name in scored_names]

    def get_column_names(self, column_type: str) -> list[str]:
        """Return the names of the features of one type, such as "text" or "date"."""
        return [column.name for column in self.dataset.preprocessor.feature_columns_ if column.type == column_type]


@dataclass(frozen=True, kw_only=True)
class ReportInputs(DraftInputs):
    """All results that the main report presents.

    Attributes
    ----------
    learning_curves : sequence of DataFrame, Failure or None
        The curves of the leading models. None where there are fewer scored models than curves.
    verdict : Verdict
        The recommendation, findings and warnings.
    model_summary : ModelSummary
        The scores and the composition of the final model.
    final_explanation : ModelExplanation or Failure
        The SHAP values of the final model.
    provenance : Provenance
        The config and the data files.
    """

    learning_curves: Sequence[pd.DataFrame | Failure | None]
    verdict: Verdict
    model_summary: ModelSummary
    final_explanation: ModelExplanation | Failure
    provenance: Provenance
