import pytest

from foldwise.tracking.runs import sanitize_key


@pytest.mark.parametrize(
    ("name", "expected"),
    [("model.max_depth", "model.max_depth"), ("f1/no churn", "f1/no churn"), ("model.a:b", "model.a_b")],
)
def test_only_rejected_characters_are_replaced(name, expected):
    assert sanitize_key(name) == expected


def test_labels_that_differ_only_in_punctuation_remain_distinct():
    assert sanitize_key("f1/>50K") == "f1/_50K-d2bf"  # as in existing stores
    assert sanitize_key("f1/>50K") != sanitize_key("f1/<50K")
