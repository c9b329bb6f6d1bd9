"""The README and the tutorials, run from their Markdown. test_example_workflow.py runs the telco tutorial."""

import json

import pandas as pd
import pytest

from tests.support.manual import PageRun, read_code_lines
from tests.support.projects import REPOSITORY_ROOT, Project

pytestmark = pytest.mark.slow

FIRST_PROJECT_PAGE = "docs/tutorials/first-project.md"
INSTALL_COMMAND = "pip install ."  # test_init.py runs the workflow from a wheel.
UI_COMMAND = "foldwise ui"  # tests/browser starts this server.
SERVER_COMMAND = "mlflow models serve -m models:/credit@champion --env-manager local --port 5001"
# This installs packages and runs the whole example, of which the telco tutorial runs a small version.
EXAMPLE_COMMAND = "pip install uv && uv run snakemake --cores 8     # run the example: a few minutes"
TEST_COMMAND = "pip install uv && uv run pytest                  # run the tests"
# The README repeats these from the first tutorial, which runs them.
FIRST_PROJECT_COMMANDS = [
    "foldwise init churn --data customers.csv --target left --id customer_id",
    "cd churn && snakemake --cores 8",
]


@pytest.fixture(scope="module")
def first_project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("first_project")
    return PageRun(FIRST_PROJECT_PAGE, directory, skipped_commands=[INSTALL_COMMAND, UI_COMMAND]).run_blocks()


@pytest.fixture(scope="module")
def readme(first_project):
    directory = first_project.directory.parent  # It has customers.csv.
    skipped_commands = [EXAMPLE_COMMAND, TEST_COMMAND, INSTALL_COMMAND, *FIRST_PROJECT_COMMANDS]
    return PageRun("README.md", directory, skipped_commands=skipped_commands).run_blocks()


@pytest.fixture(scope="module")
def experiment_loop(tmp_path_factory):
    return PageRun("docs/tutorials/experiment-loop.md", tmp_path_factory.mktemp("experiment_loop")).run_blocks()


@pytest.fixture(scope="module")
def imputed_table(tmp_path_factory):
    return PageRun("docs/tutorials/imputed-table.md", tmp_path_factory.mktemp("imputed_table")).run_blocks()


@pytest.fixture(scope="module")
def credit_model(tmp_path_factory):
    directory = tmp_path_factory.mktemp("credit_model")
    return PageRun("docs/tutorials/credit-model.md", directory, server_command=SERVER_COMMAND).run_blocks()


def test_every_tutorial_has_a_test():
    page_names = {path.stem for path in (REPOSITORY_ROOT / "docs/tutorials").glob("*.md")}
    assert page_names == {"first-project", "telco-churn", "experiment-loop", "imputed-table", "credit-model"}


@pytest.mark.parametrize("fixture_name", ["first_project", "experiment_loop", "imputed_table", "credit_model"])
def test_shown_output_is_printed(request, fixture_name):
    request.getfixturevalue(fixture_name).assert_excerpts_match()


def test_first_project_predicts_the_new_customers(first_project):
    predictions = pd.read_csv(first_project.directory / "predictions.csv")
    assert predictions["customer_id"].tolist() == list(range(600, 620))
    assert set(predictions["left"]) == {"no", "yes"}
    assert (predictions["p_no"] + predictions["p_yes"]).tolist() == pytest.approx([1] * 20, abs=1e-4)


def test_first_project_scores_every_pipeline_and_writes_the_report(first_project):
    project = Project(first_project.directory)
    assert set(project.read_leaderboard()["status"]) == {"ok"}
    assert (project.results / "report.html").exists()


def test_readme_repeats_the_commands_of_the_first_tutorial():
    assert set(FIRST_PROJECT_COMMANDS) <= read_code_lines(FIRST_PROJECT_PAGE)


def test_readme_prints_the_verdict_of_its_study(readme):
    project = Project(readme.directory / "foldwise-study")
    assert set(project.read_leaderboard().index) == {"mean/none/logistic", "knn/none/logistic"}
    assert project.read_json("verdict.json")["headline"] in " ".join(readme.get_output("study.verdict").split())


def test_readme_imputes_every_missing_value(readme):
    customers = pd.read_csv(readme.directory / "customers.csv")
    complete = pd.read_csv(readme.directory / "complete.csv")
    assert customers.isna().any(axis=None)
    assert complete.notna().all(axis=None)
    pd.testing.assert_frame_equal(complete.mask(customers.isna()), customers)


def test_derived_feature_improves_the_model(experiment_loop):
    diff = Project(experiment_loop.directory).read_json("diff/diff.json")
    assert diff["final"]["outcome"] == "better"
    assert diff["final"]["row_count"] == 800


def test_plan_refits_only_the_edited_model(experiment_loop):
    assert "Fits: 3, in 1 of 2 pipelines" in experiment_loop.get_output("num_leaves")


def test_history_lists_both_runs(experiment_loop):
    latest_line, first_line = experiment_loop.get_output("foldwise history").splitlines()
    assert "added driving_hours => better" in latest_line
    assert "baseline" in first_line


def test_discovered_rule_restores_the_totals_exactly(imputed_table):
    subscriptions, complete, truth = (
        pd.read_csv(imputed_table.directory / f"{name}.csv") for name in ("subscriptions", "complete", "truth")
    )
    is_determined = subscriptions["total"].isna() & subscriptions[["months", "fee"]].notna().all(axis=1)
    assert is_determined.sum() > 100
    assert complete["total"][is_determined].tolist() == pytest.approx(truth["total"][is_determined].tolist())


@pytest.mark.parametrize("column", ["data_gb", "age"])
def test_measured_imputation_error_is_close_to_the_true_error(imputed_table, column):
    def get_fields(code):
        [line] = [line for line in imputed_table.get_output(code).splitlines() if line.startswith(column)]
        return line.split()

    measured_error = float(get_fields("foldwise impute")[-2])
    true_error = float(get_fields("foldwise.impute")[-1])
    assert measured_error == pytest.approx(true_error, rel=0.15)


def test_credit_model_has_the_threshold_of_its_costs(credit_model):
    thresholds = Project(credit_model.directory).read_json("final.json")["thresholds"]
    assert thresholds["default"] == pytest.approx(1 / 6)


def test_credit_model_satisfies_both_constraints(credit_model):
    constraints = Project(credit_model.directory).read_json("final.json")["constraints"]
    assert {record["column"]: record["violations"] for record in constraints} == {"income": 0, "debt": 0}


def test_model_card_has_the_purpose_and_the_sections_to_review(credit_model):
    card = (credit_model.directory / "results/model_card.html").read_text()
    expected_texts = ["Flags loan applications", "Scores", "Constraints", "Subgroups", "north"]
    assert [text for text in expected_texts if text not in card] == []


def test_server_returns_decisions_with_reasons(credit_model):
    risky_record, safe_record = json.loads(credit_model.get_output("curl"))["predictions"]
    assert safe_record["p_default"] < 1 / 6 < risky_record["p_default"]
    assert risky_record["reason_1"].startswith("debt = 25000")
