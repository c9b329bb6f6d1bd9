"""`foldwise init` and the other small commands, from a checkout and from a wheel."""

import shutil
import subprocess
import sys
import zipfile

import pytest

import foldwise
from tests.support.projects import REPOSITORY_ROOT, Project
from tests.support.tables import make_classification_table, read_csv_as_text

pytestmark = pytest.mark.slow

INIT_COMMAND = ["foldwise", "init", "new", "--data", "my data.csv", "--target", "y"]


@pytest.fixture
def workspace(tmp_path):
    """A directory with a data file, and no project."""
    table = make_classification_table()
    table.assign(fixed=1, after=table["y"]).to_csv(tmp_path / "my data.csv", index=False)
    return Project(tmp_path)


def test_init_describes_the_data_and_writes_a_project_that_runs(workspace):
    output = " ".join(workspace.run_command(*INIT_COMMAND, "--id", "id", "--drop", "b").stdout.split())
    assert "200 rows" in output
    assert "colour category 3" in output
    assert "member boolean" in output
    assert "constant: 'fixed'" in output
    assert "Dropped: b" in output
    assert "'after' is excluded because it restates the target" in output
    project = Project(workspace.directory / "new")
    assert "Merged: 200 labelled rows" in project.run_command("foldwise", "run", "merge", "-c", "1").stderr


def test_init_overwrites_only_with_force(workspace):
    workspace.run_command(*INIT_COMMAND)
    config_path = workspace.directory / "new/config/config.yaml"
    config_path.write_text("edited")
    assert "--force" in workspace.run_command(*INIT_COMMAND, expect_success=False).stderr
    assert config_path.read_text() == "edited"
    workspace.run_command(*INIT_COMMAND, "--force")
    assert "target: y" in config_path.read_text()


def test_init_writes_nothing_for_an_unknown_target(workspace):
    process = workspace.run_command(*INIT_COMMAND[:-1], "colur", expect_success=False)
    assert "Did you mean 'colour'" in process.stderr
    assert not (workspace.directory / "new").exists()


def test_init_writes_a_config_for_an_ambiguous_file(workspace):
    (workspace.directory / "my data.csv").write_text("day,y\n01/02/2024,a\n03/04/2024,b\n")
    assert "day_first" in workspace.run_command(*INIT_COMMAND, expect_success=False).stderr
    assert (workspace.directory / "new/config/config.yaml").exists()


def test_help_imports_no_numeric_library(workspace):
    import_log = workspace.run_command("foldwise", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "typer" in import_log
    assert [name for name in ("numpy", "pandas", "sklearn", "mlflow") if name in import_log] == []


def test_version_is_in_the_changelog(workspace):
    assert workspace.run_command("foldwise", "--version").stdout == f"foldwise {foldwise.__version__}\n"
    assert f"## {foldwise.__version__}" in (REPOSITORY_ROOT / "CHANGELOG.md").read_text()


def test_wheel_includes_the_workflow(workspace, tmp_path):
    uv = shutil.which("uv") or pytest.skip("uv is not on PATH")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path / "dist"], cwd=REPOSITORY_ROOT, check=True)
    [wheel_path] = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel_path) as wheel:
        wheel.extractall(tmp_path / "installed é")
    environment = {"PYTHONPATH": str(tmp_path / "installed é")}
    print_workflow = [sys.executable, "-c", "import foldwise; print(foldwise.WORKFLOW)"]
    assert "installed é" in workspace.run_command(*print_workflow, env=environment).stdout

    workspace.run_command(*INIT_COMMAND, "--predict", "my data.csv", env=environment)
    project = Project(tmp_path / "new")
    project.update_config(imputers=["mean"], resamplers=["none"], models=["logistic"])
    project.run_snakemake(env=environment)
    assert "restates the target" in (project.results / "report.html").read_text()
    assert len(read_csv_as_text(project.results / "predictions.csv")) == 200


def test_clean_keeps_the_results_of_another_workflow(workspace):
    (workspace.directory / "Snakefile").touch()
    (workspace.results / "model").mkdir(parents=True)
    assert "has not run in this directory" in workspace.run_command("foldwise", "clean", expect_success=False).stderr
    assert (workspace.results / "model").is_dir()
