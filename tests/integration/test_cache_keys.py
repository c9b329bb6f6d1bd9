"""A job's cache key covers every foldwise module that the job imports, and no code that is unrelated to it."""

import json
import shutil

import pytest

from foldwise import PACKAGE_DIRECTORY, SCRIPTS_DIRECTORY
from tests.support.projects import REPOSITORY_ROOT, Project
from tests.support.tables import make_regression_table

pytestmark = pytest.mark.slow

INSTALL_RECORDER = """
from import_recorder import install_recorder

install_recorder(job_graph)
"""
FITTING_RULES = (
    "impute",
    "train",
    "bag",
    "refit",
    "audit",
    "curve",
    "hide",
    "find_leakage",
    "predict_without",
    "score_schemes",
)


def record_imports(project):
    """Run every rule. Return, by job name, the files that were `imported` and those that are `in_key`."""
    for file_name in ("custom_methods.py", "import_recorder.py"):
        shutil.copy(REPOSITORY_ROOT / "tests/support" / file_name, project.directory)
    with (project.directory / "Snakefile").open("a") as snakefile:
        snakefile.write(INSTALL_RECORDER)
    project.run_snakemake("all", "stress")
    return json.loads((project.directory / "imports.json").read_text())


def find_uncovered_imports(files_by_job):
    uncovered_files = {}
    for job_name, files in files_by_job.items():
        for file in set(files["imported"]) - set(files["in_key"]):
            uncovered_files.setdefault(file, []).append(job_name)
    return uncovered_files


@pytest.fixture(scope="module")
def files_by_job(tmp_path_factory):
    project = Project.create(
        tmp_path_factory.mktemp("recorded"),
        imputers=["custom_methods.ZeroImputer", "median"],
        resamplers=["class_weight"],
        models=["logistic", {"method": "lightgbm", "n_estimators": 5, "only": {"imputers": ["median"]}}],
        folds=2,
        racing=True,
    )
    return record_imports(project)


def test_recorder_observes_every_rule(files_by_job):
    observed_rules = {job_name.partition("+")[0] for job_name in files_by_job}
    assert observed_rules == {script.stem for script in SCRIPTS_DIRECTORY.glob("*.py")} - {"sample", "resume"}


def test_recorder_observes_the_adapter_of_a_custom_method(files_by_job):
    assert "steps/adapters.py" in files_by_job["impute+ZeroImputer+0"]["imported"]


def test_every_imported_module_is_in_the_key(files_by_job):
    assert find_uncovered_imports(files_by_job) == {}


def test_every_imported_module_is_in_the_key_for_regression(tmp_path):
    project = Project.create(
        tmp_path,
        make_regression_table(),
        task="regression",
        feature_sets=["select"],
        imputers=["knn"],
        resamplers=["log_target"],
        models=["lightgbm", "two_phase"],
        tune={"trials": 2, "folds": 2, "models": ["lightgbm"]},
        folds=2,
    )
    assert find_uncovered_imports(record_imports(project)) == {}


@pytest.mark.parametrize("job_name", ["write_report", "log_levels", "stress", "predict"])
def test_templates_are_in_the_key_of_jobs_that_render_them(files_by_job, job_name):
    templates = {f"report/templates/{path.name}" for path in (PACKAGE_DIRECTORY / "report/templates").iterdir()}
    assert "report/templates/report.html" in templates
    assert templates <= set(files_by_job[job_name]["in_key"])


def test_no_report_code_is_in_the_key_of_a_fit(files_by_job):
    fit_files = {*files["in_key"] for name, files in files_by_job.items() if name.partition("+")[0] in FITTING_RULES}
    assert "model_selection/training.py" in fit_files
    assert [file for file in fit_files if file.startswith("report/")] == []


def test_unused_method_is_not_in_the_key(files_by_job):
    assert "steps/missforest.py" not in files_by_job["impute+median+0"]["in_key"]
