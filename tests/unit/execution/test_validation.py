"""The validation of a config's components."""

from unittest import mock

import pytest

from foldwise.config.schema import load_config
from foldwise.errors import InputError, ModuleImportError
from foldwise.execution.validation import validate_components

VALID_CONFIG = {"train": "train.csv", "target": "y", "imputers": ["mean"], "resamplers": ["none"], "models": ["svm"]}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"metric": "macro_f2"}, "Did you mean 'macro_f1'"),
        ({"imputers": [{"method": "mean", "size": 1}]}, "imputers: mean: unknown parameter 'size'"),
        ({"tune": {"spaces": {"svm": {"size": [1, 2]}}}}, "models: svm: unknown parameter 'size'"),
        ({"models": ["absent_module.Model"]}, "cannot be imported"),
    ],
)
def test_invalid_component_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        validate_components(load_config(VALID_CONFIG | overrides))


def test_import_failure_of_a_built_in_model_is_left_to_its_jobs():
    config = load_config(VALID_CONFIG | {"models": [{"method": "svm", "C": 2}]})
    with mock.patch("foldwise.execution.validation.make_model", side_effect=ModuleImportError) as make_model:
        validate_components(config)
    make_model.assert_called_once()
