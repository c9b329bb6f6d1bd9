from foldwise.metrics.estimate import Estimate

ESTIMATE = Estimate(score=0.83, low=0.8, high=0.86, row_count=200)


def test_the_stored_keys():
    assert list(ESTIMATE.to_dict().items()) == [("score", 0.83), ("low", 0.8), ("high", 0.86), ("rows", 200)]


def test_format_shows_the_score_and_both_bounds():
    assert ESTIMATE.format() == "0.830 (95% interval 0.800 to 0.860)"


def test_an_estimate_without_an_interval_stores_and_shows_the_reason():
    estimate = Estimate(score=0.83, low=None, high=None, row_count=200, no_interval_reason="one group")
    assert estimate.to_dict() == {
        "score": 0.83,
        "low": None,
        "high": None,
        "rows": 200,
        "no_interval_reason": "one group",
    }
    assert estimate.format() == "0.830 (no interval: one group)"
