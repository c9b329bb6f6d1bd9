import pytest

from foldwise.config.axes import AXIS_NAMES
from foldwise.config.wildcards import format_wildcard_path, parse_wildcards


def test_feature_set_wildcard_has_no_separator():
    assert format_wildcard_path(AXIS_NAMES, "+") == "{feature_set}{imputer}+{resampler}+{model}"


@pytest.mark.parametrize(("value", "expected"), [("", "all"), ("pairs/", "pairs")])
def test_wildcards_are_parsed_as_component_names(value, expected):
    wildcards = {"feature_set": value, "imputer": "knn", "fold": "0"}
    assert parse_wildcards(wildcards) == {"feature_set": expected, "imputer": "knn"}
