import pytest

from foldwise.utils.formatting import (
    format_count,
    format_feature_value,
    format_interval,
    format_number,
    format_suggestion,
    format_values,
    join_words,
)


@pytest.mark.parametrize(
    ("value", "expected"),
    [(0, "0.000"), (0.8124, "0.812"), (100, "100"), (-25000.4, "-25,000"), (0.00012, "0.00012"), (1e12, "1e+12")],
)
def test_number_precision_depends_on_magnitude(value, expected):
    assert format_number(value) == expected


def test_interval_follows_the_score():
    assert format_interval(0.5, 0.25, 0.75) == "0.500 (95% interval 0.250 to 0.750)"


@pytest.mark.parametrize(("values", "expected"), [("ab", "'a', 'b'"), ("abcde", "'a', 'b' and 3 more")])
def test_values_beyond_max_count_are_counted(values, expected):
    assert format_values(values, max_count=2) == expected


@pytest.mark.parametrize(("items", "expected"), [("a", "a"), ("abc", "a, b and c"), ("abcd", "a, b and 2 more")])
def test_words_are_joined_as_prose(items, expected):
    assert join_words(list(items), max_count=3) == expected


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        (["Income", "age"], "Did you mean 'Income'?"),
        (["a", "b"], "The choices are 'a', 'b'."),
        ([], "There are none to choose from."),
    ],
)
def test_suggestion_names_the_closest_choice_or_all(choices, expected):
    assert format_suggestion("incme", choices) == expected


@pytest.mark.parametrize(("value", "expected"), [(0.001234, "0.00123"), (2.914e-8, "2.91e-08"), (2.914e44, "2.91e+44")])
def test_extreme_number_has_three_significant_digits(value, expected):
    assert format_number(value) == expected


@pytest.mark.parametrize(("count", "expected"), [(0, "0 rows"), (1, "1 row"), (1200, "1,200 rows")])
def test_noun_agrees_with_its_count(count, expected):
    assert format_count(count, "row") == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [(37.11361356, "37.11"), (1234.5678, "1234.57"), (0.0123456, "0.01235"), (90022.0, "90022"), (-6.5, "-6.5")],
)
def test_feature_value_has_two_decimals_or_four_significant_digits(value, expected):
    assert format_feature_value(value) == expected
