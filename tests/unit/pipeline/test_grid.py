import pytest
import yaml

from foldwise.config.schema import load_config
from foldwise.errors import InputError
from foldwise.pipeline.grid import Grid, PipelineSpec, prefix_errors
from foldwise.pipeline.registry import MODELS
from foldwise.pipeline.specs import ModelSpec, RegressorSpec
from tests.support.projects import REPOSITORY_ROOT
from tests.support.training import make_component

ONE_PIPELINE = {"imputers": ["mean"], "resamplers": ["none"], "models": ["logistic"]}


def make_grid(**config):
    return Grid(load_config({"train": "train.csv", "target": "y"} | config))


@pytest.fixture
def regression_only_model(monkeypatch):
    spec = ModelSpec(description="is robust", estimators=[RegressorSpec("sklearn.linear_model.HuberRegressor")])
    monkeypatch.setitem(MODELS, "robust", spec)
    return "robust"


def test_telco_grid_skips_invalid_pipelines_with_a_reason():
    grid = Grid(load_config(yaml.safe_load((REPOSITORY_ROOT / "config/config.yaml").read_text())))
    assert len(grid.pipelines) == 66
    assert len(grid.skipped) == 6
    assert grid.skipped["native/smote/xgboost"] == "native does not impute, and smote does not accept missing values"


def test_default_grid_has_a_few_pipelines_with_pairs():
    pair_pipelines = [name for name in make_grid().pipelines if name.startswith("pairs/")]
    assert 0 < len(pair_pipelines) <= 6


def test_configured_grid_has_no_default_feature_sets():
    assert list(make_grid(**ONE_PIPELINE).pipelines) == ["mean/none/logistic"]


def test_only_restricts_the_combinations():
    grid = make_grid(
        imputers=["mean", {"method": "knn", "only": {"models": "xgboost"}}],
        resamplers=["none", {"method": "smote", "only": {"imputers": ["mean", "median"], "models": ["logistic"]}}],
        models=["logistic", "xgboost"],
    )
    expected = ["mean/none/logistic", "mean/none/xgboost", "mean/smote/logistic", "knn/none/xgboost"]
    assert list(grid.pipelines) == expected


def test_only_refuses_an_unknown_name():
    with pytest.raises(InputError, match=r"only: 'xgbost' is not among the models\. Did you mean 'xgboost'"):
        make_grid(imputers=[{"method": "mean", "only": {"models": ["xgbost"]}}])


def test_component_without_pipeline_gets_a_note():
    grid = make_grid(**ONE_PIPELINE | {"imputers": ["mean", {"method": "knn", "only": {"models": "svm"}}]})
    assert grid.notes == ["The imputer knn has no pipeline: `only` excludes all of its combinations in this grid."]


def test_empty_grid_is_refused_with_the_reasons():
    with pytest.raises(InputError, match="no valid pipeline: log_target supports only `task: regression`"):
        make_grid(**ONE_PIPELINE | {"resamplers": ["log_target"]})


def test_model_is_run_for_its_task(regression_only_model):
    grid = make_grid(task="regression", **ONE_PIPELINE | {"models": [regression_only_model]})
    assert list(grid.pipelines) == ["mean/none/robust"]


def test_model_is_skipped_for_another_task(regression_only_model):
    grid = make_grid(**ONE_PIPELINE | {"models": ["logistic", regression_only_model]})
    assert grid.skipped == {
        "mean/none/robust": "robust supports only `task: regression`, but the task is classification"
    }


def test_two_phase_model_is_skipped_if_its_gate_cannot_classify(regression_only_model):
    models = ["linear", {"method": "two_phase", "gate": regression_only_model}]
    grid = make_grid(task="regression", **ONE_PIPELINE | {"models": models})
    assert grid.skipped["mean/none/two_phase"].startswith("in the gate of two_phase, robust supports only")


def test_only_the_listed_models_are_tuned():
    grid = make_grid(tune={"trials": 3, "models": ["svm"]}, **ONE_PIPELINE | {"models": ["logistic", "svm"]})
    assert grid.pipelines["mean/none/logistic"].search is None
    assert grid.pipelines["mean/none/svm"].search.trials == 3


def test_spec_is_stored_under_the_keys_of_metrics_json():
    grid = make_grid(
        seed=4, **ONE_PIPELINE | {"models": [{"method": "logistic", "C": 2, "only": {"imputers": "mean"}}]}
    )
    stored = grid.pipelines["mean/none/logistic"].to_dict()
    assert list(stored) == ["entries", "search", "many_levels", "seed", "task"]
    assert stored["entries"]["model"] == {"name": "logistic", "method": "logistic", "C": 2}
    assert PipelineSpec.from_dict(stored).to_dict() == stored


def test_validation_error_names_the_component_once():
    with pytest.raises(InputError) as error_info, prefix_errors("models", make_component("svm")):
        PipelineSpec.from_dict({})
    assert str(error_info.value) == "config: models: svm: entries: this key is required."


@pytest.mark.parametrize(
    ("model_count", "config", "expected"),
    [
        (100, {}, False),
        (101, {}, True),
        (101, {"racing": False}, False),
        (2, {"racing": True}, True),
        (2, {"tune": {"trials": 2}}, True),
    ],
)
def test_large_or_tuned_grid_is_raced_by_default(model_count, config, expected):
    models = [{"name": f"model{index}", "method": "logistic"} for index in range(model_count)]
    axes = {"imputers": ["mean"], "resamplers": ["none"], "feature_sets": ["all"], "models": models}
    assert Grid(load_config({"train": "train.csv", "target": "y"} | axes | config)).is_raced is expected
