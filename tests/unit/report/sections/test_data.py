import pandas as pd

from foldwise.report.sections.data import count_missing_patterns


def test_missing_patterns_are_ordered_by_frequency():
    missing_mask = pd.DataFrame({"a": [True, True, True, False, False, True], "b": [False] * 5 + [True]})
    patterns = count_missing_patterns(missing_mask)
    assert patterns["rows"].tolist() == [3, 2, 1]
    assert patterns["gaps"].tolist() == [1, 0, 2]
    assert patterns["columns"].tolist() == ["'a'", "(none)", "'a', 'b'"]
