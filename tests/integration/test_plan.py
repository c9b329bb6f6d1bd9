"""`foldwise plan` agrees with the run that follows it, and the documented commands for reruns work."""

import re
import shlex
import shutil
from collections import Counter

import pytest

from foldwise.execution.lock import lock_project
from tests.support.projects import REPOSITORY_ROOT, Project, get_modification_times

pytestmark = pytest.mark.slow

NAIVE_BAYES = "sklearn.naive_bayes.GaussianNB"
EDITED_MODELS = [NAIVE_BAYES, {"method": "logistic", "C": 0.01}]


def run_plan(project, *arguments):
    return project.run_command("foldwise", "plan", *arguments).stdout


def parse_job_counts(plan, label):
    """Return the number of jobs of each rule in the line that starts with `label`."""
    line = "".join(re.findall(f"^{label}[^:]*: (.*)", plan, re.MULTILINE)[:1])
    return Counter({rule: int(count or 1) for count, rule in re.findall(r"(?:(\d+) )?([a-z_]+)", line)})


def count_rules(jobs):
    return Counter(job.partition("+")[0] for job in jobs)


def assert_run_follows_plan(project, plan):
    executed = count_rules(project.get_completed_jobs())
    restored = count_rules(project.get_restored_jobs())
    certain = parse_job_counts(plan, "Run(?=:)")
    hits = parse_job_counts(plan, "Restore")
    assert certain <= executed
    assert hits <= restored
    assert certain + hits + parse_job_counts(plan, "Run, unless") == executed + restored


def run_documented_command(project, text):
    """Run the command of docs/how-to/reruns-and-recovery.md that contains `text`, and expand its globs."""
    lines = (REPOSITORY_ROOT / "docs/how-to/reruns-and-recovery.md").read_text().splitlines()
    [command] = [line for line in lines if line.startswith("snakemake --") and text in line]
    arguments = []
    for word in shlex.split(command):
        arguments += [path.relative_to(project.directory) for path in project.directory.glob(word)] or [word]
    project.run_command(*arguments)


@pytest.fixture(scope="module")
def original_project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("plan")
    project = Project.create(directory, resamplers=["none"], models=[NAIVE_BAYES, "logistic"], folds=2, shap_rows=5)
    project.output = run_plan(project)
    project.run_snakemake()
    return project


@pytest.fixture
def project(original_project, tmp_path):
    return Project(shutil.copytree(original_project.directory, tmp_path / "copy"))


def test_the_first_plan_lists_every_job_and_has_no_time(original_project):
    lines = original_project.output.splitlines()
    assert lines[0] == "There are no results yet."
    assert lines[1] == "Fits: 8, in 2 of 2 pipelines."
    assert lines[-1].startswith("Time: unknown")
    assert_run_follows_plan(original_project, original_project.output)


def test_a_plan_changes_no_result_and_needs_no_lock(original_project):
    modification_times = get_modification_times(original_project.results)
    with lock_project(original_project.directory):
        assert run_plan(original_project) == "Nothing to run: the results are up to date.\n"
        plan = run_plan(original_project, "leaderboard", "--config", "seed=1")
    assert "Changed since the last run: seed: 0 -> 1." in plan.splitlines()
    assert "publish" not in plan
    assert get_modification_times(original_project.results) == modification_times


def test_a_plan_reports_an_invalid_config(original_project):
    process = original_project.run_command("foldwise", "plan", "--config", "fols=3", expect_success=False)
    assert "unknown key 'fols'. Did you mean 'folds'?" in process.stderr


def test_a_plan_reports_a_target_that_is_not_a_column(original_project):
    process = original_project.run_command("foldwise", "plan", "--config", "target=colur", expect_success=False)
    assert "The target 'colur' is not a column of 'train.csv'. Did you mean 'colour'?" in process.stderr


def test_the_plans_of_an_edit_and_of_its_undo_agree_with_their_runs(project):
    project.update_config(models=EDITED_MODELS)
    plan = run_plan(project, "leaderboard")
    assert plan.splitlines()[:2] == [
        "Changed since the last run: models.logistic.C: unset -> 0.01.",
        "Fits: 2, in 1 of 2 pipelines (mean/none/logistic).",
    ]
    assert re.search(r"^Time: about \d+ (s|min) on \d+ cores?\.$", plan, re.MULTILINE)
    project.run_snakemake("leaderboard")
    assert_run_follows_plan(project, plan)

    project.update_config(models=[NAIVE_BAYES, "logistic"])
    plan = run_plan(project)
    assert "Fits: none." in plan
    project.run_snakemake()
    assert_run_follows_plan(project, plan)


def test_the_documented_command_reruns_one_rule(project):
    run_documented_command(project, "--forcerun write_report")
    assert project.get_completed_jobs() == {"write_report", "publish", "log_diff"}


def test_the_documented_commands_rerun_one_pipeline(project):
    train_jobs = {"train+mean+none+logistic+0", "train+mean+none+logistic+1"}
    run_documented_command(project, "--forcerun results/work/train")
    assert {job for job in project.get_completed_jobs() if job.startswith(("train", "impute"))} == train_jobs

    project.update_config(models=[{"method": NAIVE_BAYES, "var_smoothing": 0.1}, EDITED_MODELS[1]])
    run_documented_command(project, "metrics.json")
    assert project.get_completed_jobs() == train_jobs | {"score+mean+none+logistic"}
