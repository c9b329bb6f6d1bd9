import shutil

import pytest

from foldwise.errors import InputError
from foldwise.serving.metadata import read_model_metadata
from tests.support.projects import REPOSITORY_ROOT


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(REPOSITORY_ROOT / "tests/compatibility/format_1_model", tmp_path / "outdated/model")


def test_classes_of_format_1_come_from_the_signature(model_directory):
    (model_directory / "code/foldwise").mkdir(parents=True)
    metadata = read_model_metadata(model_directory)
    header = (model_directory / "predictions.csv").read_text().splitlines()[0]
    assert metadata.format_version == 1
    assert metadata.python_version == "3.12"
    assert [f"p_{name}" for name in metadata.class_names] == header.split(",")[2:]


def test_model_without_its_code_is_refused(model_directory):
    with pytest.raises(InputError, match="Copy the model's whole directory"):
        read_model_metadata(model_directory)


def test_missing_model_points_to_the_stale_one(model_directory, tmp_path):
    with pytest.raises(InputError, match=f"There is no model in .* {model_directory}"):
        read_model_metadata(tmp_path / "model")
