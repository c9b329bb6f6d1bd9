from sklearn.impute import SimpleImputer

from foldwise.pipeline.grid import PipelineSpec
from foldwise.pipeline.hyperparameters import get_default_search_space, get_pipeline_params
from foldwise.pipeline.serialization import store_estimator
from tests.support.training import make_component


def get_params(**components):
    defaults = {"feature_set": "all", "imputer": "mean", "resampler": "none", "model": "logistic"}
    return get_pipeline_params(PipelineSpec(components=defaults | components))


def test_params_include_the_defaults():
    params = get_params(imputer="knn", model={"method": "logistic", "C": 2})
    assert params["imputer.k"] == 5
    assert params["model.C"] == 2
    assert params["model.solver"] == "newton-cg"


def test_params_omit_none():
    assert "model.max_rows" not in get_params()


def test_params_of_phases_are_prefixed():
    params = get_params(model="two_phase")
    assert params["model.gate"] == "lightgbm"
    assert params["model.gate.num_leaves"] == 24


def test_params_of_a_stored_instance_are_its_scalars(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    params = get_params(imputer={"name": "custom", "method": store_estimator(SimpleImputer(), tmp_path)})
    assert params["imputer.class"] == "SimpleImputer"
    assert params["imputer.strategy"] == "mean"
    assert "imputer.missing_values" not in params


def test_params_of_a_model_that_cannot_be_imported_are_those_of_the_config():
    assert get_params(model={"method": "absent.Model", "depth": 2})["model.depth"] == 2


def test_search_space_omits_a_parameter_that_is_fixed_by_alias():
    search_space = get_default_search_space(make_component({"method": "lightgbm", "eta": 0.1}), "classification")
    assert list(search_space) == ["n_estimators", "colsample_bytree", "reg_lambda", "num_leaves", "min_child_samples"]


def test_gate_is_searched_as_a_classifier_in_regression():
    model = make_component({"method": "two_phase", "gate": "logistic", "reason": "linear"})
    assert list(get_default_search_space(model, "regression")) == ["gate.C"]
