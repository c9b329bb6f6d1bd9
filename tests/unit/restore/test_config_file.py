import math

import pytest

from foldwise import BUNDLE_DIRECTORY
from foldwise.config.loading import read_config_file
from foldwise.config.schema import load_config
from foldwise.restore.config_file import render_restored_config
from foldwise.tracking.provenance import Provenance

AWKWARD_CONFIG = {
    "train": {"file": "a b.csv", "header": False, "missing": ["NO", "02134", "1e3", "null"]},
    "target": "2024",
    "classes": ["no", "1.10", "流失"],
    "group_by": False,
    "imputers": [{"name": "knn10", "method": "knn", "k": 10, "only": {"models": ["forest"]}}],
    "models": [
        {"method": "forest", "max_depth": None, "bootstrap": False},
        {"method": "logistic", "C": math.inf},
        {"method": "my_package.models.Model", "tol": 1e-7, "text": "a, b: {c}"},
    ],
    "tune": {"spaces": {"forest": {"max_depth": [None, 3]}}},
    "metric": "cost",
    "costs": {"no": {"1.10": 5}},
}


def restore_config(config, directory):
    """Take `config` through provenance.yaml and the restored file."""
    dumped_config = config.model_dump(mode="json", exclude_none=True)
    provenance = Provenance.from_yaml(Provenance(config=dumped_config, data_sha256={}, versions={}).to_yaml())
    path = directory / "config.yaml"
    hashes = {config.train.file: "1" * 64}
    path.write_text(
        render_restored_config(load_config(provenance.config), run_id="1", data_directory=directory, data_hashes=hashes)
    )
    return load_config(read_config_file(path))


def get_values(config):
    values = config.model_dump(exclude={"data_dir", "tracking_uri", "models"})
    return values | {"models": [(model.name, model.method, model.params) for model in config.models]}


@pytest.mark.parametrize(
    "raw_config",
    [
        read_config_file(BUNDLE_DIRECTORY / "config/config.yaml"),
        {"train": "train.csv", "target": "y", "task": "regression", "tune": {}},
        AWKWARD_CONFIG,
    ],
    ids=["example", "regression", "awkward"],
)
def test_a_restored_config_has_the_same_values(raw_config, tmp_path):
    config = load_config(raw_config)
    assert get_values(restore_config(config, tmp_path)) == get_values(config)


def test_a_restored_config_shares_nothing_with_the_original_on_a_server(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///shared.db")
    config = load_config({"train": "train.csv", "target": "y", "project": "team", "registered_model": "churn"})
    restored_config = restore_config(config, tmp_path)
    assert (restored_config.server_uri, restored_config.project, restored_config.registered_model) == (None,) * 3


def test_a_restored_config_pins_the_data(tmp_path):
    restored_config = restore_config(load_config({"train": "train.csv", "target": "y"}), tmp_path)
    assert restored_config.data_directory == tmp_path
    assert restored_config.data_sha256 == {"train.csv": "1" * 64}
