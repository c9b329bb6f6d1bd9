import pytest
import yaml

from foldwise.config.loading import read_config_file
from foldwise.config.schema import load_config
from foldwise.config.size import checked
from foldwise.errors import InputError
from foldwise.pipeline.factory import get_column_options

AMBIGUOUS_TEXTS = ["02134", "8:00", "no", "NO", "On", "true", "1_000", "1e3", "1.10", "0x1F", "+1", "2024-01-05", "7"]


@pytest.fixture
def load_text(tmp_path):
    def load_config_text(text):
        path = tmp_path / "config.yaml"
        path.write_text(f"train: train.csv\ntarget: y\n{text}")
        return load_config(read_config_file(path))

    return load_config_text


@pytest.mark.parametrize("text", AMBIGUOUS_TEXTS)
def test_unquoted_text_stays_as_typed(load_text, text):
    config = load_text(
        f"id: {text}\nmissing:\n- {text}\ncolumns:\n  {text}: category\nfeature_sets:\n- name: a\n  keep: {text}\n"
    )
    assert config.id == text
    assert config.missing == [text]
    assert list(config.columns) == [text]
    assert get_column_options(config.feature_sets[0]).keep == [text]
    assert load_config(yaml.safe_load(yaml.safe_dump(config.model_dump(mode="json")))) == config


def test_boolean_keys_accept_yaml_words(load_text):
    config = load_text(
        "decisions: no\ngroup_by: yes\ntime_by: Off\npredict: {file: a.csv, header: no}\n"
        "models: [{method: logistic, fit_intercept: no, class_weight: {no: 2}}]\n"
        "tune: {spaces: {logistic: {warm_start: [yes, no]}}}"
    )
    assert config.decisions is False
    assert config.group_by is True
    assert config.time_by is False
    assert config.predict.header is False
    assert config.models[0].params == {"fit_intercept": False, "class_weight": {"no": 2}}
    assert config.tune.spaces["logistic"]["warm_start"] == [True, False]


def test_quoted_word_is_a_column_name(load_text):
    assert load_text('group_by: "No"').group_by == "No"


def test_numeric_keys_are_decimal(load_text):
    config = load_text(
        "folds: 010\nholdout: 0.20\ntime_limit: 1_000\nmodels: [{method: logistic, C: 1.50, tol: 1e-3}]\n"
        "tune: {spaces: {logistic: {C: {low: 1.00, high: 10.00}}}}"
    )
    assert (config.folds, config.holdout, config.time_limit) == (10, 0.2, 1000)
    assert config.models[0].params == {"C": 1.5, "tol": 0.001}
    assert isinstance(config.tune.spaces["logistic"]["C"].low, float)


@pytest.mark.parametrize(("text", "message"), [("time_limit: 8:00", "time_limit"), ("name: 2024-13-01", "quotes")])
def test_value_without_a_valid_reading_is_refused(load_text, text, message):
    with pytest.raises(InputError, match=message):
        load_text(text)


@pytest.mark.parametrize("text", ["__use_yte__: true", "<<: {__use_yte__: true}"])
def test_template_is_refused_before_snakemake_loads_it(tmp_path, text):
    path = tmp_path / "config.yaml"
    path.write_text(f"{text}\nseed: ?1 + 1")
    with pytest.raises(SystemExit, match="has the key __use_yte__"):
        checked(str(path))
