from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.api.arguments import convert_components, convert_tables, convert_to_yaml_value
from foldwise.errors import InputError


def test_frames_get_file_names_and_paths_become_absolute(tmp_path):
    frame = pd.DataFrame({"a": [1]})
    tables = {"orders": {"file": frame, "key": "a"}, "regions": "regions.csv"}
    config, frames = convert_tables({"train": frame, "data_dir": tmp_path, "tables": tables})
    assert config == {
        "train": "frames/train.feather",
        "tables": [{"file": "frames/orders.feather", "key": "a"}, str(tmp_path / "regions.csv")],
    }
    assert list(frames) == ["frames/train.feather", "frames/orders.feather"]


def test_table_of_another_type_is_refused():
    with pytest.raises(InputError, match=r"train must be a pandas, polars or Arrow table .* not a numpy.ndarray"):
        convert_tables({"train": np.zeros((2, 2))})


def test_estimators_are_named_after_their_class():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    method_name, first, second = convert_components(["lightgbm", LogisticRegression(), pipeline])
    assert method_name == "lightgbm"
    assert first["name"] == "LogisticRegression"
    assert second["name"] == "LogisticRegression-2"


def test_values_become_yaml_types_and_estimators_are_stored(tmp_path):
    value = {"seed": np.int64(3), "drop": pd.Index(["a"]), "path": Path("x"), "estimator": LogisticRegression()}
    converted = convert_to_yaml_value(value, tmp_path)
    assert (tmp_path / converted.pop("estimator")["method"]).is_file()
    assert converted == {"seed": 3, "drop": ["a"], "path": "x"}
    assert type(converted["seed"]) is int
