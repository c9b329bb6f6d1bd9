import inspect
import re

import pytest

import foldwise
from foldwise.errors import InputError
from tests.support.tables import make_classification_table


def test_unknown_config_key_is_refused(tmp_path):
    with pytest.raises(InputError, match="unknown key 'fold'"):
        foldwise.compare(make_classification_table(), "y", tmp_path, fold=3)


@pytest.mark.parametrize(("name", "value"), [("cores", 0), ("cores", 1.5), ("progress", "no"), ("folder", None)])
def test_invalid_argument_is_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"The '{name}' parameter of compare must be"):
        foldwise.compare(make_classification_table(), "y", **{name: value})


def test_project_that_compare_did_not_write_is_not_overwritten(project):
    with pytest.raises(InputError, match="already has Snakefile"):
        foldwise.compare(make_classification_table(), "y", project.directory)


@pytest.mark.parametrize("documented", [foldwise.compare, foldwise.Study])
def test_docstring_lists_every_parameter(documented):
    section = re.search(r"Parameters\n-+\n(.*?)\n\n", inspect.getdoc(documented), re.DOTALL)[1]
    assert re.findall(r"^\**(\w+)", section, re.MULTILINE) == list(inspect.signature(documented).parameters)
