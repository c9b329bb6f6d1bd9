"""Hyperparameter search on the inner folds of one training set."""

from typing import Any

import numpy as np
lazy import optuna

from foldwise.config.components import ComponentConfig, coerce_value
from foldwise.config.tuning import SearchRange
from foldwise.model_selection.preprocessing import PreprocessedFold
from foldwise.pipeline.factory import make_estimator_pipeline
from foldwise.pipeline.grid import SearchSpec
from foldwise.pipeline.hyperparameters import get_default_search_space
from foldwise.pipeline.specs import PASSTHROUGH, Params
from foldwise.utils.heartbeat import restart_timeout
from foldwise.utils.weights import scale_to_unit_mean

MAX_RANDOM_TRIAL_COUNT = 10


class _SearchObjective:
    """Scores a model's parameters on the inner folds, which are resampled once for all trials."""

    def __init__(
        self, resampler: ComponentConfig, model: ComponentConfig, metric_name: str, outer_fold: PreprocessedFold
    ) -> None:
        self.resampler = resampler
        self.model = model
        self.outer_fold = outer_fold
        self.metric = outer_fold.task.metrics.get_metric(metric_name)
        self.y_test = np.concatenate([inner.y_test for inner in outer_fold.inner_folds])
        test_weights = [inner.test_weights for inner in outer_fold.inner_folds if inner.test_weights is not None]
        self.test_weights = scale_to_unit_mean(np.concatenate(test_weights)) if test_weights else None

        sampler = make_estimator_pipeline(resampler, model, outer_fold.context)["resampler"]
        self.training_sets = [(inner.fold.get_fit_input(model), inner.fold.y_train) for inner in outer_fold.inner_folds]
        if sampler != PASSTHROUGH:
            self.training_sets = [sampler.fit_resample(X, y) for X, y in self.training_sets]

    def score(self, params: Params) -> float:
        """Return the score of the pooled inner predictions with tuned decisions. Higher is better."""
        predictor = self.outer_fold.task.predictor
        pipeline = make_estimator_pipeline(self.resampler, self.model.with_params(params), self.outer_fold.context)
        model = pipeline["model"]
        y_scores = []
        for (X_train, y_train), inner in zip(self.training_sets, self.outer_fold.inner_folds, strict=True):
            restart_timeout()
            model.fit(X_train, y_train)
            y_scores.append(predictor.predict_scores(model, inner.fold.X_test))
        y_score = np.vstack(y_scores)
        decision_rule = predictor.fit_decision_rule(y_score, self.y_test, self.metric, sample_weight=self.test_weights)
        return self.metric.compute_signed_score(self.y_test, decision_rule.predict(y_score), self.test_weights)


def search_hyperparameters(
    resampler: ComponentConfig, model: ComponentConfig, search: SearchSpec, fold: PreprocessedFold
) -> Params:
    """Search with Optuna on the inner folds of `fold`.

    Returns
    -------
    dict
        The parameters of the best trial. It is empty if no trial is better than the model as configured.
    """
    search_space = search.space or get_default_search_space(model, fold.context.task, fold.context.project_directory)
    if not search_space:
        return {}
    objective = _SearchObjective(resampler, model, search.metric, fold)
    study = _create_study(search.trials, fold.context.seed)

    best_params: Params = {}
    best_score = objective.score(best_params)
    for _ in range(search.trials):
        trial = study.ask()
        params = {name: _suggest_value(trial, name, dimension) for name, dimension in search_space.items()}
        score = objective.score(params)
        study.tell(trial, score)
        if score > best_score:
            best_params = params
            best_score = score
    return best_params


def _create_study(trial_count: int, seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    random_trial_count = min(MAX_RANDOM_TRIAL_COUNT, trial_count // 2 + 1)
    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=random_trial_count)
    return optuna.create_study(direction="maximize", sampler=sampler)


def _suggest_value(trial: optuna.Trial, name: str, dimension: list[Any] | Params) -> Any:
    if isinstance(dimension, list):
        # Optuna's categories must be scalars, and a value may be a list.
        index = trial.suggest_categorical(name, range(len(dimension)))
        return coerce_value(dimension[index])
    bounds = SearchRange.model_validate(dimension)
    if isinstance(bounds.low, int) and isinstance(bounds.high, int):
        return trial.suggest_int(name, bounds.low, bounds.high, log=bounds.log)
    return trial.suggest_float(name, bounds.low, bounds.high, log=bounds.log)
