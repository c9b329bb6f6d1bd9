"""Which column identifies the entities of a table."""

import numpy as np
import pandas as pd
import pytest

from foldwise.config.schema import load_config
from foldwise.data.entities import find_entity_column


def find_column(formats, *, entity_count=100, rows_per_entity=6, group_column=None, **config):
    """`formats` has, by column, a template or a function that gives the value for an entity's number."""
    rng = np.random.default_rng(0)
    numbers = rng.permutation(np.arange(entity_count).repeat(rows_per_entity))
    frame = pd.DataFrame({"x": rng.normal(size=len(numbers))})
    for name, value_format in formats.items():
        if isinstance(value_format, str):
            frame[name] = pd.Categorical([value_format.format(number) for number in numbers])
        else:
            frame[name] = value_format(numbers.astype(float))
    return find_entity_column(frame, load_config({"train": "train.csv", "target": "y"} | config), group_column)


@pytest.mark.parametrize(
    ("formats", "expected"),
    [
        ({"full_name": "N{}"}, "full_name"),
        ({"contact": "n{}@example.org"}, "contact"),
        ({"contact": "+49 30 5550{:03}"}, "contact"),
        ({"phone": lambda numbers: numbers + 5_550_000}, "phone"),
        ({"who": "W{}", "alias": "A{}"}, "who"),
        ({"who": "W{}", "born": np.sqrt}, "who"),
        ({"email": "n{}@example.org", "zip": "Z{}"}, "email"),
        ({"code": "C{}"}, None),
        ({"code": "C{}", "size": lambda numbers: numbers % 3}, None),
        ({"phone": np.sqrt}, None),
        ({"product": "P{}", "product_name": "N{}", "price": np.sqrt}, None),
        ({"shop": "S{}", "name": "N{}", "shop_email": "s{}@example.org"}, None),
        ({"Zip Code": lambda numbers: numbers + 90_000, "Lat Long": "L{}"}, None),
        ({"zip": lambda numbers: np.where(numbers < 60, numbers, np.nan), "Lat Long": "L{}"}, None),
    ],
)
def test_entities_are_recognized_from_the_data(formats, expected):
    assert find_column(formats) == expected


@pytest.mark.parametrize(
    ("formats", "expected"),
    [
        ({"guardian": "G{}", "full_name": "N{}"}, "full_name"),
        ({"patient_id": "P{}"}, "patient_id"),
        ({"a": "A{}", "b": "B{}"}, None),
        ({"phone": "M{}"}, None),
    ],
)
def test_few_entities_require_personal_data_or_the_name_of_an_entity(formats, expected):
    assert find_column(formats, entity_count=20, rows_per_entity=30) == expected


def test_keep_also_applies_to_one_to_one_columns():
    assert find_column({"full_name": "N{}", "email": "n{}@example.org"}, keep=["full_name"]) is None


def test_coarser_groups_of_the_folds_remain_the_entities():
    assert find_column({"visit": "V{}", "family": lambda numbers: numbers // 2}, group_column="family") is None
