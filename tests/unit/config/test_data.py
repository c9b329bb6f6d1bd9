import pytest

from foldwise.config.data import DataConfig


@pytest.fixture
def config():
    return DataConfig(
        train="t.csv",
        target="y",
        id="id",
        group_by="patient",
        drop="notes",
        tables=["status.csv", {"file": "population.csv", "key": "zip"}],
        fills=[{"lookup": "city", "by": "zip"}, {"if": {"age": {"below": 30}}, "then": {"young": True}}],
        features=[{"name": "total", "method": "sum", "of": ["a", "b"]}],
    )


def test_join_key_defaults_to_id(config):
    assert [config.get_join_key(table) for table in config.tables] == ["id", "zip"]


def test_auxiliary_columns_come_from_rules_features_and_joins(config):
    assert config.auxiliary_columns == ["city", "zip", "age", "young", "a", "b", "zip"]


def test_key_columns_come_from_lookups_groups_and_joins(config):
    assert config.key_columns == ["zip", "patient", "zip"]


def test_referenced_columns_start_with_the_roles(config):
    assert config.referenced_columns == ["y", "id", "patient", "notes", *config.auxiliary_columns]
