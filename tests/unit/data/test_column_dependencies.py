import pytest

from foldwise.config.data import DataConfig
from foldwise.data.column_dependencies import find_required_columns

CONFIG = DataConfig.model_validate(
    {
        "train": "train.csv",
        "target": "y",
        "fills": [
            {"if": {"plan": "none"}, "then": {"fee": "0", "minutes": "0"}},
            {"lookup": "city", "by": ["zip"]},
            {"split": "position", "into": ["latitude", "longitude"]},
            {"sum": "total", "plus": ["net", "tax"], "solve": ["total"]},
        ],
        "features": [{"name": "rate", "method": "ratio", "of": ["fee", "months"]}],
    }
)


@pytest.mark.parametrize(
    ("name", "expected_inputs"),
    [
        ("fee", {"plan"}),
        ("plan", set()),
        ("city", {"zip"}),
        ("latitude", {"position"}),
        ("total", {"net", "tax"}),
        ("net", set()),
        ("rate", {"fee", "months", "plan"}),
        ("months", set()),
    ],
)
def test_column_requires_only_what_its_value_depends_on(name, expected_inputs):
    assert find_required_columns([name], CONFIG) == {name, *expected_inputs}


def test_disabled_rules_require_nothing():
    assert find_required_columns(["fee"], CONFIG.model_copy(update={"certain_fills": False})) == {"fee"}
