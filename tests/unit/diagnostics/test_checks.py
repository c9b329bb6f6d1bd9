"""The warnings and notes that follow from the scores under harder conditions."""

import pytest

from foldwise.data.grouping import AlternativeGrouping, Grouping, ValidationPlan
from foldwise.diagnostics.checks import CheckMessages, check_leakage, describe_schemes, is_significantly_worse
from foldwise.diagnostics.estimates import LeakageFreeEstimate
from foldwise.errors import Failure
from foldwise.metrics.classification import LOG_LOSS, ROC_AUC
from foldwise.metrics.estimate import Estimate


def make_estimate(score, half_width=0.02, record_class=Estimate, **fields):
    return record_class(score=score, low=score - half_width, high=score + half_width, row_count=100, **fields)


def check_columns(score, columns, *, determines_target):
    estimate = make_estimate(
        score, record_class=LeakageFreeEstimate, columns=columns, determines_target=determines_target
    )
    return check_leakage(estimate, make_estimate(0.9), ROC_AUC)


@pytest.mark.parametrize(
    ("score", "half_width", "metric", "expected"),
    [
        (0.47, 0.02, ROC_AUC, True),
        (0.475, 0.02, ROC_AUC, False),
        (0.53, 0.02, ROC_AUC, False),
        (0.53, 0.02, LOG_LOSS, True),
        (0.47, 0.02, LOG_LOSS, False),
        (0.497, 0.0001, ROC_AUC, False),
    ],
)
def test_worse_score_must_exceed_both_intervals_and_one_percent(score, half_width, metric, expected):
    assert is_significantly_worse(make_estimate(score, half_width), make_estimate(0.5, half_width), metric) is expected


def test_determining_columns_cause_a_warning():
    messages = check_columns(0.89, ["a", "b"], determines_target=True)
    [warning] = messages.warnings
    assert warning.startswith("'a' and 'b' almost determine the target: ROC AUC is 0.900 with them and 0.890")
    assert messages.headline == ["Without 'a' and 'b', expect 0.890. Are they known beforehand?"]


def test_dominant_column_with_a_post_outcome_name_causes_a_warning():
    [warning] = check_columns(0.7, ["duration"], determines_target=False).warnings
    assert warning.endswith("Is it known before the outcome? If not, add it to `drop`.")


def test_other_dominant_column_causes_only_a_note():
    messages = check_columns(0.7, ["age"], determines_target=False)
    [note] = messages.notes
    assert note.startswith("Much of the score depends on 'age'")
    assert messages.warnings == []


def test_dominant_column_without_a_significant_effect_is_not_mentioned():
    assert check_columns(0.89, ["duration"], determines_target=False) == CheckMessages()


PLAN = ValidationPlan(
    reason="The folds are ordered.",
    scope="later rows",
    alternatives=[AlternativeGrouping(Grouping(), "rows of the same period", "`time_by: false`")],
)


def test_other_scheme_is_given_with_the_key_that_selects_it():
    messages = describe_schemes(PLAN, {"random": make_estimate(0.7)}, ROC_AUC)
    assert messages.headline == ["The score is for later rows.", "A model for rows of the same period scores 0.700."]
    assert "0.700 (95% interval 0.680 to 0.720)" in messages.notes[1]
    assert messages.notes[1].endswith("set `time_by: false`.")
    assert messages.warnings == []


def test_table_without_structure_causes_no_message():
    assert describe_schemes(ValidationPlan(reason="The folds are random."), {}, ROC_AUC) == CheckMessages()


def test_failed_scoring_of_other_schemes_causes_a_warning():
    [warning] = describe_schemes(PLAN, Failure("timeout"), ROC_AUC).warnings
    assert warning.endswith(": timeout.")


def test_failed_check_causes_a_warning_with_its_log():
    [warning] = check_leakage(Failure("timeout", log_path="job.log"), make_estimate(0.9), ROC_AUC).warnings
    assert warning.endswith(": timeout (log: job.log).")


def test_a_score_without_an_interval_is_not_significantly_worse_but_is_reported():
    reference = make_estimate(0.9)
    estimate = LeakageFreeEstimate(
        columns=["duration"], determines_target=False, score=0.6, low=None, high=None, row_count=100
    )
    assert not is_significantly_worse(estimate, reference, ROC_AUC)
    assert "Much of the score depends on 'duration'" in check_leakage(estimate, reference, ROC_AUC).warnings[0]
