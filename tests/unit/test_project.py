import pytest
import yaml

from foldwise.config.schema import load_config
from foldwise.errors import InputError
from foldwise.pipeline.grid import Grid
from foldwise.project import create_example_project, create_project
from tests.support.tables import make_classification_table, make_regression_table


@pytest.mark.parametrize(
    ("make_table", "task"), [(make_classification_table, "classification"), (make_regression_table, "regression")]
)
def test_written_config_has_the_inferred_task_and_its_default_grid(tmp_path, make_table, task):
    make_table().to_csv(tmp_path / "data.csv", index=False)
    create_project(tmp_path, tmp_path / "data.csv", {"target": "y"})
    config = load_config(yaml.safe_load((tmp_path / "config/config.yaml").read_text()))
    default_config = load_config({"train": "data.csv", "target": "y", "task": task})
    assert config.task == task
    assert config.data_dir == "."
    assert list(Grid(config).pipelines) == list(Grid(default_config).pipelines)


def test_example_project_is_overwritten_only_with_force(tmp_path):
    (tmp_path / "Snakefile").write_text("edited")
    with pytest.raises(InputError, match="already has Snakefile"):
        create_example_project(tmp_path)
    create_example_project(tmp_path, force=True)
    assert "include: WORKFLOW" in (tmp_path / "Snakefile").read_text()
