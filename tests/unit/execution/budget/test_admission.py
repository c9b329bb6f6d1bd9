"""The time budget, in runs that are simulated with one worker and a fake clock."""

import itertools
import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.config.axes import parse_pipeline_name
from foldwise.config.schema import load_config
from foldwise.errors import OVER_BUDGET, InputError, JobFailedError
from foldwise.execution.budget import admission
from foldwise.execution.budget.order import order_pipelines
from foldwise.execution.budget.workload import NOMINAL_DURATIONS, Workload
from foldwise.execution.job_graph import JobId
from foldwise.pipeline.grid import Grid

FOLD_COUNT = 3
GRID = {"imputers": ["mean", "knn"], "resamplers": ["none", "smote"], "models": ["logistic", "lightgbm", "mlp"]}
WORKLOAD = Workload(row_count=1000, column_count=10, output_count=2, fit_count=FOLD_COUNT, refit_ratio=1.5)
FINAL_RULES = ["package", "write_report"]


class SimulatedRun:
    """Runs the fits, a learning curve, the refit of the slowest pipeline and `FINAL_RULES`."""

    def __init__(self, budget_seconds, seconds_by_component, *, is_raced=False, final="ensemble"):
        self.now = 0.0
        self.seconds_by_component = seconds_by_component
        self.budget_seconds = budget_seconds
        config = {"train": "train.csv", "target": "y", "folds": FOLD_COUNT, "final": final}
        self.grid = Grid(load_config(config | GRID))
        self.names = order_pipelines(self.grid.pipelines.values())
        self.fits = list(itertools.product(self.grid.pipelines, range(FOLD_COUNT)))
        self.is_raced = is_raced
        self.outcomes = {}

    def execute_run(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(admission, "time", SimpleNamespace(monotonic=lambda: self.now, process_time=lambda: 0))
            patch.setattr(admission, "measure_slowdown", lambda: 1)
            self.budget = admission.TimeBudget(self.grid, self.budget_seconds, lambda: WORKLOAD)
            self.execute_jobs()
            self.summary = self.budget.describe_outcome()
        return self

    def execute_jobs(self):
        get_priority = self.budget.create_priority(6)
        self.fits.sort(key=lambda fit: (self.is_raced * fit[1], -get_priority(list_fit_jobs(*fit)[1].wildcards)))
        fit_jobs = list(dict.fromkeys(job for name, fold in self.fits for job in list_fit_jobs(name, fold)))
        curve_job = JobId.from_wildcards("curve", {"rank": "0"})
        refit_job = JobId.from_wildcards("refit", {"rank": "0"})
        final_jobs = [JobId(rule, ()) for rule in FINAL_RULES]
        self.budget.plan_jobs([*fit_jobs, curve_job, refit_job, *final_jobs], core_count=1)
        for job in fit_jobs:
            self.execute_job(job, self.get_fit_seconds(job), is_optional=True)
        self.execute_job(curve_job, self.seconds_by_component.get("curve", 0.1), is_optional=True)
        fold_seconds = [sum(map(self.get_fit_seconds, list_fit_jobs(name, 0))) for name in self.finished_names]
        self.execute_job(refit_job, WORKLOAD.refit_ratio * max(fold_seconds, default=0), is_optional=False)
        for job in final_jobs:
            self.execute_job(job, NOMINAL_DURATIONS[job.rule].compute_seconds(WORKLOAD), is_optional=False)

    def execute_job(self, job, seconds, *, is_optional):
        try:
            with self.budget.grant_time(job, is_optional=is_optional) as granted_seconds:
                self.now += min(seconds, granted_seconds)
                if seconds > granted_seconds:
                    raise JobFailedError(OVER_BUDGET)
            self.outcomes[job] = None
        except JobFailedError as error:
            self.outcomes[job] = error.failure
        self.budget.finish_job(job, self.outcomes[job])

    def get_fit_seconds(self, job):
        return self.seconds_by_component.get(job.wildcards.get("model", job.wildcards["imputer"]), 0.1)

    @property
    def finished_names(self):
        unfinished_names = {
            name for name, fold in self.fits if any(self.outcomes[job] for job in list_fit_jobs(name, fold))
        }
        return [name for name in self.names if name not in unfinished_names]


def list_fit_jobs(pipeline_name, fold):
    wildcards = parse_pipeline_name(pipeline_name) | {"feature_set": "", "fold": str(fold)}
    impute_wildcards = {name: wildcards[name] for name in ("feature_set", "imputer", "fold")}
    return [JobId.from_wildcards("impute", impute_wildcards), JobId.from_wildcards("train", wildcards)]


@given(
    budget_seconds=st.floats(30, 300),
    seconds_by_component=st.fixed_dictionaries(
        {"logistic": st.floats(0.01, 2)} | dict.fromkeys(["knn", "lightgbm", "mlp", "curve"], st.floats(0.01, 100))
    ),
    is_raced=st.booleans(),
)
def test_run_ends_in_time_with_the_first_pipeline(budget_seconds, seconds_by_component, is_raced):
    run = SimulatedRun(budget_seconds, seconds_by_component, is_raced=is_raced).execute_run()
    assert run.now <= budget_seconds
    assert "mean/none/logistic" in run.finished_names


def test_ample_budget_leaves_nothing_out():
    run = SimulatedRun(240, {"knn": 2, "lightgbm": 3, "mlp": 5, "curve": 10}).execute_run()
    assert not any(run.outcomes.values())


@pytest.mark.parametrize("is_raced", [False, True])
def test_equally_slow_pipelines_are_kept_in_their_order(is_raced):
    run = SimulatedRun(100, dict.fromkeys(GRID["models"], 4), is_raced=is_raced).execute_run()
    assert run.finished_names[:4] == run.names[:4]
    assert len(run.finished_names) <= 5


@pytest.mark.parametrize("component", ["knn", "lightgbm"])
def test_slow_component_does_not_take_the_time_of_the_pipelines_after_it(component):
    run = SimulatedRun(60, {component: 1000}).execute_run()
    assert run.finished_names == [name for name in run.names if component not in name]


@pytest.mark.parametrize(("budget_seconds", "fit_seconds", "abort_time"), [(1, 0.1, 0), (40, 15, 15.1)])
def test_too_small_budget_ends_the_run_early_with_one_that_suffices(budget_seconds, fit_seconds, abort_time):
    seconds_by_component = dict.fromkeys(GRID["models"], fit_seconds)
    run = SimulatedRun(budget_seconds, seconds_by_component)
    with pytest.raises(InputError, match="is too short") as error_info:
        run.execute_run()
    assert run.now == pytest.approx(abort_time)
    min_seconds = int(re.search(r"It needs (\d+) s", str(error_info.value))[1])
    assert SimulatedRun(min_seconds, seconds_by_component).execute_run().finished_names


def test_pipeline_that_final_names_is_never_left_out():
    seconds_by_component = dict.fromkeys(GRID["models"], 6)
    assert "knn/smote/mlp" not in SimulatedRun(60, seconds_by_component).execute_run().finished_names
    assert "knn/smote/mlp" in SimulatedRun(60, seconds_by_component, final="knn/smote/mlp").execute_run().finished_names


def test_analysis_that_is_left_out_is_named():
    assert SimulatedRun(60, {"curve": 1000}).execute_run().summary[1:] == [
        "It left out all or part of: learning curves."
    ]


def test_first_fit_that_never_ends_aborts_the_run_within_the_budget():
    run = SimulatedRun(40, {"logistic": 1e6})
    with pytest.raises(InputError, match="is too short"):
        run.execute_run()
    assert run.now <= 44
