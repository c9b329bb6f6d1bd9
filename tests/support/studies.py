"""Small studies that run in the test process, without the workflow."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from foldwise.comparison.contributions import compute_contributions
from foldwise.comparison.grid import compare_pipelines
from foldwise.comparison.results import ComparisonResults
from foldwise.config.axes import AXES, parse_pipeline_name
from foldwise.config.schema import Config, load_config
from foldwise.diagnostics.rescoring import score_alternative_schemes
from foldwise.diagnostics.verdict_builder import build_verdict
from foldwise.ensemble.assembly import assemble_final_model, summarize_final_model
from foldwise.ensemble.holdout import merge_holdout, predict_holdout, score_holdout
from foldwise.ensemble.refit import refit_pipeline
from foldwise.ensemble.selection import select_ensemble
from foldwise.ensemble.selector import EnsembleSelector
from foldwise.errors import Failure
from foldwise.inspection.imputation_error import evaluate_imputer
from foldwise.metrics.base import Metric
from foldwise.metrics.classification import MACRO_F1
from foldwise.model_selection.folds import make_folds, make_folds_from_grouping
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions
from foldwise.model_selection.preprocessing import preprocess_splits
from foldwise.model_selection.scoring import score_pipeline
from foldwise.model_selection.training import Trainer, train_folds
from foldwise.model_selection.training_data import TrainingData
from foldwise.pipeline.grid import Grid
from foldwise.pipeline.raw_columns import request_raw_columns
from foldwise.tasks.registry import get_task
from foldwise.validation.preparation import prepare_dataset
from tests.support.tables import make_classification_table
from tests.support.training import make_splitter

SIMULATED_PIPELINES = tuple(
    "/".join(components) for components in itertools.product(["mean", "knn"], ["none", "smote"], ["m0", "m1"])
)


@dataclass
class SmallStudy:
    """Cross-validated pipelines. Each later stage is computed on first use, as the workflow's rule computes it."""

    config: Config
    data: TrainingData
    metric: Metric
    results: list
    out_of_fold: list

    @cached_property
    def comparison_results(self):
        folds = self.data.folds
        contributions = {
            result.pipeline_name: compute_contributions(predictions, folds, self.metric)
            for result, predictions in zip(self.results, self.out_of_fold, strict=True)
            if result.is_ok
        }
        comparison = compare_pipelines(
            contributions, folds, metric=self.metric, tune_decisions=self.config.decisions, margin=self.config.margin
        )
        results_by_name = {result.pipeline_name: result for result in self.results}
        return ComparisonResults(results_by_name, folds, self.metric, comparison)

    @cached_property
    def selection(self):
        return select_ensemble(
            self.results,
            self.out_of_fold,
            self.data.folds,
            metric=self.metric,
            strategy=self.config.final,
            max_size=self.config.ensemble_size,
            tune_decisions=self.config.decisions,
            allow_training_rows=self.config.allow_training_rows,
            random_state=self.config.seed,
        )

    @cached_property
    def fitted_pipelines(self):
        return [refit_pipeline(pipeline, merge_holdout(self.data)) for pipeline in self.selection.pipelines]

    @cached_property
    def model(self):
        return assemble_final_model(
            self.fitted_pipelines,
            self.selection,
            merge_holdout(self.data),
            metric=self.metric,
            subgroups=self.config.subgroups,
            predict_file=self.config.predict,
            coverage=self.config.coverage,
            is_generated=False,
            code_key="key",
            random_state=self.config.seed,
        )

    @cached_property
    def model_summary(self):
        y_scores = [predict_holdout(pipeline, self.data) for pipeline in self.selection.pipelines]
        holdout = score_holdout(
            self.selection, y_scores, self.data.folds, metric=self.metric, random_state=self.config.seed
        )
        return summarize_final_model(
            self.model, self.fitted_pipelines, self.selection, merge_holdout(self.data), holdout=holdout
        )

    @cached_property
    def imputation_scores(self):
        specs = {result.spec.imputer.name: result.spec for result in self.results if result.is_ok}
        first_split = self.data.folds.fit_splits[0]
        return {
            name: evaluate_imputer(self.data.make_fold_preprocessor_for(spec), first_split)
            for name, spec in specs.items()
        }

    @cached_property
    def verdict(self):
        """The verdict without the leakage check."""
        return self.create_verdict(leakage_free_estimate=None)

    def create_verdict(self, *, leakage_free_estimate):
        return build_verdict(
            self.comparison_results,
            self.selection,
            self.model_summary,
            data_warnings=self.data.dataset.summary.validity_warnings,
            leakage_free_estimate=leakage_free_estimate,
            validation_plan=self.data.dataset.validation,
            alternative_estimates=score_alternative_schemes(
                self.selection.pipelines,
                self.data,
                metric=self.metric,
                tune_decisions=self.config.decisions,
                random_state=self.config.seed,
            ),
            imputation_scores=self.imputation_scores,
            missing_counts=self.data.dataset.labelled.features.isna().sum(),
        )


