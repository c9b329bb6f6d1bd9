import pytest

from foldwise.config.schema import load_config
from foldwise.tracking.changes import find_changes
from foldwise.tracking.provenance import Provenance

LIGHTGBM = {"method": "lightgbm", "num_leaves": 31}
BASE_CONFIG = {"train": "train.csv", "target": "y", "models": ["logistic", LIGHTGBM], "drop": ["a", "b"]}


def make_provenance(config=frozendict(), **fields):
    defaults = {"data_sha256": {"train.csv": "1"}, "versions": {"pandas": "3.1"}, "code_sha256": {"steps.py": "1"}}
    dumped_config = load_config(BASE_CONFIG | dict(config)).model_dump(mode="json", exclude_none=True)
    return Provenance(config=dumped_config, **defaults | fields)


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"drop": ["a", "b", "age"]}, 'drop: added "age"'),
        ({"drop": []}, 'drop: removed "a" and "b"'),
        ({"models": [LIGHTGBM | {"num_leaves": 63}, "logistic"]}, "models.lightgbm.num_leaves: 31 -> 63"),
        ({"models": ["svm", LIGHTGBM]}, "models: added svm, removed logistic"),
        ({"models": [{"method": "logistic", "C": 3}, LIGHTGBM]}, "models.logistic.C: unset -> 3"),
        ({"models": ["logistic", LIGHTGBM | {"max_depth": None}]}, 'models.lightgbm.max_depth: unset -> "null"'),
        ({"features": [{"name": "ab", "method": "sum", "of": ["a", "b"]}]}, "features: added ab"),
        ({"tune": {"trials": 5}}, 'tune: unset -> {"trials": 5, "folds": 3}'),
        ({"models": [LIGHTGBM | {"num_leaves": "31"}, "logistic"], "drop": ["b", "a"]}, "no changes"),
        ({"name": "second", "note": "text", "purpose": "text"}, "no changes"),
    ],
)
def test_config_changes_are_described_per_leaf(config, expected):
    assert find_changes(make_provenance(), make_provenance(config)).describe() == expected


def test_the_order_of_classes_is_a_change():
    changes = find_changes(make_provenance({"classes": ["a", "b"]}), make_provenance({"classes": ["b", "a"]}))
    assert changes.describe() == 'classes: ["a", "b"] -> ["b", "a"]'


def test_data_code_and_versions_are_compared():
    after = make_provenance(
        data_sha256={"train.csv": "2"}, versions={"pandas": "3.2"}, code_sha256={"steps.py": "2", "new.py": "1"}
    )
    changes = find_changes(make_provenance(), after)
    assert changes.describe(max_count=4) == "train.csv changed; steps.py changed; new.py added; pandas 3.1 -> 3.2"
    assert changes.describe(max_count=1) == "train.csv changed; and 3 more"


def test_what_an_earlier_release_did_not_record_is_no_change():
    current = make_provenance()
    earlier = Provenance.from_yaml(current.to_yaml().partition("code_sha256")[0])
    del earlier.config["coverage"]
    assert earlier.code_sha256 is None
    assert not find_changes(earlier, current)
