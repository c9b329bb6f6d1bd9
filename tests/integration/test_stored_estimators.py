"""Estimators that a notebook stores, as other processes see them."""

import subprocess
import sys

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from foldwise.pipeline.serialization import PYTHON_VERSION, store_estimator
from foldwise.utils.serialization import load_pickle, save_pickle
from tests.support.projects import Project

NOTEBOOK_TEMPLATE = """
{preamble}
import pathlib
import numpy as np
from sklearn.base import BaseEstimator
from foldwise.pipeline.serialization import store_estimator
import helper

LIMIT = {limit}

class Clipper(BaseEstimator):
    def fit(self, X, y=None):
        super().get_params()
        return self

    def transform(self, X):
        return helper.scale(np.minimum(X, LIMIT)) if "a" in {{"a", "b", "c"}} else (lambda: X)()

method = store_estimator(Clipper(), pathlib.Path())
assert method == store_estimator(Clipper(), pathlib.Path())
print(method)
"""

ANNOTATED_NOTEBOOK = """
import copy, dataclasses, inspect, pathlib, typing
from sklearn.base import BaseEstimator, clone
from foldwise.pipeline.serialization import load_stored_estimator, store_estimator

class Bounds(typing.NamedTuple):
    low: float

class Unannotated(BaseEstimator):
    def fit(self, X, y=None):
        return self

class Annotated(BaseEstimator):
    limit: float = 1.0

    def fit(self, X: list, y=None):
        self.bounds_ = Bounds(self.limit)
        return self

@dataclasses.dataclass
class Generated(Unannotated):
    limit: float = 1.0

for estimator_class in (Unannotated, Annotated, Generated):
    method_before_use = store_estimator(estimator_class(), pathlib.Path())
    copy.deepcopy(clone(estimator_class()).fit([[0]]))
    typing.get_type_hints(estimator_class)
    estimator_class.__annotations__
    inspect.getdoc(estimator_class)
    method = store_estimator(estimator_class(), pathlib.Path())
    assert method == method_before_use, estimator_class
    load_stored_estimator(pathlib.Path(method)).fit([[0]])
    print(method)
"""


def run_python(source, directory):
    process = subprocess.run([sys.executable, "-B", "-c", source], cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


def store_clipper(directory, *, preamble="", limit=1, factor=2):
    """Run the notebook in a new process, delete the module that it imports, and return the stored `method`."""
    helper_path = directory / "helper.py"
    helper_path.write_text(f"def scale(x):\n    return {factor} * x\n")
    method = run_python(NOTEBOOK_TEMPLATE.format(preamble=preamble, limit=limit), directory)
    helper_path.unlink()
    return method


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="module")
def clipper_method(project_directory):
    return store_clipper(project_directory)


def test_file_name_ignores_line_numbers(project_directory, clipper_method):
    assert store_clipper(project_directory, preamble="# two more\n# lines\n") == clipper_method


def test_file_name_depends_on_globals_and_imported_code(project_directory, clipper_method):
    methods = {clipper_method, store_clipper(project_directory, limit=2), store_clipper(project_directory, factor=3)}
    assert len(methods) == 3


def test_stored_estimator_runs_without_the_module_that_it_imported(project_directory, clipper_method):
    source = (
        "from foldwise.pipeline.construction import import_object\n"
        f"print(import_object({clipper_method!r}).transform(5))"
    )
    assert run_python(source, project_directory) == "2"


def test_file_name_of_an_annotated_class_is_stable_after_use_and_across_processes(tmp_path):
    expected = run_python(ANNOTATED_NOTEBOOK, tmp_path)
    assert run_python(f"# shifts the line numbers\n{ANNOTATED_NOTEBOOK}", tmp_path) == expected


def test_workflow_refuses_bytecode_of_another_python(tmp_path):
    project = Project.create(tmp_path)
    method = store_estimator(make_pipeline(FunctionTransformer(lambda X: X), LogisticRegression()), tmp_path)
    save_pickle(tmp_path / method, load_pickle(tmp_path / method) | {"python_version": "3.12"})
    project.update_config(models=[{"name": "custom", "method": method}])

    stderr = project.run_snakemake("leaderboard", expect_success=False).stderr
    assert f"bytecode of Python 3.12, which Python {PYTHON_VERSION} cannot run" in stderr
    assert "Call `foldwise.compare` again" in stderr
