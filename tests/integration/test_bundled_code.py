"""A saved model bundles only the source files that it imports, and runs on them in any process."""

import copy
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from foldwise import Study
from foldwise.errors import InputError
from foldwise.serving.self_containment import check_self_contained
from tests.support.processes import BIN_DIRECTORY
from tests.support.projects import Project
from tests.support.tables import make_classification_table

pytestmark = pytest.mark.slow

MARKER = b"private-marker"
STEP_SOURCE = """
import warnings
from pathlib import Path
from sklearn.linear_model import LogisticRegression
from . import constants
__bundled_files__ = ["scale.txt"]

class Model(LogisticRegression):
    def predict_proba(self, X):
        warnings.warn("from the custom model", RuntimeWarning)
        scale = float(Path(__file__).with_name("scale.txt").read_text())
        return super().predict_proba(X * scale * constants.SIGN)
"""
LOAD_SCRIPT = """
import sys
import mlflow.pyfunc
import pandas as pd
original_path = sys.path.copy()
model = mlflow.pyfunc.load_model("results/model")
print(model.predict(pd.read_csv("rows.csv", dtype=str, keep_default_na=False))["p_yes"].tolist())
import foldwise, shop.constants
assert sys.path == original_path
assert (foldwise.SCRIPTS_DIRECTORY / "train.py").exists(), foldwise.__file__
assert shop.constants.SIGN == -1
"""


@pytest.fixture(scope="module")
def package_directory(tmp_path_factory):
    """A package outside the project."""
    directory = tmp_path_factory.mktemp("source") / "shop"
    directory.mkdir()
    sources = {"__init__.py": "", "steps.py": STEP_SOURCE, "constants.py": "SIGN = 1", "scale.txt": "1"}
    for name, source in sources.items():
        (directory / name).write_text(source)
    for name in [".env", "customers.csv", "analysis.ipynb", "settings.py"]:
        (directory / name).write_bytes(b"# " + MARKER)
    return directory


@pytest.fixture(scope="module")
def environment(package_directory):
    return {"PYTHONPATH": str(package_directory.parent)}


@pytest.fixture(scope="module")
def custom_project(tmp_path_factory, package_directory, environment):
    """A complete run, after which the package was edited to reverse its predictions."""
    table = make_classification_table(170)
    config = {"resamplers": ["none"], "models": ["shop.steps.Model"], "predict": "rows.csv", "folds": 2}
    project = Project.create(tmp_path_factory.mktemp("custom"), table.head(150), **config)
    table.tail(20).drop(columns="y").to_csv(project.directory / "rows.csv", index=False)
    project.run_snakemake(env=environment)
    (package_directory / "constants.py").write_text("SIGN = -1")
    return project


@pytest.fixture(scope="module")
def expected_probabilities(custom_project):
    return pd.read_csv(custom_project.results / "predictions.csv")["p_yes"]


@pytest.fixture
def copied_project(custom_project, tmp_path):
    return Project(shutil.copytree(custom_project.directory, tmp_path / "copy"))


def test_model_and_registry_have_only_imported_and_listed_files(custom_project):
    bundled_packages = list(custom_project.results.glob("**/model/code/shop"))
    assert len(bundled_packages) == 2
    for package in bundled_packages:
        assert {path.name for path in package.iterdir()} == {"__init__.py", "constants.py", "scale.txt", "steps.py"}
    [logged_package] = custom_project.results.glob("**/artifacts/code/shop")
    assert {path.name for path in logged_package.iterdir()} == {"__init__.py", "constants.py", "steps.py"}
    assert [path for path in custom_project.results.rglob("*") if path.is_file() and MARKER in path.read_bytes()] == []


def test_edit_of_a_package_outside_the_project_reruns_training(custom_project, environment):
    assert "rule train" in custom_project.run_snakemake("--dry-run", env=environment).stdout


@pytest.mark.parametrize("is_read_from_the_project", [False, True])
def test_model_that_needs_an_unlisted_file_is_refused(copied_project, is_read_from_the_project):
    model_directory = copied_project.results / "model"
    data_path = (model_directory / "code/shop/scale.txt").rename(copied_project.directory / "scale.txt")
    if is_read_from_the_project:
        source = STEP_SOURCE.replace('Path(__file__).with_name("scale.txt")', f"Path({str(data_path)!r})")
        (model_directory / "code/shop/steps.py").write_text(source)
    with pytest.raises(InputError, match=r"scale\.txt.*__bundled_files__"):
        check_self_contained(model_directory, source_directories=[copied_project.directory])


def test_two_versions_in_one_process_run_their_own_code(copied_project, expected_probabilities):
    rows = pd.read_csv(copied_project.directory / "rows.csv", dtype=str, keep_default_na=False)
    first_model = Study(copied_project.directory).model
    (copied_project.results / "model/code/shop/constants.py").write_text("SIGN = -1")
    second_model = Study(copied_project.directory).model
    with pytest.warns(RuntimeWarning, match="from the custom model"):
        second_probabilities = second_model.predict_proba(rows)[:, 1]
    with pytest.warns(RuntimeWarning, match="from the custom model"):
        first_probabilities = copy.deepcopy(first_model).predict_proba(rows)[:, 1]
    np.testing.assert_allclose(first_probabilities, expected_probabilities, atol=1e-5)
    assert second_probabilities.argmax() == first_probabilities.argmin()
    assert "shop" not in sys.modules


def test_loading_through_mlflow_leaves_the_imports_unchanged(custom_project, environment, expected_probabilities):
    output = custom_project.run_command("python", "-Bc", LOAD_SCRIPT, env=environment).stdout
    np.testing.assert_allclose(json.loads(output), expected_probabilities, atol=1e-5)


def test_read_only_project_predicts_with_the_code_of_an_alias(
    custom_project, environment, expected_probabilities, tmp_path
):
    unshare = [shutil.which("unshare") or "false", "--user", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("mount namespaces are not available")
    mount_point = tmp_path / "mounted"
    mount_point.mkdir()
    script = (
        f"mount --bind . {mount_point} && mount -o remount,bind,ro {mount_point} && cd {mount_point} && "
        f"{BIN_DIRECTORY}/foldwise predict rows.csv --model @current -o ../out.csv"
    )
    custom_project.run_command(*unshare, "sh", "-c", script, env=environment)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["p_yes"], expected_probabilities, atol=1e-5)


def test_model_exists_throughout_a_killed_run_and_its_resumption(copied_project, package_directory, monkeypatch):
    project = copied_project
    monkeypatch.setenv("PYTHONPATH", str(package_directory.parent))
    constants_path = project.results / "model/code/shop/constants.py"
    observed_sources = set()

    def observe_until(is_finished):
        while not is_finished():
            observed_sources.add(constants_path.read_text())
            time.sleep(0.002)

    process = project.start_snakemake("results/model")
    observe_until(lambda: (project.results / ".part.model/new").exists() or process.poll() is not None)
    children = process.children(recursive=True)
    os.killpg(process.pid, signal.SIGKILL)
    psutil.wait_procs([process, *children], timeout=5)
    assert (project.results / ".part.model").exists()

    process = project.start_snakemake("results/model")
    observe_until(lambda: process.poll() is not None)
    assert process.returncode == 0, (project.directory / "snakemake.log").read_text()
    assert observed_sources == {"SIGN = 1", "SIGN = -1"}
    assert list(project.results.glob(".part*")) == []
