import numpy as np

from foldwise.diagnostics.weighting import check_weighting


def test_moderate_weights_are_stated_without_a_warning():
    messages = check_weighting("w", np.tile([1, 3], 50))
    assert messages.headline == ["All scores are weighted by 'w', with an effective sample size of 80 of 100 rows."]
    assert messages.warnings == []


def test_dominant_rows_raise_a_warning():
    [warning] = check_weighting("w", np.append([151, 151], np.ones(98))).warnings
    assert "76% of the total of 'w' is in 2 of the 100 rows" in warning
