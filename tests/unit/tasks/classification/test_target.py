import pandas as pd
import pytest

from foldwise.tasks.classification.target import ClassificationTarget


@pytest.mark.parametrize("dtype", ["str", "category"])
@pytest.mark.parametrize(
    ("classes", "labels", "expected"),
    [
        (["-1", "1"], ["+1", "-1", "1.000", "01", "2", None], [1, 0, 1, 1, -1, -1]),
        (["0.5", "other", "+1"], ["1", ".50", "other", "another"], [2, 0, 1, -1]),
        (["01", "1"], ["01", "1", "+1"], [0, 1, -1]),
        (["no", "yes"], ["yes", "1", None], [1, -1, -1]),
    ],
)
def test_numeric_label_matches_the_only_class_of_its_value(classes, labels, expected, dtype):
    y, is_valid = ClassificationTarget(classes=classes).encode(pd.Series(labels, dtype=dtype))
    assert y.tolist() == expected
    assert is_valid.tolist() == [index >= 0 for index in expected]
