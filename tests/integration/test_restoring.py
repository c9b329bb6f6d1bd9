"""`foldwise history -o` writes a project that reproduces an earlier run."""

import sys

import pandas as pd
import pytest

from tests.support.projects import Project, get_modification_times
from tests.support.tables import make_regression_table

pytestmark = pytest.mark.slow

CUSTOM_MODEL = """
from sklearn.naive_bayes import GaussianNB

class Smoothed(GaussianNB):
    def fit(self, X, y):
        self.var_smoothing = 0.5
        return super().fit(X, y)
"""
NOTEBOOK = """
import pandas as pd
from sklearn.linear_model import Ridge
import foldwise

class Shifted(Ridge):
    def predict(self, X):
        return super().predict(X) + 0.25

foldwise.compare(
    pd.read_csv("table.csv"), "y", "study", id="id", name="notebook", imputers=["mean"], resamplers=["none"],
    models=[Shifted(alpha=3)], folds=2, shap_rows=5, progress=False,
)
"""


def read_pipeline_predictions(project):
    paths = sorted(project.results.glob("cells/**/held_out.parquet"))
    return pd.concat({str(path.relative_to(project.results)): pd.read_parquet(path) for path in paths})


def test_a_restored_project_reproduces_overrides_and_deleted_code_and_checks_its_data(tmp_path):
    original = Project.create(tmp_path / "original", resamplers=["none"], folds=2, shap_rows=5, name="first")
    (original.directory / "my_models.py").write_text(CUSTOM_MODEL)
    original.run_snakemake("--config", "seed=7", "models=[my_models.Smoothed, {method: logistic, C: 1e-2}]")
    (original.directory / "my_models.py").unlink()
    restored = Project(tmp_path / "restored")

    output = original.run_command("foldwise", "history", "@current", "-o", restored.directory).stdout
    original_times = get_modification_times(original.directory)
    restored.run_snakemake(env={"MLFLOW_TRACKING_URI": f"sqlite:///{original.results / 'mlflow.db'}"})

    assert "Warning" not in output
    assert (restored.results / "held_out.csv").read_bytes() == (original.results / "held_out.csv").read_bytes()
    pd.testing.assert_frame_equal(
        read_pipeline_predictions(restored), read_pipeline_predictions(original), check_exact=True
    )
    assert get_modification_times(original.directory) == original_times

    data_path = original.directory / "train.csv"
    pd.read_csv(data_path).head(-1).to_csv(data_path, index=False)
    error = restored.run_snakemake(expect_success=False).stderr
    assert f"{data_path} has other content" in error
    assert "delete the file's line under `data_sha256`" in error


def test_a_restored_study_has_its_notebook_estimator(tmp_path):
    make_regression_table().to_csv(tmp_path / "table.csv", index=False)
    Project(tmp_path).run_command(sys.executable, "-c", NOTEBOOK)
    original = Project(tmp_path / "study")
    [estimator_path] = original.directory.glob("estimators/*")
    estimator_path.unlink()  # as the next call of `compare` with other estimators does
    restored = Project(tmp_path / "restored")

    original.run_command("foldwise", "history", "notebook", "-o", restored.directory)
    restored.run_snakemake("leaderboard")

    pd.testing.assert_frame_equal(
        read_pipeline_predictions(restored), read_pipeline_predictions(original), check_exact=True
    )
    assert not list(original.results.glob(f"mlartifacts/**/{estimator_path.name}"))
