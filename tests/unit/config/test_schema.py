import pytest
import yaml

from foldwise.config.schema import load_config
from foldwise.errors import InputError
from foldwise.execution.validation import validate_components
from foldwise.pipeline.grid import Grid
from foldwise.pipeline.registry import IMPUTERS, MODELS
from tests.support.projects import REPOSITORY_ROOT
from tests.support.training import CLASSIFICATION_RESAMPLERS


def make_config(**keys):
    return load_config({"train": "t.csv", "target": "y"} | keys)


def read_bundled_config(name):
    return yaml.safe_load((REPOSITORY_ROOT / "config" / name).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"imputer": ["mean"]}, "unknown key 'imputer'. Did you mean 'imputers'"),
        ({"folds": 1}, "folds: Input should be greater than or equal to 2"),
        ({"task": "regresion"}, "task: 'regresion' is not allowed. Did you mean 'regression'"),
        ({"id": "i", "tables": [{"file": "a", "kye": "b"}]}, r"tables\[0\]: unknown key 'kye'. Did you mean 'key'"),
        ({"tables": ["a.csv"]}, "a.csv needs a key"),
        ({"id": "i", "tables": [{"file": "a", "windows": [9]}]}, r"tables\[0\]: .* require aggregate"),
        ({"columns": {"x": "ordered"}}, "columns.x: `type: ordered` and `levels` require each other"),
        ({"fills": [{"lookup": "a", "by": "b", "whn": 1}]}, r"fills\[0\]: unknown key 'whn'"),
        ({"fills": [{"by": "b"}]}, r"fills\[0\]: an imputation rule needs one of the keys"),
        ({"imputers": ["knn", {"method": "knn", "k": 3}]}, "'knn' occurs 2 times"),
        ({"models": [{"name": "../x", "method": "svm"}]}, "'../x' is invalid; use up to 40"),
        ({"task": "regression", "positive": "a"}, "`positive` is not supported with `task: regression`"),
        ({"min_recall": 0.9, "flag_share": 0.1}, "min_recall and flag_share each set the threshold"),
        ({"min_recall": 0.9, "decisions": False}, "min_recall needs `decisions: true`"),
        ({"tune": {"models": "logistc"}}, "'logistc' is not among the models. Did you mean 'logistic'"),
    ],
)
def test_schema_error_names_the_key(keys, message):
    with pytest.raises(InputError, match=message):
        make_config(**keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"metric": "macro-f1"},
            "metric: 'macro-f1' is not allowed with `task: classification`. Did you mean 'macro_f1'",
        ),
        ({"imputers": ["knnn"]}, "imputers: knnn: unknown method 'knnn'. Did you mean 'knn'"),
        ({"imputers": [{"method": "knn", "kk": 3}]}, "unknown parameter 'kk'. Did you mean 'k'"),
        ({"imputers": [{"method": "knn", "k": 0}]}, "knn: k: Input should be greater than 0"),
        ({"models": [{"method": "xgboost", "max_dept": 3}]}, "Did you mean 'max_depth'"),
        ({"models": [{"method": "lightgbm", "num_leafes": 3}]}, "unknown parameter 'num_leafes'"),
        ({"models": [{"method": "two_phase", "gate": {"method": "logistic", "c": 1}}]}, "Did you mean 'C'"),
        ({"models": ["nowhere.Model"]}, "nowhere.Model cannot be imported"),
        ({"tune": {"spaces": {"logistic": {"CC": [1]}}}}, "Did you mean 'C'"),
        ({"imputers": ["native"], "models": ["svm"]}, "no valid pipeline"),
        ({"final": "mean/none/logistc"}, "Did you mean 'mean/none/logistic'"),
        ({"folds": 100, "repeats": 100}, "fits; the limit is 50,000"),
    ],
)
def test_grid_error_names_the_key(keys, message):
    config = make_config(**keys)
    with pytest.raises(InputError, match=message):
        Grid(config)
        validate_components(config)


def test_command_line_text_is_converted_to_typed_values():
    config = make_config(certain_fills="false", models=[{"method": "logistic", "C": "1e-3", "dual": "false"}])
    assert config.certain_fills is False
    assert config.models[0].params == {"C": 0.001, "dual": False}


def test_full_config_uses_every_method():
    config = load_config(read_bundled_config("config.yaml") | read_bundled_config("full.yaml"))
    validate_components(config)
    classifier_names = {name for name, spec in MODELS.items() if spec.supports_task("classification")}
    assert {imputer.method for imputer in config.imputers} == set(IMPUTERS)
    assert {resampler.method for resampler in config.resamplers} == set(CLASSIFICATION_RESAMPLERS)
    assert {model.method for model in config.models} == classifier_names


@pytest.mark.parametrize(
    ("uri", "expected"), [("sqlite:///results/mlflow.db", None), ("sqlite:///other.db", "sqlite:///other.db")]
)
def test_embedded_store_is_not_a_server(uri, expected):
    assert make_config(tracking_uri=uri).server_uri == expected


@pytest.mark.parametrize(
    ("keys", "repeat_count", "fold_job_count"), [({}, None, 5), ({"folds": 3}, 1, 3), ({"repeats": 2}, 2, 10)]
)
def test_repeats_depend_on_the_data_only_by_default(keys, repeat_count, fold_job_count):
    config = make_config(**keys)
    assert config.repeat_count == repeat_count
    assert config.fold_job_count == fold_job_count


def test_objective_omits_unset_fields():
    objective = make_config(min_recall=0.8).objective
    assert objective.to_dict() == {"metric": "macro_f1", "min_recall": 0.8}
    assert objective.operating_point == ("min_recall", 0.8)


def test_feature_set_that_only_chooses_columns_needs_no_method():
    config = make_config(feature_sets=[{"name": "few", "keep": ["a"]}, {"name": "pairs", "drop": ["a"]}])
    assert [feature_set.method for feature_set in config.feature_sets] == ["all", "pairs"]
