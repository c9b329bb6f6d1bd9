import pytest

from foldwise.errors import Failure
from tests.support.studies import build_study
from tests.support.tables import make_regression_table


@pytest.fixture(scope="package")
def classification_study(tmp_path_factory):
    """A study whose results are those of three scored pipelines, and then of one that failed."""
    scored_pipelines = ["mean/none/logistic", "mean/class_weight/logistic", "median/none/logistic"]
    failures = {"median/class_weight/logistic": Failure("out of memory")}
    return build_study(
        tmp_path_factory.mktemp("classification"),
        pipeline_names=[*scored_pipelines, *failures],
        failures=failures,
        subgroups=["member"],
    )


@pytest.fixture(scope="package")
def regression_study(tmp_path_factory):
    return build_study(
        tmp_path_factory.mktemp("regression"),
        make_regression_table(),
        pipeline_names=["mean/none/linear"],
        task="regression",
    )
