"""Deterministic imputation rules, and their statistics."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.errors import InputError
from tests.support.datasets import build_dataset_from_tables, get_feature_values, join_notes

AGES_CSV = "age,young,y\n20,,a\n40,,b\n,,a\n50,Yes,b\n60,No,a\n"
AGE_RULE = {"if": {"age": {"below": 30}}, "then": {"young": True}, "else": {"young": False}}
SUM_RULE = {"sum": "total", "plus": ["a", "b"], "minus": ["c"]}
PRODUCT_RULE = {"product": "total", "of": ["a", "b", "c"]}


@pytest.fixture(scope="module")
def implication_dataset(tmp_path_factory):
    return build_dataset_from_tables(tmp_path_factory.mktemp("implication"), AGES_CSV, fills=[AGE_RULE])


def test_implication_imputes_only_missing_values(implication_dataset):
    assert get_feature_values(implication_dataset, "young") == ["Yes", "No", None, "Yes", "No"]


def test_implication_conflicts_are_counted_and_reported(implication_dataset):
    summary = implication_dataset.summary
    assert summary.to_dict()["fills"] == [
        {"column": "young", "rule": "if age", "checked": 2, "disagrees": 1, "filled": 2}
    ]
    assert "disagrees with 1 of 2" in summary.notes[0]


def test_pipeline_input_also_has_the_unfilled_values(implication_dataset):
    pipeline_input = implication_dataset.labelled.to_pipeline_input()
    assert pipeline_input["(unfilled) young"].isna().tolist() == [True, True, True, False, False]


def test_certain_fills_false_disables_the_rules(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, AGES_CSV, fills=[AGE_RULE], certain_fills=False)
    assert get_feature_values(dataset, "young") == [None, None, None, "Yes", "No"]


def test_rules_are_repeated_until_none_has_an_effect(tmp_path):
    text = 'location,lat,lon,zip,city,y\n"1.5, 2",1.5,2,10,A,a\n"1.5, 2",,,,,b\n,3,4,11,B,a\n,,,11,C,b\n,,,11,,a\n'
    rules = [
        {"lookup": "city", "by": "zip", "embed": True},
        {"lookup": "zip", "by": ["lat", "lon"], "embed": True},
        {"split": "location", "into": ["lat", "lon"]},
    ]
    dataset = build_dataset_from_tables(tmp_path, text, fills=rules, drop=["location"])
    assert get_feature_values(dataset, "city") == ["A", "A", "B", "C", None]


@given(terms=st.lists(st.integers(1, 999), min_size=3, max_size=3), masked_index=st.integers(0, 3))
def test_identity_is_solved_for_any_term(tmp_path_factory, terms, masked_index):
    a, b, c = terms
    names = ["total", "a", "b", "c"]
    for rule, total in [(SUM_RULE, a + b - c), (PRODUCT_RULE, a * b * c)]:
        row = [total, a, b, c]
        table = pd.DataFrame([row, [-5000, -1, -2, -3]], columns=names, dtype=float).assign(y=["p", "q"])
        table.iloc[0, masked_index] = np.nan
        dataset = build_dataset_from_tables(tmp_path_factory.mktemp("identity"), table, fills=[rule])
        assert get_feature_values(dataset, names[masked_index])[0] == pytest.approx(row[masked_index])


def test_zero_factor_determines_the_product_but_not_the_other_factor(tmp_path):
    text = "total,a,b,y\n0,0,,p\n,0,,q\n6,2,3,p\n8,2,4,q\n"
    dataset = build_dataset_from_tables(tmp_path, text, fills=[{"product": "total", "of": ["a", "b"]}])
    assert get_feature_values(dataset, "b") == [None, None, 3, 4]
    assert get_feature_values(dataset, "total") == [0, 0, 6, 8]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({"if": {"y": "a"}, "then": {"age": 1}}, "it is the target, which would leak"),
        ({"lookup": "agee", "by": "age"}, "Did you mean 'age'"),
        ({"if": {"age": 1}, "then": {"age": "__import__('os')"}}, "is not a valid value for 'age'"),
        ({"split": "age", "into": ["city", "age"]}, "'age' cannot be split"),
        ({"sum": "age", "plus": ["city"]}, "needs a numeric column, but 'city' is of type category"),
    ],
)
def test_invalid_rule_raises(tmp_path, rule, message):
    with pytest.raises(InputError, match=message):
        build_dataset_from_tables(tmp_path, "age,city,y\n1,p,a\n2,q,b\n", fills=[rule])


@pytest.mark.parametrize(("key_name", "expected"), [("zip", ["A", None]), ("customer", [None, None])])
def test_lookup_omits_the_keys_that_may_identify_an_entity(tmp_path, key_name, expected):
    table = pd.DataFrame({key_name: [1, 2, *[1] * 5, 2, 2], "city": [None, None, *"AAAAABB"], "y": [*"ababababa"]})
    dataset = build_dataset_from_tables(tmp_path, table, fills=[{"lookup": "city", "by": key_name}], keep=["city"])
    assert get_feature_values(dataset, "city")[:2] == expected
    assert "`embed: true` uses and stores all keys" in join_notes(dataset)


def test_identity_imputes_only_the_terms_in_solve_with_their_decimals(tmp_path):
    text = "total,a,b,y\n10,,3.33,a\n10,3,,b\n,2,1.111,a\n8,4,2,b\n"
    rule = {"product": "total", "of": ["a", "b"], "solve": ["total", "a"], "decimals": {"a": 0, "total": 2}}
    dataset = build_dataset_from_tables(tmp_path, text, fills=[rule])
    expected = [[10, 3, 3.33], [10, 3, np.nan], [2.22, 2, 1.111], [8, 4, 2]]
    np.testing.assert_array_equal(dataset.labelled.features[["total", "a", "b"]], expected)


def test_rounding_within_decimals_is_no_conflict(tmp_path):
    text = "total,a,b,y\n1.01,0.5,0.5,a\n2.02,1.25,0.75,b\n3,1,2,a\n"
    rule = {"sum": "total", "plus": ["a", "b"], "solve": "total", "decimals": {"total": 2}}
    [statistics] = build_dataset_from_tables(tmp_path, text, fills=[rule]).summary.imputation_rules
    assert statistics.conflict_count == 1


@pytest.mark.parametrize("option", [{"solve": ["d"]}, {"decimals": {"d": 1}}])
def test_identity_option_that_names_no_term_is_rejected(tmp_path, option):
    with pytest.raises(InputError, match="'d', which is not among the terms"):
        build_dataset_from_tables(tmp_path, AGES_CSV, fills=[SUM_RULE | option])
