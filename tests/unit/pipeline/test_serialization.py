import pickle
import sys
import types

import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer

from foldwise.errors import InputError
from foldwise.pipeline.serialization import (
    PYTHON_VERSION,
    delete_unused_estimators,
    load_stored_estimator,
    read_stored_libraries,
    store_estimator,
)
from foldwise.steps.multivariate import NeighbourImputer
from foldwise.utils.serialization import load_pickle, save_pickle


def make_estimator_with_bytecode():
    return FunctionTransformer(lambda X: 2 * X)


def store_with_version(estimator, directory, python_version):
    """Store `estimator` as if `python_version` had. With None the file has no version, like those of 0.3.0."""
    path = directory / store_estimator(estimator, directory)
    stored = load_pickle(path)
    del stored["python_version"]
    if python_version is not None:
        stored["python_version"] = python_version
    save_pickle(path, stored)
    return path


def test_libraries_are_recorded(tmp_path):
    assert "sklearn" in read_stored_libraries(tmp_path / store_estimator(LogisticRegression(), tmp_path))


def test_missing_file_has_no_libraries(tmp_path):
    assert read_stored_libraries(tmp_path / "missing.pkl") == []


def test_estimator_that_cannot_be_pickled_is_refused(tmp_path):
    generator = (number for number in range(3))
    with pytest.raises(InputError, match="FunctionTransformer cannot be stored"):
        store_estimator(FunctionTransformer(kw_args={"numbers": generator}), tmp_path)


def test_bytecode_of_another_python_is_refused_before_unpickling(tmp_path, monkeypatch):
    path = store_with_version(make_estimator_with_bytecode(), tmp_path, "3.12")
    monkeypatch.delattr("foldwise.pipeline.serialization.load_with_placeholders")
    with pytest.raises(InputError, match=rf"Python 3\.12.*Python {PYTHON_VERSION}.*`foldwise.compare`"):
        load_stored_estimator(path)


def test_bytecode_without_version_is_refused(tmp_path):
    path = store_with_version(make_estimator_with_bytecode(), tmp_path, None)
    with pytest.raises(InputError, match="unrecorded Python version, which"):
        load_stored_estimator(path)


def test_refusal_without_version_names_that_of_the_saved_model(tmp_path):
    path = store_with_version(make_estimator_with_bytecode(), tmp_path, None)
    (tmp_path / "results/model").mkdir(parents=True)
    (tmp_path / "results/model/MLmodel").write_text("flavors: {python_function: {python_version: 3.12.1}}")
    with pytest.raises(InputError, match=r"results/model was saved by Python 3\.12\.1"):
        load_stored_estimator(path)


@pytest.mark.parametrize("python_version", ["3.12", None])
def test_estimator_without_bytecode_loads_under_any_python(tmp_path, python_version):
    path = store_with_version(LogisticRegression(C=3), tmp_path, python_version)
    assert load_stored_estimator(path).C == 3


@pytest.mark.parametrize("python_version", ["3.12", None])
def test_storing_again_replaces_a_refused_file(tmp_path, python_version):
    path = store_with_version(make_estimator_with_bytecode(), tmp_path, python_version)
    store_estimator(make_estimator_with_bytecode(), tmp_path)
    assert load_stored_estimator(path).transform(3) == 6


def test_storing_again_keeps_a_loadable_file(tmp_path):
    path = store_with_version(LogisticRegression(), tmp_path, None)
    content = path.read_bytes()
    store_estimator(LogisticRegression(), tmp_path)
    assert path.read_bytes() == content


def test_fitted_step_with_attributes_of_a_removed_class_can_be_cloned(tmp_path):
    removed_module = types.ModuleType("foldwise.steps.layout")
    removed_module.Layout = type("Layout", (), {"__module__": removed_module.__name__})
    imputer = NeighbourImputer(k=7)
    imputer.layout_ = removed_module.Layout()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, removed_module.__name__, removed_module)
        save_pickle(tmp_path / "imputer.pkl", {"libraries": ["foldwise"], "estimator": pickle.dumps(imputer)})

    assert clone(load_stored_estimator(tmp_path / "imputer.pkl")).k == 7


def test_only_stored_estimators_that_no_config_names_are_deleted(tmp_path):
    used_method = store_estimator(LogisticRegression(C=1), tmp_path)
    store_estimator(LogisticRegression(C=2), tmp_path)
    (tmp_path / "estimators/custom.pkl").touch()
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text(f"models: [{used_method}]")
    delete_unused_estimators(tmp_path)
    assert set((tmp_path / "estimators").iterdir()) == {tmp_path / used_method, tmp_path / "estimators/custom.pkl"}