def build_study(
    directory,
    table=None,
    *,
    pipeline_names=("mean/none/logistic", "median/none/logistic"),
    failures=frozendict(),
    **config,
):
    """Cross-validate `pipeline_names` on three folds of `table`, whose target is `y`.

    `failures` maps some of the pipeline names to the Failure that replaces their training. `config` has config keys.
    """
    if table is None:
        table = make_classification_table()
    table.to_csv(directory / "train.csv", index=False)
    defaults = {"train": "train.csv", "target": "y", "folds": 3} | list_components(pipeline_names)
    if "id" in table:
        defaults["id"] = "id"
    config = load_config(defaults | config)

    dataset = prepare_dataset(
        config,
        directory,
        holdout_fraction=config.holdout,
        seed=config.seed,
        raw_request=request_raw_columns(config.imputers),
    )
    task = get_task(config.task).fit(dataset, config.positive)
    folds = make_folds_from_grouping(
        task,
        dataset.y,
        dataset.grouping,
        fold_count=config.fold_count,
        repeat_count=config.repeat_count,
        holdout_fraction=config.holdout,
        seed=config.seed,
        sample_weight=dataset.sample_weight,
    )
    study = SmallStudy(config, TrainingData(dataset, folds), task.scorer.create_metric(config.objective), [], [])
    pipelines = Grid(config).pipelines
    for name in pipeline_names:
        fold_results = failures.get(name) or train_pipeline(pipelines[name], study.data)
        result, out_of_fold = score_pipeline(
            pipelines[name], [fold_results], folds, study.metric, tune_decisions=config.decisions, is_generated=False
        )
        study.results.append(result)
        study.out_of_fold.append(out_of_fold)
    return study


def build_mixed_study(directory):
    """Build a study with a scored, a row-dropping, a row-storing, a failed and a skipped pipeline."""
    failures = {
        "median/none/logistic": Failure("out of memory"),
        "median/class_weight/logistic": Failure("too few rows", not_applicable=True),
    }
    pipeline_names = [*failures, "complete_case/none/logistic", "mean/none/logistic", "knn/none/logistic"]
    return build_study(directory, pipeline_names=pipeline_names, failures=failures, holdout=0.1, metric="roc_auc")


def list_components(pipeline_names):
    """Return the config's four lists for a grid that includes `pipeline_names`."""
    components = {}
    for axis in AXES:
        names = [parse_pipeline_name(pipeline_name)[axis.name] for pipeline_name in pipeline_names]
        components[axis.config_key] = list(dict.fromkeys(names))
    return components


def train_pipeline(pipeline, data):
    inner_fold_count = pipeline.search.folds if pipeline.search else 0
    fold_preprocessor = data.make_fold_preprocessor_for(pipeline)
    folds = preprocess_splits(fold_preprocessor, data.folds.fit_splits, inner_fold_count=inner_fold_count)
    return train_folds(Trainer.from_spec(pipeline), folds, keep_first_model=False)


def simulate_comparison(
    seed=0,
    row_count=600,
    *,
    get_noise=lambda pipeline_name: 1,
    get_bias=lambda pipeline_name: 0,
    pipeline_names=SIMULATED_PIPELINES,
    rows_per_group=1,
    fold_count=3,
    repeat_count=1,
    calibrate=False,
    tune_decisions=True,
    margin=None,
):
    """Compare simulated pipelines, each of which outputs the true log odds plus a bias and independent noise.

    Each of the `row_count` distinct rows occurs `rows_per_group` times, and its duplicates form a group.
    """
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-2, 2, row_count)
    y = (rng.random(row_count) < expit(log_odds)).astype(int).repeat(rows_per_group)
    groups = np.arange(row_count).repeat(rows_per_group) if rows_per_group > 1 else None
    folds = make_folds(
        make_splitter(y, groups), fold_count=fold_count, repeat_count=repeat_count, holdout_fraction=0, seed=seed
    )
    contributions = {}
    for name in pipeline_names:
        noise = get_noise(name) * rng.normal(size=row_count)
        probability = expit(log_odds + get_bias(name) + noise).repeat(rows_per_group)
        y_score = np.column_stack([1 - probability, probability])
        y_scores = [y_score[split.test_indices] for split in folds.splits]
        out_of_fold = OutOfFoldPredictions.from_scores(y_scores, folds, MACRO_F1 if calibrate else None)
        contributions[name] = compute_contributions(out_of_fold, folds, MACRO_F1)
    return compare_pipelines(contributions, folds, metric=MACRO_F1, tune_decisions=tune_decisions, margin=margin)


def make_selector(y, y_scores, *, strategy="ensemble", folds=None, tune_decisions=True, max_size=4):
    """Return a selector among simulated pipelines. `y_scores` has each one's probabilities for all rows, by name."""
    if folds is None:
        folds = make_folds(make_splitter(y), fold_count=5, repeat_count=1, holdout_fraction=0, seed=0)
    candidates = {}
    for name, y_score in y_scores.items():
        fold_scores = [y_score[split.test_indices] for split in folds.splits]
        candidates[name] = OutOfFoldPredictions.from_scores(fold_scores, folds, MACRO_F1 if tune_decisions else None)
    return EnsembleSelector(
        candidates, folds, metric=MACRO_F1, strategy=strategy, tune_decisions=tune_decisions, max_size=max_size
    )
