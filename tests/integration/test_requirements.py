"""A model predicts and explains with only the libraries that its requirements list."""

import subprocess
import sys

import pytest

from foldwise.serving.packaging import package_model
from foldwise.utils.versions import DISTRIBUTION_NAMES, get_dependency_versions
from tests.support.studies import build_study
from tests.support.tables import make_classification_table, make_regression_table

NEVER_REQUIRED = {"mlflow", "snakemake", "matplotlib", "jinja2", "shap", "statsmodels", "optuna", "typer", "openpyxl"}
IMPORT_NAMES = {distribution: name for name, distribution in DISTRIBUTION_NAMES.items()}
PREDICT_WITHOUT_LIBRARIES = """
import sys
from pathlib import Path
model_path, csv_path, *blocked_names = sys.argv[1:]
sys.modules.update(dict.fromkeys(blocked_names))
from foldwise.final.serving import _load_pyfunc
from foldwise.io.requests import read_csv_request
rows = read_csv_request(Path(csv_path).read_text(), []).head(60)
print(_load_pyfunc(model_path).predict(rows, {"explain": True})["reason_1"].str.contains(" = ").any())
"""


@pytest.mark.parametrize(
    ("make_table", "pipeline_name", "config", "required_name", "absent_name"),
    [
        (make_classification_table, "median/smote/xgboost", {}, "xgboost", "lightgbm"),
        (make_regression_table, "mean/none/lightgbm", {"task": "regression"}, "lightgbm", "xgboost"),
    ],
)
def test_model_explains_without_the_unlisted_libraries(
    tmp_path, make_table, pipeline_name, config, required_name, absent_name
):
    table = make_table(120).assign(price=[f"CHF {index % 9}.50" for index in range(120)])
    model = build_study(tmp_path, table, pipeline_names=[pipeline_name], **config).model
    package_model(model, tmp_path / "model", code_paths=[])
    pins = (tmp_path / "model/requirements.txt").read_text().splitlines()
    listed_names = {pin.partition("==")[0] for pin in pins}
    assert {required_name, "mlflow-skinny"} <= listed_names
    assert listed_names.isdisjoint({absent_name, *NEVER_REQUIRED})

    # scikit-learn brings threadpoolctl.
    unlisted_names = get_dependency_versions().keys() - listed_names - {"python", "foldwise", "threadpoolctl"}
    blocked_names = [IMPORT_NAMES.get(name, name) for name in unlisted_names]
    arguments = [tmp_path / "model/data/model.pkl", tmp_path / "train.csv", *blocked_names]
    process = subprocess.run(
        [sys.executable, "-c", PREDICT_WITHOUT_LIBRARIES, *arguments], capture_output=True, text=True
    )
    assert process.stdout == "True\n", process.stderr
