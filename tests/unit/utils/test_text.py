import pytest

from foldwise.errors import InputError
from foldwise.utils.text import find_class_index, normalize_category, normalize_text, reserve_unique_name


@pytest.mark.parametrize(("text", "expected"), [("  New   York ", "new york"), ("\uff21\uff11", "a1"), ("10²", "10²")])
def test_text_is_normalized(text, expected):
    assert normalize_text(text) == expected


def test_keep_case_preserves_letter_case():
    assert normalize_category(" Yes", keep_case=True) == "Yes"


@pytest.mark.parametrize(("text", "expected"), [("90022.0", "90022"), ("-1,00", "-1"), ("1.000", "1.000")])
def test_category_drops_up_to_two_zero_decimals(text, expected):
    assert normalize_category(text) == expected


@pytest.mark.parametrize(("label", "expected"), [("yes", 2), ("YES", 1), (False, 0), (7.0, 3)])
def test_class_is_matched_by_exact_or_normalized_label(label, expected):
    assert find_class_index(label, ["No", "Yes", "yes", "7"]) == expected


def test_unknown_class_is_rejected():
    with pytest.raises(InputError, match=r"'chrn' is not a class\. Did you mean 'churn'"):
        find_class_index("chrn", ["churn", "stay"])


def test_reserved_name_is_not_returned_again():
    used_names = {"a"}
    assert reserve_unique_name("a", used_names) == "a_"
    assert reserve_unique_name("a", used_names) == "a__"
